// The device scans the marks itself, even the CPU's: it streams the bitmap of a 512 MiB heap in 20
// microseconds, sooner than a core can pull it out of the other cores' caches. Each block lists the
// lines that its threads found and then copies them together, in address order, so that runs of
// marked lines coalesce and cross the link as fast as a DMA copy would.

#include "memory/line_copy.hpp"

#include <tandem/detail/marks.hpp>

namespace tandem::detail {
namespace {

constexpr unsigned line_copy_threads = 256;

struct LineList {
  std::uint32_t count;
  std::uint16_t lines[line_copy_threads * lines_per_mark_word];
};

struct alignas(16) LinePiece {
  std::uint64_t words[2];
};

TANDEM_KERNEL bool is_whole_piece(const ByteRange& range, std::size_t offset) {
  return offset >= range.first && offset + sizeof(LinePiece) <= range.last;
}

TANDEM_KERNEL LinePiece read_piece(const ByteRange& range, std::size_t offset) {
  return is_whole_piece(range, offset) ? *reinterpret_cast<const LinePiece*>(range.from + offset)
                                       : LinePiece{};
}

TANDEM_KERNEL void write_piece(const ByteRange& range, std::size_t offset, LinePiece piece) {
  if (is_whole_piece(range, offset)) {
    *reinterpret_cast<LinePiece*>(range.to + offset) = piece;
    return;
  }
  for (std::size_t at = offset; at < offset + sizeof(LinePiece); ++at) {
    if (at >= range.first && at < range.last) range.to[at] = range.from[at];
  }
}

struct RangeCopyKernel {
  ByteRange range;

  TANDEM_KERNEL void operator()(std::size_t piece) const {
    const std::size_t offset = piece * sizeof(LinePiece);
    write_piece(range, offset, read_piece(range, offset));
  }
};

struct LineCopyKernel {
  static constexpr unsigned max_threads = line_copy_threads;
  static constexpr unsigned pieces_per_line = line_bytes / sizeof(LinePiece);
  static constexpr unsigned reads_in_flight = 4;

  LineCopy copy;
  std::size_t words;

  TANDEM_KERNEL void operator()(const Block& block, LineList& list) const {
    if (block.thread() == 0) list.count = 0;
    block.sync();
    for (unsigned w = block.thread(); w < line_copy_threads; w += block.size()) {
      if (word_of(block, w) < words) take_marks(copy.marks[word_of(block, w)], w, list);
    }
    block.sync();

    const unsigned pieces = list.count * pieces_per_line;
    for (unsigned first = block.thread(); first < pieces; first += reads_in_flight * block.size()) {
      LinePiece read[reads_in_flight] = {};
      TANDEM_UNROLL
      for (unsigned i = 0; i < reads_in_flight; ++i) {
        const unsigned p = first + i * block.size();
        if (p < pieces) read[i] = read_piece(copy.range, offset_of(block, list, p));
      }
      TANDEM_UNROLL
      for (unsigned i = 0; i < reads_in_flight; ++i) {
        const unsigned p = first + i * block.size();
        if (p < pieces) write_piece(copy.range, offset_of(block, list, p), read[i]);
      }
    }
    if (block.thread() == 0 && list.count != 0) {
      fetch<Operation::add, Scope::device>(copy.lines_copied, list.count, Order::relaxed);
    }
  }

  /// Blocks take short runs of words in turn, so that many share a stretch that is marked all over.
  TANDEM_KERNEL static std::size_t word_of(const Block& block, unsigned index) {
    constexpr std::size_t run = 32;
    return (index / run * block.count() + block.index()) * run + index % run;
  }

  TANDEM_KERNEL static std::size_t offset_of(const Block& block, const LineList& list,
                                             unsigned piece) {
    const unsigned listed = list.lines[piece / pieces_per_line];
    const std::size_t line = word_of(block, listed / lines_per_mark_word) * lines_per_mark_word +
                             listed % lines_per_mark_word;
    return line * line_bytes + piece % pieces_per_line * sizeof(LinePiece);
  }

  TANDEM_KERNEL static void take_marks(std::uint32_t& word, unsigned index, LineList& list) {
    std::uint32_t marks = word;
    if (marks == 0) return;
    word = 0;
    std::uint32_t place =
        fetch<Operation::add, Scope::device>(&list.count, count_lanes(marks), Order::relaxed);
    for (; marks != 0; marks &= marks - 1) {
      list.lines[place++] = std::uint16_t(index * lines_per_mark_word + first_lane(marks));
    }
  }
};

}  // namespace

void copy_range_async(Stream& stream, const ByteRange& range) {
  // From the start of a line, so that a wave's reads do not straddle more of them than they must.
  const std::size_t first = range.first / line_bytes * line_bytes / sizeof(LinePiece);
  const std::size_t last = (range.last + sizeof(LinePiece) - 1) / sizeof(LinePiece);
  stream.for_each_async(first, last, RangeCopyKernel{range});
}

void copy_lines_async(Stream& stream, const Capabilities& capabilities, const LineCopy& copy) {
  const std::size_t words = mark_words_for(copy.range.last);
  const Grid grid{std::uint32_t((words + line_copy_threads - 1) / line_copy_threads),
                  capabilities.is_gpu ? line_copy_threads : capabilities.wave_size};
  stream.launch_async<LineList>(grid, LineCopyKernel{copy, words});
}

}  // namespace tandem::detail
