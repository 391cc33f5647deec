// Finds where the device has the bytes at an address.

#include "support/item.hpp"

#include <algorithm>

namespace tandem::detail::loops {
namespace {

/// A GPU reads it sooner if it knows that it is neither local nor block-shared.
using GlobalByte = __attribute__((address_space(raw_address_space))) std::uint8_t;

std::uint64_t search_heap(std::uint64_t offset, std::uint64_t bytes, bool is_store) {
  if (bytes > heap_capacity - offset) return 0;
  constexpr std::uint32_t kinds = piece::readable | piece::writable;
  std::uint32_t in_all = kinds;
  std::uint32_t in_any = 0;
  for (std::uint64_t i = offset / piece_bytes; i <= (offset + bytes - 1) / piece_bytes; ++i) {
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

std::uint64_t search_windows(std::uint64_t address, std::uint64_t bytes, bool is_store) {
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

[[gnu::always_inline]] inline bool is_quick(std::uint64_t address, std::uint64_t bytes,
                                            bool is_store, std::uint64_t anchor,
                                            std::uint64_t alignment) {
  // In 32 bits, as a GPU's arithmetic is.
  const auto high = std::min(std::uint32_t(address >> 32), 1U << 20);
  const auto number =
      std::uint32_t((std::uint64_t{high} << 32 | std::uint32_t(address)) / piece_bytes);
  const std::uint32_t index =
      std::min(number - tandem_launch.quick_first, std::uint32_t{quick_pieces});
  const std::uint8_t entry =
      reinterpret_cast<const GlobalByte*>(std::uintptr_t(tandem_launch.quick))[index];
  const auto low = std::uint32_t(address);
  const bool is_aligned = (low + std::uint32_t(anchor)) % std::uint32_t(alignment) == 0;
  const bool is_in_one_piece =
      (anchor == 0 && bytes <= alignment) ||
      low % std::uint32_t{piece_bytes} <= std::uint32_t(piece_bytes - bytes);
  return is_aligned && is_in_one_piece &&
         (entry & (is_store ? piece::writable : piece::readable)) != 0;
}

/// In one register, since each access has a call that passes it.
struct Demand {
  std::uint32_t bytes : 9;
  std::uint32_t anchor : 9;
  std::uint32_t alignment_bits : 6;
  std::uint32_t is_store : 1;
  std::uint32_t has_changed_memory : 1;
};

[[gnu::noinline]] std::uint64_t search_or_give_up(std::uint32_t unit, std::uint64_t address,
                                                  Demand demand) {
  const bool is_aligned =
      (address + demand.anchor) % (std::uint64_t{1} << demand.alignment_bits) == 0;
  const std::uint64_t raw = is_aligned ? search(address, demand.bytes, demand.is_store != 0) : 0;
  if (raw != 0) return raw;
  report(unit, demand.has_changed_memory != 0, Reason::unreached, address, demand.bytes,
         demand.is_store != 0);
  return 0;
}

}  // namespace

[[gnu::noinline]] std::uint64_t search(std::uint64_t address, std::uint64_t bytes, bool is_store) {
  if (bytes <= widest_access) {
    const AddressWindow& near = tandem_launch.near;
    const AddressWindow& stacks = tandem_launch.stacks;
    if (address - near.first < near.bytes) return address + near.distance;
    if (address - stacks.first < stacks.bytes) return address + stacks.distance;
  }
  if (address < lowest_address) return 0;
  const std::uint64_t offset = address - tandem_launch.heap;
  std::uint64_t raw = offset < heap_capacity ? search_heap(offset, bytes, is_store) : 0;
  if (raw == 0) raw = search_windows(address, bytes, is_store);
  return raw == 0 && stores_are(Stores::direct) ? reach_by_asking(address, bytes, is_store) : raw;
}

// The next three take at most `widest_access` bytes, of which that at `anchor` must be aligned.

/// As `search`.
TANDEM_SUPPORT std::uint64_t tandem_locate(std::uint64_t address, std::uint64_t bytes,
                                           std::uint32_t is_store, std::uint64_t anchor,
                                           std::uint64_t alignment) {
  if (is_quick(address, bytes, is_store != 0, anchor, alignment)) [[likely]]
    return address + tandem_launch.quick_distance;
  return (address + anchor) % alignment == 0 ? search(address, bytes, is_store != 0) : 0;
}

/// It gives up instead of giving 0.
TANDEM_SUPPORT std::uint64_t tandem_item_reach(Item& item, std::uint64_t address,
                                               std::uint64_t bytes, std::uint32_t is_store,
                                               std::uint64_t anchor, std::uint64_t alignment) {
  std::uint64_t raw = address + tandem_launch.quick_distance;
  if (!is_quick(address, bytes, is_store != 0, anchor, alignment)) [[unlikely]] {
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
  const AddressWindow& stacks = tandem_launch.stacks;
  const std::uint64_t raw = address + stacks.distance;
  __builtin_assume(raw != 0);
  const bool is_aligned = (address + anchor) % alignment == 0;
  return is_aligned && address - stacks.first < stacks.bytes ? raw : 0;
}

TANDEM_SUPPORT std::uint64_t tandem_symbol(std::uint32_t index) {
  return tandem_launch.symbols[index];
}

TANDEM_SUPPORT void tandem_item_fault(Item& item, std::uint64_t address, std::uint64_t bytes,
                                      std::uint32_t is_store) {
  give_up(item, Reason::unreached, address, bytes, is_store != 0);
}

}  // namespace tandem::detail::loops
