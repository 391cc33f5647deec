#include "memory/mirror_hand_over.hpp"

#include "device/routes.hpp"
#include "device/runtime.hpp"
#include "memory/check_mode.hpp"
#include "platform/pages.hpp"

#include <algorithm>
#include <utility>

namespace tandem::detail {

MirrorHandOver::MirrorHandOver(Runtime& runtime, HostRange& range, const MemoryOptions& options)
    : HandOver{Placement::mirror},
      runtime_{runtime},
      range_{range},
      options_{options},
      tracks_writes_{options.track_writes && range.reachable()},
      skew_{reinterpret_cast<std::uintptr_t>(range.begin()) % line_bytes},
      marks_{skew_},
      mirror_{runtime, {range.begin(), range.capacity()}, options.device_budget} {}

bool MirrorHandOver::can_continue(const PlacedView& placed, const LentBytes& lent) {
  const std::lock_guard lock{mutex_};
  return placed.placement == Placement::mirror && !lent.in_place && mirror_.spans(lent);
}

PlacedView MirrorHandOver::send(const LentBytes& lent, Transfer& transfer) {
  if (lent.in_place && range_.reachable()) return {lent.view, Placement::fine};
  const std::lock_guard lock{mutex_};
  if (!mirror_.keep(lent) && (lent.continues || !remake(lent))) return do_without(lent);
  ViewState view = lent.view;
  view.bytes = std::min(view.bytes, mirror_.room());
  view.offset = reinterpret_cast<std::uintptr_t>(mirror_.begin()) - view.begin;
  view.marks = device_marks();
  view.link = device_link(runtime_);

  if (view.writable && !std::exchange(has_clear_marks_, true)) {
    transfer.stream().fill(mirror_.marks().data(), std::byte{0}, mirror_.marks().bytes());
  }
  if (lent.unmarked && tracks_writes_) marks_.reset(runtime_, mirror_.room());
  if (marks_.take(lent.live)) copy_lines(transfer, out, marks_.sent());
  for (const Run run : lent.live) {
    // Kernels that are writing may fill the device, and wait for this to end.
    copy_whole(transfer, out, {std::max(run.first, marks_.sent()), run.last}, !lent.unmarked);
  }
  if (tracks_writes_) marks_.note_sent(view.bytes);
  kernels_write_ |= view.writable;
  return {view, Placement::mirror};
}

std::optional<PlacedView> MirrorHandOver::send_snapshot(const LentBytes& lent, Transfer& transfer) {
  const PlacedView placed = send(lent, transfer);
  if (placed.placement != Placement::mirror) return std::nullopt;
  return placed;
}

void MirrorHandOver::confirm(const PlacedView& placed) {
  if (const std::byte* unmarked = first_unmarked(placed)) refuse_unmarked(unmarked);
  guard_host_range(placed, true);
}

void MirrorHandOver::take_back(const PlacedView& placed, Transfer& transfer) {
  if (placed.placement != Placement::mirror || !placed.view.writable) return;
  guard_host_range(placed, false);
  const std::lock_guard lock{mutex_};
  for (const Run run : std::exchange(written_elsewhere_, {})) copy_whole(transfer, back, run);
  if (range_.reachable()) return copy_lines(transfer, back, placed.view.bytes);
  copy_whole(transfer, back, {0, placed.view.bytes});
}

void MirrorHandOver::finish(const PlacedView& placed) {
  {
    const std::lock_guard lock{mutex_};
    kernels_write_ = false;
  }
  const std::byte* unmarked = first_unmarked(placed);
  if (unmarked == nullptr) return;
  if (!placed.view.writable) refuse_read_only_write(unmarked);
  const std::lock_guard lock{mutex_};
  Transfer transfer{runtime_};
  copy_whole(transfer, back, {0, placed.view.bytes});
  transfer.outlast();
  throw CheckError{describe_address(unmarked) +
                   " was written without being marked. Under a writable lease the CPU keeps off, "
                   "and kernels write through the view's edit() or atomic()"};
}

void MirrorHandOver::forget() {
  const std::lock_guard lock{mutex_};
  kernels_write_ = false;
  mirror_.release();
  marks_.reset(runtime_, 0);
}

void MirrorHandOver::release_memory() {
  const std::lock_guard lock{mutex_};
  mirror_.release();
}

bool MirrorHandOver::admit(Run block, std::size_t alignment) {
  const std::lock_guard lock{mutex_};
  if (!kernels_write_) return true;
  if (alignment <= mirror_.alignment()) return mirror_.back(block);
  throw UsageError{"a kernel cannot allocate a block aligned to " + describe_bytes(alignment) +
                   " in a mirror that is aligned to " + describe_bytes(mirror_.alignment()) +
                   ". Allocate one such block on the CPU before the lease"};
}

void MirrorHandOver::note_device_write(Run run) {
  const std::lock_guard lock{mutex_};
  if (kernels_write_) written_elsewhere_.push_back(run);
}

void MirrorHandOver::count(MemoryStatistics& statistics) {
  const std::lock_guard lock{mutex_};
  statistics.mirror = mirror_.device_bytes();
  statistics.tracking = mirror_.marks().bytes();
  totals_.count(runtime_, statistics);
}

bool MirrorHandOver::remake(const LentBytes& lent) {
  marks_.reset(runtime_, 0);
  try {
    totals_.prepare(runtime_);
    if (!mirror_.remake(lent)) return false;
    if (tracks_writes_) marks_.reset(runtime_, mirror_.room());
  } catch (const OutOfMemory&) {
    mirror_.release();
    return false;
  }
  has_clear_marks_ = false;
  return true;
}

PlacedView MirrorHandOver::do_without(const LentBytes& lent) const {
  if (options_.placement == Placement::automatic && range_.reachable() && !lent.continues) {
    return {lent.view, Placement::fine};
  }
  throw OutOfMemory{
      "cannot mirror " + describe_bytes(lent.top() + lent.spare_bytes) + ": the device has " +
      describe_bytes(runtime_.backend().free_memory()) + " free" +
      (options_.device_budget < runtime_.capabilities().device_memory
           ? ", and the budget is " + describe_bytes(options_.device_budget)
           : "") +
      (lent.continues       ? ". Wait for the previous lease's stream, and lend again"
       : range_.reachable() ? ". With the automatic placement, kernels work in place instead"
                            : ". It cannot be pinned for use in place either; adopt a part at a "
                              "time")};
}

Marks MirrorHandOver::device_marks() const {
  return Marks::in(mirror_.marks().data<std::uint8_t>(), skew_ + mirror_.room());
}

ByteRange MirrorHandOver::range_for(Direction direction, Run run) const {
  auto* host = reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(range_.begin()) +
                                            range_.device_offset() - skew_);
  std::byte* mirror = mirror_.begin() - skew_;
  return {direction == out ? host : mirror, direction == out ? mirror : host, skew_ + run.first,
          skew_ + run.last};
}

