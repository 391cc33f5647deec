#pragma once

// What lanes and CPU threads do with the items of a map's bulk call.

#include <tandem/array.hpp>
#include <tandem/detail/containers/bulk_stop.hpp>
#include <tandem/detail/containers/map_calls.hpp>
#include <tandem/detail/containers/partial_sums.hpp>
#include <tandem/stream.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace tandem::detail {

/// The arrays of a bulk call. Those that it does not use are empty.
template <class Key, class Value>
struct MapBatch {
  MapAction action;  ///< For every key, if there are no `actions`.
  ArrayView<const MapAction> actions;
  ArrayView<const Key> keys;
  ArrayView<const Value> values;
  ArrayView<Value> results;
  ArrayView<bool> present;
  Operation operation = Operation::exchange;  ///< As in `Change`.
  ArrayView<PartialSum> sums;

  TANDEM_KERNEL MapAction action_at(std::size_t i) const {
    return actions.empty() ? action : actions[i];
  }

  bool is_summed() const { return operation == Operation::add; }

  /// From a sample.
  std::size_t likely_finds() const {
    if (actions.empty()) return action == MapAction::find ? keys.size() : 0;
    constexpr std::size_t samples = 256;
    std::size_t finds = 0;
    for (std::size_t n = 0; n < samples; ++n) {
      finds += actions[scramble(n) % actions.size()] == MapAction::find ? 1 : 0;
    }
    return actions.size() * finds / samples;
  }
};

/// The kernel for a map that nobody can be changing, which does a batch's finds and passes over the
/// rest. Without waits, it needs few registers.
template <class Structure>
struct SettledFinds {
  using Key = typename Structure::Key;
  using Value = typename Structure::Value;

  static constexpr unsigned min_blocks = 6;

  Memory memory;
  Structure map;
  MapBatch<Key, Value> batch;
  BulkStop stop;

  // Searches end at different times, and a link carries a wave's one whole store much faster than
  // many small ones. So the lanes meet again first, and those that missed store what was there.
  TANDEM_KERNEL void operator()(std::size_t i) const {
    const Wave wave = Wave::active();
    const Query<Key> query{batch.keys[i], Seek::equal};
    const bool runs = !stop.is_due_before(i) && batch.action_at(i) == MapAction::find;
    typename Structure::Read task{map, query};
    if (runs) task.step(memory);
    wave.sync();
    const bool fills_gap =
        runs && !task.answer.found && sizeof(Value) <= 16 && !batch.results.is_scratch();
    if (fills_gap) task.answer.entry.value = batch.results[i];
    wave.sync();
    if (task.answer.found || fills_gap) batch.results[i] = task.answer.entry.value;
    if (runs) batch.present[i] = task.answer.found;
  }
};

/// The body of a bulk call. One that cannot write is a much smaller kernel.
template <class Structure, bool may_write>
struct MapBulkBody {
  using Key = typename Structure::Key;
  using Value = typename Structure::Value;

  /// These kernels wait for memory, so they want many waves. What spills is on the rare paths.
  static constexpr unsigned min_blocks = may_write ? 3 : 6;

  MapRoute<Structure> route;
  MapBatch<Key, Value> batch;
  std::uint32_t* full;  ///< Null if the caller does not wait, and hears of it from its stream.
  BulkStop stop;
  bool takes_sums = false;  ///< The indices are then those of `batch.sums`.

  TANDEM_KERNEL void operator()(std::size_t i) const {
    if (stop.is_due_before(i)) return;
    const MapAction action = action_at(i);
    if (action == MapAction::find) {
      const auto answer = route.try_read({batch.keys[i], Seek::equal});
      if (answer) report(i, answer.value);
    } else if constexpr (may_write) {
      Change<Key, Value> change = change_at(i, action);
      if (batch.sums.empty() || passes_sums(i, change)) report(i, route.write(change, stop));
    }
  }

  /// In a snapshot, only the finds.
  void launch(Stream& stream, std::size_t first, std::size_t last) const {
    if (route.memory.is_settled_for_kernels()) {
      return stream.for_each_async(first, last,
                                   SettledFinds<Structure>{route.memory, route.map, batch, stop});
    }
    stream.for_each_async(first, last, *this);
    stream.for_each_async(batch.sums.size(), MapBulkBody{route, batch, full, stop, true});
  }

  void operator()(std::size_t first, std::size_t last) const {
    if constexpr (may_write && is_number<Value>) {
      if (batch.is_summed()) return add_by_stretches(first, last);
    }
    run_on_thread(first, last - first);
  }

