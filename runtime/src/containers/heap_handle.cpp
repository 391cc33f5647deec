#include <tandem/detail/containers/heap_handle.hpp>

#include "containers/heap_service.hpp"
#include "device/cell_pool.hpp"
#include "device/runtime.hpp"
#include "memory/region_state.hpp"
#include "platform/pages.hpp"

namespace tandem::detail {

HeapHandle::HeapHandle(Heap& heap)
    : state_{Access::state<Region>(heap)},
      own_{Access::make<View>(state_->cpu_view()), state_->companion<HeapService>().link()},
      is_phased_{heap.sharing() == Sharing::phased} {}

const Device& HeapHandle::device() const { return state_->device(); }

Sharing HeapHandle::sharing() const { return state_->sharing(); }

Memory HeapHandle::live() const { return {Access::make<View>(state_->live_view()), own_.link()}; }

Memory HeapHandle::under(const Lease& lease) const {
  const View view = lease.view();
  if (Access::state(lease) != state_) {
    throw UsageError{"cannot make a view from the lease of another heap. Lend this one"};
  }
  return {view, own_.link()};
}

Lease HeapHandle::lend(Permission permission, std::size_t spare_bytes) const {
  const auto [view, placement] = state_->begin_lease(permission, spare_bytes, false);
  return Access::make<Lease>(state_, Access::make<View>(view), placement);
}

void* HeapHandle::allocate(std::size_t bytes, std::size_t alignment) const {
  return state_->allocate(bytes, alignment);
}

void HeapHandle::free(void* block) const { state_->allocator().deallocate(block); }

void HeapHandle::reclaim() const { own_.link().service->reclaimer().collect(); }

void HeapHandle::release_when_returned(
    const std::function<void(const HeapHandle&)>& release) const noexcept {
  try {
    // The heap keeps this action, so the action must not keep the heap.
    HeapHandle unowned = *this;
    unowned.state_ = {std::shared_ptr<void>{}, state_.get()};
    own_.link().service->when_returned([release, unowned] { release(unowned); });
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the blocks go with the heap.
  }
}

Registration HeapHandle::enroll(Handler& handler) const {
  return {Access::runtime(device()), MailboxKind::runtime, handler};
}

void HeapHandle::throw_full() const {
  throw OutOfMemory{"cannot add to a container: its heap of " + describe_bytes(state_->capacity()) +
                    " holds " + describe_bytes(state_->allocator().allocated()) +
                    " and has no room for it to grow. No entry was lost. Free something, or raise "
                    "MemoryOptions::capacity"};
}

void HeapHandle::require_turn(bool writes) const {
  const std::optional<Permission> loan = state_->loan();
  if (!loan || (!writes && *loan == read_only)) return;
  throw UsageError{std::string{"the CPU cannot "} + (writes ? "change" : "read") +
                   " a container while its phased heap is lent" + (writes ? "" : " as writable") +
                   ". End the lease first, or use live sharing"};
}

FullFlag::FullFlag(const Device& device)
    : runtime_{*Access::runtime(device)},
      word_{static_cast<std::uint32_t*>(runtime_.cells().take())} {
  *word_ = 0;
}

FullFlag::~FullFlag() { runtime_.cells().give_back(word_); }

}  // namespace tandem::detail
