#include "memory/snapshot/snapshot_turn.hpp"

#include <tandem/detail/platform/thread_number.hpp>
#include <tandem/error.hpp>

#include "device/waits.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace tandem::detail {

void SnapshotTurn::take() {
  const std::uint32_t self = thread_number();
  std::unique_lock lock{mutex_};
  if (std::ranges::find(queue_, self) != queue_.end()) {
    throw UsageError{
        "cannot take a snapshot while this thread's last one of the same memory is open. End it "
        "first"};
  }
  const auto own = queue_.insert(queue_.end(), self);
  std::uint32_t ahead = queue_.front();
  lock.unlock();
  const auto look = [&] {
    const std::lock_guard looking{mutex_};
    if (own == queue_.begin()) return Look::done;
    return std::exchange(ahead, queue_.front()) != queue_.front() ? Look::progressed
                                                                  : Look::stalled;
  };
  try {
    if (!await(runtime_, AtDeadline::give_up, look)) {
      try {
        std::rethrow_exception(why_given_up(runtime_));
      } catch (const Timeout&) {
        throw Timeout{
            "cannot take a snapshot: another thread's stayed open past the device's deadline. End "
            "it sooner, or raise the deadline"};
      }
    }
    await_readers();
  } catch (...) {
    lock.lock();
    queue_.erase(own);
    throw;
  }
}

bool SnapshotTurn::try_take() {
  const std::lock_guard lock{mutex_};
  if (!queue_.empty() || !readers_.passed()) return false;
  queue_.push_back(thread_number());
  return true;
}

void SnapshotTurn::give_back(const Fence& readers) {
  const std::lock_guard lock{mutex_};
  queue_.pop_front();
  readers_ = readers;
}

void SnapshotTurn::require_vacant(const char* action) {
  {
    const std::lock_guard lock{mutex_};
    if (!queue_.empty()) {
      throw UsageError{std::string{"cannot "} + action +
                       " memory while a snapshot of it is open. End the snapshot first"};
    }
    if (readers_.empty()) return;
  }
  await_readers();
}

void SnapshotTurn::await_readers() {
  std::unique_lock lock{mutex_};
  if (readers_.passed()) return;
  Fence readers = readers_;
  lock.unlock();
  await_or_throw(runtime_, readers);
}

}  // namespace tandem::detail
