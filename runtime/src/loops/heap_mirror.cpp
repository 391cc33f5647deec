#include "loops/heap_mirror.hpp"

#include <tandem/error.hpp>

#include "device/runtime.hpp"
#include "loops/program_heap.hpp"
#include "memory/line_copy.hpp"
#include "platform/pages.hpp"
#include "platform/pinned_pages.hpp"
#include "platform/remote_fence.hpp"
#include "platform/write_watch.hpp"

#include <cstring>
#include <utility>
#include <vector>

namespace tandem::detail::loops {
namespace {

std::uint64_t heap_address() {
  if (heap::is_on()) return tandem_heap_layout.first;
  const std::byte* const stacks = reserve_pages(stacks_capacity);
  if (stacks == nullptr)
    throw OutOfMemory{"the process cannot reserve addresses for items' stacks"};
  return reinterpret_cast<std::uintptr_t>(stacks) + stacks_capacity;
}

/// Clears the marks that it finds set, and no others, and calls `visit` with their numbers.
template <class Visit>
void take_set_marks(std::uint8_t* marks, std::size_t first, std::size_t last, const Visit& visit) {
  for (std::size_t at = first; at < last; at += 8) {
    if (__atomic_load_n(reinterpret_cast<std::uint64_t*>(marks + at), __ATOMIC_RELAXED) == 0)
      continue;
    for (std::size_t i = at; i < at + 8; ++i) {
      if (!is_marked(marks + i)) continue;
      __atomic_store_n(marks + i, 0, __ATOMIC_RELAXED);
      visit(i);
    }
  }
}

}  // namespace

HeapMirror::HeapMirror(Runtime& runtime, MirrorSpace& space)
    : runtime_{runtime},
      space_{space},
      address_{heap_address()},
      counter_{runtime, MemoryKind::device, sizeof(std::uint64_t)} {}

// A writer stores, and then sets each mark that it finds clear. If it found one set that is cleared
// here, the fence that follows makes what it wrote before visible.
std::size_t HeapMirror::take_marks(const Marks& to) const {
  const Marks from = heap::marks();
  std::vector<std::size_t> groups;
  take_set_marks(from.groups, 0, pinned_ / group_bytes,
                 [&](std::size_t g) { groups.push_back(g); });
  if (groups.empty()) return 0;
  remote_fence();
  std::size_t bytes = 0;
  for (const std::size_t group : groups) {
    take_set_marks(from.lines, group * lines_per_group, (group + 1) * lines_per_group,
                   [&](std::size_t line) {
                     if (line * line_bytes >= mirrored_) return;
                     to.mark(line * line_bytes, 1);
                     bytes += line_bytes;
                   });
  }
  remote_fence();
  return bytes;
}

std::size_t HeapMirror::take_written_pages(std::size_t top, const Marks& to) {
  std::vector<std::span<std::byte>> written;
  bool is_tracked = true;
  // Apart, since a range that is partly new counts as written all over.
  for (const Run run : {Run{0, mirrored_}, Run{mirrored_, top}}) {
    if (run.size() != 0)
      is_tracked &= take_written({heap::first() + run.first, run.size()}, written);
  }
  // A device may write to such pages at any time up to their unpinning.
  const bool had_pinned = std::exchange(had_pinned_pages_, has_pinned_pages());
  if (!is_tracked || had_pinned || had_pinned_pages_) written = {{heap::first(), top}};
  std::size_t bytes = 0;
  for (const std::span<std::byte> pages : written) {
    const std::size_t offset = heap::offset_of(pages.data());
    if (offset >= mirrored_) break;
    const std::size_t size = std::min<std::size_t>(pages.size(), mirrored_ - offset);
    to.mark(offset, size);
    bytes += size;
  }
  return bytes;
}

std::vector<Run> HeapMirror::written_meanwhile() const {
  std::vector<std::span<std::byte>> written;
  if (mirrored_ != 0) take_written({heap::first(), mirrored_}, written);
  std::vector<Run> runs;
  for (const std::span<std::byte> pages : written) {
    heap::marks().mark(heap::offset_of(pages.data()), pages.size());
    const auto first = reinterpret_cast<std::uintptr_t>(pages.data());
    runs.push_back({first, first + pages.size()});
  }
  return runs;
}

std::size_t HeapMirror::send(StreamState& stream) {
  const std::size_t top = heap::hold();
  if (top == 0) return 0;
  space_.grow_heap(stream, top);
  if (top > pinned_) {
    const std::span fresh{heap::second() + pinned_, top - pinned_};
    require_host_memory(fresh.size() - resident_bytes(fresh));  // Pinning fills in the rest.
    runtime_.backend().pin_in_place(fresh.data(), fresh.size(), MemoryKind::fine);
    pinned_ = top;
  }
  if (make_room(runtime_, marks_, MemoryKind::fine, Marks::size_for(top))) {
    std::memset(marks_.data(), 0, marks_.bytes());
  }

  const Marks marks = Marks::in(marks_.data<std::uint8_t>(), top);
  const std::size_t changed =
      std::min(mirrored_, take_written_pages(top, marks) + take_marks(marks));
  if (changed != 0) {
    copy_lines_async(
        stream,
        {{heap::second(), space_.origin(), 0, mirrored_}, marks, counter_.data<std::uint64_t>()});
  }
  copy_range_async(stream, {heap::second(), space_.origin(), mirrored_, top});
  return changed + top - std::exchange(mirrored_, top);
}

}  // namespace tandem::detail::loops
