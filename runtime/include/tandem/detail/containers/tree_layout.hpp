#pragma once

// The ordered map is a B+tree in which a node's range of keys is fixed for its life.
//
// A leaf changes in place, under a sequence lock. An inner node never changes, but for a child
// being swapped for one of the same range. Splitting and merging write new nodes, and leave the old
// ones locked for good. So a reader checks nothing on its way down, however stale its path: if the
// leaf that it reaches is unlocked, it is the right one.
//
// tree_dividers.hpp has the exception: a tree whose comparison may read more than its keys.

#include <tandem/detail/containers/map_tasks.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace tandem::detail {

/// From the lowest bit: the lock, whether it is a leaf, the number of keys and a version.
struct NodeWord {
  static constexpr std::uint64_t lock = 1;
  static constexpr std::uint64_t leaf = 2;
  static constexpr std::uint64_t one_key = 4;
  static constexpr std::uint64_t version = std::uint64_t{1} << 16;

  std::uint64_t bits;

  TANDEM_KERNEL static NodeWord of(bool is_leaf, unsigned count) {
    return {(is_leaf ? leaf : 0) + count * one_key};
  }

  TANDEM_KERNEL bool is_locked() const { return (bits & lock) != 0; }
  TANDEM_KERNEL bool is_leaf() const { return (bits & leaf) != 0; }
  TANDEM_KERNEL bool has_odd_version() const { return (bits & version) != 0; }
  TANDEM_KERNEL unsigned count() const { return unsigned(bits % version / one_key); }
};

/// The keys follow, and then a leaf's values or an inner node's children. Child `i` holds the keys
/// from key `i - 1` up to, but without, key `i`.
struct Node {
  std::uint64_t word;
};

/// Which child a search took, and the word that it saw.
struct Turn {
  Node* node = nullptr;
  NodeWord word{};
  unsigned index = 0;
};

/// Where a key is in a leaf, or belongs. It holds if the leaf's word is still `word`.
struct Spot {
  Node* leaf = nullptr;
  NodeWord word{};
  unsigned index = 0;
  bool found = false;
};

/// The entries of a leaf from `index` on, and the last turns that had a key beside them.
struct Stretch : Spot {
  Turn lower;  ///< The key before it begins the leaf's range.
  Turn upper;  ///< The key after it begins the next leaf's.
  Turn fork;   ///< The later of those.
};

template <class Key>
struct [[gnu::may_alias]] alignas(Key) KeyBytes {
  UnitOf<Key> at[sizeof(Key) / sizeof(UnitOf<Key>)];
};

/// A key whose copies keep its padding too, so that the same bytes mean the same entry.
template <class Key>
using RawKey = std::conditional_t<std::is_scalar_v<Key> && sizeof(Key) <= 8, Key, KeyBytes<Key>>;

template <class Key>
TANDEM_KERNEL RawKey<Key> to_raw(const Key& key) {
  RawKey<Key> raw;
  __builtin_memcpy(&raw, &key, sizeof(Key));
  return raw;
}

template <class Key>
TANDEM_KERNEL Key from_raw(const RawKey<Key>& raw) {
  return from_bytes<Key>(raw);
}

template <class Key, class Value>
class NodeLayout {
 public:
  NodeLayout() = default;

  /// Nodes of `least_bytes`, or as many more as four keys need.
  explicit NodeLayout(std::size_t least_bytes) {
    constexpr unsigned fewest_keys = 4;
    const std::size_t needed = std::max(leaf_bytes(fewest_keys), inner_bytes(fewest_keys));
    bytes_ = aligned_up(std::max(least_bytes, needed), alignment());
    while (leaf_bytes(leaf_capacity_ + 1) <= bytes_) ++leaf_capacity_;
    while (inner_bytes(inner_capacity_ + 1) <= bytes_) ++inner_capacity_;
  }

  TANDEM_KERNEL std::size_t bytes() const { return bytes_; }
  TANDEM_KERNEL static constexpr std::uint32_t alignment() {
    return alignof(Entry<Key, Value>) > 64 ? alignof(Entry<Key, Value>) : 64;
  }

  TANDEM_KERNEL unsigned capacity(bool is_leaf) const {
    return is_leaf ? leaf_capacity_ : inner_capacity_;
  }
  TANDEM_KERNEL bool is_full(NodeWord word) const {
    return word.count() == capacity(word.is_leaf());
  }
  TANDEM_KERNEL bool is_sparse(NodeWord word) const {
    return word.count() * 4 < capacity(word.is_leaf());
  }

  TANDEM_KERNEL static Key* keys(Node* node) { return part<Key>(node, keys_end(0)); }
  TANDEM_KERNEL static RawKey<Key>* raw_keys(Node* node) {
    return part<RawKey<Key>>(node, keys_end(0));
  }
  TANDEM_KERNEL Value* values(Node* node) const {
    return part<Value>(node, keys_end(leaf_capacity_));
  }
  TANDEM_KERNEL void** children(Node* node) const {
    return part<void*>(node, keys_end(inner_capacity_));
  }

 private:
  TANDEM_KERNEL static constexpr std::size_t keys_end(unsigned count) {
    return aligned_up(sizeof(Node), alignof(Key)) + count * sizeof(Key);
  }
  static std::size_t leaf_bytes(unsigned count) {
    return aligned_up(keys_end(count), alignof(Value)) + count * sizeof(Value);
  }
  static std::size_t inner_bytes(unsigned count) {
    return aligned_up(keys_end(count), alignof(void*)) + (count + 1) * sizeof(void*);
  }

  template <class T>
  TANDEM_KERNEL static T* part(Node* node, std::size_t offset) {
    return reinterpret_cast<T*>(reinterpret_cast<std::byte*>(node) +
                                aligned_up(offset, alignof(T)));
  }

  std::uint32_t bytes_ = 0;
  std::uint16_t leaf_capacity_ = 0;
  std::uint16_t inner_capacity_ = 0;
};

/// The leaf flag is fixed. So is an inner node's count, unless its dividers change, when it can
/// fall.
TANDEM_KERNEL inline NodeWord shape_of(const Memory& memory, const Node* node) {
  return {memory.peek(&node->word)};
}

}  // namespace tandem::detail
