#pragma once

#include <tandem/detail/containers/heap_link.hpp>
#include <tandem/detail/handler.hpp>

#include "containers/reclaimer.hpp"
#include "memory/region_state.hpp"

#include <atomic>

namespace tandem::detail {

/// Runs the errands of one heap, for kernels and for containers. The allocator's records are
/// outside the heap, so this works whoever's turn it is.
class HeapService final : public Handler {
 public:
  explicit HeapService(RegionState& heap);
  ~HeapService() override;
  HeapService(const HeapService&) = delete;
  HeapService& operator=(const HeapService&) = delete;

  HeapLink link();
  Reclaimer& reclaimer() { return reclaimer_; }
  RegionState& heap() { return heap_; }

  /// Throws `UsageError` for a block that is not the heap's.
  Errand::Blocks perform(const Errand& errand);

  /// A bulk call's snapshot did not fit on the device, so later calls take none. Only advice.
  std::atomic<bool> device_lacks_room{false};

 private:
  void serve(std::span<Message> messages) override;
  Errand::Blocks allocate(const Errand& errand);
  void* try_allocate(std::size_t bytes, std::size_t alignment);
  void free(const void* block);
  void retire(const Errand& errand);
  void collect_on_return();

  RegionState& heap_;
  Reclaimer reclaimer_;
  std::atomic<bool> collects_on_return_{false};  ///< Only spares repeats, so relaxed.
  Registration registration_;                    // Last, so that no call outlives the rest.
};

}  // namespace tandem::detail
