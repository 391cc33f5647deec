// Both maps against the standard library's, and at their limits.

#include <tandem/array.hpp>
#include <tandem/heap_view.hpp>

#include "runtime/containers/support.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <thread>
#include <unordered_map>

namespace {

using namespace tandem;
using namespace container_tests;

template <class Map>
Contents contents_of(const Map& map) {
  Contents contents;
  for (const auto& [key, value] : map) EXPECT_TRUE(contents.emplace(key, value).second);
  EXPECT_EQ(map.size(), contents.size());
  return contents;
}

struct Batch {
  Batch(const Device& device, std::size_t size)
      : actions{device, size}, keys{device, size}, values{device, size}, present{device, size} {}

  /// Key `first + i` gets the value `~key`.
  Batch& of(MapAction action, Word first) {
    std::fill(actions.begin(), actions.end(), action);
    std::iota(keys.begin(), keys.end(), first);
    std::transform(keys.begin(), keys.end(), values.begin(), [](Word key) { return ~key; });
    return *this;
  }

  template <class Map>
  void apply(Map& map, On on) {
    map.apply(actions.view(), keys.view(), values.view(), present.view(), on);
  }

  Array<MapAction> actions;
  Array<Word> keys;
  Array<Word> values;
  Array<bool> present;
};

/// Returns whether the key was there. A find sets `value`.
template <class Model>
bool apply_to_model(Model& model, MapAction action, Word key, Word& value) {
  const auto place = model.find(key);
  const bool present = place != model.end();
  if (action == MapAction::find && present) value = place->second;
  if (action == MapAction::insert) model.emplace(key, value);
  if (action == MapAction::insert_or_assign || (action == MapAction::assign && present))
    model[key] = value;
  if (action == MapAction::erase) model.erase(key);
  return present;
}

template <class Map>
bool apply_to_owner(Map& map, MapAction action, Word key, Word& value) {
  if (action == MapAction::insert) return !map.insert(key, value);
  if (action == MapAction::insert_or_assign) return !map.insert_or_assign(key, value);
  if (action == MapAction::assign) return map.assign(key, value);
  if (action == MapAction::erase) return map.erase(key);
  value = map.find(key).value_or(value);
  return map.contains(key);
}

/// The map fills up for half of the rounds and drains for the rest. A batch's keys are distinct, so
/// that its order does not matter.
template <class Map, class Model>
void match_model(const Device& device, const MemoryOptions& options, std::size_t batch_size) {
  constexpr int rounds = 12;
  Heap heap{device, checking(options)};
  reserve_if_sanitized(heap);
  std::mt19937_64 random{batch_size};
  std::vector<Word> universe(2 * batch_size);
  std::generate(universe.begin(), universe.end(), std::ref(random));
  universe[0] = 0;
  universe[1] = ~Word{0};
  const std::vector<On> sides = writing_sides(heap);
  Batch batch{device, batch_size};
  Model model;
  {
    Map map{heap};
    for (int round = 0; round < rounds; ++round) {
      const auto pick_action = [&] {
        if (random() % 3 != 0) return round < rounds / 2 ? MapAction::insert : MapAction::erase;
        return MapAction(random() % (round < rounds / 2 ? 5 : 1));
      };
      for (int i = 0; i < 50; ++i) {
        const MapAction action = pick_action();
        const Word key = universe[random() % universe.size()];
        Word value = random();
        Word expected = value;
        ASSERT_EQ(apply_to_owner(map, action, key, value),
                  apply_to_model(model, action, key, expected));
        ASSERT_EQ(value, expected);
      }

      std::shuffle(universe.begin(), universe.end(), random);
      std::copy_n(universe.begin(), batch_size, batch.keys.begin());
      std::generate(batch.actions.begin(), batch.actions.end(), pick_action);
      std::generate(batch.values.begin(), batch.values.end(), std::ref(random));
      std::vector<Word> values(batch.values.begin(), batch.values.end());
      batch.apply(map, sides[round % sides.size()]);
      for (std::size_t i = 0; i < batch_size; ++i) {
        ASSERT_EQ(batch.present[i],
                  apply_to_model(model, batch.actions[i], batch.keys[i], values[i]));
        ASSERT_EQ(batch.values[i], values[i]);
      }

      map.find(batch.keys.view(), batch.values.view(), batch.present.view(), On::gpu);
      for (std::size_t i = 0; i < batch_size; ++i) {
        ASSERT_EQ(batch.present[i], model.contains(batch.keys[i]));
        ASSERT_TRUE(!batch.present[i] || batch.values[i] == model.at(batch.keys[i]));
      }
      if (round % 3 == 2) {
        ASSERT_EQ(contents_of(map), Contents(model.begin(), model.end()));
      }
    }
    map.clear();
    EXPECT_EQ(contents_of(map), Contents{});
  }
  EXPECT_EQ(heap.statistics().allocated, 0U);
}

MEMORY_TEST(HashMap, MatchesAModel) {
  match_model<WordHashMap, std::unordered_map<Word, Word>>(device, options, lanes_for(device) / 4);
}

MEMORY_TEST(OrderedMap, MatchesAModel) {
  match_model<WordOrderedMap, Contents>(device, options, lanes_for(device) / 8);
}

WAVE_TEST(Maps, WholeWavesMatchAModel) {
  if (device.capabilities().wave_size == 1) return;
  for (const MemoryOptions& options : {live_options, mirror_options}) {
    match_model<WordHashMap, std::unordered_map<Word, Word>>(device, options, 100);
    match_model<WordOrderedMap, Contents>(device, options, 100);
  }
}

/// Insertions and erasures of one key succeed by turns, so their counts can differ by only one.
template <class Map>
void fight_over_one_key(const Device& device, const MemoryOptions& options) {
  Heap heap{device, options};
  Map map{heap};
  Batch batch{device, lanes_for(device) / 4};
  constexpr MapAction actions[] = {MapAction::insert, MapAction::find, MapAction::erase};
  for (const On on : writing_sides(heap)) {
    for (std::size_t i = 0; i < batch.keys.size(); ++i) {
      batch.actions[i] = actions[i % 3];
      batch.values[i] = i % 3 == 0 ? 7 : 0;
    }
    auto entries = std::ptrdiff_t(map.size());
    batch.apply(map, on);
    for (std::size_t i = 0; i < batch.keys.size(); ++i) {
      entries += i % 3 == 0 && !batch.present[i];
      entries -= i % 3 == 2 && batch.present[i];
      ASSERT_TRUE(i % 3 != 1 || batch.values[i] == (batch.present[i] ? 7U : 0U));
    }
    EXPECT_EQ(entries, std::ssize(contents_of(map)));
  }
}

WAVE_TEST(Maps, OneHotKeyLosesNoUpdate) {
  for (const MemoryOptions& options : {live_options, mirror_options}) {
    fight_over_one_key<WordHashMap>(device, options);
    fight_over_one_key<WordOrderedMap>(device, options);
  }
}

template <class Map>
void read_during_growth(const Device& device) {
  Heap heap{device, Sharing::live};
  reserve_if_sanitized(heap);
  Map map{heap};
  constexpr Word spacing = 1 << 16;
  Batch batch{device, lanes_for(device)};
  for (std::size_t i = 0; i < batch.keys.size(); ++i) batch.keys[i] = i % 16 * spacing;
  for (Word i = 0; i < 16; ++i) map.insert(i * spacing, i);

  std::atomic<bool> grown{false};
  const Word added = testing_support::at_full_size(device) ? 400'000 : 20'000;
  std::jthread writer{[&] {
    for (Word i = 0; i < added; ++i) map.insert(i % 16 * spacing + 1 + i / 16, i);
    grown = true;
  }};
  while (!grown) {
    map.find(batch.keys.view(), batch.values.view(), batch.present.view(), On::gpu);
    for (std::size_t i = 0; i < batch.keys.size(); ++i) {
      ASSERT_TRUE(batch.present[i]);
      ASSERT_EQ(std::exchange(batch.values[i], 99), i % 16);
    }
  }
  writer.join();
  EXPECT_EQ(map.size(), added + 16);
}

DEVICE_TEST(Maps, KernelsMissNoEntryWhileTheCpuGrowsTheMap) {
  read_during_growth<WordHashMap>(device);
  read_during_growth<WordOrderedMap>(device);
}

DEVICE_TEST(Maps, AnIteratorSaysThatItsHashMapHasGrown) {
  Heap heap{device, Sharing::live};
  WordHashMap map{heap};
  map.insert(1, 1);
  auto place = map.begin();
  map.reserve(1000);
  EXPECT_ERROR(UsageError, "has grown", ++place);
}

/// Steps a growth by hand, so that it can be left half done.
class PausingHashMap : public WordHashMap {
 public:
  using WordHashMap::WordHashMap;

