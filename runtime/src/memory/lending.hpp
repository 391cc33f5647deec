#pragma once

#include "memory/hand_over.hpp"

#include <optional>

namespace tandem::detail {

class Gate;
class HeldBlocks;

/// What a caller asks of a lease.
struct LeaseRequest {
  Permission permission;
  std::size_t spare_bytes = 0;
  bool in_place = false;
  StreamState* stream = nullptr;  ///< To send on, without waiting.
  bool is_bulk_call = false;      ///< The library's own, whose kernels use only its view.
};

/// How the leases of one sharing begin and end. Thread-safe.
class Lending {
 public:
  virtual ~Lending() = default;
  virtual PlacedView begin(const LeaseRequest& request) = 0;

  /// Ends one lease, of which `running` is left because a wait for it gave up.
  virtual void end(const LeaseRequest& request, const Fence* running) = 0;

  /// Ends one lease behind the work on `stream`, without waiting.
  virtual void end_on(const LeaseRequest& request, StreamState& stream) = 0;

  /// Blocks until kernels' writes are back. Throws `Timeout` or `Cancelled`.
  virtual void wait() = 0;

  /// The same, if that needs no wait for a kernel.
  virtual void poll() = 0;
};

/// What is lent, and what snapshots copy.
class Contents {
 public:
  virtual ~Contents() = default;
  virtual std::size_t used() const = 0;
  virtual ViewState view_in_place(std::size_t bytes, bool may_write) const = 0;
  virtual LentBytes describe(const LeaseRequest& request) = 0;

  /// From `freeze` to `thaw`, new blocks stay below `ceiling` and no memory leaves the range.
  virtual void freeze(std::optional<std::size_t> ceiling) = 0;
  virtual void thaw() = 0;

  /// Before a lease: throws `UsageError` if a snapshot is open, and waits for the last one's
  /// kernels.
  virtual void require_no_snapshot() = 0;
};

/// What a heap or region shares with the objects that lend it and take its snapshots.
struct RegionParts {
  Runtime& runtime;
  HostRange& range;
  Contents& contents;
  Gate& sections;
  HeldBlocks* held;  ///< Null for adopted memory.
};

}  // namespace tandem::detail
