// Records calls that lanes and CPU threads make at once, and checks that they are linearizable.

#include <tandem/array.hpp>
#include <tandem/fifo.hpp>

#include "runtime/containers/linearizability.hpp"
#include "runtime/containers/support.hpp"

#include <algorithm>
#include <atomic>
#include <random>
#include <span>
#include <thread>

namespace {

using namespace tandem;
using namespace container_tests;

template <class Handle>
TANDEM_KERNEL Word perform(const Handle& map, const Event& event) {
  if (event.call == Call::find) return map.find(event.key).value_or(0);
  if constexpr (std::is_same_v<Handle, OrderedMapView<Word, Word>>) {
    if (event.call == Call::lower_bound) {
      const auto found = map.lower_bound(event.key);
      return found ? found->value : 0;
    }
  }
  if (event.call == Call::insert) return map.insert(event.key, event.value).was_present;
  if (event.call == Call::assign) return map.assign(event.key, event.value).was_present;
  return map.erase(event.key).was_present;
}

TANDEM_KERNEL Word perform(const FifoView<Word>& fifo, const Event& event) {
  if (event.call == Call::pop) return fifo.try_pop().value_or(0);
  return fifo.try_push(event.value) == Status::ok ? 1 : 0;
}

template <class Handle>
struct Recorder {
  static constexpr unsigned max_threads = 256;

  Handle container;
  ArrayView<Event> events;
  ArrayView<Word> clock;
  std::size_t calls;  ///< Of each worker.

  TANDEM_KERNEL void record(std::size_t worker, std::size_t call) const {
    Event event = events[worker * calls + call];
    event.began = clock.atomic(0).fetch_add(1);
    event.result = perform(container, event);
    event.ended = clock.atomic(0).fetch_add(1);
    events[worker * calls + call] = event;
  }

