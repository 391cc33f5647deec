#include "platform/malloc_ranges.hpp"

#include "platform/mappings.hpp"

#include <dlfcn.h>

#include <algorithm>

namespace tandem::detail {

MallocRanges::MallocRanges() {
  const auto stack = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  for (const auto& [first, last, access, offset, device, inode, name] : read_mappings()) {
    const bool is_anonymous = name.empty() || name == "[heap]" || name.starts_with("[anon:");
    if (access == "rw-p" && is_anonymous && (stack < first || stack >= last)) {
      ranges_.emplace_back(first, last);
    }
  }
}

bool MallocRanges::contain(std::uintptr_t address) const {
  if (ranges_.empty() || address < ranges_.front().first) return false;
  const auto next = std::ranges::upper_bound(ranges_, address, {},
                                             [](const auto& range) { return range.second; });
  Dl_info image{};  // Its zeroed variables are anonymous too.
  return next != ranges_.end() && address >= next->first &&
         dladdr(reinterpret_cast<const void*>(address), &image) == 0;
}

}  // namespace tandem::detail
