// Compiles as it is. With FAULTY, kernels reach the calls that are marked "refused", and the
// build's check must name those lines and no others.

#include <tandem/visit.hpp>

#include <functional>
#include <new>
#include <variant>

#if defined(__CUDACC__)

struct Shape {
  TANDEM_KERNEL virtual float area() const = 0;
  TANDEM_KERNEL virtual float depth() const { return 0; }
};

struct Named {
  TANDEM_KERNEL virtual char initial() const = 0;
};

struct Square final : Shape {
  TANDEM_KERNEL float area() const override { return side * side; }
  float side = 1;
};

struct Circle final : Shape, Named {
  TANDEM_KERNEL float area() const override { return 3 * radius * radius; }
  TANDEM_KERNEL char initial() const override { return 'c'; }
  float radius = 1;
};

struct Area {
  TANDEM_KERNEL float operator()(const auto& known) const {
    return known.area() + known.Shape::depth();
  }
};

extern "C" __global__ void visits(float* out, const Shape* shape, const Circle* circle) {
  out[0] = tandem::visit<Square, Circle>(*shape, Area{}) + circle->area() + circle->initial();
}

template <int number>
struct Tag {};
using Either = std::variant<Tag<0>, Tag<1>>;

struct Sum {
  template <int... numbers>
  constexpr int operator()(Tag<numbers>...) const {
    return (numbers + ...);
  }
};

extern "C" __global__ void visits_variant(int* out, const Either* either) {
  out[0] = std::visit(Sum{}, *either);
}

// An object that device code made has the GPU's table, whichever kernel then calls it.

struct Counter {
  TANDEM_KERNEL virtual long next() = 0;
};

struct Source {
  TANDEM_KERNEL virtual long peek() const = 0;
  TANDEM_KERNEL virtual long take(long count) = 0;
};

struct Steps : Counter, Source {
  TANDEM_KERNEL long next() override { return ++value; }
  TANDEM_KERNEL long peek() const override { return value; }
  TANDEM_KERNEL long take(long count) override { return value -= count; }
  long value = 0;
};

extern "C" __global__ void makes(Steps* steps) { new (steps) Steps; }

extern "C" __global__ void uses(long* out, Counter* counter, Source* source) {
  const auto member = out[1] > 0 ? &Source::peek : nullptr;
  out[0] = counter->next() + source->peek() + source->take(2) + (source->*member)();
}

// The CPU can fetch this pointer, and hand it to a kernel.

__device__ double mean(double a, double b, double c) { return (a + b + c) / 3; }
__device__ double (*address_of_mean)(double, double, double) = mean;

extern "C" __global__ void applies(double* out, double (*function)(double, double, double)) {
  out[0] = function(out[1], out[2], out[3]);
}

#if defined(FAULTY)

template <class Object>
TANDEM_KERNEL float in_a_template(const Object& object) {
  return object.area();  // refused: virtual
}

__forceinline__ TANDEM_KERNEL float inlined(const Shape* shape) {
  return shape->area();  // refused: virtual
}

__noinline__ TANDEM_KERNEL float not_inlined(const Shape* const* shapes, int i) {
  return shapes[i]->depth();  // refused: virtual
}

struct Labelled : Shape, Named {};
struct Shared : virtual Named {};

struct Depth {
  TANDEM_KERNEL float operator()(const auto& known) const {
    return known.depth();  // refused: virtual
  }
};

struct Box {
  float corners[6];
};

struct Solid {
  virtual ~Solid() = default;
  virtual Box bounds() const = 0;
  // As Counter's, but in another slot.
  TANDEM_KERNEL virtual long faces() = 0;
  TANDEM_KERNEL virtual void scale(const Box& by) = 0;
  TANDEM_KERNEL float width() const {
    return bounds().corners[0];  // refused: virtual
  }
};

extern "C" __global__ void calls_virtually(float* out, const Shape* shape, const Labelled* labelled,
                                           const Shared* shared, Solid* solid) {
  out[0] = in_a_template(*shape) + inlined(shape) + not_inlined(&shape, 0) + solid->width();
  out[1] = tandem::visit<Square, Circle>(*shape, Depth{});
  out[2] = labelled->initial();  // refused: virtual
  out[3] = shared->initial();    // refused: virtual
  solid->scale(Box{});           // refused: virtual
  out[4] = solid->faces();       // refused: virtual
}

struct Operations {
  int (*combine)(int, int);
};

struct Job {
  const Operations* operations;
  float (Shape::*measure)() const;
  std::function<int(int)> step;
};

TANDEM_KERNEL int step(const Job& job) {
  return job.step(1);  // refused: deletes
}

extern "C" __global__ void calls_pointers(int* out, int (*function)(int), const Job* job,
                                          const Shape* shape) {
  out[0] = function(out[1]);                     // refused: pointer
  out[1] = job->operations->combine(out[0], 2);  // refused: pointer
  out[2] = int((shape->*job->measure)());        // refused: pointer
  out[3] = step(*job);
}

// libstdc++ visits two variants through a table, which is reported at a line of its own.
extern "C" __global__ void visits_two(int* out, const Either* either) {
  out[0] = std::visit(Sum{}, either[0], either[1]);
}

#endif

#endif
