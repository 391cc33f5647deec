#pragma once

#include <tandem/detail/containers/heap_handle.hpp>
#include <tandem/detail/containers/tree_layout.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace tandem::detail {

/// Builds a tree from the bottom up, with a fifth of each node left free. `entries` are sorted and
/// distinct. If it throws, it has freed what it took.
template <class Key, class Value>
Node* build_tree(const HeapHandle& heap, const NodeLayout<Key, Value>& layout,
                 std::span<const Entry<Key, Value>> entries) {
  std::vector<Node*> nodes;
  std::vector<const RawKey<Key>*> least_keys;

  // Shares `items` evenly among new nodes, and has `fill(node, first, count)` write each.
  const auto add_level = [&](bool is_leaf, std::size_t items, const auto& fill) {
    const unsigned extra = is_leaf ? 0 : 1;  // An inner node has one child more than it has keys.
    const unsigned room = layout.capacity(is_leaf) + extra;
    const unsigned each = room - room / 5;
    const std::size_t count = std::max<std::size_t>((items + each - 1) / each, 1);
    nodes.reserve(nodes.size() + count);
    for (std::size_t n = 0, first = 0; n < count; ++n) {
      const auto share = unsigned(items / count + (n < items % count ? 1 : 0));
      nodes.push_back(new (heap.allocate(layout.bytes(), layout.alignment()))
                          Node{NodeWord::of(is_leaf, share - extra).bits});
      least_keys.push_back(fill(nodes.back(), first, share));
      first += share;
    }
  };

  try {
    add_level(true, entries.size(), [&](Node* leaf, std::size_t first, unsigned count) {
      for (unsigned i = 0; i < count; ++i) {
        layout.keys(leaf)[i] = entries[first + i].key;
        layout.values(leaf)[i] = entries[first + i].value;
      }
      return layout.raw_keys(leaf);
    });
    for (std::size_t level = 0; nodes.size() - level > 1;) {
      const std::size_t below = std::exchange(level, nodes.size());
      add_level(false, level - below, [&](Node* inner, std::size_t first, unsigned count) {
        for (unsigned i = 0; i < count; ++i) {
          layout.children(inner)[i] = nodes[below + first + i];
          if (i != 0) layout.raw_keys(inner)[i - 1] = *least_keys[below + first + i];
        }
        return least_keys[below + first];
      });
    }
  } catch (...) {
    for (Node* node : nodes) heap.free(node);
    throw;
  }
  return nodes.back();
}

}  // namespace tandem::detail