void MirrorHandOver::copy_lines(Transfer& transfer, Direction direction, std::size_t bytes) {
  if (bytes == 0) return;
  copy_lines_async(transfer.stream(), {.range = range_for(direction, {0, bytes}),
                                       .marks = direction == out ? marks_.table() : device_marks(),
                                       .bytes_copied = totals_.counter(direction)});
}

void MirrorHandOver::copy_whole(Transfer& transfer, Direction direction, Run run, bool may_launch) {
  if (run.first >= run.last) return;
  totals_.add(direction, run.size());
  std::byte* const host = range_.begin() + run.first;
  std::byte* const twin = mirror_.begin() + run.first;
  if (direction == back) return transfer.copy(host, twin, run.size());
  // Without marks a hand-over needs no compute unit, and so does not wait for one.
  if (!tracks_writes_ || !may_launch || !runtime_.capabilities().is_gpu) {
    return transfer.copy(twin, host, run.size());
  }
  copy_range_async(transfer.stream(), range_for(out, run));
}

/// In the check mode, the host's address of the first byte on which the two sides differ.
const std::byte* MirrorHandOver::first_unmarked(const PlacedView& placed) const {
  if (!options_.check || placed.placement != Placement::mirror) return nullptr;
  return first_difference(runtime_, {range_.begin(), placed.view.bytes}, mirror_.begin());
}

// Simulated kernels obey page protection, so there a pointer followed without the view can fail.
void MirrorHandOver::guard_host_range(const PlacedView& placed, bool guarded) const {
  const Capabilities& device = runtime_.capabilities();
  if (options_.check && !device.is_gpu && !device.integrated && placed.view.writable &&
      placed.placement == Placement::mirror) {
    protect_pages({range_.begin(), placed.view.bytes},
                  guarded ? Protection::none : Protection::write);
  }
}

}  // namespace tandem::detail
