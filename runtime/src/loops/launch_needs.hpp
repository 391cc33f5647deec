#pragma once

#include "loops/block_stock.hpp"
#include "loops/launch_layout.hpp"
#include "loops/reached_pieces.hpp"
#include "loops/reached_windows.hpp"

#include <cstdint>

namespace tandem::detail::loops {

/// What one loop's launches have turned out to need. It starts small, and a launch that runs short
/// is repeated with more.
struct LaunchNeeds {
  ReachedPieces pieces;
  ReachedWindows windows;
  BlockCounts blocks{};
  /// Never a power of two, at which lanes would share cache sets.
  std::uint64_t stack_bytes = 384;
  std::uint32_t frees = 1024;
  std::uint32_t atomics = 1024;
  bool has_new_windows = false;  ///< Since a launch was last merged.
  /// No thread wrote its pieces during the latest launch that went by an atomic's value.
  bool is_heap_quiet = false;
  bool uses_atomics = false;           ///< Known only on an APU.
  bool observes_atomics = false;       ///< Items go by the value of one,
  bool observes_windows = false;       ///< and outside the program's heap.
  std::uint32_t most_units = 1 << 24;  ///< In one launch.
  unsigned launches = 0;               ///< That were merged.

  /// Makes up for all but what was not reached. False if nothing could grow. Where the blocks would
  /// pass `block_budget`, launches get fewer units instead.
  bool grow(const LaunchParameters& parameters, const LaunchOutcome& outcome,
            std::uint64_t block_budget);

  /// False if a launch has only a few already.
  bool take_fewer_units(std::uint32_t units);

  /// Of other units than the next launch's, perhaps.
  void forget_stores();

 private:
  bool grow_blocks(const LaunchParameters& parameters, const LaunchOutcome& outcome,
                   std::uint64_t budget);
};

}  // namespace tandem::detail::loops
