// Compiles as it is. With FAULTY, kernels reach the uses that are marked "refused", and the build's
// check must name those lines and no others.

#include <tandem/kernel.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <variant>

#if defined(__CUDACC__)

struct Point {
  int x, y;
  constexpr int sum() const { return x + y; }
};

constexpr int limit = 7;
constexpr Point origin{1, 2};
constexpr std::array squares{0, 1, 4, 9};
constexpr const char* greeting = "hello";

// Values that are known while compiling, literals, locals and the GPU's own variables.

__device__ const int on_the_gpu[] = {1, 2, 3};

constexpr int constants(int i) { return i + limit + origin.x + squares[1] + int(squares.size()); }
constexpr int literals(int i) { return greeting[i] + "abc"[i] + std::string_view{"xyz"}[i]; }

constexpr int local_table(int i) {
  constexpr int table[] = {1, 2, 9};
  constexpr auto copy = squares;
  return table[i] + copy[i];
}

// Objects of the CPU's that hold nothing to read.

struct Twice {
  constexpr int operator()(int value) const { return 2 * value; }
};
constexpr Twice twice;

constexpr int empty_objects(std::span<const int> values, std::variant<int, char> either) {
  std::optional<int> none = std::nullopt;
  const std::optional<int> some{std::in_place, 1};
  return twice(values[0]) + std::invoke(twice, 3) + std::visit(twice, either) +
         none.value_or(*some) + *std::ranges::begin(values) + *std::ranges::max_element(values);
}

// Real null pointers, and numbers that are no addresses.

constexpr int read_if(const int* value = nullptr) { return value != nullptr ? *value : 0; }

constexpr int sum(const int* values, std::size_t count) {
  int total = 0;
  for (std::size_t i = 0; i < count; ++i) total += values[i];
  return total;
}

constexpr void choose(const int*& chosen, const int* values) { chosen = values; }
constexpr char byte_at(const char* bytes, std::size_t i) { return bytes[i]; }
constexpr std::uintptr_t page_address(std::uintptr_t page) { return page << 12; }

constexpr const int* first_even(const int* values, int count) {
  for (int i = 0; i < count; ++i) {
    if (values[i] % 2 == 0) return values + i;
  }
  return {};
}

struct Empty {
  constexpr const int* begin() const { return {}; }
  constexpr const int* end() const { return {}; }
};

constexpr int null_pointers(const int* values, int count) {
  const int* best{};
  for (int i = 0; i < count; ++i) {
    if (!best || values[i] > *best) best = values + i;
  }
  const int* chosen{};
  choose(chosen, values);
  int total = *best + *chosen + read_if() + read_if({}) + sum(nullptr, count - 1);
  for (const int value : std::span<const int>{}) total += value;
  for (const int value : std::array<int, 0>{}) total += value;
  for (const int value : Empty{}) total += value;
  return total + *first_even(values, count) + byte_at("abc", 0) + byte_at("abc", count * 2L);
}

TANDEM_KERNEL int casts(unsigned index, std::uintptr_t page) {
  return *reinterpret_cast<const int*>(std::uintptr_t{index} << 4) +
         *reinterpret_cast<const int*>(page_address(page));
}

extern "C" __global__ void harmless(int* out, int i) {
  out[0] = constants(i) + literals(i) + local_table(i) + empty_objects({out, 4}, i) +
           null_pointers(out, i) + casts(i, i) + sum(on_the_gpu, i);
}

#if defined(FAULTY)

int counter = 0;
int history[4];
constexpr int primes[] = {2, 3, 5, 7};
const int weights[] = {1, 2, 3};
constexpr int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
constexpr Point corners[] = {{0, 0}, {3, 4}};
constexpr char digits[] = "0123456789abcdef";
constexpr const char* names[] = {"one", "two"};
constexpr std::string_view word = "word";

template <class Value>
struct Holder {
  static constexpr Value table[] = {4, 5, 6};
  static inline Value changing = 2;

  static constexpr Value at(int i) {
    return table[i];  // refused: variable
  }
  constexpr Value plus(int i) const {
    return i > 0 ? changing : 0;  // refused: variable
  }
};

constexpr int tables(int i, std::size_t wide) {
  int total = primes[i];                                   // refused: variable
  total += primes[wide];                                   // refused: variable
  total += primes[2];                                      // refused: variable
  if (i > 0) total += weights[i];                          // refused: variable
  total += grid[i][wide];                                  // refused: variable
  total += corners[i].y;                                   // refused: variable
  total += corners[i].sum();                               // refused: variable
  total += digits[i & 15];                                 // refused: variable
  total += digits[wide];                                   // refused: variable
  total += names[i][0];                                    // refused: variable
  total += word[i];                                        // refused: variable
  total += squares[i];                                     // refused: variable
  total += squares.at(i);                                  // refused: variable
  total += std::span{primes}[i];                           // refused: variable
  total += std::max(i, limit);                             // refused: variable
  total += sum(primes, wide);                              // refused: variable
  for (int p : primes) total += p;                         // refused: variable
  for (int s : squares) total += s;                        // refused: variable
  total += *std::find(squares.begin(), squares.end(), i);  // refused: variable
  return total;
}

constexpr int globals(int i) {
  if (i == 1) return counter;  // refused: variable
  if (i == 2) ++counter;       // refused: variable
  if (i > 2) history[i] = 1;   // refused: variable
  return 0;
}

constexpr const Point& corner(int i) {
  return corners[i];  // refused: variable
}

constexpr const int* either_table(int i) {
  return i > 0 ? primes : weights;  // refused: variable
}

constexpr int in_a_lambda(int i) {
  const auto prime = [](int k) {
    return primes[k];  // refused: variable
  };
  return prime(i);
}

// clang-format off
static constexpr
int below_its_specifiers(int i) {
  return primes[i];  // refused: variable
}
// clang-format on

__noinline__ constexpr int not_inlined(int i) {
  const Point& point = corners[i];
  return twice(i) + point.y;  // refused: variable
}

extern "C" __global__ void faulty(int* out, int i, std::size_t wide) {
  out[0] = tables(i, wide) + globals(i) + corner(i).x + either_table(i)[i] + in_a_lambda(i) +
           below_its_specifiers(i) + not_inlined(i) + Holder<short>::at(i) + Holder<int>{}.plus(i);
}

#endif

#endif
