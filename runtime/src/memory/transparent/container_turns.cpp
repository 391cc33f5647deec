#include "memory/transparent/container_turns.hpp"

#include <tandem/snapshot.hpp>

#include "device/runtime.hpp"
#include "device/waits.hpp"

#include <algorithm>
#include <optional>

namespace tandem::detail {

void ContainerTurns::begin_kernels(bool writes) {
  const Kernels kind = writes ? Kernels::writing : Kernels::reading;
  std::unique_lock lock{mutex_};
  for (std::optional<Waiter> waiter; waiting_calls_ != 0 || queueing_[!writes] != 0; lock.lock()) {
    lock.unlock();
    (waiter ? *waiter : waiter.emplace(runtime_)).pause();
  }
  ++queueing_[writes];
  announced_.store(std::max(announced_.load(), kind));
  if (drained_for_ >= kind) return;
  lock.unlock();
  try {
    const ClosedGate drained{gate_, runtime_, "give a container to a kernel"};
  } catch (...) {
    end_kernels(writes);
    throw;
  }
  lock.lock();
  drained_for_ = std::max(drained_for_, kind);
}

void ContainerTurns::lead(StreamState& stream, bool writes) {
  std::unique_lock lock{mutex_};
  Fence others = running_[!writes];
  lock.unlock();
  others.lead(stream);
}

void ContainerTurns::add(StreamState& stream, bool writes) {
  const Fence queued = Fence::marking(stream);
  const std::lock_guard lock{mutex_};
  running_[writes].add(queued);
}

void ContainerTurns::end_kernels(bool writes) {
  const std::lock_guard lock{mutex_};
  --queueing_[writes];
}

bool ContainerTurns::has_kernels() {
  const std::lock_guard lock{mutex_};
  return has_kernels_locked(true) || has_kernels_locked(false);
}

bool ContainerTurns::has_writers() {
  const std::lock_guard lock{mutex_};
  return has_kernels_locked(true);
}

bool ContainerTurns::has_running_writers() {
  const std::lock_guard lock{mutex_};
  return queueing_[1] > 1 || !running_[1].passed();
}

GateSlot& ContainerTurns::enter(bool writes) {
  const bool is_nested = gate_.has_this_thread();
  for (;;) {
    GateSlot& slot = gate_.enter();
    if (announced_.load() < (writes ? Kernels::reading : Kernels::writing) || is_nested ||
        runtime_.is_inherited()) {
      return slot;
    }
    leave_section(slot);
    await_kernels(writes);
  }
}

void ContainerTurns::await_kernels(bool writes) {
  const Uncaptured uncaptured;
  std::unique_lock lock{mutex_};
  ++waiting_calls_;  // No more kernels begin meanwhile.
  lock.unlock();
  try {
    const bool have_ended = await(runtime_, AtDeadline::give_up, [&] {
      const std::lock_guard looking{mutex_};
      const Look writers = running_[1].look();
      const Look seen = writers == Look::done && writes ? running_[0].look() : writers;
      const bool is_queueing = queueing_[1] != 0 || (writes && queueing_[0] != 0);
      return seen == Look::done && is_queueing ? Look::stalled : seen;
    });
    if (!have_ended) std::rethrow_exception(why_given_up(runtime_));
    merge_();
  } catch (...) {
    lock.lock();
    --waiting_calls_;
    throw;
  }
  lock.lock();
  --waiting_calls_;
  const Kernels left = has_kernels_locked(false) ? Kernels::reading : Kernels::none;
  drained_for_ = std::min(drained_for_, left);
  announced_.store(left);
}

}  // namespace tandem::detail
