#pragma once

// How a CPU thread waits for a device. A deadline measures the time without progress.

#include "device/fence.hpp"
#include "device/mailbox.hpp"
#include "platform/backoff.hpp"

#include <exception>
#include <functional>
#include <optional>
#include <vector>

namespace tandem::detail {

/// Throws `UsageError` inside a callback, which the device may be waiting for, and in a forked
/// child.
void require_may_wait(Runtime& runtime);

/// The clock of one wait.
class Deadline {
 public:
  explicit Deadline(Runtime& runtime);

  /// For the caller to pause with.
  Backoff& backoff() { return backoff_; }

  void note_progress() { progress_at_ = backoff_.waited(); }

  /// Counts it as progress if any of the device's queues has finished a packet since the last call.
  void follow_queues();

  bool passed() const;

 private:
  Runtime& runtime_;
  Backoff backoff_;
  Backoff::Clock::duration progress_at_{};
  std::uint64_t packets_;
};

enum class AtDeadline : std::uint8_t {
  stop_the_device,  ///< For the caller's own work: tells kernels to end, and gives them a while to.
  give_up,          ///< For work that may be someone else's.
};

/// Waits for what the device will bring about. Unlike a `Waiter` it outstays a failure, and for a
/// while a cancel, as the caller may free what kernels use once it returns. False if it gave up.
bool await(Runtime& runtime, AtDeadline at_deadline, const std::function<Look()>& look,
           const Fence& resting_on = {});

/// The same for the work of `fence`, which it does not stop at the deadline.
bool await(Runtime& runtime, Fence& fence);

/// The same, but throws `Timeout` or `Cancelled` instead of giving false.
void await_or_throw(Runtime& runtime, Fence& fence);

/// The `Cancelled` or `Timeout` for a wait that has just given up.
std::exception_ptr why_given_up(Runtime& runtime);

/// Some kernels' last trace: their own end, and then that of the calls which outlive them, having
/// been posted or given up on.
class Departure {
 public:
  explicit Departure(Runtime& runtime, Fence kernels = {})
      : runtime_{runtime}, kernels_{std::move(kernels)} {}

  void add(const Fence& kernels);
  Fence& kernels() { return kernels_; }

  Look look();
  bool await(AtDeadline at_deadline);

 private:
  Runtime& runtime_;
  Fence kernels_;
  std::optional<std::vector<OpenCall>> calls_;  ///< Listed once the kernels have ended.
};

/// Bounds a wait for what anyone might bring about: `while (!ready()) waiter.pause();` Progress is
/// that of the device's queues, and of the work that its streams had when the wait began.
class Waiter {
 public:
  /// Throws as `require_may_wait` does.
  explicit Waiter(Runtime& runtime);

  /// Throws whatever has failed on the device since the wait began.
  void check() const;

  /// The same, and throws `Timeout` at the deadline.
  void pause();

  void note_progress() { deadline_.note_progress(); }

 private:
  void look_at_device();

  Runtime& runtime_;
  Failures::Ticket ticket_;
  Deadline deadline_;
  Backoff::Clock::duration looked_at_{};
  std::optional<Fence> earlier_work_;
};

}  // namespace tandem::detail
