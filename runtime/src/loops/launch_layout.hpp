#pragma once

// What lifted code, the kernels around it and the runtime agree on. The plugin's support code is
// compiled from this too.
//
// An *address* is the CPU's, and is what a pointer holds. A *raw* address is the device's for the
// same byte. The device's copy of the program's memory is laid out as
//
//     ... the lanes' stacks | the program's heap ... | the windows ...
//                           ^ `LaunchParameters::mirror`
//
// and each 16 bytes from `mirror` on, a *quad*, have a 32-bit state. Between launches every state
// and every byte of the summary is 0.

#include <tandem/kernel.hpp>

#include <cstddef>
#include <cstdint>

namespace tandem::detail::loops {

inline constexpr std::uint64_t heap_capacity = std::uint64_t{1} << 38;
inline constexpr std::uint64_t stacks_capacity = std::uint64_t{1} << 32;
inline constexpr std::uint64_t quad_bytes = 16;

/// A byte of the summary is set if any quad of so many bytes has a state.
inline constexpr std::uint64_t summarised_bytes = 32 << 10;

/// The most bytes that one translation covers.
inline constexpr std::uint64_t widest_access = 256;

/// The bits of a quad's state.
namespace state {
inline constexpr std::uint32_t stored = 0xffff;  ///< A bit for each byte of a plain store.
inline constexpr unsigned class_shift = 16;      ///< On the first quad of a block that was born
inline constexpr std::uint32_t born = 0x3f << class_shift;  ///< in this launch: its class, plus 1.
inline constexpr std::uint32_t freed = 1 << 22;             ///< That block is on a free list.
inline constexpr std::uint32_t logged = 1 << 23;            ///< It has an `AtomicRecord`.
inline constexpr unsigned words_shift = 24;  ///< A bit for each 4 bytes that were used atomically.
inline constexpr std::uint32_t observed = 1 << 28;  ///< By anything but a blind addition.
inline constexpr std::uint32_t added_32 = 1 << 29;
inline constexpr std::uint32_t added_64 = 1 << 30;
}  // namespace state

/// What an atomic operation does to its word.
enum class AtomicUse : std::uint32_t { load, write, blind_add };

/// Why a unit gave up. From `first_in_code` on, the number of a place in the lifted code.
enum class Reason : std::uint32_t {
  none,
  unmirrored,  // A launch with more of these five may succeed.
  no_block,
  full_stack,
  full_frees,
  full_atomics,
  late,
  stopped,  // It was waiting in a launch that is to be discarded.
  bad_access,
  no_such_block,
  first_in_code,
};

TANDEM_KERNEL constexpr std::uint32_t bit_of(Reason reason) { return 1U << unsigned(reason); }

/// Sizes rise by 16 bytes up to 128, and then twice in each doubling, up to 64 MiB.
inline constexpr unsigned block_classes = 46;
inline constexpr std::uint64_t most_block_alignment = 64;

TANDEM_KERNEL constexpr std::uint64_t class_bytes(unsigned block_class) {
  if (block_class < 8) return quad_bytes * (block_class + 1);
  return std::uint64_t{block_class % 2 == 0 ? 192U : 256U} << (block_class - 8) / 2;
}

struct AddressWindow {
  std::uint64_t first;
  std::uint64_t bytes;
  std::uint64_t distance;  ///< From an address to the raw one.

  TANDEM_KERNEL bool holds(std::uint64_t address, std::uint64_t count) const {
    return address - first < bytes && count <= bytes - (address - first);
  }
};

inline constexpr unsigned most_windows = 1024;

/// A quad that items used atomically, and what it held before the first of them did.
struct AtomicRecord {
  std::uint64_t place;  ///< Raw, until the record goes to the host with an address to write to.
  std::uint64_t before[2];
  std::uint64_t after[2];
  std::uint64_t state;
};

/// It is zero before each launch. Counts go on past their room, to say how much was wanted.
struct LaunchOutcome {
  std::uint32_t left;        ///< Units that gave up for good.
  std::uint32_t is_spoiled;  ///< A unit gave up after it had changed something.
  std::uint32_t troubles;    ///< The `bit_of` each reason that made a lane stop.
  std::uint32_t frees;
  std::uint32_t atomics;
  std::uint32_t listed;       ///< Quads that have been asked to go into the list of stores.
  std::uint32_t reasons[16];  ///< A sample of those of the units that were left.
  std::uint32_t taken[block_classes];
  std::uint64_t faults[256];  ///< A sample of the addresses that were not mirrored.
  std::uint8_t is_window_used[most_windows];
};

struct LaunchParameters {
  /// The stacks and the heap, and the window on the caller's stack. Both end `widest_access` bytes
  /// early, so that one comparison tests an access.
  AddressWindow main;
  AddressWindow near;

