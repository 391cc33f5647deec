#pragma once

#include "memory/borrowers.hpp"
#include "memory/region_state.hpp"

#include <memory>

namespace tandem::detail {

/// One lease.
class LeaseState {
 public:
  enum class For : std::uint8_t {
    user,
    bulk_call,
    delegating_call,  ///< A bulk call whose kernels leave every write to the CPU, which marks it.
  };

  /// Throws `UsageError` if the options cannot be honoured.
  static Lease begin(std::shared_ptr<RegionState> region, Permission permission,
                     const LeaseOptions& options, For purpose = For::user);

  RegionState& region() const { return *region_; }
  void end();

 private:
  LeaseState(std::shared_ptr<RegionState> region, const LeaseOptions& options, bool is_bulk_call);

  void outlast_if_own() const;

  std::shared_ptr<RegionState> region_;
  Borrowers borrowers_;
  LeaseRequest request_{};
  std::uint64_t grant_ = 0;
};

}  // namespace tandem::detail
