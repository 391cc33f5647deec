#include "loops/launch_kernels.hpp"

#include "memory/transparent/masked_stores.hpp"

#include <algorithm>

namespace tandem::detail::loops {
namespace {

constexpr unsigned quads_in_a_line = marked_line_bytes / quad_bytes;

TANDEM_KERNEL Quad& quad_at(std::uint64_t raw) { return *reinterpret_cast<Quad*>(raw); }

struct CopyListedLines {
  static constexpr unsigned quads = LineEntry::lines * quads_in_a_line;

  const Quad* from;
  Quad* to;
  const std::uint64_t* entries;

  TANDEM_KERNEL void operator()(std::size_t i) const {
    const std::uint64_t entry = entries[i / quads];
    if ((LineEntry::set(entry) >> i % quads / quads_in_a_line & 1) == 0) return;
    const std::size_t quad = LineEntry::offset(entry) / quad_bytes + i % quads;
    to[quad] = from[quad];
  }
};

struct SettleBlocks {
  LaunchParameters parameters;
  std::uint64_t bytes;
  std::uint8_t* kept;

  TANDEM_KERNEL void operator()(std::size_t i) const {
    const std::uint64_t copy = parameters.copy_of(parameters.stock[i]);
    const std::uint32_t first = copy != 0 ? parameters.state_of(copy) : 0;
    const bool is_born = (first & state::born) != 0;
    const bool is_kept = kept != nullptr && is_born && (first & state::freed) == 0;
    if (kept != nullptr) kept[i] = is_kept ? 1 : 0;
    if (!is_born) return;
    for (std::uint64_t at = copy; at < copy + bytes; at += quad_bytes) {
      parameters.state_of(at) = is_kept ? state::stored : 0;
      if (is_kept && at % summarised_bytes == parameters.mirror % summarised_bytes) {
        parameters.summarise(at);
      }
    }
  }
};

/// A lane writes one quad of a record, since the link carries a wave's one whole store much faster.
struct ListAtomics {
  static constexpr unsigned quads = sizeof(AtomicRecord) / quad_bytes;

  LaunchParameters parameters;
  AtomicRecord* to;

  TANDEM_KERNEL void operator()(std::size_t i) const {
    const AtomicRecord& record = parameters.atomics[i / quads];
    static_assert(offsetof(AtomicRecord, before) == 0 &&
                  offsetof(AtomicRecord, after) == quad_bytes);
    reinterpret_cast<Quad*>(to)[i] =
        i % quads == 0 ? Quad{{record.before[0], record.before[1]}}
        : i % quads == 1
            ? quad_at(record.place)
            : Quad{{parameters.original_of(record.place), parameters.state_of(record.place)}};
  }
};

/// A block takes the quads of one byte of the summary at a time.
struct EndStores {
  static constexpr unsigned max_threads = 256;
  static constexpr unsigned quads = summarised_bytes / quad_bytes;
  static constexpr std::size_t marks_per_piece = piece_bytes / summarised_bytes;

  struct Found {
    std::uint32_t mark_count;
    std::uint32_t count;
    std::uint32_t first;  ///< Its place in the list.
    std::uint32_t marks[max_threads];
    std::uint16_t quads[EndStores::quads];
    std::uint8_t is_ended[EndStores::quads];
  };

  LaunchParameters parameters;
  Ending ending;
  std::size_t first_marks[2];
  std::size_t mark_counts[2];
  StoreArrays list;
  std::uint32_t* has_written;
  LaunchOutcome* outcome;

  TANDEM_KERNEL void operator()(const Block& block, Found& found) const {
    const bool ends = ending != Ending::none &&
                      (ending != Ending::merge_if_plain || parameters.outcome->is_plain());
    if (ends) end_marks(block, found);
    block.sync();
    // Acquire and release: the last block sees what the others have counted.
    if (block.thread() == 0) {
      found.count = fetch<Operation::add, Scope::device>(&parameters.outcome->blocks_done, 1U,
                                                         Order::acq_rel);
      found.first = parameters.outcome->has_paused;
    }
    block.sync();
    if (found.count + 1 != block.count()) return;
    for (unsigned i = block.thread(); i < sizeof *outcome / quad_bytes; i += block.size()) {
      Quad& quad = reinterpret_cast<Quad*>(parameters.outcome)[i];
      reinterpret_cast<Quad*>(outcome)[i] = quad;
      if (found.first == 0) quad = {};
    }
  }

  TANDEM_KERNEL void end_marks(const Block& block, Found& found) const {
    const std::size_t total = mark_counts[0] + mark_counts[1];
    bool has_announced = ending < Ending::merge;
    for (std::size_t first = block.index(); first < total;
         first += std::size_t{max_threads} * block.count()) {
      if (block.thread() == 0) found.mark_count = 0;
      block.sync();
      for (std::size_t i = block.thread(); i < max_threads; i += block.size()) {
        const std::size_t n = first + i * block.count();
        const std::size_t mark =
            n < mark_counts[0] ? first_marks[0] + n : first_marks[1] + (n - mark_counts[0]);
        if (n >= total || parameters.summary[mark] == 0) continue;
        found.marks[take_place(found.mark_count)] = std::uint32_t(mark);
      }
      block.sync();
      const std::uint32_t mark_count = found.mark_count;
      if (mark_count != 0 && !has_announced && block.thread() == 0) {
        store<Scope::system>(has_written, 1U, Order::relaxed);
        fence<Scope::system>(Order::seq_cst);  // Before any line, should the device fail.
        has_announced = true;
      }
      for (std::uint32_t i = 0; i < mark_count; ++i) end_mark(block, found.marks[i], found);
      block.sync();
    }
  }