  std::uint64_t mirror;
  std::uint32_t* states;
  std::uint8_t* summary;
  const AddressWindow* windows;  ///< In the order of their addresses, and of their raw ones.
  const std::uint64_t*
      symbols;  ///< The addresses of the globals and functions that the code names.
  LaunchOutcome* outcome;

  std::uint64_t job;
  std::uint64_t first_unit;
  std::uint8_t* is_left;  ///< For each unit. Those that are set do not run.
  std::uint64_t stacks_top;
  std::uint64_t stack_bytes;  ///< For each lane.

  const std::uint64_t* stock;  ///< The addresses of the blocks that items may take, by class.
  std::uint64_t* free_lists;   ///< A head for each class and lane.
  std::uint64_t* frees;        ///< Older blocks, for the CPU to free.
  AtomicRecord* atomics;

  std::uint64_t wait_limit;  ///< For one unit, in nanoseconds: in a loop that may be waiting,
  std::uint64_t run_limit;   ///< and in any other.

  std::uint32_t window_count;
  std::uint32_t units;
  std::uint32_t lanes;
  std::uint32_t frees_room;
  std::uint32_t atomics_room;
  std::uint32_t is_final;  ///< Nothing more can be mirrored or enlarged.
  std::uint32_t is_new_standard;
  std::uint32_t stock_starts[block_classes + 1];

  /// The raw address of `count` bytes, or 0 if they are not mirrored.
  TANDEM_KERNEL std::uint64_t search(std::uint64_t address, std::uint64_t count) const {
    if (AddressWindow{main.first, main.bytes + widest_access}.holds(address, count)) {
      return address + main.distance;
    }
    const std::uint32_t found = window_at(address, false);
    if (window_count == 0 || !windows[found].holds(address, count)) return 0;
    if (outcome->is_window_used[found] == 0) outcome->is_window_used[found] = 1;
    return address + windows[found].distance;
  }

  /// The last window that begins at or before an address, or else 0.
  TANDEM_KERNEL std::uint32_t window_at(std::uint64_t address, bool is_raw) const {
    std::uint32_t low = 0;
    for (std::uint32_t count = window_count; count > 1; count -= count / 2) {
      const AddressWindow& middle = windows[low + count / 2];
      if (middle.first + (is_raw ? middle.distance : 0) <= address) low += count / 2;
    }
    return low;
  }

  TANDEM_KERNEL std::uint32_t& state_of(std::uint64_t raw) const {
    return states[(raw - mirror) / quad_bytes];
  }

  TANDEM_KERNEL void summarise(std::uint64_t raw) const {
    std::uint8_t& mark = summary[(raw - mirror) / summarised_bytes];
    if (mark == 0) mark = 1;  // Stores to one sector take turns, and loads do not.
  }
};

/// What the plugin leaves in the program for each loop.
struct LiftedLoop {
  void (*unit_function)(void* units, std::size_t unit);
  void (*host_lane)(std::uint32_t lane);
  LaunchParameters* host_parameters;
  const char* ptx;  ///< Empty if there is none. It defines the two names below.
  const void* const* symbols;
  std::uint64_t symbol_count;
  const char* const* reasons;  ///< From `Reason::first_in_code` on.
};

inline constexpr const char* kernel_name = "tandem_loop";
inline constexpr const char* parameters_name = "tandem_launch";

/// What the CPU's compiled stores go by, as `tandem_heap_layout`. The marks of the heap's lines
/// follow the second mapping, and those of its groups follow them.
struct HeapLayout {
  std::uint64_t first;   ///< Of the mapping that pointers lead to. No address at all, if it is off.
  std::uint64_t second;  ///< Of the one that compiled code writes to, and nothing watches.
};

inline constexpr std::uint64_t marked_line_bytes = 64;
inline constexpr std::uint64_t marked_group_bytes = 4096;
inline constexpr std::uint64_t line_marks_offset = heap_capacity;
inline constexpr std::uint64_t group_marks_offset =
    line_marks_offset + heap_capacity / marked_line_bytes;

/// Which function the CPU's code was about to allocate with.
enum class AllocationKind : std::uint32_t { malloc, calloc, operator_new };

}  // namespace tandem::detail::loops
