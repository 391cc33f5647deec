#include "loops/launch_kernels.hpp"

#include "memory/transparent/masked_stores.hpp"

#include <algorithm>

namespace tandem::detail::loops {
namespace {

/// Where the CPU writes the byte that has a raw address.
TANDEM_KERNEL std::uint64_t host_place(const LaunchParameters& parameters, std::uint64_t heap,
                                       std::uint64_t raw) {
  if (raw - parameters.mirror < heap_capacity) return heap + (raw - parameters.mirror);
  return raw - parameters.windows[parameters.window_at(raw, true)].distance;
}

struct SettleBlocks {
  LaunchParameters parameters;
  std::uint64_t bytes;
  std::uint8_t* kept;

  TANDEM_KERNEL void operator()(std::size_t i) const {
    const std::uint64_t raw = parameters.search(parameters.stock[i], bytes);
    const std::uint32_t first = raw != 0 ? parameters.state_of(raw) : 0;
    const bool is_born = (first & state::born) != 0;
    const bool is_kept = kept != nullptr && is_born && (first & state::freed) == 0;
    if (kept != nullptr) kept[i] = is_kept ? 1 : 0;
    if (!is_born) return;
    for (std::uint64_t at = raw; at < raw + bytes; at += quad_bytes) {
      parameters.state_of(at) = is_kept ? state::stored : 0;
      if (is_kept && at % summarised_bytes == parameters.mirror % summarised_bytes) {
        parameters.summarise(at);
      }
    }
  }
};

struct ListAtomics {
  LaunchParameters parameters;
  std::uint64_t heap;
  AtomicRecord* to;

  TANDEM_KERNEL void operator()(std::size_t i) const {
    const AtomicRecord& record = parameters.atomics[i];
    const auto* const now = reinterpret_cast<const std::uint64_t*>(record.place);
    to[i] = {host_place(parameters, heap, record.place),
             {record.before[0], record.before[1]},
             {now[0], now[1]},
             parameters.state_of(record.place)};
  }
};

/// A block takes the quads of one byte of the summary at a time.
struct ListStores {
  static constexpr unsigned max_threads = 256;
  static constexpr unsigned quads = summarised_bytes / quad_bytes;

  struct Found {
    std::uint32_t is_marked;
    std::uint32_t first;  ///< Its place in the list.
    std::uint32_t count;
    std::uint16_t quads[ListStores::quads];
  };

  LaunchParameters parameters;
  std::uint64_t heap;
  std::size_t first_mark;
  std::size_t last_mark;
  StoreArrays to;

  TANDEM_KERNEL void operator()(const Block& block, Found& found) const {
    for (std::size_t mark = first_mark + block.index(); mark < last_mark; mark += block.count()) {
      if (block.thread() == 0) found.is_marked = parameters.summary[mark], found.count = 0;
      block.sync();
      if (found.is_marked != 0) list(block, mark, found);
      block.sync();
    }
  }

  TANDEM_KERNEL void list(const Block& block, std::size_t mark, Found& found) const {
    std::uint32_t* const states = parameters.states + mark * quads;
    for (unsigned q = block.thread(); q < quads; q += block.size()) {
      if (states[q] == 0) continue;
      found.quads[fetch<Operation::add, Scope::device>(&found.count, 1, Order::relaxed)] =
          std::uint16_t(q);
    }
    block.sync();
    if (block.thread() == 0) {
      found.first = fetch<Operation::add, Scope::device>(&parameters.outcome->listed, found.count,
                                                         Order::relaxed);
      if (found.first + found.count <= to.room) parameters.summary[mark] = 0;
    }
    block.sync();
    for (unsigned i = block.thread(); i < found.count && found.first + i < to.room;
         i += block.size()) {
      const unsigned q = found.quads[i];
      const std::uint64_t raw = parameters.mirror + mark * summarised_bytes + q * quad_bytes;
      to.values[found.first + i] = *reinterpret_cast<const Quad*>(raw);
      to.places[found.first + i] =
          host_place(parameters, heap, raw) << place_shift | (states[q] & state::stored);
      states[q] = 0;
    }
  }
};

}  // namespace

void settle_blocks_async(StreamState& stream, const LaunchParameters& parameters,
                         const LaunchOutcome& outcome, std::uint8_t* kept) {
  for (unsigned c = 0; c < block_classes; ++c) {
    const std::size_t first = parameters.stock_starts[c];
    const std::size_t last =
        std::min<std::size_t>(first + outcome.taken[c], parameters.stock_starts[c + 1]);
    stream.for_each(first, last, SettleBlocks{parameters, class_bytes(c), kept});
  }
}

void list_atomics_async(StreamState& stream, const LaunchParameters& parameters, std::uint64_t heap,
                        std::size_t count, AtomicRecord* to) {
  stream.for_each(0, count, ListAtomics{parameters, heap, to});
}

void list_stores_async(StreamState& stream, const LaunchParameters& parameters, std::uint64_t heap,
                       Run part, const StoreArrays& to) {
  const std::size_t first = part.first / summarised_bytes;
  const std::size_t last = (part.last + summarised_bytes - 1) / summarised_bytes;
  const Capabilities& capabilities = stream.capabilities();
  const std::size_t most_blocks =
      std::size_t{capabilities.compute_units} * (capabilities.is_gpu ? 16 : 1);
  stream.launch<ListStores::Found>({std::uint32_t(std::min(last - first, most_blocks)),
                                    capabilities.is_gpu ? ListStores::max_threads : 1},
                                   ListStores{parameters, heap, first, last, to});
}

}  // namespace tandem::detail::loops
