// Compiles as it is. Each macro turns one line into a misuse that the compiler must refuse.

#include <tandem/array.hpp>
#include <tandem/hash_map.hpp>
#include <tandem/heap.hpp>
#include <tandem/ordered_map.hpp>
#include <tandem/visit.hpp>

struct Plain {
  int value;
};

struct Virtual {
  virtual ~Virtual() = default;
  int value = 0;
};

#if defined(OPEN_CLASS)
struct Listed : Virtual {};
#elif defined(VIRTUAL_BASE)
struct Listed final : virtual Virtual {};
#else
struct Listed final : Virtual {};
#endif

#if defined(VIRTUAL_IN_ARRAY)
using InArray = Virtual;
#else
using InArray = Plain;
#endif

template <class Owner>
constexpr bool gives_a_view = requires { std::declval<Owner>().view(); };

// The view of a temporary would outlive what it shows.
static_assert(gives_a_view<tandem::Lease&> && !gives_a_view<tandem::Lease>);
static_assert(gives_a_view<tandem::Array<int>&> && !gives_a_view<tandem::Array<int>>);

Virtual* make(tandem::Heap& heap) { return heap.make<Listed>(); }

int follow(const tandem::View& view, const Virtual* pointer) {
  return tandem::visit<Listed>(view[pointer], [](const auto& known) { return known.value; });
}

std::size_t count(const tandem::Device& device) { return tandem::Array<InArray>{device, 1}.size(); }

#if defined(VIEW_IN_HASHED_KEY)
struct Label {
  std::string_view text;
};
bool knows(tandem::Heap& heap) { return tandem::HashMap<Label, int>{heap}.contains({"Ada"}); }
#elif defined(POINTER_AS_ORDERED_KEY)
bool knows(tandem::Heap& heap) {
  return tandem::OrderedMap<const char*, int>{heap}.contains("Ada");
}
#endif

// In a build for GPUs, this file would have to go through tandem_kernel_sources.
#if defined(LAUNCH) || !defined(TANDEM_GPU_BACKEND)
void launch(const tandem::Device& device) {
  device.for_each(1, [] TANDEM_KERNEL(std::size_t) {});
}
#endif
