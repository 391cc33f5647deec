#include "device/runtime.hpp"

#include <tandem/error.hpp>

#include "device/cell_pool.hpp"
#include "device/pulse.hpp"
#include "device/switchboard.hpp"

#include <utility>

namespace tandem::detail {
namespace {

Control* make_control(Backend& backend) {
  void* memory = backend.allocate(MemoryKind::fine, sizeof(Control));
  if (memory == nullptr) throw OutOfMemory{"cannot open the device: no host memory can be pinned"};
  return new (memory) Control{};
}

}  // namespace

std::shared_ptr<Runtime> Runtime::open(std::unique_ptr<Backend> backend, std::string note) {
  return {new Runtime{std::move(backend), std::move(note)}, close};
}

Runtime::Runtime(std::unique_ptr<Backend> backend, std::string note)
    : backend_{std::move(backend)},
      note_{std::move(note)},
      control_{make_control(*backend_)},
      failures_{*control_},
      cells_{std::make_unique<CellPool>(*this)},
      switchboard_{std::make_unique<Switchboard>(*this)},
      pulse_{capabilities().is_gpu ? std::make_unique<Pulse>(*this) : nullptr} {
  backend_->report_to(*control_);
  set_deadline(std::chrono::minutes{1});
}

void Runtime::close(Runtime* runtime) {
  if (runtime->is_inherited()) return;
  runtime->failures_.print_unclaimed();
  runtime->pulse_.reset();
  runtime->switchboard_.reset();
  runtime->cells_.reset();
  // If a kernel has ignored its deadline, whatever it can reach has to stay.
  if (runtime->streams_.idle()) delete runtime;
}

Runtime::~Runtime() {
  frees_.defer({}, [this] { backend_->free(MemoryKind::fine, control_, sizeof(Control)); });
}

Channel Runtime::channel() const {
  return {.control = control_,
          .stamp = Channel::stamp_for(reinterpret_cast<std::uintptr_t>(control_))};
}

void Runtime::require_own_process() const {
  if (!is_inherited()) return;
  throw UsageError{
      "a forked child cannot use its parent's device, whose threads it lacks. Fork before opening "
      "any device, or call exec"};
}

void Runtime::set_deadline(std::chrono::nanoseconds deadline) {
  if (deadline.count() <= 0) throw UsageError{"a deadline must be longer than zero"};
  deadline_.store(deadline, std::memory_order_relaxed);
  store<Scope::system>(&control_->deadline_nanoseconds, deadline.count(), Order::relaxed);
  const auto microseconds = static_cast<std::uint64_t>(deadline.count()) / 1000;
  store<Scope::system>(&control_->deadline_ticks,
                       microseconds * capabilities().ticks_per_microsecond, Order::relaxed);
}

Failures::Ticket Runtime::begin_work() {
  if (!stopped(control_)) return failures_.ticket();
  const std::lock_guard lock{fault_mutex_};
  while (stopped(control_)) {
    if (const std::uint64_t cancels = count_cancels(); !to_be_stopped_ || cancels != cancels_) {
      cancels_ = cancels;
      to_be_stopped_ = streams_.fence();
    }
    if (!to_be_stopped_->passed()) break;
    to_be_stopped_.reset();
    failures_.clear_fault();
    // Pairs with `Device::cancel`, which records nothing while a fault is set.
    if (count_cancels() != cancels_) record(control_, Fault::cancelled);
  }
  return failures_.ticket();
}

void Runtime::watch() {
  switchboard_->watch();
  if (pulse_) pulse_->start();
}

std::uint32_t Runtime::routes(const std::function<std::uint32_t()>& decide) {
  std::call_once(routes_decided_, [&] { routes_ = decide(); });
  return routes_;
}

LinkCosts Runtime::link_costs(const std::function<LinkCosts()>& measure) {
  const std::lock_guard lock{trials_mutex_};
  if (!link_costs_) link_costs_ = measure();
  return *link_costs_;
}

const OverlaySupport& Runtime::overlay_support(const std::function<OverlaySupport()>& attempt) {
  const std::lock_guard lock{trials_mutex_};
  if (!overlay_support_) overlay_support_ = attempt();
  return *overlay_support_;
}

}  // namespace tandem::detail
