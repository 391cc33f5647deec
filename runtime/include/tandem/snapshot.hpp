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
