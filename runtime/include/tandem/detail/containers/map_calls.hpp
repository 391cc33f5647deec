#pragma once

// Takes a map operation to where it can run: in the caller's own wave, or on a CPU thread.

#include <tandem/array.hpp>
#include <tandem/detail/containers/heap_handle.hpp>
#include <tandem/detail/containers/map_tasks.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace tandem::detail {

/// A request gets this many rounds on a mailbox thread. Then it is sent back to be asked again, so
/// that a large table's growth holds up nobody else's calls.
inline constexpr std::uint32_t rounds_per_request = 8;

/// Over a link a read takes so long that a busy writer could foil it for ever. After this many
/// rounds the CPU is asked instead.
inline constexpr std::uint32_t rounds_across_link = 2;

/// Collective. Writes in the caller's own wave.
template <class Structure>
TANDEM_KERNEL Outcome write_here(const Memory& memory, Wave wave, typename Structure::Write task,
                                 Rounds rounds) {
  const Status status = run_rounds(memory, wave, task, rounds);
  return {task.decided() ? task.status() : status, task.was_present()};
}

/// Calls `run(i, hint)` for each `i` in a range, on a CPU thread, a group at a time. Each group's
/// cache misses overlap, and it shares one pin.
template <class Structure, class KeyAt, class Run>
void run_in_groups(const Memory& memory, const Structure& map, std::size_t first, std::size_t last,
                   const KeyAt& key_at, const Run& run) {
  constexpr std::size_t group = 32;
  for (; first < last; first += group) {
    const std::size_t count = std::min(group, last - first);
    const Pin pin{memory.link(), Wave{1}, !memory.is_settled()};
    typename Structure::Hint hints[group];
    map.prefetch(memory, count, [&](std::size_t i) { return key_at(first + i); }, hints);
    for (std::size_t i = 0; i < count; ++i) run(first + i, hints[i]);
  }
}

/// A map as a kernel or a CPU thread reaches it.
template <class Structure>
struct MapRoute {
  using Key = typename Structure::Key;
  using Value = typename Structure::Value;

  Memory memory;
  Structure map;
  HandlerId reader;
  HandlerId writer;

  TANDEM_KERNEL Rounds read_rounds() const {
    return {pins(), memory.delegates() ? rounds_across_link : Rounds::unlimited, false};
  }

  /// Nothing is found once the device has been stopped.
  TANDEM_KERNEL Answer<Key, Value> read(const Query<Key>& query) const {
    typename Structure::Read task{map, query};
    if (memory.is_settled()) {
      task.step(memory);
      return task.answer;
    }
    Status status = Status::failed;
    if (memory.admits(false, map.root)) {
      with_peers(map.root,
                 [&](Wave wave) { status = run_rounds(memory, wave, task, read_rounds()); });
    }
    if (status == busy) return ask(query);
    return checked(memory, status) == Status::ok ? task.answer : Answer<Key, Value>{};
  }

  TANDEM_KERNEL Answer<Key, Value> ask(const Query<Key>& query) const {
    Answer<Key, Value> answer;
    call(memory.link().channel, reader, query, answer);
    return answer;
  }

  TANDEM_KERNEL Outcome write(const Change<Key, Value>& change) const {
    Outcome outcome{Status::failed, false};
    if (!memory.admits(true, map.root)) return outcome;
    if (memory.delegates()) return delegate(change);
    with_peers(map.root, [&](Wave wave) {
      outcome = write_here<Structure>(memory, wave, {map, change}, {pins()});
    });
    checked(memory, outcome.status);
    return outcome;
  }

 private:
  TANDEM_KERNEL bool pins() const {
    return !memory.is_settled() && (Structure::pins_when_lent || !memory.is_lent());
  }

  TANDEM_KERNEL Outcome delegate(const Change<Key, Value>& change) const {
    for (Patience patience{memory.control()};;) {
      Outcome outcome{};
      const Status status = call(memory.link().channel, writer, change, outcome);
      if (status != Status::ok) return {status, false};
      if (outcome.status != busy) return outcome;
      if (!patience.wait()) return {Status::stopped, false};
    }
  }
};

