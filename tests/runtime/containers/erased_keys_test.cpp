// An ordered map never compares a key that it has erased.

#include <tandem/array.hpp>
#include <tandem/heap_view.hpp>

#include "runtime/containers/support.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <random>
#include <set>
#include <thread>

namespace {
namespace erased_keys {

using namespace tandem;
using namespace container_tests;

struct Item {
  Word rank;
  Word is_dead;
};

/// It has padding. A wide one leaves room for only four in a node.
template <std::size_t width>
struct Handle {
  const Item* item;
  char filler[width];
};

using Narrow = Handle<1>;
using Wide = Handle<49>;

/// Raises `alarm` if it is shown a dead item.
struct ByRank {
  Word* alarm;

  template <class Key>
  TANDEM_KERNEL bool operator()(const View& heap, const Key& a, const Key& b) const {
    if (heap[a.item].is_dead != 0 || heap[b.item].is_dead != 0) *alarm = 1;
    return heap[a.item].rank < heap[b.item].rank;
  }
};

template <class Key>
struct Fixture {
  Fixture(const Device& device, const MemoryOptions& options, std::size_t count)
      : heap{device, checking(options)}, alarm{device, 1}, map{heap, ByRank{alarm.data()}} {
    reserve_if_sanitized(heap);
    for (Word rank = 0; rank < count; ++rank) {
      items.push_back(heap.make<Item>(rank, Word{0}));
      map.insert(key(rank), rank);
    }
  }
  ~Fixture() { EXPECT_EQ(alarm[0], 0U) << "an erased key was compared"; }

  Key key(Word rank) const { return {items[rank]}; }
  void bury(Word rank) { heap.edit(items[rank]).is_dead = 1; }

  void erase(Word rank) {
    EXPECT_TRUE(map.erase(key(rank)));
    bury(rank);
  }

  void expect_the_living() const {
    std::vector<Word> living;
    for (const Item* item : items) {
      if (item->is_dead != 0) continue;
      living.push_back(item->rank);
      ASSERT_EQ(map.find({item}), item->rank);
    }
    EXPECT_EQ(map.size(), living.size());
    EXPECT_TRUE(std::ranges::equal(map, living, {}, &Entry<Key, Word>::value));
  }

  Heap heap;
  Array<Word> alarm;
  OrderedMap<Key, Word, ByRank> map;
  std::vector<Item*> items;
};

template <class Key>
void match_a_model(const Device& device) {
  constexpr Word count = 600;
  Fixture<Key> fixture{device, live_options, count};
  std::set<Word> model;
  for (Word rank = 0; rank < count; ++rank) model.insert(rank);
  std::mt19937_64 random{5};
  for (int i = 0; i < 6000; ++i) {
    const Word rank = random() % count;
    const bool shrinks = i / 1500 % 2 == 0;
    if (model.contains(rank) && (shrinks || i % 4 == 0)) {
      fixture.erase(rank);
      model.erase(rank);
    } else if (!model.contains(rank) && !shrinks) {
      fixture.items[rank] = fixture.heap.template make<Item>(rank, Word{0});
      ASSERT_TRUE(fixture.map.insert(fixture.key(rank), rank));
      model.insert(rank);
    }
    const Item sought{random() % count, 0};
    const auto found = fixture.map.lower_bound({&sought});
    const auto expected = model.lower_bound(sought.rank);
    ASSERT_EQ(found ? found->value : count, expected != model.end() ? *expected : count);
  }
  fixture.expect_the_living();
}

DEVICE_TEST(ErasedKeys, SingleOperationsMatchAModel) {
  match_a_model<Narrow>(device);
  match_a_model<Wide>(device);
}

MEMORY_TEST(ErasedKeys, BulkCallsForgetThemOnEachSide) {
  constexpr Word count = 900;
  Fixture<Wide> fixture{device, options, count};
  Array<Wide> keys{device, count / 4};
  Word round = 0;
  for (const On side : writing_sides(fixture.heap)) {
    // Runs of five empty whole leaves.
    const auto rank_at = [&](Word i) { return i / 5 * 20 + round * 5 + i % 5; };
    for (Word i = 0; i < keys.size(); ++i) keys[i] = fixture.key(rank_at(i));
    fixture.map.erase(keys.view(), side);
    for (Word i = 0; i < keys.size(); ++i) fixture.bury(rank_at(i));
    fixture.expect_the_living();
    ++round;
  }
}

DEVICE_TEST(ErasedKeys, AFullHeapIsNoObstacle) {
  constexpr Word count = 500;
  Fixture<Wide> fixture{device, {.sharing = Sharing::live, .capacity = 1 << 20}, count};
  // The iterator's pin keeps the nodes that die from making room.
  auto held = fixture.map.begin();
  reclaim(fixture.heap);
  for (std::size_t bytes = 1024; bytes >= 64; bytes -= 64) {
    EXPECT_THROW(for (;;)(void) fixture.heap.allocate(bytes, 64), OutOfMemory);
  }
  for (Word i = 0; i < count; ++i) {
    fixture.erase(i * 7 % count);
    if (i % 50 == 0) fixture.expect_the_living();
  }
  held = {};
  for (Word rank = 0; rank < count / 4; ++rank) {
    fixture.items[rank]->is_dead = 0;
    fixture.map.insert(fixture.key(rank), rank);
  }
  fixture.expect_the_living();
}

DEVICE_TEST(ErasedKeys, MemoryFollowsTheNumberOfEntries) {
  constexpr Word count = 5000;
  Fixture<Narrow> fixture{device, live_options, count};
  reclaim(fixture.heap);
  const auto node_bytes = [&] {
    return fixture.heap.statistics().allocated - count * sizeof(Item);
  };
  const std::size_t full = node_bytes();
  for (Word rank = 0; rank < count; ++rank) {
    if (rank % 20 != 19) fixture.erase(rank);
  }
  reclaim(fixture.heap);
  EXPECT_LT(node_bytes(), full / 6);
}

DEVICE_TEST(ErasedKeys, ALoopMayFreeTheEntryThatItIsAtAndTheNext) {
  constexpr Word count = 600;
  for (const bool scans : {false, true}) {
    Fixture<Wide> fixture{device, live_options, count};
    Word next = 0;
    const auto visit = [&](const Wide&, Word rank) {
      EXPECT_EQ(rank, next++);
      if (rank % 3 != 0) fixture.erase(rank);
      if (rank % 3 == 1) fixture.erase(next++);
    };
    if (scans) {
      const Item end{count, 0};
      fixture.map.scan(fixture.key(0), {&end}, visit);
    } else {
      for (const auto& [key, rank] : fixture.map) visit(key, rank);
    }
    EXPECT_EQ(next, count);
    fixture.expect_the_living();
  }
}

WAVE_TEST(ErasedKeys, AKernelsScanMayEraseWhatItMeets) {
  constexpr Word count = 100;
  Fixture<Wide> fixture{device, live_options, count + 1};
  const auto map = fixture.map.view();
  const Wide from = fixture.key(0);
  const Wide to = fixture.key(count);
  const View heap = HeapView{fixture.heap};
  device.for_each(1, [=] TANDEM_KERNEL(std::size_t) {
    map.scan(from, to, [&](const Wide& key, Word rank) {
      if (rank % 4 == 0 || !map.erase(key).was_present) return;
      heap.edit(const_cast<Item*>(key.item)).is_dead = 1;
    });
  });
  EXPECT_EQ(fixture.map.size(), count / 4 + 1);
  fixture.expect_the_living();
}

/// Runs another operation in the middle of one, as a second thread might.
struct Interruption {
  int comparisons_left = 0;
  std::function<void()> action;
};

struct InterruptedLess {
  Interruption* interruption;

