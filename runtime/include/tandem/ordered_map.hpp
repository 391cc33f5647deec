#pragma once

#include <tandem/basic_map.hpp>
#include <tandem/basic_map_view.hpp>
#include <tandem/detail/containers/tree.hpp>

#include <functional>
#include <optional>
#include <span>

namespace tandem {

/// An `OrderedMap`, for a kernel to capture. `BasicMapView` gives it `find`, `contains`, `insert`,
/// `assign`, `insert_or_assign`, `combine` and `erase`.
template <class Key, class Value, class Less = std::less<Key>>
class OrderedMapView : public BasicMapView<detail::Tree<Key, Value, Less>> {
  using Found = std::optional<Entry<Key, Value>>;

 public:
  using OrderedMapView::BasicMapView::BasicMapView;

  /// The first entry whose key is not less than `key`.
  TANDEM_KERNEL Found lower_bound(const Key& key) const {
    return seek({key, detail::Seek::not_less});
  }

  /// The first entry whose key is greater than `key`.
  TANDEM_KERNEL Found upper_bound(const Key& key) const {
    return seek({key, detail::Seek::greater});
  }

  /// Calls `visit(key, value)`, in order, for the keys from `from` up to but without `to`, or until
  /// it returns false. This is no snapshot: it meets each entry that is there throughout exactly
  /// once, and may miss one that is not. `visit` may change the map.
  template <class Visit>
  TANDEM_KERNEL Status scan(const Key& from, const Key& to, const Visit& visit) const {
    const auto& route = this->route();
    if (!route.memory.admits(false, route.map.root)) return Status::failed;
    if constexpr (Tree::pins_traversals) {
      Status status = Status::stopped;
      detail::with_peers(route.map.root, [&](Wave wave) {
        const detail::Pin pin{route.memory.link(), wave, !route.memory.is_settled()};
        if (pin.protects()) status = traverse(from, to, visit);
      });
      return status;
    } else {
      return traverse(from, to, visit);
    }
  }

 private:
  using Tree = detail::Tree<Key, Value, Less>;

  template <class Visit>
  TANDEM_KERNEL Status traverse(const Key& from, const Key& to, const Visit& visit) const {
    const auto& route = this->route();
    detail::TreePosition<Key> next{detail::to_raw(from), detail::Seek::not_less};
    detail::TreeScan<Tree, Visit> task{route.map, next, &to, visit};
    detail::Rounds rounds = route.read_rounds();
    rounds.pin = rounds.pin && !Tree::pins_traversals;
    for (;;) {
      Status status = Status::ok;
      detail::with_peers(route.map.root, [&](Wave wave) {
        status = detail::run_rounds(route.memory, wave, task, rounds);
      });
      if (status != detail::busy) return detail::checked(route.memory, status);
      const auto answer = route.ask(next.query()).value;
      if (!answer.found) return route.memory.view().stopped() ? Status::stopped : Status::ok;
      if (!task.offer(route.memory, detail::to_raw(answer.entry.key), answer.entry.value))
        return Status::ok;
    }
  }

  TANDEM_KERNEL Found seek(const detail::Query<Key>& query) const {
    const auto answer = this->route().read(query);
    return answer.found ? Found{answer.entry} : Found{};
  }
};

/// A sorted map that CPU threads and kernels share: a B+tree whose memory follows the number of its
/// entries. <tandem/keys.hpp> says what a comparison must do.
///
/// The comparison may follow keys as pointers. Once a key is erased, what it points to can be
/// freed; or retired, if others may be using the map meanwhile.
///
/// `BasicMap` gives it `view`, `size`, `empty`, `clear`, `begin`, `end` and `contains`; `find`,
/// `insert`, `assign`, `insert_or_assign`, `combine` and `erase`, each single and bulk; and
/// `apply`.
///
/// By default it uses `<`, with every NaN as one key above all numbers. It shrinks by writing new
/// nodes: without room for three, erasing frees nothing, and emptying it from the front takes
/// quadratic time. `clear` needs no room. Each thread that changes it keeps a few hundred spare
/// nodes, which count as allocated.
///
/// Inside a loop over the map, what erased keys point to can be freed for up to 64 keys at each
/// step; retire any more. With your own comparison, nothing retired in the heap is freed during a
/// scan or an unfinished iteration.
template <class Key, class Value, class Less = std::less<Key>>
class OrderedMap
    : public BasicMap<detail::Tree<Key, Value, Less>, OrderedMapView<Key, Value, Less>> {
 public:
  /// An empty map.
  explicit OrderedMap(Heap& owner, const Less& less = {}) : OrderedMap{owner, Entries{}, less} {}

  /// Much faster than inserting, above all if `entries` are sorted, and leaves nodes four fifths
  /// full. Of entries with equal keys, the first is kept.
  OrderedMap(Heap& owner, std::span<const Entry<Key, Value>> entries, const Less& less = {})
      : OrderedMap::BasicMap{owner, {nullptr, layout_for(owner), less}, entries} {}

  /// The first entry whose key is not less than `key`.
  std::optional<Entry<Key, Value>> lower_bound(const Key& key) const {
    return this->reader().lower_bound(key);
  }

  /// The first entry whose key is greater than `key`.
  std::optional<Entry<Key, Value>> upper_bound(const Key& key) const {
    return this->reader().upper_bound(key);
  }

  /// As `OrderedMapView::scan`.
  template <class Visit>
  void scan(const Key& from, const Key& to, const Visit& visit) const {
    this->reader().scan(from, to, visit);
  }

 private:
  using Entries = std::span<const Entry<Key, Value>>;

  /// Across a link each level costs a round trip, so nodes are wide. On the card, bytes cost.
  static detail::NodeLayout<Key, Value> layout_for(const Heap& owner) {
    return detail::NodeLayout<Key, Value>{owner.placement() == Placement::mirror ? 128U : 256U};
  }
};

}  // namespace tandem
