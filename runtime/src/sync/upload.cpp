#include <tandem/upload.hpp>

#include <tandem/detail/access.hpp>
#include <tandem/error.hpp>

#include "device/runtime.hpp"

#include <string>

namespace tandem::detail {
namespace {

struct UploadWord {
  std::uint64_t* to;
  const std::uint64_t* from;

  TANDEM_KERNEL void operator()(std::size_t i) const { to[i] = from[i]; }
};

}  // namespace

void EarlierWork::note(const Device& device) {
  const Uncaptured uncaptured;
  if (!fence_) fence_ = std::make_shared<Fence>();
  *fence_ = Access::runtime(device)->streams().fence();
}

bool EarlierWork::has_ended() {
  const Uncaptured uncaptured;
  return !fence_ || fence_->passed();
}

void require_upload_size(std::size_t size, std::size_t expected) {
  if (size == expected) return;
  const Uncaptured uncaptured;
  throw UsageError{"cannot upload " + std::to_string(size) + " elements: this Upload is for " +
                   std::to_string(expected) + ". Make one of the array's size"};
}

void upload_async(Stream& stream, void* to, const void* from, std::size_t bytes, Carrier carrier) {
  const std::size_t words = carrier == Carrier::kernel ? bytes / sizeof(std::uint64_t) : 0;
  const UploadWord word{static_cast<std::uint64_t*>(to), static_cast<const std::uint64_t*>(from)};
  StreamState& state = Access::stream_state(stream);  // No heap is lent to these.
  state.for_each(0, words, word);
  state.copy(word.to + words, word.from + words, bytes - words * sizeof(std::uint64_t));
}

}  // namespace tandem::detail
