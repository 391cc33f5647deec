// Bulk calls on a stream, views of a snapshot, and the ways in which `On::both` shares out a batch.

#include <tandem/array.hpp>
#include <tandem/fifo.hpp>

#include "runtime/containers/support.hpp"

#include <algorithm>
#include <numeric>

namespace {

using namespace tandem;
using namespace container_tests;

/// The keys from 0, and room for what is found.
struct Numbers {
  Numbers(const Device& device, std::size_t size)
      : keys{device, size}, values{device, size}, flags{device, size} {
    std::iota(keys.begin(), keys.end(), Word{0});
  }

  Array<Word> keys;
  Array<Word> values;
  Array<bool> flags;
};

struct AddOne {
  ArrayView<Word> words;
  TANDEM_KERNEL void operator()(std::size_t i) const { ++words[i]; }
};

template <class Map>
void queue_calls(const Device& device, const MemoryOptions& options) {
  Heap heap{device, checking(options)};
  reserve_if_sanitized(heap);
  Map map{heap};
  Numbers numbers{device, 1200};
  Numbers first_few{device, 100};
  Stream stream{device};
  stream.for_each_async(numbers.values.size(), AddOne{numbers.values.view()});
  map.insert(numbers.keys.view(), numbers.values.view(), stream);
  map.combine(numbers.keys.view(), numbers.keys.view(), Operation::add, stream);
  map.erase(first_few.keys.view(), stream);
  const Split split =
      map.find(numbers.keys.view(), numbers.values.view(), numbers.flags.view(), stream);
  stream.wait();
  EXPECT_EQ(split.gpu_items, numbers.keys.size());
  for (Word key = 0; key < numbers.keys.size(); ++key) {
    ASSERT_EQ(numbers.flags[key], key >= 100);
    ASSERT_EQ(numbers.values[key], key >= 100 ? key + 1 : 1);
  }
  EXPECT_EQ(map.size(), 1100U);
}

MEMORY_TEST(BulkOnAStream, CallsRunInItsOrder) {
  queue_calls<WordHashMap>(device, options);
  queue_calls<WordOrderedMap>(device, options);

  Heap heap{device, checking(options)};
  Fifo<Word> fifo{heap, 30};
  Numbers pushed{device, 30};
  Numbers popped{device, 40};
  std::ranges::fill(popped.flags, true);
  Stream stream{device};
  fifo.try_push(pushed.keys.view(), pushed.flags.view(), stream);
  fifo.try_pop(popped.values.view(), popped.flags.view(), stream);
  stream.wait();
  EXPECT_EQ(std::ranges::count(popped.flags, true), 30);
  EXPECT_EQ(std::reduce(popped.values.begin(), popped.values.end()), 29U * 30 / 2);
}

/// Holds up its stream until the CPU sets the word, or the deadline passes.
struct AwaitWord {
  ArrayView<Word> word;
  detail::Control* control;

