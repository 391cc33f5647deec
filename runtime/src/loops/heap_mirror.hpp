#pragma once

#include "loops/mirror_space.hpp"
#include "loops/written_lines.hpp"
#include "loops/written_pages.hpp"

#include <cstdint>
#include <optional>

namespace tandem::detail::loops {

/// Keeps copies of pieces of the program's heap up to date, while other threads go on writing.
class HeapMirror {
 public:
  HeapMirror(Runtime& runtime, MirrorSpace& space)
      : space_{space}, marked_lines_{runtime}, paged_lines_{runtime} {}

  /// Queues all that was written before this call to `pieces`, which are pinned and backed, and
  /// gives its size. Call it again only once the stream has done that. Throws `OutOfMemory`,
  /// having lost no write.
  std::size_t send(StreamState& stream, const RunSet& pieces);

  /// What `send` leaves to do while the device works. The next begins with it, if need be.
  void end_send();

  /// Those of which the latest send took much, though it was not their first.
  RunSet costly() const;

  /// The addresses in `pieces` that have been written to past the marks since the latest send
  /// began, if pages are tracked. The next send still takes them.
  std::optional<RunSet> written_meanwhile(const RunSet& pieces);

  /// Of pieces that are written without the CPU's doing, or whose copies are.
  void outdate(const RunSet& pieces) { current_ = difference_of(current_, pieces); }

 private:
  MirrorSpace& space_;
  WrittenLines marked_lines_;
  WrittenPages pages_;
  WrittenLines paged_lines_;  ///< Those of the pages.
  RunSet current_;            ///< Their copies differ only where there are marks or written pages.
  RunSet sent_before_;
  RunSet sent_again_;  ///< Whole, by the latest send.
};

}  // namespace tandem::detail::loops
