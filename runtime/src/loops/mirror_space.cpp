#include "loops/mirror_space.hpp"

#include <tandem/error.hpp>

#include "device/runtime.hpp"
#include "platform/pages.hpp"

#include <bit>

namespace tandem::detail::loops {
namespace {

constexpr std::uint64_t mirrored_capacity =
    MirrorSpace::windows_offset + MirrorSpace::windows_capacity;
constexpr std::uint64_t bytes_per_state_byte = quad_bytes / sizeof(std::uint32_t);

[[noreturn]] void refuse_room(std::uint64_t bytes) {
  throw OutOfMemory{"the device has no room for " + describe_bytes(bytes) + " more"};
}

}  // namespace

MirrorSpace::MirrorSpace(Runtime& runtime, StreamState& stream)
    : bytes_{runtime.backend().reserve(stacks_capacity + mirrored_capacity)},
      states_{runtime.backend().reserve(mirrored_capacity / bytes_per_state_byte)},
      summary_{runtime, MemoryKind::device, mirrored_capacity / summarised_bytes} {
  if (!bytes_ || !states_) throw OutOfMemory{"the device cannot reserve addresses for a mirror"};
  stream.fill(summary_.data(), {}, summary_.bytes());
}

void MirrorSpace::grow_stacks(std::uint64_t bytes) {
  bytes = round_up(bytes, SparseMemory::granule);
  if (bytes <= stacks_) return;
  if (!bytes_->back(stacks_capacity - bytes, bytes - stacks_)) refuse_room(bytes - stacks_);
  stacks_ = bytes;
}

void MirrorSpace::grow(StreamState& stream, std::uint64_t offset, std::uint64_t& backed,
                       std::uint64_t bytes) {
  if (bytes <= backed) return;
  const std::uint64_t more = round_up(bytes, SparseMemory::granule * bytes_per_state_byte) - backed;
  const std::uint64_t at = offset + backed;
  if (bytes > (offset == 0 ? heap_capacity : windows_capacity) ||
      !bytes_->back(stacks_capacity + at, more)) {
    refuse_room(more);
  }
  if (!states_->back(at / bytes_per_state_byte, more / bytes_per_state_byte)) {
    bytes_->clear(stacks_capacity + at, more);
    refuse_room(more + more / bytes_per_state_byte);
  }
  stream.fill(states_->begin() + at / bytes_per_state_byte, {}, more / bytes_per_state_byte);
  backed += more;
}

void MirrorSpace::describe(LaunchParameters& parameters) const {
  parameters.mirror = reinterpret_cast<std::uintptr_t>(origin());
  parameters.states = reinterpret_cast<std::uint32_t*>(states_->begin());
  parameters.summary = summary_.data<std::uint8_t>();
}

bool make_room(Runtime& runtime, Buffer& buffer, MemoryKind kind, std::size_t bytes) {
  if (bytes <= buffer.bytes()) return false;
  buffer = {};
  buffer = Buffer{runtime, kind,
                  round_up(bytes, std::max<std::size_t>(std::bit_floor(bytes) / 4, 4096))};
  return true;
}

}  // namespace tandem::detail::loops
