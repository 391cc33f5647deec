#include "memory/transparent/pointer_search.hpp"

#include <tandem/detail/marks.hpp>

#include "device/cell_pool.hpp"
#include "device/runtime.hpp"
#include "memory/quad.hpp"
#include "memory/transfer.hpp"

#include <algorithm>
#include <cstring>

namespace tandem::detail {
namespace {

struct SearchForPointers {
  static constexpr unsigned most_targets = 64;

  const Quad* memory;
  std::uint8_t* found;  ///< For each target, in host memory.
  unsigned count = 0;
  std::uintptr_t firsts[most_targets];
  std::size_t sizes[most_targets];

  TANDEM_KERNEL void operator()(std::size_t i) const {
    const Quad quad = memory[i];
    for (const std::uint64_t word : quad.words) {
      if (word < firsts[0] || word > firsts[count - 1] + sizes[count - 1]) continue;
      for (unsigned t = 0; t < count; ++t) {
        if (word - firsts[t] <= sizes[t]) set_shared_mark(found + t);
      }
    }
  }
};

}  // namespace

std::vector<const std::byte*> search_for_pointers(
    Runtime& runtime, Fence& after, std::span<const std::span<const std::byte>> memory,
    std::span<const std::span<const std::byte>> targets) {
  static_assert(SearchForPointers::most_targets <= CellPool::cell_bytes);
  std::vector<const std::byte*> reached;
  if (memory.empty()) return reached;
  // It is given back only if no kernel can still write it.
  auto* const found = static_cast<std::uint8_t*>(runtime.cells().take());
  Transfer transfer{runtime};
  after.lead(transfer.stream());
  while (!targets.empty()) {
    SearchForPointers search{.found = found};
    for (; search.count < std::min<std::size_t>(targets.size(), std::size(search.firsts));
         ++search.count) {
      search.firsts[search.count] = reinterpret_cast<std::uintptr_t>(targets[search.count].data());
      search.sizes[search.count] = targets[search.count].size();
    }
    std::memset(found, 0, search.count);
    for (const std::span<const std::byte> part : memory) {
      search.memory = reinterpret_cast<const Quad*>(part.data());
      transfer.stream().for_each(0, part.size() / sizeof(Quad), search);
    }
    transfer.wait();
    for (unsigned t = 0; t < search.count; ++t) {
      if (found[t] != 0) reached.push_back(targets[t].data());
    }
    targets = targets.subspan(search.count);
  }
  runtime.cells().give_back(found);
  return reached;
}

}  // namespace tandem::detail
