#pragma once

// What lifted code, the kernels around it and the runtime agree on. The plugin's support code is
// compiled from this too.
//
// An *address* is the CPU's, and is what a pointer holds. A *raw* address is where the device finds
// the same byte: in its copy, or *in place* in host memory. The program's heap is reached by
// *pieces*, and other memory by *windows*. Only those that have a copy can be written. The copies
// are laid out as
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
inline constexpr std::uint64_t piece_bytes = 2 << 20;
inline constexpr std::uint64_t heap_pieces = heap_capacity / piece_bytes;
inline constexpr std::uint64_t stack_pieces = stacks_capacity / piece_bytes;
inline constexpr std::uint64_t quick_pieces = stack_pieces + heap_pieces;

/// A byte of the summary is set if any quad of so many bytes has a state.
inline constexpr std::uint64_t summarised_bytes = 32 << 10;

/// The most bytes that one translation covers.
inline constexpr std::uint64_t widest_access = 256;

/// In LLVM, of an item's accesses once they have been translated.
inline constexpr unsigned raw_address_space = 1;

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
inline constexpr std::uint32_t replaced = 1U << 31;  ///< Written by anything but an addition.
}  // namespace state

/// The bits of a piece's entry in a launch's table. The device sets the last three.
namespace piece {
inline constexpr std::uint32_t readable = 1;
inline constexpr std::uint32_t writable = 2;
inline constexpr std::uint32_t costly = 4;  ///< Much of it was sent, so its use is to be noted.
inline constexpr std::uint32_t by_windows = 8;
inline constexpr std::uint32_t used = 16;  ///< Of a costly one.
inline constexpr std::uint32_t missed = 32;
inline constexpr std::uint32_t missed_store = 64;
}  // namespace piece

/// Where items' stores and atomics go.
enum class Stores : std::uint32_t {
  to_copies,
  undoable,  ///< In place, once the copy has the old bytes. An atomic ends the launch.
  direct,    ///< In place and for good, beside CPU threads. Nothing has a copy or a state.
};

/// What an atomic operation does to its word.
enum class AtomicUse : std::uint32_t { load, write, blind_add, add };

/// Why a unit gave up. From `first_in_code` on, the number of a place in the lifted code.
enum class Reason : std::uint32_t {
  none,
  unreached,  // A launch with more of these six may succeed.
  no_copies,
  no_block,
  full_stack,
  full_frees,
  full_atomics,
  late,
  stopped,  // It was waiting in a launch that is to be discarded.
  bad_access,
  no_such_block,
  foreign_new,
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

struct Window : AddressWindow {
  std::uint64_t copy;  ///< Raw. One that is not writable takes no room there.
  std::uint64_t is_writable;
};

inline constexpr unsigned most_windows = 1024;
inline constexpr unsigned favoured_windows = 4;

/// What a lane of a direct launch asks of the CPU, with two arguments.
enum class Request : std::uint32_t { reach_to_load, reach_to_store, allocate, free };

/// In host memory. The call with ticket `t` has the slot `t % most_calls`, whose stage goes on from
/// `first_stage(t)`: by 1 when the lane has asked, by 2 when the CPU has answered, and by 3 when
/// the slot is free again.
struct LaneCalls {
  static constexpr std::uint32_t most_calls = 1024;

  struct alignas(64) Slot {
    std::uint64_t stage;
    Request request;
    std::uint64_t arguments[2];
    std::uint64_t answer;
  };

  static constexpr std::uint64_t first_stage(std::uint64_t ticket) {
    return ticket / most_calls * 3;
  }

