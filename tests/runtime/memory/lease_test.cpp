// A lease ends only when no kernel can use it, and concerns nobody else's.

#include <tandem/callback.hpp>
#include <tandem/heap.hpp>
#include <tandem/queue.hpp>

#include "gate.hpp"
#include "support/devices.hpp"

#include <atomic>
#include <optional>
#include <thread>
#include <vector>

namespace {

using namespace tandem;
using namespace std::chrono_literals;
using testing_support::AddAroundGate;
using testing_support::AddToWord;
using testing_support::CopyWord;
using testing_support::Gate;

struct DoNothing {
  TANDEM_KERNEL void operator()(std::size_t) const {}
};

MEMORY_TEST(LateKernel, KeepsTheCpuOffAndThenLosesNothing) {
  if (options.sharing != Sharing::phased) GTEST_SKIP() << "only phased memory can refuse the CPU";
  Heap heap{device, options};
  std::uint64_t* words = heap.make_array<std::uint64_t>(16).data();
  std::optional<std::pmr::vector<int>> unwound{std::in_place, 100, &heap};
  Stream stream{device};
  Gate gate{device};
  Lease lease = heap.lend(writable);
  stream.for_each_async(1, AddAroundGate{lease.view(), words, gate.view()});
  gate.await_arrival();
  device.set_deadline(20ms);
  EXPECT_THROW(lease.end(), Timeout);

  EXPECT_ERROR(UsageError, "may still use it", heap.edit(words));
  EXPECT_ERROR(UsageError, "may still use it", static_cast<void>(heap.make<int>()));
  EXPECT_ERROR(UsageError, "may still use it", static_cast<void>(heap.lend(read_only)));
  EXPECT_THROW(heap.wait(), Timeout);
  const std::size_t allocated = heap.statistics().allocated;
  unwound.reset();
  EXPECT_EQ(heap.statistics().allocated, allocated);

  device.set_deadline(20s);
  gate.open();
  EXPECT_NO_THROW(stream.wait()) << "the lease's deadline stops no kernel";
  heap.edit(words + 1) = 7;
  EXPECT_EQ(words[0] + words[1] + words[8], 9U);
  EXPECT_LT(heap.statistics().allocated, allocated);
}

DEVICE_TEST(LateKernel, OfABlockingCallThatWasCancelledStillHoldsTheLease) {
  Heap heap{device, {.sharing = Sharing::phased, .placement = Placement::mirror}};
  const std::uint64_t* words = heap.make_array<std::uint64_t>(16).data();
  Gate gate{device};
  Lease lease = heap.lend(writable);
  {
    const std::jthread canceller{[&] { gate.await_arrival(), device.cancel(); }};
    EXPECT_THROW(device.for_each(1, AddAroundGate{lease.view(), words, gate.view()}), Cancelled);
  }
  device.set_deadline(20ms);
  EXPECT_THROW(lease.end(), Cancelled);
  EXPECT_THROW(heap.edit(words), UsageError);
  device.set_deadline(20s);
  gate.open();
  heap.wait();
  EXPECT_EQ(words[0] + words[8], 2U);
}

struct GatedTask {
  AddAroundGate kernel;
  TANDEM_KERNEL void operator()(const Packet&) const { kernel(0); }
};

DEVICE_TEST(LateKernel, OfAQueueThatWasCancelledStillHoldsTheLease) {
  Heap heap{device, {.sharing = Sharing::phased, .placement = Placement::mirror}};
  const std::uint64_t* words = heap.make_array<std::uint64_t>(16).data();
  Gate gate{device};
  Lease lease = heap.lend(writable);
  const GpuQueue queue{device, GatedTask{{lease.view(), words, gate.view()}}};
  queue.submit({});
  gate.await_arrival();
  device.cancel();
  device.set_deadline(20ms);
  EXPECT_THROW(lease.end(), Cancelled);
  device.set_deadline(20s);
  gate.open();
  heap.wait();
  EXPECT_EQ(words[0] + words[8], 2U);
}

MEMORY_TEST(LateKernel, InAQueueHoldsUpNoLeaseOfAnotherHeap) {
  Heap busy{device, Sharing::live};
  Gate gate{device};
  const GpuQueue queue{
      device, GatedTask{{busy.view(), busy.make_array<std::uint64_t>(9).data(), gate.view()}}};
  Heap heap{device, options};
  const std::uint64_t* word = heap.make<std::uint64_t>(1U);
  const Signal ended{device, 1};
  queue.submit({.completion = ended.handle()});
  gate.await_arrival();
  {
    const Lease lease = heap.lend(writable);
    device.for_each(1, AddToWord{lease.view(), word});
  }
  EXPECT_EQ(*word, 2U);
  EXPECT_EQ(ended.load(), 1) << "the lease waited for the task to give up";
  gate.open();
  ended.wait(Condition::equal, 0);
}

DEVICE_TEST(LateKernel, KeepsARegionsDestructorWaiting) {
  for (const MemoryOptions& options :
       {MemoryOptions{.sharing = Sharing::live},
        MemoryOptions{.sharing = Sharing::phased, .placement = Placement::mirror}}) {
    // Live memory cannot be adopted where the device sees it at another address.
    if (options.sharing == Sharing::live && !device.capabilities().grows_in_place) continue;
    std::vector<std::uint64_t> words(16);
    Stream stream{device};
    Gate gate{device};
    std::optional<Region> region{std::in_place, device, std::as_writable_bytes(std::span{words}),
                                 options};
    Lease lease = region->lend(writable);
    stream.for_each_async(1, AddAroundGate{lease.view(), words.data(), gate.view()});
    gate.await_arrival();
    device.set_deadline(10ms);
    EXPECT_THROW(lease.end(), Timeout);
    // Longer than any other wait gives a kernel that has been told to stop.
    const std::jthread opener{[&] { std::this_thread::sleep_for(2300ms), gate.open(); }};
    region.reset();
    EXPECT_EQ(words[0] + words[8], 2U);
    device.set_deadline(20s);
  }
}

DEVICE_TEST(LeaseAlone, WaitsForNoWorkQueuedAfterItsEnd) {
  Heap heap{device};
  Stream stream{device};
  Gate before{device};
  Gate after{device};
  Lease lease = heap.lend(read_only);
  stream.for_each_async(1, before.view());
  // The end has begun to wait once its thread has used some processor time.
  std::atomic<bool> ending{false};
  std::jthread ender{[&] {
    ending = true;
    EXPECT_NO_THROW(lease.end());
  }};
  clockid_t clock{};
  ASSERT_EQ(pthread_getcpuclockid(ender.native_handle(), &clock), 0);
  const auto used = [&] {
    timespec time{};
    clock_gettime(clock, &time);
    return 1s * time.tv_sec + 1ns * time.tv_nsec;
  };
  while (!ending) std::this_thread::yield();
  for (const auto start = used(); used() - start < 3ms;) std::this_thread::sleep_for(1ms);
  stream.for_each_async(1, after.view());
  before.open();
  ender.join();
  EXPECT_FALSE(stream.done());
}

DEVICE_TEST(LeaseAlone, IgnoresAnotherThreadsBlockingCall) {
  Heap heap{device};
  Gate gate{device};
  const std::jthread other{[&] { EXPECT_NO_THROW(device.for_each(1, gate.view())); }};
  gate.await_arrival();
  EXPECT_NO_THROW(heap.lend(writable).end());
  gate.open();
}

DEVICE_TEST(LeaseAlone, DoesNotRepeatAnErrorFromBeforeIt) {
  Heap heap{device};
  Stream never_waited_for{device};
  never_waited_for.for_each_async(1, DoNothing{});
  const Callback<void()> failing{device, [] { throw std::logic_error{"handled"}; }};
  const auto call = failing.view();
  const auto fail = [=] TANDEM_KERNEL(std::size_t) { call(); };
  EXPECT_THROW(device.for_each(1, fail), std::logic_error);
  for (int round = 0; round < 2; ++round) {
    Lease lease = heap.lend(writable);
    never_waited_for.for_each_async(1, DoNothing{});
    EXPECT_NO_THROW(lease.end());
  }
  const Signal never{device, 1};
  device.set_deadline(20ms);
  EXPECT_THROW(never.wait(Condition::equal, 0), Timeout);
}

DEVICE_TEST(LeaseAlone, ACancelIsForgottenThoughTheDeviceIsNeverIdle) {
  Stream first{device};
  Stream second{device};
  Gate before{device};
  Gate after{device};
  first.for_each_async(1, before.view());
  device.cancel();
  second.for_each_async(1, after.view());
  EXPECT_THROW(device.for_each(1, DoNothing{}), Cancelled);
  before.open();
  EXPECT_THROW(first.wait(), Cancelled);
  EXPECT_NO_THROW(device.for_each(1, DoNothing{}));
  EXPECT_FALSE(second.done());
}

MEMORY_TEST(BoundLease, NeitherBlocksNorWaitsForAnotherStream) {
  Heap held{device, options};
  Heap moving{device, options};
  std::uint64_t* held_words = held.make_array<std::uint64_t>(16).data();
  std::uint64_t* word = moving.make<std::uint64_t>(1U);
  Stream first{device};
  Stream second{device};
  Gate gate{device};
  {
    const Lease lease = held.lend(writable, first);
    first.for_each_async(1, AddAroundGate{lease.view(), held_words, gate.view()});
  }
  gate.await_arrival();
  for (std::uint64_t round = 1; round <= 3; ++round) {
    {
      const Lease lease = moving.lend(writable, second);
      second.for_each_async(1, AddToWord{lease.view(), word});
    }
    second.wait();
    EXPECT_EQ(*word, 11 * round - 9);
    moving.edit(word) += 10;
  }
  EXPECT_FALSE(first.done());
  gate.open();
  first.wait();
  EXPECT_EQ(held_words[0] + held_words[8], 2U);
}

MEMORY_TEST(BoundLease, FollowsTheLastOneFromAnyStream) {
  if (options.sharing == Sharing::live) GTEST_SKIP() << "a lease orders nothing on live memory";
  Heap heap{device, options};
  std::uint64_t* word = heap.make<std::uint64_t>(0U);
  Array<std::uint64_t> seen{device, 2};
  Stream streams[] = {Stream{device}, Stream{device}, Stream{device}};
  Gate gate{device};
  streams[0].for_each_async(1, gate.view());
  for (int round = 0; round < 6; ++round) {
    Stream& stream = streams[round / 2 % 2];
    const Lease lease = heap.lend(writable, stream);
    stream.for_each_async(1, AddToWord{lease.view(), word});
  }
  {
    const Lease lease = heap.lend(read_only, streams[1]);
    const Lease joined = heap.lend(read_only, streams[2]);
    streams[2].for_each_async(1, CopyWord{joined.view(), word, seen.view()});
  }
  EXPECT_FALSE(streams[2].done());
  gate.open();
  EXPECT_EQ(heap.edit(word), 6U) << "edit waits by itself";
  EXPECT_EQ(seen[0], 6U);
}

DEVICE_TEST(BoundLease, IsCheckedLikeAnyOtherAndMayOutliveItsStream) {
  for (const bool check : {false, true}) {
    Heap heap{device, {.sharing = Sharing::phased, .placement = Placement::mirror, .check = check}};
    const std::uint64_t* word = heap.make<std::uint64_t>(0U);
    std::optional<Stream> stream{device};
    Lease lease = heap.lend(writable, {.spare_bytes = 100, .stream = &*stream});
    stream->for_each_async(1, AddToWord{lease.view(), word});
    stream.reset();
    lease.end();
    heap.wait();
    EXPECT_EQ(*word, 1U);
  }
}

DEVICE_TEST(LeaseOptions, ThatCannotBeHonouredAreRefused) {
  Heap heap{device, Sharing::phased};
  Stream elsewhere{Device::open("host")};
  EXPECT_ERROR(UsageError, "another device", static_cast<void>(heap.lend(writable, elsewhere)));
  EXPECT_ERROR(UsageError, "read-only", static_cast<void>(heap.lend(writable, {.in_place = true})));
  const Lease lease = heap.lend(writable, {});
  EXPECT_ERROR(UsageError, "while it is lent", heap.wait());
}

}  // namespace
