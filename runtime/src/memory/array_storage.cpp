#include <tandem/detail/array_storage.hpp>

#include <tandem/detail/access.hpp>

#include "device/routes.hpp"
#include "device/runtime.hpp"
#include "device/waits.hpp"
#include "memory/transfer.hpp"
#include "platform/fork.hpp"

#include <cstring>
#include <limits>
#include <string>
#include <vector>

namespace tandem::detail {
namespace {

std::size_t total_bytes(std::size_t count, std::size_t element_bytes) {
  const Uncaptured uncaptured;
  if (count > std::numeric_limits<std::size_t>::max() / 2 / element_bytes) {
    throw OutOfMemory{"cannot allocate an array of " + std::to_string(count) +
                      " elements: no machine has that much memory. Check the size"};
  }
  return count * element_bytes;
}

void require_within(const Buffer& buffer, std::size_t offset, std::size_t bytes) {
  const Uncaptured uncaptured;
  if (buffer.runtime() == nullptr) throw_moved_from();
  if (offset <= buffer.bytes() && bytes <= buffer.bytes() - offset) return;
  throw UsageError{"cannot copy " + std::to_string(bytes) + " bytes at offset " +
                   std::to_string(offset) + " of an array of " + std::to_string(buffer.bytes())};
}

void copy_and_wait(Runtime& runtime, void* to, const void* from, std::size_t bytes) {
  const Uncaptured uncaptured;
  Fence earlier = runtime.streams().fence(
      [](const StreamState& stream) { return stream.use() >= StreamUse::user; });
  await_or_throw(runtime, earlier);
  // The CPU's own stores spare a heap its mirror.
  std::vector<std::byte> staged(runtime.lender().is_at_rest(to) ? bytes : 0);
  Transfer transfer{runtime};
  runtime.lender().copy(transfer.stream(), staged.empty() ? to : staged.data(), from, bytes);
  transfer.outlast();
  std::ranges::copy(staged, static_cast<std::byte*>(to));
  runtime.lender().bring_back(Writers::ended);
}

/// An array in host memory, as launches and forks know it.
class ListedArray final : ForkParty {
 public:
  ListedArray(Runtime& runtime, std::span<std::byte> bytes) : runtime_{runtime}, bytes_{bytes} {
    runtime.lender().add_array(bytes);
    if (runtime.capabilities().is_gpu) add_fork_party(*this);
  }
  ~ListedArray() override {
    if (runtime_.capabilities().is_gpu) remove_fork_party(*this);
    if (!runtime_.is_inherited()) runtime_.lender().remove_array(bytes_);
  }
  ListedArray(const ListedArray&) = delete;
  ListedArray& operator=(const ListedArray&) = delete;

 private:
  // A driver's own pinned memory is shared with children, or missing from them.
  void describe(ForkPlan& plan) override {
    if (runtime_.is_inherited()) return;
    const bool is_drivers =
        bytes_.size() < huge_page_bytes || !runtime_.capabilities().grows_in_place;
    (is_drivers ? plan.shared : plan.pinned).push_back(bytes_);
    plan.in_use.push_back(bytes_);
  }

  Runtime& runtime_;
  std::span<std::byte> bytes_;
};

}  // namespace

ArrayStorage::ArrayStorage(const Device& device, MemoryKind kind, std::size_t count,
                           std::size_t element_bytes, std::size_t alignment)
    : runtime_{Access::runtime(device)},
      buffer_{*runtime_, kind, total_bytes(count, element_bytes), alignment},
      link_{kind == MemoryKind::device ? device_link(*runtime_) : live_link(*runtime_)} {
  if (kind == MemoryKind::device) {
    const OwnStream stream{*runtime_};
    stream->fill(buffer_.data(), std::byte{0}, buffer_.bytes());
    stream->wait();
  } else if (count != 0) {
    const Uncaptured uncaptured;
    std::memset(buffer_.data(), 0, buffer_.bytes());
    listing_ = std::make_shared<ListedArray>(*runtime_, std::span{buffer_.data(), buffer_.bytes()});
  }
}

ArrayStorage& ArrayStorage::operator=(ArrayStorage&& other) noexcept {
  listing_ = std::move(other.listing_);
  buffer_ = std::move(other.buffer_);  // While the old buffer's device is still held.
  runtime_ = std::move(other.runtime_);
  link_ = other.link_;
  return *this;
}

void ArrayStorage::write(std::size_t offset, const void* from, std::size_t bytes) {
  require_within(buffer_, offset, bytes);
  copy_and_wait(*runtime_, buffer_.data() + offset, from, bytes);
}

void ArrayStorage::read(std::size_t offset, void* to, std::size_t bytes) const {
  require_within(buffer_, offset, bytes);
  copy_and_wait(*runtime_, to, buffer_.data() + offset, bytes);
}

}  // namespace tandem::detail
