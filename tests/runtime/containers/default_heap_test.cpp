// Containers and kernels' allocation in a heap with default options, and with no lease.

#include <tandem/hash_map.hpp>
#include <tandem/heap_view.hpp>
#include <tandem/ordered_map.hpp>

#include "runtime/memory/words.hpp"
#include "support/devices.hpp"

#include <chrono>
#include <thread>

namespace default_heap_testing {
namespace {

using namespace tandem;
using testing_support::AroundGate;
using testing_support::Gate;
using testing_support::mebibyte;
using testing_support::Word;

template <class MapView>
struct InsertFrom {
  MapView map;
  Word first;
  TANDEM_KERNEL void operator()(std::size_t i) const {
    static_cast<void>(map.insert(first + i, i));
  }
};
using InsertHashed = InsertFrom<HashMapView<Word, Word>>;

template <class Map>
void grow_from_a_kernel(const Device& device) {
  const std::size_t count = testing_support::at_full_size(device) ? 2'000'000 : 70'000;
  Heap heap{device};
  Map map{heap};
  for (Word round = 0; round < 2; ++round) {
    device.for_each(count, InsertFrom<decltype(map.view())>{map.view(), round * count});
    EXPECT_EQ(map.size(), (round + 1) * count);
    EXPECT_EQ(map.find(round * count + 7), 7U);
  }
  EXPECT_GT(heap.statistics().used, 2 * mebibyte);
}

DEVICE_TEST(DefaultHeap, GrowsForAKernelsInsertions) {
  grow_from_a_kernel<HashMap<Word, Word>>(device);
  grow_from_a_kernel<OrderedMap<Word, Word>>(device);
}

DEVICE_TEST(DefaultHeap, AContainersCallsWaitForTheKernelsThatUseIt) {
  Heap heap{device};
  HashMap<Word, Word> map{heap};
  Stream stream{device};
  Gate gate{device};
  stream.for_each_async(1, AroundGate<InsertHashed>{{map.view(), 1}, gate.view(), {map.view(), 2}});
  gate.await_arrival();
  device.set_deadline(std::chrono::milliseconds{20});
  EXPECT_THROW(map.insert(3, 0), Timeout);
  EXPECT_THROW(static_cast<void>(map.size()), Timeout);
  device.set_deadline(std::chrono::seconds{20});
  gate.open();
  map.insert(3, 0);
  EXPECT_EQ(map.size(), 3U);
}

DEVICE_TEST(DefaultHeap, AThreadAndKernelsInsertIntoOneMap) {
  constexpr Word per_launch = 200;
  Heap heap{device};
  HashMap<Word, Word> map{heap};
  Word by_thread = 0;
  std::jthread other{[&](const std::stop_token& stop) {
    while (!stop.stop_requested() && by_thread < 200'000) map.insert(~by_thread++, 0);
  }};
  for (Word round = 0; round < 20; ++round) {
    device.for_each(per_launch, InsertHashed{map.view(), round * per_launch});
  }
  other = {};
  EXPECT_EQ(map.size(), by_thread + 20 * per_launch);
  EXPECT_EQ(Word(std::distance(map.begin(), map.end())), map.size());
}

struct MakeOne {
  HeapView heap;
  ArrayView<Word*> made;
  TANDEM_KERNEL void operator()(std::size_t) const {
    for (int round = 0; round < 3000; ++round) heap.free(heap.allocate(4096).value);
    made[0] = heap.make(Word{0}).value;
  }
};

DEVICE_TEST(DefaultHeap, AKernelReusesItsOwnBlocksButNotWhatTheCpuHasJustFreed) {
  Heap heap{device};
  const HeapView view{heap};
  Array<Word*> made{device, 1};
  Stream stream{device};
  Gate gate{device};
  static_cast<void>(heap.make<Word>());
  stream.for_each_async(1, gate.view());
  stream.for_each_async(1, MakeOne{view, made.view()});
  heap.destroy(heap.make<Word>(9U));
  gate.open();
  stream.wait();
  EXPECT_EQ(*made[0], 0U);
  EXPECT_LT(heap.statistics().used, mebibyte);
}

}  // namespace
}  // namespace default_heap_testing
