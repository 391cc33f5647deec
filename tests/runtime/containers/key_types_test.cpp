// Keys and values that are not words, and functors of the user's own.

#include <tandem/array.hpp>

#include "runtime/containers/support.hpp"

#include <algorithm>
#include <cmath>

namespace {

using namespace tandem;
using namespace container_tests;

struct Person {
  std::uint32_t id;
};

/// Every person falls in one of two buckets.
struct HashOfParity {
  TANDEM_KERNEL Word operator()(const View& heap, const Person* person) const {
    return heap[person].id % 2;
  }
};

struct SameId {
  TANDEM_KERNEL bool operator()(const View& heap, const Person* a, const Person* b) const {
    return heap[a].id == heap[b].id;
  }
};

struct ByFallingId {
  TANDEM_KERNEL bool operator()(const View& heap, const Person* a, const Person* b) const {
    return heap[a].id > heap[b].id;
  }
};

/// Larger than a node, of an odd size, and without a default constructor.
struct Dossier {
  TANDEM_KERNEL explicit Dossier(unsigned number) {
    for (unsigned char& byte : bytes) byte = static_cast<unsigned char>(number);
  }
  unsigned char bytes[67];
};

/// Inserts two people for each id, and erases every third id by its twin.
template <class Map>
Map enroll_twins(Heap& heap, std::uint32_t ids) {
  const Device& device = heap.device();
  Map map{heap};
  Array<const Person*> people{device, 2 * std::size_t{ids}};
  Array<MapAction> actions{device, people.size()};
  Array<Dossier> dossiers{device, people.size()};
  Array<bool> present{device, people.size()};
  for (std::uint32_t i = 0; i < people.size(); ++i) {
    people[i] = heap.make<Person>(i / 2);
    dossiers[i] = Dossier{i / 2};
    actions[i] = MapAction::insert;
  }
  map.apply(actions.view(), people.view(), dossiers.view(), present.view(), On::gpu);
  EXPECT_EQ(std::count(present.begin(), present.end(), true), ids);

  for (std::uint32_t i = 0; i < people.size(); ++i)
    actions[i] = i % 6 == 1 ? MapAction::erase : MapAction::find;
  map.apply(actions.view(), people.view(), dossiers.view(), present.view(), On::gpu);
  EXPECT_EQ(map.size(), ids / 3 * 2);
  for (std::uint32_t i = 0; i < people.size(); ++i) {
    const std::optional<Dossier> found = map.find(people[i]);
    EXPECT_EQ(found.has_value(), i / 2 % 3 != 0);
    EXPECT_TRUE(!found || std::ranges::count(found->bytes, i / 2 % 256) == 67);
  }
  return map;
}

MEMORY_TEST(KeyTypes, CollidingPointerKeysAreHashedThroughTheView) {
  Heap heap{device, checking(options)};
  enroll_twins<HashMap<const Person*, Dossier, HashOfParity, SameId>>(heap, 300);
}

MEMORY_TEST(KeyTypes, PointerKeysAreOrderedThroughTheView) {
  Heap heap{device, checking(options)};
  const auto map = enroll_twins<OrderedMap<const Person*, Dossier, ByFallingId>>(heap, 150);
  std::uint32_t previous = 150;
  for (const auto& [person, dossier] : map)
    EXPECT_LT(person->id, std::exchange(previous, person->id));
  EXPECT_EQ(previous, 1U);
}

DEVICE_TEST(KeyTypes, EveryByteIsAKeyAndAFloatHasOneZero) {
  Heap heap{device, Sharing::live};
  HashMap<std::uint8_t, std::uint8_t> bytes{heap};
  for (unsigned key = 0; key < 256; ++key) EXPECT_TRUE(bytes.insert(key, ~key));
  for (unsigned key = 0; key < 256; ++key) EXPECT_EQ(bytes.find(key), std::uint8_t(~key));

  EXPECT_TRUE(Equal<float>{}(0.0F, -0.0F));
  EXPECT_EQ(Hash<float>{}(0.0F), Hash<float>{}(-0.0F));
  EXPECT_TRUE(Equal<float>{}(NAN, NAN));
}

}  // namespace
