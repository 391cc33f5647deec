#pragma once

#include <tandem/kernel.hpp>

#include <cstddef>
#include <cstdint>

namespace tandem::detail {

/// The bytes that a lane moves with one instruction.
struct alignas(16) Quad {
  std::uint64_t words[2];

  TANDEM_KERNEL bool operator==(const Quad& other) const {
    return words[0] == other.words[0] && words[1] == other.words[1];
  }

  TANDEM_KERNEL std::byte operator[](unsigned i) const {
    return std::byte((i < 8 ? words[0] : words[1]) >> i % 8 * 8);
  }

  /// A bit for each byte that differs.
  TANDEM_KERNEL unsigned differences(const Quad& other) const {
    return nonzero_bytes(words[0] ^ other.words[0]) | nonzero_bytes(words[1] ^ other.words[1]) << 8;
  }

  /// Stores those of its bytes that have a bit in `mask`, and touches no other.
  TANDEM_KERNEL void store(std::byte* to, unsigned mask) const {
    TANDEM_UNROLL
    for (unsigned i = 0; i < sizeof(Quad); ++i) {
      if ((mask >> i & 1) != 0) static_cast<volatile std::byte*>(to)[i] = (*this)[i];
    }
  }

 private:
  TANDEM_KERNEL static unsigned nonzero_bytes(std::uint64_t word) {
    constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
    const std::uint64_t tops = (((word & low_bits) + low_bits) | word) & ~low_bits;
    return unsigned((tops >> 7) * 0x0102040810204080 >> 56);
  }
};

}  // namespace tandem::detail
