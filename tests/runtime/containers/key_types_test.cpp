// Keys and values that are not words, and functors of the user's own.

#include <tandem/array.hpp>

#include "runtime/containers/support.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <string>
#include <tuple>
#include <utility>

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

/// The CPU inserts the first third of `keys`, a kernel the second, and both look for them all.
template <class Map, class Key>
Map insert_two_thirds(Heap& heap, const std::vector<Key>& keys) {
  const Device& device = heap.device();
  const std::size_t third = keys.size() / 3;
  reserve_if_sanitized(heap);
  Map map{heap};
  Array<Key> queries{device, keys.size()};
  // Equal keys may differ in their padding.
  std::memset(static_cast<void*>(queries.data()), 0xa5, keys.size() * sizeof(Key));
  Array<MapAction> actions{device, keys.size()};
  Array<Word> values{device, keys.size()};
  Array<bool> present{device, keys.size()};
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (i < third) map.insert(keys[i], i);
    queries[i] = keys[i];
    actions[i] = i < 2 * third ? MapAction::insert : MapAction::find;
    values[i] = i;
  }
  map.apply(actions.view(), queries.view(), values.view(), present.view(), On::gpu);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    EXPECT_EQ(present[i], i < third);
    EXPECT_EQ(map.find(keys[i]), i < 2 * third ? std::optional<Word>{i} : std::nullopt);
    actions[i] = MapAction::find;
    values[i] = keys.size();
  }
  map.apply(actions.view(), queries.view(), values.view(), present.view(), On::gpu);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    EXPECT_EQ(values[i], i < 2 * third ? i : keys.size());
  }
  EXPECT_EQ(map.size(), 2 * third);
  return map;
}

using Name = FixedString<15>;

MEMORY_TEST(KeyTypes, PairsAndTuplesAreKeys) {
  using Pair = std::pair<std::uint8_t, Word>;
  using Tuple = std::tuple<Word, std::pair<Name, std::uint8_t>>;
  std::vector<Pair> pairs;
  std::vector<Tuple> tuples;
  for (unsigned i = 0; i < 300; ++i) {
    pairs.emplace_back(i % 7, i / 7);
    tuples.push_back({i % 3, {std::to_string(i / 15), i % 5}});
  }
  Heap heap{device, checking(options)};
  insert_two_thirds<HashMap<Pair, Word>>(heap, pairs);
  const auto map = insert_two_thirds<OrderedMap<Tuple, Word>>(heap, tuples);
  tuples.resize(map.size());
  std::sort(tuples.begin(), tuples.end());
  auto next = tuples.begin();
  for (const auto& [key, value] : map) EXPECT_TRUE(key == *next++);
  EXPECT_ERROR(UsageError, "larger capacity",
               OrderedMap<Tuple, Word>{heap}.insert({0, {"more than fifteen letters", 0}}, 0));

  using Mixed = std::tuple<float, char, Word>;
  EXPECT_TRUE(Equal<Mixed>{}({0.0F, 'a', 1}, {-0.0F, 'a', 1}));
  EXPECT_FALSE(Equal<Mixed>{}({0.0F, 'a', 1}, {0.0F, 'a', 2}));
  EXPECT_EQ(Hash<Mixed>{}({0.0F, 'a', 1}), Hash<Mixed>{}({-0.0F, 'a', 1}));
  EXPECT_NE(Hash<Pair>{}({1, 2}), Hash<Pair>{}({2, 1}));
}

MEMORY_TEST(KeyTypes, StringsAreFoundByContent) {
  std::vector<Name> names{"", "fifteen letters", "7"};
  for (unsigned i = 0; i < 150; ++i) names.emplace_back("name " + std::to_string(i));
  Heap heap{device, checking(options)};
  auto map = insert_two_thirds<HashMap<Name, Word>>(heap, names);
  const std::string longer = "fifteen letters and more";
  EXPECT_EQ(map.find(std::string_view{longer}.substr(0, 15)), 1U);
  EXPECT_FALSE(map.contains(longer));
  EXPECT_FALSE(map.erase(longer));
  EXPECT_ERROR(UsageError, "larger capacity", map.insert(longer, 0));

  Array<Word> found{device, 10};
  const auto out = found.view();
  const Lease lease = heap.lend(read_only);
  const auto view = map.view(lease);
  device.for_each(found.size(), [=] TANDEM_KERNEL(std::size_t i) {
    const char own[] = {'n', 'a', 'm', 'e', ' ', char('0' + i)};
    out[i] = view.find({own, sizeof own}).value_or(0) + 100 * view.find("7").value_or(0);
  });
  for (std::size_t i = 0; i < found.size(); ++i) EXPECT_EQ(found[i], 203 + i);
}

DEVICE_TEST(KeyTypes, AKernelCannotStoreACutString) {
  Heap heap{device, Sharing::live};
  HashMap<Name, Word> map{heap};
  Array<Name> keys{device, 1};
  Array<Word> values{device, 1};
  keys[0] = "more than fifteen letters";
  EXPECT_ERROR(KernelError, "larger capacity", map.insert(keys.view(), values.view(), On::gpu));
  EXPECT_ERROR(UsageError, "larger capacity", map.insert(keys.view(), values.view(), On::cpu));
  EXPECT_TRUE(map.empty());
}

template <std::size_t capacity>
void sort_as_strings() {
  std::mt19937 random{capacity};
  const auto draw = [&] {
    std::string text(random() % 2 == 0 ? capacity - 3 : 0, '\0');
    for (auto left = random() % 6; left != 0; --left) text += "\0a\xff"[random() % 3];
    return text;
  };
  for (int i = 0; i < 2000; ++i) {
    const std::string whole = draw().substr(0, capacity);
    const std::string any = draw();
    const FixedString<capacity> key{any};
    ASSERT_EQ(key.is_cut(), any.size() > capacity);
    ASSERT_EQ(std::string_view{key}, any.substr(0, capacity));
    ASSERT_EQ(key < whole, any < whole);
    ASSERT_EQ(key == whole, any == whole);
  }
}

TEST(FixedString, SortsAsAStringDoesEvenIfCut) {
  sort_as_strings<7>();
  sort_as_strings<20>();
  sort_as_strings<254>();
  sort_as_strings<257>();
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
