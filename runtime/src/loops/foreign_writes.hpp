#pragma once

// Code that the plugin has not compiled is *foreign*, and its atomics pass no gate. So a launch
// whose items went by an atomic's value looks for other traces of it:
//
// - A word that it has set during the send, as libstdc++ does for a function's `static`. Items may
//   have seen that flag without the data that it stands for.
// - A lock that it has taken and released. In the heap that leaves a written page. Elsewhere it
//   leaves nothing, so then all that the items stored to must be as it was.

#include "loops/launch_effects.hpp"
#include "loops/windows.hpp"

#include <optional>

namespace tandem::detail::loops {

struct ForeignWrites {
  std::optional<RunSet> written_pages;  ///< Of the heap, by their addresses, if they are tracked.
  const Windows& windows;               ///< A word that lacks its `earlier` copy counts as written.

  bool spared_heap() const { return written_pages && written_pages->empty(); }

  /// Whether they may have met the launch's.
  bool may_disturb(const LaunchEffects& collected) const;
};

bool observes_windows(std::span<const AtomicRecord> records);

/// Whether items wrote a word that they went by, and that another process could write in the merge.
bool updates_shared_memory(std::span<const AtomicRecord> records);

}  // namespace tandem::detail::loops
