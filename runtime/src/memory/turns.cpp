#include "memory/turns.hpp"

#include "device/runtime.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace tandem::detail {
namespace {

[[noreturn]] void refuse_while_lent(const char* action, bool as_writable) {
  throw UsageError{std::string{"the CPU cannot "} + action + " memory while it is lent" +
                   (as_writable ? " as writable" : "") +
                   ". End the lease first, or use transparent or live sharing"};
}

}  // namespace

PlacedView Turns::begin(const LeaseRequest& request) {
  const std::lock_guard lock{mutex_};
  if (holders_ == 0) {
    open(request);
  } else if (request.permission == writable || placed_.view.writable) {
    throw UsageError{
        "cannot lend memory that is lent already, unless both leases are read-only. End the first"};
  } else if (request.stream == nullptr || !sent_.lead(*request.stream)) {
    await_send();
  }
  ++holders_;
  return placed_;
}

void Turns::open(const LeaseRequest& request) {
  const ProfilerRange range{runtime_.backend(), "tandem: hand over"};
  contents_.require_no_snapshot();
  if (request.stream != nullptr && turn_.load(std::memory_order_relaxed) == Turn::returning &&
      users_.look() != Look::done) {
    LentBytes lent = contents_.describe(request);
    if (continue_on(*request.stream, lent)) return send(lent, request.stream);
  }
  claim_locked("lend");
  contents_.freeze(std::nullopt);  // Another thread may be deleting a block.
  try {
    send(contents_.describe(request), request.stream);
  } catch (...) {
    if (is_cpus()) contents_.thaw();
    throw;
  }
}

bool Turns::continue_on(StreamState& stream, LentBytes& lent) {
  // The earlier kernels may yet allocate up to their own ceiling.
  lent.view.bytes = std::max(lent.view.bytes, placed_.view.bytes);
  lent.continues = true;
  return hand_over_.can_continue(placed_, lent) && users_.kernels().lead(stream);
}

void Turns::send(const LentBytes& lent, StreamState* stream) {
  const std::uint64_t cancels = runtime_.count_cancels();
  Transfer transfer{runtime_, stream};
  try {
    const PlacedView placed = hand_over_.send(lent, transfer);
    if (stream == nullptr) {
      transfer.wait();
      if (runtime_.count_cancels() != cancels) throw_fault(Fault::cancelled, 0);
      hand_over_.confirm(placed);
    }
    sent_ = stream != nullptr ? transfer.fence() : Fence{};
    placed_ = placed;
  } catch (...) {
    if (!lent.continues) hand_over_.forget();
    if (Fence left = stream == nullptr ? transfer.fence() : Fence{}; !left.passed()) {
      users_.add(left);
      placed_ = {};
      taken_back_ = has_given_up_ = true;
      set(Turn::overdue);
    }
    throw;
  }
  users_.kernels() = sent_;
  contents_.freeze(placed_.view.bytes);
  taken_back_ = false;
  set(placed_.view.writable ? Turn::lent_to_write
      : lent.continues      ? Turn::sending
                            : Turn::lent_to_read);
}

void Turns::await_send() {
  if (!sent_.empty()) await_or_throw(runtime_, sent_);
  if (turn_.load(std::memory_order_relaxed) == Turn::sending) set(Turn::lent_to_read);
}

void Turns::end(const LeaseRequest& /*request*/, const Fence* running) {
  const std::lock_guard lock{mutex_};
  if (running != nullptr) {
    users_.add(*running);
    has_given_up_ = true;
  }
  if (--holders_ != 0) return;
  set(has_given_up_ ? Turn::overdue : Turn::returning);
  if (running != nullptr) return;
  if (!come_home(!has_given_up_)) std::rethrow_exception(why_given_up(runtime_));
}

void Turns::end_on(const LeaseRequest& /*request*/, StreamState& stream) {
  const ProfilerRange range{runtime_.backend(), "tandem: take back"};
  const std::lock_guard lock{mutex_};
  Transfer transfer{runtime_, &stream};
  const bool is_last = --holders_ == 0;
  try {
    if (is_last) hand_over_.take_back(placed_, transfer);
    users_.add(transfer.fence());
    taken_back_ = is_last;
  } catch (...) {
    users_.add(Fence{stream});
    has_given_up_ = true;
    if (is_last) set(Turn::overdue);
    throw;
  }
  if (is_last) set(has_given_up_ ? Turn::overdue : Turn::returning);
}

