#pragma once

// What a key or a value is made of, as far as C++20 lets a library see.

#include <array>
#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

namespace tandem::detail {

template <class T>
inline constexpr bool has_elements = false;
template <class First, class Second>
inline constexpr bool has_elements<std::pair<First, Second>> = true;
template <class... Elements>
inline constexpr bool has_elements<std::tuple<Elements...>> = true;

template <class T>
inline constexpr bool is_std_array = false;
template <class Element, std::size_t size>
inline constexpr bool is_std_array<std::array<Element, size>> = true;

template <class T>
inline constexpr bool is_optional = false;
template <class Value>
inline constexpr bool is_optional<std::optional<Value>> = true;

template <class T>
inline constexpr bool is_variant = false;
template <class... Alternatives>
inline constexpr bool is_variant<std::variant<Alternatives...>> = true;

/// Whether a pair or a tuple has a reference among its elements, or theirs.
template <class T>
inline constexpr bool holds_reference = std::is_reference_v<T>;
template <class First, class Second>
inline constexpr bool holds_reference<std::pair<First, Second>> =
    holds_reference<First> || holds_reference<Second>;
template <class... Elements>
inline constexpr bool holds_reference<std::tuple<Elements...>> = (holds_reference<Elements> || ...);

/// Whether `Trait` holds of `T` or of a part of it, at any depth. It sees into aggregates and the
/// standard types above, but not into a class with a constructor or private members.
template <template <class> class Trait, class T>
constexpr bool has_part();

/// Initialises any member of an aggregate that has no part of which `Trait` holds.
template <template <class> class Trait>
struct InitialiserWithout {
  template <class Member>
    requires(!has_part<Trait, Member>())
  operator Member() const;

  // Past a deleted one, clang goes on to the member's own first member. nvcc stops at a private
  // one.
#if defined(__clang__)
 private:
  template <class Member>
    requires(has_part<Trait, Member>())
  operator Member() const;
#else
  template <class Member>
    requires(has_part<Trait, Member>())
  operator Member() const = delete;
#endif
};

struct AnyInitialiser {
  template <class Member>
  operator Member() const;
};

template <class T, std::size_t>
using Repeated = T;

template <class T, class Each, std::size_t... i>
auto initialise(std::index_sequence<i...>) -> decltype(void(T{Repeated<Each, i>{}...}));

template <class T, std::size_t count, class Each = AnyInitialiser>
inline constexpr bool takes =
    requires { detail::initialise<T, Each>(std::make_index_sequence<count>{}); };

/// The most initialisers that `T` takes, counting each element of a built-in array, or 0. It may
/// refuse too few as well, if a member has no default.
template <class T, std::size_t count = 1, std::size_t step = 0>
constexpr std::size_t count_members() {
  constexpr std::size_t most_without_default = 32;
  constexpr std::size_t longest_step = 1024;
  if constexpr (step == 0 && takes<T, count>) {
    return count_members<T, count, longest_step>();
  } else if constexpr (step == 0 && count < most_without_default) {
    return count_members<T, count + 1>();
  } else if constexpr (step == 0) {
    return 0;
  } else {
    constexpr std::size_t more = step <= sizeof(T) ? step : 0;
    constexpr std::size_t reached = takes<T, count + more> ? count + more : count;
    if constexpr (step == 1) {
      return reached;
    } else {
      return count_members<T, reached, step / 2>();
    }
  }
}

template <template <class> class Trait, template <class...> class List, class... Parts>
constexpr bool any_has_part(const List<Parts...>*) {
  return (has_part<Trait, Parts>() || ...);
}

template <template <class> class Trait, class T>
constexpr bool has_part() {
  if constexpr (Trait<std::remove_cv_t<T>>::value) {
    return true;
  } else if constexpr (!std::is_same_v<T, std::remove_cv_t<T>>) {
    return has_part<Trait, std::remove_cv_t<T>>();
  } else if constexpr (has_elements<T> || is_optional<T> || is_variant<T>) {
    return any_has_part<Trait>(static_cast<const T*>(nullptr));
  } else if constexpr (is_std_array<T>) {
    return has_part<Trait, typename T::value_type>();
  } else if constexpr (std::is_class_v<T> && std::is_aggregate_v<T>) {
    return count_members<T>() != 0 && !takes<T, count_members<T>(), InitialiserWithout<Trait>>;
  } else {
    return false;
  }
}

}  // namespace tandem::detail