  Slot slots[most_calls];
  std::uint64_t window_count;
  Window windows[most_windows];  ///< Those that calls have added, in no order.
};

/// A quad that items used atomically, and what it held before the first of them did.
struct alignas(quad_bytes) AtomicRecord {
  std::uint64_t before[2];
  std::uint64_t after[2];
  std::uint64_t place;  ///< Raw, until the record goes to the host with an address to write to.
  std::uint64_t state;
};

/// It is zero before each launch. Counts go on past their room, to say how much was wanted.
struct alignas(quad_bytes) LaunchOutcome {
  std::uint32_t left;        ///< Units that gave up for good.
  std::uint32_t is_spoiled;  ///< A unit gave up after it had changed something.
  std::uint32_t troubles;    ///< The `bit_of` each reason that made a unit stop.
  std::uint32_t frees;
  std::uint32_t atomics;
  std::uint32_t has_unlogged_loads;
  std::uint32_t has_window_atomics;
  std::uint32_t has_taken_blocks;
  std::uint32_t has_window_store;  ///< Other than through `LaunchParameters::near`.
  std::uint32_t listed;            ///< Quads that have been asked to go into the list of stores.
  std::uint32_t has_paused;        ///< A lane has units left, and the launch must be resumed.
  std::uint32_t is_resumed;
  std::uint32_t blocks_done;  ///< Of the kernel that ends the stores.
  std::uint32_t reasons[16];  ///< A sample of those of the units that were left.
  std::uint32_t taken[block_classes];
  std::uint64_t calls;
  /// A sample of the addresses outside the heap that were missed: by loads, and by stores.
  std::uint64_t faults[2][128];
  std::uint8_t is_window_used[most_windows];

  TANDEM_KERNEL bool is_whole() const { return (troubles | is_spoiled) == 0; }

  /// Whether there are only stores to merge, and nothing for the CPU to check first.
  TANDEM_KERNEL bool is_plain() const {
    return is_whole() &&
           (left | frees | atomics | has_unlogged_loads | has_taken_blocks | has_window_store) == 0;
  }
};

struct LaunchParameters {
  /// What is tried before `search`. For each piece of the stacks and then of the heap, it has
  /// `readable` and `writable` if such an access need only add `quick_distance`. A 0 follows them.
  const std::uint8_t* quick;
  std::uint64_t quick_distance;
  std::uint32_t quick_first;  ///< The address of the first, in pieces.

  /// The lanes' stacks, the window on the caller's, and some more that loads try first. They end
  /// `widest_access` bytes early, so that one comparison tests an access.
  AddressWindow stacks;
  AddressWindow near;
  AddressWindow favoured[favoured_windows];
  std::uint64_t raw_stacks;  ///< Of `stacks.first`.

  std::uint64_t heap;           ///< Its address. The lanes' stacks end a little below.
  std::uint64_t heap_in_place;  ///< Raw, and where the CPU writes it unwatched.
  std::uint64_t mirror;
  std::uint32_t* states;
  std::uint8_t* summary;
  std::uint32_t* pieces;
  const Window* windows;  ///< In the order of their addresses, and of their copies.
  /// The addresses of the globals and functions that the code names.
  const std::uint64_t* symbols;
  LaunchOutcome* outcome;
  LaneCalls* calls;

  std::uint64_t job;
  std::uint64_t first_unit;
  std::uint8_t* is_left;      ///< For each unit. Those that are set do not run.
  std::uint32_t* next_units;  ///< For each lane that has paused, or else 0.
  std::uint64_t stack_bytes;  ///< For each lane.

  const std::uint64_t* stock;  ///< The addresses of the blocks that items may take, by class.
  std::uint64_t* free_lists;   ///< A head for each class and lane.
  std::uint64_t* frees;        ///< Older blocks, for the CPU to free.
  AtomicRecord* atomics;

  std::uint64_t wait_limit;  ///< For one unit, in nanoseconds: in a loop that may be waiting,
  std::uint64_t run_limit;   ///< and in any other.

  Stores stores;
  std::uint32_t window_count;
  std::uint32_t units;
  std::uint32_t lanes;
  std::uint32_t frees_room;
  std::uint32_t atomics_room;
  std::uint32_t has_left;  ///< Otherwise all of `is_left` began as 0.
  std::uint32_t is_final;  ///< Nothing more can be reached or enlarged.
  std::uint32_t is_new_standard;
  /// The launch will be kept only if no thread writes its pieces meanwhile. So atomic loads there
  /// need no records.
  std::uint32_t needs_quiet_heap;
  std::uint32_t stock_starts[block_classes + 1];

