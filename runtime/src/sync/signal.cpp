#include <tandem/signal.hpp>

#include <tandem/detail/access.hpp>

#include "device/cell_pool.hpp"
#include "device/routes.hpp"
#include "device/runtime.hpp"
#include "device/waits.hpp"
#include "sync/completion.hpp"

#include <mutex>
#include <utility>

namespace tandem {
namespace detail {
namespace {

struct SignalCell : SignalWords {
  CellPool& pool;
  std::atomic<std::size_t> holders{1};  ///< The `Signal`, and each packet that will complete it.
  std::exception_ptr error;             ///< Guarded by `signal_errors`.
};
static_assert(sizeof(SignalCell) <= CellPool::cell_bytes);

std::mutex signal_errors;

SignalCell& cell_of(SignalHandle signal) {
  return static_cast<SignalCell&>(*reinterpret_cast<SignalWords*>(signal.address));
}

void let_go(SignalCell& cell) {
  if (cell.holders.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  CellPool& pool = cell.pool;
  cell.~SignalCell();
  pool.give_back(&cell);
}

void rethrow_task_error(SignalWords& words) {
  if (load<Scope::system>(&words.failed, Order::relaxed) == 0) return;
  const std::lock_guard lock{signal_errors};
  store<Scope::system>(&words.failed, 0, Order::relaxed);
  if (const auto error = std::exchange(static_cast<SignalCell&>(words).error, nullptr)) {
    std::rethrow_exception(error);
  }
}

}  // namespace

void expect_completion(SignalHandle signal) {
  if (signal.address != 0) cell_of(signal).holders.fetch_add(1, std::memory_order_relaxed);
}

void complete(SignalHandle signal, const std::exception_ptr& error) {
  if (signal.address == 0) return;
  SignalCell& cell = cell_of(signal);
  if (error) {
    const std::lock_guard lock{signal_errors};
    if (!cell.error) cell.error = error;
    store<Scope::system>(&cell.failed, 1, Order::relaxed);
  }
  // Release: a waiter that sees this sees the task's writes, and `failed`.
  fetch<Operation::sub, Scope::system>(&cell.value, 1, Order::acq_rel);
  let_go(cell);
}

}  // namespace detail

Signal::Signal(const Device& device, std::int64_t value) : device_{device} {
  view_.link_ = detail::live_link(*detail::Access::runtime(device));
  detail::CellPool& pool = detail::Access::runtime(device)->cells();
  view_.words_ = new (pool.take()) detail::SignalCell{{value, 0}, pool};
}

Signal::Signal(Signal&& other) noexcept
    : device_{other.device_}, view_{std::exchange(other.view_, {})} {}

Signal& Signal::operator=(Signal&& other) noexcept {
  Signal taken{std::move(other)};
  std::swap(device_, taken.device_);
  std::swap(view_, taken.view_);
  return *this;
}

// NOLINTNEXTLINE(bugprone-exception-escape): `handle` throws only for one that was moved from.
Signal::~Signal() {
  if (view_.words_ == nullptr || detail::Access::runtime(device_)->is_inherited()) return;
  detail::let_go(detail::cell_of(handle()));
}

std::int64_t Signal::wait(Condition condition, std::int64_t compared) const {
  const detail::Uncaptured uncaptured;
  detail::Waiter waiter{*detail::Access::runtime(device_)};
  std::int64_t seen = load();
  while (!detail::holds(condition, seen, compared)) {
    waiter.pause();
    if (const std::int64_t before = std::exchange(seen, load()); seen != before)
      waiter.note_progress();
  }
  detail::Access::runtime(device_)->lender().bring_back(detail::Writers::any);
  detail::rethrow_task_error(*view_.words_);
  return seen;
}

}  // namespace tandem
