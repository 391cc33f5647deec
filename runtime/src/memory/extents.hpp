#pragma once

#include "memory/host_range.hpp"

#include <atomic>
#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

namespace tandem::detail {

/// Hands out parts of a range by best fit, and joins neighbours when they come back. Thread-safe.
class Extents {
 public:
  static constexpr std::size_t granule = 256;

  explicit Extents(HostRange& range) : range_{range}, ceiling_{range.capacity()} {}

  /// An offset, or nothing if there is no room below the ceiling. `alignment` is that of the
  /// address. Throws `OutOfMemory` if the host has no room.
  std::optional<std::size_t> take(std::size_t bytes, std::size_t alignment);

  /// The extent's size, or 0 if none starts at `offset`.
  std::size_t give_back(std::size_t offset);

  /// The same, leaving the extent taken.
  std::size_t size_of(std::size_t offset);

  /// Until `thaw`, no new extent passes `ceiling`, and the range keeps what is given back.
  void freeze(std::optional<std::size_t> ceiling);
  void thaw();

  /// For a heap that has ended: from the next `thaw`, the range gets back gaps of any size.
  void release_every_gap() { least_released_ = 1; }

  /// In order, the runs below `limit` that are not free. Short gaps are counted in, since skipping
  /// one takes longer than copying it.
  std::vector<Run> live_runs(std::size_t limit);

  std::vector<std::size_t> offsets();

  /// For a fork. `taken_runs` is for the time in between, and counts no gap in.
  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }
  std::vector<Run> taken_runs() const { return runs_between_gaps(1, top_); }

  /// The highest offset that an extent has ever reached.
  std::size_t used() const { return used_.load(std::memory_order_relaxed); }

 private:
  std::size_t aligned(std::size_t offset, std::size_t alignment) const;
  std::optional<std::size_t> take_from_gaps(std::size_t bytes, std::size_t alignment);
  std::optional<std::size_t> take_from_top(std::size_t bytes, std::size_t alignment);
  std::vector<Run> runs_between_gaps(std::size_t least_gap, std::size_t limit) const;
  void release(Run gap);
  void add_gap(std::size_t first, std::size_t last);
  void remove_gap(std::size_t first, std::size_t bytes);

  HostRange& range_;
  std::mutex mutex_;
  std::size_t ceiling_;
  bool is_frozen_ = false;
  std::atomic<std::size_t> least_released_{HostRange::large_run};
  std::size_t top_ = 0;  ///< Everything from here on is free, and is not a gap.
  std::atomic<std::size_t> used_{0};
  std::unordered_map<std::size_t, std::size_t> taken_;
  std::map<std::size_t, std::size_t> gaps_by_offset_;
  std::set<std::pair<std::size_t, std::size_t>> gaps_by_size_;
};

}  // namespace tandem::detail
