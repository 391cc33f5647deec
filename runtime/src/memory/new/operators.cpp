// Every replaceable form of the global new and delete. `AllocateIn` is here too, so that a program
// which uses it gets them, whatever else on its link line defines them.

#include <tandem/allocate_in.hpp>

#include "memory/heap_directory.hpp"
#include "memory/new/new_scope.hpp"
#include "memory/new/replacement_check.hpp"
#include "memory/region_state.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace {

using tandem::detail::HeapDirectory;
using tandem::detail::new_scopes;
using tandem::detail::NewScope;
using tandem::detail::RegionState;

constexpr std::size_t plain_alignment = __STDCPP_DEFAULT_NEW_ALIGNMENT__;

void* from_malloc(std::size_t bytes, std::size_t alignment) {
  if (alignment <= plain_alignment) return std::malloc(bytes);
  void* block = nullptr;
  return posix_memalign(&block, alignment, bytes) == 0 ? block : nullptr;
}

/// `alignment` is 0 for a form that states none.
[[gnu::noinline]] void* take_slowly(std::size_t bytes, std::size_t alignment) {
  bytes = std::max<std::size_t>(bytes, 1);
  const std::size_t in_heap =
      alignment != 0 ? alignment : std::min(std::bit_floor(bytes), plain_alignment);
  if (void* block = NewScope::try_to_allocate(bytes, in_heap)) return block;
  for (;;) {
    if (void* block = from_malloc(bytes, alignment)) return block;
    const std::new_handler make_room = std::get_new_handler();
    if (make_room == nullptr) throw std::bad_alloc{};
    make_room();
  }
}

[[gnu::always_inline]] inline void* take(std::size_t bytes) {
  void* const block = new_scopes.innermost == nullptr ? std::malloc(bytes) : nullptr;
  return block != nullptr ? block : take_slowly(bytes, 0);
}

void* take_or_null(std::size_t bytes, std::align_val_t alignment = {}) noexcept {
  try {
    return take_slowly(bytes, std::size_t(alignment));
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

[[gnu::noinline]] void give_back_to(RegionState& heap, void* block) noexcept {
  try {
    heap.deallocate_when_possible(block);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tandem: delete failed: %s\n", error.what());
    std::abort();
  }
}

[[gnu::always_inline]] inline void give_back(void* block) noexcept {
  if (RegionState* const heap = HeapDirectory::find(block)) [[unlikely]] {
    give_back_to(*heap, block);
  } else {
    std::free(block);
  }
}

}  // namespace

using std::align_val_t;
using std::nothrow_t;
using std::size_t;

void* operator new(size_t bytes) { return take(bytes); }
void* operator new[](size_t bytes) { return take(bytes); }
void* operator new(size_t bytes, align_val_t to) { return take_slowly(bytes, size_t(to)); }
void* operator new[](size_t bytes, align_val_t to) { return take_slowly(bytes, size_t(to)); }
void* operator new(size_t bytes, const nothrow_t&) noexcept { return take_or_null(bytes); }
void* operator new[](size_t bytes, const nothrow_t&) noexcept { return take_or_null(bytes); }
void* operator new(size_t bytes, align_val_t to, const nothrow_t&) noexcept {
  return take_or_null(bytes, to);
}
void* operator new[](size_t bytes, align_val_t to, const nothrow_t&) noexcept {
  return take_or_null(bytes, to);
}

void operator delete(void* block) noexcept { give_back(block); }
void operator delete[](void* block) noexcept { give_back(block); }
void operator delete(void* block, size_t) noexcept { give_back(block); }
void operator delete[](void* block, size_t) noexcept { give_back(block); }
void operator delete(void* block, align_val_t) noexcept { give_back(block); }
void operator delete[](void* block, align_val_t) noexcept { give_back(block); }
void operator delete(void* block, size_t, align_val_t) noexcept { give_back(block); }
void operator delete[](void* block, size_t, align_val_t) noexcept { give_back(block); }
void operator delete(void* block, const nothrow_t&) noexcept { give_back(block); }
void operator delete[](void* block, const nothrow_t&) noexcept { give_back(block); }
void operator delete(void* block, align_val_t, const nothrow_t&) noexcept { give_back(block); }
void operator delete[](void* block, align_val_t, const nothrow_t&) noexcept { give_back(block); }

namespace tandem {

AllocateIn::AllocateIn(Heap& heap) {
  detail::require_new_is_replaced();
  scope_ = NewScope::begin(&heap);
}

AllocateIn::AllocateIn(std::nullptr_t) : scope_{NewScope::begin(nullptr)} {}

AllocateIn::~AllocateIn() { scope_->end(); }

}  // namespace tandem
