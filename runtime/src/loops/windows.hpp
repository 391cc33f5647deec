#pragma once

// How loops reach memory outside the program's heap: stacks, globals, libraries' blocks and mapped
// files. An item that meets an address there reports it and gives up; the runtime puts a window
// around it, and repeats the launch. Writes to that memory cannot be tracked, so each launch gets a
// fresh copy of its windows, which the system makes: it fails on what has been unmapped.

#include <tandem/detail/buffer.hpp>

#include "loops/mirror_space.hpp"
#include "memory/run.hpp"

#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace tandem::detail::loops {

/// Adds the readable pages within `reach` of each address, as far as its mapping goes. The
/// program's heap is left out.
void add_windows_around(std::span<const std::uint64_t> addresses, std::uint64_t reach,
                        std::vector<Run>& wanted);

class Windows {
 public:
  Windows(Runtime& runtime, MirrorSpace& space) : runtime_{runtime}, space_{space} {}

  /// Takes a first copy, which only `earlier` reads.
  void remember(std::vector<Run> wanted, std::uint64_t job);

  /// Null if that copy lacks the quad.
  const void* earlier(std::uint64_t address) const;

  /// Queues a copy of `wanted` and of the stack above the job. Throws `OutOfMemory`.
  void send(StreamState& stream, std::vector<Run> wanted, LaunchParameters& parameters);

  std::uint64_t bytes() const { return bytes_; }

  /// Those of the latest launch that are worth sending to the next.
  std::vector<Run> used(const LaunchOutcome& outcome) const;

 private:
  Runtime& runtime_;
  MirrorSpace& space_;
  Buffer staged_;  ///< The table, and then the bytes.
  Buffer table_;
  std::span<AddressWindow> windows_;
  std::map<std::uint64_t, std::vector<std::byte>> earlier_;
  std::uint64_t near_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace tandem::detail::loops
