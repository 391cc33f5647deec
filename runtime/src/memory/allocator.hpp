#pragma once

#include "memory/extents.hpp"

#include <oneapi/tbb/spin_mutex.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <set>
#include <vector>

namespace tandem::detail {

/// A heap's allocator. Small blocks come from slabs of one size class, and large ones are extents.
/// It never touches the memory that it manages, so it works while a mirror holds the true bytes,
/// and its own work dirties no line. Thread-safe.
class Allocator {
 public:
  static constexpr std::size_t class_count = 25;

  explicit Allocator(HostRange& range);
  ~Allocator();
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;

  struct Freed {
    std::size_t bytes = 0;  ///< 0 if no live block starts there.
    bool was_lasting = false;
  };

  /// Null if the heap is full. Throws `OutOfMemory` if the host is. A lasting block is one that
  /// `keep_only_lasting` keeps.
  void* allocate(std::size_t bytes, std::size_t alignment, bool is_lasting = false);

  /// With `holds`, the block is dead but stays allocated, until `release` frees it or `revive`
  /// makes it live again.
  Freed deallocate(const void* pointer, bool holds = false);
  void release(const void* pointer);
  void revive(const void* pointer);

  /// Of a live block, or 0.
  std::size_t size_of(const void* pointer);

  /// Of the block that `allocate` would give.
  static std::size_t size_for(std::size_t bytes, std::size_t alignment);

  /// Frees every other block. The range gets back all that is free, from now on.
  void keep_only_lasting();

  /// Called before the heap takes more room. It may release blocks.
  std::function<void()> before_growing = [] {};

  /// For a fork.
  void lock();
  void unlock();
  std::vector<Run> taken_runs() const { return extents_.taken_runs(); }

  /// The largest alignment that has been asked for, or a page's.
  std::size_t most_alignment() const { return most_alignment_.load(std::memory_order_relaxed); }

  // As those of `Extents`.
  void freeze(std::optional<std::size_t> ceiling) { extents_.freeze(ceiling); }
  void thaw() { extents_.thaw(); }
  std::vector<Run> live_runs(std::size_t limit) { return extents_.live_runs(limit); }
  std::size_t used() const { return extents_.used(); }

  std::size_t allocated();

 private:
  struct Slab;

  /// Threads are spread over shards so that they seldom meet.
  struct alignas(64) Shard {
    tbb::spin_mutex mutex;  ///< A fork takes more locks than ThreadSanitizer can follow.
    std::array<std::vector<Slab*>, class_count> with_room;
    std::size_t allocated = 0;
  };

  void* allocate_small(std::size_t size_class, bool is_lasting);
  void* allocate_in(Shard& shard, std::size_t size_class, bool is_lasting, bool may_add_slab);
  void take_over_slab(Shard& shard, std::size_t size_class);
  static std::unique_lock<tbb::spin_mutex> lock_owner(const Slab& slab);
  void* allocate_large(std::size_t bytes, std::size_t alignment, bool is_lasting);
  void free_small(Slab& slab, std::size_t block);
  void free_large(std::size_t offset);
  std::size_t offset_of(const void* pointer) const;
  void note_vacancies(Slab& slab, std::size_t blocks);
  void release(Slab& slab);
  void release_empty_slabs();
  std::atomic_ref<Slab*> slab_at(std::size_t offset) const;

  HostRange& range_;
  Extents extents_;
  std::size_t table_bytes_;
  Slab**
      table_;  ///< A slab or null for each slab-sized window. Untouched pages of it cost nothing.
  std::array<Shard, 32> shards_;
  /// For each class, a bit for each shard that may have more slabs with room than the one that it
  /// is filling. Only hints, so relaxed.
  alignas(64) std::array<std::atomic<std::uint32_t>, class_count> surplus_{};
  alignas(64) std::atomic<std::size_t> large_bytes_{0};
  std::atomic<std::size_t> most_alignment_{4096};

  alignas(64) std::mutex large_mutex_;
  std::set<std::size_t> held_large_;
  std::set<std::size_t> lasting_large_;
};

}  // namespace tandem::detail
