// The leases and snapshots of transparent memory.

#include "device/routes.hpp"
#include "device/waits.hpp"
#include "memory/transparent/transparent.hpp"

#include <string>

namespace tandem::detail {

PlacedView Transparent::begin(const LeaseRequest& request) {
  std::unique_lock lock{mutex_};
  Fence bound = bound_;
  lock.unlock();
  if (request.stream != nullptr) {
    bound.lead(*request.stream);
  } else if (!bound.passed()) {
    await_or_throw(runtime_, bound);
  }
  const bool writes = request.permission == writable;
  if (request.is_bulk_call) {
    containers_.begin_kernels(writes);  // Each of its launches sends.
  } else {
    const std::size_t used = parts_.contents.used();
    const std::size_t spare =
        writes ? std::min(request.spare_bytes, parts_.range.capacity() - used) : 0;
    parts_.range.commit({used, used + spare});
    Use use{.stream = request.stream};
    prepare(use, &request);
  }
  return place(parts_.contents.view_in_place(0, writes));
}

void Transparent::finish_lease(const LeaseRequest& request, const Fence& running) {
  const bool writes = request.permission == writable;
  if (request.is_bulk_call) return containers_.end_kernels(writes);
  --leases_[writes];
  publish();
  note_work(running, is_unmerged_);
  is_due_ |= is_unmerged_ && running.empty();
}

void Transparent::end(const LeaseRequest& request, const Fence* running) {
  const std::lock_guard lock{mutex_};
  finish_lease(request, running != nullptr ? *running : Fence{});
  catch_up(Writers::ended);
}

void Transparent::end_on(const LeaseRequest& request, StreamState& stream) {
  const std::lock_guard lock{mutex_};
  finish_lease(request, Fence{stream});
  bound_.add(Fence::marking(stream));
  has_bound_kernels_ = is_in_use_.load();
}

void Transparent::await_bound_lease() {
  if (!has_bound_kernels_ || runtime_.is_inherited()) return;
  const Uncaptured uncaptured;
  std::unique_lock lock{mutex_};
  Fence bound = bound_;
  lock.unlock();
  if (!bound.passed()) await_or_throw(runtime_, bound);
  bring_back(Writers::ended);
}

void Transparent::wait() {
  const Uncaptured uncaptured;
  require_may_wait(runtime_);
  std::unique_lock lock{mutex_};
  Departure work{runtime_, unseen_work()};
  work.add(kernels_);
  lock.unlock();
  if (!work.await(AtDeadline::give_up)) std::rethrow_exception(why_given_up(runtime_));
  bring_back(Writers::any);
}

std::unique_lock<std::mutex> Transparent::lock_at_rest(const char* action) {
  for (Waiter waiter{runtime_};; waiter.pause()) {
    if (is_leased_) {
      throw UsageError{std::string{"the CPU cannot "} + action +
                       " memory while it is lent. End the lease first"};
    }
    if (is_in_use_) wait();
    std::unique_lock lock{mutex_};
    if (!is_in_use_ && bystanders_.passed() && !containers_.has_kernels()) return lock;
  }
}

void Transparent::begin_snapshot() {
  const auto lock = lock_at_rest("take a snapshot of");
  is_snapshotted_ = true;
}

std::optional<PlacedView> Transparent::send_snapshot(const LentBytes& lent,
                                                     Transfer& /*transfer*/) {
  const std::lock_guard lock{mutex_};
  Window& window = *parts_.window;
  if (window.try_to_set_in_place(false)) reconciler_->drop();
  if (window.is_in_place() || window.mirrored_bytes() < lent.top()) return std::nullopt;
  window.protect(Protection::read);  // So that a bare pointer beside the view reads the same.
  reconciler_->send({.takes_marks = true});
  reconciler_->await_sent();
  const std::byte* const mirror = reconciler_->whole_mirror();
  if (mirror == nullptr) return window.protect(Protection::none), std::nullopt;
  ViewState view = lent.view;
  view.bytes = lent.top();
  view.offset = reinterpret_cast<std::uintptr_t>(mirror) - view.begin;
  view.link = device_link(runtime_);
  return PlacedView{view, Placement::mirror};
}

void Transparent::forget() {
  const std::lock_guard lock{mutex_};
  reconciler_->forget();
}

void Transparent::end_snapshot(const Fence& readers) {
  const std::lock_guard lock{mutex_};
  bystanders_.add(readers);
  is_snapshotted_ = false;
}

void Transparent::release_mirror() {
  const auto lock = lock_at_rest("release the mirror of");
  if (!reconciler_) return;
  reconciler_->drop();
  Window::release_mirror(parts_.window);
}

}  // namespace tandem::detail
