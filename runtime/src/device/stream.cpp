#include <tandem/stream.hpp>

#include <tandem/detail/access.hpp>
#include <tandem/error.hpp>

#include "device/mailbox.hpp"
#include "device/runtime.hpp"

#include <utility>

namespace tandem {

Stream::Stream(std::shared_ptr<detail::Runtime> runtime, detail::StreamUse use, void* native)
    : runtime_{std::move(runtime)}, state_{runtime_->streams().take(use, native)} {}

Stream::Stream(const Device& device)
    : Stream{detail::Access::runtime(device), detail::StreamUse::user} {}

Stream::Stream(const Device& device, void* native)
    : Stream{detail::Access::runtime(device), detail::StreamUse::foreign, native} {}

Stream::Stream(Stream&& other) noexcept = default;

Stream& Stream::operator=(Stream&& other) noexcept {
  Stream taken{std::move(other)};
  std::swap(runtime_, taken.runtime_);
  std::swap(state_, taken.state_);
  return *this;
}

Stream::~Stream() {
  if (state_ && !runtime_->is_inherited()) runtime_->streams().give_back(*state_);
}

detail::StreamState& Stream::state() const {
  if (!state_) detail::throw_moved_from();
  return *state_;
}

const Capabilities& Stream::capabilities() const { return state().capabilities(); }

void Stream::submit(const detail::Launch& launch) {
  state().runtime().lender().launch(*state_, launch.body, [&] { state_->submit(launch); });
}

void Stream::native_async(const std::function<void(void*)>& enqueue) {
  state().runtime().lender().launch_native(*state_, [&] { state_->with_native(enqueue); });
}

void Stream::copy_async(void* to, const void* from, std::size_t bytes) {
  state().runtime().lender().copy(*state_, to, from, bytes);
}

void Stream::fill_async(void* to, std::byte value, std::size_t bytes) {
  state().runtime().lender().fill(*state_, to, value, bytes);
}

bool Stream::done() const {
  state().runtime().require_own_process();
  if (!state_->timeline().idle()) return false;
  try {
    if (!detail::Mailbox::in_user_callback()) runtime_->lender().bring_back(detail::Writers::ended);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): `wait` tries again, and throws.
  }
  return true;
}

void Stream::wait() {
  state().wait();
  if (state_->use() == detail::StreamUse::resident) return;
  if (const auto error = runtime_->failures().claim()) std::rethrow_exception(error);
}

}  // namespace tandem
