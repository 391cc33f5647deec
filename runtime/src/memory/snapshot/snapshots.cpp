#include "memory/snapshot/snapshots.hpp"

#include <tandem/detail/access.hpp>
#include <tandem/snapshot.hpp>

#include "device/routes.hpp"
#include "device/runtime.hpp"
#include "memory/check_mode.hpp"

#include <cstring>
#include <utility>

namespace tandem::detail {

Snapshots::Snapshots(const Parts& parts, Placement placement, const MemoryOptions& options)
    : parts_{parts},
      runtime_{parts.runtime},
      checks_marks_{options.check && options.track_writes},
      turn_{runtime_} {
  if (placement == Placement::mirror) return;
  MemoryOptions own = options;
  own.placement = Placement::automatic;
  own_mirror_ = std::make_unique<MirrorHandOver>(runtime_, parts.range, own);
}

SnapshotMirror& Snapshots::source() const {
  if (own_mirror_) return *own_mirror_;
  if (parts_.transparent != nullptr) return *parts_.transparent;
  return *parts_.phased_mirror;
}

WriteMarks* Snapshots::marks() const {
  if (own_mirror_) return own_mirror_->marks();
  return parts_.transparent != nullptr ? parts_.transparent->marks()
                                       : parts_.phased_mirror->marks();
}

std::optional<PlacedView> Snapshots::begin(bool insists) {
  require_may_wait(runtime_);
  if (parts_.sections.has_this_thread()) {
    if (!insists) return std::nullopt;
    throw UsageError{
        "cannot take a snapshot inside a section of the same memory, since it waits for every "
        "section to end. End this thread's writing() first"};
  }
  // Delegated writes pass the gate.
  const auto may_tear = [&] { return !insists && has_writers() && !delegates_atomics(runtime_); };
  if (insists) {
    turn_.take();
  } else if (may_tear() || !turn_.try_take()) {
    return std::nullopt;
  }
  std::optional<PlacedView> placed;
  Fence running;
  try {
    // No lease begins while this has its turn.
    parts_.turns.with_cpu_turn("take a snapshot of", [] {});
    if (parts_.transparent != nullptr) parts_.transparent->begin_snapshot();
    free_held();
    const ClosedGate gate{parts_.sections, runtime_, "take a snapshot", insists};
    if (gate.is_closed() && !may_tear()) placed = send(running);
  } catch (...) {
    end(running);
    throw;
  }
  if (!placed) end(running);
  return placed;
}

PlacedView Snapshots::send(Fence& running) {
  const ProfilerRange range{runtime_.backend(), "tandem: snapshot"};
  // Threads outside any section may be freeing.
  if (const std::lock_guard lock{frees_mutex_}; parts_.held != nullptr) {
    if (!std::exchange(holds_frees_, true)) parts_.held->begin_hold();
  }
  parts_.contents.freeze(std::nullopt);
  Transfer transfer{runtime_};
  std::optional<PlacedView> placed;
  try {
    LentBytes lent = parts_.contents.describe({read_only});
    const bool beside_writers = has_writers();
    {
      const std::lock_guard lock{writers_mutex_};
      lent.unmarked = std::exchange(was_written_, beside_writers) || beside_writers;
    }
    if (parts_.transparent != nullptr) lent.unmarked |= parts_.transparent->take_written_in_place();
    placed = source().send_snapshot(lent, transfer);
    transfer.wait();
    if (placed) host_copy_ = {};
    if (!placed) placed = copy_on_host(lent);
    if (checks_marks_ && !lent.unmarked && placed->placement == Placement::mirror) {
      const ViewState& view = placed->view;
      const auto* copy = reinterpret_cast<const std::byte*>(view.begin + view.offset);
      if (const std::byte* unmarked =
              first_difference(runtime_, {parts_.range.begin(), view.bytes}, copy)) {
        refuse_unmarked(unmarked);
      }
    }
  } catch (...) {
    running = transfer.fence();
    source().forget();
    parts_.contents.thaw();
    throw;
  }
  parts_.contents.thaw();
  placed->view.leased = placed->view.snapshot = placed->view.cpu_writes = true;
  return *placed;
}

PlacedView Snapshots::copy_on_host(const LentBytes& lent) {
  const std::size_t bytes = lent.top() + lent.alignment;
  if (host_copy_.bytes() < bytes || host_copy_.bytes() > 4 * bytes) {
    host_copy_ = {};
    host_copy_ = Buffer{runtime_, MemoryKind::fine, bytes + bytes / 4};
  }
  ViewState view = lent.view;
  const std::uintptr_t distance = view.begin - reinterpret_cast<std::uintptr_t>(host_copy_.data());
  std::byte* const copy = host_copy_.data() + distance % lent.alignment;
  for (const Run run : lent.live) {
    std::memcpy(copy + run.first, parts_.range.begin() + run.first, run.size());
  }
  view.offset = reinterpret_cast<std::uintptr_t>(copy) - view.begin;
  view.bytes = lent.top();
  return {view, Placement::fine};
}

void Snapshots::end(const Fence& running) {
  if (parts_.transparent != nullptr) parts_.transparent->end_snapshot(running);
  {
    const std::lock_guard lock{frees_mutex_};
    holders_of_frees_ = running;
    has_holders_.store(true, std::memory_order_relaxed);
  }
  free_held();
  turn_.give_back(running);
}

void Snapshots::free_held() {
  if (!has_holders_.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock{frees_mutex_};
  if (!holders_of_frees_ || !holders_of_frees_->passed()) return;
  holders_of_frees_.reset();
  has_holders_.store(false, std::memory_order_relaxed);
  if (std::exchange(holds_frees_, false)) parts_.held->end_hold();
}

void Snapshots::add_writer(bool leaves_marks) {
  if (!own_mirror_) return;
  const auto section = Access::make<Section>(parts_.sections.enter());  // Not during a send.
  const std::lock_guard lock{writers_mutex_};
  ++writers_;
  was_written_ |= !leaves_marks;
}

void Snapshots::remove_writer(const Fence& running) {
  if (!own_mirror_) return;
  const std::lock_guard lock{writers_mutex_};
  --writers_;
  if (late_writers_.passed()) late_writers_ = {};
  late_writers_.add(running);
}

void Snapshots::add_lasting_writer() {
  // Acquire: pairs with the store, so no kernel writes before `add_writer` has counted one.
  if (has_lasting_writer_.load(std::memory_order_acquire)) return;
  add_writer(false);
  has_lasting_writer_.store(true, std::memory_order_release);
}

bool Snapshots::has_writers() {
  const std::lock_guard lock{writers_mutex_};
  return writers_ != 0 || !late_writers_.passed();
}

void Snapshots::release() {
  while (!turn_.try_take()) turn_.require_vacant("release the mirror of");
  host_copy_ = {};
  if (own_mirror_) own_mirror_->release_memory();
  turn_.give_back({});
}

void Snapshots::count(MemoryStatistics& statistics) {
  if (own_mirror_) own_mirror_->count(statistics);
}

}  // namespace tandem::detail
