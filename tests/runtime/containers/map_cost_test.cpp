// Uses of the maps that must take linear work. Work is counted in calls of the maps' functors.

#include "runtime/containers/support.hpp"

#include <algorithm>
#include <vector>

namespace {

using namespace tandem;
using namespace container_tests;

/// A search compares about one key in seven of those that it passes.
struct CountingEqual {
  Word* calls;
  TANDEM_KERNEL bool operator()(Word a, Word b) const { return ++*calls, a == b; }
};

struct CountingLess {
  Word* calls;
  TANDEM_KERNEL bool operator()(Word a, Word b) const { return ++*calls, a < b; }
};

using CountingHashMap = HashMap<Word, Word, Hash<Word>, CountingEqual>;

template <class Map>
Word fill_until_refused(Map& map) {
  Word key = 0;
  const auto insert_for_ever = [&] {
    while (map.insert(key, key)) ++key;
  };
  EXPECT_THROW(insert_for_ever(), OutOfMemory);
  return key;
}

TEST(MapCosts, CopyingAHashMapIsLinear) {
  Heap heap{Device::open("host"), Sharing::live};
  for (const Word size : {6000, 20'000, 49'000}) {
    for (const Word expected : {Word{0}, size / 7, size}) {
      Word calls = 0;
      CountingHashMap from{heap, expected, {}, {&calls}};
      CountingHashMap to{heap, expected / 3, {}, {&calls}};
      for (Word key = 0; key < size; ++key) from.insert(key, key);
      calls = 0;
      for (const auto& [key, value] : from) to.insert(key, value);
      EXPECT_EQ(to.size(), size);
      EXPECT_LT(calls, 3 * size) << size << " entries, " << expected << " expected";
    }
  }
}

TEST(MapCosts, RefillingAHashMapWithItsOwnEntriesIsLinear) {
  constexpr Word size = 36'000;
  Heap heap{Device::open("host"), Sharing::live};
  Word calls = 0;
  CountingHashMap map{heap, 0, {}, {&calls}};
  std::vector<Entry<Word, Word>> entries;
  for (const Word first : {Word{0}, size}) {
    for (Word key = first; key < first + size; ++key) map.insert(key, key);
    entries.insert(entries.end(), map.begin(), map.end());
    map.clear();
  }
  calls = 0;
  for (const auto& [key, value] : entries) map.insert(key, value);
  EXPECT_EQ(map.size(), 2 * size);
  EXPECT_LT(calls, 3 * entries.size());
}

/// Does what `begin` does, to see how far that looks.
class WatchedHashMap : public WordHashMap {
 public:
  using WordHashMap::WordHashMap;

  auto first() { return structure().first(*heap().cpu(false), bookmark_); }

 private:
  std::atomic<Word> bookmark_{0};
};

TEST(MapCosts, DrainingAHashMapPassesEachBucketOnce) {
  constexpr Word size = 10'000;
  Heap heap{Device::open("host"), Sharing::live};
  WatchedHashMap map{heap, size};
  for (Word key = 0; key < size; ++key) map.insert(key, key);
  Word passed = 0;
  while (!map.empty()) {
    const auto cursor = map.first();
    passed += cursor.buckets_passed();
    ASSERT_EQ(map.begin()->key, cursor.answer.entry.key);
    ASSERT_TRUE(map.erase(cursor.answer.entry.key));
  }
  EXPECT_LE(passed, size / 4);

  // A walk goes on from there, and comes round to the buckets behind it.
  for (Word key = 0; key < size; ++key) map.insert(key, key);
  EXPECT_EQ(map.begin()->key, map.first().answer.entry.key);
  EXPECT_EQ(Word(std::distance(map.begin(), map.end())), size);
}

TEST(MapCosts, DrainingAnOrderedMapIsQuickEvenInAFullHeap) {
  Heap heap{Device::open("host"), {.sharing = Sharing::live, .capacity = 512 << 10}};
  Word calls = 0;
  OrderedMap<Word, Word, CountingLess> map{heap, {&calls}};
  const Word size = fill_until_refused(map);
  calls = 0;
  while (!map.empty()) ASSERT_TRUE(map.erase(map.begin()->key));
  EXPECT_LT(calls, 100 * size);
}

TEST(MapCosts, AHashMapThatCannotGrowStaysQuick) {
  Heap heap{Device::open("host"), {.sharing = Sharing::live, .capacity = 512 << 10}};
  Word calls = 0;
  CountingHashMap map{heap, 0, {}, {&calls}};
  const Word size = fill_until_refused(map);
  EXPECT_GE(size, map.capacity());
  EXPECT_LT(size, map.capacity() + map.capacity() / 10);

  // Two keys are offered for each that goes, so the map stays as full as it can be made.
  calls = 0;
  const Word rounds = 3 * size;
  for (Word round = 0; round < rounds; ++round) {
    map.erase(round);
    for (const Word key : {size + 2 * round, size + 2 * round + 1}) {
      static_cast<void>(testing_support::message_of<OutOfMemory>([&] { map.insert(key, key); }));
    }
  }
  EXPECT_LT(calls, 10 * rounds);
}

}  // namespace
