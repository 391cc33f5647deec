#pragma once

#include <tandem/detail/containers/hash_table.hpp>
#include <tandem/detail/containers/map_owner.hpp>
#include <tandem/keys.hpp>

#include <cstddef>
#include <span>

namespace tandem {

/// A `HashMap`, for a kernel to capture. Its base has the members.
template <class Key, class Value, class Hasher = Hash<Key>, class Equality = Equal<Key>>
class HashMapView : public detail::MapView<detail::HashTable<Key, Value, Hasher, Equality>> {
 public:
  using HashMapView::MapView::MapView;
};

/// A hash map that CPU threads and kernels share. Its base has most of its members, and
/// <tandem/keys.hpp> says what functors must do. It doubles when three quarters full, by the work
/// of whoever is writing, while readers carry on. It never shrinks.
template <class Key, class Value, class Hasher = Hash<Key>, class Equality = Equal<Key>>
class HashMap : public detail::MapOwner<detail::HashTable<Key, Value, Hasher, Equality>,
                                        HashMapView<Key, Value, Hasher, Equality>> {
 public:
  /// Empty, and half full once it has `expected` entries.
  explicit HashMap(Heap& owner, std::size_t expected = 0, const Hasher& hasher = {},
                   const Equality& equality = {})
      : HashMap::MapOwner{owner, {nullptr, hasher, equality}, expected} {}

  /// Of entries with equal keys, the first is kept.
  HashMap(Heap& owner, std::span<const Entry<Key, Value>> entries, const Hasher& hasher = {},
          const Equality& equality = {})
      : HashMap{owner, entries.size(), hasher, equality} {
    for (const Entry<Key, Value>& entry : entries) this->insert(entry.key, entry.value);
  }

  /// How many entries it holds before it may grow.
  std::size_t capacity() const { return this->structure().capacity(this->heap().cpu(false)); }

  /// Grows, if `entries` would exceed the capacity, to be half full with that many.
  void reserve(std::size_t entries) {
    if (!this->structure().reserve(this->heap(), entries)) this->heap().throw_full();
  }
};

}  // namespace tandem
