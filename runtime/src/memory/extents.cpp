#include "memory/extents.hpp"

#include "platform/pages.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>

namespace tandem::detail {

std::optional<std::size_t> Extents::take(std::size_t bytes, std::size_t alignment) {
  if (bytes > range_.capacity() || alignment > range_.capacity()) return std::nullopt;
  bytes = round_up(bytes, granule);
  const std::lock_guard lock{mutex_};
  std::optional<std::size_t> offset = take_from_gaps(bytes, alignment);
  if (!offset) offset = take_from_top(bytes, alignment);
  if (!offset) return std::nullopt;
  taken_.emplace(*offset, bytes);
  return offset;
}

std::size_t Extents::give_back(std::size_t offset) {
  const std::lock_guard lock{mutex_};
  const auto extent = taken_.extract(offset);
  if (!extent) return 0;
  std::size_t first = offset;
  std::size_t last = offset + extent.mapped();
  if (const auto after = gaps_by_offset_.find(last); after != gaps_by_offset_.end()) {
    last += after->second;
    remove_gap(after->first, after->second);
  }
  if (const auto after = gaps_by_offset_.lower_bound(first); after != gaps_by_offset_.begin()) {
    if (const auto [start, bytes] = *std::prev(after); start + bytes == first) {
      first = start;
      remove_gap(start, bytes);
    }
  }
  if (last == top_) {
    top_ = first;
  } else {
    add_gap(first, last);
  }
  if (!is_frozen_) release({first, first == top_ ? used() : last});
  return extent.mapped();
}

std::size_t Extents::size_of(std::size_t offset) {
  const std::lock_guard lock{mutex_};
  const auto extent = taken_.find(offset);
  return extent == taken_.end() ? 0 : extent->second;
}

void Extents::freeze(std::optional<std::size_t> ceiling) {
  const std::lock_guard lock{mutex_};
  ceiling_ = ceiling.value_or(ceiling_);
  is_frozen_ = true;
}

void Extents::thaw() {
  const std::lock_guard lock{mutex_};
  ceiling_ = range_.capacity();
  is_frozen_ = false;
  for (auto gap = gaps_by_size_.lower_bound({least_released_, 0}); gap != gaps_by_size_.end();
       ++gap) {
    release({gap->second, gap->second + gap->first});
  }
  release({top_, range_.capacity()});
}

std::vector<Run> Extents::live_runs(std::size_t limit) {
  constexpr std::size_t short_gap = std::size_t{256} << 10;
  const std::lock_guard lock{mutex_};
  return runs_between_gaps(short_gap, limit);
}

std::vector<std::size_t> Extents::offsets() {
  const std::lock_guard lock{mutex_};
  std::vector<std::size_t> offsets;
  offsets.reserve(taken_.size());
  for (const auto& [offset, bytes] : taken_) offsets.push_back(offset);
  return offsets;
}

std::vector<Run> Extents::runs_between_gaps(std::size_t least_gap, std::size_t limit) const {
  std::vector<Run> gaps{{top_, range_.capacity()}};
  for (auto gap = gaps_by_size_.lower_bound({least_gap, 0}); gap != gaps_by_size_.end(); ++gap) {
    gaps.push_back({gap->second, gap->second + gap->first});
  }
  std::ranges::sort(gaps, {}, &Run::first);
  std::vector<Run> runs;
  std::size_t first = 0;
  for (const Run gap : gaps) {
    if (first < std::min(gap.first, limit)) runs.push_back({first, std::min(gap.first, limit)});
    first = gap.last;
  }
  return runs;
}

void Extents::release(Run gap) {
  if (std::min(gap.last, std::max(used(), gap.first + 1)) - gap.first < least_released_) return;
  range_.release({gap.first, gap.first == top_ ? range_.capacity() : gap.last});
}

std::size_t Extents::aligned(std::size_t offset, std::size_t alignment) const {
  const auto base = reinterpret_cast<std::uintptr_t>(range_.begin());
  return round_up(base + offset, alignment) - base;
}

std::optional<std::size_t> Extents::take_from_gaps(std::size_t bytes, std::size_t alignment) {
  // The tightest few may happen to be aligned. Failing that, one is taken that fits anyhow.
  constexpr int tight_tries = 16;
  auto gap = gaps_by_size_.lower_bound({bytes, 0});
  for (int tries = 1; gap != gaps_by_size_.end(); ++tries) {
    const auto [size, first] = *gap;
    if (const std::size_t offset = aligned(first, alignment);
        offset + bytes <= first + size && range_.commit({offset, offset + bytes}).size() == 0) {
      remove_gap(first, size);
      add_gap(first, offset);
      add_gap(offset + bytes, first + size);
      return offset;
    }
    const bool tries_next = tries < tight_tries || size >= bytes + alignment;
    gap = tries_next ? std::next(gap) : gaps_by_size_.lower_bound({bytes + alignment, 0});
  }
  return std::nullopt;
}

std::optional<std::size_t> Extents::take_from_top(std::size_t bytes, std::size_t alignment) {
  for (;;) {
    const std::size_t offset = aligned(top_, alignment);
    if (offset + bytes > ceiling_) return std::nullopt;
    const Run obstacle = range_.commit({offset, offset + bytes});
    const bool fits = obstacle.size() == 0;
    add_gap(top_, fits ? offset : std::max(top_, obstacle.first));
    top_ = fits ? offset + bytes : std::min(obstacle.last, ceiling_);
    used_.store(std::max(used(), top_), std::memory_order_relaxed);
    if (fits) return offset;
  }
}

void Extents::add_gap(std::size_t first, std::size_t last) {
  if (first == last) return;
  gaps_by_offset_.emplace(first, last - first);
  gaps_by_size_.emplace(last - first, first);
}

void Extents::remove_gap(std::size_t first, std::size_t bytes) {
  gaps_by_offset_.erase(first);
  gaps_by_size_.erase({bytes, first});
}

}  // namespace tandem::detail
