#pragma once

// Where the `new` and `malloc` of code that the plugin has compiled get their memory: one range of
// shared pages, mapped twice. Pointers lead to the first mapping, whose pages are watched. Compiled
// stores and the allocator go through the second, and the stores set marks. So a write by any other
// code costs a page, and is never missed.

#include <tandem/detail/marks.hpp>

#include "loops/launch_layout.hpp"

#include <cstddef>
#include <cstdint>

extern "C" tandem::detail::loops::HeapLayout tandem_heap_layout;

namespace tandem::detail::loops::heap {

/// Call once, before other threads run. If it fails, the heap stays off.
void start() noexcept;

inline std::byte* first() { return reinterpret_cast<std::byte*>(tandem_heap_layout.first); }
inline std::byte* second() { return reinterpret_cast<std::byte*>(tandem_heap_layout.second); }
inline bool is_on() { return second() != nullptr; }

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

/// As `MADV_DONTNEED` does for private pages.
void clear_pages(void* pages, std::size_t bytes) noexcept;

/// The bytes that have been in use, in whole huge pages. Their pages stay from now on, so that they
/// can be pinned.
std::size_t hold();

}  // namespace tandem::detail::loops::heap
