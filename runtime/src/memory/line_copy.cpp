// The device searches the marks itself, even the CPU's, sooner than a core can pull them out of the
// other cores' caches. Each block lists its marked groups, then their marked lines, and copies
// those together, so that runs of them coalesce and cross the link as fast as a DMA copy would.

#include "memory/line_copy.hpp"

#include <tandem/wave.hpp>

#include "memory/quad.hpp"

namespace tandem::detail {
namespace {

constexpr unsigned groups_per_block = 128;

struct LineList {
  std::uint32_t group_count;
  std::uint32_t count;
  std::uint8_t groups[groups_per_block];
  std::uint16_t lines[groups_per_block * lines_per_group];
};

TANDEM_KERNEL bool is_whole_quad(const ByteRange& range, std::size_t offset) {
  return offset >= range.first && offset + sizeof(Quad) <= range.last;
}

TANDEM_KERNEL Quad read_quad(const ByteRange& range, std::size_t offset) {
  return is_whole_quad(range, offset) ? *reinterpret_cast<const Quad*>(range.from + offset)
                                      : Quad{};
}

TANDEM_KERNEL void write_quad(const ByteRange& range, std::size_t offset, Quad quad) {
  if (!is_whole_quad(range, offset)) {
    for (std::size_t at = offset; at < offset + sizeof(Quad); ++at) {
      if (at >= range.first && at < range.last) range.to[at] = range.from[at];
    }
  } else if (range.second == nullptr) {
    *reinterpret_cast<Quad*>(range.to + offset) = quad;
  } else if (Quad& second = *reinterpret_cast<Quad*>(range.second + offset); !(second == quad)) {
    quad.store(range.to + offset, quad.differences(second));
    second = quad;
  }
}

struct RangeCopyKernel {
  ByteRange range;

  TANDEM_KERNEL void operator()(std::size_t quad) const {
    const std::size_t offset = quad * sizeof(Quad);
    write_quad(range, offset, read_quad(range, offset));
  }
};

struct LineCopyKernel {
  static constexpr unsigned max_threads = 256;
  static constexpr unsigned quads_per_line = line_bytes / sizeof(Quad);
  static constexpr unsigned quads_per_group = lines_per_group / sizeof(Quad);  ///< Of marks.
  static constexpr unsigned reads_in_flight = 4;

  LineCopy copy;
  std::size_t first_group;
  std::size_t last_group;

  TANDEM_KERNEL void operator()(const Block& block, LineList& list) const {
    if (block.thread() == 0) list.group_count = list.count = 0;
    block.sync();
    for (unsigned g = block.thread(); g < groups_per_block; g += block.size()) {
      take_group(block, g, list);
    }
    block.sync();
    for (unsigned q = block.thread(); q < list.group_count * quads_per_group; q += block.size()) {
      take_lines(block, list.groups[q / quads_per_group], q % quads_per_group, list);
    }
    block.sync();

    const unsigned quads = list.count * quads_per_line;
    for (unsigned first = block.thread(); first < quads; first += reads_in_flight * block.size()) {
      Quad read[reads_in_flight] = {};
      TANDEM_UNROLL
      for (unsigned i = 0; i < reads_in_flight; ++i) {
        const unsigned q = first + i * block.size();
        if (q < quads) read[i] = read_quad(copy.range, offset_of(block, list, q));
      }
      TANDEM_UNROLL
      for (unsigned i = 0; i < reads_in_flight; ++i) {
        const unsigned q = first + i * block.size();
        if (q < quads) write_quad(copy.range, offset_of(block, list, q), read[i]);
      }
    }
    if (block.thread() == 0 && list.count != 0) {
      fetch<Operation::add, Scope::device>(copy.bytes_copied, list.count * line_bytes,
                                           Order::relaxed);
    }
  }

  /// Blocks take short runs of groups in turn, so that many share a stretch that is marked all
  /// over.
  TANDEM_KERNEL std::size_t group_of(const Block& block, unsigned index) const {
    constexpr std::size_t run = 32;
    return first_group + (index / run * block.count() + block.index()) * run + index % run;
  }

  TANDEM_KERNEL std::size_t offset_of(const Block& block, const LineList& list,
                                      unsigned quad) const {
    const unsigned listed = list.lines[quad / quads_per_line];
    return group_of(block, listed / lines_per_group) * group_bytes +
           listed % lines_per_group * line_bytes + quad % quads_per_line * sizeof(Quad);
  }

  // The host takes a whole sector much faster than a part of one, which it has to read first. So
  // these two clear their neighbours' marks as well.
  TANDEM_KERNEL void take_group(const Block& block, unsigned index, LineList& list) const {
    const std::size_t group = group_of(block, index);
    const bool is_marked = group < last_group && copy.marks.groups[group] != 0;
    if (Wave::active().ballot(is_marked) != 0 && group < last_group) copy.marks.groups[group] = 0;
    if (!is_marked) return;
    list.groups[take_place(list.group_count)] = index;
  }

  TANDEM_KERNEL void take_lines(const Block& block, unsigned index, unsigned part,
                                LineList& list) const {
    Quad& marks =
        reinterpret_cast<Quad*>(copy.marks.lines)[group_of(block, index) * quads_per_group + part];
    unsigned marked = Quad{marks}.differences({});
    marks = {};
    if (marked == 0) return;
    std::uint32_t place = take_place(list.count, count_lanes(marked));
    for (; marked != 0; marked &= marked - 1) {
      list.lines[place++] = index * lines_per_group + part * sizeof(Quad) + first_lane(marked);
    }
  }
};

}  // namespace

void copy_range_async(StreamState& stream, const ByteRange& range) {
  // From the start of a line, so that a wave's reads do not straddle more of them than they must.
  const std::size_t first = range.first / line_bytes * line_bytes / sizeof(Quad);
  const std::size_t last = (range.last + sizeof(Quad) - 1) / sizeof(Quad);
  stream.for_each(first, last, RangeCopyKernel{range});
}

void copy_lines_async(StreamState& stream, const LineCopy& copy) {
  const Capabilities& capabilities = stream.capabilities();
  const std::size_t first = copy.range.first / group_bytes;
  const std::size_t last = Marks::groups_for(copy.range.last);
  const Grid grid{std::uint32_t((last - first + groups_per_block - 1) / groups_per_block),
                  capabilities.is_gpu ? LineCopyKernel::max_threads : capabilities.wave_size};
  stream.launch<LineList>(grid, LineCopyKernel{copy, first, last});
}

}  // namespace tandem::detail
