#pragma once

// The code that the passes call, and that runs a lane. It is linked in after translation, so its
// pointers are raw. The pass in item_state.cpp gives each `tandem_item_` function its first
// argument, and returns after it if the unit has given up.

#include "loops/launch_layout.hpp"

#include <cstdint>

#define TANDEM_SUPPORT extern "C" [[gnu::always_inline]]

namespace tandem::detail::loops {

/// Linux maps nothing below it.
inline constexpr std::uint64_t lowest_address = 4096;

/// A lane's state. All but the last two start afresh with each unit.
struct Item {
  std::uint32_t unit;
  bool has_given_up;
  bool has_changed_memory;
  std::uint32_t turns[2];  ///< Before the next poll: of loops that cannot be waiting, and the rest.
  std::uint32_t first_poll;
  std::uint32_t stack;  ///< From `lowest_stack_address`, as is the next.
  std::uint32_t stack_end;
  std::uint64_t free_classes;  ///< A bit for each of this lane's free lists that has a block.
  std::uint32_t lane;
};

extern "C" {

extern const LaunchParameters tandem_launch;

// Each target defines these.
void tandem_fence();
std::uint64_t tandem_clock();
void tandem_pause();
bool tandem_may_be_integrated();
/// Waits for the other lanes of the wave that have not ended, if they can have parted.
void tandem_meet();
/// A bit for each lane that runs this together with the caller.
std::uint64_t tandem_active_lanes();
/// Waits for `lanes`, and gives those that pass `true`.
std::uint64_t tandem_vote(std::uint64_t lanes, bool yes);
/// Ends this lane, if the target can. Otherwise the lane has to return from each of its calls.
void tandem_exit();
bool tandem_can_exit();

// Of those that the passes call.
std::uint32_t tandem_quick_kinds(std::uint64_t address);
std::uint64_t tandem_item_reach(Item& item, std::uint64_t address, std::uint64_t bytes,
                                std::uint32_t is_store, std::uint64_t anchor,
                                std::uint64_t alignment, std::uint32_t kinds);
void tandem_item_stored(Item& item, std::uint64_t raw, std::uint64_t bytes,
                        std::uint64_t alignment);

}  // extern "C"

/// Where NVIDIA's assembler finds this or an atomic's result, it supposes a wait for another lane,
/// and lets the wave's lanes part for good. So usual paths have neither, even in their functions.
template <class T>
T load_shared(const T& word) {
  return __atomic_load_n(&word, __ATOMIC_RELAXED);
}

template <class T>
void store_shared(T& word, T value) {
  __atomic_store_n(&word, value, __ATOMIC_RELAXED);
}

/// The next place in a list, even if that is past its room.
inline std::uint32_t take_place(std::uint32_t& count) {
  return __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
}

inline bool stores_are(Stores kind) {
  return (tandem_may_be_integrated() ? tandem_launch.stores : Stores::to_copies) == kind;
}

/// Gives the state before. Relaxed: the end of the launch publishes it.
inline std::uint32_t add_state(std::uint64_t copy, std::uint32_t bits) {
  tandem_launch.summarise(copy);
  return __atomic_fetch_or(&tandem_launch.state_of(copy), bits, __ATOMIC_RELAXED);
}

/// The mask changes nothing, but shows the optimiser how frames are aligned.
inline std::uint64_t lowest_stack_address() { return tandem_launch.stacks.first & -piece_bytes; }

/// Of what can be written.
inline bool is_on_a_stack(std::uint64_t raw) {
  const std::uint64_t below = tandem_launch.mirror - raw;
  return stores_are(Stores::to_copies) ? raw < tandem_launch.mirror : below - 1 < stacks_capacity;
}

/// Records that a unit has given up, and what its lane has left to do, and exits. The other
/// arguments are those of the access that was `unreached`.
[[gnu::cold]] void report(std::uint32_t unit, bool has_changed_memory, Reason reason,
                          std::uint64_t address, std::uint32_t bytes, bool is_store);

/// The caller must do no more than return.
[[gnu::always_inline]] inline void give_up(Item& item, Reason reason, std::uint64_t address = 0,
                                           std::uint64_t bytes = 0, bool is_store = false) {
  report(item.unit, item.has_changed_memory, reason, address, std::uint32_t(bytes), is_store);
  tandem_exit();  // That has, but the optimiser does not know it.
  item.has_given_up = true;
}

/// The raw address of some bytes, or 0 if the launch cannot reach them so.
[[gnu::const]] std::uint64_t search(std::uint64_t address, std::uint32_t bytes, bool is_store);

/// For a direct launch, whose waves have one lane each. 0 if no answer comes.
std::uint64_t ask_cpu(Request request, std::uint64_t first, std::uint64_t second);

}  // namespace tandem::detail::loops
