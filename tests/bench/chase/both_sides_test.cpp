// The examples in which the CPU works while a kernel runs.

#include "cases/chase/aliases.hpp"
#include "cases/chase/copied.hpp"
#include "cases/chase/insertion.hpp"
#include "random_tree.hpp"
#include "support/devices.hpp"

namespace {

using namespace chase;
using namespace chase_testing;

/// Inserts batches in which keys repeat. A key's value depends on the key, so any winner will do.
template <class Insert>
void expect_insertions(Tree& tree, std::size_t largest_batch, const Insert& insert) {
  Model model;
  std::mt19937 random{6};
  for (const std::size_t count : {std::size_t{0}, largest_batch, std::size_t{1}, largest_batch}) {
    const std::span<Node> leaves = tree.heap.make_array<Node>(count);
    for (Node& leaf : leaves) {
      leaf.key = random() % (4 * largest_batch);
      model[leaf.key] = leaf.value = 3 * leaf.key;
    }
    const std::size_t before = tree.size;
    insert(leaves);
    ASSERT_TRUE(matches(tree, model));
    ASSERT_EQ(std::size_t(std::ranges::count_if(leaves, is_left_out)),
              before + count - model.size());
  }
}

WAVE_TEST(Insertion, BothSidesAtOnceLoseNoLeaf) {
  Tree tree{device, {.sharing = tandem::Sharing::live}};
  const std::size_t batch = testing_support::at_full_size(device) ? 300'000 : 10'000;
  Inserter inserter{tree, batch};
  std::size_t by_device = 0;
  expect_insertions(tree, batch, [&](std::span<Node> leaves) {
    by_device += inserter.together(leaves).gpu_items;
  });
  EXPECT_GT(by_device, 0U);
  EXPECT_EQ(tree.heap.statistics().sent == 0, device.capabilities().integrated);
}

DEVICE_TEST(Insertion, InBulkLosesNoLeaf) {
  Tree tree{device, {.sharing = tandem::Sharing::live}};
  Inserter inserter{tree, 5000};
  expect_insertions(tree, 5000, [&](std::span<Node> leaves) { inserter.in_bulk(leaves); });
}

DEVICE_TEST(Insertion, TheBaselinesAgree) {
  Tree alone{device, {.sharing = tandem::Sharing::live}};
  Inserter inserter{alone, 5000};
  expect_insertions(alone, 5000, [&](std::span<Node> leaves) { inserter.on_cpu(leaves); });
  Tree merged{device, {.sharing = tandem::Sharing::live}};
  TreeCopy copy{merged};
  expect_insertions(merged, 5000, [&](std::span<Node> leaves) {
    copy.serialize();
    copy.send();
    copy.locate(leaves);
    copy.merge(leaves);
  });
}

DEVICE_TEST(Insertion, TakesKeysThatAreSpreadUnevenly) {
  Tree tree{device, {.sharing = tandem::Sharing::live}};
  Inserter inserter{tree, 9000};
  Model model;
  std::mt19937_64 random{8};
  for (const unsigned widest : {64, 1, 64, 20}) {
    const std::span<Node> leaves = tree.heap.make_array<Node>(9000);
    for (Node& leaf : leaves) {
      const std::uint64_t small = random() >> (63 - random() % widest);
      leaf.key = widest == 20 ? ~small : small;
      model[leaf.key] = leaf.value = 1;
    }
    inserter.together(leaves);
    ASSERT_TRUE(matches(tree, model));
  }
}

// Key k is an alias for k - 1, and key 0 holds a value. So the search for k meets k aliases.
WAVE_TEST(Aliases, ChainsAreFollowedUpToTheLimit) {
  Tree tree{device, tandem::MemoryOptions{}};
  Entries entries{device, most_aliases + 2};
  for (std::uint64_t key = 0; key < entries.size(); ++key) {
    entries[key] = {key, key == 0 ? 77 : alias_bit | key};
  }
  assign(tree, entries);
  Numbers keys{device, 70};
  std::vector<std::uint64_t> expected;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    keys[i] = i * 11 % (most_aliases + 4);
    expected.push_back(keys[i] <= most_aliases ? 77 : absent);
  }
  const Resolver resolve = [](std::uint64_t alias) { return (alias & ~alias_bit) - 1; };
  const tandem::Lease lease = tree.heap.lend(tandem::read_only);

  Numbers asked{device, keys.size()};
  look_up_asking(tree, lease.view(), resolve, keys, asked);
  EXPECT_EQ(std::vector(asked.begin(), asked.end()), expected);
  Numbers relaunched{device, keys.size()};
  Relauncher{device, keys.size()}.look_up(tree, lease.view(), resolve, keys, relaunched);
  EXPECT_EQ(std::vector(relaunched.begin(), relaunched.end()), expected);

  const Resolver broken = [](std::uint64_t) -> std::uint64_t { throw std::range_error{"no disk"}; };
  EXPECT_ERROR(std::range_error, "no disk",
               look_up_asking(tree, lease.view(), broken, keys, asked));
}

}  // namespace
