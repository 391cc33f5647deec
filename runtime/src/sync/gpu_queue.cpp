// A GpuQueue's steward launches the worker when a packet can start, and completes the signals of
// the packets that it reports. Producers reach a running worker directly, through the ring.

#include <tandem/detail/access.hpp>
#include <tandem/queue.hpp>

#include "device/runtime.hpp"
#include "device/waits.hpp"
#include "sync/queue_state.hpp"

#include <string>
#include <utility>

namespace tandem {
namespace detail {
namespace {

using LaunchWorker = std::function<void(Stream&, const WorkerOrders&)>;

class WorkerSteward {
 public:
  WorkerSteward(const Device& device, LaunchWorker launch)
      : runtime_{Access::runtime(device)},
        stream_{Access::make<Stream>(runtime_, StreamUse::resident)},
        report_memory_{*runtime_, MemoryKind::fine, sizeof(WorkerReport)},
        report_{*report_memory_.data<WorkerReport>()},
        launch_{std::move(launch)} {}

  void run(PacketRing& ring) {
    while (ring.sleep_until_work()) {
      if (!await_startable(ring) || !start_worker(ring)) continue;
      follow_worker(ring);
      if (!see_worker_off(ring)) return;
    }
  }

 private:
  /// False if it dropped the first packet instead. A closed barrier is watched from here, so that
  /// it keeps no kernel running.
  bool await_startable(PacketRing& ring) {
    const std::uint64_t first = ring.retired();
    Control& control = runtime_->control();
    for (Deadline deadline{*runtime_};; deadline.backoff().pause()) {
      PacketWords packet{};
      if (!try_read(ring.slot(first), packet)) continue;
      if (const std::exception_ptr error = ring.objection(first)) {
        erase(ring.slot(first));
        ring.finish(first, error);
        ring.retire(first + 1);
        return false;
      }
      if (may_start(packet) && load<Scope::system>(&control.evict, Order::relaxed) == 0)
        return true;
      if (packet.type() != PacketType::agent_dispatch) ring.note_barrier();
      deadline.follow_queues();
      if (deadline.passed()) record(&control, Fault::timed_out);
    }
  }

  bool start_worker(PacketRing& ring) {
    report_ = {.taken = ring.retired(), .done = ring.retired(), .ended = 0};
    try {
      launch_(stream_,
              {&ring.slot(0), ring.capacity() - 1, ring.retired(), &report_, &runtime_->control()});
      return true;
    } catch (...) {
      runtime_->failures().add_stop(std::current_exception());
      return false;
    }
  }

  void follow_worker(PacketRing& ring) {
    for (Backoff silence; load<Scope::system>(&report_.ended, Order::acquire) == 0;) {
      if (reap(ring)) {
        silence.restart();
        continue;
      }
      silence.pause();
      if (silence.waited() > runtime_->deadline()) record(&runtime_->control(), Fault::timed_out);
      // A worker that has crashed or hangs never says that it has ended.
      const bool suspect = silence.waited() > std::chrono::milliseconds{2};
      if (suspect && (stopped(&runtime_->control()) || stream_.done())) return;
    }
  }

  /// False if the worker ignores all pleas to end and the queue is being destroyed.
  bool see_worker_off(PacketRing& ring) {
    for (bool ended = false; !ended;) {
      try {
        stream_.wait();
      } catch (...) {  // NOLINT(bugprone-empty-catch): each packet finds it through its own ticket.
      }
      ended = stream_.done();
      reap(ring);
      if (!ended && ring.closing()) return false;
    }
    // A worker that crashed in a task has erased that packet, and not reported it.
    if (const std::uint64_t first = ring.retired(); report_.taken > first) {
      ring.finish(first);
      ring.retire(first + 1);
    }
    return true;
  }

  bool reap(PacketRing& ring) {
    // Acquire: pairs with the worker's release after each packet.
    const std::uint64_t done = load<Scope::system>(&report_.done, Order::acquire);
    if (done == ring.retired()) return false;
    Departure{*runtime_}.await(AtDeadline::stop_the_device);
    std::exception_ptr error;
    try {
      runtime_->lender().bring_back(Writers::any);
    } catch (...) {
      error = std::current_exception();
    }
    for (std::uint64_t index = ring.retired(); index < done; ++index) ring.finish(index, error);
    ring.retire(done);
    return true;
  }

  std::shared_ptr<Runtime> runtime_;
  Stream stream_;
  Buffer report_memory_;
  WorkerReport& report_;
  LaunchWorker launch_;
};

std::function<void(PacketRing&)> make_steward(const Device& device, const QueueOptions& options,
                                              LaunchWorker launch) {
  const Uncaptured uncaptured;
  const unsigned most = device.capabilities().max_block_threads;
  if (options.threads == 0 || options.threads > most) {
    throw UsageError{"a queue's tasks run on 1 to " + std::to_string(most) + " threads, not " +
                     std::to_string(options.threads)};
  }
  return [steward = std::make_shared<WorkerSteward>(device, std::move(launch))](PacketRing& ring) {
    steward->run(ring);
  };
}

}  // namespace
}  // namespace detail

GpuQueue::GpuQueue(const Device& device, const QueueOptions& options, detail::LaunchWorker launch)
    : Queue{device, options.capacity, detail::make_steward(device, options, std::move(launch)),
            true} {}

}  // namespace tandem