  /// False if it is for the list.
  TANDEM_KERNEL bool end_quad(std::uint64_t copy, std::uint32_t own) const {
    const bool is_in_heap = copy - parameters.mirror < heap_capacity;
    const std::uint64_t original = parameters.original_of(copy);
    if (parameters.stores == Stores::undoable) {
      if (ending == Ending::discard) {
        Quad{quad_at(copy)}.store(reinterpret_cast<std::byte*>(original), own & state::stored);
      }
      return true;
    }
    if (ending == Ending::discard) {
      if (is_in_heap) quad_at(copy) = quad_at(original);  // Windows are sent afresh anyway.
      return true;
    }
    if ((own & state::stored) == 0) return true;
    if (ending == Ending::list || !is_in_heap) return false;
    const Quad line =
        *reinterpret_cast<const Quad*>(&parameters.state_of(copy - copy % marked_line_bytes));
    constexpr std::uint64_t two_stored = std::uint64_t{state::stored} << 32 | state::stored;
    if ((line.words[0] & line.words[1] & two_stored) != two_stored) return false;
    quad_at(original) = quad_at(copy);
    return true;
  }

  TANDEM_KERNEL void end_mark(const Block& block, std::size_t mark, Found& found) const {
    std::uint32_t* const states = parameters.states + mark * quads;
    const std::uint64_t copies = parameters.mirror + mark * summarised_bytes;
    if (block.thread() == 0) found.count = 0;
    block.sync();
    for (unsigned q = block.thread(); q < quads; q += block.size()) {
      const std::uint32_t own = states[q];
      const bool is_ended = own != 0 && end_quad(copies + q * quad_bytes, own);
      found.is_ended[q] = is_ended ? 1 : 0;
      if (own != 0 && !is_ended) found.quads[take_place(found.count)] = std::uint16_t(q);
    }
    block.sync();
    const std::uint32_t count = found.count;
    if (block.thread() == 0) {
      found.first = count != 0 ? take_place(parameters.outcome->listed, count) : 0;
      if (found.first + count <= list.room) parameters.summary[mark] = 0;
    }
    for (unsigned q = block.thread(); q < quads; q += block.size()) {
      if (found.is_ended[q] != 0) states[q] = 0;
    }
    block.sync();
    for (unsigned i = block.thread(); i < count && found.first + i < list.room; i += block.size()) {
      const unsigned q = found.quads[i];
      const std::uint64_t copy = copies + q * quad_bytes;
      list.values[found.first + i] = quad_at(copy);
      list.places[found.first + i] =
          parameters.original_of(copy) << place_shift | (states[q] & state::stored);
      states[q] = 0;
    }
  }
};

}  // namespace

void copy_listed_lines_async(StreamState& stream, const std::byte* from, std::byte* to,
                             std::span<const std::uint64_t> entries) {
  stream.for_each(0, entries.size() * CopyListedLines::quads,
                  CopyListedLines{reinterpret_cast<const Quad*>(from), reinterpret_cast<Quad*>(to),
                                  entries.data()});
}

void settle_blocks_async(StreamState& stream, const LaunchParameters& parameters,
                         const LaunchOutcome& outcome, std::uint8_t* kept) {
  for (unsigned c = 0; c < block_classes; ++c) {
    const std::size_t first = parameters.stock_starts[c];
    const std::size_t last =
        std::min<std::size_t>(first + outcome.taken[c], parameters.stock_starts[c + 1]);
    stream.for_each(first, last, SettleBlocks{parameters, class_bytes(c), kept});
  }
}

void list_atomics_async(StreamState& stream, const LaunchParameters& parameters, std::size_t count,
                        AtomicRecord* to) {
  stream.for_each(0, count * ListAtomics::quads, ListAtomics{parameters, to});
}

void end_stores_async(StreamState& stream, const LaunchParameters& parameters,
                      const StoresToEnd& stores) {
  EndStores kernel{parameters,         stores.ending, {}, {}, stores.list,
                   stores.has_written, stores.outcome};
  for (std::size_t i = 0; i < stores.pieces.size(); ++i) {
    kernel.first_marks[i] = stores.pieces[i].first * EndStores::marks_per_piece;
    kernel.mark_counts[i] = stores.pieces[i].size() * EndStores::marks_per_piece;
  }
  const Capabilities& capabilities = stream.capabilities();
  const std::size_t marks =
      stores.ending == Ending::none ? 0 : kernel.mark_counts[0] + kernel.mark_counts[1];
  // Few units make few stores, unless each makes very many.
  const std::size_t depth = capabilities.is_gpu && parameters.units > 1024 ? 8 : 1;
  const std::size_t blocks = std::clamp<std::size_t>(marks, 1, capabilities.compute_units * depth);
  stream.launch<EndStores::Found>(
      {std::uint32_t(blocks), capabilities.is_gpu ? EndStores::max_threads : 1}, kernel);
}

}  // namespace tandem::detail::loops
