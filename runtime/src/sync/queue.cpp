#include <tandem/queue.hpp>

#include <tandem/detail/access.hpp>

#include "device/runtime.hpp"
#include "device/waits.hpp"
#include "platform/threads.hpp"
#include "sync/queue_state.hpp"

#include <utility>

namespace tandem {
namespace detail {

QueueState::QueueState(const Device& device, std::size_t capacity,
                       std::function<void(PacketRing&)> steward)
    : runtime_{Access::runtime(device)},
      ring_{*runtime_, capacity},
      registration_{runtime_, MailboxKind::runtime, ring_},
      steward_{named_thread("tandem-queue", [this, run = std::move(steward)] { run(ring_); })} {}

QueueState::~QueueState() {
  ring_.close();
  steward_.join();
}

namespace {

void push(QueueState& queue, const PacketWords& packet) {
  const Uncaptured uncaptured;
  if (queue.ring().try_push(packet)) return;
  Waiter waiter{queue.runtime()};
  while (!queue.ring().try_push(packet)) waiter.pause();
}

void lend_to_task(const QueueState& queue, const Packet& packet) {
  if (queue.is_on_device)
    queue.runtime().lender().submit(std::as_bytes(std::span{packet.arguments}));
}

}  // namespace
}  // namespace detail

Queue::Queue(const Device& device, std::size_t capacity,
             std::function<void(detail::PacketRing&)> steward, bool is_on_device)
    : state_{std::in_place, device, capacity, std::move(steward)} {
  state_->is_on_device = is_on_device;
}

Queue::Queue(Queue&&) noexcept = default;
Queue& Queue::operator=(Queue&&) noexcept = default;
Queue::~Queue() = default;

bool Queue::try_submit(const Packet& packet) const {
  detail::lend_to_task(*state_, packet);
  return state_->ring().try_push(QueueView::task(packet));
}

void Queue::submit(const Packet& packet) const {
  detail::lend_to_task(*state_, packet);
  detail::push(*state_, QueueView::task(packet));
}

void Queue::barrier_all(std::initializer_list<SignalHandle> signals,
                        SignalHandle completion) const {
  push_barrier(detail::PacketType::barrier_and, signals, completion);
}

void Queue::barrier_any(std::initializer_list<SignalHandle> signals,
                        SignalHandle completion) const {
  push_barrier(detail::PacketType::barrier_or, signals, completion);
}

void Queue::push_barrier(detail::PacketType type, std::initializer_list<SignalHandle> signals,
                         SignalHandle completion) const {
  if (signals.size() > detail::barrier_dependencies) {
    detail::throw_fault(detail::Fault::long_barrier, 0);
  }
  detail::push(*state_, QueueView::barrier(type, signals, completion));
}

void Queue::wait() const {
  const detail::Uncaptured uncaptured;
  detail::Runtime& runtime = state_->runtime();
  const detail::PacketRing& ring = state_->ring();
  std::uint64_t finished = ring.finished();
  const bool emptied = detail::await(runtime, detail::AtDeadline::stop_the_device, [&] {
    if (ring.empty()) return detail::Look::done;
    const std::uint64_t before = std::exchange(finished, ring.finished());
    const bool moved = finished != before;
    return moved || ring.at_barrier() ? detail::Look::progressed : detail::Look::stalled;
  });
  if (const std::exception_ptr error = state_->ring().take_error()) std::rethrow_exception(error);
  if (!emptied) std::rethrow_exception(detail::why_given_up(runtime));
}

QueueView Queue::view() const& {
  QueueView view;
  view.channel_ = state_->registration().channel();
  view.id_ = state_->registration().id();
  view.ring_ = &state_->ring();
  return view;
}

}  // namespace tandem
