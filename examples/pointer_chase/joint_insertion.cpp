// The heap is live, so kernels follow bare pointers, and need the view only for atomics.

#include "pointer_chase/insertion.hpp"

namespace chase {
namespace {

struct LinkLeaf {
  tandem::View view;
  const Search* searches;
  tandem::ArrayView<std::uint64_t> left_out;

  TANDEM_KERNEL void operator()(std::size_t i) const {
    const Search search = searches[i];
    for (Node* node = search.from; node != nullptr;) {
      // A link changes only from null to a node. So a cached one is true, or else a stale null that
      // the exchange corrects. Relaxed: every leaf was written before the insertion began.
      Node* next = node;
      do {
        node = next;
        next = link_of(node, search.key).load_cached();
      } while (next != nullptr && node->key != search.key);
      if (node->key == search.key) return leave_out(search.leaf);
      link_of(node, search.key).compare_exchange(next, search.leaf, std::memory_order_relaxed);
      node = next;
    }
  }

  /// What `parallel_for` gives CPU threads instead.
  void operator()(std::size_t first, std::size_t last) const {
    link_range(searches, first, last, left_out[0]);
  }

  TANDEM_KERNEL tandem::Atomic<Node*> link_of(const Node* node, std::uint64_t key) const {
    return view.atomic(&node->child[key > node->key]);
  }

  TANDEM_KERNEL void leave_out(Node* leaf) const {
    leaf->child[0] = leaf;
    left_out.atomic(0).fetch_add(1, std::memory_order_relaxed);
  }
};

}  // namespace

tandem::Split Inserter::together(std::span<Node> leaves) {
  const LinkLeaf link{tree_.heap.view(), searches_.data(), left_out_.view()};
  tandem::Split split;
  insert(leaves, [&](std::size_t count) {
    split = tandem::parallel_for(tree_.heap.device(), count, link);
  });
  return split;
}

}  // namespace chase
