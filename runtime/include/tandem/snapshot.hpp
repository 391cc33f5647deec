#pragma once

#include <tandem/placement.hpp>
#include <tandem/view.hpp>

#include <memory>

namespace tandem {

namespace detail {
struct GateSlot;
class SnapshotState;
void leave_section(GateSlot& slot) noexcept;
}  // namespace detail

/// One change to a heap or region, of which a snapshot shows all or nothing. It is no lock: any
/// number of threads have sections open at once. Sections nest, and each ends on its own thread.
///
/// A thread that both writes and takes the snapshots needs none, and `Heap::make` and
/// `Heap::destroy` open their own.
class [[nodiscard]] Section {
 public:
  ~Section() { detail::leave_section(slot_); }
  Section(const Section&) = delete;
  Section& operator=(const Section&) = delete;

 private:
  friend struct detail::Access;

  explicit Section(detail::GateSlot& slot) : slot_{slot} {}

  detail::GateSlot& slot_;
};

/// A heap or region as it was at one moment, for kernels to read while the CPU goes on writing.
/// What the CPU frees meanwhile is not reused until it and its kernels have ended.
///
/// A launch with a pointer into a transparent heap under a snapshot, but no view, throws
/// `UsageError`. A section or a snapshot that stays open past the deadline gives a `Timeout` to the
/// snapshot that waits. After a send, writers get as long again before the next. Marked lines are
/// sent by a kernel, so writers also wait for any kernel that fills the GPU.
///
/// Phased and transparent memory on a card uses its mirror as the copy. Other memory gets a second
/// copy on the device, until `Region::release_mirror`, and there a bare pointer reads the changing
/// bytes. What is too large for the card or `device_budget` is copied whole in host memory, where
/// the check mode finds no missed mark.
///
/// A kernel can search a snapshot, commit on the live heap with one `compare_exchange`, and search
/// again there if that fails. That is sound only if nodes are never removed, or removal changes the
/// compared word. Kernels open no sections and mark no writes, so:
///
/// - A snapshot may show part of a kernel's change, except a container's write that the CPU
///   performs for it, as on NVIDIA.
/// - It sends everything during a writable lease and once after it. After `Region::view` or a map's
///   `view()` it always does, so use a lease's view.
/// - With `track_writes`, kernels may write by bare pointers only under a writable lease.
class [[nodiscard]] Snapshot {
 public:
  /// Takes over the snapshot, which `other` then no longer ends.
  Snapshot(Snapshot&& other) noexcept = default;
  Snapshot& operator=(Snapshot&&) = delete;

  /// Ends it. Throws what `end()` throws, unless another exception is already on its way.
  ~Snapshot() noexcept(false);

  /// Read-only, and valid until the snapshot ends. A CPU thread that uses it reaches the host's
  /// bytes as they are now.
  View view() const&;
  void view() const&& = delete;

  /// `mirror`, or `fine` if the copy had to go in the host's memory.
  Placement placement() const { return placement_; }

  /// Waits for the work that the device's `Stream`s have been given so far, and throws as
  /// `Lease::end` does. One that is bound to a stream does not wait.
  void end();

 private:
  friend struct detail::Access;

  Snapshot(std::shared_ptr<detail::SnapshotState> state, const View& view, Placement placement);

  std::shared_ptr<detail::SnapshotState> state_;
  View view_;
  Placement placement_;
  int exceptions_at_start_;
};

}  // namespace tandem
