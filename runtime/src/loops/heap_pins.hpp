#pragma once

#include "device/runtime.hpp"
#include "platform/run_sets.hpp"

#include <vector>

namespace tandem::detail::loops {

/// The pieces of the program's heap that the device can reach in place, by the second mapping.
class HeapPins {
 public:
  explicit HeapPins(Runtime& runtime) : runtime_{runtime} {}

  /// Gives those that it has left out, since they are not in use. Throws `OutOfMemory`.
  RunSet pin(const RunSet& pieces);

  /// Lets the system have pieces that are out of use, and gives all that it has unpinned for that.
  /// The device must be idle.
  RunSet unpin_unused();

 private:
  Runtime& runtime_;
  std::vector<Run> extents_;  ///< One for each call of the driver's.
  RunSet pinned_;
};

}  // namespace tandem::detail::loops
