#include "loops/mirror_space.hpp"

#include <tandem/error.hpp>

#include "device/runtime.hpp"
#include "loops/dispatch.hpp"
#include "platform/pages.hpp"

#include <bit>

namespace tandem::detail::loops {
namespace {

static_assert(piece_bytes == SparseMemory::granule);

constexpr std::uint64_t mirrored_capacity = heap_capacity + MirrorSpace::windows_capacity;
constexpr std::uint64_t bytes_per_state_byte = quad_bytes / sizeof(std::uint32_t);

/// Few calls of the driver's, and yet not much to send again when one is evicted.
constexpr std::size_t most_extent_pieces = 32;

std::unique_ptr<SparseMemory> reserve_addresses(Backend& backend, std::uint64_t bytes) {
  if (const std::string why = backend.why_no_vast_reserve(); !why.empty()) throw DeviceError{why};
  auto addresses = backend.reserve(bytes);
  if (!addresses) throw OutOfMemory{"the device cannot reserve addresses for a mirror"};
  return addresses;
}

}  // namespace

MirrorSpace::MirrorSpace(Runtime& runtime, StreamState& stream)
    : runtime_{runtime},
      bytes_{reserve_addresses(runtime.backend(), stacks_capacity + mirrored_capacity)},
      states_{reserve_addresses(runtime.backend(), mirrored_capacity / bytes_per_state_byte)},
      summary_{runtime, MemoryKind::device, mirrored_capacity / summarised_bytes},
      default_budget_{runtime.backend().free_memory() / 4 * 3} {
  stream.fill(summary_.data(), {}, summary_.bytes());
}

void MirrorSpace::grow_stacks(std::uint64_t bytes) {
  bytes = round_up(bytes, SparseMemory::granule);
  if (bytes <= stacks_) return;
  if (!bytes_->back(stacks_capacity - bytes, bytes - stacks_)) {
    throw OutOfMemory{"the device has no room for " + describe_bytes(bytes) + " of stacks"};
  }
  stacks_ = bytes;
}

/// In pieces.
std::size_t MirrorSpace::budget() const {
  const std::size_t asked = loop_memory.load(std::memory_order_relaxed);
  return (asked != 0 ? asked : default_budget_) /
         (piece_bytes + piece_bytes / bytes_per_state_byte);
}

bool MirrorSpace::back(Transfer& transfer, const RunSet& pieces, const RunSet& kept) {
  for (Run run : cut_up(difference_of(pieces, backed_), most_extent_pieces)) {
    while (size_of(backed_) + run.size() > budget() || !back_extent(transfer.stream(), run)) {
      if (evict_one(transfer, kept)) continue;
      run.last = std::min(run.last, run.first + budget() - std::min(budget(), size_of(backed_)));
      if (run.size() != 0) back_extent(transfer.stream(), run);
      return false;
    }
  }
  return true;
}

bool MirrorSpace::back_extent(StreamState& stream, Run pieces) {
  const RunSet granules =
      difference_of({units_touched_by(pieces, bytes_per_state_byte)}, state_granules_);
  for (const Run granule : cut_up(granules, 1)) {
    if (!states_->back(granule.first * piece_bytes, piece_bytes)) return false;
    stream.fill(states_->begin() + granule.first * piece_bytes, {}, piece_bytes);
    state_granules_ = union_of(state_granules_, {granule});
  }
  if (!bytes_->back(stacks_capacity + pieces.first * piece_bytes, pieces.size() * piece_bytes)) {
    return false;
  }
  extents_.push_back({pieces, uses_});
  backed_ = union_of(backed_, {pieces});
  return true;
}

bool MirrorSpace::evict_one(Transfer& transfer, const RunSet& kept) {
  const Extent* oldest = nullptr;
  for (const Extent& extent : extents_) {
    if (!meets(extent.pieces, kept) && (oldest == nullptr || extent.last_use < oldest->last_use)) {
      oldest = &extent;
    }
  }
  if (oldest == nullptr) return false;
  transfer.outlast();
  return runtime_.frees().try_now([&] { clear({oldest->pieces}); });
}

void MirrorSpace::clear(const RunSet& pieces) {
  std::vector<Run> gone;
  std::erase_if(extents_, [&](const Extent& extent) {
    if (meets(extent.pieces, pieces)) gone.push_back(extent.pieces);
    return meets(extent.pieces, pieces);
  });
  for (const Run run : gone) {
    bytes_->clear(stacks_capacity + run.first * piece_bytes, run.size() * piece_bytes);
  }
  gone = set_of(std::move(gone));
  backed_ = difference_of(backed_, gone);
  cleared_ = union_of(cleared_, gone);
  const RunSet needed = units_touched_by(backed_, bytes_per_state_byte);
  for (const Run run : difference_of(state_granules_, needed)) {
    states_->clear(run.first * piece_bytes, run.size() * piece_bytes);
  }
  state_granules_ = needed;
}

void MirrorSpace::note_use(const RunSet& pieces) {
  ++uses_;
  for (Extent& extent : extents_) {
    if (meets(extent.pieces, pieces)) extent.last_use = uses_;
  }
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
