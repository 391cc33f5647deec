#pragma once

#include "loops/block_stock.hpp"
#include "loops/launch_layout.hpp"
#include "memory/run.hpp"

#include <cstdint>
#include <vector>

namespace tandem::detail::loops {

/// What one loop's launches have turned out to need. It starts small, and a launch that runs short
/// is repeated with more.
struct LaunchNeeds {
  std::vector<Run> windows;
  BlockCounts blocks{};
  std::uint64_t stack_bytes =
      384;  ///< Never a power of two, at which lanes would share cache sets.
  std::uint32_t frees = 1024;
  std::uint32_t atomics = 1024;
  bool observes_windows = false;       ///< Items go by the value of an atomic there.
  std::uint32_t most_units = 1 << 24;  ///< In one launch.

  /// Makes up for all but the windows. False if nothing could grow. Where the blocks would pass
  /// `block_budget`, launches get fewer units instead.
  bool grow(const LaunchParameters& parameters, const LaunchOutcome& outcome,
            std::uint64_t block_budget);

 private:
  bool grow_blocks(const LaunchParameters& parameters, const LaunchOutcome& outcome,
                   std::uint64_t budget);
};

}  // namespace tandem::detail::loops
