#pragma once

#include "memory/borrowers.hpp"
#include "memory/region_state.hpp"

#include <memory>
#include <optional>

namespace tandem::detail {

/// One snapshot.
class SnapshotState {
 public:
  /// For a bulk call it gives nothing if it would wait for long, or if a kernel may be writing
  /// without the CPU's help.
  static std::optional<Snapshot> begin(std::shared_ptr<RegionState> region, const Stream* stream,
                                       Borrowers::Kind kind);

  RegionState& region() const { return *region_; }
  void end();

 private:
  SnapshotState(std::shared_ptr<RegionState> region, const Stream* stream, Borrowers::Kind kind);

  std::shared_ptr<RegionState> region_;
  Borrowers borrowers_;
  std::uint64_t grant_ = 0;
};

}  // namespace tandem::detail
