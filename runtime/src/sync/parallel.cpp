// One cursor feeds both sides. A CPU thread takes about 50 microseconds of work at a time. The
// calling thread does too, and between its chunks keeps the device fed with half of what the device
// should finish before the end, so that both sides run dry together.

#include <tandem/parallel.hpp>

#include <tandem/detail/access.hpp>

#include "device/runtime.hpp"
#include "device/switchboard.hpp"
#include "device/waits.hpp"

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

namespace tandem::detail {
namespace {

using ChunkClock = Backoff::Clock;
using Seconds = std::chrono::duration<double>;

struct Chunk {
  std::size_t first = 0;
  std::size_t last = 0;

  std::size_t size() const { return last - first; }
};

class Cursor {
 public:
  explicit Cursor(std::size_t count) : count_{count} {}

  // Relaxed: chunks are independent, and the loop's end joins both sides.
  Chunk claim(std::size_t items) {
    std::size_t first = next_.load(std::memory_order_relaxed);
    std::size_t last = 0;
    do {
      last = first + std::min(items, count_ - first);
    } while (!next_.compare_exchange_weak(first, last, std::memory_order_relaxed));
    return {first, last};
  }

  std::size_t claimed() const { return next_.load(std::memory_order_relaxed); }
  std::size_t left() const { return count_ - claimed(); }
  void abandon() { next_.store(count_, std::memory_order_relaxed); }

 private:
  std::size_t count_;
  alignas(64) std::atomic<std::size_t> next_{0};
};

class CpuShare {
 public:
  CpuShare(Runtime& runtime, Cursor& cursor, unsigned threads,
           const std::function<void(std::size_t, std::size_t)>& run)
      : runtime_{runtime}, cursor_{cursor}, threads_{threads}, run_{run} {}

  /// False once nothing is left.
  bool run_chunk() {
    constexpr auto aim = std::chrono::microseconds{50};
    const Chunk chunk =
        cursor_.claim(std::clamp<std::size_t>(cursor_.left() / threads_, 1, items_));
    if (chunk.size() == 0) return false;
    const auto start = ChunkClock::now();
    try {
      run_(chunk.first, chunk.last);
    } catch (...) {
      cursor_.abandon();
      throw;
    }
    const auto took = ChunkClock::now() - start;
    if (took < aim && chunk.size() == items_) items_ *= 2;
    if (took > 4 * aim && items_ > 1) items_ /= 2;
    // With every core in this loop, the mailbox's own threads may be waiting for one.
    runtime_.switchboard().help();
    return true;
  }

 private:
  Runtime& runtime_;
  Cursor& cursor_;
  unsigned threads_;
  const std::function<void(std::size_t, std::size_t)>& run_;
  std::size_t items_ = 1;
};

class GpuShare {
 public:
  GpuShare(const Device& device, Cursor& cursor,
           const std::function<void(Stream&, std::size_t, std::size_t)>& launch)
      : stream_{Access::own_stream(device)},
        cursor_{cursor},
        launch_{launch},
        lanes_{std::size_t{device.capabilities().compute_units} *
               device.capabilities().threads_per_unit} {}

  /// Launches the next chunk if the last has ended. Never blocks.
  void feed() {
    if (retired_ || !Access::stream_state(stream_).timeline().idle()) return;
    const Chunk chunk = cursor_.claim(next_size());
    retired_ = chunk.size() == 0;
    if (retired_) return;
    launched_ = ChunkClock::now();
    launch_(stream_, chunk.first, chunk.last);
    running_ = chunk.size();
    items_ += running_;
  }

  std::size_t finish() {
    stream_.wait();
    return items_;
  }

 private:
  std::size_t next_size() {
    const std::size_t left = cursor_.left();
    if (items_ == 0) return std::min(std::max<std::size_t>(lanes_ / 8, 64), left / 16);
    const auto now = ChunkClock::now();
    const Seconds took = now - launched_;
    shortest_ = std::min(shortest_, took);
    const double gpu_speed = double(running_) / took.count();
    const double cpu_speed = double(cursor_.claimed() - items_) / Seconds{now - start_}.count();
    // No chunk is quicker than a launch, and by then the CPU may have finished.
    if (double(left) < cpu_speed * shortest_.count()) return 0;
    const double fair = double(left) * gpu_speed / (gpu_speed + cpu_speed);
    double size = std::max(fair / 2, std::min(fair, gpu_speed * shortest_.count()));
    // A brief chunk has shown the device's latency, not its speed.
    if (took < std::chrono::microseconds{200}) {
      size = std::max(size, std::min(4.0 * double(running_), double(left) / 8));
    }
    return static_cast<std::size_t>(std::min(size, 16.0 * double(running_)));
  }

  Stream stream_;
  Cursor& cursor_;
  const std::function<void(Stream&, std::size_t, std::size_t)>& launch_;
  std::size_t lanes_;
  ChunkClock::time_point start_ = ChunkClock::now();
  ChunkClock::time_point launched_;
  Seconds shortest_ = Seconds::max();
  std::size_t running_ = 0;
  std::size_t items_ = 0;
  bool retired_ = false;
};

}  // namespace

Split share_chunks(const Device& device, std::size_t count, bool is_for_device_alone,
                   const std::function<void(std::size_t, std::size_t)>& on_cpu,
                   const std::function<void(Stream&, std::size_t, std::size_t)>& on_gpu) {
  if (!is_for_device_alone || count == 0) return parallel_chunks(device, count, on_cpu, on_gpu);
  Stream stream = Access::own_stream(device);
  on_gpu(stream, 0, count);
  stream.wait();
  return {0, count};
}

}  // namespace tandem::detail

namespace tandem {

Split parallel_chunks(const Device& device, std::size_t count,
                      const std::function<void(std::size_t, std::size_t)>& on_cpu,
                      const std::function<void(Stream&, std::size_t, std::size_t)>& on_gpu) {
  using namespace detail;
  const Uncaptured uncaptured;
  Runtime& runtime = *Access::runtime(device);
  const Waiter failures{runtime};
  const auto threads = static_cast<unsigned>(tbb::this_task_arena::max_concurrency());
  Cursor cursor{count};
  GpuShare gpu{device, cursor, on_gpu};
  gpu.feed();

  // Isolated, or cancelling an enclosing group would skip indices without a word.
  tbb::task_group_context context{tbb::task_group_context::isolated};
  tbb::task_group workers{context};
  for (unsigned t = 1; t < std::min<std::size_t>(threads, count); ++t) {
    workers.run([&] {
      for (CpuShare cpu{runtime, cursor, threads, on_cpu}; cpu.run_chunk();) {
      }
    });
  }
  workers.run_and_wait([&] {
    try {
      for (CpuShare cpu{runtime, cursor, threads, on_cpu}; cpu.run_chunk(); gpu.feed()) {
        failures.check();
      }
    } catch (...) {
      cursor.abandon();
      throw;
    }
  });
  const std::size_t gpu_items = gpu.finish();
  return {count - gpu_items, gpu_items};
}

}  // namespace tandem