  TANDEM_KERNEL bool operator()(Word a, Word b) const {
#if !defined(TANDEM_DETAIL_GPU_CODE)
    if (--interruption->comparisons_left == 0) interruption->action();
#endif
    return a < b;
  }
};

TEST(ErasedKeysOnTheCpu, AnInsertionNoticesThatADividerHasMovedBehindIt) {
  using Value = std::array<Word, 8>;
  constexpr Word end = 800;
  Heap heap{Device::open("host"), Sharing::live};
  Interruption interruption;
  for (int comparisons = 1; comparisons < 12; ++comparisons) {
    OrderedMap<Word, Value, InterruptedLess> map{heap, {&interruption}};
    for (Word key = 0; key < end; key += 2) map.insert(key, {});
    for (Word key = 0; key < end; key += 2) {
      interruption = {comparisons, [&] { map.erase(key); }};
      map.insert(key + 1, {});
      interruption = {};
      ASSERT_TRUE(map.contains(key + 1));
    }
  }
}

/// Replaces the item of a rank that only the caller changes. Freed items are soon used for other
/// ranks, so comparing one would lose entries. False if anything is amiss.
template <class Map>
TANDEM_KERNEL bool renew(const Map& map, const HeapView& heap, Item*& item, Word rank) {
  if (!map.erase({item}).was_present || map.contains({item})) return false;
  heap.retire(item);
  item = heap.make(Item{rank, 0}).value;
  return !map.insert({item}, rank).was_present && map.find({item}) == rank;
}

WAVE_TEST(ErasedKeys, BothSidesEraseAndRetireAtOnce) {
  // Of every four ranks, a kernel renews one, two threads one each, and one stays.
  const Word lanes = lanes_for(device) / 20;
  Fixture<Wide> fixture{device, live_options, 4 * lanes};
  const auto map = fixture.map.view();
  const HeapView heap{fixture.heap};
  Array<Item*> items{device, fixture.items};
  const auto item = items.view();
  Array<Word> faults{device, items.size()};
  const auto fault = faults.view();
  const auto work = [=] TANDEM_KERNEL(Word rank) {
    const Word kept = rank / 4 * 4 + 3;
    fault[rank] += renew(map, heap, item[rank], rank) ? 0 : 1;
    fault[rank] += map.find({item[kept]}) == kept ? 0 : 1;
    Word met = 0;
    const Word last = kept + 8 < item.size() ? kept + 8 : kept;
    map.scan({item[kept]}, {item[last]}, [&](const Wide&, Word value) { met += value % 4 / 3; });
    fault[rank] += met == (last - kept) / 4 ? 0 : 1;
  };
  {
    const auto run = [&](const std::stop_token& stop, Word own) {
      for (Word i = 0; i < 3000 || !stop.stop_requested(); ++i) work(i % lanes * 4 + own);
    };
    const std::jthread first{run, 1};
    const std::jthread second{run, 2};
    for (int round = 0; round < 4; ++round) {
      device.for_each(lanes, [=] TANDEM_KERNEL(std::size_t i) { work(4 * i); });
    }
  }
  EXPECT_EQ(std::accumulate(faults.begin(), faults.end(), Word{0}), 0U);
  fixture.items.assign(items.begin(), items.end());
  fixture.expect_the_living();
}

}  // namespace erased_keys
}  // namespace