void Turns::claim(bool writes, const char* action) {
  const Uncaptured uncaptured;
  const Turn turn = turn_.load(std::memory_order_acquire);
  if (turn == Turn::cpu || (turn == Turn::lent_to_read && !writes)) return;
  if (turn == Turn::lent_to_write || (writes && turn < Turn::returning)) {
    refuse_while_lent(action, !writes);
  }
  require_may_wait(runtime_);
  const std::lock_guard lock{mutex_};
  if (holders_ != 0 && !writes && !placed_.view.writable) return await_send();
  claim_locked(action);
}

void Turns::claim_locked(const char* action) {
  if (holders_ != 0) refuse_while_lent(action, false);
  const Turn turn = turn_.load(std::memory_order_relaxed);
  if (turn == Turn::cpu || come_home(turn == Turn::returning)) return;
  if (turn == Turn::returning) std::rethrow_exception(why_given_up(runtime_));
  throw UsageError{std::string{"the CPU cannot "} + action +
                   " this memory yet: a kernel that was cancelled or missed its deadline may "
                   "still use it. Call wait() on the heap or region, which brings its writes back"};
}

void Turns::wait() {
  const Uncaptured uncaptured;
  require_may_wait(runtime_);
  const std::lock_guard lock{mutex_};
  if (holders_ != 0) refuse_while_lent("wait for", false);
  if (turn_.load(std::memory_order_relaxed) == Turn::cpu || come_home(true)) return;
  std::rethrow_exception(why_given_up(runtime_));
}

void Turns::outlast(AtDeadline at_deadline) noexcept {
  const std::lock_guard lock{mutex_};
  try {
    while (holders_ == 0 && turn_.load(std::memory_order_relaxed) != Turn::cpu) {
      if (users_.await(at_deadline)) come_home(true);
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): nobody is left to tell.
  }
}

void Turns::poll() {
  if (turn_.load(std::memory_order_relaxed) < Turn::returning) return;
  const std::unique_lock lock{mutex_, std::try_to_lock};
  if (lock && turn_.load(std::memory_order_relaxed) >= Turn::returning && taken_back_ &&
      users_.look() == Look::done) {
    come_home(false);
  }
}

void Turns::with_cpu_turn(const char* action, const std::function<void()>& change) {
  const std::lock_guard lock{mutex_};
  claim_locked(action);
  change();
}

bool Turns::come_home(bool waits) {
  const auto give_up = [&] {
    has_given_up_ = true;
    set(Turn::overdue);
    return false;
  };
  if (users_.look() != Look::done && !(waits && users_.await(AtDeadline::give_up)))
    return give_up();
  std::exception_ptr error;
  try {
    const ProfilerRange range{runtime_.backend(), "tandem: take back"};
    if (!std::exchange(taken_back_, true)) {
      Transfer transfer{runtime_};
      hand_over_.take_back(placed_, transfer);
      if (!transfer.await()) {
        users_.add(transfer.fence());
        return give_up();
      }
    }
    hand_over_.finish(placed_);
  } catch (...) {
    error = std::current_exception();
    hand_over_.forget();
  }
  has_given_up_ = false;
  contents_.thaw();
  std::unique_lock lock{actions_mutex_};
  turn_.store(Turn::cpu, std::memory_order_release);
  const auto actions = std::exchange(actions_, {});
  lock.unlock();
  for (const auto& action : actions) action();
  if (error) std::rethrow_exception(error);
  return true;
}

void Turns::on_return(std::function<void()> action, bool or_now) {
  std::unique_lock lock{actions_mutex_};
  if (!or_now || turn_.load(std::memory_order_acquire) != Turn::cpu) {
    actions_.push_back(std::move(action));
    return;
  }
  lock.unlock();
  action();
}

// Release: a reader that finds `lent_to_read` sees what the wait for the send has seen.
void Turns::set(Turn turn) { turn_.store(turn, std::memory_order_release); }

}  // namespace tandem::detail
