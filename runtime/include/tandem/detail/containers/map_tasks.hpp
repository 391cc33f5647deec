#pragma once

// What the two maps' algorithms have in common.

#include <tandem/bulk.hpp>
#include <tandem/detail/containers/rounds.hpp>
#include <tandem/entry.hpp>

#include <cstddef>
#include <cstdint>

namespace tandem::detail {

/// The part of a map that never moves.
struct MapRoot {
  /// Callers spread over these, so that counting entries is no bottleneck.
  struct alignas(64) Tally {
    std::uint64_t net;
  };
  static constexpr unsigned tally_count = 32;

  void* top = nullptr;  ///< The table, or the tree's root node.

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

template <class Key, class Value>
struct Answer {
  Entry<Key, Value> entry = zeroed<Entry<Key, Value>>();
  bool found = false;
};

template <class Key, class Value>
struct Change {
  Key key;
  Value value;
  MapAction action;
};

TANDEM_KERNEL constexpr bool inserts(MapAction action) {
  return action == MapAction::insert || action == MapAction::insert_or_assign;
}

/// The base of tasks that write to a map. A step may leave an errand, whose reply the next finds.
class Writing {
 public:
  TANDEM_KERNEL void together(const Memory& memory, Wave wave) {
    const std::uint64_t net =
        std::uint64_t{count_lanes(wave.ballot(gain_ > 0))} - count_lanes(wave.ballot(gain_ < 0));
    gain_ = 0;
    if (net != 0 && wave.is_leader()) {
      memory.add(&root_->tallies[caller_number() % MapRoot::tally_count].net, net, Order::relaxed);
    }
    const std::uint64_t senders = wave.ballot(errand_.kind != Errand::Kind::none);
    if (errand_.kind == Errand::Kind::none) return;
    errand_status_ = run_errand(memory.link(), Wave{senders}, errand_);
    errand_.kind = Errand::Kind::none;
  }

  /// Whether the change has been made, or refused. What is left after that is only upkeep.
  TANDEM_KERNEL bool decided() const { return decided_; }
  TANDEM_KERNEL Status status() const { return status_; }
  TANDEM_KERNEL bool was_present() const { return was_present_; }

 protected:
  TANDEM_KERNEL explicit Writing(MapRoot* root) : root_{root} {}

  TANDEM_KERNEL MapRoot* root() const { return root_; }

  TANDEM_KERNEL Step decide(bool was_present, int gain = 0) {
    decided_ = true;
    was_present_ = was_present;
    gain_ = gain;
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

  TANDEM_KERNEL void give_up(Errand::Kind how, const Errand::Blocks& blocks) {
    errand_ = {.kind = how, .blocks = blocks};
  }

  TANDEM_KERNEL void note_refusal(const Memory& memory) {
    memory.add(&root_->refusals, 1, Order::relaxed);
  }

  /// Whether anyone has found the heap full since this task first asked. Without this, a whole
  /// grid's lanes would queue up to hear so one at a time.
  TANDEM_KERNEL bool heap_is_full(const Memory& memory) {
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
