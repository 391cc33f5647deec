#include "loops/block_stock.hpp"

#include <tandem/error.hpp>

#include "loops/mirror_space.hpp"
#include "loops/program_heap.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <span>

namespace tandem::detail::loops {
namespace {

RunSet pieces_holding(std::span<const std::vector<std::uint64_t>, block_classes> blocks) {
  std::vector<char> is_used(heap::piece_count());
  for (unsigned c = 0; c < block_classes; ++c) {
    for (const std::uint64_t block : blocks[c]) {
      const std::uint64_t offset = block - tandem_heap_layout.first;
      if (offset >= heap_capacity) continue;
      const Run pieces = units_touched_by(Run{offset, offset + class_bytes(c)}, piece_bytes);
      std::fill_n(&is_used[pieces.first], pieces.size(), 1);
    }
  }
  return set_where({0, is_used.size()}, [&](std::size_t piece) { return is_used[piece] != 0; });
}

}  // namespace

std::uint64_t bytes_of(const BlockCounts& counts) {
  std::uint64_t bytes = 0;
  for (unsigned c = 0; c < block_classes; ++c) bytes += counts[c] * class_bytes(c);
  return bytes;
}

std::uint64_t allocate_block(std::uint64_t bytes, std::uint64_t alignment) {
  void* block = heap::allocate(bytes, alignment);
  if (block == nullptr && posix_memalign(&block, std::max(alignment, quad_bytes), bytes) != 0) {
    throw OutOfMemory{"the host has no room for what its items allocate"};
  }
  return reinterpret_cast<std::uintptr_t>(block);
}

void BlockStock::fill(const BlockCounts& wanted) {
  BlockCounts counts{};
  for (unsigned c = 0; c < block_classes; ++c) counts[c] = std::max(wanted[c], blocks_[c].size());
  if (bytes_of(counts) > budget_) counts = wanted;
  for (unsigned c = 0; c < block_classes; ++c) {
    std::vector<std::uint64_t>& blocks = blocks_[c];
    has_changed_ |= blocks.size() != counts[c];
    for (; blocks.size() > counts[c]; blocks.pop_back()) {
      std::free(reinterpret_cast<void*>(blocks.back()));
    }
    const std::uint64_t bytes = class_bytes(c);
    const std::uint64_t alignment = std::min(bytes & -bytes, most_block_alignment);
    while (blocks.size() < counts[c]) blocks.push_back(allocate_block(bytes, alignment));
  }
}

void BlockStock::send(StreamState& stream, LaunchParameters& parameters) {
  std::size_t classes = 0;
  for (unsigned c = 0; c < block_classes; ++c) {
    parameters.stock_starts[c + 1] = parameters.stock_starts[c] + std::uint32_t(blocks_[c].size());
    if (!blocks_[c].empty()) classes = c + 1;
  }
  const std::size_t count = parameters.stock_starts[block_classes];
  constexpr std::size_t word = sizeof(std::uint64_t);
  make_room(runtime_, free_lists_, MemoryKind::device, classes * parameters.lanes * word);
  if (has_changed_) {
    make_room(runtime_, staged_, MemoryKind::fine, count * word);
    make_room(runtime_, on_device_, MemoryKind::device, count * word);
    make_room(runtime_, kept_, MemoryKind::fine, count);
    std::uint64_t* end = staged_.data<std::uint64_t>();
    for (const std::vector<std::uint64_t>& blocks : blocks_)
      end = std::ranges::copy(blocks, end).out;
    stream.copy(on_device_.data(), staged_.data(), count * word);
    pieces_ = pieces_holding(blocks_);
    has_changed_ = false;
  }
  parameters.stock = on_device_.data<std::uint64_t>();
  parameters.free_lists = free_lists_.data<std::uint64_t>();
}

void BlockStock::part_with_kept(const LaunchParameters& parameters, const LaunchOutcome& outcome) {
  for (unsigned c = 0; c < block_classes; ++c) {
    std::vector<std::uint64_t>& blocks = blocks_[c];
    const std::uint8_t* const flags = kept() + parameters.stock_starts[c];
    for (std::size_t i = std::min<std::size_t>(outcome.taken[c], blocks.size()); i != 0;) {
      const void* const last_kept = memrchr(flags, 1, i);
      if (last_kept == nullptr) break;
      i = std::size_t(static_cast<const std::uint8_t*>(last_kept) - flags);
      blocks[i] = blocks.back();
      blocks.pop_back();
      has_changed_ = true;
    }
  }
}

}  // namespace tandem::detail::loops
