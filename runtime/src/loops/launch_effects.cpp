#include "loops/launch_effects.hpp"

#include "device/runtime.hpp"
#include "loops/atomic_merge.hpp"
#include "loops/mirror_space.hpp"
#include "loops/program_heap.hpp"
#include "memory/transparent/masked_stores.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace tandem::detail::loops {

LaunchEffects::Chunk& LaunchEffects::next_chunk(std::size_t wanted) {
  if (chunks_used_ == chunks_.size()) {
    const std::size_t room = std::bit_ceil(std::clamp<std::size_t>(wanted, 1 << 14, 1 << 21));
    Buffer memory{runtime_, MemoryKind::fine, room * (sizeof(Quad) + sizeof(std::uint64_t))};
    Quad* const values = memory.data<Quad>();
    chunks_.push_back(
        {std::move(memory),
         {values, reinterpret_cast<std::uint64_t*>(values + room), std::uint32_t(room)}});
  }
  return chunks_[chunks_used_++];
}

void LaunchEffects::collect(Transfer& transfer, const LaunchParameters& parameters,
                            const LaunchOutcome& outcome, std::span<const Run> parts) {
  StreamState& stream = transfer.stream();
  const std::uint64_t heap = tandem_heap_layout.second;

  const std::size_t atomics = std::min(outcome.atomics, parameters.atomics_room);
  make_room(runtime_, atomics_memory_, MemoryKind::fine, atomics * sizeof(AtomicRecord));
  atomics_ = {atomics_memory_.data<AtomicRecord>(), atomics};
  list_atomics_async(stream, parameters, heap, atomics, atomics_memory_.data<AtomicRecord>());

  const std::size_t frees = std::min(outcome.frees, parameters.frees_room);
  make_room(runtime_, frees_memory_, MemoryKind::fine, frees * sizeof(void*));
  frees_ = {frees_memory_.data<void*>(), frees};
  stream.copy(frees_memory_.data(), parameters.frees, frees_.size_bytes());

  constexpr std::size_t chunks_kept = 8;
  if (chunks_.size() > chunks_kept) chunks_.resize(chunks_kept);
  chunks_used_ = 0;
  make_room(runtime_, listed_, MemoryKind::fine, sizeof(std::uint32_t));
  std::uint32_t* const listed = &parameters.outcome->listed;
  for (std::size_t left = 0; left != 0 || chunks_used_ == 0;) {
    if (chunks_used_ != 0) stream.fill(listed, {}, sizeof *listed);
    Chunk& chunk = next_chunk(left);
    for (const Run part : parts) list_stores_async(stream, parameters, heap, part, chunk.arrays);
    stream.copy(listed_.data(), listed, sizeof *listed);
    transfer.outlast();
    chunk.count = std::min(*listed_.data<std::uint32_t>(), chunk.arrays.room);
    left = *listed_.data<std::uint32_t>() - chunk.count;
  }
}

void LaunchEffects::store_all(bool may_use_threads) const {
  for (const Chunk& chunk : std::span{chunks_}.first(chunks_used_)) {
    store_masked(nullptr, {chunk.arrays.values, chunk.count}, chunk.arrays.places, may_use_threads);
  }
}

bool LaunchEffects::merge(const AtomicWatch& watch) {
  // The atomic words come last, since they publish the rest.
  if (std::ranges::any_of(atomics_, was_observed)) {
    const ShutGate gate;
    if (!gate.drain() || !are_undisturbed(atomics_, watch)) return false;
    store_all(false);
    merge_atomics(atomics_);
  } else {
    store_all(runtime_.capabilities().is_gpu);
    if (!atomics_.empty()) {
      const ShutGate gate;
      merge_atomics(atomics_);
    }
  }
  for (void* const block : frees_) std::free(block);
  return true;
}

void LaunchEffects::discard() {
  if (!heap::is_on()) return;  // Windows are sent afresh anyway.
  for (const Chunk& chunk : std::span{chunks_}.first(chunks_used_)) {
    for (const std::uint64_t place : std::span{chunk.arrays.places, chunk.count}) {
      const std::uint64_t offset = (place >> 16) * quad_bytes - tandem_heap_layout.second;
      if (offset < heap_capacity) heap::marks().mark(offset, quad_bytes);
    }
  }
}

}  // namespace tandem::detail::loops
