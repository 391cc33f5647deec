#include "loops/atomic_merge.hpp"

#include "loops/program_heap.hpp"
#include "platform/backoff.hpp"

#include <array>

namespace tandem::detail::loops {
namespace {

/// A bit for each byte of the quad that may have been used atomically.
unsigned atomic_bytes(const AtomicRecord& record) {
  const unsigned words = record.state >> state::words_shift & 0xf;
  return ((words & 1) | (words & 2) << 3 | (words & 4) << 6 | (words & 8) << 9) * 0xf;
}

/// The bits of one half of the quad that only atomics touched.
std::uint64_t shared_bits(const AtomicRecord& record, unsigned half) {
  static constexpr auto widened = [] {
    std::array<std::uint64_t, 256> table{};
    for (unsigned bytes = 1; bytes < table.size(); ++bytes)
      table[bytes] = table[bytes / 2] << 8 | bytes % 2 * 0xff;
    return table;
  }();
  return widened[(atomic_bytes(record) & ~record.state) >> 8 * half & 0xff];
}

template <class Word>
void add_differences(const AtomicRecord& record) {
  for (unsigned at = 0; at < quad_bytes; at += sizeof(Word)) {
    const auto part = [&](const std::uint64_t* halves) {
      return Word(halves[at / 8] >> at % 8 * 8);
    };
    if ((atomic_bytes(record) >> at & 1) == 0) continue;
    __atomic_fetch_add(reinterpret_cast<Word*>(record.place + at),
                       part(record.after) - part(record.before), __ATOMIC_SEQ_CST);
  }
}

/// Other threads may be storing to the neighbouring bytes, and loading these. It adds, so that a
/// count stays right even if code that passes no gate changes it just now.
void exchange_differences(const AtomicRecord& record) {
  for (unsigned half = 0; half < 2; ++half) {
    const std::uint64_t bits = shared_bits(record, half);
    const std::uint64_t change = (record.after[half] & bits) - (record.before[half] & bits);
    if (change == 0) continue;
    __atomic_fetch_add(reinterpret_cast<std::uint64_t*>(record.place) + half, change,
                       __ATOMIC_SEQ_CST);
  }
}

bool has_shared_bytes(const AtomicRecord& record) {
  return (atomic_bytes(record) & ~record.state) != 0;
}

}  // namespace

bool was_observed(const AtomicRecord& record) {
  const std::uint64_t uses = record.state & (state::observed | state::added_32 | state::added_64);
  const bool is_blind = (uses == state::added_32 || uses == state::added_64) &&
                        (atomic_bytes(record) & record.state) == 0;
  return has_shared_bytes(record) && !is_blind;
}

bool may_be_a_lock(const AtomicRecord& record) {
  const auto ends_as_it_began = [&](unsigned half) {
    const std::uint64_t bits = shared_bits(record, half);
    return bits != 0 && ((record.before[half] ^ record.after[half]) & bits) == 0;
  };
  return (record.state & state::replaced) != 0 && (ends_as_it_began(0) || ends_as_it_began(1));
}

bool began_as(const AtomicRecord& record, const void* quad) {
  for (unsigned half = 0; half < 2; ++half) {
    const std::uint64_t now =
        __atomic_load_n(static_cast<const std::uint64_t*>(quad) + half, __ATOMIC_RELAXED);
    if (((now ^ record.before[half]) & shared_bits(record, half)) != 0) return false;
  }
  return true;
}

// The values alone would miss a lock that was taken and released. The watch alone would miss code
// that the plugin has not compiled.
bool are_undisturbed(std::span<const AtomicRecord> records, const AtomicWatch& watch,
                     bool is_heap_quiet) {
  const auto is_in_heap = [](std::uint64_t word) {
    return heap::holds(reinterpret_cast<void*>(word));
  };
  if (is_heap_quiet && watch.has_seen_any(is_in_heap)) return false;
  return all_records(records, [&](const AtomicRecord& record, const AtomicRecord& later) {
    const std::uint64_t address = heap::address_behind(record.place);
    if (is_heap_quiet && address != record.place) return true;
    __builtin_prefetch(reinterpret_cast<const void*>(later.place));
    if (!was_observed(record)) return true;
    for (unsigned half = 0; half < 2; ++half) {
      if (shared_bits(record, half) != 0 && watch.has_seen(address + 8 * half)) return false;
    }
    return began_as(record, reinterpret_cast<const void*>(record.place));
  });
}

void merge_atomics(std::span<const AtomicRecord> records) {
  all_records(records, [](const AtomicRecord& record, const AtomicRecord& later) {
    if (has_changed(later)) prefetch_to_write(reinterpret_cast<const void*>(later.place));
    if (!has_changed(record)) return true;
    if (was_observed(record)) {
      exchange_differences(record);
    } else if (has_shared_bytes(record)) {
      (record.state & state::added_32) != 0 ? add_differences<std::uint32_t>(record)
                                            : add_differences<std::uint64_t>(record);
    }
    return true;
  });
}

}  // namespace tandem::detail::loops
