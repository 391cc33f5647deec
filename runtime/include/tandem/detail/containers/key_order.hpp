#pragma once

// What an ordered map knows of a comparison, and how it makes one.

#include <tandem/keys.hpp>

#include <cstddef>
#include <functional>
#include <type_traits>

namespace tandem::detail {

/// Whether `Less` is the library's `Family<Key>` or `Family<>`. A user's specialisation lacks the
/// old typedef.
template <class Less, template <class> class Family, class Key>
concept StandardOrder =
    std::is_same_v<Less, Family<void>> ||
    (std::is_same_v<Less, Family<Key>> && requires { typename Less::first_argument_type; });

template <class Less, class Key>
concept OrdersByOperator =
    StandardOrder<Less, std::less, Key> || StandardOrder<Less, std::greater, Key>;

/// Whether its `<` runs none of the user's code.
template <class Key>
inline constexpr bool has_known_operator = std::is_scalar_v<Key>;
template <std::size_t capacity>
inline constexpr bool has_known_operator<FixedString<capacity>> = true;
template <class Element, std::size_t size>
inline constexpr bool has_known_operator<std::array<Element, size>> = has_known_operator<Element>;
template <class First, class Second>
inline constexpr bool has_known_operator<std::pair<First, Second>> =
    has_known_operator<First> && has_known_operator<Second>;
template <class... Elements>
inline constexpr bool has_known_operator<std::tuple<Elements...>> =
    (has_known_operator<Elements> && ...);

/// Whether comparing two keys is sure to read nothing but them. The user's code may follow a
/// pointer in a key, or use a number in it as an index.
template <class Less, class Key>
inline constexpr bool reads_only_keys = OrdersByOperator<Less, Key> && has_known_operator<Key>;

/// `a < b`, from element `i` on, with every NaN as one number above all others. By `<` alone a NaN
/// would pass for whichever key it met.
template <std::size_t i = 0, class Key>
TANDEM_KERNEL bool is_below(const Key& a, const Key& b) {
  if constexpr (std::is_floating_point_v<Key>) {
    return !(a >= b) && !__builtin_isnan(a);
  } else if constexpr (!has_elements<Key> && !is_std_array<Key>) {
    return a < b;
  } else if constexpr (is_std_array<Key>) {
    for (std::size_t n = 0; n < a.size(); ++n) {
      if (detail::is_below(a[n], b[n])) return true;
      if (detail::is_below(b[n], a[n])) return false;
    }
    return false;
  } else if constexpr (i == std::tuple_size_v<Key>) {
    return false;
  } else {
    return detail::is_below(std::get<i>(a), std::get<i>(b)) ||
           (!detail::is_below(std::get<i>(b), std::get<i>(a)) && detail::is_below<i + 1>(a, b));
  }
}

template <class Key>
constexpr bool may_hold_nan() {
  if constexpr (has_known_operator<Key>) {
    return has_part<std::is_floating_point, Key>();
  } else {
    return false;
  }
}

template <class Less, class Key>
TANDEM_KERNEL bool comes_before(const Less& less, const View& view, const Key& a, const Key& b) {
  if constexpr (OrdersByOperator<Less, Key>) require_own_contents<Key>();
  if constexpr (OrdersByOperator<Less, Key> && may_hold_nan<Key>()) {
    return StandardOrder<Less, std::less, Key> ? detail::is_below(a, b) : detail::is_below(b, a);
  } else {
    return consult(less, view, a, b);
  }
}

}  // namespace tandem::detail