  /// The last window that begins at or before an address or a place in the copies, or else 0.
  TANDEM_KERNEL std::uint32_t window_at(std::uint64_t place, bool is_in_copy) const {
    std::uint32_t low = 0;
    for (std::uint32_t count = window_count; count > 1; count -= count / 2) {
      const Window& middle = windows[low + count / 2];
      if ((is_in_copy ? middle.copy : middle.first) <= place) low += count / 2;
    }
    return low;
  }

  /// The raw address of a byte's copy, or 0 if it has none.
  TANDEM_KERNEL std::uint64_t copy_of(std::uint64_t address) const {
    const std::uint64_t offset = address - heap;
    if (offset < heap_capacity && (pieces[offset / piece_bytes] & piece::writable) != 0)
      return mirror + offset;
    if (window_count == 0) return 0;
    const Window& window = windows[window_at(address, false)];
    const bool has_copy = window.holds(address, 1) && window.is_writable != 0;
    return has_copy ? window.copy + (address - window.first) : 0;
  }

  /// Where the CPU writes the byte of a copy. Windows that are reached in place have that address.
  TANDEM_KERNEL std::uint64_t original_of(std::uint64_t copy) const {
    if (copy - mirror < heap_capacity) return heap_in_place + (copy - mirror);
    const Window& window = windows[window_at(copy, true)];
    return window.first + (copy - window.copy);
  }

  TANDEM_KERNEL std::uint32_t& state_of(std::uint64_t copy) const {
    return states[(copy - mirror) / quad_bytes];
  }

  TANDEM_KERNEL void summarise(std::uint64_t copy) const {
    std::uint8_t& mark = summary[(copy - mirror) / summarised_bytes];
    if (mark == 0) mark = 1;  // Stores to one sector take turns, and loads do not.
  }
};

/// What the plugin leaves in the program for each loop.
struct LiftedLoop {
  void (*unit_function)(void* units, std::size_t unit);
  void (*host_lane)(std::uint32_t lane);
  LaunchParameters* host_parameters;
  const char* gpu_code;  ///< PTX or a bundle of AMD's, with the two names below. Or empty.
  const void* const* symbols;
  std::uint64_t symbol_count;
  const char* const* reasons;        ///< From `Reason::first_in_code` on.
  std::uint64_t direct_stack_bytes;  ///< For `Stores::direct`. 0 if that is not for this loop.
};

inline constexpr const char* kernel_name = "tandem_loop";
inline constexpr const char* parameters_name = "tandem_launch";
inline constexpr std::uint32_t block_lanes = 128;  ///< The most in a block of that kernel.

/// What the CPU's compiled stores go by, as `tandem_heap_layout`. The second mapping is followed by
/// the marks of the heap's lines, those of its groups, and the states of its pages.
struct HeapLayout {
  std::uint64_t first;     ///< Of the mapping that pointers lead to, or `no_heap`.
  std::uint64_t second;    ///< Of the one that compiled code writes to, and nothing watches.
  std::uint64_t distance;  ///< Between them, or 0 while compiled code must write to the first.
};

inline constexpr std::uint64_t no_heap = std::uint64_t{1} << 63;
inline constexpr std::uint64_t marked_line_bytes = 64;
inline constexpr std::uint64_t marked_group_bytes = 4096;
inline constexpr std::uint64_t line_marks_offset = heap_capacity;
inline constexpr std::uint64_t group_marks_offset =
    line_marks_offset + heap_capacity / marked_line_bytes;
inline constexpr std::uint64_t page_states_offset =
    group_marks_offset + heap_capacity / marked_group_bytes;

/// Which function the CPU's code was about to allocate with.
enum class AllocationKind : std::uint32_t { malloc, calloc, operator_new };

}  // namespace tandem::detail::loops
