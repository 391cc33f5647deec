#pragma once

#include "memory/quad.hpp"

#include <cstddef>
#include <cstdint>
#include <span>

namespace tandem::detail {

/// A place is an offset, which is a multiple of 16, shifted above a mask of 16 bits.
inline constexpr unsigned place_shift = 12;

/// Stores each value's masked bytes at its place in `memory`, on oneTBB if there are many. If that
/// is null, the offsets are addresses.
void store_masked(std::byte* memory, std::span<const Quad> values, const std::uint64_t* places,
                  bool may_use_threads);

}  // namespace tandem::detail
