#pragma once

// A launch is a transaction: items write only copies, which are merged at the end or else
// discarded, or on an APU write in place what can be undone. It is repeated until it has what it
// needs, and without the units that gave up after changing something. Only a direct launch is none.

#include <tandem/detail/buffer.hpp>
#include <tandem/device.hpp>

#include "loops/block_stock.hpp"
#include "loops/device_reach.hpp"
#include "loops/launch_effects.hpp"
#include "loops/launch_needs.hpp"
#include "loops/loop_code.hpp"

#include <mutex>
#include <string>
#include <vector>

namespace tandem::detail::loops {

/// Some units of a loop, and what became of them.
struct Batch {
  enum class End : std::uint8_t {
    refused,  ///< None has run, and the device is no use for this loop.
    merged,
    must_wait,  ///< None has run. They meet the CPU's share through atomics, so it must end first.
    broken,     ///< Some have run in part, and that cannot be undone.
  };

  const void* job;
  Run units;  ///< It may be cut short.
  bool is_beside_cpu = false;
  End end = End::refused;
  std::vector<Run> left;  ///< Of a merged batch, those that gave up.
  std::size_t bytes_sent = 0;
  std::string why;
};

/// All that loops keep on the process's one device. It runs one launch at a time, for one thread at
/// a time, and is never destroyed.
class Launcher {
 public:
  /// Throws `OutOfMemory`.
  Launcher(Runtime& runtime, Transfer& transfer);

  /// Throws `OutOfMemory` or another `Error`, having changed nothing unless the batch is broken.
  void run(const LoopCode& code, LaunchNeeds& needs, Batch& batch);

  /// False after an error that has left the copies in an unknown state.
  bool is_sound() const { return is_sound_; }

 private:
  /// What one batch's launches have come to so far.
  struct Progress {
    const LoopCode& code;
    LaunchNeeds& needs;
    Batch& batch;
    std::size_t left = 0;
    MissRounds misses{};
    unsigned stalls = 0;  ///< Launches after which no more could be reached.
    unsigned fruitless = 0;
    bool has_forgotten_stores = false;
    bool is_final = false;
  };

  static void release_unused_pieces() noexcept;

  bool attempt(Transfer& transfer, Progress& progress);
  Stores choose_stores(const Progress& progress) const;
  bool prepare(Transfer& transfer, Progress& progress);
  const LaunchOutcome& launch(Transfer& transfer, Progress& progress, bool may_merge);
  void run_directly(Transfer& transfer, Progress& progress);
  bool merge_collected(Progress& progress, const LaunchOutcome& outcome, const AtomicWatch* watch);
  bool merge(Transfer& transfer, Progress& progress, const LaunchOutcome& outcome,
             const AtomicWatch* watch);
  bool adapt(Transfer& transfer, Progress& progress, const LaunchOutcome& outcome);
  std::vector<Run> fetch_left(Transfer& transfer, Run units);

  Runtime& runtime_;
  std::recursive_mutex mutex_;  ///< Against `release_unused_pieces`, which any `free` may call.
  bool is_running_ = false;
  std::uint64_t budget_;  ///< For the stacks. The blocks, which the host holds too, get less.
  LaunchParameters parameters_{};
  DeviceReach reach_;
  LaunchEffects effects_;
  BlockStock stock_{runtime_, budget_ / 4};
  Buffer is_left_;
  bool is_any_left_ = true;  ///< Or it may be, in `is_left_`.
  Buffer next_units_;
  Buffer frees_;
  Buffer atomics_;
  Buffer calls_;
  bool is_sound_ = true;
};

}  // namespace tandem::detail::loops
