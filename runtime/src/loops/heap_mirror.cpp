#include "loops/heap_mirror.hpp"

#include "loops/launch_kernels.hpp"
#include "loops/program_heap.hpp"
#include "loops/store_marks.hpp"
#include "memory/line_copy.hpp"
#include "platform/pages.hpp"
#include "platform/pinned_pages.hpp"

#include <algorithm>

namespace tandem::detail::loops {
namespace {

/// Marks the lines of those pieces that are not written all over, and gives the others.
RunSet mark_or_take_whole(const RunSet& offsets) {
  RunSet whole;
  RunSet whole_offsets;
  for (const Run run : offsets) {
    const std::size_t first = round_up(run.first, piece_bytes) / piece_bytes;
    const Run pieces{first, std::max(first, run.last / piece_bytes)};
    append(whole, pieces);
    append(whole_offsets, heap::bytes_of(pieces));
  }
  for (const Run run : difference_of(offsets, whole_offsets))
    heap::marks().mark(run.first, run.size());
  return whole;
}

}  // namespace

std::size_t HeapMirror::send(StreamState& stream, const RunSet& pieces) {
  end_send();
  const RunSet cleared = space_.take_cleared();
  outdate(cleared);
  sent_before_ = difference_of(sent_before_, cleared);
  pages_.forget(cleared);
  const RunSet current = intersection_of(pieces, current_);
  RunSet fresh = difference_of(pieces, current);
  RunSet whole = fresh;
  outdate(pieces);  // In case this throws.
  const auto send_lines = [&](WrittenLines& lines, const RunSet& among) {
    lines.take(among, whole);
    copy_listed_lines_async(stream, heap::second(), space_.origin(), lines.entries());
  };
  send_lines(marked_lines_, pieces);  // The device copies these while the pages are searched.

  const std::optional<RunSet> written = WrittenPages::take(current);
  const RunSet touched = written ? units_touched_by(*written, piece_bytes) : pieces;
  if (written) fresh = union_of(fresh, pages_.resize_pages(*written));
  // Apart, since a range that is partly new counts as written all over.
  RunSet untrusted = pieces;
  if (WrittenPages::take(fresh) && written) {
    // A device can write to pages that are pinned for it, unseen. Pinning counts as a write.
    untrusted = union_of(fresh, touched);
    if (!untrusted.empty() && !has_pinned_pages()) untrusted.clear();
  }
  whole = written ? union_of(union_of(whole, fresh), mark_or_take_whole(*written)) : pieces;
  send_lines(paged_lines_, difference_of(touched, whole));
  for (const Run run : whole) {
    const Run bytes = heap::bytes_of(run);
    request_marks(heap::pages_of(heap::first(), run));
    copy_range_async(stream, {heap::second(), space_.origin(), bytes.first, bytes.last});
  }
  current_ = union_of(current_, difference_of(pieces, untrusted));
  sent_again_ = intersection_of(whole, sent_before_);
  sent_before_ = union_of(sent_before_, pieces);
  return marked_lines_.bytes() + paged_lines_.bytes() + size_of(whole) * piece_bytes;
}

RunSet HeapMirror::costly() const {
  constexpr std::size_t much = piece_bytes / 32;
  return union_of(sent_again_,
                  union_of(marked_lines_.pieces_with(much), paged_lines_.pieces_with(much)));
}

void HeapMirror::end_send() {
  marked_lines_.look_again();
  paged_lines_.look_again();
}

std::optional<RunSet> HeapMirror::written_meanwhile(const RunSet& pieces) {
  std::optional<RunSet> written = WrittenPages::take(pieces);
  outdate(written ? units_touched_by(*written, piece_bytes) : pieces);
  if (written) std::ranges::transform(*written, written->begin(), heap::addresses_of);
  return written;
}

}  // namespace tandem::detail::loops
