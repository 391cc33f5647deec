#pragma once

#include <tandem/detail/mailbox.hpp>
#include <tandem/detail/packet_slot.hpp>
#include <tandem/detail/platform/owned.hpp>
#include <tandem/detail/queue_worker.hpp>
#include <tandem/device.hpp>
#include <tandem/packet.hpp>

#include <cstddef>
#include <functional>
#include <initializer_list>

namespace tandem {

namespace detail {

class PacketRing;
class QueueState;

bool try_push(PacketRing& ring, const PacketWords& packet);

}  // namespace detail

/// A queue, for a kernel to capture and submit to. Any lanes may do so at once.
class QueueView {
 public:
  QueueView() = default;

  /// Gives `full` if there is no room just now.
  TANDEM_KERNEL Status try_submit(const Packet& packet) const { return try_send(task(packet)); }

  /// Waits for room. A task should not use this on its own queue, which cannot drain meanwhile.
  /// Nor should a grid that fills the device use it on a `GpuQueue`, whose worker needs a place.
  TANDEM_KERNEL Status submit(const Packet& packet) const { return send(task(packet)); }

  /// Holds back later packets until every one of up to five signals is 0.
  TANDEM_KERNEL Status barrier_all(std::initializer_list<SignalHandle> signals,
                                   SignalHandle completion = {}) const {
    return send_barrier(detail::PacketType::barrier_and, signals, completion);
  }

  /// Holds back later packets until any one of up to five signals is 0.
  TANDEM_KERNEL Status barrier_any(std::initializer_list<SignalHandle> signals,
                                   SignalHandle completion = {}) const {
    return send_barrier(detail::PacketType::barrier_or, signals, completion);
  }

 private:
  friend class Queue;

  TANDEM_KERNEL static detail::PacketWords task(Packet packet) {
    packet.header = detail::system_fences | std::uint16_t(detail::PacketType::agent_dispatch);
    return detail::bit_cast<detail::PacketWords>(packet);
  }

  TANDEM_KERNEL static detail::PacketWords barrier(detail::PacketType type,
                                                   std::initializer_list<SignalHandle> signals,
                                                   SignalHandle completion) {
    detail::PacketWords packet{{std::uint64_t{detail::system_fences} | std::uint64_t(type)}};
    unsigned word = 1;
    for (const SignalHandle signal : signals) packet.words[word++] = signal.address;
    packet.words[detail::PacketSlot::word_count - 1] = completion.address;
    return packet;
  }

  TANDEM_KERNEL Status send_barrier(detail::PacketType type,
                                    std::initializer_list<SignalHandle> signals,
                                    SignalHandle completion) const {
    if (signals.size() <= detail::barrier_dependencies)
      return send(barrier(type, signals, completion));
    detail::refuse(channel_.control, detail::Fault::long_barrier, nullptr);
    return Status::stopped;
  }

  TANDEM_KERNEL Status try_send(const detail::PacketWords& packet) const {
#if !defined(TANDEM_DETAIL_GPU_CODE)
    if (!detail::in_kernel()) return detail::try_push(*ring_, packet) ? Status::ok : Status::full;
#endif
    bool pushed = false;
    const Status status = detail::call(channel_, id_, packet, pushed);
    return status == Status::ok && !pushed ? Status::full : status;
  }

  TANDEM_KERNEL Status send(const detail::PacketWords& packet) const {
    detail::Patience patience{channel_.control};
    for (;;) {
      if (const Status status = try_send(packet); status != Status::full) return status;
      if (!patience.wait()) return Status::stopped;
    }
  }

  detail::Channel channel_;
  detail::HandlerId id_ = 0;
  detail::PacketRing* ring_ = nullptr;
};

/// The size of a queue, and of its worker.
struct QueueOptions {
  std::size_t capacity = 1024;  ///< Packets that may be queued or running; rounded up to 2^n.
  /// In the block that runs each task of a `GpuQueue`, if the task takes a `Block`. With fewer than
  /// eight, a card reads each packet word by word, which takes microseconds longer.
  unsigned threads = 1;
};

/// A user-mode queue: CPU threads and kernels put packets in it without calling the driver. It is
/// thread-safe, and uses neither side while it is empty.
///
/// A packet fails if anything on the device fails between its submission and its end. Its signal
/// completes all the same, and carries the error. After a cancellation, a missed deadline or a
/// failed kernel, packets that have not started never do. The destructor waits, but drops any
/// error.
class Queue {
 public:
  ///@{
  /// The queue that was moved from then throws `UsageError`.
  Queue(Queue&&) noexcept;
  Queue& operator=(Queue&&) noexcept;
  ///@}
  ~Queue();

  /// False if there is no room just now.
  bool try_submit(const Packet& packet) const;

  /// Waits for room. Throws `Timeout`, `Cancelled` or a failure on the device meanwhile.
  void submit(const Packet& packet) const;

  /// As `QueueView::barrier_all`, and it also waits for the packets before it.
  void barrier_all(std::initializer_list<SignalHandle> signals, SignalHandle completion = {}) const;

  /// As `QueueView::barrier_any`, and it also waits for the packets before it.
  void barrier_any(std::initializer_list<SignalHandle> signals, SignalHandle completion = {}) const;

  /// Blocks until the queue is empty, and then throws the first error of a packet since the last
  /// call. The deadline starts again whenever a packet ends.
  void wait() const;

  /// For kernels, while the queue lasts.
  QueueView view() const&;
  void view() const&& = delete;

 protected:
  /// \cond
  Queue(const Device& device, std::size_t capacity,
        std::function<void(detail::PacketRing&)> steward, bool is_on_device = false);
  /// \endcond

 private:
  void push_barrier(detail::PacketType type, std::initializer_list<SignalHandle> signals,
                    SignalHandle completion) const;

  detail::Owned<detail::QueueState> state_;
};

/// Runs its packets on the device, in order, in a resident kernel that starts on demand. Tasks that
/// should run side by side go in separate queues.
class GpuQueue : public Queue {
 public:
  /// `task(packet)` runs on one thread; `task(packet, block)` on each of `options.threads`.
  template <class Task>
  GpuQueue(const Device& device, const Task& task, const QueueOptions& options = {})
      : GpuQueue{device, options, launcher(device, task, options)} {}

 private:
  using Launcher = std::function<void(Stream&, const detail::WorkerOrders&)>;

  GpuQueue(const Device& device, const QueueOptions& options, Launcher launch);

  template <class Task>
  static Launcher launcher(const Device& device, const Task& task, const QueueOptions& options) {
    using Worker = detail::QueueWorker<Task>;
    const detail::Uncaptured uncaptured;
    const unsigned threads = Worker::threads_for(options.threads, device.capabilities().wave_size);
    return [task, threads](Stream& stream, const detail::WorkerOrders& orders) {
      stream.launch_async<detail::WorkerShared>({1, threads}, Worker{orders, task});
    };
  }
};

/// Runs its packets as oneTBB tasks, several at once. If every oneTBB worker is busy, the queue's
/// own thread runs them. What a task throws reaches whoever waits for its signal or for the queue.
class CpuQueue : public Queue {
 public:
  /// `task(packet)` must be thread-safe.
  CpuQueue(const Device& device, std::function<void(const Packet&)> task,
           const QueueOptions& options = {});
};

}  // namespace tandem
