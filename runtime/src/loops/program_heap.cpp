#include "loops/program_heap.hpp"

#include <tandem/detail/platform/uncaptured.hpp>

#include "loops/altered_pages.hpp"
#include "loops/block_cache.hpp"
#include "loops/store_marks.hpp"
#include "platform/pages.hpp"

#include <oneapi/tbb/scalable_allocator.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

constinit tandem::detail::loops::HeapLayout tandem_heap_layout{tandem::detail::loops::no_heap, 0,
                                                               0};

namespace tandem::detail::loops::heap {
namespace {

static_assert(marked_line_bytes == line_bytes && marked_group_bytes == group_bytes);

struct Allocators {
  AlteredPages altered;
  Pieces pieces;
  LargeBlocks large{pieces};
  /// oneTBB is a dependency already, and its pool takes the pages that it is given.
  rml::MemoryPool* small = nullptr;
  pthread_key_t cache_key{};
};

constinit Allocators* allocators = nullptr;
constinit thread_local BlockCache* own_cache = nullptr;

/// The blocks that begin within so many aligned bytes have one size, and the table has its bin, or
/// 0. Asking oneTBB would take longer than all the rest of `free`.
constexpr std::size_t binned_bytes = 16 << 10;
constinit std::uint8_t* bin_table = nullptr;  // An array would count against `ulimit -d` at once.

/// Relaxed: it is set before a block is handed out.
std::atomic_ref<std::uint8_t> bin_at(const void* block) {
  return std::atomic_ref{bin_table[offset_of(block) / binned_bytes]};
}

std::byte* unwatched(const void* block) { return second() + offset_of(block); }

[[gnu::noinline]] void free_uncached(void* block) {
  if (allocators->pieces.is_closed()) return;
  if (LargeBlocks::bytes_of(unwatched(block)) != 0) return allocators->large.free(unwatched(block));
  rml::pool_free(allocators->small, unwatched(block));
}

/// False if it must not be used again. In a child, a replaced page's second mapping is the
/// parent's.
[[gnu::noinline]] bool restore_pages(void* block) {
  const Run bytes{offset_of(block), offset_of(block) + usable_bytes(block)};
  return bytes.size() < marked_group_bytes ||
         (!allocators->pieces.is_closed() && altered_pages().restore(bytes));
}

void end_cache(void* cache) {
  own_cache = nullptr;
  static_cast<BlockCache*>(cache)->drain(free_uncached);
  std::free(cache);
}

/// `allocate` gives an address in the second mapping, or null.
template <class Allocate>
[[gnu::noinline]] void* allocate_uncached(std::uint8_t bin, Allocate allocate) {
  if (!is_on() || allocators->pieces.is_closed()) return nullptr;
  if (own_cache == nullptr) {
    // Not by `new`, which may be the program's own, and lead back here.
    if (void* const room = std::malloc(sizeof(BlockCache))) {
      own_cache = new (room) BlockCache;
      pthread_setspecific(allocators->cache_key, own_cache);
    }
  }
  void* const block = allocate();
  if (block == nullptr) return nullptr;
  void* const pointer = first() + (static_cast<std::byte*>(block) - second());
  if (bin_at(pointer).load(std::memory_order_relaxed) != bin)
    bin_at(pointer).store(bin, std::memory_order_relaxed);
  return pointer;
}

template <class Allocate>
void* allocate_for(std::uint8_t bin, Allocate allocate) {
  void* const kept = own_cache != nullptr ? own_cache->take(bin) : nullptr;
  return kept != nullptr ? kept : allocate_uncached(bin, allocate);
}

}  // namespace

void start() noexcept {
  const Uncaptured uncaptured;
  constexpr std::size_t after_first = page_states_offset + heap_capacity / group_bytes;
  // The lanes' stacks have addresses that lead nowhere on the CPU, just below the heap.
  std::byte* const stacks = reserve_pages(stacks_capacity + heap_capacity + after_first);
  if (stacks == nullptr) return;
  const auto base = reinterpret_cast<std::uintptr_t>(stacks) + stacks_capacity;
  bin_table = static_cast<std::uint8_t*>(std::calloc(heap_capacity / binned_bytes, 1));
  if (bin_table == nullptr) return;
  allocators = new (std::nothrow) Allocators;
  const rml::MemPoolPolicy policy{[](std::intptr_t, std::size_t& bytes) -> void* {
                                    bytes = round_up(bytes, piece_bytes);
                                    return allocators->pieces.take(bytes);
                                  },
                                  [](std::intptr_t, void* run, std::size_t bytes) {
                                    allocators->pieces.give_back(static_cast<std::byte*>(run),
                                                                 bytes);
                                    return 0;
                                  },
                                  piece_bytes};
  if (allocators == nullptr ||
      rml::pool_create_v1(0, &policy, &allocators->small) != rml::POOL_OK ||
      pthread_key_create(&allocators->cache_key, end_cache) != 0) {
    return;
  }
  tandem_heap_layout = {base, base + heap_capacity, heap_capacity};
  add_fork_party(allocators->altered);
  add_fork_party(allocators->pieces);
}

AlteredPages& altered_pages() { return allocators->altered; }

void* allocate(std::size_t bytes, std::size_t alignment) noexcept {
  if (alignment > quad_bytes) [[unlikely]] {
    if (bytes > heap_capacity || alignment > piece_bytes) return nullptr;
    bytes = round_up(std::max<std::size_t>(bytes, 1), alignment);
    if (bytes <= LargeBlocks::smaller_bytes) {
      return allocate_uncached(
          0, [=] { return rml::pool_aligned_malloc(allocators->small, bytes, alignment); });
    }
  }
  if (bytes <= LargeBlocks::smaller_bytes) [[likely]] {
    const std::uint8_t bin = BlockCache::bin_for_small(bytes);
    return allocate_for(
        bin, [=] { return rml::pool_malloc(allocators->small, bin * BlockCache::unit); });
  }
  if (bytes > heap_capacity) return nullptr;
  const unsigned size_class = LargeBlocks::class_for(bytes);
  return allocate_for(BlockCache::bin_for_large(size_class),
                      [=] { return allocators->large.allocate(size_class); });
}

void free(void* block) noexcept {
  if (is_any_page_altered() && !restore_pages(block)) return;
  if (own_cache == nullptr ||
      !own_cache->keep(block, bin_at(block).load(std::memory_order_relaxed)))
    free_uncached(block);
}

std::size_t usable_bytes(void* block) noexcept {
  const std::size_t large = LargeBlocks::bytes_of(unwatched(block));
  return large != 0 ? large : rml::pool_msize(allocators->small, unwatched(block));
}

void clear_bytes(void* start, std::size_t bytes) noexcept {
  std::memset(unwatched(start), 0, bytes);
  tandem_mark_range(start, bytes);
}

void clear_pages(void* pages, std::size_t bytes) noexcept {
  const Run all{offset_of(pages), offset_of(pages) + bytes};
  if (!altered_pages().is_any_in(all) && allocators->pieces.discard(unwatched(pages), bytes))
    return;
  const Uncaptured uncaptured;
  for (const Run run : difference_of({all}, altered_pages().replaced()))
    clear_bytes(first() + run.first, run.size());
}

std::size_t piece_count() { return is_on() ? allocators->pieces.count() : 0; }

std::size_t bytes_in_use() { return is_on() ? allocators->pieces.taken_bytes() : 0; }

RunSet in_use(const RunSet& pieces) {
  RunSet set;
  for (const Run piece : cut_up(pieces, 1)) {
    if (allocators->pieces.is_taken(piece.first)) append(set, piece);
  }
  return set;
}

void hold(Run pieces) { allocators->pieces.hold(pieces, true); }
void let_go(Run pieces) { allocators->pieces.hold(pieces, false); }

void on_held_piece_unused(void (*notice)() noexcept) {
  if (is_on()) allocators->pieces.set_notice(notice);
}

}  // namespace tandem::detail::loops::heap
