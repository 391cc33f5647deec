#pragma once

#include <tandem/detail/buffer.hpp>

#include "loops/atomic_gate.hpp"
#include "loops/launch_kernels.hpp"
#include "memory/transfer.hpp"

#include <span>
#include <vector>

namespace tandem::detail::loops {

/// What a launch did to the mirror. All of it comes to the host before any is merged, so that a
/// device which fails leaves the program's memory as it was.
class LaunchEffects {
 public:
  explicit LaunchEffects(Runtime& runtime) : runtime_{runtime} {}

  /// Takes them from `parts` of the mirror, behind what `transfer` has queued.
  void collect(Transfer& transfer, const LaunchParameters& parameters, const LaunchOutcome& outcome,
               std::span<const Run> parts);

  std::span<const AtomicRecord> atomics() const { return atomics_; }

  /// False, having changed nothing, if the CPU has written a word whose value items went by.
  bool merge(const AtomicWatch& watch);

  /// Has the next send undo them in the mirror.
  void discard();

 private:
  struct Chunk {
    Buffer memory;
    StoreArrays arrays;
    std::size_t count = 0;
  };

  Chunk& next_chunk(std::size_t wanted);
  void store_all(bool may_use_threads) const;

  Runtime& runtime_;
  std::vector<Chunk> chunks_;
  std::size_t chunks_used_ = 0;
  Buffer listed_;
  Buffer atomics_memory_;
  std::span<const AtomicRecord> atomics_;
  Buffer frees_memory_;
  std::span<void* const> frees_;
};

}  // namespace tandem::detail::loops