  void grow_until_a_chunk_has_moved() {
    using Structure = std::remove_cvref_t<decltype(structure())>;
    const detail::Memory& memory = heap().delegate();
    const auto old = Structure::Table::of(memory, structure().root);
    detail::Reserving<Structure> task{structure(), 2 * old.buckets};
    while (old.header->moving.finished == 0) {
      task.step(memory);
      task.together(memory, Wave{1});
    }
  }
};

DEVICE_TEST(Maps, AWriteToAHalfMovedTableIsKept) {
  constexpr Word size = 4096;
  Heap heap{device, Sharing::live};
  PausingHashMap map{heap, size};
  for (Word key = 0; key < size; ++key) map.insert(key, 0);
  const std::size_t capacity = map.capacity();
  map.grow_until_a_chunk_has_moved();
  ASSERT_EQ(map.capacity(), capacity);
  for (Word key = 0; key < size; ++key) ASSERT_TRUE(map.assign(key, ~key));
  map.reserve(2 * size);
  for (Word key = 0; key < size; ++key) ASSERT_EQ(map.find(key), ~key);
}

template <class Map>
void fill_heap(const Device& device, MemoryOptions options) {
  options.capacity = 128 << 10;
  Heap heap{device, options};
  Map map{heap};
  Batch batch{device, 10'000};
  EXPECT_ERROR(OutOfMemory, "No entry was lost",
               batch.of(MapAction::insert, 0).apply(map, On::gpu));
  Contents kept = contents_of(map);
  EXPECT_GT(kept.size(), 1000U);
  for (const auto& [key, value] : kept) ASSERT_EQ(value, ~key);

  const auto insert_for_ever = [&] {
    for (Word key = 1 << 20; map.insert(key, ~key); ++key) kept[key] = ~key;
  };
  EXPECT_THROW(insert_for_ever(), OutOfMemory);
  EXPECT_EQ(contents_of(map), kept);
  EXPECT_TRUE(map.assign(kept.begin()->first, 1));
  for (const auto& [key, value] : kept) ASSERT_TRUE(map.erase(key));
  for (Word key = 0; key < 500; ++key) ASSERT_TRUE(map.insert(kept.begin()->first + key, key));
}

DEVICE_TEST(Maps, AFullHeapLosesNoEntry) {
  for (const MemoryOptions& options : {live_options, mirror_options}) {
    fill_heap<WordHashMap>(device, options);
    fill_heap<WordOrderedMap>(device, options);
  }
}

template <class Map>
void change_a_few(const Device& device) {
  constexpr Word size = 50'000;
  Heap heap{device, mirror_options};
  std::vector<Entry<Word, Word>> entries;
  entries.reserve(size);
  for (Word key = 0; key < size; ++key) entries.push_back({key * 40'503 % size, key});
  entries.push_back({0, 1});
  Map map{heap, entries};
  EXPECT_EQ(map.size(), size);
  EXPECT_EQ(map.find(0), 0U);
  EXPECT_LE(heap.statistics().allocated, size * sizeof(entries[0]) * 5 / 2);

  heap.lend(read_only).end();
  const MemoryStatistics before = heap.statistics();
  for (Word key = 0; key < 10; ++key) map.erase(key * 1000 + 500);
  Batch batch{device, 10};
  map.assign(batch.of(MapAction::assign, 0).keys.view(), batch.values.view(), On::gpu);
  EXPECT_EQ(map.find(9), ~Word{9});
  EXPECT_LE(heap.statistics().sent - before.sent, 32U * 64);
  EXPECT_LE(heap.statistics().received - before.received, 32U * 64);
}

DEVICE_TEST(Maps, ABuiltMapIsCompactAndAMirrorMovesOnlyWhatChanged) {
  change_a_few<WordHashMap>(device);
  change_a_few<WordOrderedMap>(device);
}

DEVICE_TEST(Maps, BulkCallsFillAndEmptyAMap) {
  Heap heap{device, Sharing::phased};
  WordHashMap map{heap};
  Batch batch{device, 3000};
  for (const On on : writing_sides(heap)) {
    const Split split =
        map.insert(batch.of(MapAction::find, 0).keys.view(), batch.values.view(), on);
    EXPECT_EQ(on == On::gpu ? split.gpu_items : split.cpu_items, 3000U);
    EXPECT_EQ(map.capacity(), 4500U);
    map.insert_or_assign(batch.keys.view(), batch.keys.view(), on);
    EXPECT_EQ(map.find(2999), 2999U);
    map.erase(batch.keys.view(), on);
    EXPECT_TRUE(map.empty());
  }
}

template <class Map>
void use_after_a_move(Heap& heap) {
  std::vector<Map> maps;
  maps.emplace_back(heap).insert(1, 2);
  Map taker = std::move(maps[0]);
  Array<Word> keys{heap.device(), 1};
  EXPECT_ERROR(UsageError, "moved from", maps[0].find(1));
  EXPECT_ERROR(UsageError, "moved from", maps[0].insert(1, 1));
  EXPECT_ERROR(UsageError, "moved from", maps[0].size());
  EXPECT_ERROR(UsageError, "moved from", maps[0].begin());
  EXPECT_ERROR(UsageError, "moved from", maps[0].view());
  EXPECT_ERROR(UsageError, "moved from", maps[0].erase(keys.view(), On::gpu));
  maps[0] = std::move(taker);
  EXPECT_EQ(maps[0].find(1), 2U);
}

DEVICE_TEST(Maps, AMovedFromMapRefusesUse) {
  Heap heap{device, Sharing::live};
  use_after_a_move<WordHashMap>(heap);
  use_after_a_move<WordOrderedMap>(heap);
  EXPECT_EQ(heap.statistics().allocated, 0U);
}

DEVICE_TEST(Maps, MisuseNamesItsCause) {
  Heap heap{device, Sharing::phased};
  std::optional<WordHashMap> map{std::in_place, heap};
  Batch batch{device, 4};
  Scratch<Word> on_card{device, 4};
  Array<Word> few{device, 3};
  EXPECT_ERROR(UsageError, "given 3 values", map->insert(batch.keys.view(), few.view(), On::gpu));
  EXPECT_ERROR(UsageError, "in a Scratch", map->erase(on_card.view(), On::cpu));
  EXPECT_ERROR(UsageError, "take turns", batch.apply(*map, On::both));
  EXPECT_ERROR(UsageError, "only under a lease", map->view());
  EXPECT_ERROR(OutOfMemory, "Check the size", map->reserve(~std::size_t{0}));
  {
    const Lease lease = heap.lend(read_only);
    EXPECT_FALSE(map->contains(1));
    EXPECT_ERROR(UsageError, "cannot change", map->insert(1, 1));
    EXPECT_ERROR(Error, "read-only", map->view(lease).erase(1));
  }
  {
    const Lease lease = heap.lend(writable);
    EXPECT_ERROR(UsageError, "cannot read", map->find(1));
    EXPECT_THROW(map->view(lease).find(1), UsageError);
    map.reset();
  }
  EXPECT_EQ(heap.statistics().allocated, 0U);
}

}  // namespace
