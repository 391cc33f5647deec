#pragma once

// A quad that saw only blind additions of one width is merged by adding, which is exact whatever
// the CPU did meanwhile. For any other, the launch counts as having happened at its merge, so the
// CPU must have left the words alone. Bytes that an item also stored to plainly were its own.

#include "loops/atomic_gate.hpp"
#include "loops/launch_layout.hpp"

#include <span>

namespace tandem::detail::loops {

bool was_observed(const AtomicRecord& record);

/// Whether the words that items shared have, in `quad`, the values that they began with.
bool began_as(const AtomicRecord& record, const void* quad);

/// Behind a drained gate.
bool are_undisturbed(std::span<const AtomicRecord> records, const AtomicWatch& watch);

/// Behind a shut one.
void merge_atomics(std::span<const AtomicRecord> records);

}  // namespace tandem::detail::loops
