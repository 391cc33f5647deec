#pragma once

// The code that the passes call, and that runs a lane. It is linked in after translation, so its
// pointers are raw. The pass in item_state.cpp gives each `tandem_item_` function its first
// argument, and returns after it if the unit has given up.

#include "loops/launch_layout.hpp"

#include <cstdint>

#define TANDEM_SUPPORT extern "C" [[gnu::always_inline]]

namespace tandem::detail::loops {

/// A lane's state. All but the last two start afresh with each unit.
struct Item {
  Reason reason;  ///< It must come first.
  std::uint32_t has_changed_memory;
  std::uint32_t turns[2];  ///< Before the next poll: of loops that cannot be waiting, and the rest.
  std::uint64_t first_poll;
  std::uint64_t stack;
  std::uint64_t stack_end;
  std::uint64_t fault_address;
  std::uint64_t fault_bytes;
  std::uint64_t free_classes;  ///< A bit for each of this lane's free lists that has a block.
  std::uint32_t lane;
};

extern "C" {

extern const LaunchParameters tandem_launch;

// Each target defines these.
void tandem_fence();
std::uint64_t tandem_clock();

std::uint64_t tandem_locate(std::uint64_t address, std::uint64_t bytes);
void tandem_item_fault(Item& item, std::uint64_t address, std::uint64_t bytes);

}  // extern "C"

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

/// Gives the state before. Relaxed: the end of the launch publishes it.
inline std::uint32_t add_state(std::uint64_t raw, std::uint32_t bits) {
  tandem_launch.summarise(raw);
  return __atomic_fetch_or(&tandem_launch.state_of(raw), bits, __ATOMIC_RELAXED);
}

inline bool is_on_a_stack(std::uint64_t raw) { return raw < tandem_launch.mirror; }

[[gnu::noinline, gnu::const]] inline std::uint64_t search(std::uint64_t address,
                                                          std::uint64_t bytes) {
  return tandem_launch.search(address, bytes);
}

}  // namespace tandem::detail::loops
