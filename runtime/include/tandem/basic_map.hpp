#pragma once

#include <tandem/basic_map_view.hpp>
#include <tandem/bulk.hpp>
#include <tandem/detail/containers/bulk_call.hpp>
#include <tandem/detail/containers/map_bulk.hpp>
#include <tandem/detail/containers/map_state.hpp>
#include <tandem/detail/platform/owned.hpp>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

namespace tandem {

/// The members that `HashMap` and `OrderedMap` have in common. A map is move-only and lives in a
/// `Heap`, whose sharing it follows. Keys and values are copied in and out; no reference to them is
/// given.
///
/// Every member but `clear` is thread-safe, and in a live heap may also overlap kernels. In a
/// transparent one, calls and the kernels that hold a view of any container take turns. Those that
/// add entries throw `OutOfMemory` if the heap is full, and lose none. While a phased heap is lent,
/// what the lease forbids the CPU throws `UsageError`, as does using a map that was moved from.
template <class Structure, class Handle>
class BasicMap {
 public:
  ///@{
  /// As in a standard map. Iterators give copies of the entries.
  using key_type = typename Structure::Key;
  using mapped_type = typename Structure::Value;
  using value_type = Entry<key_type, mapped_type>;
  using size_type = std::size_t;
  using iterator = detail::MapIterator<Structure>;
  using const_iterator = iterator;
  ///@}

 private:
  using Key = key_type;
  using Value = mapped_type;
  using Keys = ArrayView<const Key>;
  using Values = ArrayView<const Value>;
  using Batch = detail::MapBatch<Key, Value>;

  static_assert(detail::is_bytewise<value_type> && std::is_trivially_copyable_v<Structure>,
                "a map's keys, values and functors must be trivially copyable, but for pairs and "
                "tuples of such types. For strings, use tandem::FixedString");
  static_assert(!detail::holds_reference<Key> && !detail::holds_reference<Value>,
                "a map cannot hold a pair or a tuple of references");

 public:
  /// For kernels, in a live or transparent heap. Throws `UsageError` if it is phased.
  Handle view() const& { return Handle{state_->route(heap().without_lease())}; }
  void view() const&& = delete;

  /// For kernels, until `lease` ends.
  Handle view(const Lease& lease) const { return Handle{state_->route(heap().under(lease))}; }
  void view(const Lease&&) const = delete;

  /// For kernels to read, until `snapshot` ends. The map must be older than the snapshot.
  Handle view(const Snapshot& snapshot) const {
    return Handle{state_->route(heap().under(snapshot))};
  }
  void view(const Snapshot&&) const = delete;

  /// A copy of the key's value, if it is there.
  std::optional<Value> find(const Key& key) const { return reader().find(key); }

  /// Whether the key is there.
  bool contains(const Key& key) const { return reader().contains(key); }

  /// Leaves an entry that is there already as it is. True if the key is new.
  bool insert(const Key& key, const Value& value) {
    return !change({key, value, MapAction::insert});
  }

  /// Inserts the entry, or replaces the value that is there. True if the key is new.
  bool insert_or_assign(const Key& key, const Value& value) {
    return !change({key, value, MapAction::insert_or_assign});
  }

  /// Inserts `value`, or atomically combines it with the one that is there. True if the key is new.
  /// Values must be numbers. Throws `UsageError` for any operation but `add`, `min` and `max`.
  ///
  /// They may have up to 64 bits. Integers wrap, `min` and `max` prefer any number to a NaN, and a
  /// floating-point sum's order is not fixed. For very common keys prefer the bulk call, which
  /// first sums them apart from the map.
  bool combine(const Key& key, const Value& value, Operation operation) {
    detail::admits_combining<Value>(heap().delegate(), operation);
    return !change({key, value, MapAction::insert_or_assign, operation});
  }

  /// Changes the value of an entry that is there already. True if it was.
  bool assign(const Key& key, const Value& value) {
    return change({key, value, MapAction::assign});
  }

  /// True if the key was there.
  bool erase(const Key& key) { return change({key, detail::zeroed<Value>(), MapAction::erase}); }

  /// Takes constant time, and is exact when no write is in progress.
  std::size_t size() const { return detail::count_entries(*heap().cpu(false), structure().root); }

  /// Whether `size()` is 0.
  bool empty() const { return size() == 0; }

  /// Nobody else may be using the map.
  void clear() {
    const detail::CpuTurn turn = heap().cpu(true);
    const detail::Memory& memory = *turn;
    const detail::ThreadSection section{memory.link()};
    structure().clear(heap());
    for (auto& tally : structure().root->tallies)
      memory.store(&tally.net, 0, detail::Order::relaxed);
  }

  /// An iterator meets each entry that is there throughout exactly once, whatever is written
  /// meanwhile. But once a hash map has grown, advancing an older iterator throws `UsageError`.
  iterator begin() const { return iterator{*state_}; }

  /// Past the last entry.
  iterator end() const { return {}; }

  /// \name Bulk calls
  /// They block unless `where` is a stream, take their items in no order, and belong in
  /// kernel sources. Their arrays are of one size. If the heap fills up, those that block do all
  /// that fits before they throw.
  ///
  /// A cancel during a call, or a missed deadline, stops it within milliseconds, and it throws
  /// `Cancelled` or `Timeout`. Any of its items may then be done, each wholly and with its outputs
  /// written. The others have changed nothing, and their outputs hold what they held before.
  ///@{

