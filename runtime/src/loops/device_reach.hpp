#pragma once

#include "loops/foreign_writes.hpp"
#include "loops/heap_mirror.hpp"
#include "loops/heap_pins.hpp"
#include "loops/launch_needs.hpp"
#include "loops/piece_table.hpp"
#include "loops/window_pins.hpp"
#include "loops/windows.hpp"

#include <array>
#include <optional>

namespace tandem::detail::loops {

/// How many launches of one batch have missed memory.
struct MissRounds {
  unsigned all = 0;
  unsigned with_windows = 0;
};

/// Decides how a launch reaches the memory that its loop is known to need, and brings that about.
///
/// A card has copies of all that fits its budget, beginning with what items store to, and reads the
/// rest in place. An APU reads all in place, and has copies only of what items store to.
class DeviceReach {
 public:
  /// Throws `OutOfMemory`.
  DeviceReach(Runtime& runtime, StreamState& stream);

  /// For a launch whose `job`, `lanes`, `stack_bytes` and `stores` are set, of which it may change
  /// the last to `to_copies`. Gives the bytes sent, or nothing if what items store to does not fit.
  /// Throws `OutOfMemory`.
  std::optional<std::size_t> prepare(Transfer& transfer, LaunchNeeds& needs,
                                     LaunchParameters& parameters);

  /// Does the part of the latest send that can wait until its launch has been queued.
  void end_send() { heap_mirror_.end_send(); }

  /// Of the copies. No other can have a state.
  std::array<Run, 2> writable_pieces() const;

  /// Adds what a launch missed. False if nothing was new.
  bool learn_misses(Transfer& transfer, LaunchNeeds& needs, const LaunchOutcome& outcome,
                    MissRounds& rounds);

  /// Drops what a whole launch did not use, as far as that is known.
  void learn_use(Transfer& transfer, LaunchNeeds& needs, const LaunchOutcome& outcome);

  bool has_stored_to_aliases(const LaunchOutcome& outcome) const;

  /// Since the latest send began.
  ForeignWrites foreign_writes();

  /// While a direct launch runs. Gives the raw address, or 0, and perhaps a window for `calls`.
  std::uint64_t reach_now(Run bytes, bool is_store, LaunchNeeds& needs, LaneCalls& calls);

  /// After each launch.
  void release_windows() noexcept;

  /// Lets go of pieces that the allocator has given back, if the device is idle.
  void release_unused_pieces();

 private:
  bool pin_windows(ReachedWindows& windows);
  bool back_stored(Transfer& transfer, const RunSet& stored, const RunSet& kept);

  Runtime& runtime_;
  std::uint64_t heap_;  ///< If it is off, an address that nothing else can have.
  MirrorSpace space_;
  PieceTable table_;
  HeapPins heap_pins_{runtime_};
  HeapMirror heap_mirror_{runtime_, space_};
  WindowPins window_pins_{runtime_};
  Windows windows_{runtime_, space_};
  PieceTable::Contents pieces_;  ///< Of the latest launch, as is the next.
  RunSet window_pieces_;
  std::uint64_t late_reach_ = 0;
};

}  // namespace tandem::detail::loops