  /// Passes over the finds, and returns how many others there were.
  std::size_t run_writes(std::size_t first, std::size_t last) const {
    constexpr std::size_t stretch = 1024;
    std::size_t total = 0;
    for (; first < last; first += stretch) {
      std::uint16_t chosen[stretch];
      std::size_t count = 0;
      for (std::size_t n = 0; n < std::min(stretch, last - first); ++n) {
        chosen[count] = std::uint16_t(n);
        count += action_at(first + n) != MapAction::find ? 1 : 0;
      }
      for (std::size_t n = 0; n < count; ++n) {
        prefetch_line(&batch.keys[first + chosen[n]]);
        prefetch_line(&batch.values[first + chosen[n]]);
      }
      run_on_thread(first, count, chosen);
      total += count;
    }
    return total;
  }

  TANDEM_KERNEL void report(std::size_t i, Outcome outcome) const {
    if (outcome.status == Status::stopped || outcome.status == Status::failed) return;
    if (outcome.status == Status::out_of_memory) {
      if (full == nullptr) return record(route.memory.control(), Fault::heap_full);
      store<Scope::system>(full, 1, Order::relaxed);
    }
    if (!batch.present.empty()) batch.present[i] = outcome.was_present;
  }

 private:
  void add_by_stretches(std::size_t first, std::size_t last) const {
    for (; first < last; first += items_per_stretch) {
      const StretchSums<Value> sums{&batch.keys[first], &batch.values[first],
                                    std::min(items_per_stretch, last - first)};
      run_on_thread(first, sums.count, sums.firsts, sums.totals);
    }
  }

  /// Runs `count` items from `first` on: the next ones, or those `chosen`; with their own values,
  /// or with `totals`.
  void run_on_thread(std::size_t first, std::size_t count, const std::uint16_t* chosen = nullptr,
                     const Value* totals = nullptr) const {
    const auto item_at = [=](std::size_t n) { return first + (chosen != nullptr ? chosen[n] : n); };
    const ThreadSection section{route.memory.link(), may_write};
    const std::size_t all_writes = may_write && batch.actions.empty() ? batch.keys.size() : 0;
    if constexpr (requires { route.map.expect_writes(route.memory, all_writes); }) {
      if (first == 0 && all_writes != 0) {
        const Pin pin{route.memory.link(), Wave{1}, true};
        route.map.expect_writes(route.memory, all_writes);
      }
    }
    ThreadWrites<Structure> writes{route.memory, route.map};
    const auto run = [&](std::size_t n, typename Structure::Hint hint) {
      const std::size_t i = item_at(n);
      const MapAction action = action_at(i);
      if (action == MapAction::find) {
        const Query<Key> query{batch.keys[i], Seek::equal};
        typename Structure::Read task{route.map, query, hint};
        if (task.step(route.memory) != Step::done) run_alone(route.memory, task, {.pin = false});
        report(i, task.answer);
      } else if constexpr (may_write) {
        Change<Key, Value> change = change_at(i, action);
        if (totals != nullptr) change.value = totals[n];
        report(i, writes.run(change, hint, Rounds::unlimited, stop));
      }
    };
    const auto intent_at = [&](std::size_t n) {
      return Intent<Key>{batch.keys[item_at(n)], action_at(item_at(n)) != MapAction::find,
                         all_writes};
    };
    run_in_groups(route.memory, route.map, count, intent_at, run);
  }

  TANDEM_KERNEL MapAction action_at(std::size_t i) const {
    return may_write ? batch.action_at(i) : MapAction::find;
  }

  TANDEM_KERNEL Change<Key, Value> change_at(std::size_t i, MapAction action) const {
    return {batch.keys[i], action == MapAction::erase ? zeroed<Value>() : batch.values[i], action,
            batch.operation};
  }

  /// Whether there is a change to make. If it `takes_sums`, that replaces `change`.
  TANDEM_KERNEL bool passes_sums([[maybe_unused]] std::size_t i,
                                 [[maybe_unused]] Change<Key, Value>& change) const {
    if constexpr (is_number<Value>) {
      if (!takes_sums) return !add_to_sums(batch.sums, batch.keys, i, change.key, change.value);
      if (!take_sum(batch.sums[i], i, change.value)) return false;
      change.key = batch.keys[i];
    }
    return true;
  }

  TANDEM_KERNEL void report(std::size_t i, const Answer<Key, Value>& answer) const {
    if (answer.found) batch.results[i] = answer.entry.value;
    batch.present[i] = answer.found;
  }
};

}  // namespace tandem::detail