  /// Leaves `values[i]` alone where `keys[i]` is not found.
  Split find(Keys keys, ArrayView<Value> values, ArrayView<bool> found, Where where) const {
    const detail::BulkCall call{heap(), where, keys.size(), false};
    call.require("keys", keys);
    call.require("values", values);
    call.require("flags", found);
    return run<false>(
        call, 0, {.action = MapAction::find, .keys = keys, .results = values, .present = found});
  }

  /// Inserts the keys that are not there.
  Split insert(Keys keys, Values values, Where where) {
    return put(MapAction::insert, keys, values, where);
  }

  /// Replaces the values of the keys that are there.
  Split assign(Keys keys, Values values, Where where) {
    return put(MapAction::assign, keys, values, where);
  }

  /// Inserts or replaces each.
  Split insert_or_assign(Keys keys, Values values, Where where) {
    return put(MapAction::insert_or_assign, keys, values, where);
  }

  /// Keys may repeat, so unlike `insert` this reserves nothing: a hash map grows as it goes.
  Split combine(Keys keys, Values values, Operation operation, Where where) {
    const detail::BulkCall call{heap(), where, keys.size(), true, detail::items_per_stretch};
    call.require("keys", keys);
    call.require("values", values);
    detail::admits_combining<Value>(heap().delegate(), operation);
    const std::size_t sum_count = operation == Operation::add && call.writes_on_device()
                                      ? detail::PartialSum::table_size(keys.size())
                                      : 0;
    std::optional<Scratch<detail::PartialSum>> sums;
    Batch batch{.action = MapAction::insert_or_assign,
                .keys = keys,
                .values = values,
                .operation = operation};
    if (sum_count != 0) batch.sums = sums.emplace(heap().device(), sum_count).view();
    return run<true>(call, room_for(call, keys.size()), batch);
  }

  /// Erases the keys that are there.
  Split erase(Keys keys, Where where) {
    const detail::BulkCall call{heap(), where, keys.size(), true};
    call.require("keys", keys);
    return run<true>(call, prepare(call, 0, keys.size()),
                     {.action = MapAction::erase, .keys = keys});
  }

  /// Does `actions[i]` with `keys[i]`. A find writes `values[i]`, and the others read it. Like
  /// `combine`, this reserves nothing.
  Split apply(ArrayView<const MapAction> actions, Keys keys, ArrayView<Value> values,
              ArrayView<bool> was_present, Where where) {
    const detail::BulkCall call{heap(), where, keys.size(), true};
    call.require("actions", actions);
    call.require("keys", keys);
    call.require("values", values);
    call.require("flags", was_present);
    return run<true>(call, room_for(call, keys.size()),
                     {MapAction::find, actions, keys, values, values, was_present});
  }
  ///@}

 protected:
  /// \cond
  template <class Contents>
  BasicMap(Heap& owner, const Structure& shape, const Contents& contents)
      : state_{std::in_place, owner, shape, contents} {}

  const detail::HeapHandle& heap() const { return state_->heap; }
  const Structure& structure() const { return state_->map; }
  struct Reader : Handle {
    detail::CpuTurn turn;
  };
  Reader reader() const { return {Handle{state_->for_cpu()}, heap().cpu(false)}; }
  /// \endcond

 private:
  bool change(const detail::Change<Key, Value>& wanted) {
    const detail::CpuTurn turn = heap().cpu(true);
    const Outcome outcome = state_->for_cpu().write(wanted);
    if (outcome.status != Status::ok) heap().throw_full();
    return outcome.was_present;
  }

  Split put(MapAction action, Keys keys, Values values, Where where) {
    const detail::BulkCall call{heap(), where, keys.size(), true};
    call.require("keys", keys);
    call.require("values", values);
    const std::size_t insertions = detail::inserts(action) ? keys.size() : 0;
    const std::size_t spare_bytes = prepare(call, insertions, 0);
    const Batch batch{.action = action, .keys = keys, .values = values};
    if constexpr (requires { requires Structure::Fill::suits; }) {
      typename Structure::Fill fill{heap(), call.runs_on_device_alone() ? insertions : 0};
      if (fill) {
        const Split split = run<true>(call, spare_bytes, batch, fill);
        if (call.stream() == nullptr) fill.leave_to(heap());
        return split;
      }
    }
    return run<true>(call, spare_bytes, batch);
  }

  std::size_t room_for(const detail::BulkCall& call, std::size_t writes) const {
    return call.is_under_lease() ? 0 : structure().room_for(heap(), writes);
  }

  std::size_t prepare(const detail::BulkCall& call, std::size_t insertions,
                      std::size_t erasures) const {
    return call.is_under_lease() ? 0
                                 : structure().prepare(heap(), insertions, erasures, call.stop());
  }

  /// `adapt` may give another body for the usual one.
  template <bool writes, class Adapt = std::identity>
  Split run(const detail::BulkCall& call, std::size_t spare_bytes, const Batch& batch,
            const Adapt& adapt = {}) const {
    const detail::FullFlag full{heap().device()};
    std::uint32_t* const word = call.stream() == nullptr ? full.word() : nullptr;
    const Split split = call.run(spare_bytes, batch, [&](const detail::Memory& memory) {
      return adapt(
          detail::MapBulkBody<Structure, writes>{state_->route(memory), batch, word, call.stop()});
    });
    call.stop().check();
    if (*full.word() != 0) heap().throw_full();
    return split;
  }

  detail::Owned<detail::MapState<Structure>> state_;
};

}  // namespace tandem
