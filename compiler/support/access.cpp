// Records items' stores and atomics, so that they can be merged or undone.

#include "support/item.hpp"

namespace tandem::detail::loops {
namespace {

/// Calls `visit` with the first of some bytes in each quad, and a bit for each of them there.
template <class Visit>
void for_each_quad(std::uint64_t raw, std::uint64_t bytes, const Visit& visit) {
  for (const std::uint64_t end = raw + bytes; raw < end; raw += quad_bytes - raw % quad_bytes) {
    const std::uint64_t count = end - raw < quad_bytes ? end - raw : quad_bytes;
    visit(raw, ((1U << count) - 1) << raw % quad_bytes & state::stored);
  }
}

[[gnu::noinline]] void note_wide_store(std::uint64_t raw, std::uint64_t bytes) {
  for_each_quad(raw, bytes, add_state);
}

/// What a quad holds before this lane adds to its state.
struct QuadBefore {
  std::uint64_t halves[2];
  std::uint32_t state;
};

// Whoever sets a bit first has read the quad before any lane could act on that bit.
QuadBefore read_and_add_state(std::uint64_t raw, std::uint64_t copy, std::uint32_t bits) {
  const auto* const halves = reinterpret_cast<const std::uint64_t*>(raw - raw % quad_bytes);
  QuadBefore before{{load_shared(halves[0]), load_shared(halves[1])}};
  tandem_fence();
  before.state = add_state(copy, bits);
  tandem_fence();
  return before;
}

[[gnu::noinline]] void save_old_bytes(std::uint64_t raw, std::uint64_t bytes) {
  const std::uint64_t offset = raw - tandem_launch.heap_in_place;
  const std::uint64_t to_copy =
      tandem_launch.copy_of(offset < heap_capacity ? tandem_launch.heap + offset : raw) - raw;
  for_each_quad(raw, bytes, [&](std::uint64_t at, std::uint32_t bits) {
    // The store depends on what is read here, so it cannot come before another lane's reading.
    if ((load_shared(tandem_launch.state_of(at + to_copy)) & bits) == bits) return;
    const QuadBefore before = read_and_add_state(at, at + to_copy, bits);
    auto* const saved = reinterpret_cast<std::uint8_t*>(at - at % quad_bytes + to_copy);
    for (std::uint32_t fresh = bits & ~before.state; fresh != 0; fresh &= fresh - 1) {
      const int i = __builtin_ctz(fresh);
      saved[i] = std::uint8_t((i < 8 ? before.halves[0] : before.halves[1]) >> i % 8 * 8);
    }
  });
}

[[gnu::noinline]] bool note_atomic(std::uint64_t raw, std::uint32_t bits) {
  const QuadBefore before = read_and_add_state(raw, raw, bits);
  if ((before.state & state::logged) != 0) return true;
  const std::uint32_t index = take_place(tandem_launch.outcome->atomics);
  if (index >= tandem_launch.atomics_room) return false;
  if (raw - tandem_launch.mirror >= heap_capacity) tandem_launch.outcome->has_window_atomics = 1;
  AtomicRecord& record = tandem_launch.atomics[index];
  record.place = raw - raw % quad_bytes;
  record.before[0] = before.halves[0];
  record.before[1] = before.halves[1];
  return true;
}

}  // namespace

/// Comes before the store.
TANDEM_SUPPORT void tandem_item_stored(Item& item, std::uint64_t raw, std::uint64_t bytes,
                                       std::uint64_t alignment) {
  if (is_on_a_stack(raw)) return;
  item.has_changed_memory = true;
  if (stores_are(Stores::direct)) return;
  if (stores_are(Stores::undoable)) {
    save_old_bytes(raw, bytes);
  } else if (bytes > quad_bytes || (bytes > alignment && raw % quad_bytes + bytes > quad_bytes)) {
    note_wide_store(raw, bytes);
  } else {
    add_state(raw, ((1U << bytes) - 1) << raw % quad_bytes);
  }
}

/// Comes before the operation.
TANDEM_SUPPORT void tandem_item_atomic(Item& item, std::uint64_t raw, std::uint64_t bytes,
                                       AtomicUse use) {
  if (is_on_a_stack(raw)) return;
  if (use != AtomicUse::load) item.has_changed_memory = true;
  // What a CPU thread has seen cannot be undone, nor can a store under a lock that it holds too.
  if (stores_are(Stores::undoable)) return give_up(item, Reason::no_copies);
  if (!stores_are(Stores::to_copies)) return;
  if (use == AtomicUse::load && tandem_launch.needs_quiet_heap != 0 &&
      raw - tandem_launch.mirror < heap_capacity) {
    std::uint32_t& flag = tandem_launch.outcome->has_unlogged_loads;
    if (flag == 0) flag = 1;
    return;
  }
  const std::uint32_t words = (bytes == 8 ? 3U : 1U) << raw % quad_bytes / 4;
  const std::uint32_t kind = use == AtomicUse::write       ? state::observed | state::replaced
                             : use != AtomicUse::blind_add ? state::observed
                             : bytes == 8                  ? state::added_64
                                                           : state::added_32;
  const std::uint32_t bits = state::logged | words << state::words_shift | kind;
  // The operation depends on what is read here, so it cannot come before a lane's `note_atomic`.
  if ((tandem_launch.state_of(raw) & bits) != bits && !note_atomic(raw, bits)) {
    item.has_changed_memory = true;  // Other lanes take the quad for logged.
    give_up(item, Reason::full_atomics);
  }
}

}  // namespace tandem::detail::loops
