// The public faces of a RegionState: Region and Heap.

#include <tandem/detail/access.hpp>
#include <tandem/heap.hpp>

#include "device/runtime.hpp"
#include "memory/lease_state.hpp"
#include "memory/snapshot/snapshot_state.hpp"

namespace tandem {

Region::Region(const Device& device, std::span<std::byte> memory, const MemoryOptions& options)
    : state_{detail::RegionState::adopt(device, options, memory, false)} {}

Region::Region(const Device& device, std::span<const std::byte> memory,
               const MemoryOptions& options)
    : state_{detail::RegionState::adopt(
          device, options, std::span{const_cast<std::byte*>(memory.data()), memory.size()}, true)} {
}

Lease Region::lend(Permission permission, const LeaseOptions& options) {
  return detail::LeaseState::begin(state_, permission, options);
}

Snapshot Region::snapshot() {
  return detail::SnapshotState::begin(state_, nullptr, detail::Borrowers::Kind::users).value();
}

Snapshot Region::snapshot(Stream& stream) {
  return detail::SnapshotState::begin(state_, &stream, detail::Borrowers::Kind::users).value();
}

Section Region::writing() { return state_->writing(); }

void Region::wait() {
  if (detail::Lending* const lending = state_->lending()) lending->wait();
}

View Region::view() const { return detail::Access::make<View>(state_->view_without_lease()); }

void Region::prefetch_edit(const void* pointer) const { state_->prefetch_edit(pointer); }

void Region::release_mirror() { state_->release_mirror(); }

bool Region::contains(const void* pointer) const {
  return state_->offset_of(pointer) < state_->capacity();
}

const Device& Region::device() const { return state_->device(); }

Sharing Region::sharing() const { return state_->sharing(); }

Placement Region::placement() const { return state_->placement(); }

MemoryStatistics Region::statistics() const { return state_->statistics(); }

void Region::mark(const void* pointer, std::size_t bytes) { state_->mark(pointer, bytes); }

Heap::Heap(const Device& device, const MemoryOptions& options)
    : Region{detail::RegionState::make_heap(device, options)} {
  // Its std::pmr containers point here, which is no stray pointer.
  const detail::Uncaptured uncaptured;
  detail::Access::runtime(device)->known_memory().add(this, sizeof *this);
}

Heap::~Heap() {
  detail::Runtime& runtime = detail::Access::state<Region>(*this)->runtime();
  if (!runtime.is_inherited()) runtime.known_memory().remove(this);
}

void Heap::reserve(std::size_t bytes) { detail::Access::state<Region>(*this)->reserve(bytes); }

void* Heap::do_allocate(std::size_t bytes, std::size_t alignment) {
  return detail::Access::state<Region>(*this)->allocate(bytes, alignment);
}

void Heap::do_deallocate(void* pointer, std::size_t, std::size_t) {
  detail::Access::state<Region>(*this)->deallocate(pointer);
}

}  // namespace tandem
