// Finds where the device has the bytes at an address. Every access may call this, and the assembler
// keeps the kernel's own values out of the registers that it uses. So it uses few.

#include "support/item.hpp"

#include <algorithm>

namespace tandem::detail::loops {
namespace {

/// A GPU reads it sooner if it knows that it is neither local nor block-shared.
using GlobalByte = __attribute__((address_space(raw_address_space))) std::uint8_t;

std::uint64_t search_heap(std::uint64_t offset, std::uint32_t bytes, bool is_store) {
  if (bytes > heap_capacity - offset) return 0;
  constexpr std::uint32_t kinds = piece::readable | piece::writable;
  std::uint32_t in_all = kinds;
  std::uint32_t in_any = 0;
  const auto last = std::uint32_t((offset + bytes - 1) / piece_bytes);
  for (auto i = std::uint32_t(offset / piece_bytes); i <= last; ++i) {
    const std::uint32_t entry = tandem_launch.pieces[i];  // What it says may be out of date.
    if ((entry & (piece::costly | piece::used)) == piece::costly) {
      __atomic_fetch_or(&tandem_launch.pieces[i], piece::used, __ATOMIC_RELAXED);
    }
    in_all &= entry;
    in_any |= entry;
  }
  if ((in_all & (is_store ? piece::writable : piece::readable)) == 0) return 0;
  if (!stores_are(Stores::to_copies) || (in_any & piece::writable) == 0) {
    return tandem_launch.heap_in_place + offset;
  }
  return (in_all & piece::writable) != 0 ? tandem_launch.mirror + offset : 0;
}

bool serves(const Window& window, std::uint64_t address, std::uint64_t bytes, bool is_store) {
  return window.holds(address, bytes) && (!is_store || window.is_writable != 0);
}

std::uint64_t search_windows(std::uint64_t address, std::uint32_t bytes, bool is_store) {
  if (tandem_launch.window_count == 0) return 0;
  const std::uint32_t found = tandem_launch.window_at(address, false);
  const Window& window = tandem_launch.windows[found];
  if (!serves(window, address, bytes, is_store)) return 0;
  LaunchOutcome& outcome = *tandem_launch.outcome;
  if (outcome.is_window_used[found] == 0) outcome.is_window_used[found] = 1;
  if (is_store && outcome.has_window_store == 0) outcome.has_window_store = 1;
  return address + window.distance;
}

std::uint64_t reach_by_asking(std::uint64_t address, std::uint64_t bytes, bool is_store) {
  const LaneCalls& calls = *tandem_launch.calls;
  const std::uint64_t count = load_shared(calls.window_count);
  tandem_fence();  // Pairs with the CPU's release of the count.
  for (std::uint64_t i = count; i-- > 0;) {
    if (serves(calls.windows[i], address, bytes, is_store)) return address;
  }
  return ask_cpu(is_store ? Request::reach_to_store : Request::reach_to_load, address, bytes);
}

/// For one branch, where `&&` would make two.
bool both(bool one, bool other) { return one && other; }

bool is_aligned(std::uint64_t address, std::uint64_t alignment) {
  return std::uint32_t(address) % std::uint32_t(alignment) == 0;
}

bool allows(std::uint32_t kinds, std::uint32_t is_store) {
  return (kinds & (is_store != 0 ? piece::writable : piece::readable)) != 0;
}

bool is_among_stacks(std::uint64_t address) {
  return address - tandem_launch.stacks.first < tandem_launch.stacks.bytes;
}

/// It is among the stacks whatever the address, which only an item that overruns a local can spoil.
std::uint64_t raw_in_frame(std::uint64_t address) {
  const auto offset = std::uint32_t(address - lowest_stack_address());
  return tandem_launch.raw_stacks + std::min(offset, std::uint32_t(tandem_launch.stacks.bytes));
}

/// In one register, since each access has a call that passes it.
struct Demand {
  std::uint32_t bytes : 9;
  std::uint32_t anchor : 9;
  std::uint32_t alignment_bits : 5;
  std::uint32_t is_store : 1;
  std::uint32_t has_changed_memory : 1;
};

/// Of at most `widest_access` bytes.
[[gnu::always_inline]] inline std::uint64_t search_first_windows(std::uint64_t address,
                                                                 bool is_store) {
  const AddressWindow& near = tandem_launch.near;
  if (address - near.first < near.bytes) return address + near.distance;
  if (is_store) return 0;
#pragma unroll
  for (const AddressWindow& window : tandem_launch.favoured) {
    if (address - window.first < window.bytes) return address + window.distance;
  }
  return 0;
}

[[gnu::noinline]] std::uint64_t search_or_give_up(std::uint32_t unit, std::uint64_t address,
                                                  Demand demand) {
  if (is_aligned(address + demand.anchor, 1U << demand.alignment_bits)) {
    if (const std::uint64_t raw = search_first_windows(address, demand.is_store != 0)) return raw;
    if (const std::uint64_t raw = search(address, demand.bytes, demand.is_store != 0)) return raw;
  }
  report(unit, demand.has_changed_memory != 0, Reason::unreached, address, demand.bytes,
         demand.is_store != 0);
  return 0;
}

}  // namespace

[[gnu::noinline]] std::uint64_t search(std::uint64_t address, std::uint32_t bytes, bool is_store) {
  if (bytes <= widest_access) {
    if (const std::uint64_t raw = search_first_windows(address, is_store)) return raw;
    if (is_among_stacks(address)) return address + tandem_launch.stacks.distance;
  }
  if (address < lowest_address) return 0;
  const std::uint64_t offset = address - tandem_launch.heap;
  std::uint64_t raw = offset < heap_capacity ? search_heap(offset, bytes, is_store) : 0;
  if (raw == 0) raw = search_windows(address, bytes, is_store);
  return raw == 0 && stores_are(Stores::direct) ? reach_by_asking(address, bytes, is_store) : raw;
}

/// What the `quick` table allows for all of `widest_access` bytes.
TANDEM_SUPPORT std::uint32_t tandem_quick_kinds(std::uint64_t address) {
  // In 32 bits, as a GPU's arithmetic is.
  const auto low = std::uint32_t(address);
  const std::uint32_t high = std::min(std::uint32_t(address >> 32), 1U << 20);
  const std::uint32_t number = high * std::uint32_t{(1UL << 32) / piece_bytes} + low / piece_bytes;
  const std::uint32_t index =
      std::min(number - tandem_launch.quick_first, std::uint32_t{quick_pieces});
  const std::uint8_t entry =
      reinterpret_cast<const GlobalByte*>(std::uintptr_t(tandem_launch.quick))[index];
  const bool is_in_one_piece =
      (low | ~std::uint32_t{piece_bytes - 1}) <= -std::uint32_t{widest_access};
  return is_in_one_piece ? entry : 0;
}

// The rest take at most `widest_access` bytes, of which that at `anchor` must be aligned. Each
// `tandem_locate` is as `search`, and has a `tandem_item_reach` that gives up instead of giving 0.

TANDEM_SUPPORT std::uint64_t tandem_locate(std::uint64_t address, std::uint64_t bytes,
                                           std::uint32_t is_store, std::uint64_t anchor,
                                           std::uint64_t alignment, std::uint32_t kinds) {
  if (both(is_aligned(address + anchor, alignment), allows(kinds, is_store))) [[likely]]
    return address + tandem_launch.quick_distance;
  return is_aligned(address + anchor, alignment) ? search(address, bytes, is_store != 0) : 0;
}

TANDEM_SUPPORT std::uint64_t tandem_item_reach(Item& item, std::uint64_t address,
                                               std::uint64_t bytes, std::uint32_t is_store,
                                               std::uint64_t anchor, std::uint64_t alignment,
                                               std::uint32_t kinds) {
  std::uint64_t raw = address + tandem_launch.quick_distance;
  if (!both(is_aligned(address + anchor, alignment), allows(kinds, is_store))) [[unlikely]] {
    const Demand demand{std::uint32_t(bytes), std::uint32_t(anchor),
                        std::uint32_t(__builtin_ctzll(alignment)), is_store,
                        item.has_changed_memory};
    raw = search_or_give_up(item.unit, address, demand);
    item.has_given_up = !tandem_can_exit() && raw == 0;
  }
  return raw;
}

/// For an address that can only be on a lane's stack.
TANDEM_SUPPORT std::uint64_t tandem_locate_local(std::uint64_t address, std::uint64_t,
                                                 std::uint32_t, std::uint64_t anchor,
                                                 std::uint64_t alignment) {
  const bool is_good = is_aligned(address + anchor, alignment) && is_among_stacks(address);
  return is_good ? address + tandem_launch.stacks.distance : 0;
}

TANDEM_SUPPORT std::uint64_t tandem_item_reach_local(Item& item, std::uint64_t address,
                                                     std::uint64_t bytes, std::uint32_t is_store,
                                                     std::uint64_t anchor,
                                                     std::uint64_t alignment) {
  if (!both(is_aligned(address + anchor, alignment), is_among_stacks(address))) [[unlikely]]
    give_up(item, Reason::unreached, address, bytes, is_store != 0);
  return address + tandem_launch.stacks.distance;
}

/// For one that is a fixed way into a frame. The optimiser can tell how that is aligned.
TANDEM_SUPPORT std::uint64_t tandem_locate_in_frame(std::uint64_t address, std::uint64_t,
                                                    std::uint32_t, std::uint64_t anchor,
                                                    std::uint64_t alignment) {
  const std::uint64_t raw = raw_in_frame(address);
  __builtin_assume(raw != 0);
  return is_aligned(address + anchor, alignment) ? raw : 0;
}

TANDEM_SUPPORT std::uint64_t tandem_item_reach_in_frame(Item& item, std::uint64_t address,
                                                        std::uint64_t, std::uint32_t,
                                                        std::uint64_t anchor,
                                                        std::uint64_t alignment) {
  if (!is_aligned(address + anchor, alignment)) give_up(item, Reason::bad_access);
  return raw_in_frame(address);
}

TANDEM_SUPPORT std::uint64_t tandem_symbol(std::uint32_t index) {
  return tandem_launch.symbols[index];
}

TANDEM_SUPPORT void tandem_item_fault(Item& item, std::uint64_t address, std::uint64_t bytes,
                                      std::uint32_t is_store) {
  give_up(item, Reason::unreached, address, bytes, is_store != 0);
}

}  // namespace tandem::detail::loops
