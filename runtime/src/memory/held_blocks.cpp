#include "memory/held_blocks.hpp"

#include <tandem/detail/platform/thread_number.hpp>

#include <cstdint>

namespace tandem::detail {

void HeldBlocks::end_hold() {
  if (holds_.fetch_sub(1) == 1) release(take());
}

Allocator::Freed HeldBlocks::free(const void* block, bool for_kernels) {
  const bool holds = holds_.load() != 0;
  const Allocator::Freed freed = allocator_.deallocate(block, holds);
  if (!holds || freed.bytes == 0) return freed;
  Shard& shard = shards_[for_kernels ? 0 : thread_number() % shards_.size()];
  std::unique_lock lock{shard.mutex};
  if (!any_.load()) any_.store(true);
  if (holds_.load() != 0) {  // Or `end_hold` may have been here already.
    (for_kernels ? shard.kernels_by_size[freed.bytes] : shard.blocks).push_back(block);
    shard.bytes.store(shard.bytes + freed.bytes, std::memory_order_relaxed);
  } else {
    lock.unlock();
    allocator_.release(block);
  }
  return freed;
}

void* HeldBlocks::reuse_for_kernel(std::size_t bytes, std::size_t alignment) {
  Shard& shard = shards_[0];
  std::unique_lock lock{shard.mutex};
  const auto same = shard.kernels_by_size.find(Allocator::size_for(bytes, alignment));
  if (same == shard.kernels_by_size.end() || same->second.empty()) return nullptr;
  const void* const block = same->second.back();
  if (reinterpret_cast<std::uintptr_t>(block) % alignment != 0) return nullptr;
  same->second.pop_back();
  shard.bytes.store(shard.bytes - same->first, std::memory_order_relaxed);
  lock.unlock();
  allocator_.revive(block);
  return const_cast<void*>(block);
}

std::vector<const void*> HeldBlocks::take() {
  std::vector<const void*> all;
  if (!any_.exchange(false)) return all;
  for (Shard& shard : shards_) {
    const std::lock_guard lock{shard.mutex};
    all.insert(all.end(), shard.blocks.begin(), shard.blocks.end());
    for (const auto& [size, blocks] : shard.kernels_by_size) {
      all.insert(all.end(), blocks.begin(), blocks.end());
    }
    shard.blocks.clear();
    shard.kernels_by_size.clear();
    shard.bytes.store(0, std::memory_order_relaxed);
  }
  return all;
}

std::size_t HeldBlocks::bytes() const {
  std::size_t sum = 0;
  for (const Shard& shard : shards_) sum += shard.bytes.load(std::memory_order_relaxed);
  return sum;
}

}  // namespace tandem::detail
