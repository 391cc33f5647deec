#pragma once

#include "device/lendable.hpp"
#include "memory/check_mode.hpp"
#include "memory/held_blocks.hpp"
#include "memory/lending.hpp"
#include "memory/transparent/container_turns.hpp"
#include "memory/transparent/reconciler.hpp"

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

namespace tandem::detail {

/// When a transparent heap or region is sent and merged: before each piece of work that reaches it,
/// and at each wait for that work. Thread-safe.
///
/// It is *in use* from the first lease or launch until none is open or running and all is merged.
/// Meanwhile freed blocks are held, and no memory leaves the range.
class Transparent final : public Lendable, public Lending, public SnapshotMirror {
 public:
  struct Parts : RegionParts {
    std::shared_ptr<Window> window;  ///< Null if it is used in place.
  };

  Transparent(Parts parts, Placement placement, const MemoryOptions& options);
  ~Transparent() override { shut(); }
  Transparent(const Transparent&) = delete;
  Transparent& operator=(const Transparent&) = delete;

  Status status() const override;
  void begin_use(Use& use) override;
  void end_use(const Use& use, const Fence& queued) override;
  std::vector<bool> points_into(std::span<const std::span<const std::byte>> ranges) override;
  std::span<std::byte> for_copy(std::span<std::byte> bytes, bool on_device) override;
  void bring_back(Writers writers) override;
  void close() override;

  PlacedView begin(const LeaseRequest& request) override;
  void end(const LeaseRequest& request, const Fence* running) override;
  void end_on(const LeaseRequest& request, StreamState& stream) override;
  void wait() override;
  void poll() override;

  /// A snapshot begins once it is not in use, and keeps it so. Throws `UsageError` under a lease.
  void begin_snapshot();
  std::optional<PlacedView> send_snapshot(const LentBytes& lent, Transfer& transfer) override;
  void forget() override;
  void end_snapshot(const Fence& readers);

  /// Whether kernels may have written the host's bytes since the last call.
  bool take_written_in_place() { return was_written_.exchange(false); }

  /// Says how kernels reach the bytes of a view that would serve in place.
  PlacedView place(ViewState view) const;

  /// Waits for the kernels of a lease that was bound to a stream and has ended.
  void await_bound_lease();

  /// Lets kernels use a block that one of them has just allocated. False if they cannot.
  bool admit(Run block);

  /// Throws as `begin_snapshot` does.
  void release_mirror();

  /// Gives back all that it has on the device, for good.
  void shut() noexcept;

  ContainerTurns& containers() { return containers_; }
  void note_containers() { has_containers_ = true; }

  /// Runs `action` once, when it next stops being in use. That must not come back here.
  void on_rest(std::function<void()> action);

  WriteMarks* marks() { return reconciler_ ? reconciler_->marks() : nullptr; }
  void count(MemoryStatistics& statistics);

  /// As `ForkParty`'s.
  void lock(ForkParty::Stage stage);
  void unlock(bool in_child);

 private:
  /// How the host device's streams reach this, which may be gone before they run.
  struct Simulation {
    std::mutex mutex;
    Transparent* target;
  };

  void prepare(Use& use, const LeaseRequest* lease);
  bool try_to_prepare(Use& use, const LeaseRequest* lease, bool takes_marks, Fence& obstacle);
  std::unique_lock<std::mutex> lock_at_rest(const char* action);
  void simulate(StreamState& stream, bool shows);
  void finish_lease(const LeaseRequest& request, const Fence& running);

  // Under the mutex.
  Protection protection_for(const Use& use) const;
  void send(const Use& use, bool takes_marks);
  void note_work(const Fence& work, bool writes);
  void merge();
  void catch_up(Writers writers);
  void catch_up_quietly();
  void recycle();
  void release_sealed();
  void publish();
  Fence unseen_work() const;

  Parts parts_;
  Runtime& runtime_;
  Placement placement_;
  std::optional<StrayPointers> strays_;
  std::unique_ptr<HandOver> in_place_;  ///< For the caches or pages of memory that is not fine.
  std::optional<Reconciler> reconciler_;
  ContainerTurns containers_;
  std::shared_ptr<Simulation> simulation_;

  // For those who do not take the mutex. They take it before they act on one.
  std::atomic<bool> is_in_use_{false};
  std::atomic<bool> is_leased_{false};
  std::atomic<bool> is_read_only_{false};
  std::atomic<bool> is_unmerged_{false};
  std::atomic<bool> was_written_{false};
  std::atomic<bool> is_snapshotted_{false};
  std::atomic<bool> has_bound_kernels_{false};
  std::atomic<bool> has_containers_{false};
  std::atomic<bool> counts_on_mirror_{false};  ///< A running kernel's view has `all_mirrored`.

  std::mutex mutex_;                    ///< Never held while waiting for a user's kernel.
  std::array<unsigned, 2> leases_{};    ///< By whether they write, as is the next.
  std::array<unsigned, 2> queueing_{};  ///< Between `begin_use` and `end_use`.
  Fence kernels_;
  Fence writers_;
  bool is_due_ = false;  ///< Some writer has ended since the last merge.
  Fence bound_;          ///< The last bound lease's end, for the next lease to follow.
  Fence bystanders_;     ///< What a send must wait for: a snapshot's readers, and copies meanwhile.
  std::vector<const void*> sealed_;  ///< Freed blocks that only `sealed_users_` may be using.
  Fence sealed_users_;

  std::mutex resting_;  ///< Kernels' calls take it, so it is never held during a wait.
  std::function<void()> on_rest_;
};

}  // namespace tandem::detail
