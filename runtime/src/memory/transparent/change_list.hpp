#pragma once

#include <tandem/detail/buffer.hpp>

#include "device/fence.hpp"

#include <cstddef>
#include <cstdint>
#include <span>

namespace tandem::detail {

/// A part of a mirror, and the second copy of what it was last given. Addresses are the device's.
struct Compared {
  const std::byte* now;
  std::byte* before;
  std::size_t offset;  ///< In the heap. It and `bytes` are multiples of 16.
  std::size_t bytes;
};

/// Brings back the bytes that kernels changed, and no others: a CPU thread may have written their
/// neighbours. The link carries part of a sector slowly, so a kernel lists the changes with their
/// masks, the list crosses whole, and CPU threads store them.
class ChangeList {
 public:
  explicit ChangeList(Runtime& runtime) : runtime_{runtime} {}

  /// To the heap at `host`, behind `after`. True if anything had changed. Throws `Timeout` or
  /// `Cancelled`, and then `finish` must succeed before the host's bytes are compared with
  /// anything.
  bool merge(std::span<const Compared> parts, std::byte* host, Fence& after);
  void finish();

  void release() {
    on_device_ = {}, on_host_ = {};
    room_ = 0;
    is_listing_ = false;
  }

  std::size_t bytes() const { return on_device_.bytes(); }
  std::size_t received() const { return received_; }

 private:
  /// How many changes there were. Those that found no room are left for the next pass.
  std::size_t pass(std::span<const Compared> parts, Fence& after);
  void grow(std::size_t changes);

  Runtime& runtime_;
  Buffer on_device_;
  Buffer on_host_;
  std::size_t room_ = 0;
  std::uint64_t counted_ = 0;  ///< The device's count of changes, which only rises.
  std::size_t found_ = 0;
  std::byte* host_ = nullptr;
  Fence listing_;
  bool is_listing_ = false;
  std::size_t received_ = 0;
};

}  // namespace tandem::detail
