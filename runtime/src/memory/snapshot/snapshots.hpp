#pragma once

#include "memory/gate.hpp"
#include "memory/held_blocks.hpp"
#include "memory/mirror_hand_over.hpp"
#include "memory/snapshot/snapshot_turn.hpp"
#include "memory/transparent/transparent.hpp"
#include "memory/turns.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

namespace tandem::detail {

/// Makes the snapshots of one heap or region. Their copy is the mirror that its leases use; for
/// memory that is used in place, a mirror of their own; and failing both, in the host's memory.
/// Thread-safe.
class Snapshots {
 public:
  struct Parts : RegionParts {
    Turns& turns;
    Transparent* transparent;  ///< Null for other memory, as is the next.
    MirrorHandOver* phased_mirror;
  };

  Snapshots(const Parts& parts, Placement placement, const MemoryOptions& options);

  SnapshotTurn& turn() { return turn_; }

  /// Where the CPU's writes must be noted, if anywhere.
  WriteMarks* marks() const;

  /// Unless it `insists`, gives nothing where it would wait for long, or might not be whole.
  std::optional<PlacedView> begin(bool insists);
  void end(const Fence& running);

  /// Lets the blocks that the last snapshot held be reused, if it and its kernels have ended.
  void free_held();

  /// Between these two, kernels may write in place.
  void add_writer(bool leaves_marks);
  void remove_writer(const Fence& running);

  /// The same for good: a view without a lease has no end.
  void add_lasting_writer();
  bool has_lasting_writer() const { return has_lasting_writer_.load(std::memory_order_relaxed); }

  /// Gives back the memory that snapshots alone use. Throws `UsageError` if one is open.
  void release();

  void count(MemoryStatistics& statistics);

 private:
  SnapshotMirror& source() const;
  bool has_writers();
  PlacedView send(Fence& running);
  PlacedView copy_on_host(const LentBytes& lent);

  Parts parts_;
  Runtime& runtime_;
  bool checks_marks_;
  std::unique_ptr<MirrorHandOver> own_mirror_;
  SnapshotTurn turn_;
  Buffer host_copy_;

  std::mutex frees_mutex_;
  bool holds_frees_ = false;
  std::atomic<bool> has_holders_{false};   ///< Only spares the lock, so relaxed.
  std::optional<Fence> holders_of_frees_;  ///< Set from a snapshot's end until they have gone.

  std::mutex writers_mutex_;
  std::size_t writers_ = 0;
  Fence late_writers_;
  bool was_written_ = false;  ///< Since the last snapshot that had no writer beside it.
  std::atomic<bool> has_lasting_writer_{false};
};

}  // namespace tandem::detail
