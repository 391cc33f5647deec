#pragma once

// The tree's one change of shape: one or two adjacent nodes are written out again, evenly, as one
// or two, under a new copy of their parent. That is a split, a merge or a rebalancing.

#include <tandem/detail/containers/tree_layout.hpp>

namespace tandem::detail {

/// A node and the way to it.
struct NodePath {
  Node* node = nullptr;
  Node* parent = nullptr;  ///< Null for the root.
  unsigned index = 0;      ///< Of the node in its parent.

  // What points to the parent, or to the node if it is the root; and that word's lock.
  void** link = nullptr;
  std::uint64_t* link_lock = nullptr;
};

template <class Key, class Value, bool dividers_change>
class Rebuild {
  using Layout = NodeLayout<Key, Value>;

 public:
  TANDEM_KERNEL bool is_locked() const { return left_ != nullptr; }

  /// Locks all that a split of the node, or a join with a sibling, will replace. False if any of it
  /// is locked already. Locks go from the top down, so of lanes in lockstep the deepest wins.
  TANDEM_KERNEL bool try_lock(const Memory& memory, const Layout& layout, const NodePath& path,
                              bool joins) {
    path_ = path;
    if (!lock(memory, path.link_lock)) return false;
    if (path.parent == nullptr || lock(memory, &path.parent->word)) {
      // A node that can be locked is alive. Only an unlinking can have moved it from its place.
      if ((!dividers_change || still_leads(memory, layout, joins)) &&
          lock_nodes(memory, layout, joins))
        return true;
      if (path.parent != nullptr) unlock(memory, &path.parent->word);
    }
    unlock(memory, path.link_lock);
    return false;
  }

  TANDEM_KERNEL void abandon(const Memory& memory) {
    if (right_ != nullptr) unlock(memory, &right_->word);
    unlock(memory, &left_->word);
    if (path_.parent != nullptr) unlock(memory, &path_.parent->word);
    unlock(memory, path_.link_lock);
    left_ = nullptr;
  }

  /// Whether the nodes, now that they are locked, still need it.
  TANDEM_KERNEL bool is_needed(const Memory& memory, const Layout& layout) const {
    if (right_ == nullptr) return layout.is_full(shape_of(memory, left_));
    return layout.is_sparse(shape_of(memory, left_)) || layout.is_sparse(shape_of(memory, right_));
  }

  /// A root that would be left with one child needs no copy.
  TANDEM_KERNEL unsigned nodes_needed(const Memory& memory, const Layout& layout,
                                      const MapRoot* root) const {
    if (makes_two(memory, layout)) return 3;
    return shape_of(memory, path_.parent).count() == 1 && path_.link == &root->top ? 1 : 2;
  }

  /// Fills in and links `fresh`, unlocks, and returns the nodes that are now dead.
  TANDEM_KERNEL Errand::Blocks finish(const Memory& memory, const Layout& layout,
                                      const Errand::Blocks& fresh) {
    auto* const first = static_cast<Node*>(fresh.at[0]);
    auto* const parent = static_cast<Node*>(fresh.at[1]);
    auto* const second = static_cast<Node*>(fresh.at[2]);
    const bool is_leaf = shape_of(memory, left_).is_leaf();
    const unsigned total = key_count(memory);
    const unsigned kept = second == nullptr ? total : (total + (is_leaf ? 1 : 0)) / 2;
    write_node(memory, layout, first, 0, kept);
    // Between inner nodes the dividing key moves up; between leaves it is copied.
    if (second != nullptr) write_node(memory, layout, second, is_leaf ? kept : kept + 1, total);
    if (parent != nullptr) write_parent(memory, layout, parent, first, second, kept);

    // Release: pairs with each reader's load of a child.
    memory.store(path_.link, parent != nullptr ? parent : first, Order::release);
    unlock(memory, path_.link_lock);
    const Errand::Blocks dead{{left_, right_, path_.parent}};
    for (void* node : dead.at) {
      if (node != nullptr) memory.mark(node, sizeof(Node));  // Its lock stays.
    }
    left_ = nullptr;
    return dead;
  }

 private:
  TANDEM_KERNEL static bool lock(const Memory& memory, std::uint64_t* word) {
    const NodeWord seen{memory.load(word, Order::relaxed)};
    return !seen.is_locked() && memory.replace(word, seen.bits, seen.bits | NodeWord::lock);
  }

