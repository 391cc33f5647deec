#pragma once

// Finds the FixedStrings inside a key or a value, even among private members, by its layout.
//
// Two objects of one empty type never share an address, and each FixedString has such marks as
// bases. So if a class derives from an empty overlay with a mark at some offset, the compiler moves
// its member `T` out of the way exactly if `T` has that mark at that offset. The Itanium C++ ABI,
// which all our compilers follow, lays this down.

#include <tandem/detail/parts.hpp>
#include <tandem/fixed_string.hpp>
#include <tandem/kernel.hpp>

#include <bit>
#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

namespace tandem::detail {

inline constexpr std::size_t string_alignment = alignof(FixedString<1>);

/// An empty base that cannot lie at offset 0 goes to the next multiple of its alignment.
template <std::size_t alignment, int name, class... Bases>
struct alignas(alignment) Aligned : Bases... {};

/// An overlay with a `StringMark` wherever a string could begin in `bytes`, a power of two.
template <std::size_t bytes>
struct StringMarks : Aligned<bytes / 2, 0, StringMarks<bytes / 2>>,
                     Aligned<bytes / 2, 1, StringMarks<bytes / 2>> {};
template <>
struct StringMarks<string_alignment> : StringMark {};

template <std::size_t>
struct Obstacle {};

/// `Overlay` at `offset`, which is a multiple of its size.
template <class Overlay, std::size_t offset, std::size_t stride = std::bit_floor(offset)>
struct Shifted : Aligned<1, 0, Obstacle<stride>>,
                 Aligned<stride, 1, Obstacle<stride>, Shifted<Overlay, offset - stride>> {};
template <class Overlay>
struct Shifted<Overlay, 0, 0> : Overlay {};

template <class T>
inline constexpr std::size_t searched_bytes = std::bit_ceil(sizeof(T));

template <class T, class Overlay>
struct Overlaid : Overlay {
  alignas(searched_bytes<T>) T object[1];  // As a plain member, an anonymous union crashes g++.
};

template <class T, class Overlay, std::size_t offset>
inline constexpr bool clashes = sizeof(Overlaid<T, Shifted<Overlay, offset>>) > searched_bytes<T>;

/// Whether a `FixedString` begins in that part of a `T`.
template <class T, std::size_t offset = 0, std::size_t bytes = searched_bytes<T>>
constexpr bool holds_string() {
  if constexpr (std::is_scalar_v<T> || alignof(T) < string_alignment || offset >= sizeof(T)) {
    return false;
  } else {
    return clashes<T, StringMarks<bytes>, offset>;
  }
}

template <class T, std::size_t offset, std::size_t... bit>
constexpr std::size_t capacity_at(std::index_sequence<bit...>) {
  return ((std::size_t{clashes<T, CapacityMark<bit, true>, offset>} << bit) | ...);
}

/// The empty base that marks a `std::optional<String>`, whose value comes first.
#if defined(__GLIBCXX__)
template <class String>
using OptionalMark = std::_Enable_copy_move<true, true, true, true, std::optional<String>>;

template <class T>
inline constexpr bool is_marked_optional = false;
template <std::size_t capacity>
inline constexpr bool is_marked_optional<std::optional<FixedString<capacity>>> = true;
#else
template <class String>
struct OptionalMark {};

template <class T>
inline constexpr bool is_marked_optional = false;
#endif

template <std::size_t offset, std::size_t bytes, class T>
TANDEM_KERNEL bool is_cut_within([[maybe_unused]] const T& object) {
  if constexpr (!holds_string<T, offset, bytes>()) {
    return false;
  } else if constexpr (bytes > string_alignment) {
    return detail::is_cut_within<offset, bytes / 2>(object) ||
           detail::is_cut_within<offset + bytes / 2, bytes / 2>(object);
  } else {
    using String = FixedString<capacity_at<T, offset>(CapacityBits{})>;
    const char* const first = reinterpret_cast<const char*>(__builtin_addressof(object));
    if constexpr (clashes<T, OptionalMark<String>, offset>) {
      const auto& string = *reinterpret_cast<const std::optional<String>*>(first + offset);
      return string.has_value() && string->is_cut();
    } else {
      return reinterpret_cast<const String*>(first + offset)->is_cut();
    }
  }
}

/// Whether bytes that may be a string's may also be something else.
template <class T>
struct MayHoldString : std::bool_constant<(std::is_union_v<T> || is_optional<T> || is_variant<T>) &&
                                          !is_marked_optional<T> && holds_string<T>()> {};

/// Whether it is a `FixedString` that was cut, or holds one. `i` is the first element or
/// alternative to look at.
template <std::size_t i = 0, class T>
TANDEM_KERNEL bool is_cut([[maybe_unused]] const T& object) {
  if constexpr (!holds_string<T>()) {  // NOLINT(bugprone-branch-clone): this test must come first.
    return false;
  } else if constexpr (is_optional<T>) {
    return object.has_value() && detail::is_cut(*object);
  } else if constexpr (is_std_array<T>) {
    bool is_any_cut = false;
    for (const auto& element : object) is_any_cut = is_any_cut || detail::is_cut(element);
    return is_any_cut;
  } else if constexpr (has_elements<T>) {
    if constexpr (i == std::tuple_size_v<T>) {
      return false;
    } else {
      return detail::is_cut(std::get<i>(object)) || detail::is_cut<i + 1>(object);
    }
  } else if constexpr (is_variant<T>) {
    if constexpr (i == std::variant_size_v<T>) {
      return false;
    } else {
      const auto* const held = std::get_if<i>(&object);
      return held != nullptr ? detail::is_cut(*held) : detail::is_cut<i + 1>(object);
    }
  } else if constexpr (has_part<MayHoldString, T>()) {
    return false;
  } else {
    return detail::is_cut_within<0, searched_bytes<T>>(object);
  }
}

}  // namespace tandem::detail
