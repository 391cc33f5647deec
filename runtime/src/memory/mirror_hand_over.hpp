#pragma once

#include "memory/hand_over.hpp"
#include "memory/line_copy.hpp"
#include "memory/mirror.hpp"
#include "memory/traffic_totals.hpp"
#include "memory/write_marks.hpp"

#include <mutex>
#include <vector>

namespace tandem::detail {

/// Hands memory over by whole marked lines, to a mirror that kernels reach through a view. It works
/// in place when that does not fit.
class MirrorHandOver final : public HandOver, public SnapshotMirror {
 public:
  MirrorHandOver(Runtime& runtime, HostRange& range, const MemoryOptions& options);

  bool can_continue(const PlacedView& placed, const LentBytes& lent) override;
  PlacedView send(const LentBytes& lent, Transfer& transfer) override;
  void confirm(const PlacedView& placed) override;
  void take_back(const PlacedView& placed, Transfer& transfer) override;
  void finish(const PlacedView& placed) override;
  void forget() override;
  std::optional<PlacedView> send_snapshot(const LentBytes& lent, Transfer& transfer) override;

  /// As `forget`, but it leaves the marks alone, so threads may be setting them. Thread-safe, as
  /// are the rest.
  void release_memory();

  /// Lets kernels use a block that one of them has just allocated. False if the device has no room.
  bool admit(Run block, std::size_t alignment);

  /// Has a run brought back whole, since code that leaves no marks may write it.
  void note_device_write(Run run);

  /// Where the CPU's writes must be noted, if anywhere.
  WriteMarks* marks() { return tracks_writes_ ? &marks_ : nullptr; }

  void count(MemoryStatistics& statistics);

 private:
  using Direction = TrafficTotals::Direction;
  static constexpr Direction out = TrafficTotals::out;
  static constexpr Direction back = TrafficTotals::back;

  bool remake(const LentBytes& lent);
  PlacedView do_without(const LentBytes& lent) const;
  Marks device_marks() const;
  ByteRange range_for(Direction direction, Run run) const;
  void copy_lines(Transfer& transfer, Direction direction, std::size_t bytes);
  void copy_whole(Transfer& transfer, Direction direction, Run run, bool may_launch = true);
  const std::byte* first_unmarked(const PlacedView& placed) const;
  void guard_host_range(const PlacedView& placed, bool guarded) const;

  Runtime& runtime_;
  HostRange& range_;
  MemoryOptions options_;
  bool tracks_writes_;
  std::size_t skew_;  ///< Where in its line the range begins.
  WriteMarks marks_;

  std::mutex mutex_;
  Mirror mirror_;
  bool kernels_write_ = false;
  bool has_clear_marks_ = false;  ///< The device's. A fill may be a kernel, so it is put off.
  TrafficTotals totals_;
  std::vector<Run> written_elsewhere_;
};

}  // namespace tandem::detail
