#pragma once

#include <tandem/detail/shareable.hpp>
#include <tandem/device.hpp>
#include <tandem/lease.hpp>
#include <tandem/placement.hpp>
#include <tandem/snapshot.hpp>
#include <tandem/view.hpp>

#include <cstddef>
#include <memory>
#include <span>

namespace tandem {

namespace detail {
class RegionState;
}

/// What `Region::statistics` gives, in bytes.
struct MemoryStatistics {
  std::size_t allocated = 0;  ///< Bytes in live blocks, rounded up to their size classes.
  std::size_t used = 0;       ///< The range that blocks have ever reached.
  std::size_t capacity = 0;   ///< The most that it may hold.
  std::size_t mirror = 0;     ///< Device memory that the mirror takes now.
  std::size_t tracking = 0;   ///< What each side spends on marking changed lines.
  std::size_t sent = 0;       ///< By all hand-overs so far.
  std::size_t received = 0;   ///< Brought back by them.
};

/// One contiguous range of host memory that a device shares. Construct one to adopt memory that
/// exists already, such as a mapped file; a `Heap` is one that allocates. Thread-safe.
class Region {
 public:
  /// Adopts `memory` without copying it. It must outlive the region and its leases. Throws
  /// `PlacementError` if it overlaps another region, or the device cannot reach it as asked. The
  /// destructor waits for the device's kernels, however long they take, so that the memory can be
  /// unmapped next.
  Region(const Device& device, std::span<std::byte> memory, const MemoryOptions& options = {});

  /// Adopts memory that must not be written.
  Region(const Device& device, std::span<const std::byte> memory,
         const MemoryOptions& options = {});

  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

  /// Hands the memory to the device, and blocks while what changed is sent. Leases of phased memory
  /// may overlap only if all are read-only, and otherwise throw `UsageError`. On live memory a
  /// lease moves nothing and does not restrict the CPU, so that one code path can serve every
  /// sharing.
  Lease lend(Permission permission, const LeaseOptions& options);

  /// A lease with the default options.
  Lease lend(Permission permission) { return lend(permission, LeaseOptions{}); }

  /// A lease that is bound to `stream`: see `LeaseOptions::stream`.
  Lease lend(Permission permission, Stream& stream) {
    return lend(permission, LeaseOptions{.stream = &stream});
  }

  /// A read-only lease that sends nothing: see `LeaseOptions::in_place`.
  Lease lend_in_place() { return lend(read_only, LeaseOptions{.in_place = true}); }

  /// Waits for the open sections to end, and sends what changed while new ones wait. It shows every
  /// section that ended before it, and no part of any other. Snapshots take turns: this waits for
  /// another thread's, and for the kernels of the last.
  ///
  /// Throws `UsageError` inside a section, if this thread's last snapshot is open, or if memory
  /// that is not live is lent; nor can that be lent until the snapshot ends.
  Snapshot snapshot();

  /// One that only the work on `stream` may use, and whose end does not block.
  Snapshot snapshot(Stream& stream);

  /// Keeps a snapshot from starting until the section ends, and waits while one is being sent.
  /// Tandem's containers open their own.
  Section writing();

  /// Blocks until the kernels that have been given this memory have ended, and their writes are
  /// back. Throws `Timeout` or `Cancelled`, or `UsageError` while phased memory is lent.
  void wait();

  /// The view of live or transparent memory, which needs no lease. Throws `UsageError` if it is
  /// phased.
  View view() const;

  /// `*pointer`, for the CPU to write before the next launch, lease or snapshot, which will send
  /// it. Needed only with `track_writes`. Throws `UsageError` while phased memory is lent.
  template <class T>
  T& edit(const T* pointer) {
    return edit(pointer, 1).front();
  }

  /// `count` elements, for the CPU to write.
  template <class T>
  std::span<T> edit(const T* pointer, std::size_t count) {
    detail::require_shareable<T>();
    mark(pointer, count * sizeof(T));
    return {const_cast<T*>(pointer), count};
  }

  /// Starts fetching `*pointer` and its mark, so that many scattered edits need not each wait for
  /// both. Only a hint: it marks nothing, and takes any address.
  void prefetch_edit(const void* pointer) const;

  /// Gives the mirror's device memory back. The next use sends everything.
  void release_mirror();

  /// Whether the address is in its range.
  bool contains(const void* pointer) const;

  /// The device that shares it.
  const Device& device() const;

  /// Never `automatic`.
  Sharing sharing() const;

  /// What was chosen for it. `Lease::placement` says what one lease got.
  Placement placement() const;

  /// Its sizes and traffic so far.
  MemoryStatistics statistics() const;

 protected:
  /// \cond
  explicit Region(std::shared_ptr<detail::RegionState> state) : state_{std::move(state)} {}
  /// \endcond

 private:
  friend struct detail::Access;

  void mark(const void* pointer, std::size_t bytes);

  std::shared_ptr<detail::RegionState> state_;
};

}  // namespace tandem
