#pragma once

#include <tandem/bulk.hpp>
#include <tandem/detail/containers/bulk_call.hpp>
#include <tandem/detail/containers/map_state.hpp>
#include <tandem/detail/containers/map_view.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>

namespace tandem::detail {

/// The members that `HashMap` and `OrderedMap` have in common; only their class is a detail. A map
/// is move-only and lives in a `Heap`, whose sharing it follows. Keys and values are copied in and
/// out; no reference to them is given.
///
/// Every member but `clear` is thread-safe, and in a live heap may also overlap kernels. Those that
/// add entries throw `OutOfMemory` if the heap is full, and lose none. While a phased heap is lent,
/// what the lease forbids the CPU throws `UsageError`.
template <class Structure, class Handle>
class MapOwner {
 public:
  using key_type = typename Structure::Key;
  using mapped_type = typename Structure::Value;
  using value_type = Entry<key_type, mapped_type>;
  using size_type = std::size_t;
  using iterator = MapIterator<Structure>;
  using const_iterator = iterator;

 private:
  using Key = key_type;
  using Value = mapped_type;
  using Keys = ArrayView<const Key>;
  using Values = ArrayView<const Value>;

  static_assert(std::is_trivially_copyable_v<Key> && std::is_trivially_copyable_v<Value> &&
                    std::is_trivially_copyable_v<Structure>,
                "a map's keys, values and functors must be trivially copyable");

 public:
  /// For kernels, in a live heap. Throws `UsageError` if it is phased.
  Handle view() const& { return Handle{state_->route(heap().live())}; }
  void view() const&& = delete;

  /// For kernels, until `lease` ends.
  Handle view(const Lease& lease) const { return Handle{state_->route(heap().under(lease))}; }
  void view(const Lease&&) const = delete;

  std::optional<Value> find(const Key& key) const { return reader().find(key); }
  bool contains(const Key& key) const { return reader().contains(key); }

  /// These are true if the key is new.
  bool insert(const Key& key, const Value& value) {
    return !change({key, value, MapAction::insert});
  }
  bool insert_or_assign(const Key& key, const Value& value) {
    return !change({key, value, MapAction::insert_or_assign});
  }

  /// These are true if the key was there.
  bool assign(const Key& key, const Value& value) {
    return change({key, value, MapAction::assign});
  }
  bool erase(const Key& key) { return change({key, zeroed<Value>(), MapAction::erase}); }

  /// Takes constant time, and is exact when no write is in progress.
  std::size_t size() const { return count_entries(heap().cpu(false), structure().root); }
  bool empty() const { return size() == 0; }

  /// Nobody else may be using the map.
  void clear() {
    const Memory& memory = heap().cpu(true);
    structure().clear(heap());
    for (auto& tally : structure().root->tallies) memory.store(&tally.net, 0, Order::relaxed);
  }

  /// Writes never invalidate an iterator. It meets each entry that is there throughout exactly
  /// once, unless a hash map grows meanwhile.
  iterator begin() const { return iterator{*state_}; }
  iterator end() const { return {}; }

  // Bulk calls. They block, take their items in no order, and belong in kernel sources. Their
  // arrays are of one size. If the heap fills up, they do all that fits before they throw.

  /// Leaves `values[i]` alone where `keys[i]` is not found.
  Split find(Keys keys, ArrayView<Value> values, ArrayView<bool> found, On on) const {
    const BulkCall call{heap(), on, keys.size(), false};
    call.require("keys", keys);
    call.require("values", values);
    call.require("flags", found);
    return run<false>(
        call, 0, {.action = MapAction::find, .keys = keys, .results = values, .present = found});
  }

  Split insert(Keys keys, Values values, On on) { return put(MapAction::insert, keys, values, on); }
  Split assign(Keys keys, Values values, On on) { return put(MapAction::assign, keys, values, on); }
  Split insert_or_assign(Keys keys, Values values, On on) {
    return put(MapAction::insert_or_assign, keys, values, on);
  }

  Split erase(Keys keys, On on) {
    const BulkCall call{heap(), on, keys.size(), true};
    call.require("keys", keys);
    return run<true>(call, structure().prepare(heap(), 0, keys.size()),
                     {.action = MapAction::erase, .keys = keys});
  }

  /// Does `actions[i]` with `keys[i]`. A find writes `values[i]`, and the others read it. Unlike
  /// `insert`, this reserves nothing: a hash map grows as it goes.
  Split apply(ArrayView<const MapAction> actions, Keys keys, ArrayView<Value> values,
              ArrayView<bool> was_present, On on) {
    const BulkCall call{heap(), on, keys.size(), true};
    call.require("actions", actions);
    call.require("keys", keys);
    call.require("values", values);
    call.require("flags", was_present);
    return run<true>(call, structure().room_for(heap(), keys.size()),
                     {MapAction::find, actions, keys, values, values, was_present});
  }

 protected:
  template <class Contents>
  MapOwner(Heap& owner, const Structure& shape, const Contents& contents)
      : state_{std::make_unique<MapState<Structure>>(owner, shape, contents)} {}

  const HeapHandle& heap() const { return state_->heap; }
  const Structure& structure() const { return state_->map; }
  Handle reader() const { return Handle{state_->cpu(false)}; }

 private:
  bool change(const Change<Key, Value>& wanted) {
    const Outcome outcome = state_->cpu(true).write(wanted);
    if (outcome.status != Status::ok) heap().throw_full();
    return outcome.was_present;
  }

  Split put(MapAction action, Keys keys, Values values, On on) {
    const BulkCall call{heap(), on, keys.size(), true};
    call.require("keys", keys);
    call.require("values", values);
    const std::size_t insertions = inserts(action) ? keys.size() : 0;
    return run<true>(call, structure().prepare(heap(), insertions, 0),
                     {.action = action, .keys = keys, .values = values});
  }

  template <bool writes>
  Split run(const BulkCall& call, std::size_t spare_bytes,
            const MapBatch<Key, Value>& batch) const {
    const FullFlag full{heap().device()};
    const Split split = call.run(spare_bytes, [&](const Memory& memory) {
      return MapBulkBody<Structure, writes>{state_->route(memory), batch, full.word()};
    });
    if (*full.word() != 0) heap().throw_full();
    return split;
  }

  std::unique_ptr<MapState<Structure>> state_;
};

}  // namespace tandem::detail
