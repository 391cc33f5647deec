#include "device/stream_pool.hpp"

#include "device/runtime.hpp"
#include "device/waits.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace tandem::detail {

std::shared_ptr<StreamState> StreamPool::take(StreamUse use, void* native) {
  const Uncaptured uncaptured;
  runtime_.require_own_process();
  if (use == StreamUse::own || use == StreamUse::transfer) require_may_wait(runtime_);
  std::unique_lock lock{mutex_};
  std::erase_if(streams_, [](const auto& stream) {
    return stream->timeline().detached() && stream->timeline().idle();
  });
  const Priority priority = priority_for(use);
  for (const auto& stream : streams_) {
    if (use == StreamUse::foreign || stream->use() != StreamUse::spare ||
        stream->priority_ != priority || !stream->timeline().idle()) {
      continue;
    }
    stream->timeline().take_driver_error();
    stream->use_.store(use, std::memory_order_relaxed);
    return stream;
  }
  lock.unlock();
  Backend& backend = runtime_.backend();
  const auto made = std::make_shared<StreamState>(
      runtime_,
      use == StreamUse::foreign ? backend.wrap_stream(native) : backend.make_stream(priority), use,
      priority);
  lock.lock();
  streams_.push_back(made);
  look_for_crowding();
  return made;
}

// Each priority has hardware queues of its own, so no transfer stands behind a kernel that waits.
// Blocking calls keep clear of the user's streams too, as long as that leaves room for workers.
Priority StreamPool::priority_for(StreamUse use) const {
  const unsigned queues = runtime_.capabilities().hardware_queues;
  if (use == StreamUse::resident) return Priority::high;
  // A hand-over's kernels then get their turn beside a long one of the user's.
  if (queues == 0 && use == StreamUse::transfer) return Priority::high;
  if (queues == 0 || use > StreamUse::resident) return Priority::normal;
  if (use == StreamUse::transfer) return Priority::low;
  const auto calls = std::ranges::count_if(streams_, [](const auto& stream) {
    return stream->priority_ == Priority::high && stream->use() == StreamUse::own;
  });
  return calls < queues / 2 ? Priority::high : Priority::normal;
}

void StreamPool::look_for_crowding() const {
  const auto count = [&](Priority priority) {
    return std::ranges::count_if(streams_, [&](const auto& stream) {
      return stream->priority_ == priority && stream->use() != StreamUse::standard;
    });
  };
  // The default stream takes a queue, whether or not it is in the pool.
  const auto needed = std::max(count(Priority::normal) + 1, count(Priority::high));
  const unsigned queues = runtime_.capabilities().hardware_queues;
  if (queues == 0 || needed <= queues) return;
  runtime_.failures().explain_timeouts(
      ". This program's streams need " + std::to_string(needed) + " hardware queues and share " +
      std::to_string(queues) +
      ", so work may stand behind the kernel that waits for it. Run with GPU_MAX_HW_QUEUES=" +
      std::to_string(needed) + ", or use fewer streams and queues");
}

void StreamPool::include_default_stream() {
  const std::lock_guard lock{mutex_};
  if (!runtime_.capabilities().is_gpu || std::exchange(has_default_stream_, true)) return;
  streams_.push_back(std::make_shared<StreamState>(
      runtime_, runtime_.backend().wrap_stream(nullptr), StreamUse::standard));
}

void StreamPool::give_back(StreamState& stream) noexcept {
  const Uncaptured uncaptured;
  Failures& failures = runtime_.failures();
  const Failures::Ticket ticket = stream.ticket_.load(std::memory_order_relaxed);
  const Failures::Ticket unheard = std::max(ticket, failures.reported());
  const bool is_news = stream.use() >= StreamUse::user && std::uncaught_exceptions() == 0;
  try {
    if (ticket != StreamState::no_ticket) stream.wait();
  } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the user asked for that.
  } catch (...) {
    if (const auto error = failures.since(unheard); error && is_news)
      failures.keep_unclaimed(error);
  }
  disown(stream);
  if (stream.use() == StreamUse::foreign) return stream.timeline().detach();
  const std::lock_guard lock{mutex_};
  stream.use_.store(StreamUse::spare, std::memory_order_relaxed);
}

void StreamPool::disown(StreamState& stream) {
  stream.ticket_.store(StreamState::no_ticket, std::memory_order_relaxed);
}

std::shared_lock<std::shared_mutex> StreamPool::admit(StreamState& stream) {
  stream.latest_work_.store(work_count_.fetch_add(1, std::memory_order_relaxed) + 1,
                            std::memory_order_relaxed);
  return std::shared_lock{gate_};
}

bool StreamPool::idle() {
  const std::lock_guard lock{mutex_};
  return std::ranges::all_of(streams_, [](const auto& one) { return one->timeline().idle(); });
}

bool StreamPool::known_idle() {
  // Whoever has the lock may be stuck in the driver, behind a kernel.
  const std::unique_lock lock{mutex_, std::try_to_lock};
  return lock && std::ranges::all_of(streams_,
                                     [](const auto& one) { return one->timeline().known_idle(); });
}

bool StreamPool::any_resident() {
  const std::lock_guard lock{mutex_};
  return std::ranges::any_of(streams_, [](const auto& stream) {
    return stream->use() == StreamUse::resident && !stream->timeline().idle();
  });
}

Fence StreamPool::fence(const std::function<bool(const StreamState&)>& includes) {
  const Uncaptured uncaptured;
  std::unique_lock lock{mutex_};
  const auto streams = streams_;  // Marking a foreign one can block.
  lock.unlock();
  Fence fence;
  for (const auto& stream : streams) {
    if (!includes || includes(*stream)) fence.add(*stream);
  }
  return fence;
}

std::exception_ptr StreamPool::users_failure(Failures::Ticket ticket, std::uint64_t work_count) {
  Failures::Ticket oldest = StreamState::no_ticket;
  const std::lock_guard lock{mutex_};
  for (const auto& stream : streams_) {
    if (stream->use() >= StreamUse::user && stream->latest_work() > work_count) {
      oldest = std::min(oldest, stream->ticket_.load(std::memory_order_relaxed));
    }
  }
  if (oldest == StreamState::no_ticket) return nullptr;
  return runtime_.failures().report(std::max(oldest, ticket));
}

}  // namespace tandem::detail
