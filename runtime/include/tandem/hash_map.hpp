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
