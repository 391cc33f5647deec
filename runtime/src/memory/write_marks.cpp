#include "memory/write_marks.hpp"

#include <cstring>

namespace tandem::detail {

void WriteMarks::reset(Runtime& runtime, std::size_t bytes) {
  any_.store(false, std::memory_order_relaxed);
  sent_.store(0, std::memory_order_relaxed);
  if (bytes == 0) return;
  const std::size_t size = Marks::size_for(skew_ + bytes);
  // Pinning is slow, so the table is kept.
  if (const std::size_t old = tables_.empty() ? 0 : tables_.back().bytes(); old < size) {
    tables_.emplace_back(runtime, MemoryKind::fine, std::max(size, 2 * old));
  }
  std::memset(tables_.back().data(), 0, size);
  const Marks marks = Marks::in(tables_.back().data<std::uint8_t>(), skew_ + bytes);
  lines_.store(marks.lines, std::memory_order_relaxed);
  groups_.store(marks.groups, std::memory_order_relaxed);
}

bool WriteMarks::take(std::span<const Run> live) {
  if (!any_.exchange(false, std::memory_order_relaxed)) return false;
  const Marks marks = table();
  const std::size_t end = Marks::groups_for(skew_ + sent());
  std::size_t group = 0;  // The first after a live run.
  const auto clear_up_to = [&](std::size_t last) {
    for (; group < std::min(last, end); ++group) {
      if (marks.groups[group] == 0) continue;
      marks.groups[group] = 0;
      std::memset(marks.lines + group * lines_per_group, 0, lines_per_group);
    }
  };
  for (const Run run : live) {
    clear_up_to((skew_ + run.first) / group_bytes);
    group = (skew_ + run.last + group_bytes - 1) / group_bytes;
  }
  clear_up_to(end);
  return true;
}

}  // namespace tandem::detail
