#pragma once

#include "memory/allocator.hpp"

#include <oneapi/tbb/spin_mutex.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

namespace tandem::detail {

/// Freed blocks that must not be used again yet. A kernel may still read one; and while a heap's
/// two sides differ, the last owner's bytes may yet land on the next one's. Thread-safe.
class HeldBlocks {
 public:
  explicit HeldBlocks(Allocator& allocator) : allocator_{allocator} {}

  /// Holds nest. The end of the last releases every block.
  void begin_hold() { holds_.fetch_add(1); }
  void end_hold();

  /// A block that is freed `for_kernels` is theirs to use again at once.
  Allocator::Freed free(const void* block, bool for_kernels);
  void* reuse_for_kernel(std::size_t bytes, std::size_t alignment);

  /// The blocks so far, for the caller to `release` while it still holds.
  std::vector<const void*> take();
  void release(std::span<const void* const> blocks) {
    for (const void* block : blocks) allocator_.release(block);
  }

  /// Roughly, of those blocks.
  std::size_t bytes() const;

 private:
  struct alignas(64) Shard {
    tbb::spin_mutex mutex;
    std::vector<const void*> blocks;
    std::unordered_map<std::size_t, std::vector<const void*>> kernels_by_size;
    std::atomic<std::size_t> bytes{0};  ///< Changes under the mutex.
  };

  Allocator& allocator_;
  /// Sequentially consistent: a free that misses a hold comes before the send that follows it.
  alignas(64) std::atomic<unsigned> holds_{0};
  std::atomic<bool> any_{false};
  std::array<Shard, 16> shards_;  ///< Kernels have the first.
};

}  // namespace tandem::detail
