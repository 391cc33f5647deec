// Random operations are stopped at random points, and what is left is compared with a model.
// `--gtest_random_seed=N` draws other operations; where a stop lands also depends on timing.

#include <tandem/array.hpp>
#include <tandem/fifo.hpp>

#include "runtime/containers/support.hpp"
#include "runtime/containers/tripwire.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <deque>
#include <functional>
#include <numeric>
#include <optional>
#include <random>
#include <thread>

namespace {

using namespace tandem;
using namespace container_tests;

/// Draws a test's choices, and stops its operations.
class Chance {
 public:
  explicit Chance(const Device& device)
      : device_{device}, random_{Word(GTEST_FLAG_GET(random_seed))} {}

  Word below(Word limit) { return random_() % limit; }

  /// A power of two. A GPU needs more items than it has lanes, or all would start before any stop.
  std::size_t most_items() const {
    const Capabilities& capabilities = device_.capabilities();
    return testing_support::at_full_size(device_) ? 1 << 19
           : capabilities.wave_size == 1          ? 4096
                                                  : 256;
  }

  std::size_t items() { return 1 + below(most_items() >> below(2) * below(6)); }

  On side(const Heap& heap) {
    const std::vector<On> sides = writing_sides(heap);
    return sides[below(sides.size())];
  }

  /// Whether `operation` was stopped.
  static bool attempt(const std::function<void()>& operation) {
    try {
      operation();
      return false;
    } catch (const Cancelled&) {
      return true;
    } catch (const Timeout&) {
      return true;
    }
  }

  /// The same, under a cancel or a deadline that comes after 4 microseconds to 4 milliseconds.
  bool interrupt(const std::function<void()>& operation) {
    const std::chrono::microseconds delay{(4 + below(4)) << below(10)};
    if (below(3) != 0) {
      const std::jthread canceller{[&] {
        std::this_thread::sleep_for(delay);
        device_.cancel();
      }};
      return attempt(operation);
    }
    const std::chrono::nanoseconds usual = device_.deadline();
    device_.set_deadline(delay);
    const bool was_stopped = attempt(operation);
    device_.set_deadline(usual);
    return was_stopped;
  }

 private:
  const Device& device_;
  std::mt19937_64 random_;
};

/// What each key below its size maps to.
using Slots = std::vector<std::optional<Word>>;

template <class Map>
Slots slots_of(const Map& map, std::size_t keys) {
  Slots slots(keys);
  std::size_t entries = 0;
  for (const auto& [key, value] : map) {
    EXPECT_FALSE(slots.at(key)) << key << " is there twice";
    slots[key] = value;
    ++entries;
  }
  EXPECT_EQ(map.size(), entries);
  return slots;
}

std::optional<Word> slot_after(MapAction action, std::optional<Word> before, Word value) {
  if (action == MapAction::erase) return std::nullopt;
  const bool writes = action == MapAction::insert_or_assign ||
                      action == (before ? MapAction::assign : MapAction::insert);
  return writes ? value : before;
}

/// One bulk call on distinct keys. Each flag starts out wrong, so a right one shows a done item.
class RandomMapCall {
 public:
  RandomMapCall(const Device& device, Chance& chance, const Slots& model)
      : kind_{kinds[chance.below(std::size(kinds))]},
        keys_{device, chance.items()},
        actions_{device, keys_.size()},
        values_{device, keys_.size()},
        present_{device, keys_.size()} {
    const Word first = chance.below(model.size());
    const Word stride = chance.below(2) * chance.below(model.size()) | 1;
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      keys_[i] = (first + i * stride) % model.size();
      actions_[i] = kind_ ? *kind_ : MapAction(chance.below(5));
      values_[i] = chance.below(~Word{0});
      present_[i] = !model[keys_[i]];
    }
    given_.assign(values_.begin(), values_.end());
  }

  /// A key that a tripwire can watch. It may be this call's, or one that a growth moves, or
  /// neither.
  Word watched_key(Chance& chance, const Slots& model) const {
    const auto is_watched = [](Word key) { return key % Tripwire::spacing == 0; };
    const Word* own =
        std::find_if(keys_.begin() + chance.below(keys_.size()), keys_.end(), is_watched);
    if (own != keys_.end() && chance.below(2) == 0) return *own;
    Word key = chance.below(model.size() / Tripwire::spacing) * Tripwire::spacing;
    while (key != 0 && !model[key]) key -= Tripwire::spacing;
    return key;
  }

  template <class Map>
  void run(Map& map, On on) {
    if (!kind_) map.apply(actions_.view(), keys_.view(), values_.view(), present_.view(), on);
    if (kind_ == MapAction::find) map.find(keys_.view(), values_.view(), present_.view(), on);
    if (kind_ == MapAction::insert) map.insert(keys_.view(), values_.view(), on);
    if (kind_ == MapAction::erase) map.erase(keys_.view(), on);
  }

  /// Brings `model` up to date with the items that were done.
  void settle(Slots& model, const Slots& actual, bool was_stopped) const {
    const bool has_flags = !kind_ || kind_ == MapAction::find;
    for (std::size_t i = 0; i < keys_.size(); ++i) {
      std::optional<Word>& slot = model[keys_[i]];
      const std::optional<Word> after = slot_after(actions_[i], slot, given_[i]);
      const bool is_done = has_flags ? present_[i] == slot.has_value() : actual[keys_[i]] == after;
      ASSERT_TRUE(is_done || was_stopped) << "item " << i << " was skipped in silence";
      const bool has_result = is_done && actions_[i] == MapAction::find && slot;
      ASSERT_EQ(values_[i], has_result ? *slot : given_[i]);
      if (is_done) slot = after;
    }
  }

