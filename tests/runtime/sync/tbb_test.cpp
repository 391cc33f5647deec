// What runs on oneTBB: queues into it, and cooperative loops.

#include <tandem/array.hpp>
#include <tandem/parallel.hpp>
#include <tandem/queue.hpp>

#include "support/devices.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <stdexcept>

namespace {

using namespace tandem;

WAVE_TEST(CpuQueues, AKernelSubmitsAndWaitsForTheResults) {
  constexpr std::size_t lanes = 150;
  const CpuQueue queue{device,
                       [](const Packet& packet) {
                         *static_cast<std::uint64_t*>(packet.result) = 2 * packet.arguments[0];
                       },
                       {.capacity = 32}};
  Array<std::uint64_t> results{device, lanes + 1};
  const Signal left{device, lanes};
  const auto view = queue.view();
  const auto signal = left.view();
  const auto out = results.view();
  Stream stream{device};
  stream.for_each_async(lanes, [=] TANDEM_KERNEL(std::size_t i) {
    view.submit({.result = &out[i], .arguments = {i}, .completion = signal.handle()});
  });
  stream.for_each_async(1, [=] TANDEM_KERNEL(std::size_t) {
    signal.wait(Condition::equal, 0);
    for (std::size_t i = 0; i < lanes; ++i) out[lanes] += out[i];
  });
  stream.wait();
  EXPECT_EQ(results[lanes], lanes * (lanes - 1));
}

DEVICE_TEST(CpuQueues, BarriersOrderTasksAcrossQueues) {
  std::atomic<int> early{0};
  Array<int> stages{device, 3};
  const auto out = stages.view();
  const GpuQueue gpu{device, [=] TANDEM_KERNEL(const Packet&) { out[1] = out[0] + 1; }};
  const CpuQueue cpu{device, [&](const Packet& packet) {
                       if (packet.function == 0) ++early;
                       if (packet.function == 1) stages[0] = early;
                       if (packet.function == 2) stages[2] = stages[1] + 1;
                     }};
  const Signal first{device, 1};
  const Signal second{device, 1};
  gpu.barrier_all({first.handle()});
  gpu.submit({.completion = second.handle()});
  for (int i = 0; i < 40; ++i) cpu.submit({.function = 0});
  cpu.barrier_all({});
  cpu.submit({.function = 1, .completion = first.handle()});
  cpu.barrier_all({second.handle()});
  cpu.submit({.function = 2});
  cpu.wait();
  EXPECT_EQ(stages[2], 42);
}

DEVICE_TEST(CpuQueues, AThrowReachesWhoeverWaits) {
  const CpuQueue queue{device, [](const Packet&) { throw std::domain_error{"no"}; }};
  const Signal done{device, 1};
  Array<Status> status{device, 1};
  const auto view = queue.view();
  const auto signal = done.view();
  const auto out = status.view();
  device.for_each(1, [=] TANDEM_KERNEL(std::size_t) {
    view.submit({.completion = signal.handle()});
    out[0] = signal.wait(Condition::equal, 0).status;
  });
  EXPECT_EQ(status[0], Status::failed);
  EXPECT_THROW(queue.wait(), std::domain_error);
  EXPECT_NO_THROW(queue.wait());
}

DEVICE_TEST(CpuQueues, RunWhileEveryWorkerWaitsForTheDevice) {
  const int workers = tbb::this_task_arena::max_concurrency();
  const CpuQueue queue{device, [](const Packet&) {}};
  const Signal missing{device, workers};
  const Signal left{device, workers};
  const auto view = queue.view();
  const auto all_here = missing.view();
  const auto signal = left.view();
  // No kernel submits until every worker is waiting for one.
  const auto kernel = [=] TANDEM_KERNEL(std::size_t) {
    all_here.add(-1);
    all_here.wait(Condition::equal, 0);
    view.submit({.completion = signal.handle()});
    signal.wait(Condition::equal, 0);
  };
  tbb::parallel_for(
      tbb::blocked_range{0, workers, 1}, [&](const auto&) { device.for_each(1, kernel); },
      tbb::simple_partitioner{});
  EXPECT_EQ(left.load(), 0);
}

struct Visit {
  ArrayView<int> visits;
  ArrayView<std::uint64_t> total;
  TANDEM_KERNEL void operator()(std::size_t i) const {
    ++visits[i];
    if (i % 512 == 0) total.atomic(0).fetch_add(1, std::memory_order_relaxed);
  }
};

void expect_each_index_once(const Device& device, std::size_t count) {
  Array<int> visits{device, count};
  Array<std::uint64_t> total{device, 1};
  const Split split = parallel_for(device, count, Visit{visits.view(), total.view()});
  EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), std::ptrdiff_t(count));
  EXPECT_EQ(total[0], (count + 511) / 512);
  EXPECT_EQ(split.cpu_items + split.gpu_items, count);
  EXPECT_TRUE(count < 1000 || (split.cpu_items > 0 && split.gpu_items > 0));
}

WAVE_TEST(Cooperation, EveryIndexRunsOnce) {
  for (const std::size_t count : {0, 1, 17, 300'000}) expect_each_index_once(device, count);
}

DEVICE_TEST(Cooperation, NestsInAUsersArena) {
  for (const int threads : {1, 2}) {
    tbb::task_arena{threads}.execute(
        [&] { tbb::parallel_for(0, 4, [&](int) { expect_each_index_once(device, 20'000); }); });
  }
}

DEVICE_TEST(Cooperation, FinishesThoughAnEnclosingGroupIsCancelled) {
  tbb::task_group group;
  group.run_and_wait([&] {
    group.cancel();
    expect_each_index_once(device, 20'000);
  });
}

WAVE_TEST(Cooperation, Reduces) {
  const auto square = [] TANDEM_KERNEL(std::size_t i) { return std::uint64_t{i} * i; };
  const auto plus = [] TANDEM_KERNEL(std::uint64_t a, std::uint64_t b) { return a + b; };
  for (const std::uint64_t n : {0, 1, 100, 1'000'000}) {
    EXPECT_EQ(parallel_reduce(device, n, std::uint64_t{0}, square, plus).value,
              n * (n - 1) * (2 * n - 1) / 6);
  }
}

DEVICE_TEST(Cooperation, EachSideTakesChunksInItsOwnWay) {
  Array<int> sides{device, 200'000};
  const auto out = sides.view();
  const auto on_gpu = [=] TANDEM_KERNEL(std::size_t i) { out[i] += 2; };
  const Split split = parallel_chunks(
      device, sides.size(),
      [&](std::size_t first, std::size_t last) {
        for (; first < last; ++first) sides[first] += 1;
      },
      [&](Stream& stream, std::size_t first, std::size_t last) {
        stream.for_each_async(first, last, on_gpu);
      });
  EXPECT_EQ(std::count(sides.begin(), sides.end(), 1), std::ptrdiff_t(split.cpu_items));
  EXPECT_EQ(std::count(sides.begin(), sides.end(), 2), std::ptrdiff_t(split.gpu_items));
  EXPECT_EQ(split.cpu_items + split.gpu_items, sides.size());
}

struct ThrowsOnTheCpu {
  TANDEM_KERNEL void operator()(std::size_t) const {}
  void operator()(std::size_t, std::size_t) const { throw std::domain_error{"no"}; }
};

DEVICE_TEST(Cooperation, AThrowStopsTheLoop) {
  EXPECT_THROW(parallel_for(device, std::size_t{1} << 50, ThrowsOnTheCpu{}), std::domain_error);
  expect_each_index_once(device, 5000);
}

}  // namespace
