// What only the ordered map does.

#include <tandem/array.hpp>
#include <tandem/heap_view.hpp>

#include "runtime/containers/support.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <thread>

namespace {

using namespace tandem;
using namespace container_tests;

struct Survey {
  Word lower;
  Word upper;
  Word digest;
  bool operator==(const Survey&) const = default;
};

/// Digests at most 30 entries of the 200 keys from `key` on.
template <class Map>
TANDEM_KERNEL Survey survey(const Map& map, Word key) {
  const auto lower = map.lower_bound(key);
  const auto upper = map.upper_bound(key);
  Survey result{lower ? lower->value : 0, upper ? upper->value : 0, 0};
  int left = 30;
  map.scan(key, key + 200, [&](Word found, Word value) {
    result.digest = result.digest * 31 + found + value;
    return --left != 0;
  });
  return result;
}

MEMORY_TEST(OrderedMap, BoundsAndScansMatchAModel) {
  Heap heap{device, options};
  WordOrderedMap map{heap};
  Contents model;
  std::mt19937_64 random{3};
  for (int i = 0; i < 3000; ++i) {
    const Word key = random() % 1500;
    if (random() % 1500 < key) {
      ASSERT_EQ(map.erase(key), model.erase(key) == 1);
    } else {
      ASSERT_EQ(map.insert(key, ~key), model.emplace(key, ~key).second);
    }
  }
  EXPECT_TRUE(
      std::ranges::equal(map, model, {}, &Entry<Word, Word>::key, &Contents::value_type::first));

  std::vector<Word> keys;
  map.scan(0, 1500, [&](Word key, Word) { keys.push_back(key); });
  EXPECT_TRUE(std::ranges::equal(keys, model, {}, {}, &Contents::value_type::first));

  Array<Survey> surveys{device, 1600};
  const Lease lease = heap.lend(read_only);
  const auto view = map.view(lease);
  const auto out = surveys.view();
  device.for_each(surveys.size(),
                  [=] TANDEM_KERNEL(std::size_t key) { out[key] = survey(view, key); });
  for (Word key = 0; key < surveys.size(); ++key) {
    const auto value_at = [&](auto place) { return place == model.end() ? 0 : place->second; };
    Survey expected{value_at(model.lower_bound(key)), value_at(model.upper_bound(key)), 0};
    auto place = model.lower_bound(key);
    for (int n = 0; n < 30 && place != model.end() && place->first < key + 200; ++n, ++place) {
      expected.digest = expected.digest * 31 + place->first + place->second;
    }
    ASSERT_TRUE(surveys[key] == expected && survey(view, key) == expected) << key;
  }
}

WAVE_TEST(OrderedMap, AScanMeetsEveryLastingEntryOnceWhileOthersComeAndGo) {
  constexpr Word lasting = 40;
  Heap heap{device, Sharing::live};
  reserve_if_sanitized(heap);
  WordOrderedMap map{heap};
  for (Word i = 0; i < lasting; ++i) map.insert(i * 16, 0);
  const std::jthread writer{[&](const std::stop_token& stop) {
    for (Word i = 0; !stop.stop_requested(); ++i) {
      const Word key = i % (lasting * 16);
      if (key % 16 != 0 && !map.insert(key, 1)) map.erase(key);
      if (key == 0) std::this_thread::yield();
    }
  }};
  Array<Word> met{device, lanes_for(device) / 10};
  const auto view = map.view();
  const auto out = met.view();
  device.for_each(met.size(), [=] TANDEM_KERNEL(std::size_t i) {
    Word in_order = 0;
    view.scan(0, lasting * 16, [&](Word key, Word value) {
      if (value == 0) in_order += key == in_order * 16 ? 1 : 1000;
    });
    out[i] = in_order;
  });
  EXPECT_EQ(std::count(met.begin(), met.end(), lasting), std::ssize(met));
}

DEVICE_TEST(OrderedMap, MemoryFollowsTheNumberOfEntries) {
  Heap heap{device, mirror_options};
  WordOrderedMap map{heap};
  const std::size_t empty = heap.statistics().allocated;
  for (Word key = 0; key < 20'000; ++key) map.insert(key, key);
  for (Word key = 0; key < 20'000; ++key) {
    if (key % 100 != 0) map.erase(key);
  }
  reclaim(heap);
  EXPECT_LE(heap.statistics().allocated - empty, 200U * 16 * 6);
  for (const auto& [key, value] : map) map.erase(key);
  reclaim(heap);
  EXPECT_EQ(heap.statistics().allocated, empty);
}

}  // namespace
