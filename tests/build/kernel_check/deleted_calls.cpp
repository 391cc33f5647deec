// Compiles as it is. With FAULTY, kernels reach the calls that are marked "refused", and the
// build's check must name those lines and no others.

#include <tandem/kernel.hpp>

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#if defined(__CUDACC__)

int on_the_host(int value);

// The replacements for the built-ins are still constant expressions.
static_assert(__builtin_strlen("four") == 4 && __builtin_memcmp("ab", "ac", 2) < 0);
static_assert(std::string_view{"abc"}.find("c") == 2 && std::array{1, 2} < std::array{1, 3});

// What never reaches the GPU can call anything.

constexpr int for_the_cpu(int value) { return value > 0 ? on_the_host(value) : 0; }
TANDEM_KERNEL int in_no_kernel(int value) { return for_the_cpu(value); }

constexpr int checked_while_compiling(int value) {
  if (std::is_constant_evaluated() && value < 0) on_the_host(value);
  if (sizeof(value) == 1) return for_the_cpu(value);
  return value;
}

TANDEM_KERNEL int twice(int value) { return 2 * value; }
TANDEM_KERNEL int thrice(int value) { return 3 * value; }

extern "C" __global__ void harmless(int* out) {
  out[0] = checked_while_compiling(out[1]) + (out[2] != 0 ? twice : thrice)(out[3]);
}

extern "C" __global__ void compares(int* out, const std::string* s, const std::vector<int>* v) {
  out[0] = s[0] == s[1] || s[0] < s[2] || s[0].starts_with(s[3].c_str()) || v[0] == v[1];
  out[1] = int(s[0].find(s[1]));
  std::char_traits<char>::move(reinterpret_cast<char*>(out + 2), s->data(), s->size());
}

// Each of these must hold a trap.

using Either = std::variant<int, std::vector<int>>;

struct Size {
  constexpr int operator()(const auto& value) const { return sizeof(value); }
};

extern "C" {
__global__ void traps_vector(int* out, const std::vector<int>* v) { out[0] = v->at(out[1]); }
__global__ void traps_array(int* out, const std::array<int, 4>* a) { out[0] = a->at(out[1]); }
__global__ void traps_string(int* out, const std::string* s) { out[0] = s->at(out[1]); }
__global__ void traps_substr(int* out, const std::string_view* s) { *out = s->substr(*out)[0]; }
__global__ void traps_optional(int* out, const std::optional<int>* o) { out[0] = o->value(); }
__global__ void traps_get(int* out, const Either* e) { out[0] = std::get<int>(*e); }
__global__ void traps_visit(int* out,
                            const std::variant<int, Size (*)(), std::optional<Either>>* e) {
  out[0] = std::visit(Size{}, *e);
}
}

#if defined(FAULTY)

constexpr int directly(int value) {
  return value > 0 ? on_the_host(value) : 0;  // refused: deletes
}

constexpr void at_run_time(int value) {
  if (!std::is_constant_evaluated()) on_the_host(value);  // refused: deletes
}

constexpr int in_a_later_round(int rounds) {
  bool first = true;
  for (int i = 0; i < rounds; ++i) {
    if (!first) return on_the_host(i);  // refused: deletes
    first = false;
  }
  return 0;
}

constexpr int in_a_switch(int value) {
  switch (value) {
    case 0:
      return 7;
    case 1:
      return on_the_host(1);  // refused: deletes
    default:
      return 9;
  }
}

constexpr int under_recursion(int depth) {
  return depth > 0 ? under_recursion(depth - 1) + 1 : on_the_host(0);  // refused: deletes
}

constexpr int in_a_table(int value) {
  return value > 0 ? on_the_host(value) : 1;  // refused: deletes
}
TANDEM_KERNEL int table_entry(int value) { return in_a_table(value); }
__device__ int (*table[])(int) = {twice, table_entry};

extern "C" __global__ void faulty(int* out) {
  at_run_time(out[1]);
  out[0] = directly(out[1]) + in_a_later_round(out[2]) + in_a_switch(out[3]) +
           under_recursion(out[4]) + table[out[5]](out[6]);
}

#endif

#endif
