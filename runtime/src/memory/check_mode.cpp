#include "memory/check_mode.hpp"

#include "device/runtime.hpp"
#include "memory/transfer.hpp"
#include "platform/malloc_ranges.hpp"
#include "platform/pages.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

namespace tandem::detail {

const std::byte* first_difference(Runtime& runtime, std::span<const std::byte> host,
                                  const std::byte* device) {
  constexpr std::size_t step = std::size_t{16} << 20;
  std::vector<std::byte> theirs(std::min(host.size(), step));
  Transfer transfer{runtime};
  for (std::size_t first = 0; first < host.size(); first += step) {
    const std::size_t count = std::min(step, host.size() - first);
    transfer.copy(theirs.data(), device + first, count);
    transfer.outlast();
    const std::byte* ours = &host[first];
    if (std::memcmp(ours, theirs.data(), count) != 0) {
      return std::mismatch(ours, ours + count, theirs.begin()).first;
    }
  }
  return nullptr;
}

void refuse_unmarked(const void* address) {
  throw CheckError{"the CPU wrote to " + describe_address(address) +
                   " without marking it. With track_writes, write through edit()"};
}

void refuse_read_only_write(const void* address) {
  throw CheckError{describe_address(address) +
                   " was written under a read-only lease. Lend as writable if a kernel writes, and "
                   "end a phased heap's lease before the CPU does"};
}

void StrayPointers::search(Runtime& runtime, std::span<const std::byte> used) {
  // A structure that is wholly outside the heap leaves no pointer in it to find.
  if (used.empty() && !std::exchange(reported_empty_, true)) {
    throw CheckError{
        "nothing has been allocated in the heap that is being lent, and a kernel that follows a "
        "pointer outside it will fault. Build the structure inside an AllocateIn scope"};
  }
  const MallocRanges malloc_ranges;
  std::vector<std::pair<const void*, const void*>> strays;
  const auto first = reinterpret_cast<std::uintptr_t>(used.data());
  for (std::size_t at = round_up(first, sizeof first) - first; at + sizeof first <= used.size();
       at += sizeof first) {
    std::uintptr_t word = 0;
    std::memcpy(&word, &used[at], sizeof word);
    if (word == 0 || !malloc_ranges.contain(word) || runtime.known_memory().contains(word))
      continue;
    const auto [stray, is_new] = reported_.emplace(&used[at], reinterpret_cast<const void*>(word));
    if (is_new) strays.push_back(*stray);
  }
  if (strays.empty()) return;
  throw CheckError{"the pointer at " + describe_address(strays[0].first) + " leads to " +
                   describe_address(strays[0].second) + ", which was allocated outside the heap (" +
                   std::to_string(strays.size()) +
                   " such pointers in all), and a kernel that follows it will fault. Build or copy "
                   "each container and member inside an AllocateIn scope; moving one there does "
                   "not move its buffer"};
}

}  // namespace tandem::detail
