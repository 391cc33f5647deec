#pragma once

#include <tandem/detail/buffer.hpp>

#include "loops/atomic_gate.hpp"
#include "loops/launch_kernels.hpp"
#include "memory/transfer.hpp"

#include <array>
#include <functional>
#include <span>
#include <vector>

namespace tandem::detail::loops {

/// Merges or discards what one launch has done. Its members throw `OutOfMemory` only before they
/// have merged anything.
class LaunchEffects {
 public:
  LaunchEffects(Runtime& runtime, Transfer& transfer, const LaunchParameters& parameters);

  /// Before each launch, whose states can only be in `pieces`. Gives its outcome's place.
  LaunchOutcome* begin(const std::array<Run, 2>& pieces);

  /// With `may_merge`, a plain launch is merged too, which saves a wait.
  void ask_for_outcome(Transfer& transfer, bool may_merge);
  const LaunchOutcome& await_outcome(Transfer& transfer, bool may_merge);

  /// Before the kernel runs again, for lanes that have paused.
  void resume(Transfer& transfer) const;

  // One of these three follows, unless it was.

  void discard(Transfer& transfer);

  /// For a launch without atomics.
  void merge(Transfer& transfer);

  /// Brings all to the host. `merge_collected` or `discard_collected` follows.
  void collect(Transfer& transfer);

  /// The records that need checking one by one.
  std::span<const AtomicRecord> doubtful_atomics() const;

  /// Whether items went by the value of any atomic.
  bool has_observed() const;

  /// Whether `holds(place, bytes)` for any collected quad, with a bit for each byte that was
  /// stored.
  bool any_store(const std::function<bool(std::uint64_t, unsigned)>& holds) const;

  /// False, having changed nothing, if the CPU has written a word whose value items went by.
  /// There must be a watch if they went by any.
  bool merge_collected(const AtomicWatch* watch);
  void discard_collected();

  /// So that a failure of the device's leaves the program's memory neither as it was nor as it
  /// should be.
  bool has_merged_some() const {
    return __atomic_load_n(&exchanged().has_written, __ATOMIC_RELAXED) != 0;
  }

 private:
  struct Chunk {
    Buffer memory;
    StoreArrays arrays{};
    std::size_t count = 0;
  };

  struct Exchanged {
    LaunchOutcome outcome;
    LaunchOutcome later;  ///< Only `listed` counts.
    std::uint32_t has_written;
  };

  Exchanged& exchanged() const { return *exchanged_.data<Exchanged>(); }
  Chunk make_chunk(std::size_t wanted) const;
  void queue_ending(Transfer& transfer, Ending ending, const Chunk& chunk, LaunchOutcome& to);
  std::size_t list_more(Transfer& transfer, Ending ending, const Chunk& chunk);
  void merge_listed(Transfer& transfer, std::size_t listed);
  void fetch_frees(Transfer& transfer);
  void store(const Chunk& chunk, bool may_use_threads) const;
  void store_behind_gate(const Chunk& chunk) const;
  void free_blocks() const;

  Runtime& runtime_;
  const LaunchParameters& parameters_;
  Buffer exchanged_{runtime_, MemoryKind::fine, sizeof(Exchanged)};
  Buffer device_outcome_{runtime_, MemoryKind::device, sizeof(LaunchOutcome)};
  std::array<Run, 2> pieces_{};
  std::vector<Chunk> chunks_;  ///< The first stays from launch to launch.
  std::size_t most_listed_ = 0;
  Buffer atomics_memory_;
  std::span<const AtomicRecord> atomics_;
  Buffer frees_memory_;
  std::span<void* const> frees_;
};

}  // namespace tandem::detail::loops
