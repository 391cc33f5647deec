#pragma once

// What the two maps' algorithms have in common.

#include <tandem/bulk.hpp>
#include <tandem/detail/containers/cut_strings.hpp>
#include <tandem/detail/containers/rounds.hpp>
#include <tandem/entry.hpp>
#include <tandem/keys.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace tandem::detail {

/// The part of a map that never moves.
struct MapRoot {
  /// Callers spread over these, so that counting entries is no bottleneck.
  struct alignas(64) Tally {
    std::uint64_t net;
  };
  static constexpr unsigned tally_count = 32;

  void* top = nullptr;       ///< The table, or the tree's root node.
  void* erasures = nullptr;  ///< The `ErasureLog` of a tree that needs one.

  alignas(64) std::uint64_t lock = 0;  ///< Of `top`, in a tree.
  std::uint64_t refusals = 0;          ///< How often the heap has had no room.

  Tally tallies[tally_count] = {};
};

/// Exact when no write is in progress.
TANDEM_KERNEL inline std::size_t count_entries(const Memory& memory, const MapRoot* root) {
  std::uint64_t sum = 0;
  for (unsigned i = 0; i < MapRoot::tally_count; ++i) {
    sum += memory.load(&root->tallies[i].net, Order::relaxed);
  }
  return std::int64_t(sum) < 0 ? 0 : sum;
}

/// Which entry a read wants.
enum class Seek : std::uint8_t { equal, not_less, greater, first };

template <class Key>
struct Query {
  Key key;
  Seek seek;
};

/// What a CPU thread is about to do, so that it can prefetch.
template <class Key>
struct Intent {
  const Key& key;
  bool writes;
  std::size_t writes_in_call = 0;  ///< If that is known.
};

/// Those of a CPU thread's `total` operations that share a pin.
struct PinnedGroup {
  static constexpr std::size_t most = 32;

  std::size_t first;
  std::size_t last;
  std::size_t total;
};

template <class Key, class Value>
struct Answer {
  Entry<Key, Value> entry = zeroed<Entry<Key, Value>>();
  bool found = false;
};

TANDEM_KERNEL constexpr bool inserts(MapAction action) {
  return action == MapAction::insert || action == MapAction::insert_or_assign;
}

/// Values that `combine` takes.
template <class Value>
inline constexpr bool is_number =
    std::is_arithmetic_v<Value> && !std::is_same_v<Value, bool> && sizeof(Value) <= 8;

/// Whether `combine` takes `operation`. A refusal is like those of `Memory::admits`.
template <class Value>
TANDEM_KERNEL bool admits_combining(const Memory& memory, Operation operation) {
  static_assert(is_number<Value>, "combine needs integer or floating-point values");
  const bool admitted =
      operation == Operation::add || operation == Operation::min || operation == Operation::max;
  const auto number = static_cast<std::uintptr_t>(operation);
  if (!admitted) refuse(memory.control(), Fault::cannot_combine, reinterpret_cast<void*>(number));
  return admitted;
}

template <class Key, class Value>
struct Change {
  Key key;
  Value value;
  MapAction action;
  Operation operation = Operation::exchange;  ///< How `value` meets one that is there.

  /// Whether a map can hold what this would store. A refusal is like those of `Memory::admits`.
  TANDEM_KERNEL bool is_admitted(const Memory& memory) const {
    const bool is_whole = !(inserts(action) && detail::is_cut(key)) && !detail::is_cut(value);
    if (!is_whole) refuse(memory.control(), Fault::cut_string, nullptr);
    return is_whole;
  }

  /// Whether an entry whose value is `old` must be written. One that need not be takes no lock.
  TANDEM_KERNEL bool alters([[maybe_unused]] const Value& old) const {
    if constexpr (is_number<Value> && std::is_floating_point_v<Value>) {
      // As in `std::fmin`. A NaN that came first would otherwise stay for ever.
      if (__builtin_isnan(old)) return action != MapAction::insert;
    }
    if constexpr (is_number<Value>) {
      if (operation == Operation::min) return value < old;
      if (operation == Operation::max) return old < value;
    }
    return action != MapAction::insert;
  }

