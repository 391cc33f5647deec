#include "cases/chase/tree.hpp"

#include "pointer_chase/in_parallel.hpp"

#include <tandem/interleave.hpp>

#include <array>
#include <atomic>
#include <utility>

namespace chase {
namespace {

/// Marks the words that one thread has written, some at a time. An atomic just after a mark would
/// wait for the mark's cache line. A transparent heap finds the writes by itself.
class LateMarks {
 public:
  explicit LateMarks(tandem::Heap& heap) : heap_{heap} {}
  LateMarks(const LateMarks&) = delete;
  LateMarks& operator=(const LateMarks&) = delete;

  void add(void* word) {
    if (!is_needed_) return;
    if (count_ == words_.size()) flush();
    heap_.prefetch_edit(word);
    words_[count_++] = static_cast<std::byte*>(word);
  }

  void flush() {
    for (std::byte* const word : std::span{words_}.first(std::exchange(count_, 0)))
      heap_.edit(word);
  }

 private:
  tandem::Heap& heap_;
  bool is_needed_ = heap_.sharing() != tandem::Sharing::transparent;
  std::array<std::byte*, 256> words_;
  std::size_t count_ = 0;
};

/// Gives the node that `link` holds. If that is none, hangs a leaf for `entry` there first.
Node* follow_or_grow(tandem::Heap& heap, Node*& link, Entry entry, LateMarks& marks,
                     std::size_t& grown) {
  // Acquire: pairs with the release below, so that another thread's leaf is seen whole.
  Node* next = std::atomic_ref{link}.load(std::memory_order_acquire);
  if (next != nullptr) return next;
  Node* leaf = heap.make<Node>(entry.key, entry.value);
  if (!std::atomic_ref{link}.compare_exchange_strong(next, leaf, std::memory_order_acq_rel)) {
    heap.destroy(leaf);
    return next;
  }
  marks.add(&link);
  ++grown;
  return leaf;
}

}  // namespace

void assign(Tree& tree, const Entries& entries, std::span<Node*> nodes) {
  if (entries.empty()) return;
  if (tree.root == nullptr) {
    tree.root = tree.heap.make<Node>(entries[0].key, entries[0].value);
    tree.size = 1;
  }
  in_parallel(entries.size(), walk_grain, [&](std::size_t first, std::size_t last) {
    std::size_t grown = 0;
    LateMarks marks{tree.heap};
    const auto step = [&, entry = entries.data()](std::size_t i, Node* node) -> Node* {
      if (node->key != entry[i].key) {
        return follow_or_grow(tree.heap, node->child[entry[i].key > node->key], entry[i], marks,
                              grown);
      }
      if (node->value != entry[i].value) {
        node->value = entry[i].value;
        marks.add(&node->value);
      }
      if (!nodes.empty()) nodes[i] = node;
      return nullptr;
    };
    tandem::interleave(first, last, [root = tree.root](std::size_t) { return root; }, step);
    marks.flush();
    std::atomic_ref{tree.size}.fetch_add(grown, std::memory_order_relaxed);
  });
}

void look_up_on_cpu(const Tree& tree, const Numbers& keys, Numbers& values) {
  in_parallel(keys.size(), walk_grain, [&](std::size_t first, std::size_t last) {
    look_up_range(tree.root, keys.data(), values.data(), first, last);
  });
}

void look_up_range(const Node* root, const std::uint64_t* keys, std::uint64_t* values,
                   std::size_t first, std::size_t last) {
  const auto start = [=](std::size_t i) {
    values[i] = absent;
    return root;
  };
  tandem::interleave(first, last, start, [=](std::size_t i, const Node* node) -> const Node* {
    if (node->key != keys[i]) return node->child[keys[i] > node->key];
    values[i] = node->value;
    return nullptr;
  });
}

void add_on_cpu(Tree& tree, const Entries& amounts) {
  const auto step = [&tree, amount = amounts.data()](std::size_t i, Node* node) -> Node* {
    if (node->key != amount[i].key) return node->child[amount[i].key > node->key];
    tree.heap.edit(&node->value) += amount[i].value;
    return nullptr;
  };
  in_parallel(amounts.size(), walk_grain, [&](std::size_t first, std::size_t last) {
    tandem::interleave(first, last, [root = tree.root](std::size_t) { return root; }, step);
  });
}

}  // namespace chase