  TANDEM_KERNEL void operator()(std::size_t) const {
    for (detail::Patience patience{control}; word.atomic(0).load() == 0 && patience.wait();) {
    }
  }
};

DEVICE_TEST(BulkOnAStream, CallsReturnBeforeTheyRun) {
  for (const MemoryOptions& options : {live_options, mirror_options}) {
    Heap heap{device, options};
    WordHashMap map{heap, 100};
    Numbers numbers{device, 100};
    Array<Word> go{device, 1};
    Stream stream{device};
    stream.for_each_async(1, AwaitWord{go.view(), detail::HeapHandle{heap}.delegate().control()});
    map.insert(numbers.keys.view(), numbers.keys.view(), stream);
    map.find(numbers.keys.view(), numbers.values.view(), numbers.flags.view(), stream);
    EXPECT_FALSE(stream.done());
    go.view().atomic(0).store(1);
    stream.wait();
    EXPECT_TRUE(std::ranges::equal(numbers.values, numbers.keys));
  }
}

DEVICE_TEST(BulkOnAStream, AFullHeapIsThrownByItsWait) {
  Heap heap{device, {.sharing = Sharing::live, .capacity = 128 << 10}};
  WordOrderedMap map{heap};
  Numbers numbers{device, 10'000};
  Stream stream{device};
  map.insert(numbers.keys.view(), numbers.keys.view(), stream);
  EXPECT_ERROR(OutOfMemory, "No entry was lost", stream.wait());
  EXPECT_GT(map.size(), 1000U);
  EXPECT_EQ(map.size(), Word(std::distance(map.begin(), map.end())));
}

template <class Handle>
struct FindEach {
  Handle map;
  ArrayView<Word> values;

  TANDEM_KERNEL void operator()(std::size_t i) const { values[i] = map.find(i).value_or(0); }
};

/// Each round the CPU replaces every entry, and adds enough to reshape the map.
template <class Map>
void read_behind_the_cpu(const Device& device, const MemoryOptions& options) {
  Heap heap{device, checking(options)};
  Map map{heap};
  Array<Word> values{device, 1000};
  for (Word round = 1, size = 0; round < 4; ++round) {
    const Snapshot snapshot = heap.snapshot();
    const Word old_size = std::exchange(size, 4 * size + 100);
    for (Word key = 0; key < old_size; ++key) map.erase(key);
    for (Word key = 0; key < size; ++key) map.insert(key, round);
    const auto view = map.view(snapshot);
    device.for_each(values.size(), FindEach<decltype(map.view(snapshot))>{view, values.view()});
    for (Word key = 0; key < values.size(); ++key) {
      ASSERT_EQ(values[key], key < old_size ? round - 1 : 0);
    }
    EXPECT_EQ(view.find(0), round);
    EXPECT_ERROR(UsageError, "read-only", view.erase(0));
  }
}

MEMORY_TEST(MapSnapshots, KernelsSeeTheMapAsItWas) {
  read_behind_the_cpu<WordHashMap>(device, options);
  read_behind_the_cpu<WordOrderedMap>(device, options);
}

/// Every tenth item erases its key, and the rest look for theirs.
class MixedCall {
 public:
  MixedCall(Heap& heap, std::size_t size)
      : heap_{heap}, map_{heap}, numbers_{heap.device(), size}, actions_{heap.device(), size} {
    for (std::size_t i = 0; i < size; i += 10) actions_[i] = MapAction::erase;
  }

  /// Checks the call, and returns what it sent to a snapshot.
  std::size_t run() {
    const std::size_t size = actions_.size();
    for (Word key = 0; key < size; ++key) map_.insert(key, ~key);
    std::ranges::fill(numbers_.values, 0);
    std::ranges::fill(numbers_.flags, false);
    const std::size_t before = heap_.statistics().sent;
    split = map_.apply(actions_.view(), numbers_.keys.view(), numbers_.values.view(),
                       numbers_.flags.view(), On::both);
    std::size_t wrong = 0;
    for (Word key = 0; key < size; ++key) {
      wrong += !numbers_.flags[key] || numbers_.values[key] != (key % 10 == 0 ? 0 : ~key);
    }
    EXPECT_EQ(wrong, 0U);
    EXPECT_EQ(map_.size(), size / 10 * 9);
    return heap_.statistics().sent - before;
  }

  Split split;

 private:
  Heap& heap_;
  WordHashMap map_;
  Numbers numbers_;
  Array<MapAction> actions_;
};

DEVICE_TEST(BothSides, ALargeBatchIsSharedOutByKind) {
  if (!has_onetbb) GTEST_SKIP() << "it runs on oneTBB";
  for (const MemoryOptions& options : {live_options, checking(tracked_live_options)}) {
    Heap heap{device, options};
    MixedCall call{heap, 20'000};
    for (int round = 0; round < 2; ++round) {
      EXPECT_GT(call.run(), 0U);
      EXPECT_EQ(call.split.cpu_items, 2000U);
      EXPECT_EQ(call.split.gpu_items, 18'000U);
    }
  }
}

DEVICE_TEST(BothSides, NoSnapshotIsTakenWhereItCannotBeOrWouldNotPay) {
  if (!has_onetbb) GTEST_SKIP() << "it runs on oneTBB";
  Heap heap{device, Sharing::live};
  EXPECT_EQ(MixedCall(heap, 1000).run(), 0U);
  MixedCall call{heap, 12'000};
  {
    const Snapshot other = heap.snapshot();
    EXPECT_EQ(call.run(), 0U);
  }
  {
    const Section section = heap.writing();
    EXPECT_EQ(call.run(), 0U);
  }
  if (device.route(Operation::compare_exchange) == Route::native) {
    const Lease for_a_writer = heap.lend(writable);
    EXPECT_EQ(call.run(), 0U);
  }
  EXPECT_GT(call.run(), 0U);
  static_cast<void>(heap.make_array<char>(8 << 20));
  EXPECT_EQ(call.run(), 0U);

  Heap cramped{device, {.sharing = Sharing::live, .device_budget = 4096}};
  EXPECT_EQ(MixedCall(cramped, 12'000).run(), 0U);
}

DEVICE_TEST(BothSides, DelegatedBulkWritesLeaveTheMarksTrue) {
  if (!has_onetbb) GTEST_SKIP() << "it runs on oneTBB";
  if (device.route(Operation::compare_exchange) == Route::native)
    GTEST_SKIP() << "no write is delegated here";
  Heap heap{device, checking(tracked_live_options)};
  WordHashMap map{heap, 100'000};
  Numbers all{device, 10'000};
  Numbers few{device, 10};
  EXPECT_EQ(map.insert(all.keys.view(), all.keys.view(), On::both).gpu_items, 0U);
  map.find(all.keys.view(), all.values.view(), all.flags.view(), On::both);
  const std::size_t sent = heap.statistics().sent;
  map.erase(few.keys.view(), On::gpu);
  map.find(all.keys.view(), all.values.view(), all.flags.view(), On::both);
  EXPECT_EQ(std::ranges::count(all.flags, false), 10);
  EXPECT_GT(heap.statistics().sent, sent);
  EXPECT_LT(heap.statistics().sent, sent + 4096);
}

// The kernel fills the device and waits for the CPU, whose writes wait for the snapshot.
DEVICE_TEST(BothSides, ASnapshotNeedsNoComputeUnitBesideDelegatedWrites) {
  if (device.route(Operation::compare_exchange) == Route::native)
    GTEST_SKIP() << "no write is delegated here";
  Heap heap{device, tracked_live_options};
  Numbers all{device, testing_support::at_full_size(device) ? 2'000'000U : 5'000U};
  WordHashMap map{heap, all.keys.size()};
  heap.snapshot().end();
  Stream writing{device};
  Stream reading{device};
  map.insert(all.keys.view(), all.keys.view(), writing);
  while (!writing.done()) heap.snapshot(reading).end();
  writing.wait();
  const Snapshot snapshot = heap.snapshot();
  device.for_each(all.values.size(),
                  FindEach<decltype(map.view(snapshot))>{map.view(snapshot), all.values.view()});
  EXPECT_TRUE(std::ranges::equal(all.values, all.keys));
}

}  // namespace