  TANDEM_KERNEL void operator()(const Block& block) const {
    for (std::size_t call = 0; call < calls; ++call) record(block.grid_thread(), call);
  }
};

struct Script {
  Grid grid;
  std::size_t calls;
  std::size_t keys;
  std::vector<Call> early;  ///< To choose from in the first half,
  std::vector<Call> late;   ///< and in the second.
};

/// CPU threads join in if the heap is live, and keep pace with the kernel.
template <class Container>
std::vector<Event> record_history(Heap& heap, Container& container, const Script& script,
                                  unsigned seed) {
  const std::size_t lanes = std::size_t{script.grid.blocks} * script.grid.threads;
  const std::size_t workers = lanes + (heap.sharing() == Sharing::live ? 2 : 0);
  Array<Event> events{heap.device(), workers * script.calls};
  Array<Word> clock{heap.device(), 1};
  std::mt19937 random{seed};
  for (std::size_t i = 0; i < events.size(); ++i) {
    const auto& choices = i % script.calls < script.calls / 2 ? script.early : script.late;
    events[i] = {choices[random() % choices.size()], random() % script.keys, i + 1};
  }
  const Lease lease = heap.lend(writable, 1 << 20);
  const Recorder<decltype(container.view(lease))> recorder{container.view(lease), events.view(),
                                                           clock.view(), script.calls};
  std::vector<std::jthread> threads;
  for (std::size_t worker = lanes; worker < workers; ++worker) {
    threads.emplace_back([&, worker](const std::stop_token& stop) {
      for (std::size_t call = 0; call < script.calls; ++call) {
        while (recorder.clock.atomic(0).load() <= 2 * workers * call && !stop.stop_requested()) {
          std::this_thread::yield();
        }
        recorder.record(worker, call);
      }
    });
  }
  heap.device().launch(script.grid, recorder);
  threads.clear();
  return {events.begin(), events.end()};
}

/// Calls `check(heap, seed)` with new heaps of both sharings.
template <class Check>
void for_some_seeds(const Device& device, const Check& check) {
  const unsigned seeds = testing_support::at_full_size(device)  ? 20
                         : device.capabilities().wave_size == 1 ? 3
                                                                : 1;
  for (const MemoryOptions& options : {live_options, mirror_options}) {
    Heap heap{device, options};
    reserve_if_sanitized(heap);
    for (unsigned seed = 0; seed < seeds; ++seed) {
      ASSERT_TRUE(check(heap, seed)) << name(options.sharing) << ", seed " << seed;
    }
  }
}

/// Blocks of a few lanes, as many as can run at once but no more than `most`.
Grid crowd(const Device& device, std::uint32_t most, std::uint32_t lanes) {
  const Capabilities& capabilities = device.capabilities();
  return {testing_support::at_full_size(device) ? most : 2,
          capabilities.wave_size == 1 ? 1 : lanes};
}

/// The map grows in the first half and shrinks in the second.
Script map_script(Grid grid, std::size_t calls, std::size_t keys, Call read) {
  using enum Call;
  return {grid,
          calls,
          keys,
          {insert, insert, insert, assign, erase, find, read},
          {insert, assign, erase, erase, erase, erase, erase, find, read}};
}

template <class Map>
void check_point_calls(const Device& device) {
  const Grid grid = crowd(device, 16, 8);
  const Script script = map_script(grid, grid.threads == 1 ? 300 : 40, 96, Call::find);
  for_some_seeds(device, [&](Heap& heap, unsigned seed) {
    Map map{heap};
    return is_linearizable_map(record_history(heap, map, script, seed), script.keys);
  });
}

WAVE_TEST(Histories, HashMap) { check_point_calls<WordHashMap>(device); }

WAVE_TEST(Histories, OrderedMap) { check_point_calls<WordOrderedMap>(device); }

WAVE_TEST(Histories, OrderedMapWithLowerBounds) {
  const Script script = map_script(crowd(device, 3, 2), 100, 48, Call::lower_bound);
  for_some_seeds(device, [&](Heap& heap, unsigned seed) {
    WordOrderedMap map{heap};
    return is_linearizable_map(record_history(heap, map, script, seed), script.keys);
  });
}

/// Two threads make bulk calls while a third makes single ones. An item lasts as long as its call.
/// Each key comes once in a call, so every find shows whether its snapshot was up to date.
template <class Map>
void check_bulk_calls(const Device& device) {
  constexpr std::size_t keys = 2 * detail::least_large_batch;
  constexpr std::size_t calls = 3;
  constexpr MapAction actions[] = {MapAction::find, MapAction::insert, MapAction::assign,
                                   MapAction::erase};  // In the order of `Call`.
  Heap heap{device, checking(tracked_live_options)};
  reserve_if_sanitized(heap);
  Map map{heap};
  std::atomic<Word> clock{0};
  std::atomic<unsigned> by_snapshot{0};
  std::vector<Event> histories[3];
  const auto draw = [](std::mt19937& random, Word key) {
    return Event{random() % 3 != 0 ? Call::find : Call(1 + random() % 3), key, Word{random()} + 1};
  };
  const auto call_in_bulk = [&](std::vector<Event>& history, unsigned seed) {
    std::mt19937 random{seed};
    Array<MapAction> kinds{device, keys};
    Array<Word> asked{device, keys};
    Array<Word> values{device, keys};
    Array<bool> present{device, keys};
    for (Word key = 0; key < keys; ++key) {
      const Event& event = history.emplace_back(draw(random, key));
      kinds[key] = actions[unsigned(event.call)];
      asked[key] = key;
      values[key] = event.value;
    }
    const Word began = clock++;
    const Split split =
        map.apply(kinds.view(), asked.view(), values.view(), present.view(), On::both);
    const Word ended = clock++;
    by_snapshot += std::ssize(kinds) - std::ranges::count(kinds, MapAction::find) ==
                   std::ptrdiff_t(split.cpu_items);
    for (Event& event : std::span{history}.last(keys)) {
      const bool is_found = event.call == Call::find && present[event.key];
      event.result = is_found ? values[event.key] : present[event.key];
      event.began = began;
      event.ended = ended;
    }
  };
  {
    const std::jthread singly{[&](const std::stop_token& stop) {
      std::mt19937 random{histories[2].size()};
      while (!stop.stop_requested() && histories[2].size() < keys) {
        Event event = draw(random, random() % keys);
        event.began = clock++;
        if (event.call == Call::find) event.result = map.find(event.key).value_or(0);
        if (event.call == Call::insert) event.result = !map.insert(event.key, event.value);
        if (event.call == Call::assign) event.result = map.assign(event.key, event.value);
        if (event.call == Call::erase) event.result = map.erase(event.key);
        event.ended = clock++;
        histories[2].push_back(event);
        if (histories[2].size() % 64 == 0) std::this_thread::yield();
      }
    }};
    for (unsigned call = 0; call < calls; ++call) call_in_bulk(histories[0], 1 + call);
    // A call gives up on a snapshot if a writer loses its core for long inside a section.
    EXPECT_GE(by_snapshot, 1U);
    const std::jthread rival{[&] {
      for (unsigned call = 0; call < calls; ++call) call_in_bulk(histories[1], 10 + call);
    }};
    for (unsigned call = 0; call < calls; ++call) call_in_bulk(histories[0], 20 + call);
  }
  std::vector<Event> all;
  for (const auto& history : histories) all.insert(all.end(), history.begin(), history.end());
  EXPECT_TRUE(is_linearizable_map(all, keys));
}

DEVICE_TEST(Histories, BulkCallsOnBothSides) {
  if (!has_onetbb) GTEST_SKIP() << "it runs on oneTBB";
  check_bulk_calls<WordHashMap>(device);
  check_bulk_calls<WordOrderedMap>(device);
}

WAVE_TEST(Histories, Fifo) {
  const Script script{
      crowd(device, 3, 2), 100, 1, {Call::push, Call::pop}, {Call::push, Call::pop}};
  for_some_seeds(device, [&](Heap& heap, unsigned seed) {
    Fifo<Word> fifo{heap, 3};
    return is_linearizable_queue(record_history(heap, fifo, script, seed), fifo.capacity());
  });
}

}  // namespace
