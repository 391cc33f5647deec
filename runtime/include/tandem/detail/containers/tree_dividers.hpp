#pragma once

// Dividers that change in place, for a tree whose comparison may read more than its keys.
//
// What an erased key refers to may be freed, so such a tree must forget the key. It keeps these:
//
//   - Each divider is a copy of the first key of the leaf to its right. So no leaf but the leftmost
//     is empty.
//   - Erasing that key puts the next in its place. If the leaf has no next, it is unlinked. Either
//     way the leaf to the left gains a range. None of this allocates, so it works in a full heap.
//   - An inner node has a version, which is odd while it changes. A reader checks it before each
//     comparison, as in a leaf. The lock alone does not keep readers off.
//   - A stale path can thus lead to a live leaf that has lost the key's range. The key is then
//     below the leaf's first, and the reader starts again.
//
// An inner node may be left with one child and no key, until it is joined to a sibling.

#include <tandem/detail/containers/tree_layout.hpp>

namespace tandem::detail {

/// Whether atomic loads of one word would cross a link in turn. See `Memory::follow`.
TANDEM_KERNEL inline bool loads_take_turns([[maybe_unused]] const Memory& memory) {
#if defined(TANDEM_DETAIL_GPU_CODE)
  return !memory.is_settled() && !Access::state(memory.view()).link.is_device_only();
#else
  return false;
#endif
}

/// `Memory::observe`, for a word that every caller reads.
TANDEM_KERNEL inline std::uint64_t observe_common(const Memory& memory, const std::uint64_t* word) {
  if (!loads_take_turns(memory)) return memory.observe(word);
  const std::uint64_t seen = memory.peek(word);
  fence<Scope::system>(Order::acquire);  // Pairs with the release that wrote it.
  return seen;
}

/// `Memory::still`, for the same.
TANDEM_KERNEL inline bool still_common(const Memory& memory, const std::uint64_t* word,
                                       std::uint64_t seen) {
  if (!loads_take_turns(memory)) return memory.still(word, seen);
  fence<Scope::system>(Order::acquire);  // Pairs with `begin_pokes`.
  return memory.peek(word) == seen;
}

/// Removes the first key of a leaf from the inner nodes above it.
template <class Key, class Value>
class DividerChange {
  using Layout = NodeLayout<Key, Value>;

 public:
  TANDEM_KERNEL DividerChange(const Memory& memory, const Layout& layout, const Stretch& place)
      : memory_{memory}, layout_{layout}, place_{place} {}

  /// Locks the leaf and the nodes that will change, from the top down, if they are all as the
  /// search saw them. Any between the fork and the leaf have one child, and cannot change
  /// meanwhile.
  TANDEM_KERNEL bool try_lock() const {
    if (!lock_as_seen(place_.lower.node, place_.lower.word)) return false;
    if (!changes_two() || lock_as_seen(place_.fork.node, place_.fork.word)) {
      if (lock_as_seen(place_.leaf, place_.word)) return true;
      if (changes_two()) publish(place_.fork, 0);
    }
    publish(place_.lower, 0);
    return false;
  }

  /// Leaves only the leaf locked. If that was its last key, gives the top of what it has unlinked.
  /// `successor` is the next key in the map, unless there is none.
  TANDEM_KERNEL Node* apply(const RawKey<Key>& successor) const {
    constexpr std::uint64_t changed = 2 * NodeWord::version;
    announce(place_.lower);
    if (changes_two()) announce(place_.fork);
    memory_.begin_pokes();
    Node* const unlinked = unlinks() ? remove_child() : nullptr;
    if (!unlinks() || changes_two()) {
      RawKey<Key>* const divider = Layout::raw_keys(place_.lower.node) + place_.lower.index - 1;
      memory_.poke(divider, successor);
      memory_.mark(divider, sizeof(Key));
      publish(place_.lower, changed);
    }
    if (unlinks()) publish(place_.fork, changed - NodeWord::one_key);
    return unlinked;
  }

 private:
  TANDEM_KERNEL bool unlinks() const { return place_.word.count() == 1; }
  TANDEM_KERNEL bool changes_two() const {
    return unlinks() && place_.fork.node != place_.lower.node;
  }

  TANDEM_KERNEL bool lock_as_seen(Node* node, NodeWord seen) const {
    return !seen.is_locked() && memory_.replace(&node->word, seen.bits, seen.bits | NodeWord::lock);
  }

  TANDEM_KERNEL void announce(const Turn& turn) const {
    memory_.store(&turn.node->word, turn.word.bits + NodeWord::version + NodeWord::lock,
                  Order::relaxed);
  }

  /// Unlocks. Release: pairs with `observe_common`, and with the next lock.
  TANDEM_KERNEL void publish(const Turn& turn, std::uint64_t difference) const {
    memory_.store(&turn.node->word, turn.word.bits + difference, Order::release);
  }

  /// With the key before it, or else the one after.
  TANDEM_KERNEL Node* remove_child() const {
    const Turn& fork = place_.fork;
    const unsigned count = fork.word.count();
    RawKey<Key>* const keys = Layout::raw_keys(fork.node);
    void** const children = layout_.children(fork.node);
    auto* const removed = static_cast<Node*>(memory_.peek(children + fork.index));
    for (unsigned i = fork.index == 0 ? 1 : fork.index; i < count; ++i) {
      memory_.poke(keys + i - 1, memory_.peek(keys + i));
    }
    // The last becomes null, so that a rebuild does not take it for a link.
    for (unsigned i = fork.index; i <= count; ++i) {
      memory_.poke(children + i, i < count ? memory_.peek(children + i + 1) : nullptr);
    }
    memory_.mark(fork.node, layout_.bytes());
    memory_.mark(place_.leaf, sizeof(Node));  // Its lock stays.
    return removed;
  }

  const Memory& memory_;
  const Layout& layout_;
  const Stretch& place_;
};

}  // namespace tandem::detail
