#pragma once

#include <tandem/region.hpp>

#include "memory/allocator.hpp"
#include "memory/host_range.hpp"
#include "memory/mirror.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

namespace tandem::detail {

/// What a higher layer keeps with a heap, for as long as that lives.
class HeapCompanion {
 public:
  virtual ~HeapCompanion() = default;
  virtual void lease_ended() = 0;
};

/// What a heap or region shares with its leases: its memory, and whose turn it is.
class RegionState {
 public:
  /// A heap's.
  RegionState(const Device& device, const MemoryOptions& options);

  /// Adopts `memory`.
  RegionState(const Device& device, const MemoryOptions& options, std::span<std::byte> memory,
              bool read_only);

  const Device& device() const { return device_; }
  Sharing sharing() const { return options_.sharing; }
  Placement placement() const { return placement_; }
  MemoryStatistics statistics();

  /// Where `pointer` is in the range: `capacity()` or more if it is outside.
  std::size_t offset_of(const void* pointer) const {
    return reinterpret_cast<std::uintptr_t>(pointer) -
           reinterpret_cast<std::uintptr_t>(range_.begin());
  }
  std::size_t capacity() const { return range_.capacity(); }

  struct Terms {
    ViewState view;
    Placement placement;
  };
  Terms begin_lease(Permission permission, std::size_t spare_bytes, bool in_place);
  void end_lease();

  /// How phased memory is lent just now, if it is.
  std::optional<Permission> loan() const {
    if (!lent_.load(std::memory_order_acquire)) return std::nullopt;
    return permission_.load(std::memory_order_relaxed);
  }

  ViewState live_view() const;

  /// For CPU threads, in either sharing. They must keep to their turn by themselves.
  ViewState cpu_view() const;

  void release_mirror();

  void mark(const void* pointer, std::size_t bytes) {
    require_cpu_turn("edit");
    if (options_.check && bytes != 0 && offset_of(pointer) >= capacity()) {
      throw_fault(Fault::outside, reinterpret_cast<std::uintptr_t>(pointer));
    }
    mark_in_any_turn(pointer, bytes);
  }
  void mark_in_any_turn(const void* pointer, std::size_t bytes) {
    if (mirror_) mirror_->mark(offset_of(pointer), bytes);
  }

  void prefetch_edit(const void* pointer) const {
    prefetch_to_write(pointer);
    if (mirror_) mirror_->prefetch_mark(offset_of(pointer));
  }

  void reserve(std::size_t bytes) { range_.commit(std::min(bytes, capacity())); }
  void* allocate(std::size_t bytes, std::size_t alignment);
  void deallocate(const void* pointer);

  /// For requests from kernels, which alone may allocate under a lease. The lease keeps new blocks
  /// within its view.
  Allocator& allocator() { return *allocator_; }

  /// A heap has one companion, which is made at first use.
  template <class Companion>
  Companion& companion() {
    const std::lock_guard lock{lease_mutex_};
    if (!companion_) companion_ = std::make_unique<Companion>(*this);
    return static_cast<Companion&>(*companion_);
  }

 private:
  void require_cpu_turn(const char* action) const {
    if (lent_.load(std::memory_order_relaxed)) refuse_while_lent(action);
  }
  [[noreturn]] static void refuse_while_lent(const char* action);

  std::size_t used() const { return allocator_ ? allocator_->used() : capacity(); }
  ViewState view_in_place(std::size_t bytes, bool may_write) const;
  Terms hand_over(Permission permission, std::size_t bytes);
  Terms hand_over_mirror(ViewState view);
  void take_back();
  void take_back_mirror();
  void prefetch(std::size_t bytes, bool to_device);
  bool guards_host_range() const;

  Device device_;
  MemoryOptions options_;
  Placement placement_;
  bool read_only_ = false;
  HostRange range_;
  Link link_;  ///< For use in place.
  std::optional<Allocator> allocator_;
  std::optional<Mirror> mirror_;

  std::mutex lease_mutex_;
  unsigned leases_ = 0;
  Terms terms_{};
  std::atomic<bool> lent_{false};
  std::atomic<Permission> permission_{read_only};

  std::unique_ptr<HeapCompanion> companion_;  ///< Guarded by `lease_mutex_`.
};

}  // namespace tandem::detail
