#pragma once

#include <tandem/kernel.hpp>
#include <tandem/text.hpp>
#include <tandem/wave.hpp>

#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace tandem {

namespace detail {

// Empty bases, by which cut_strings.hpp finds a string inside any type, and reads its capacity.
struct StringMark {};
template <std::size_t bit, bool is_set>
struct CapacityMark {};

using CapacityBits = std::make_index_sequence<10>;

template <std::size_t capacity, class Bits = CapacityBits>
struct MarksOfString;
template <std::size_t capacity, std::size_t... bit>
struct MarksOfString<capacity, std::index_sequence<bit...>>
    : StringMark, CapacityMark<bit, (capacity >> bit) % 2 != 0>... {};

}  // namespace detail

/// A string of up to `capacity` characters, which it holds itself: a key for either map that
/// compares by content, in the order of `std::string`. It points to nothing, so it means the same
/// in a heap, in an `Array` and in a kernel's own variables.
///
/// A longer string is cut, and remembers that. It then equals no whole string, so looking for it
/// finds nothing; and a map refuses to store it, also inside a key or a value of another type.
///
/// `capacity` may be up to 1022. It takes one byte more, or two from 255 on, rounded up to a
/// multiple of 8. A map cannot see a cut one in a struct's union, or in its variant or optional of
/// another struct.
template <std::size_t capacity>
class alignas(std::uint64_t) FixedString : detail::MarksOfString<capacity> {
  static_assert(capacity >= 1 && capacity <= 1022, "a FixedString holds 1 to 1022 characters");

 public:
  FixedString() = default;

  /// A copy of `count` characters.
  TANDEM_KERNEL FixedString(const char* characters, std::size_t count) {
    for (std::size_t i = 0; i < count && i < capacity; ++i) bytes_[i] = characters[i];
    const std::size_t length = count <= capacity ? count : capacity + 1;
    bytes_[byte_count - 1] = char(length % 256);
    if (length_bytes == 2) bytes_[byte_count - 2] = char(length / 256);
  }

  ///@{
  /// A copy of that string.
  TANDEM_KERNEL FixedString(Text text) : FixedString{text.data(), text.size()} {}
  TANDEM_KERNEL FixedString(const char* terminated) : FixedString{Text{terminated}} {}
  TANDEM_KERNEL FixedString(std::string_view text) : FixedString{text.data(), text.size()} {}
  FixedString(const std::string& text) : FixedString{text.data(), text.size()} {}
  ///@}
  FixedString(std::nullptr_t) = delete;

  /// No null need follow the characters.
  TANDEM_KERNEL const char* data() const { return bytes_; }

  /// How many characters it holds.
  TANDEM_KERNEL std::size_t size() const { return is_cut() ? capacity : length(); }

  /// Whether it holds none.
  TANDEM_KERNEL bool empty() const { return length() == 0; }

  /// Whether it was made from more than `capacity` characters.
  TANDEM_KERNEL bool is_cut() const { return length() > capacity; }

  ///@{
  /// Its characters. These point into this object.
  TANDEM_KERNEL Text text() const { return {data(), size()}; }
  explicit operator std::string_view() const { return {data(), size()}; }
  ///@}

  TANDEM_KERNEL friend bool operator==(const FixedString& a, const FixedString& b) {
    return a.compare(b) == 0;
  }
  TANDEM_KERNEL friend std::strong_ordering operator<=>(const FixedString& a,
                                                        const FixedString& b) {
    return a.compare(b) <=> 0;
  }

 private:
  static constexpr std::size_t length_bytes = capacity < 255 ? 1 : 2;
  static constexpr std::size_t byte_count = (capacity + length_bytes + 7) / 8 * 8;

  TANDEM_KERNEL std::size_t length() const {
    const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(bytes_[i]); };
    return byte(byte_count - 1) + (length_bytes == 2 ? 256U * byte(byte_count - 2) : 0U);
  }

  /// By the first byte that differs, which is the lowest of its word on every platform of ours.
  TANDEM_KERNEL int compare(const FixedString& other) const {
    for (std::size_t i = 0; i < byte_count; i += 8) {
      std::uint64_t own = 0;
      std::uint64_t others = 0;
      __builtin_memcpy(&own, bytes_ + i, 8);
      __builtin_memcpy(&others, other.bytes_ + i, 8);
      if (own == others) continue;
      const unsigned shift = detail::first_lane(own ^ others) / 8 * 8;
      return int(own >> shift & 0xff) - int(others >> shift & 0xff);
    }
    return 0;
  }

  /// The characters, zeros, and the length with its high byte first. So the bytes sort as the
  /// strings do.
  char bytes_[byte_count] = {};
};

}  // namespace tandem
