#include "on_device.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <forward_list>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <queue>
#include <ranges>
#include <set>
#include <string>
#include <unordered_map>

namespace tandem::test {
namespace {

/// -1 if it breaks a rule of red-black trees.
int black_height(const std::_Rb_tree_node_base* node) {
  if (node == nullptr) return 0;
  const bool is_red = node->_M_color == std::_S_red;
  for (const auto* child : {node->_M_left, node->_M_right}) {
    if (child != nullptr &&
        (child->_M_parent != node || (is_red && child->_M_color == std::_S_red)))
      return -1;
  }
  const int height = black_height(node->_M_left);
  return height < 0 || height != black_height(node->_M_right) ? -1 : height + (is_red ? 0 : 1);
}

template <class Container>
void churn(Container& container, int seed, int steps) {
  for (int step = 0; step < steps; ++step) {
    const unsigned draw = scramble(seed, step);
    draw % 5 < 3 ? void(container[int(draw >> 8) % (seed + 1)] += step)
                 : void(container.erase(int(draw >> 8) % (seed + 1)));
  }
}

TEST(Containers, MapsStayBalancedAsBothSidesChangeThem) {
  std::vector<std::map<int, int>> maps(120);
  std::vector<std::map<int, int>> expected(120);
  for (const On side : {On::gpu, On::cpu, On::gpu}) {
    parallel_for(0, 120, [&](int i) { churn(maps[i], i, 300); }, side);
    for (int i = 0; i < 120; ++i) {
      churn(expected[i], i, 300);
      ASSERT_EQ(maps[i], expected[i]);
      ASSERT_TRUE(std::equal(maps[i].rbegin(), maps[i].rend(), expected[i].rbegin()));
      ASSERT_GE(black_height(maps[i].end()._M_node->_M_parent), 0);
    }
  }
  EXPECT_TRUE(ran_on_device());
  expect_same(120, [&](int i) {
    return std::pair{std::vector(maps[i].begin(), maps[i].end()),
                     std::vector(maps[i].rbegin(), maps[i].rend())};
  });
}

TEST(Containers, HashTablesGrowAsTheCpusDo) {
  expect_same(100, [](int i) {
    std::unordered_map<int, int> table;
    if (i % 3 == 0) table.max_load_factor(0.3F * float(1 + i % 7));
    if (i % 4 == 0) table.reserve(i);
    churn(table, 20 * i, 5 * i);
    return std::pair{table.bucket_count(),
                     std::vector<std::pair<int, int>>(table.begin(), table.end())};
  });
}

std::string word(int i) {
  std::string text;
  for (int k = 0; k < i % 45; ++k) text += char(scramble(i, k) % 255 + 1);
  return text;
}

TEST(Containers, StringKeysHashAlikeOnBothSides) {
  std::unordered_map<std::string, int> table;
  for (int i = 0; i < 300; i += 2) table[word(i)] = i;
  expect_same(300, [&](int i) {
    const auto found = table.find(word(i));
    return std::pair{found != table.end() ? found->second : -1, std::hash<double>{}(i * 0.1)};
  });
}

TEST(Containers, StringsAreBuiltAndSearched) {
  expect_same(200, [](int i) {
    std::string text = "item " + std::to_string(i * 7919) + word(i);
    text.insert(2, text, 1, 9).replace(0, 3, text.substr(4)).erase(1, i % 4);
    const char* const raw = text.c_str();
    return std::tuple{text,
                      text.find("19"),
                      text.rfind('e'),
                      text < word(i + 1),
                      std::strlen(raw),
                      std::strstr(raw, "79") == nullptr,
                      std::strrchr(raw, 'm') == std::strchr(raw, 'm'),
                      std::strcmp(raw, "m") < 0};
  });
}

TEST(Containers, SequencesAndAdaptors) {
  expect_same(60, [](int n) {
    std::list<unsigned> list;
    std::deque<unsigned> deque;
    std::forward_list<unsigned> singly;
    std::priority_queue<unsigned> queue;
    std::vector<bool> bits;
    for (int k = 0; k < 5 * n; ++k) {
      const unsigned value = scramble(n, k) % 100;
      list.push_back(value), deque.push_front(value), singly.push_front(value), queue.push(value);
      bits.push_back(value % 2 == 0);
    }
    std::list<unsigned> other{1, 2, 3};
    list.swap(other);
    other.sort();
    other.unique();
    other.reverse();
    list.splice(std::next(list.begin()), other);
    singly.sort();
    if (n > 0) deque.erase(deque.begin() + n), queue.pop();
    return std::tuple{list, other, deque, singly, n > 0 ? queue.top() : 0, bits};
  });
}

TEST(Containers, AlgorithmsAndRanges) {
  expect_same(60, [](int n) {
    std::vector<unsigned> values(7 * n + 1);
    std::ranges::generate(values, [k = 0, n]() mutable { return scramble(n, ++k) % 500; });
    std::vector<unsigned> stable = values;
    std::ranges::stable_sort(stable, {}, [](unsigned x) { return x % 10; });
    std::nth_element(values.begin(), values.begin() + n, values.end());
    std::sort(values.begin(), values.end());
    std::rotate(values.begin(), values.begin() + n, values.end());
    std::partial_sum(values.begin(), values.end(), values.begin());
    std::multiset<unsigned> odd;
    const auto is_odd = [](unsigned x) { return x % 2 != 0; };
    for (const unsigned x :
         values | std::views::reverse | std::views::filter(is_odd) | std::views::take(20))
      odd.insert(x % 9);
    return std::tuple{values, stable, odd,
                      std::ranges::count_if(values, [](unsigned x) { return x % 3 == 0; })};
  });
}

TEST(Containers, SharedPointersAreCountedAndEnd) {
  const auto common = std::make_shared<std::string>(word(40));
  std::vector<std::shared_ptr<std::string>> held(1000);
  std::vector<std::weak_ptr<std::string>> watched(1000);
  for (int i = 0; i < 1000; ++i) watched[i] = held[i] = std::make_shared<std::string>(word(i));
  parallel_for(
      0, 1000,
      [&](int i) {
        const std::shared_ptr<const std::string> copy = common;
        held[i] = i % 2 == 0 ? common : std::make_shared<std::string>(*watched[i].lock() + *copy);
      },
      On::gpu);
  EXPECT_TRUE(ran_on_device());
  EXPECT_EQ(common.use_count(), 501);
  for (int i = 0; i < 1000; ++i) {
    ASSERT_TRUE(watched[i].expired());
    ASSERT_EQ(*held[i], (i % 2 == 0 ? "" : word(i)) + *common);
  }
}

}  // namespace
}  // namespace tandem::test
