#pragma once

#include <tandem/capabilities.hpp>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

namespace tandem {

/// How the two sides take turns. The user states this, and the runtime picks the placement.
enum class Sharing : std::uint8_t {
  /// Both sides read and write at once, ordered by atomics. Bare pointers work in kernels.
  live,
  /// Kernels use the memory under a lease, through its view. While that is read-only both sides
  /// read; while it is writable the CPU keeps off.
  phased,
  /// Kernels follow bare pointers, and the CPU may allocate, free, read and write at any time. A
  /// launch sees what was written before it, and every wait brings its writes back.
  transparent,
  /// `transparent` for a heap, and `phased` for adopted memory and for a mirror on an APU.
  automatic,
};

/// Where kernels find the bytes.
///
/// `system` needs pageable access. `managed` needs concurrent managed access. A transparent
/// `Region` is always in place.
enum class Placement : std::uint8_t {
  automatic,  ///< Whichever suits the device and the sharing.
  fine,       ///< In place, in pinned host memory that is coherent while a kernel runs.
  coarse,     ///< In place, in an APU's host memory that the GPU caches. Not if live.
  mirror,     ///< In a byte-identical copy in device memory. Not if live.
  managed,    ///< Wherever the driver has migrated them.
  system,     ///< In place, in ordinary pageable memory.
};

/// How a `Heap` or a `Region` is shared.
struct MemoryOptions {
  Sharing sharing = Sharing::automatic;        ///< Whose turn it is when.
  Placement placement = Placement::automatic;  ///< Forces where kernels find the bytes.

  /// The most that a heap may hold. 0 means all of the host's memory where a heap can grow in
  /// place, and up to 1 GiB where all of it must be allocated at once (managed memory, and AMD
  /// without `Capabilities::grows_in_place`).
  ///
  /// The host's memory is the container's limit, if that is less. The n-th heap that exists gets at
  /// most 4 TiB / n by default.
  std::size_t capacity = 0;

  /// The most device memory that a mirror may take. Past it, kernels work in place: on a whole
  /// phased heap, and on the rest of a transparent one.
  std::size_t device_budget = std::numeric_limits<std::size_t>::max();

  /// Promises that the CPU makes every write through `edit()`, or to memory allocated since the
  /// last launch, lease or snapshot. The next then sends only those 64-byte lines, instead of
  /// everything, or in a transparent heap every page that was written.
  ///
  /// The marks take 1.6% of the heap on each side. If other threads launch, edit inside
  /// `Region::writing`. A `std::pmr` container does not mark its elements: after
  /// `heap.edit(p).edges.push_back(e)`, call `heap.edit(&p->edges.back())` too.
  bool track_writes = false;

  /// Looks for unmarked writes at each hand-over, and for pointers that leave the heap. Slow. A
  /// phased heap is then mirrored on an APU too, to have something to compare with.
  ///
  /// An unmarked write is kept. A transparent heap that was built with no `AllocateIn` is reported
  /// by its first read-only lease. A pointer that only the CPU follows looks like a mistake, as do
  /// leftovers in a vector's spare capacity, so each is reported once and the next launch goes
  /// ahead. In a phased heap the check misses:
  ///
  /// - a bare pointer that is read under a read-only lease, as in indexing a vector without
  ///   `View::span`;
  /// - a pointer to a freed block of the same heap;
  /// - an index past the end of an `ArrayView`, or the view of an array that is gone;
  /// - a kernel that captures by reference, or reads ordinary host memory.
  bool check = false;

  /// Promises that io_uring's registered buffers, RDMA and the like never write this heap. Without
  /// it, a process that has such buffers sends a transparent heap whole at each launch.
  bool ignore_pinned_pages = false;
};

/// What `choose_placement` gives.
struct PlacementChoice {
  Placement placement;      ///< Never `automatic`.
  std::string_view reason;  ///< In the words that `tandem info` prints.
};

/// Throws `PlacementError`, with the reason, if the device cannot honour a forced placement.
PlacementChoice choose_placement(const Capabilities& capabilities, const MemoryOptions& options);

///@{
/// The enumerator's name.
std::string_view name(Sharing sharing);
std::string_view name(Placement placement);
///@}

}  // namespace tandem
