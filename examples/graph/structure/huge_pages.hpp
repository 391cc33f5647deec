#pragma once

// On small pages, a scattered access to a large array misses the TLB as well as the cache, and no
// prefetch hides that: a core walks only a few page tables at once.

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace graph {

/// Advice for memory that has not been touched yet. Small pages work too.
inline void prefer_huge_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (std::align(huge_page, huge_page, memory, bytes) == nullptr) return;
  madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

template <class T>
struct HugeAllocator : std::allocator<T> {
  HugeAllocator() = default;
  template <class Other>
  explicit HugeAllocator(const HugeAllocator<Other>&) {}

  T* allocate(std::size_t count) {
    T* elements = std::allocator<T>::allocate(count);
    prefer_huge_pages(elements, count * sizeof(T));
    return elements;
  }
};

template <class T>
using HugeVector = std::vector<T, HugeAllocator<T>>;

}  // namespace graph
