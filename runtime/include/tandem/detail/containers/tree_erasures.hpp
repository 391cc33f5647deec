#pragma once

// A scan or an iterator keeps its place by a key, which the loop's own body may erase and free. So
// a tree whose comparison may read more than its keys logs its latest erasures, each with the key
// that came next, and a traversal moves on to that without comparing.
//
// Erasures that overlap may lose each other's records. Their keys must be retired, not freed, and a
// traversal holds a pin throughout.

#include <tandem/detail/containers/tree_dividers.hpp>

namespace tandem::detail {

/// What a traversal looks for next.
template <class Key>
struct TreePosition {
  RawKey<Key> key = zeroed<RawKey<Key>>();
  Seek seek = Seek::first;
  std::uint64_t erasures = ~std::uint64_t{0};  ///< How many it has taken into account.

  TANDEM_KERNEL Query<Key> query() const { return {from_raw<Key>(key), seek}; }
};

template <class Key>
class ErasureLog {
 public:
  struct Erasure {
    RawKey<Key> key;
    RawKey<Key> successor;
    bool is_last;
  };

  /// Call this before making sure of the successor. It is then in the map after the pin of each
  /// traversal that will read the record has begun.
  TANDEM_KERNEL static std::uint64_t take_number(const Memory& memory, ErasureLog* log) {
    return memory.add(&log->count_, 1, Order::acq_rel);  // Pairs with the load in `catch_up`.
  }

  TANDEM_KERNEL static void record(const Memory& memory, ErasureLog* log, std::uint64_t number,
                                   const Erasure& erasure) {
    Slot* const slot = log->slots_ + number % length;
    const std::uint64_t old = memory.load(&slot->stamp, Order::relaxed);
    if (old > number || !memory.replace(&slot->stamp, old, being_written)) return;
    memory.begin_pokes();
    memory.poke(&slot->erasure, erasure);
    memory.mark(slot, sizeof(Slot));
    memory.store(&slot->stamp, number + 1, Order::release);  // Pairs with the load in `catch_up`.
  }

  /// Moves `position` off keys that have been erased. False if it has passed the last.
  TANDEM_KERNEL static bool catch_up(const Memory& memory, const ErasureLog* log,
                                     TreePosition<Key>& position) {
    const std::uint64_t count = observe_common(memory, &log->count_);
    std::uint64_t number = position.seek == Seek::first ? count : position.erasures;
    if (number < count && count - number > length) number = count - length;
    position.erasures = count;
    for (; number < count; ++number) {
      const Slot* const slot = log->slots_ + number % length;
      if (observe_common(memory, &slot->stamp) != number + 1) continue;
      const Erasure erasure = memory.peek(&slot->erasure);
      if (!still_common(memory, &slot->stamp, number + 1) ||
          !KeyWords{erasure.key}.equals(KeyWords{position.key})) {
        continue;
      }
      if (erasure.is_last) return false;
      position = {erasure.successor, Seek::not_less, count};
    }
    return true;
  }

 private:
  static constexpr std::uint64_t length = 64;
  static constexpr std::uint64_t being_written = ~std::uint64_t{0};

  struct Slot {
    std::uint64_t stamp;  ///< One more than the erasure's number.
    Erasure erasure;
  };

  std::uint64_t count_;
  Slot slots_[length];
};

}  // namespace tandem::detail
