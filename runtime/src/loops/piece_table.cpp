#include "loops/piece_table.hpp"

#include "loops/program_heap.hpp"

#include <cstring>

namespace tandem::detail::loops {
namespace {

constexpr std::size_t table_bytes = heap_pieces * sizeof(std::uint32_t);
constexpr std::size_t quick_bytes = quick_pieces + 1;

}  // namespace

PieceTable::PieceTable(Runtime& runtime, StreamState& stream)
    : on_host_{runtime, MemoryKind::fine, table_bytes + quick_bytes},
      on_device_{runtime, MemoryKind::device, table_bytes + quick_bytes} {
  std::memset(on_host_.data(), 0, on_host_.bytes());
  stream.fill(on_device_.data(), {}, on_device_.bytes());
}

// Release: a direct launch that sees the bits finds the piece pinned.
void PieceTable::add_bits(const RunSet& pieces, std::uint32_t bits) {
  for (const Run run : pieces) {
    for (std::uint32_t& entry : std::span{on_host_.data<std::uint32_t>() + run.first, run.size()}) {
      __atomic_store_n(&entry, entry | bits, __ATOMIC_RELEASE);
    }
  }
}

void PieceTable::send_quick(StreamState& stream, const Contents& contents) {
  const std::span quick{on_host_.data<std::uint8_t>() + table_bytes,
                        stack_pieces + heap::piece_count()};
  const auto set = [&](const RunSet& pieces, std::size_t start, std::uint32_t bits) {
    for (const Run run : pieces)
      std::ranges::fill(quick.subspan(start + run.first, run.size()), bits);
  };
  constexpr std::uint32_t both = piece::readable | piece::writable;
  std::ranges::fill(quick, 0);
  if (contents.has_copies) {
    set({{stack_pieces - contents.stack_count, stack_pieces}}, 0, both);
  } else {
    set(contents.readable, stack_pieces, piece::readable);
  }
  set(difference_of(contents.writable, contents.costly), stack_pieces, both);
  stream.copy(on_device_.data() + table_bytes, quick.data(), quick.size());
}

void PieceTable::send(StreamState& stream, const Contents& contents, LaunchParameters& parameters) {
  if (contents != sent_) {
    const std::size_t bytes = heap::piece_count() * sizeof(std::uint32_t);
    sent_.reset();
    std::memset(on_host_.data(), 0, bytes);
    add_bits(contents.readable, piece::readable);
    add_bits(contents.writable, piece::writable);
    add_bits(contents.costly, piece::costly);
    add_bits(contents.by_windows, piece::by_windows);
    stream.copy(on_device_.data(), on_host_.data(), bytes);
    send_quick(stream, contents);
    sent_ = contents;
  }
  const bool is_direct = parameters.stores == Stores::direct;
  parameters.pieces = (is_direct ? on_host_ : on_device_).data<std::uint32_t>();
  parameters.quick = on_device_.data<std::uint8_t>() + table_bytes;
  parameters.quick_first = std::uint32_t(parameters.heap / piece_bytes - stack_pieces);
  parameters.quick_distance =
      (contents.has_copies ? parameters.mirror : parameters.heap_in_place) - parameters.heap;
}

std::span<const std::uint32_t> PieceTable::fetch(Transfer& transfer) {
  const std::span table{on_host_.data<std::uint32_t>(), heap::piece_count()};
  sent_.reset();
  transfer.copy(table.data(), on_device_.data(), table.size_bytes());
  transfer.outlast();
  return table;
}

void PieceTable::open(const RunSet& pieces) {
  sent_.reset();
  add_bits(pieces, piece::readable | piece::writable);
}

}  // namespace tandem::detail::loops
