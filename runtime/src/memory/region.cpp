// The public faces of a RegionState: Region, Heap and Lease.

#include <tandem/detail/access.hpp>
#include <tandem/heap.hpp>

#include "memory/region_state.hpp"

#include <exception>
#include <utility>

namespace tandem {
namespace {

Lease lend_state(const std::shared_ptr<detail::RegionState>& state, Permission permission,
                 std::size_t spare_bytes, bool in_place = false) {
  const auto [view, placement] = state->begin_lease(permission, spare_bytes, in_place);
  return detail::Access::make<Lease>(state, detail::Access::make<View>(view), placement);
}

}  // namespace

Region::Region(const Device& device, std::span<std::byte> memory, const MemoryOptions& options)
    : state_{std::make_shared<detail::RegionState>(device, options, memory, false)} {}

Region::Region(const Device& device, std::span<const std::byte> memory,
               const MemoryOptions& options)
    : state_{std::make_shared<detail::RegionState>(
          device, options, std::span{const_cast<std::byte*>(memory.data()), memory.size()}, true)} {
}

Lease Region::lend(Permission permission) { return lend_state(state_, permission, 0); }

Lease Region::lend_in_place() { return lend_state(state_, read_only, 0, true); }

View Region::view() const { return detail::Access::make<View>(state_->live_view()); }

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
    : Region{std::make_shared<detail::RegionState>(device, options)} {}

Lease Heap::lend(Permission permission, std::size_t spare_bytes) {
  return lend_state(detail::Access::state<Region>(*this), permission, spare_bytes);
}

void Heap::reserve(std::size_t bytes) { detail::Access::state<Region>(*this)->reserve(bytes); }

void* Heap::do_allocate(std::size_t bytes, std::size_t alignment) {
  return detail::Access::state<Region>(*this)->allocate(bytes, alignment);
}

void Heap::do_deallocate(void* pointer, std::size_t, std::size_t) {
  detail::Access::state<Region>(*this)->deallocate(pointer);
}

Lease::Lease(std::shared_ptr<detail::RegionState> state, const View& view, Placement placement)
    : state_{std::move(state)},
      view_{view},
      placement_{placement},
      exceptions_at_start_{std::uncaught_exceptions()} {}

Lease::~Lease() noexcept(false) {
  const bool unwinding = std::uncaught_exceptions() > exceptions_at_start_;
  try {
    end();
  } catch (...) {
    if (!unwinding) throw;
  }
}

View Lease::view() const& {
  if (!state_) throw UsageError{"the lease has ended, and its view with it. Lend again"};
  return view_;
}

void Lease::end() {
  if (const auto state = std::exchange(state_, nullptr)) state->end_lease();
}

}  // namespace tandem
