#pragma once

#include <tandem/region.hpp>

#include "memory/host_range.hpp"
#include "memory/transfer.hpp"

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace tandem::detail {

/// What a lease gives the device.
struct LentBytes {
  ViewState view;           ///< As it would be in place.
  std::vector<Run> live;    ///< In order. What lies between them has been freed.
  std::size_t spare_bytes;  ///< For kernels to allocate.
  std::size_t alignment;    ///< The most that any object needs.
  bool in_place;
  bool continues = false;  ///< The previous lease's work is still queued, ahead of this one's.
  bool unmarked = false;   ///< Kernels may have written the host's bytes, and may still be.

  std::size_t top() const { return live.empty() ? 0 : live.back().last; }
};

/// How kernels reach it.
struct PlacedView {
  ViewState view;
  Placement placement;
};

/// What one placement does to a range's bytes when they change hands. The defaults use them in
/// place. The members are called one at a time and in this order; `send` may come again after
/// `take_back` if `can_continue`.
class HandOver {
 public:
  explicit HandOver(Placement placement) : placement_{placement} {}
  virtual ~HandOver() = default;

  /// Whether `lent` can be queued behind a lease on `placed` that has yet to come back.
  virtual bool can_continue(const PlacedView& /*placed*/, const LentBytes& /*lent*/) {
    return true;
  }

  /// Queues whatever the device needs.
  virtual PlacedView send(const LentBytes& lent, Transfer& /*transfer*/) {
    return {lent.view, placement_};
  }

  /// After that has run, unless the lease is bound to a stream.
  virtual void confirm(const PlacedView& /*placed*/) {}

  /// Queues whatever the CPU needs, behind the last kernel.
  virtual void take_back(const PlacedView& /*placed*/, Transfer& /*transfer*/) {}

  /// After that has run.
  virtual void finish(const PlacedView& /*placed*/) {}

  /// Drops the device's copy, so that the next lease sends everything. It follows any failure.
  virtual void forget() {}

 private:
  Placement placement_;
};

/// For a placement that has one copy of the bytes.
std::unique_ptr<HandOver> make_hand_over_in_place(Runtime& runtime, HostRange& range,
                                                  Placement placement);

/// A mirror that can hold a snapshot.
class SnapshotMirror {
 public:
  virtual ~SnapshotMirror() = default;

  /// Queues what it needs, or gives nothing if it has no whole copy.
  virtual std::optional<PlacedView> send_snapshot(const LentBytes& lent, Transfer& transfer) = 0;

  /// After a failure: the next send is of everything.
  virtual void forget() = 0;
};

}  // namespace tandem::detail