/// Performs kernels' `Request`s, which are all queries or all changes, with the CPU's own code.
template <class Structure, class Request>
class MapHandler final : public Handler {
 public:
  MapHandler(const Memory& memory, const Structure& map) : memory_{memory}, map_{map} {}

  void serve(std::span<Message> messages) override {
    struct Call {
      Request request;
      Message* message;
      unsigned rank;
    };
    thread_local std::vector<Call> gathered;
    std::vector<Call>& calls = gathered;
    calls.clear();
    for (Message& message : messages) {
      for (unsigned rank = 0; rank < message.lanes(); ++rank) {
        calls.push_back({message.request<Request>(rank), &message, rank});
      }
    }
    run_in_groups(
        memory_, map_, 0, calls.size(), [&](std::size_t i) { return calls[i].request.key; },
        [&](std::size_t i, typename Structure::Hint hint) {
          calls[i].message->reply(calls[i].rank, answer(calls[i].request, hint));
        });
  }

 private:
  auto answer(const Request& request, typename Structure::Hint hint) const {
    if constexpr (std::is_same_v<Request, Query<typename Structure::Key>>) {
      typename Structure::Read task{map_, request, hint};
      run_alone(memory_, task, {.pin = false});
      return task.answer;
    } else {
      const Outcome outcome = write_here<Structure>(memory_, Wave{1}, {map_, request, hint},
                                                    {.pin = false, .most = rounds_per_request});
      checked(memory_, outcome.status);
      return outcome;
    }
  }

  Memory memory_;
  Structure map_;
};

/// The arrays of a bulk call. Those that it does not use are empty.
template <class Key, class Value>
struct MapBatch {
  MapAction action;  ///< For every key, if there are no `actions`.
  ArrayView<const MapAction> actions;
  ArrayView<const Key> keys;
  ArrayView<const Value> values;
  ArrayView<Value> results;
  ArrayView<bool> present;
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
  std::uint32_t* full;

  TANDEM_KERNEL void operator()(std::size_t i) const {
    const Key key = batch.keys[i];
    const MapAction action = action_at(i);
    if (action == MapAction::find) {
      report(i, route.read({key, Seek::equal}));
    } else if constexpr (may_write) {
      report(i, route.write(change_at(i, key, action)));
    }
  }

  void operator()(std::size_t first, std::size_t last) const {
    const auto run = [&](std::size_t i, typename Structure::Hint hint) {
      const MapAction action = action_at(i);
      if (action == MapAction::find) {
        const Query<Key> query{batch.keys[i], Seek::equal};
        typename Structure::Read task{route.map, query, hint};
        if (task.step(route.memory) != Step::done) run_alone(route.memory, task, {.pin = false});
        report(i, task.answer);
      } else if constexpr (may_write) {
        const Change<Key, Value> change = change_at(i, batch.keys[i], action);
        const Outcome outcome =
            write_here<Structure>(route.memory, Wave{1}, {route.map, change, hint}, {.pin = false});
        checked(route.memory, outcome.status);
        report(i, outcome);
      }
    };
    run_in_groups(
        route.memory, route.map, first, last, [&](std::size_t i) { return batch.keys[i]; }, run);
  }

 private:
  TANDEM_KERNEL MapAction action_at(std::size_t i) const {
    if (!may_write) return MapAction::find;
    return batch.actions.size() != 0 ? batch.actions[i] : batch.action;
  }

  TANDEM_KERNEL Change<Key, Value> change_at(std::size_t i, const Key& key,
                                             MapAction action) const {
    return {key, action == MapAction::erase ? zeroed<Value>() : batch.values[i], action};
  }

  TANDEM_KERNEL void report(std::size_t i, const Answer<Key, Value>& answer) const {
    if (answer.found) batch.results[i] = answer.entry.value;
    batch.present[i] = answer.found;
  }

  TANDEM_KERNEL void report(std::size_t i, Outcome outcome) const {
    if (outcome.status == Status::out_of_memory) store<Scope::system>(full, 1, Order::relaxed);
    if (batch.present.size() != 0) batch.present[i] = outcome.was_present;
  }
};

}  // namespace tandem::detail
