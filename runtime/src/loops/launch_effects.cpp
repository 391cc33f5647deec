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
namespace {

std::size_t chunk_room(std::size_t wanted) {
  return std::bit_ceil(std::clamp<std::size_t>(wanted, 1 << 14, 1 << 21));
}

}  // namespace

LaunchEffects::LaunchEffects(Runtime& runtime, Transfer& transfer,
                             const LaunchParameters& parameters)
    : runtime_{runtime}, parameters_{parameters} {
  exchanged().has_written = 0;
  transfer.stream().fill(device_outcome_.data(), {}, sizeof(LaunchOutcome));
}

LaunchEffects::Chunk LaunchEffects::make_chunk(std::size_t wanted) const {
  const std::size_t room = chunk_room(wanted);
  Buffer memory{runtime_, MemoryKind::fine, room * (sizeof(Quad) + sizeof(std::uint64_t))};
  Quad* const values = memory.data<Quad>();
  return {std::move(memory),
          {values, reinterpret_cast<std::uint64_t*>(values + room), std::uint32_t(room)}};
}

LaunchOutcome* LaunchEffects::begin(const std::array<Run, 2>& pieces) {
  pieces_ = pieces;
  exchanged().has_written = 0;
  chunks_.resize(1);
  if (chunks_[0].arrays.room < chunk_room(most_listed_)) chunks_[0] = make_chunk(most_listed_);
  return device_outcome_.data<LaunchOutcome>();
}

void LaunchEffects::queue_ending(Transfer& transfer, Ending ending, const Chunk& chunk,
                                 LaunchOutcome& to) {
  end_stores_async(transfer.stream(), parameters_,
                   {ending, pieces_, chunk.arrays, &exchanged().has_written, &to});
}

/// Gives how many were to be listed.
std::size_t LaunchEffects::list_more(Transfer& transfer, Ending ending, const Chunk& chunk) {
  queue_ending(transfer, ending, chunk, exchanged().later);
  transfer.outlast();
  return exchanged().later.listed;
}

void LaunchEffects::ask_for_outcome(Transfer& transfer, bool may_merge) {
  queue_ending(transfer, may_merge ? Ending::merge_if_plain : Ending::none, chunks_[0],
               exchanged().outcome);
}

const LaunchOutcome& LaunchEffects::await_outcome(Transfer& transfer, bool may_merge) {
  const LaunchOutcome& outcome = exchanged().outcome;
  transfer.outlast();
  if (may_merge && outcome.is_plain()) merge_listed(transfer, outcome.listed);
  return outcome;
}

void LaunchEffects::resume(Transfer& transfer) const {
  LaunchOutcome& outcome = exchanged().outcome;
  outcome.has_paused = outcome.blocks_done = 0;
  outcome.is_resumed = 1;
  transfer.copy(parameters_.outcome, &outcome, sizeof outcome);
}

void LaunchEffects::discard(Transfer& transfer) {
  list_more(transfer, Ending::discard, chunks_[0]);
}

void LaunchEffects::merge(Transfer& transfer) {
  fetch_frees(transfer);
  merge_listed(transfer, list_more(transfer, Ending::merge, chunks_[0]));
  free_blocks();
}

void LaunchEffects::merge_listed(Transfer& transfer, std::size_t listed) {
  most_listed_ = std::max(most_listed_, listed);
  for (Chunk& chunk = chunks_[0];; listed = list_more(transfer, Ending::merge, chunk)) {
    chunk.count = std::min<std::size_t>(listed, chunk.arrays.room);
    exchanged().has_written = 1;
    store(chunk, runtime_.capabilities().is_gpu);
    if (listed == chunk.count) return;
  }
}

void LaunchEffects::fetch_frees(Transfer& transfer) {
  const std::size_t frees = exchanged().outcome.frees;
  make_room(runtime_, frees_memory_, MemoryKind::fine, frees * sizeof(void*));
  frees_ = {frees_memory_.data<void*>(), frees};
  transfer.copy(frees_memory_.data(), parameters_.frees, frees_.size_bytes());
}

void LaunchEffects::collect(Transfer& transfer) {
  const std::size_t atomics = exchanged().outcome.atomics;
  make_room(runtime_, atomics_memory_, MemoryKind::fine, atomics * sizeof(AtomicRecord));
  atomics_ = {atomics_memory_.data<AtomicRecord>(), atomics};
  list_atomics_async(transfer.stream(), parameters_, atomics, atomics_memory_.data<AtomicRecord>());
  fetch_frees(transfer);
  for (;;) {
    Chunk& chunk = chunks_.back();
    const std::size_t listed = list_more(transfer, Ending::list, chunk);
    most_listed_ = std::max(most_listed_, listed);
    chunk.count = std::min<std::size_t>(listed, chunk.arrays.room);
    if (listed == chunk.count) return;
    chunks_.push_back(make_chunk(listed - chunk.count));
  }
}

std::span<const AtomicRecord> LaunchEffects::doubtful_atomics() const {
  const bool are_all_quiet =
      parameters_.needs_quiet_heap != 0 && exchanged().outcome.has_window_atomics == 0;
  return are_all_quiet ? atomics_.first(0) : atomics_;
}

bool LaunchEffects::has_observed() const {
  return exchanged().outcome.has_unlogged_loads != 0 || std::ranges::any_of(atomics_, was_observed);
}

bool LaunchEffects::any_store(const std::function<bool(std::uint64_t, unsigned)>& holds) const {
  return std::ranges::any_of(chunks_, [&](const Chunk& chunk) {
    return std::any_of(chunk.arrays.places, chunk.arrays.places + chunk.count,
                       [&](std::uint64_t place) {
                         return holds((place >> 16) * quad_bytes, place & state::stored);
                       });
  });
}

void LaunchEffects::store(const Chunk& chunk, bool may_use_threads) const {
  store_masked(nullptr, {chunk.arrays.values, chunk.count}, chunk.arrays.places, may_use_threads);
}

void LaunchEffects::store_behind_gate(const Chunk& chunk) const {
  for_parts_behind_gate(chunk.count, [&](Run part) {
    store_masked(nullptr, {chunk.arrays.values + part.first, part.size()},
                 chunk.arrays.places + part.first, false);
  });
}

void LaunchEffects::free_blocks() const {
  for (void* const block : frees_) std::free(block);
}

bool LaunchEffects::merge_collected(const AtomicWatch* watch) {
  // The atomic words come last, since they publish the rest.
  if (has_observed()) {
    const ShutGate gate;
    if (!gate.drain() ||
        !are_undisturbed(doubtful_atomics(), *watch, parameters_.needs_quiet_heap != 0))
      return false;
    for (const Chunk& chunk : chunks_) store_behind_gate(chunk);
    merge_atomics(atomics_);
  } else {
    for (const Chunk& chunk : chunks_) store(chunk, runtime_.capabilities().is_gpu);
    const ShutGate gate;
    merge_atomics(atomics_);
  }
  free_blocks();
  return true;
}

// The next send undoes them. Windows are sent afresh anyway.
void LaunchEffects::discard_collected() {
  if (!heap::is_on()) return;
  const auto mark = [](std::uint64_t place) {
    const std::uint64_t offset = place - tandem_heap_layout.second;
    if (offset < heap_capacity) heap::marks().mark(offset, quad_bytes);
  };
  any_store([&](std::uint64_t place, unsigned) { return mark(place), false; });
  for (const AtomicRecord& record : atomics_) {
    if (has_changed(record)) mark(record.place);
  }
}

}  // namespace tandem::detail::loops
