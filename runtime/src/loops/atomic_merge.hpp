#pragma once

// A quad that saw only blind additions of one width is merged by adding, which is exact whatever
// the CPU did meanwhile. For any other, the launch counts as having happened at its merge, so the
// CPU must have left the words alone. Bytes that an item also stored to plainly were its own.

#include "loops/atomic_gate.hpp"
#include "loops/launch_layout.hpp"

#include <algorithm>
#include <span>

namespace tandem::detail::loops {

bool was_observed(const AtomicRecord& record);

/// Whether items may have replaced a word's value, and put it back.
bool may_be_a_lock(const AtomicRecord& record);

/// Whether the words that items shared have, in `quad`, the values that they began with.
bool began_as(const AtomicRecord& record, const void* quad);

/// Behind a drained gate. `is_heap_quiet` says that pages have shown no write there until just now.
bool are_undisturbed(std::span<const AtomicRecord> records, const AtomicWatch& watch,
                     bool is_heap_quiet);

/// Behind a shut one.
void merge_atomics(std::span<const AtomicRecord> records);

inline bool has_changed(const AtomicRecord& record) {
  return !std::ranges::equal(record.before, record.after);
}

/// Whether `holds(record, later)` for each record, where `later` is one that will soon follow.
template <class Predicate>
bool all_records(std::span<const AtomicRecord> records, const Predicate& holds) {
  constexpr std::size_t ahead = 16;
  bool do_all = true;  // Relaxed: the end of the loop publishes it.
  for_parts_behind_gate(records.size(), [&](Run part) {
    for (std::size_t i = part.first; i < part.last; ++i) {
      if (holds(records[i], records[std::min(i + ahead, part.last - 1)])) continue;
      return __atomic_store_n(&do_all, false, __ATOMIC_RELAXED);
    }
  });
  return do_all;
}

}  // namespace tandem::detail::loops
