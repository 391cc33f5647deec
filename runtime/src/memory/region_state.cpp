#include "memory/region_state.hpp"

#include <tandem/detail/access.hpp>

#include "device/routes.hpp"
#include "device/runtime.hpp"
#include "platform/pages.hpp"

#include <bit>

namespace tandem::detail {
namespace {

Placement placement_for_adopted(const Device& device, const MemoryOptions& options) {
  const Placement chosen = choose_placement(device.capabilities(), options).placement;
  if (chosen != Placement::coarse && chosen != Placement::managed) return chosen;
  if (options.placement == Placement::automatic) return Placement::fine;
  throw PlacementError{"cannot give adopted memory the " + std::string{name(chosen)} +
                       " placement, which only the driver can allocate. Use a Heap"};
}

}  // namespace

RegionState::RegionState(const Device& device, const MemoryOptions& options)
    : device_{device},
      options_{options},
      placement_{choose_placement(device.capabilities(), options).placement},
      range_{*Access::runtime(device), placement_, options.capacity},
      // System scope does not reach coarse-grained memory, which is only ever the device's or ours.
      link_{placement_ == Placement::coarse ? device_link(device) : live_link(device)},
      allocator_{range_} {
  if (placement_ == Placement::mirror) mirror_.emplace(device, range_, options.track_writes);
}

RegionState::RegionState(const Device& device, const MemoryOptions& options,
                         std::span<std::byte> memory, bool read_only)
    : device_{device},
      options_{options},
      placement_{placement_for_adopted(device, options)},
      read_only_{read_only},
      range_{*Access::runtime(device), placement_, memory, read_only},
      link_{live_link(device)} {
  if (sharing() == Sharing::live && range_.device_offset() != 0) {
    throw PlacementError{"cannot adopt " + describe_address(memory.data()) +
                         " as live memory: the device sees it at another address, so bare pointers "
                         "would not work. Adopt it as phased, or use a Heap"};
  }
  if (placement_ == Placement::mirror) mirror_.emplace(device, range_, options.track_writes);
}

MemoryStatistics RegionState::statistics() {
  MemoryStatistics statistics{.allocated = allocator_ ? allocator_->allocated() : used(),
                              .used = used(),
                              .capacity = capacity()};
  if (mirror_) {
    const std::lock_guard lock{lease_mutex_};
    statistics.mirror = mirror_->device_bytes();
    statistics.tracking = mirror_->tracking_bytes();
    statistics.sent = mirror_->bytes_sent();
    statistics.received = mirror_->bytes_received();
  }
  return statistics;
}

ViewState RegionState::view_in_place(std::size_t bytes, bool may_write) const {
  return {.offset = range_.device_offset(),
          .begin = reinterpret_cast<std::uintptr_t>(range_.begin()),
          .bytes = bytes,
          .link = link_,
          .checked = options_.check,
          .writable = may_write && !read_only_,
          .leased = sharing() == Sharing::phased};
}

ViewState RegionState::live_view() const {
  if (sharing() == Sharing::live) return view_in_place(capacity(), true);
  throw UsageError{"phased memory has a view only under a lease. Use lend(), and the lease's view"};
}

ViewState RegionState::cpu_view() const {
  ViewState view = view_in_place(capacity(), true);
  view.leased = false;
  return view;
}

void RegionState::release_mirror() {
  const std::lock_guard lock{lease_mutex_};
  require_cpu_turn("release the mirror of");
  if (mirror_) mirror_->release();
}

void* RegionState::allocate(std::size_t bytes, std::size_t alignment) {
  require_cpu_turn("allocate in");
  if (!std::has_single_bit(alignment)) throw UsageError{"an alignment must be a power of two"};
  void* block = allocator_->allocate(bytes, alignment);
  if (block == nullptr) {
    throw OutOfMemory{"cannot allocate " + describe_bytes(bytes) + " in a heap of " +
                      describe_bytes(capacity()) + " that holds " +
                      describe_bytes(allocator_->allocated()) +
                      ". Free something, or raise MemoryOptions::capacity"};
  }
  // Its constructor writes without `edit`.
  if (mirror_) mirror_->mark(offset_of(block), bytes);
  return block;
}

void RegionState::deallocate(const void* pointer) {
  require_cpu_turn("free in");
  const std::size_t bytes = allocator_->deallocate(pointer);
  if (bytes == 0) {
    throw UsageError{"cannot free " + describe_address(pointer) +
                     ": it is not a live block of this heap. Look for a second free"};
  }
  // Nothing reads what a destructor wrote, but the check mode would report it.
  if (mirror_ && options_.check) mirror_->mark(offset_of(pointer), bytes);
}

void RegionState::refuse_while_lent(const char* action) {
  throw UsageError{std::string{"the CPU cannot "} + action +
                   " phased memory while it is lent. End the lease first, or use live sharing"};
}

}  // namespace tandem::detail
