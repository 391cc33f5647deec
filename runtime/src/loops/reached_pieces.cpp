#include "loops/reached_pieces.hpp"

#include "loops/program_heap.hpp"

namespace tandem::detail::loops {

// A launch finds each unit's first miss. So that one long walk does not take a launch for each
// piece, a miss at the end of a run doubles that run, and after many launches any miss spreads.
bool ReachedPieces::add_missed(std::span<const std::uint32_t> table, unsigned round) {
  constexpr unsigned patient_rounds = 32;
  const auto with = [&](std::uint32_t bits) {
    return heap::in_use(set_where({0, table.size()}, [&](std::size_t i) {
      return (table[i] & bits) != 0 && (table[i] & piece::by_windows) == 0;
    }));
  };
  const RunSet fresh = difference_of(with(piece::missed | piece::missed_store), all);
  const RunSet fresh_stored = difference_of(with(piece::missed_store), stored);
  const std::size_t spread =
      round < patient_rounds ? 0 : std::size_t{1} << std::min(round - patient_rounds, 20U);
  std::vector<Run> likely;
  for (const Run run : fresh) {
    const auto length_beyond = [&](std::size_t piece) {
      return run.size() == 1 && round > 2 ? run_at(all, piece).size() : 0;
    };
    const std::size_t before = std::max(spread, length_beyond(run.last));
    const std::size_t after = std::max(spread, length_beyond(run.first - 1));
    likely.push_back(
        {run.first - std::min(run.first, before), std::min(run.last + after, table.size())});
  }
  all = union_of(all, heap::in_use(set_of(std::move(likely))));
  add_stored(fresh_stored);
  return !fresh.empty() || !fresh_stored.empty();
}

void ReachedPieces::drop_unused(std::span<const std::uint32_t> table) {
  drop(set_where({0, table.size()}, [&](std::size_t i) {
    return (table[i] & (piece::costly | piece::used)) == piece::costly;
  }));
}

void ReachedPieces::add_stored(const RunSet& pieces) {
  all = union_of(all, pieces);
  stored = union_of(stored, pieces);
}

void ReachedPieces::drop(const RunSet& pieces) {
  all = difference_of(all, pieces);
  stored = difference_of(stored, pieces);
}

}  // namespace tandem::detail::loops
