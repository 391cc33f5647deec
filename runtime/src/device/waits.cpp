#include "device/waits.hpp"

#include <tandem/error.hpp>

#include "device/runtime.hpp"
#include "device/switchboard.hpp"

#include <utility>

namespace tandem::detail {
namespace {

using namespace std::chrono_literals;

/// How long kernels get to end once they have been told to stop.
constexpr auto time_to_stop = 2s;

Fault fault_of(const Control& control) {
  return Fault(load<Scope::system>(&control.fault, Order::relaxed) >> Control::fault_shift);
}

std::uint64_t packets_finished(Runtime& runtime) {
  return load<Scope::system>(&runtime.control().pulse, Order::relaxed) >> Control::progress_shift;
}

Failures::Ticket begin_wait(Runtime& runtime) {
  require_may_wait(runtime);
  return runtime.begin_work();
}

}  // namespace

void require_may_wait(Runtime& runtime) {
  runtime.require_own_process();
  if (!Mailbox::in_user_callback()) return;
  throw UsageError{
      "a callback cannot wait for the device, which is waiting for the callback. Hand the work to "
      "another thread, or to a CpuQueue"};
}

Deadline::Deadline(Runtime& runtime) : runtime_{runtime}, packets_{packets_finished(runtime)} {}

void Deadline::follow_queues() {
  const std::uint64_t packets = packets_finished(runtime_);
  if (std::exchange(packets_, packets) != packets) note_progress();
}

bool Deadline::passed() const { return backoff_.waited() - progress_at_ > runtime_.deadline(); }

bool await(Runtime& runtime, AtDeadline at_deadline, const std::function<Look()>& look,
           const Fence& resting_on) {
  require_may_wait(runtime);
  const bool may_stop = at_deadline == AtDeadline::stop_the_device;
  Backoff::Clock::duration unstopped_at{};
  for (Deadline deadline{runtime};; resting_on.rest(deadline.backoff())) {
    const Look seen = look();
    if (seen == Look::done) return true;
    if (seen == Look::progressed) deadline.note_progress();
    const bool overdue = deadline.passed();
    if (overdue && !may_stop) return false;
    if (overdue) record(&runtime.control(), Fault::timed_out);

    const Fault fault = fault_of(runtime.control());
    const auto waited = deadline.backoff().waited();
    const bool is_stopped = fault == Fault::cancelled || (may_stop && fault == Fault::timed_out);
    if (!overdue && !is_stopped) {
      unstopped_at = waited;
    } else if (waited - unstopped_at > time_to_stop) {
      return false;
    }
  }
}

bool await(Runtime& runtime, Fence& fence) {
  return await(runtime, AtDeadline::give_up, [&] { return fence.look(); }, fence);
}

void await_or_throw(Runtime& runtime, Fence& fence) {
  if (!await(runtime, fence)) std::rethrow_exception(why_given_up(runtime));
}

std::exception_ptr why_given_up(Runtime& runtime) {
  const bool is_cancelled = fault_of(runtime.control()) == Fault::cancelled;
  return runtime.failures().error_for(is_cancelled ? Fault::cancelled : Fault::timed_out);
}

void Departure::add(const Fence& kernels) {
  kernels_.add(kernels);
  calls_.reset();
}

Look Departure::look() {
  if (!calls_) {
    if (const Look seen = kernels_.look(); seen != Look::done) return seen;
    calls_ = runtime_.switchboard().open_calls();
  }
  const bool answered = std::erase_if(*calls_, is_answered) != 0;
  return calls_->empty() ? Look::done : answered ? Look::progressed : Look::stalled;
}

bool Departure::await(AtDeadline at_deadline) {
  return detail::await(runtime_, at_deadline, [this] { return look(); }, kernels_);
}

Waiter::Waiter(Runtime& runtime)
    : runtime_{runtime}, ticket_{begin_wait(runtime)}, deadline_{runtime} {}

void Waiter::check() const {
  if (const std::exception_ptr error = runtime_.failures().report(ticket_)) {
    std::rethrow_exception(error);
  }
}

void Waiter::pause() {
  check();
  if (deadline_.backoff().waited() - looked_at_ > 1ms || deadline_.passed()) look_at_device();
  if (deadline_.passed()) {
    // The caller may end a lease next, under tasks that would otherwise go on starting.
    if (runtime_.streams().any_resident()) record(&runtime_.control(), Fault::timed_out);
    std::rethrow_exception(runtime_.failures().error_for(Fault::timed_out));
  }
  deadline_.backoff().pause();
}

void Waiter::look_at_device() {
  looked_at_ = deadline_.backoff().waited();
  StreamPool& streams = runtime_.streams();
  if (!earlier_work_) earlier_work_ = streams.fence();
  const bool had_work = !earlier_work_->empty();
  if (had_work && earlier_work_->look() != Look::stalled) deadline_.note_progress();
  deadline_.follow_queues();
  // Polling notices a crash, and some drivers start a kernel only when asked about it. With the
  // device idle, a kernel that failed before this wait began may be why it does not end.
  if (!streams.idle()) return;
  if (const std::exception_ptr error = streams.users_failure(runtime_.failures().reported(), 0)) {
    std::rethrow_exception(error);
  }
}

}  // namespace tandem::detail
