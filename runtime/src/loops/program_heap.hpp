#pragma once

// Where the `new` and `malloc` of code that the plugin has compiled get their memory: one range of
// shared pages, mapped twice. Pointers lead to the first mapping, whose pages are watched. The
// allocator goes through the second, as do the compiled stores that set marks. So any other write
// costs a page, and is never missed.

#include <tandem/detail/marks.hpp>

#include "loops/launch_layout.hpp"
#include "platform/run_sets.hpp"

#include <cstddef>
#include <cstdint>
#include <span>

extern "C" tandem::detail::loops::HeapLayout tandem_heap_layout;

namespace tandem::detail::loops::heap {

/// Call once, before other threads run. If it fails, the heap stays off.
void start() noexcept;

inline std::byte* first() { return reinterpret_cast<std::byte*>(tandem_heap_layout.first); }
inline std::byte* second() { return reinterpret_cast<std::byte*>(tandem_heap_layout.second); }
inline bool is_on() { return second() != nullptr; }

/// Of a heap that is on. See `AlteredPages`.
inline bool is_any_page_altered() {
  return __atomic_load_n(&tandem_heap_layout.distance, __ATOMIC_RELAXED) == 0;
}

inline std::uint64_t offset_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer) - tandem_heap_layout.first;
}
inline bool holds(const void* pointer) { return offset_of(pointer) < heap_capacity; }

/// Where pointers lead for a byte that may be in the second mapping.
inline std::uint64_t address_behind(std::uint64_t place) {
  const std::uint64_t offset = place - tandem_heap_layout.second;
  return is_on() && offset < heap_capacity ? tandem_heap_layout.first + offset : place;
}

inline Marks marks() {
  auto* const tables = reinterpret_cast<std::uint8_t*>(second());
  return {tables + line_marks_offset, tables + group_marks_offset};
}

/// Null if the heap is off or full, and in a forked child.
void* allocate(std::size_t bytes, std::size_t alignment) noexcept;
void free(void* block) noexcept;
std::size_t usable_bytes(void* block) noexcept;

void clear_bytes(void* start, std::size_t bytes) noexcept;

/// As `MADV_DONTNEED` does for private pages.
void clear_pages(void* pages, std::size_t bytes) noexcept;

inline Run bytes_of(Run pieces) { return {pieces.first * piece_bytes, pieces.last * piece_bytes}; }

inline Run addresses_of(Run offsets) {
  return {tandem_heap_layout.first + offsets.first, tandem_heap_layout.first + offsets.last};
}

/// In one of the two mappings.
inline std::span<std::byte> pages_of(std::byte* mapping, Run pieces) {
  return {mapping + pieces.first * piece_bytes, pieces.size() * piece_bytes};
}

/// No piece from this one on has ever been in use.
std::size_t piece_count();

/// In whole pieces.
std::size_t bytes_in_use();

/// Those of them that the allocator has now.
RunSet in_use(const RunSet& pieces);

/// A held piece keeps its pages when it falls out of use, so that they can be pinned.
void hold(Run pieces);
void let_go(Run pieces);

/// Has each `free` after which a held piece is out of use call `notice`, unless that is null.
void on_held_piece_unused(void (*notice)() noexcept);

}  // namespace tandem::detail::loops::heap
