#include "memory/transfer.hpp"

#include "device/runtime.hpp"
#include "device/waits.hpp"

namespace tandem::detail {

Transfer::~Transfer() {
  if (own_) StreamPool::disown(**own_);
}

StreamState& Transfer::stream() {
  if (bound_ != nullptr) return *bound_;
  return own_ ? **own_ : *own_.emplace(runtime_);
}

void Transfer::copy(void* to, const void* from, std::size_t bytes) {
  if (bytes != 0) stream().copy(to, from, bytes);
}

Fence Transfer::fence() {
  if (bound_ != nullptr) return Fence::marking(*bound_);
  return own_ ? Fence{**own_} : Fence{};
}

bool Transfer::await() {
  if (!own_) return true;
  Fence queued = fence();
  if (!detail::await(runtime_, queued)) return false;
  if (const std::exception_ptr error = (*own_)->timeline().take_driver_error()) {
    std::rethrow_exception(error);
  }
  runtime_.frees().collect();
  return true;
}

void Transfer::wait() {
  if (!await()) std::rethrow_exception(why_given_up(runtime_));
}

void Transfer::outlast() {
  while (!await()) {
  }
}

}  // namespace tandem::detail
