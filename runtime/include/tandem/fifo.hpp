#pragma once

#include <tandem/bulk.hpp>
#include <tandem/detail/containers/bulk_call.hpp>
#include <tandem/detail/containers/ring_calls.hpp>
#include <tandem/detail/platform/owned.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>

namespace tandem {

/// A `Fifo`, for a kernel to capture. Any lanes may call it, in divergent code too, and each call
/// is linearizable. CPU threads can use it in a live heap. The owner must outlive the kernel.
template <class T>
class FifoView {
 public:
  FifoView() = default;

  /// Gives `full` rather than wait for room.
  [[nodiscard]] TANDEM_KERNEL Status try_push(T value) const {
    return route_.template transfer<detail::End::push>(value);
  }

  /// Nothing if the queue is empty, or if the device has been stopped.
  TANDEM_KERNEL std::optional<T> try_pop() const {
    T value = detail::zeroed<T>();
    const Status status = route_.template transfer<detail::End::pop>(value);
    return status == Status::ok ? std::optional<T>{value} : std::optional<T>{};
  }

 private:
  template <class>
  friend class Fifo;

  explicit FifoView(const detail::RingRoute<T>& route) : route_{route} {}

  detail::RingRoute<T> route_{};
};

/// A first-in, first-out queue of a fixed capacity, for any number of producers and consumers on
/// both sides. It is move-only and lives in a `Heap`, whose sharing it follows. Whoever pops a
/// value sees what its pusher wrote before.
///
/// Thread-safe. While a phased heap is lent, what the lease forbids the CPU throws `UsageError`,
/// as does using a queue that was moved from.
template <class T>
class Fifo {
  static_assert(std::is_trivially_copyable_v<T>, "a queue's values must be trivially copyable");
  using End = detail::End;

 public:
  ///@{
  /// As in a standard container.
  using value_type = T;
  using size_type = std::size_t;
  ///@}

  /// Throws `OutOfMemory`.
  Fifo(Heap& heap, std::size_t capacity) : state_{std::in_place, heap, capacity} {}

  /// For kernels, in a live or transparent heap. Throws `UsageError` if it is phased.
  FifoView<T> view() const& { return through(state_->heap.without_lease()); }
  void view() const&& = delete;

  /// For kernels, until `lease` ends. Popping, too, needs it to be writable.
  FifoView<T> view(const Lease& lease) const { return through(state_->heap.under(lease)); }
  void view(const Lease&&) const = delete;

  /// False if the queue is full.
  bool try_push(const T& value) {
    return through(*state_->heap.cpu(true)).try_push(value) == Status::ok;
  }

  /// The oldest value, or nothing if the queue is empty.
  std::optional<T> try_pop() { return through(*state_->heap.cpu(true)).try_pop(); }

  /// Exact when no push or pop is in progress.
  std::size_t size() const {
    const detail::CpuTurn turn = state_->heap.cpu(false);
    const detail::Memory& memory = *turn;
    const auto tickets = [&](End end) {
      return memory.load(&state_->ring.header->ends[unsigned(end)].tickets, detail::Order::acquire);
    };
    const std::size_t popped = tickets(End::pop);
    return std::min(tickets(End::push) - popped, capacity());
  }

  /// Whether `size()` is 0.
  bool empty() const { return size() == 0; }

  /// The most values that it holds.
  std::size_t capacity() const { return state_->ring.capacity; }

  /// \name Bulk calls
  /// One try for each element, in no order, with a flag for whether it succeeded. They
  /// block unless `where` is a stream, and belong in kernel sources.
  ///
  /// A cancel during a call, or a missed deadline, stops it within milliseconds, and it throws
  /// `Cancelled` or `Timeout`. The flags then still say exactly which elements were pushed or
  /// popped, so no value is lost.
  ///@{

  /// Pushes `values[i]` if there is room, and sets `pushed[i]` to whether there was.
  Split try_push(ArrayView<const T> values, ArrayView<bool> pushed, Where where) {
    return transfer<End::push>(values, pushed, where);
  }

  /// Pops into `values[i]` if there is a value, and sets `popped[i]` to whether there was.
  Split try_pop(ArrayView<T> values, ArrayView<bool> popped, Where where) {
    return transfer<End::pop>(values, popped, where);
  }
  ///@}

 private:
  FifoView<T> through(const detail::Memory& memory) const {
    return FifoView<T>{state_->route(memory)};
  }

  template <End end, class Values>
  Split transfer(Values values, ArrayView<bool> moved, Where where) {
    const detail::BulkCall call{state_->heap, where, values.size(), true};
    call.require("values", values);
    call.require("flags", moved);
    if (Stream* const stream = where.stream()) {
      stream->for_each_async(moved.size(), detail::ClearFlags<T>{moved});
    } else {
      call.clear(moved);
    }
    const Split split = call.run(0, [&](const detail::Memory& memory) {
      return detail::RingBulkBody<T, end>{state_->route(memory), values, moved, call.stop()};
    });
    call.stop().check();
    return split;
  }

  detail::Owned<detail::RingState<T>> state_;
};

}  // namespace tandem
