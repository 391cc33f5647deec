#pragma once

// A launch is a transaction: items write only the mirror, and their writes are merged at the end,
// or else discarded. It is repeated until it has what it needs, and without the units that gave up
// after changing something.

#include <tandem/detail/buffer.hpp>
#include <tandem/device.hpp>

#include "loops/block_stock.hpp"
#include "loops/heap_mirror.hpp"
#include "loops/launch_effects.hpp"
#include "loops/launch_needs.hpp"
#include "loops/loop_code.hpp"
#include "loops/windows.hpp"

#include <string>
#include <vector>

namespace tandem::detail::loops {

/// Some units of a loop, and what became of them.
struct Batch {
  const void* job;
  Run units;               ///< It may be cut short.
  bool is_merged = false;  ///< Otherwise none has run, and the device is no use for this loop.
  std::vector<Run> left;   ///< Of a merged batch, those that gave up.
  std::size_t bytes_sent = 0;
  std::string why;
};

/// All that loops keep on one device. It runs one launch at a time, for one thread at a time.
class Launcher {
 public:
  /// Throws `OutOfMemory`.
  Launcher(Runtime& runtime, Transfer& transfer);

  /// Throws `OutOfMemory` or another `Error`, having changed nothing in the program.
  void run(const LoopCode& code, LaunchNeeds& needs, Batch& batch);

  /// False after an error that has left the mirror in an unknown state.
  bool is_sound() const { return is_sound_; }

 private:
  struct Exchanged {
    LaunchParameters parameters;
    LaunchOutcome outcome;
  };

  void prepare(Transfer& transfer, const LaunchNeeds& needs, Batch& batch);
  void launch(Transfer& transfer, const LoopCode& code);
  void collect(Transfer& transfer, bool keeps_blocks);
  bool saw_settled_atomics(LaunchNeeds& needs) const;
  std::vector<Run> fetch_left(Transfer& transfer, Run units);

  LaunchParameters& parameters() const { return exchanged_.data<Exchanged>()->parameters; }
  LaunchOutcome& outcome() const { return exchanged_.data<Exchanged>()->outcome; }

  Runtime& runtime_;
  std::uint64_t budget_;  ///< For the stacks. The blocks, which the host holds too, get less.
  MirrorSpace space_;
  HeapMirror heap_{runtime_, space_};
  Windows windows_{runtime_, space_};
  BlockStock stock_{runtime_, budget_ / 4};
  LaunchEffects effects_{runtime_};
  Buffer exchanged_{runtime_, MemoryKind::fine, sizeof(Exchanged)};
  Buffer device_outcome_{runtime_, MemoryKind::device, sizeof(LaunchOutcome)};
  Buffer is_left_;
  Buffer frees_;
  Buffer atomics_;
  bool is_sound_ = true;
};

}  // namespace tandem::detail::loops