  /// The new value of an entry that it alters. Integers wrap.
  TANDEM_KERNEL Value after([[maybe_unused]] const Value& old) const {
    if constexpr (is_number<Value>) {
      using Sum = std::conditional_t<std::is_integral_v<Value>, std::uint64_t, Value>;
      if (operation == Operation::add) return Value(Sum(old) + Sum(value));
    }
    return value;
  }
};

/// For a change that has been made, or for several. `net` is modulo 2^64.
TANDEM_KERNEL inline void count_gain(const Memory& memory, MapRoot* root, std::uint64_t net) {
  memory.add(&root->tallies[caller_number() % MapRoot::tally_count].net, net, Order::relaxed);
}

/// The base of tasks that write to a map. A step may leave an errand, whose reply the next finds.
class Writing {
 public:
  TANDEM_KERNEL void together(const Memory& memory, Wave wave) {
    const std::uint64_t net =
        std::uint64_t{count_lanes(wave.ballot(gain_ > 0))} - count_lanes(wave.ballot(gain_ < 0));
    gain_ = 0;
    if (net != 0 && wave.is_leader()) count_gain(memory, root_, net);
    const std::uint64_t senders = wave.ballot(errand_.kind != Errand::Kind::none);
    if (errand_.kind == Errand::Kind::none) return;
    errand_status_ = run_errand(memory.link(), Wave{senders}, errand_);
    errand_.kind = Errand::Kind::none;
  }

  /// Whether the change has been made, or refused. What is left after that is only upkeep.
  TANDEM_KERNEL bool decided() const { return decided_; }
  TANDEM_KERNEL Status status() const { return status_; }

  /// `rounds` is what `run_rounds` gave.
  TANDEM_KERNEL Outcome outcome(Status rounds) const {
    return {decided_ ? status_ : rounds, was_present_};
  }

  /// The entries added that `together` has yet to count.
  TANDEM_KERNEL int uncounted() const { return gain_; }

 protected:
  TANDEM_KERNEL explicit Writing(MapRoot* root) : root_{root} {}

  TANDEM_KERNEL MapRoot* root() const { return root_; }

  TANDEM_KERNEL Step decide(bool was_present, int added = 0) {
    decided_ = true;
    was_present_ = was_present;
    gain_ = added;
    return Step::done;
  }

  TANDEM_KERNEL Step refuse_for_room() {
    status_ = errand_status_ == Status::ok ? Status::out_of_memory : errand_status_;
    return decide(false);
  }

  TANDEM_KERNEL void ask_for(unsigned count, std::size_t bytes, std::uint32_t alignment) {
    errand_ = {Errand::Kind::allocate, std::uint8_t(count), alignment, bytes};
  }

  /// What was asked for. If it is null, the caller must `note_refusal`.
  TANDEM_KERNEL const Errand::Blocks& granted() const { return errand_.blocks; }

  TANDEM_KERNEL void give_up(Errand::Kind how, const Errand::Blocks& blocks,
                             std::size_t bytes = 0) {
    errand_ = {.kind = how, .bytes = bytes, .blocks = blocks};
  }

  /// A request that a stop kept from being sent says nothing about the heap to other tasks.
  TANDEM_KERNEL void note_refusal(const Memory& memory) {
    if (errand_status_ == Status::ok) memory.add(&root_->refusals, 1, Order::relaxed);
  }

  /// Whether anyone has found the heap full since this task first asked. Without this, a whole
  /// grid's lanes would queue up to hear so one at a time. Also true once it cannot be asked.
  TANDEM_KERNEL bool heap_is_full(const Memory& memory) {
    if (errand_status_ != Status::ok) return true;
    const std::uint64_t refusals = memory.load(&root_->refusals, Order::relaxed);
    if (first_refusals_ == not_asked) first_refusals_ = refusals;
    return refusals != first_refusals_;
  }

 private:
  static constexpr std::uint64_t not_asked = ~std::uint64_t{0};

  MapRoot* root_;
  Errand errand_;
  std::uint64_t first_refusals_ = not_asked;
  int gain_ = 0;
  Status errand_status_ = Status::ok;
  Status status_ = Status::ok;
  bool decided_ = false;
  bool was_present_ = false;
};

}  // namespace tandem::detail
