#pragma once

/// \file
/// The default hash and equality of `HashMap`. They take a `std::pair` or a `std::tuple` element by
/// element, and anything else by its bytes. A key that only points to its contents, such as a
/// `const char*` or a `std::string_view`, is a compile error in either map, unless the functors are
/// your own: for strings, use a `FixedString`.
///
/// They refuse a struct with padding or floating-point members. Other pointers compare by address.
/// No functor ever sees a half-written key.
///
/// A functor of your own, for either map, is trivially copyable, is marked `TANDEM_KERNEL`, gives
/// the same answer on both sides and does not throw. If keys point into the map's heap, let it take
/// a `const View&` first and follow them through that, so that it works in a mirror too:
///
///     struct ByAge {
///       TANDEM_KERNEL bool operator()(const View& heap, const Person* a, const Person* b) const {
///         return heap[a].age < heap[b].age;
///       }
///     };

#include <tandem/detail/parts.hpp>
#include <tandem/fixed_string.hpp>
#include <tandem/kernel.hpp>
#include <tandem/view.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace tandem {

template <class T>
class ArrayView;

namespace detail {

/// A bijection in which each bit of the result depends on every bit of `x`.
TANDEM_KERNEL constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
  x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
  return x ^ x >> 32;
}

template <class T>
struct KeyWords {
  TANDEM_KERNEL explicit KeyWords(const T& key) { __builtin_memcpy(at, &key, sizeof(T)); }

  TANDEM_KERNEL std::uint64_t hash() const {
    std::uint64_t sum = 0;
    for (const std::uint64_t word : at) sum = scramble(sum) ^ word;
    return sum;
  }

  TANDEM_KERNEL bool equals(const KeyWords& other) const {
    std::uint64_t difference = 0;
    for (std::size_t i = 0; i < (sizeof(T) + 7) / 8; ++i) difference |= at[i] ^ other.at[i];
    return difference == 0;
  }

  std::uint64_t at[(sizeof(T) + 7) / 8] = {};
};

template <class T, class... Types>
inline constexpr bool is_one_of = (std::is_same_v<std::remove_cv_t<T>, Types> || ...);

/// Whether it stands for characters or elements that lie elsewhere.
template <class T>
struct PointsToContents : std::bool_constant<std::ranges::enable_borrowed_range<T>> {};
template <class T>
struct PointsToContents<T*>
    : std::bool_constant<
          is_one_of<T, char, signed char, unsigned char, wchar_t, char8_t, char16_t, char32_t>> {};
template <class T>
struct PointsToContents<ArrayView<T>> : std::true_type {};
template <>
struct PointsToContents<Text> : std::true_type {};

template <class Key>
TANDEM_KERNEL constexpr void require_own_contents() {
  static_assert(!has_part<PointsToContents, Key>(),
                "this key only points to its contents, as a const char*, a string_view or a span "
                "does, so a map cannot compare it by them. Use tandem::FixedString or std::array, "
                "or give the map functors of your own. To compare addresses, use const void*");
}

template <class Key>
TANDEM_KERNEL KeyWords<Key> identity_of(const Key& key) {
  require_own_contents<Key>();
  if constexpr (std::is_same_v<Key, float> || std::is_same_v<Key, double>) {
    return KeyWords<Key>{key == 0 ? Key{} : key};
  } else {
    static_assert(std::has_unique_object_representations_v<Key>,
                  "equal keys of this type may differ in their bytes, for it has padding or "
                  "floating-point members. Give the map a hash and an equality of your own");
    return KeyWords<Key>{key};
  }
}

/// Calls a user's functor, with the view if it wants one.
template <class Functor, class... Keys>
TANDEM_KERNEL auto consult(const Functor& functor, const View& view, const Keys&... keys) {
  if constexpr (std::is_invocable_v<const Functor&, const Keys&...>) {
    return functor(keys...);
  } else {
    return functor(view, keys...);
  }
}

}  // namespace detail

/// The default hash of a `HashMap`.
/// The map scrambles whatever a hash returns, so a hash need only differ.
template <class Key>
struct Hash {
  /// Equal for keys that `Equal` finds equal.
  TANDEM_KERNEL std::uint64_t operator()(const Key& key) const {
    if constexpr (detail::has_elements<Key>) {
      return of_elements(key, std::make_index_sequence<std::tuple_size_v<Key>>{});
    } else {
      return detail::identity_of(key).hash();
    }
  }

 private:
  template <std::size_t... i>
  TANDEM_KERNEL static std::uint64_t of_elements(const Key& key, std::index_sequence<i...>) {
    std::uint64_t hash = 0;
    ((hash = detail::scramble(hash) ^ Hash<std::tuple_element_t<i, Key>>{}(std::get<i>(key))), ...);
    return hash;
  }
};

/// The default equality of a `HashMap`.
/// It ignores a key's own `operator==`. The two zeros of a float are one key.
template <class Key>
struct Equal {
  /// Whether they have the same elements, or else the same bytes.
  TANDEM_KERNEL bool operator()(const Key& a, const Key& b) const {
    if constexpr (detail::has_elements<Key>) {
      return in_elements(a, b, std::make_index_sequence<std::tuple_size_v<Key>>{});
    } else {
      return detail::identity_of(a).equals(detail::identity_of(b));
    }
  }

 private:
  template <std::size_t... i>
  TANDEM_KERNEL static bool in_elements(const Key& a, const Key& b, std::index_sequence<i...>) {
    return (Equal<std::tuple_element_t<i, Key>>{}(std::get<i>(a), std::get<i>(b)) && ...);
  }
};

}  // namespace tandem
