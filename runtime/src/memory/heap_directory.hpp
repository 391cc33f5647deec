#pragma once

// Which heap holds an address, for `delete`. No two heaps share a huge page's addresses, and none
// shares them with `malloc`, so this is a table of two levels that needs no lock.

#include "platform/pages.hpp"

#include <array>
#include <atomic>
#include <cstdint>

namespace tandem::detail {

class RegionState;

class HeapDirectory {
 public:
  // Whoever deletes a block has seen its allocation, which follows the entry.
  static RegionState* find(const void* address) noexcept {
    const std::uintptr_t page = reinterpret_cast<std::uintptr_t>(address) / huge_page_bytes;
    const Leaf* const leaf = leaves[page / fan_out % leaves.size()].load(std::memory_order_acquire);
    return leaf != nullptr ? (*leaf)[page % fan_out].load(std::memory_order_relaxed) : nullptr;
  }

  /// Gives `heap`, which may be null, the huge pages that a range touches.
  static void assign(const std::byte* first, const std::byte* last, RegionState* heap) {
    const std::uintptr_t end = round_up(reinterpret_cast<std::uintptr_t>(last), huge_page_bytes);
    for (std::uintptr_t page = reinterpret_cast<std::uintptr_t>(first) / huge_page_bytes;
         page < end / huge_page_bytes; ++page) {
      std::atomic<Leaf*>& leaf = leaves[page / fan_out % leaves.size()];
      if (Leaf* none = nullptr; leaf.load(std::memory_order_acquire) == nullptr) {
        auto* const made = new Leaf{};
        if (!leaf.compare_exchange_strong(none, made, std::memory_order_acq_rel)) delete made;
      }
      (*leaf.load(std::memory_order_acquire))[page % fan_out].store(heap,
                                                                    std::memory_order_relaxed);
    }
  }

 private:
  static constexpr std::size_t fan_out = 1 << 13;
  using Leaf = std::array<std::atomic<RegionState*>, fan_out>;

  static inline constinit std::array<std::atomic<Leaf*>, 2 * fan_out> leaves{};  ///< For 48 bits.
};

}  // namespace tandem::detail