 private:
  /// None stands for `apply`.
  static constexpr std::optional<MapAction> kinds[] = {
      {}, {}, {}, MapAction::insert, MapAction::insert, MapAction::erase, MapAction::find};

  std::optional<MapAction> kind_;
  Array<Word> keys_;
  Array<MapAction> actions_;
  Array<Word> values_;
  Array<bool> present_;
  std::vector<Word> given_;
};

template <class Map>
void stop_map_calls(Heap& heap, Chance& chance, int calls) {
  Tripwire tripwire{heap.device()};
  Map map = tripwire.make_map<Map>(heap);
  Slots model(2 * chance.most_items());
  for (int number = 0; number < calls; ++number) {
    RandomMapCall call{heap.device(), chance, model};
    const On on = chance.side(heap);
    SCOPED_TRACE(testing::Message{} << "call " << number << " on side " << int(on));
    bool was_stopped = false;
    if (chance.below(2) == 0) {
      was_stopped = chance.interrupt([&] { call.run(map, on); });
    } else {
      tripwire.arm(call.watched_key(chance, model));
      was_stopped = Chance::attempt([&] { call.run(map, on); });
      ASSERT_EQ(was_stopped, !tripwire.is_armed());
      tripwire.disarm();
    }
    const Slots actual = slots_of(map, model.size());
    ASSERT_NO_FATAL_FAILURE(call.settle(model, actual, was_stopped));
    ASSERT_TRUE(actual == model);

    if (chance.below(8) == 0) {
      map.clear();
      model.assign(model.size(), std::nullopt);
    }
    // The last call's leftovers are for the destructor.
    for (int i = 0; i < 20 && number + 1 < calls; ++i) {
      const Word key = chance.below(model.size());
      ASSERT_EQ(map.find(key), model[key]);
      map.insert_or_assign(key, *(model[key] = number));
    }
  }
}

/// Values count up. A bulk call's are in no order, so the model holds each call's as a sorted run.
void stop_fifo_calls(Heap& heap, Chance& chance, int calls) {
  Fifo<Word> fifo{heap, chance.items()};
  std::deque<std::vector<Word>> runs;
  Word next = 1;
  const auto expect_oldest = [&](std::vector<Word> popped) {
    std::sort(popped.begin(), popped.end());
    for (auto rest = popped.begin(); rest != popped.end();) {
      ASSERT_FALSE(runs.empty());
      std::vector<Word>& run = runs.front();
      const auto end = rest + std::min(std::ssize(run), popped.end() - rest);
      ASSERT_TRUE(std::includes(run.begin(), run.end(), rest, end));
      std::erase_if(run, [&](Word value) { return std::binary_search(rest, end, value); });
      if (run.empty()) runs.pop_front();
      rest = end;
    }
  };
  std::size_t size = 0;
  for (int number = 0; number < calls; ++number) {
    Array<Word> values{heap.device(), chance.items()};
    Array<bool> moved{heap.device(), values.size()};
    std::iota(values.begin(), values.end(), next);
    std::fill(moved.begin(), moved.end(), true);
    const bool pushes = size == 0 || chance.below(2) == 0;
    const On on = chance.side(heap);
    SCOPED_TRACE(testing::Message{} << "call " << number << " on side " << int(on));
    const bool was_stopped = chance.interrupt([&] {
      pushes ? fifo.try_push(values.view(), moved.view(), on)
             : fifo.try_pop(values.view(), moved.view(), on);
    });
    std::vector<Word> done;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (moved[i]) done.push_back(values[i]);
      ASSERT_TRUE((moved[i] && !pushes) || values[i] == next + i);
    }
    next += values.size();
    ASSERT_TRUE(was_stopped ||
                done.size() == std::min(values.size(), pushes ? fifo.capacity() - size : size));
    size = pushes ? size + done.size() : size - done.size();
    ASSERT_EQ(fifo.size(), size);
    if (pushes) {
      runs.push_back(done);
    } else {
      ASSERT_NO_FATAL_FAILURE(expect_oldest(done));
    }
  }
  std::vector<Word> left;
  while (const std::optional<Word> value = fifo.try_pop()) left.push_back(*value);
  ASSERT_EQ(left.size(), size);
  expect_oldest(left);
  EXPECT_TRUE(fifo.try_push(next));
}

/// Each container is short-lived, since young ones change their shape the most.
void stop_at_random(const Device& device, void (*scenario)(Heap&, Chance&, int)) {
  const Capabilities& capabilities = device.capabilities();
  const int lives = testing_support::at_full_size(device) || has_thread_sanitizer ? 4
                    : capabilities.wave_size == 1                                 ? 16
                                                                                  : 5;
  Chance chance{device};
  for (const MemoryOptions& options : {live_options, checking(mirror_options), MemoryOptions{},
                                       checking({.track_writes = true})}) {
    Heap heap{device, options};
    reserve_if_sanitized(heap);
    for (int life = 0; life < lives; ++life) {
      SCOPED_TRACE(testing::Message{} << name(heap.sharing()) << ' ' << name(heap.placement())
                                      << ", container " << life);
      ASSERT_NO_FATAL_FAILURE(scenario(heap, chance, 1 + int(chance.below(10))));
      ASSERT_EQ(heap.statistics().allocated, 0U);
    }
  }
}

WAVE_TEST(RandomStops, LeaveAHashMapWhole) {
  stop_at_random(device, stop_map_calls<Tripwire::Hashed>);
}

WAVE_TEST(RandomStops, LeaveAnOrderedMapWhole) {
  stop_at_random(device, stop_map_calls<Tripwire::Ordered>);
}

WAVE_TEST(RandomStops, LeaveAFifoWhole) { stop_at_random(device, stop_fifo_calls); }

}  // namespace
