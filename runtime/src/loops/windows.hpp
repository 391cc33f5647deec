#pragma once

// Writes to memory outside the program's heap cannot be tracked, so each launch gets a fresh copy
// of its windows. The system reads them, and fails on what has been unmapped.

#include <tandem/detail/buffer.hpp>

#include "loops/mirror_space.hpp"
#include "loops/reached_windows.hpp"
#include "memory/transfer.hpp"

#include <cstdint>
#include <map>
#include <vector>

namespace tandem::detail::loops {

class Windows {
 public:
  Windows(Runtime& runtime, MirrorSpace& space) : runtime_{runtime}, space_{space} {}

  /// The pieces of the space that the copies of some pages take.
  static RunSet pieces_for(const RunSet& pages);

  /// Takes a first copy, which only `earlier` reads.
  void remember(const RunSet& pages);

  /// Null if that copy lacks the quad.
  const void* earlier(std::uint64_t address) const;

  /// Queues the table of `pages`, and gives the bytes sent. Those in `writable` have their pieces.
  /// The others are `pinned`, or else are read from a copy in host memory. Throws `OutOfMemory`.
  std::size_t send(Transfer& transfer, const RunSet& pages, const RunSet& writable, bool pinned,
                   LaunchParameters& parameters);

  /// After `send`, names those that a launch tries first. It does not note their use, so with
  /// `notes_use` that is only the window on the caller's stack.
  void name_first(LaunchParameters& parameters, bool notes_use);

  /// The pages of the latest launch that it may have used.
  RunSet used(const LaunchOutcome& outcome) const;

  /// Once a launch has ended.
  void release() { unsent_ = {}; }

 private:
  std::size_t send_copies(Transfer& transfer, std::size_t bytes);
  std::size_t stage_others(std::size_t bytes);
  void send_table(StreamState& stream, LaunchParameters& parameters);

  Runtime& runtime_;
  MirrorSpace& space_;
  Buffer staged_;  ///< For copies on their way.
  Buffer unsent_;  ///< For those that the device has no room for.
  Buffer staged_table_{runtime_, MemoryKind::fine, most_windows * sizeof(Window)};
  Buffer table_{runtime_, MemoryKind::device, most_windows * sizeof(Window)};
  std::size_t table_size_ = 0;  ///< So many of the two tables' entries are the same.
  std::vector<Window> windows_;
  std::map<std::uint64_t, std::vector<std::byte>> earlier_;
  RunSet named_;
};

}  // namespace tandem::detail::loops
