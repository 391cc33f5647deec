#include "pointer_chase/key_feed.hpp"

#include <utility>

namespace chase {
namespace {

bool is_worth_sending(const tandem::Capabilities& device, std::size_t keys) {
  return device.is_gpu && !device.integrated && keys >= 1U << 19;
}

}  // namespace

KeyFeed::KeyFeed(const tandem::Device& device, const Numbers& keys)
    : keys_{keys},
      on_card_{device, is_worth_sending(device.capabilities(), keys.size()) ? keys.size() : 0},
      stream_{device} {}

void KeyFeed::start() {
  started_ = on_card_.size() != 0;
  const Keys from = keys_.view();
  const auto to = on_card_.view();
  // A copy engine reads such lines more slowly than a kernel does.
  stream_.for_each_async(to.size(), [=] TANDEM_KERNEL(std::size_t i) { to[i] = from[i]; });
}

Keys KeyFeed::wait() {
  if (!std::exchange(started_, false)) return keys_.view();
  stream_.wait();
  return on_card_.view();
}

}  // namespace chase