  TANDEM_KERNEL bool still_leads(const Memory& memory, const Layout& layout, bool joins) const {
    if (path_.parent == nullptr) return true;
    return memory.load(path_.link, Order::relaxed) == path_.parent &&
           child(memory, layout, path_.parent, path_.index) == path_.node &&
           (!joins || shape_of(memory, path_.parent).count() != 0);
  }

  TANDEM_KERNEL bool lock_nodes(const Memory& memory, const Layout& layout, bool joins) {
    Node* left = path_.node;
    right_ = nullptr;
    if (joins) {
      path_.index -= path_.index == 0 ? 0 : 1;
      left = child(memory, layout, path_.parent, path_.index);
      right_ = child(memory, layout, path_.parent, path_.index + 1);
    }
    if (!lock(memory, &left->word)) return false;
    if (joins && !lock(memory, &right_->word)) {
      unlock(memory, &left->word);
      return false;
    }
    left_ = left;
    return true;
  }

  TANDEM_KERNEL static void unlock(const Memory& memory, std::uint64_t* word) {
    memory.store(word, memory.load(word, Order::relaxed) & ~NodeWord::lock, Order::release);
  }

  TANDEM_KERNEL static Node* child(const Memory& memory, const Layout& layout, Node* node,
                                   unsigned index) {
    return static_cast<Node*>(memory.load(layout.children(node) + index, Order::acquire));
  }

  TANDEM_KERNEL bool makes_two(const Memory& memory, const Layout& layout) const {
    return key_count(memory) >= layout.capacity(shape_of(memory, left_).is_leaf());
  }

  // The old nodes' keys are numbered as one run. Between inner nodes it includes the parent's key.

  TANDEM_KERNEL unsigned key_count(const Memory& memory) const {
    const NodeWord left = shape_of(memory, left_);
    if (right_ == nullptr) return left.count();
    return left.count() + shape_of(memory, right_).count() + (left.is_leaf() ? 0 : 1);
  }

  TANDEM_KERNEL RawKey<Key> key_at(const Memory& memory, NodeWord left, unsigned i) const {
    if (i < left.count()) return memory.peek(Layout::raw_keys(left_) + i);
    if (left.is_leaf()) return memory.peek(Layout::raw_keys(right_) + (i - left.count()));
    if (i == left.count()) return memory.peek(Layout::raw_keys(path_.parent) + path_.index);
    return memory.peek(Layout::raw_keys(right_) + (i - left.count() - 1));
  }

  TANDEM_KERNEL void write_node(const Memory& memory, const Layout& layout, Node* node,
                                unsigned first, unsigned last) const {
    const NodeWord left = shape_of(memory, left_);
    const unsigned count = left.count();
    for (unsigned i = first; i < last; ++i) {
      *memory.at(Layout::raw_keys(node) + (i - first)) = key_at(memory, left, i);
      if (!left.is_leaf()) continue;
      *memory.at(layout.values(node) + (i - first)) =
          memory.peek(i < count ? layout.values(left_) + i : layout.values(right_) + (i - count));
    }
    for (unsigned i = first; i <= last && !left.is_leaf(); ++i) {
      *memory.at(layout.children(node) + (i - first)) = memory.peek(
          i <= count ? layout.children(left_) + i : layout.children(right_) + (i - count - 1));
    }
    *memory.at(&node->word) = NodeWord::of(left.is_leaf(), last - first).bits;
    memory.mark(node, layout.bytes());
  }

  TANDEM_KERNEL void write_parent(const Memory& memory, const Layout& layout, Node* node,
                                  Node* first, Node* second, unsigned divider) const {
    Node* const old = path_.parent;
    const unsigned old_count = old == nullptr ? 0 : shape_of(memory, old).count();
    RawKey<Key>* const keys = memory.at(Layout::raw_keys(node));
    void** const children = memory.at(layout.children(node));
    unsigned count = 0;
    for (; count < path_.index; ++count) {
      children[count] = memory.peek(layout.children(old) + count);
      keys[count] = memory.peek(Layout::raw_keys(old) + count);
    }
    children[count] = first;
    if (second != nullptr) {
      keys[count] = key_at(memory, shape_of(memory, left_), divider);
      children[++count] = second;
    }
    for (unsigned i = path_.index + (right_ == nullptr ? 0 : 1); i < old_count; ++i) {
      keys[count] = memory.peek(Layout::raw_keys(old) + i);
      children[++count] = memory.peek(layout.children(old) + i + 1);
    }
    *memory.at(&node->word) = NodeWord::of(false, count).bits;
    memory.mark(node, layout.bytes());
  }

  NodePath path_;
  Node* left_ = nullptr;
  Node* right_ = nullptr;
};

}  // namespace tandem::detail
