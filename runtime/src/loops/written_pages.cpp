#include "loops/written_pages.hpp"

#include "loops/altered_pages.hpp"
#include "loops/program_heap.hpp"
#include "platform/pages.hpp"
#include "platform/write_watch.hpp"

#include <map>

namespace tandem::detail::loops {
namespace {

constexpr std::size_t most_small_pieces = 1024;  ///< Each may take a mapping of its own.

}  // namespace

std::optional<RunSet> WrittenPages::take(const RunSet& pieces) {
  // One thread scans 6 GiB sooner than several do.
  std::vector<std::span<std::byte>> written;
  bool can_tell = true;
  for (const Run run : pieces)
    can_tell &= take_written(heap::pages_of(heap::first(), run), written);
  if (!can_tell) return std::nullopt;
  RunSet offsets;
  for (const std::span<std::byte> pages : written) {
    const std::size_t first = heap::offset_of(pages.data());
    append(offsets, {first, first + pages.size()});
  }
  return offsets;
}

RunSet WrittenPages::resize_pages(const RunSet& offsets) {
  std::map<std::size_t, std::size_t> bytes_by_piece;
  for (const Run run : offsets) {
    for (std::size_t piece = run.first / piece_bytes; piece * piece_bytes < run.last; ++piece)
      bytes_by_piece[piece] += overlap(run, heap::bytes_of({piece, piece + 1})).size();
  }
  RunSet resized;
  for (const auto& [piece, bytes] : bytes_by_piece) {
    const Run own{piece, piece + 1};
    const std::span pages = heap::pages_of(heap::first(), own);
    const auto lock = heap::altered_pages().hold();
    if (heap::altered_pages().is_any_in(heap::bytes_of(own))) continue;
    if (run_at(small_, piece).size() != 0) {
      if (bytes < piece_bytes / 8) continue;
      end_write_watch(pages);
      map_by_huge_pages(pages);
      small_ = difference_of(small_, {own});
      huge_for_good_ = union_of(huge_for_good_, {own});
    } else {
      if (bytes < piece_bytes || run_at(huge_for_good_, piece).size() != 0 ||
          size_of(small_) >= most_small_pieces) {
        continue;
      }
      map_by_small_pages(pages);
      small_ = union_of(small_, {own});
    }
    append(resized, own);
  }
  return resized;
}

void WrittenPages::forget(const RunSet& pieces) {
  small_ = difference_of(small_, pieces);
  huge_for_good_ = difference_of(huge_for_good_, pieces);
}

}  // namespace tandem::detail::loops
