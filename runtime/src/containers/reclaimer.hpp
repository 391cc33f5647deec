#pragma once

#include <tandem/array.hpp>
#include <tandem/detail/containers/heap_link.hpp>

#include "memory/region_state.hpp"

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <span>
#include <vector>

namespace tandem::detail {

/// Frees retired blocks once nobody can be reading them. They gather in an open batch. Sealing it
/// notes who is pinned just then, and it is freed when all of those have moved on. Nothing here
/// waits for a reader. Thread-safe.
class Reclaimer {
 public:
  explicit Reclaimer(RegionState& heap);

  PinSlots wave_slots();

  /// A pin for a CPU thread, or for a wave that found no slot.
  std::uint64_t pin();
  void unpin(std::uint64_t ticket);

  /// Null blocks are skipped. If they are large, they are not kept waiting for a full batch.
  void retire(std::span<void* const> blocks, bool large);

  /// For a container's nodes of `bytes` each, of which many threads replace many. A thread gathers
  /// some before it takes the common lock, and keeps some of those that come free as spares.
  void retire_nodes(std::span<void* const> nodes, std::size_t bytes);

  /// One of the calling thread's spares, or null.
  void* take_spare(std::size_t bytes, std::size_t alignment);

  /// Frees what it can, spares too. True if that was anything.
  bool collect();

 private:
  struct alignas(64) ThreadSlot {
    std::uint32_t count = 0;  ///< Odd while pinned.
  };
  struct Reader {
    const std::uint32_t* slot;
    std::uint32_t count;
  };

  struct Retired {
    void* block;
    std::size_t node_bytes;  ///< 0 unless it can be a spare.
  };
  using Batch = std::vector<Retired>;

  /// Threads are spread over these. Its mutex comes after the others.
  struct alignas(64) Tray {
    std::mutex mutex;
    Batch retired;
    Batch spares;
  };

  Tray& own_tray() { return trays_[thread_number() % trays_.size()]; }
  void take_unread(Batch& unread, bool everything);
  void free_unread(std::unique_lock<std::mutex> lock, bool everything, Tray* for_spares = nullptr);
  void seal();
  bool sealed_is_unread();

  RegionState& heap_;
  Scratch<std::uint32_t> claims_;
  Array<std::uint32_t> published_;
  std::array<ThreadSlot, 64> thread_slots_;
  std::atomic<bool> urgent_{false};  ///< Something large is waiting.
  std::array<Tray, 32> trays_;
  std::shared_mutex freeing_;  ///< Shared by those who have blocks in hand, outside the mutex.

  std::mutex mutex_;
  std::set<std::uint64_t> tickets_;  ///< The pins that found no slot.
  std::uint64_t next_ticket_ = thread_slots_.size();
  Batch open_;
  Batch sealed_;
  std::vector<Reader> readers_;      ///< Those that may be reading the sealed batch,
  std::uint64_t sealed_ticket_ = 0;  ///< with the tickets below this one.
};

}  // namespace tandem::detail
