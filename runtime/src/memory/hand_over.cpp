// What happens to a region's bytes when a lease begins and ends.

#include <tandem/detail/access.hpp>

#include "backends/profiler_range.hpp"
#include "device/routes.hpp"
#include "device/runtime.hpp"
#include "memory/region_state.hpp"
#include "platform/pages.hpp"

namespace tandem::detail {

RegionState::Terms RegionState::begin_lease(Permission permission, std::size_t spare_bytes,
                                            bool in_place) {
  if (permission == writable && read_only_) {
    throw UsageError{"cannot lend as writable memory that was adopted as const"};
  }
  if (sharing() == Sharing::live) {
    return {view_in_place(capacity(), permission == writable), placement_};
  }
  const std::lock_guard lock{lease_mutex_};
  if (leases_ == 0) {
    const std::size_t bytes = used() + std::min(spare_bytes, capacity() - used());
    range_.commit(bytes);
    const bool skips_mirror = in_place && mirror_ && range_.reachable();
    terms_ = skips_mirror ? Terms{view_in_place(bytes, false), Placement::fine}
                          : hand_over(permission, bytes);
    if (allocator_) allocator_->set_ceiling(bytes);
    permission_.store(permission, std::memory_order_relaxed);
    lent_.store(true, std::memory_order_release);  // Pairs with `loan`.
  } else if (permission == writable || terms_.view.writable) {
    throw UsageError{
        "cannot lend memory that is lent already, unless both leases are read-only. End the first"};
  }
  ++leases_;
  return terms_;
}

void RegionState::end_lease() {
  std::exception_ptr error;
  try {
    Access::runtime(device_)->wait_for_user_streams();
  } catch (...) {
    error = std::current_exception();
  }
  if (sharing() == Sharing::phased) {
    const std::lock_guard lock{lease_mutex_};
    if (--leases_ == 0) {
      if (allocator_) allocator_->set_ceiling(capacity());
      // The CPU's turn begins only once the bytes are back.
      try {
        take_back();
      } catch (...) {
        error = std::current_exception();
      }
      lent_.store(false, std::memory_order_release);
      if (companion_) companion_->lease_ended();
    }
  }
  if (error) std::rethrow_exception(error);
}

RegionState::Terms RegionState::hand_over(Permission permission, std::size_t bytes) {
  const ProfilerRange range{"tandem: hand over"};
  const ViewState view = view_in_place(bytes, permission == writable);
  if (placement_ == Placement::managed && bytes != 0) {
    Access::runtime(device_)->backend().advise_read_mostly(range_.begin(), bytes, !view.writable);
    prefetch(bytes, true);
  }
  if (placement_ == Placement::coarse) Access::runtime(device_)->synchronise_caches();
  if (!mirror_) return {view, placement_};
  if (mirror_->make_room(bytes, options_.device_budget)) return hand_over_mirror(view);
  if (options_.placement == Placement::automatic && range_.reachable()) {
    return {view, Placement::fine};
  }
  throw OutOfMemory{
      "cannot mirror " + describe_bytes(bytes) + ": the device has " +
      describe_bytes(device_.free_memory()) + " free" +
      (options_.device_budget < device_.capabilities().device_memory
           ? ", and the budget is " + describe_bytes(options_.device_budget)
           : "") +
      (range_.reachable()
           ? ". With the automatic placement, kernels work in place instead"
           : ". It cannot be pinned for use in place either; adopt a part at a time")};
}

RegionState::Terms RegionState::hand_over_mirror(ViewState view) {
  try {
    mirror_->send(view.bytes);
    if (const std::byte* unmarked =
            options_.check ? mirror_->first_difference(view.bytes) : nullptr) {
      throw CheckError{"the CPU wrote to " + describe_address(unmarked) +
                       " without marking it. With track_writes, write through edit()"};
    }
  } catch (...) {
    mirror_->release();  // The next lease sends everything, so nothing is lost.
    throw;
  }
  view.offset = mirror_->offset();
  view.marks = mirror_->device_marks();
  view.link = device_link(device_);
  if (view.writable && guards_host_range()) protect_pages(range_.begin(), view.bytes, false);
  return {view, Placement::mirror};
}

void RegionState::take_back() {
  const ProfilerRange range{"tandem: take back"};
  if (terms_.placement == Placement::managed && terms_.view.writable && terms_.view.bytes != 0) {
    prefetch(terms_.view.bytes, false);
  }
  if (placement_ == Placement::coarse) Access::runtime(device_)->synchronise_caches();
  if (terms_.placement != Placement::mirror) return;
  try {
    take_back_mirror();
  } catch (...) {
    mirror_->release();
    throw;
  }
}

void RegionState::take_back_mirror() {
  const ViewState& view = terms_.view;
  if (view.writable) {
    if (guards_host_range()) protect_pages(range_.begin(), view.bytes, true);
    mirror_->receive(view.bytes);
  }
  const std::byte* unmarked = options_.check ? mirror_->first_difference(view.bytes) : nullptr;
  if (unmarked == nullptr) return;
  if (!view.writable) {
    throw CheckError{describe_address(unmarked) +
                     " was written under a read-only lease. End the lease before the CPU writes, "
                     "and lend as writable for a kernel to"};
  }
  mirror_->receive(view.bytes, true);
  throw CheckError{describe_address(unmarked) +
                   " was written without being marked. Under a writable lease the CPU keeps off, "
                   "and kernels write through the view's edit() or atomic()"};
}

void RegionState::prefetch(std::size_t bytes, bool to_device) {
  Stream stream = Access::own_stream(device_);
  Access::runtime(device_)->enqueue(*Access::state(stream), [&](BackendStream& backend) {
    backend.prefetch(range_.begin(), bytes, to_device);
  });
  stream.wait();
}

// Simulated kernels obey page protection, so there a pointer followed without the view can fail.
bool RegionState::guards_host_range() const {
  const Capabilities& capabilities = device_.capabilities();
  return options_.check && !capabilities.is_gpu && !capabilities.integrated;
}

}  // namespace tandem::detail
