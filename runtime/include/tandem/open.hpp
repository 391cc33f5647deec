#pragma once

#include <tandem/detail/std/layout.hpp>
#include <tandem/detail/std/lists.hpp>
#include <tandem/detail/std/pointers.hpp>
#include <tandem/detail/std/reach.hpp>
#include <tandem/detail/std/sequences.hpp>
#include <tandem/detail/std/strings.hpp>
#include <tandem/detail/std/tables.hpp>
#include <tandem/detail/std/trees.hpp>
#include <tandem/kernel.hpp>
#include <tandem/view.hpp>

#include <type_traits>

namespace tandem {

namespace detail::standard {

template <bool writes, class Reach, class Container>
TANDEM_KERNEL auto open(const Reach& reach, const Container& container) {
  require_known_library<Container>();
  static_assert(
      requires { standard::open_with<writes>(reach, container); },
      "tandem::open takes a unique_ptr, shared_ptr, string, string_view, vector, array, deque, "
      "list, forward_list, map, set, unordered_map or unordered_set. Use an optional or a variant "
      "as it is");
  return standard::open_with<writes>(reach, *reach.locate(__builtin_addressof(container)));
}

}  // namespace detail::standard

/// A standard container or smart pointer, in a form that kernels and CPU threads can both use. It
/// follows bare pointers, so a kernel needs them to work: otherwise use `View::open`.
///
/// | Of | It gives |
/// |---|---|
/// | unique_ptr, shared_ptr | the raw pointer |
/// | string, string_view | a `Text` |
/// | vector, array | a `std::span` |
/// | list, forward_list | a range: `size()`, `empty()`, `begin()` and `end()` |
/// | deque, `vector<bool>` | a range with `[]` |
/// | unordered_set, unordered_map | a range with `contains(key)` |
/// | set, map | the same, with `lower_bound(key)` and `upper_bound(key)` |
///
/// A map's `find(key)` gives a pointer to the mapped value, or null. Elements and mapped values can
/// be written unless the container is const; characters, bits and keys cannot. The result is valid
/// until the container is changed, moved or destroyed.
///
/// The container, which may be a `std::pmr` one, and all that it owns must be in a heap. In a
/// phased heap, `View::open_to_edit` writes, and a smart pointer is followed as
/// `view[view.open(owner)]`. A search may use:
///
/// - `std::less`, `std::greater` or `std::equal_to`, on numbers, enums, pointers, strings, and
///   trivially destructible types whose operator is `TANDEM_KERNEL` or `constexpr`;
/// - `std::hash`, on integers, enums, pointers, `float`, `double` and strings;
/// - your own functor, on any key, if it is trivially destructible and its `operator()` is
///   `TANDEM_KERNEL`.
///
/// Look up a string by a literal, a `Text`, a `string_view` or a `string`. Let your own functor
/// take `std::string_view`: one that takes `const std::string&` can be given only a string, and not
/// through a view. Pointers inside other keys reach your code as the CPU's.
///
/// It reads the layout of 64-bit libstdc++. These are compile errors:
///
/// - another standard library, `-D_GLIBCXX_DEBUG` or `-D_GLIBCXX_USE_CXX11_ABI=0`;
/// - an allocator or deleter whose `pointer` is not raw;
/// - any other container, such as a `multimap` or a `wstring`;
/// - a search with any other functor or key, such as a `pair<string, int>`, or through a view a
///   `pair<string_view, int>`. Iterating works.
///
/// Some `constexpr` members compile without `open`, but in a phased heap they read the host's
/// bytes. Comparing strings and vectors, `starts_with`, `ends_with`, `find`, `at` and `substr` work
/// under nvcc. Under HIP only comparisons that need no `memcmp` do. Where the CPU would throw, as
/// in `optional::value` or `std::get`, a kernel traps. That is a `KernelError`, after which the
/// process cannot use the GPU.
template <class Container>
TANDEM_KERNEL auto open(Container&& container) {
  constexpr bool writes = !std::is_const_v<std::remove_reference_t<Container>>;
  return detail::standard::open<writes>(detail::standard::Bare{}, container);
}

template <class Container>
TANDEM_KERNEL auto View::open(const Container& container) const {
  return detail::standard::open<false>(detail::standard::ThroughView{*this}, container);
}

template <class Container>
TANDEM_KERNEL auto View::open_to_edit(const Container& container) const {
  return detail::standard::open<true>(detail::standard::ThroughView{*this}, container);
}

}  // namespace tandem
