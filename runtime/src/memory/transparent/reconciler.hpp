#pragma once

#include "memory/lending.hpp"
#include "memory/line_copy.hpp"
#include "memory/traffic_totals.hpp"
#include "memory/transfer.hpp"
#include "memory/transparent/change_list.hpp"
#include "memory/transparent/window.hpp"
#include "memory/write_marks.hpp"
#include "platform/write_witness.hpp"

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

namespace tandem::detail {

/// Carries each side's writes to a transparent heap over to the other.
///
/// A mirrored piece has up to three copies: the host's H, the mirror M, and once kernels may write
/// it a second copy S of what the sides last agreed on. Byte by byte, H != S means that the CPU
/// wrote, and a send sets M and S to H; M != S means that a kernel did, and a merge sets H and S to
/// M. So either may run beside both sides' writers. Page tracking or marks say where a send need
/// look.
///
/// One caller at a time, while the range releases nothing; but `admit` may come from any thread.
class Reconciler {
 public:
  Reconciler(Runtime& runtime, GrowingRange& range, Window& window, const Contents& contents,
             const MemoryOptions& options);

  struct Sending {
    bool kernels_write = false;
    bool takes_marks = false;        ///< No section may be open until it has run.
    bool beside_allocators = false;  ///< Kernels may fill the device and be waiting for `admit`.
  };

  /// Queues it. `sent()` is then the fence for other streams to follow.
  void send(Sending sending);
  Fence& sent() { return sent_; }

  /// Throws `Timeout` or `Cancelled`, and loses nothing.
  void await_sent();

  /// Blocks. Throws `Timeout` or `Cancelled`, and loses nothing.
  void merge();

  /// Gives running kernels a block's pieces. False if one is not mirrored.
  bool admit(Run block);

  /// The next send looks at everything.
  void forget();

  /// Frees the second copies, after which the next send is of everything. Nothing may be unmerged.
  void drop();

  /// The same, and frees what else it has on the device.
  void shut();

  /// As `Lendable`'s.
  std::vector<bool> points_into(std::span<const std::span<const std::byte>> ranges);
  std::span<std::byte> device_side(std::size_t offset);

  /// Null if a piece is in place.
  std::byte* whole_mirror();

  /// Throws `CheckError` if the sides differ.
  void check_marks();

  bool tracks_writes() const { return tracks_writes_; }
  WriteMarks* marks() { return tracks_writes_ ? &marks_ : nullptr; }
  void count(MemoryStatistics& statistics);

  /// For the host device, which has one page table for both sides: the mirror takes the place of
  /// the host's bytes while any kernel runs. The CPU's writes then land there, and are merged.
  /// The second throws `KernelError` if it saw a kernel write what a card would have protected.
  void show_mirror();
  void hide_mirror();

  /// For a fork.
  std::mutex& growth_mutex() { return growing_; }

 private:
  struct Twin {
    /// What of it blocks have reached.
    Run below(std::size_t used) const { return overlap(run, {0, round_up(used, group_bytes)}); }

    Run run;
    Window::Sides sides;
    Buffer second;
    bool has_second_on_device = false;
    bool has_second_for_now = false;  ///< In the host's memory, until it `wants_card`.
    bool is_stale = false;            ///< Any of its bytes may need sending.
    bool is_searched = false;         ///< For pointers, since it last changed.
  };

  std::vector<Twin*> mirrored();
  Twin& twin_for(Run piece, Transfer& transfer, bool may_launch);
  void fill(Twin& twin, Transfer& transfer, bool may_launch);
  bool wants_card() const;
  bool keeps_seconds() const { return kernels_write_ || !runtime_.capabilities().is_gpu; }
  void make_second(Twin& twin);
  void drop_second(Twin& twin);
  StreamState& ordered(Transfer& transfer);
  void send_marked(Transfer& transfer, std::span<Twin* const> twins, bool takes_marks);
  void send_written(Transfer& transfer, Twin& twin);
  ByteRange range_for(const Twin& twin, Run run) const;
  std::span<std::byte> pages_of(Run run) const { return {range_.begin() + run.first, run.size()}; }
  std::vector<std::span<std::byte>> pages_of(const std::vector<Twin*>& twins) const;
  void send_since_launch(const Twin& twin, Transfer& transfer);
  void fill_shown(Twin& twin, Transfer& transfer);

  Runtime& runtime_;
  GrowingRange& range_;
  Window& window_;
  const Contents& contents_;
  bool tracks_writes_;
  bool ignores_pinned_pages_;
  bool checks_;
  bool has_pinned_pages_ = false;
  WriteMarks marks_{0};
  std::size_t marks_room_ = 0;
  ChangeList changes_{runtime_};
  Fence sent_;
  std::set<const std::byte*> neighbours_;

  std::mutex growing_;  ///< Its holder waits for no kernel if one may be waiting for `admit`.
  std::map<std::size_t, Twin> twins_;
  TrafficTotals totals_;
  bool kernels_write_ = false;
  unsigned showings_ = 0;
  std::optional<WriteWitness> witness_;
};

}  // namespace tandem::detail
