// Launches, waits and what is in use. Leases and snapshots are in transparent_leases.cpp.

#include "memory/transparent/transparent.hpp"

#include "device/routes.hpp"
#include "device/waits.hpp"

#include <utility>

namespace tandem::detail {
namespace {

bool has(const Use& use, std::uint32_t bit) { return (use.by_views & bit) != 0; }

}  // namespace

Transparent::Transparent(Parts parts, Placement placement, const MemoryOptions& options)
    : parts_{std::move(parts)},
      runtime_{parts_.runtime},
      placement_{placement},
      containers_{runtime_, [this] { bring_back(Writers::ended); }} {
  runtime_.streams().include_default_stream();
  if (options.check) strays_.emplace();
  if (parts_.window) {
    reconciler_.emplace(runtime_, static_cast<GrowingRange&>(parts_.range), *parts_.window,
                        parts_.contents, options);
    if (runtime_.capabilities().is_gpu) return;
    simulation_ = std::make_shared<Simulation>();
    simulation_->target = this;
  } else if (placement == Placement::coarse || placement == Placement::managed) {
    in_place_ = make_hand_over_in_place(runtime_, parts_.range, placement);
  }
}

Lendable::Status Transparent::status() const {
  const bool is_mirrored = parts_.window != nullptr;
  return {.used = {parts_.range.begin(), parts_.contents.used()},
          .is_mirrored = is_mirrored,
          .is_leased = is_leased_,
          .is_snapshotted = is_snapshotted_,
          .is_in_use = is_in_use_,
          .is_written = is_unmerged_,
          .is_open = is_mirrored && parts_.window->can_close()};
}

PlacedView Transparent::place(ViewState view) const {
  view.bytes = parts_.range.capacity();
  view.cpu_writes = true;
  view.cpu_edits = !reconciler_ || !reconciler_->tracks_writes();
  const std::size_t mirrored = parts_.window ? parts_.window->mirrored_bytes() : 0;
  if (mirrored == Window::all_mirrored) {
    view.link = device_link(runtime_);
    view.grant.uses |= Grant::all_mirrored;
  } else {
    view.mirrored_bytes = mirrored;
  }
  const bool is_in_place = parts_.window && (mirrored == 0 || parts_.window->is_in_place());
  return {view, is_in_place ? Placement::fine : placement_};
}

void Transparent::begin_use(Use& use) {
  if (use.is_native && has_containers_) {
    use.by_views = Grant::containers | (is_read_only_ ? 0 : Grant::writes);
  }
  const bool writes = has(use, Grant::writes);
  const bool takes_turn = has(use, Grant::containers) && !has(use, Grant::bulk_call);
  if (takes_turn) containers_.begin_kernels(writes);
  try {
    if (has(use, Grant::containers)) containers_.lead(*use.stream, writes);
    prepare(use, nullptr);
  } catch (...) {
    if (takes_turn) containers_.end_kernels(writes);
    throw;
  }
  if (simulation_ && !use.is_copy && use.stream != nullptr) simulate(*use.stream, true);
}

void Transparent::prepare(Use& use, const LeaseRequest* lease) {
  const ProfilerRange range{runtime_.backend(), "tandem: hand over"};
  for (Backoff backoff;; backoff.pause()) {
    // A section's marks come before its writes.
    std::optional<ClosedGate> closed;
    const bool takes_marks =
        marks() != nullptr && (marks()->any() || marks()->sent() < parts_.contents.used());
    if (takes_marks && !parts_.sections.has_this_thread()) {
      closed.emplace(parts_.sections, runtime_, "send a heap");
    }
    Fence obstacle;
    if (try_to_prepare(use, lease, takes_marks, obstacle)) return;
    closed.reset();
    if (!obstacle.passed()) await_or_throw(runtime_, obstacle);
  }
}

Protection Transparent::protection_for(const Use& use) const {
  const Protection now = parts_.window ? parts_.window->protection() : Protection::write;
  if (use.is_copy) return now;
  if (has(use, Grant::writes)) return Protection::write;
  if (has(use, Grant::bulk_call)) return now == Protection::none ? Protection::write : now;
  return leases_[0] != 0 && leases_[1] == 0 ? Protection::read : Protection::write;
}

bool Transparent::try_to_prepare(Use& use, const LeaseRequest* lease, bool takes_marks,
                                 Fence& obstacle) {
  const std::lock_guard lock{mutex_};
  if (is_snapshotted_ && use.is_copy) return was_written_ = use.is_on_host = true;
  if (is_snapshotted_) {
    throw UsageError{"cannot lend memory while a snapshot of it is open. End the snapshot first"};
  }
  if (!bystanders_.passed()) return obstacle = bystanders_, false;
  if (has(use, Grant::all_mirrored) && parts_.window->mirrored_bytes() != Window::all_mirrored &&
      !runtime_.backend().has_atomics_among_kernels()) {
    throw UsageError{
        "cannot launch a kernel that holds a view from before its heap outgrew the "
        "card. Make the view again"};
  }
  std::array<unsigned, 2>& counts = lease != nullptr ? leases_ : queueing_;
  // A driver may unmap a range for a moment to change its protection.
  const bool is_quiet = queueing_[0] + queueing_[1] == 0 && kernels_.passed();
  const bool lease_writes = lease != nullptr && lease->permission == writable;
  if (lease != nullptr) ++counts[lease_writes];
  Protection wanted = protection_for(use);
  if (lease != nullptr) --counts[lease_writes];
  if (const Protection now = parts_.window ? parts_.window->protection() : wanted;
      !is_quiet && now != Protection::none) {
    if (wanted > now) return obstacle = kernels_, false;
    wanted = now;
  }

  if (strays_ && !use.is_copy && !has(use, Grant::bulk_call) && !is_in_use_) {
    const std::size_t bytes = parts_.contents.describe({read_only}).view.bytes;
    // A kernel may be about to fill an empty heap.
    if (bytes != 0 || wanted == Protection::read)
      strays_->search(runtime_, {parts_.range.begin(), bytes});
  }
  if (!is_in_use_.exchange(true)) {
    if (parts_.held != nullptr) parts_.held->begin_hold();
    parts_.contents.freeze(std::nullopt);
    if (parts_.window && parts_.window->try_to_set_in_place(lease != nullptr && lease->in_place)) {
      reconciler_->drop();
    }
  }
  try {
    if (parts_.window) parts_.window->protect(wanted);
    const bool is_trusted = use.is_copy || has(use, Grant::bulk_call);
    use.writes = is_trusted
                     ? has(use, Grant::writes)
                     : (parts_.window ? parts_.window->protection() : wanted) == Protection::write;
    send(use, takes_marks);
  } catch (...) {
    catch_up_quietly();
    throw;
  }
  ++counts[lease != nullptr ? lease_writes : use.writes];
  if (use.writes) is_unmerged_ = was_written_ = true;
  if (has(use, Grant::all_mirrored)) counts_on_mirror_ = true;
  publish();
  return true;
}

void Transparent::send(const Use& use, bool takes_marks) {
  Transfer transfer{runtime_, use.stream};
  if (in_place_) {
    in_place_->send(parts_.contents.describe({use.writes ? writable : read_only}), transfer);
    if (use.stream == nullptr) transfer.wait();
  }
  if (!reconciler_) return;
  const bool is_merged = !is_unmerged_;
  reconciler_->send({use.writes, takes_marks, containers_.has_running_writers()});
  const bool checks = strays_ && marks() != nullptr && is_merged && kernels_.passed();
  if (use.stream == nullptr || takes_marks || checks) {
    reconciler_->await_sent();
  } else {
    reconciler_->sent().lead(*use.stream);
  }
  if (checks) reconciler_->check_marks();
}

void Transparent::end_use(const Use& use, const Fence& queued) {
  if (use.is_on_host) {
    const std::lock_guard lock{mutex_};
    bystanders_.add(queued);
    if (reconciler_) reconciler_->forget();
    return;
  }
  const bool is_simulated = simulation_ && !use.is_copy && use.stream != nullptr;
  if (is_simulated) simulate(*use.stream, false);
  {
    const std::lock_guard lock{mutex_};
    --queueing_[use.writes];
    note_work(is_simulated ? Fence{*use.stream} : queued, use.writes);
  }
  if (!has(use, Grant::containers)) return;
  const bool writes = has(use, Grant::writes);
  try {
    containers_.add(*use.stream, writes);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a wait will report the failure.
  }
  if (!has(use, Grant::bulk_call)) containers_.end_kernels(writes);
}

void Transparent::simulate(StreamState& stream, bool shows) {
  const auto swap = [simulation = simulation_, shows](const Block&, void*) {
    const std::lock_guard alive{simulation->mutex};
    Transparent* const self = simulation->target;
    if (self == nullptr) return;
    const std::lock_guard lock{self->mutex_};
    shows ? self->reconciler_->show_mirror() : self->reconciler_->hide_mirror();
  };
  stream.submit({.max_threads = 1, .host_kernel = swap});
}

void Transparent::note_work(const Fence& work, bool writes) {
  kernels_.add(work);
  if (writes) writers_.add(work);
}

void Transparent::bring_back(Writers writers) {
  const std::lock_guard lock{mutex_};
  catch_up(writers);
}

void Transparent::poll() {
  if (!is_in_use_ || runtime_.is_inherited() || Mailbox::in_user_callback()) return;
  const std::unique_lock lock{mutex_, std::try_to_lock};
  if (lock && kernels_.passed() && queueing_[0] + queueing_[1] == 0) catch_up_quietly();
}

void Transparent::catch_up_quietly() {
  try {
    catch_up(Writers::ended);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next wait tries again, and throws.
  }
}

void Transparent::catch_up(Writers writers) {
  if (!is_in_use_) return;
  is_due_ |= !writers_.empty() && writers_.look() != Look::stalled;
  if (is_unmerged_ && (is_due_ || writers == Writers::any)) merge();
  if (has_bound_kernels_ && bound_.passed() && writers_.empty()) has_bound_kernels_ = false;
  if (is_unmerged_ || is_leased_ || queueing_[0] + queueing_[1] != 0 || !kernels_.passed()) {
    return recycle();
  }
  release_sealed();
  if (parts_.held != nullptr) parts_.held->end_hold();
  parts_.contents.thaw();
  is_in_use_ = counts_on_mirror_ = false;
  std::unique_lock lock{resting_};
  const std::function<void()> action = std::exchange(on_rest_, nullptr);
  lock.unlock();
  if (action) action();
}

void Transparent::on_rest(std::function<void()> action) {
  const std::lock_guard lock{resting_};
  on_rest_ = std::move(action);
}

void Transparent::merge() {
  const ProfilerRange range{runtime_.backend(), "tandem: take back"};
  const bool is_last = writers_.empty() && queueing_[1] == 0 && leases_[1] == 0;
  if (reconciler_) reconciler_->merge();
  if (in_place_) {
    Transfer transfer{runtime_};
    in_place_->take_back({{.writable = true}, placement_}, transfer);
    transfer.wait();
  }
  is_due_ = false;
  if (is_last) is_unmerged_ = false;
}

// While it stays in use, freed blocks come back a batch at a time. Kernels' bytes must have been
// merged, and the CPU's be sent before a kernel can allocate: that is, at that kernel's launch.
void Transparent::recycle() {
  if (parts_.held == nullptr) return;
  if (sealed_.empty()) {
    if (parts_.held->bytes() <= parts_.contents.used() / 8 || queueing_[0] + queueing_[1] != 0)
      return;
    sealed_ = parts_.held->take();
    sealed_users_ = unseen_work();
    sealed_users_.add(kernels_);
  }
  if (!sealed_users_.passed() || containers_.has_writers()) return;
  if (is_unmerged_) merge();
  release_sealed();
}

void Transparent::release_sealed() {
  if (parts_.held != nullptr) parts_.held->release(std::exchange(sealed_, {}));
}

Fence Transparent::unseen_work() const {
  if (!is_leased_) return {};
  return runtime_.streams().fence([](const StreamState& stream) {
    return stream.use() == StreamUse::standard || stream.use() == StreamUse::foreign;
  });
}

void Transparent::publish() {
  is_leased_ = leases_[0] + leases_[1] != 0;
  is_read_only_ = leases_[0] != 0 && leases_[1] == 0;
}

void Transparent::close() {
  const std::lock_guard lock{mutex_};
  if (!is_in_use_ && !is_snapshotted_ && bystanders_.passed())
    parts_.window->protect(Protection::none);
}

std::vector<bool> Transparent::points_into(std::span<const std::span<const std::byte>> ranges) {
  if (!reconciler_) return std::vector<bool>(ranges.size(), true);
  const std::lock_guard lock{mutex_};
  return reconciler_->points_into(ranges);
}

std::span<std::byte> Transparent::for_copy(std::span<std::byte> bytes, bool on_device) {
  if (!reconciler_) return bytes;
  const std::size_t offset = bytes.data() - parts_.range.begin();
  const auto side = on_device ? reconciler_->device_side(offset) : parts_.window->host_side(offset);
  return side.first(std::min(side.size(), bytes.size()));
}

bool Transparent::admit(Run block) {
  // Without them, a view that takes the whole heap for mirrored would lose updates.
  return !reconciler_ || reconciler_->admit(block) || !counts_on_mirror_ ||
         runtime_.backend().has_atomics_among_kernels();
}

void Transparent::count(MemoryStatistics& statistics) {
  const std::lock_guard lock{mutex_};
  if (reconciler_) reconciler_->count(statistics);
}

void Transparent::shut() noexcept {
  if (simulation_) {
    const std::lock_guard alive{simulation_->mutex};
    simulation_->target = nullptr;
  }
  const std::lock_guard lock{mutex_};
  if (reconciler_) reconciler_->shut();
  if (!is_in_use_.exchange(false) || parts_.held == nullptr) return;
  release_sealed();
  parts_.held->end_hold();
}

void Transparent::lock(ForkParty::Stage stage) {
  if (stage == ForkParty::Stage::transfers) mutex_.lock();
  if (stage == ForkParty::Stage::allocator && reconciler_) reconciler_->growth_mutex().lock();
}

void Transparent::unlock(bool in_child) {
  if (in_child) containers_.gate().force_open();
  if (reconciler_) reconciler_->growth_mutex().unlock();
  mutex_.unlock();
}

}  // namespace tandem::detail
