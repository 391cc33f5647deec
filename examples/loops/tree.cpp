// A search tree that the CPU keeps changing, and a batch of look-ups after each change. Only the
// lines that changed go to the GPU.

#include <tandem/loops.hpp>

#include <cstdio>
#include <memory>
#include <random>
#include <vector>

namespace {

struct Node {
  unsigned key;
  long value = 0;
  std::unique_ptr<Node> child[2];
};

/// Holds the even keys from `first` up to `last`.
std::unique_ptr<Node> build(unsigned first, unsigned last) {
  if (first == last) return nullptr;
  const unsigned middle = first + (last - first) / 4 * 2;
  return std::make_unique<Node>(Node{middle, 0, {build(first, middle), build(middle + 2, last)}});
}

Node* find(Node* node, unsigned key) {
  while (node != nullptr && node->key != key) node = node->child[key > node->key].get();
  return node;
}

}  // namespace

int main() {
  constexpr unsigned keys = 1 << 21;
  const std::unique_ptr<Node> root = build(0, keys);
  std::vector<long> expected(keys / 2);
  std::mt19937 random;
  std::vector<unsigned> queries(1 << 18);
  std::vector<long> answers(queries.size());
  for (int round = 1; round <= 5; ++round) {
    for (int change = 0; change < 1000; ++change) {
      const unsigned half = random() % (keys / 2);
      find(root.get(), 2 * half)->value = expected[half] = round;
    }
    for (unsigned& query : queries) query = random() % keys;

    tandem::parallel_for(std::size_t{0}, queries.size(), [&](std::size_t i) {
      const Node* const node = find(root.get(), queries[i]);
      answers[i] = node != nullptr ? node->value : -1;
    });

    for (std::size_t i = 0; i < queries.size(); ++i) {
      if (answers[i] != (queries[i] % 2 == 0 ? expected[queries[i] / 2] : -1)) return 1;
    }
    std::printf("round %d: %zu look-ups are right\n", round, queries.size());
  }
}
