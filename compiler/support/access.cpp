// Finds an address in the mirror, and records what is done there.

#include "support/item.hpp"

namespace tandem::detail::loops {
namespace {

[[gnu::noinline]] void note_wide_store(std::uint64_t raw, std::uint64_t bytes) {
  for (const std::uint64_t end = raw + bytes; raw < end; raw += quad_bytes - raw % quad_bytes) {
    const std::uint64_t count = end - raw < quad_bytes ? end - raw : quad_bytes;
    add_state(raw, ((1U << count) - 1) << raw % quad_bytes & state::stored);
  }
}

// Whoever sets `logged` has read the quad before any lane could change it atomically.
[[gnu::noinline]] bool note_atomic(std::uint64_t raw, std::uint32_t bits) {
  const std::uint64_t place = raw - raw % quad_bytes;
  const auto* const halves = reinterpret_cast<const std::uint64_t*>(place);
  const std::uint64_t low = load_shared(halves[0]);
  const std::uint64_t high = load_shared(halves[1]);
  tandem_fence();
  const bool is_first = (add_state(raw, bits) & state::logged) == 0;
  tandem_fence();
  if (!is_first) return true;
  const std::uint32_t index = take_place(tandem_launch.outcome->atomics);
  if (index >= tandem_launch.atomics_room) return false;
  AtomicRecord& record = tandem_launch.atomics[index];
  record.place = place;
  record.before[0] = low;
  record.before[1] = high;
  return true;
}

}  // namespace

/// The raw address of at most `widest_access` bytes, or 0.
TANDEM_SUPPORT std::uint64_t tandem_locate(std::uint64_t address, std::uint64_t bytes) {
  const AddressWindow& main = tandem_launch.main;
  const AddressWindow& near = tandem_launch.near;
  const bool is_main = address - main.first < main.bytes;
  if (is_main || address - near.first < near.bytes) [[likely]] {
    const std::uint64_t raw = address + (is_main ? main.distance : near.distance);
    __builtin_assume(raw != 0);
    return raw;
  }
  return search(address, bytes);
}

TANDEM_SUPPORT std::uint64_t tandem_symbol(std::uint32_t index) {
  return tandem_launch.symbols[index];
}

TANDEM_SUPPORT void tandem_item_fault(Item& item, std::uint64_t address, std::uint64_t bytes) {
  item.reason = Reason::unmirrored;
  item.fault_address = address;
  item.fault_bytes = bytes;
}

TANDEM_SUPPORT void tandem_item_stored(Item& item, std::uint64_t raw, std::uint64_t bytes,
                                       std::uint64_t alignment) {
  if (is_on_a_stack(raw)) return;
  item.has_changed_memory = 1;
  if (bytes > quad_bytes || (bytes > alignment && raw % quad_bytes + bytes > quad_bytes)) {
    note_wide_store(raw, bytes);
  } else {
    add_state(raw, ((1U << bytes) - 1) << raw % quad_bytes);
  }
}

/// Comes before the operation.
TANDEM_SUPPORT void tandem_item_atomic(Item& item, std::uint64_t raw, std::uint64_t bytes,
                                       AtomicUse use) {
  if (is_on_a_stack(raw)) return;
  const std::uint32_t words = (bytes == 8 ? 3U : 1U) << raw % quad_bytes / 4;
  const std::uint32_t kind = use != AtomicUse::blind_add ? state::observed
                             : bytes == 8                ? state::added_64
                                                         : state::added_32;
  const std::uint32_t bits = state::logged | words << state::words_shift | kind;
  // The operation depends on what is read here, so it cannot come before a lane's `note_atomic`.
  if ((load_shared(tandem_launch.state_of(raw)) & bits) != bits && !note_atomic(raw, bits)) {
    item.reason = Reason::full_atomics;
    item.has_changed_memory = 1;  // Other lanes take the quad for logged.
  }
  if (use != AtomicUse::load) item.has_changed_memory = 1;
}

}  // namespace tandem::detail::loops
