#pragma once

// How loops reach memory outside the program's heap: stacks, globals, libraries' blocks and mapped
// files. An item that meets an address there reports it and gives up; the runtime puts a window
// around it, and repeats the launch.

#include "loops/launch_layout.hpp"
#include "platform/mappings.hpp"
#include "platform/run_sets.hpp"

#include <cstdint>
#include <vector>

namespace tandem::detail::loops {

/// Whole pages, by their addresses.
struct ReachedWindows {
  RunSet all;
  RunSet stored;  ///< Those of them that must be writable.
  RunSet barred;  ///< Those that are reached by pieces. None of them is added.

  /// Adds the pages within `reach` of an address, as far as its mapping goes and allows the access.
  void add_around(const std::vector<Mapping>& mappings, std::uint64_t address, std::uint64_t reach,
                  bool is_store);

  /// The same for each address that a launch missed.
  void add_missed(const LaunchOutcome& outcome, std::uint64_t reach);

  /// Drops what can no longer be read, or written.
  void keep_mapped(const std::vector<Mapping>& mappings);

  void bar(RunSet pages);

  /// With the stack just above a loop's job.
  ReachedWindows with_stack(std::uint64_t job) const;

  std::uint64_t size() const { return size_of(all) + size_of(stored); }
};

/// Whether a write to one of `pages` can show at another. It would not in their copies.
bool have_aliases(const RunSet& pages);

/// Whether other processes may have any of them.
bool are_any_shared(const RunSet& addresses);

}  // namespace tandem::detail::loops
