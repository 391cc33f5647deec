#pragma once

#include <tandem/basic_map.hpp>
#include <tandem/basic_map_view.hpp>
#include <tandem/detail/containers/hash_table.hpp>
#include <tandem/keys.hpp>

#include <cstddef>
#include <span>

namespace tandem {

/// A `HashMap`, for a kernel to capture. `BasicMapView` gives it `find`, `contains`, `insert`,
/// `assign`, `insert_or_assign`, `combine` and `erase`.
template <class Key, class Value, class Hasher = Hash<Key>, class Equality = Equal<Key>>
class HashMapView : public BasicMapView<detail::HashTable<Key, Value, Hasher, Equality>> {
 public:
  using HashMapView::BasicMapView::BasicMapView;
};

/// A hash map that CPU threads and kernels share. <tandem/keys.hpp> says what functors must do. It
/// doubles when three quarters full, by the work of whoever is writing, while readers carry on. It
/// never shrinks.
///
/// `BasicMap` gives it `view`, `size`, `empty`, `clear`, `begin`, `end` and `contains`; `find`,
/// `insert`, `assign`, `insert_or_assign`, `combine` and `erase`, each single and bulk; and
/// `apply`.
///
/// No key is reserved, and the order is not fixed. After a bulk build it takes `2 * sizeof(Entry) +
/// 2` bytes for each entry. In a full heap it refuses new keys soon after its `capacity()`, and
/// finding, assigning and erasing still work.
///
/// On a GPU, a bulk insertion of 2^20 to 2^30 entries is dealt into bins, unless the heap is live
/// or an entry is over 32 bytes. The bins take device memory: about 1.4 times a batch of 16-byte
/// entries, and 1.7 times for 8 bytes. Without that room, the call inserts as usual. The memory is
/// kept until `Region::release_mirror` or the heap's end, except on a stream or with a
/// `device_budget`.
template <class Key, class Value, class Hasher = Hash<Key>, class Equality = Equal<Key>>
class HashMap : public BasicMap<detail::HashTable<Key, Value, Hasher, Equality>,
                                HashMapView<Key, Value, Hasher, Equality>> {
 public:
  /// Empty, and half full once it has `expected` entries.
  explicit HashMap(Heap& owner, std::size_t expected = 0, const Hasher& hasher = {},
                   const Equality& equality = {})
      : HashMap::BasicMap{owner, {nullptr, hasher, equality}, expected} {}

  /// Of entries with equal keys, the first is kept.
  HashMap(Heap& owner, std::span<const Entry<Key, Value>> entries, const Hasher& hasher = {},
          const Equality& equality = {})
      : HashMap{owner, entries.size(), hasher, equality} {
    for (const Entry<Key, Value>& entry : entries) this->insert(entry.key, entry.value);
  }

  /// How many entries it holds before it may grow, or report a full heap if it cannot.
  std::size_t capacity() const { return this->structure().capacity(*this->heap().cpu(false)); }

  /// Grows, if `entries` would exceed the capacity, to be half full with that many.
  void reserve(std::size_t entries) {
    if (!this->structure().reserve(this->heap(), entries)) this->heap().throw_full();
  }
};

}  // namespace tandem
