#include "loops/foreign_writes.hpp"

#include "loops/atomic_merge.hpp"
#include "loops/program_heap.hpp"

#include <algorithm>
#include <cstring>

namespace tandem::detail::loops {
namespace {

bool is_in_window(std::uint64_t place) { return heap::address_behind(place) == place; }

bool is_observed_in_window(const AtomicRecord& record) {
  return is_in_window(record.place) && was_observed(record);
}

Quad quad_from(const void* bytes) {
  Quad quad{};
  std::memcpy(&quad, bytes, sizeof quad);
  return quad;
}

}  // namespace

bool ForeignWrites::may_disturb(const LaunchEffects& collected) const {
  const auto is_page_written = [&](std::uint64_t place) {
    return run_at(*written_pages, heap::address_behind(place)).size() != 0;
  };
  bool has_unwatched_lock = false;  // Relaxed: the end of the loop publishes it.
  const auto is_settled = [&](const AtomicRecord& record, const AtomicRecord&) {
    if (!is_in_window(record.place) && written_pages)
      return !is_page_written(record.place) || !was_observed(record);
    if (!was_observed(record)) return true;
    if (may_be_a_lock(record)) __atomic_store_n(&has_unwatched_lock, true, __ATOMIC_RELAXED);
    if (!is_in_window(record.place)) return true;
    const void* const earlier = windows.earlier(record.place);
    return earlier != nullptr && began_as(record, earlier);
  };
  if (!all_records(collected.doubtful_atomics(), is_settled)) return true;
  return has_unwatched_lock && collected.any_store([&](std::uint64_t place, unsigned bytes) {
    if (!is_in_window(place)) return !written_pages || is_page_written(place);
    const void* const earlier = windows.earlier(place);
    return earlier == nullptr ||
           (quad_from(earlier).differences(quad_from(reinterpret_cast<const void*>(place))) &
            bytes) != 0;
  });
}

bool observes_windows(std::span<const AtomicRecord> records) {
  return std::ranges::any_of(records, is_observed_in_window);
}

bool updates_shared_memory(std::span<const AtomicRecord> records) {
  std::vector<Run> quads;
  for (const AtomicRecord& record : records) {
    if (is_observed_in_window(record) && (has_changed(record) || may_be_a_lock(record)))
      quads.push_back({record.place, record.place + quad_bytes});
  }
  return !quads.empty() && are_any_shared(set_of(std::move(quads)));
}

}  // namespace tandem::detail::loops
