// Every version of the tree and of the lists, against the standard library.

#include "cases/chase/copied.hpp"
#include "cases/chase/shared.hpp"
#include "random_tree.hpp"
#include "support/devices.hpp"

#include <numeric>

namespace {

using namespace chase;
using namespace chase_testing;

constexpr std::uint64_t key_limit = 6000;

/// Expects `search(keys, values)` to give the model's answer for every key.
template <class Search>
void expect_answers(const tandem::Device& device, const Model& model, const Search& search) {
  Numbers keys{device, key_limit};
  Numbers values{device, key_limit};
  std::iota(keys.begin(), keys.end(), 0);
  search(keys, values);
  for (const std::uint64_t key : keys) {
    ASSERT_EQ(values[key], model.contains(key) ? model.at(key) : absent) << "key " << key;
  }
}

void assign_to_model(Model& model, const Entries& entries) {
  for (const auto& [key, value] : entries) model[key] = value;
}

void add_to_model(Model& model, const Entries& amounts) {
  for (const auto& [key, amount] : amounts) {
    if (model.contains(key)) model[key] += amount;
  }
}

MEMORY_TEST(SharedTree, BothSidesChangeItInTurn) {
  Tree tree{device, options};
  Model model;
  std::mt19937 random{1};
  for (const std::size_t count : {0, 1, 2000, 30, 500}) {
    const Entries entries = random_entries(device, random, count, key_limit);
    assign(tree, entries);
    assign_to_model(model, entries);
    expect_answers(device, model, [&](const Numbers& keys, Numbers& values) {
      const tandem::Lease lease = tree.heap.lend_in_place();
      look_up_together(tree, lease.view(), keys, values);
    });
    expect_answers(device, model, [&](const Numbers& keys, Numbers& values) {
      const tandem::Lease lease = tree.heap.lend(tandem::read_only);
      look_up(tree, lease.view(), keys.view(), values);
    });

    const Entries amounts = random_entries(device, random, 700, key_limit);
    tandem::Lease turn = tree.heap.lend(tandem::writable);
    add(tree, turn.view(), amounts);
    turn.end();
    add_to_model(model, amounts);
    ASSERT_TRUE(matches(tree, model));
    add_on_cpu(tree, amounts);
    add_to_model(model, amounts);
    expect_answers(device, model, [&](const Numbers& keys, Numbers& values) {
      look_up_on_cpu(tree, keys, values);
    });
  }
}

DEVICE_TEST(SharedTree, OnlyChangedLinesTravel) {
  Tree tree{device, {.sharing = tandem::Sharing::phased, .track_writes = true}};
  std::mt19937 random{2};
  Entries entries = random_entries(device, random, 4000, key_limit);
  assign(tree, entries);
  tree.heap.lend(tandem::read_only).end();
  const std::size_t before = tree.heap.statistics().sent;
  ++entries[7].value;
  assign(tree, entries);

  tree.heap.lend_in_place().end();
  EXPECT_EQ(tree.heap.statistics().sent, before);
  tree.heap.lend(tandem::read_only).end();
  const bool is_mirrored = tree.heap.placement() == tandem::Placement::mirror;
  EXPECT_EQ(tree.heap.statistics().sent - before, is_mirrored ? 64U : 0U);
}

DEVICE_TEST(CopiedTree, PatchingKeepsTheCopyRight) {
  Tree tree{device, {.sharing = tandem::Sharing::live}};
  TreeCopy copy{tree};
  Model model;
  std::mt19937 random{3};
  // The small batches are patched in, and the large ones overflow the copy.
  for (const std::size_t count : {0, 1, 3000, 150, 150, 0, 1000, 300}) {
    const Entries entries = random_entries(device, random, count, key_limit);
    copy.assign(entries);
    assign_to_model(model, entries);
    const Entries amounts = random_entries(device, random, 2000, key_limit);
    copy.add(amounts);
    copy.deserialize();
    add_to_model(model, amounts);
    ASSERT_TRUE(matches(tree, model));
    expect_answers(device, model, [&](const Numbers& keys, Numbers& values) {
      copy.look_up(keys.view(), values);
    });
  }
}

DEVICE_TEST(CopiedTree, AnArenaChangesByItself) {
  Tree tree{device, {.sharing = tandem::Sharing::live}};
  TreeCopy copy{tree};
  Model model;
  std::mt19937 random{9};
  const Entries planted = random_entries(device, random, 4000, key_limit);
  EXPECT_ERROR(std::length_error, "no root", copy.assign_in_arena(planted));
  assign(tree, planted);
  assign_to_model(model, planted);
  copy.serialize();
  copy.send();
  for (const std::size_t count : {0, 1, 300, 150}) {
    const Entries entries = random_entries(device, random, count, key_limit);
    copy.assign_in_arena(entries);
    assign_to_model(model, entries);
    copy.send();
    expect_answers(device, model, [&](const Numbers& keys, Numbers& values) {
      copy.look_up(keys.view(), values);
    });
  }
  EXPECT_ERROR(std::length_error, "no room", copy.assign_in_arena(planted));
}

DEVICE_TEST(CopiedTree, AChainOfAMillionNodesIsSerialized) {
  Tree tree{device, {.sharing = tandem::Sharing::live}};
  for (Node& node : tree.heap.make_array<Node>(1'000'000)) {
    node = {tree.size, 2 * tree.size, {tree.root, nullptr}};
    tree.root = &node;
    ++tree.size;
  }
  TreeCopy copy{tree};
  copy.serialize();
  EXPECT_EQ(copy.send(), tree.size * sizeof(FlatNode));
  Numbers keys{device, 1};
  Numbers values{device, 1};
  keys[0] = 3;
  copy.look_up(keys.view(), values);
  EXPECT_EQ(values[0], 6U);
}

MEMORY_TEST(LinkedLists, EveryVersionSumsListsOfAnyLength) {
  Lists lists{device, options, 40'000};  // They are serialized in three parts.
  std::vector<std::uint64_t> expected(lists.all.size());
  std::mt19937 random{4};
  for (int n = 0; n < 200'000; ++n) {
    const std::size_t i = random() % 200 * (random() % 200);  // Leaves many empty.
    List& list = lists.heap.edit(&lists.all[i]);
    list = {lists.heap.make<Item>(random(), list.head), list.size + 1};
    expected[i] += list.head->value;
  }
  const auto expect_sums = [&](const auto& version) {
    Numbers sums{device, expected.size()};
    std::fill(sums.begin(), sums.end(), absent);
    version(sums);
    EXPECT_EQ(std::vector(sums.begin(), sums.end()), expected);
  };
  expect_sums([&](Numbers& sums) { sum_on_cpu(lists, sums); });
  expect_sums([&](Numbers& sums) {
    const tandem::Lease lease = lists.heap.lend(tandem::read_only);
    sum(lists, lease.view(), sums);
  });
  expect_sums([&](Numbers& sums) {
    ListsCopy copy{lists};
    copy.serialize();
    copy.send();
    copy.sum(sums);
  });
}

}  // namespace
