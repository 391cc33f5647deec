#pragma once

#include <cstdint>

namespace tandem {

/// Who does the work of a loop, or of a container's bulk call.
enum class On : std::uint8_t {
  cpu,  ///< oneTBB, in the caller's arena.
  /// The device. A loop's items that give up there still run on oneTBB. A bulk call lends a phased
  /// heap by itself.
  gpu,
  /// Each side by its speed. A bulk call in a phased heap shares only work that changes nothing; in
  /// a live heap a large batch's finds go to a snapshot, and its writes to the CPU.
  both,
};

}  // namespace tandem
