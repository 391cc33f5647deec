#pragma once

#include <tandem/detail/buffer.hpp>

#include "device/backend.hpp"
#include "device/stream_state.hpp"
#include "loops/launch_layout.hpp"

#include <memory>

namespace tandem::detail::loops {

/// The device's copy of the program's memory, with its states, as launch_layout.hpp lays it out.
/// Each part only grows. All throw `OutOfMemory`.
class MirrorSpace {
 public:
  static constexpr std::uint64_t windows_offset = heap_capacity;
  static constexpr std::uint64_t windows_capacity = std::uint64_t{1} << 36;

  MirrorSpace(Runtime& runtime, StreamState& stream);

  std::byte* origin() const { return bytes_->begin() + stacks_capacity; }
  std::uint64_t stacks() const { return stacks_; }

  void grow_stacks(std::uint64_t bytes);
  void grow_heap(StreamState& stream, std::uint64_t bytes) { grow(stream, 0, heap_, bytes); }
  void grow_windows(StreamState& stream, std::uint64_t bytes) {
    grow(stream, windows_offset, windows_, bytes);
  }

  void describe(LaunchParameters& parameters) const;

 private:
  void grow(StreamState& stream, std::uint64_t offset, std::uint64_t& backed, std::uint64_t bytes);

  std::unique_ptr<SparseMemory> bytes_;
  std::unique_ptr<SparseMemory> states_;
  Buffer summary_;
  std::uint64_t stacks_ = 0;
  std::uint64_t heap_ = 0;
  std::uint64_t windows_ = 0;
};

/// Makes `buffer` hold at least `bytes`. True if it is a new one.
bool make_room(Runtime& runtime, Buffer& buffer, MemoryKind kind, std::size_t bytes);

}  // namespace tandem::detail::loops
