#include "loops/device_reach.hpp"

#include <tandem/error.hpp>

#include "loops/altered_pages.hpp"
#include "loops/program_heap.hpp"
#include "platform/pages.hpp"

namespace tandem::detail::loops {
namespace {

constexpr std::uint64_t first_reach = 16 << 10;

/// Noting which pieces and windows a launch uses slows it, so only one in so many does.
constexpr unsigned launches_per_audit = 16;

std::uint64_t heap_address() {
  if (heap::is_on()) return tandem_heap_layout.first;
  const std::byte* const stacks = reserve_pages(stacks_capacity + heap_capacity);
  if (stacks == nullptr) {
    throw OutOfMemory{"the process cannot reserve addresses for items' stacks"};
  }
  return reinterpret_cast<std::uintptr_t>(stacks) + stacks_capacity;
}

/// The heap's addresses, but for those of some pieces.
RunSet heap_addresses_without(const RunSet& pieces) {
  if (!heap::is_on()) return {};
  RunSet addresses = difference_of({{0, heap_pieces}}, pieces);
  for (Run& run : addresses) run = heap::addresses_of(heap::bytes_of(run));
  return addresses;
}

Run span_of(const RunSet& set) {
  return set.empty() ? Run{} : Run{set.front().first, set.back().last};
}

}  // namespace

DeviceReach::DeviceReach(Runtime& runtime, StreamState& stream)
    : runtime_{runtime}, heap_{heap_address()}, space_{runtime, stream}, table_{runtime, stream} {}

bool DeviceReach::pin_windows(ReachedWindows& windows) {
  const std::vector<Mapping> mappings = read_mappings();
  windows.keep_mapped(mappings);
  return window_pins_.pin(windows.all, mappings);
}

bool DeviceReach::back_stored(Transfer& transfer, const RunSet& stored, const RunSet& kept) {
  if (!space_.is_over_budget() && space_.back(transfer, stored, kept)) return true;
  transfer.outlast();
  runtime_.frees().try_now([&] { space_.clear(RunSet{space_.backed()}); });
  return space_.back(transfer, stored, kept);
}

std::optional<std::size_t> DeviceReach::prepare(Transfer& transfer, LaunchNeeds& needs,
                                                LaunchParameters& parameters) {
  StreamState& stream = transfer.stream();
  space_.grow_stacks(parameters.lanes * parameters.stack_bytes + widest_access);
  space_.describe(parameters);
  parameters.heap = heap_;
  parameters.heap_in_place = heap::is_on() ? tandem_heap_layout.second : heap_;
  parameters.stacks = {heap_ - space_.stacks(), space_.stacks() - widest_access,
                       parameters.mirror - heap_};
  parameters.raw_stacks = parameters.mirror - space_.stacks();

  ReachedPieces& pieces = needs.pieces;
  const RunSet altered = heap::is_on() ? heap::altered_pages().pieces() : RunSet{};
  heap_mirror_.outdate(altered);
  pieces.drop(altered);
  pieces.drop(heap_pins_.pin(pieces.all));
  needs.windows.bar(heap_addresses_without(altered));
  ReachedWindows windows = needs.windows.with_stack(parameters.job);
  const bool is_apu = runtime_.capabilities().integrated;
  const bool are_windows_pinned = is_apu && pin_windows(windows);
  if (!are_windows_pinned) parameters.stores = Stores::to_copies;

  pieces_ = {.readable = pieces.all, .writable = pieces.all, .by_windows = altered};
  window_pieces_ = {};
  if (parameters.stores != Stores::direct) {
    window_pieces_ = Windows::pieces_for(windows.stored);
    const RunSet stored = union_of(pieces.stored, window_pieces_);
    const RunSet for_all_windows = is_apu ? RunSet{} : Windows::pieces_for(windows.all);
    const RunSet kept = is_apu ? stored : union_of(pieces.all, for_all_windows);
    if (!back_stored(transfer, stored, kept)) return std::nullopt;
    space_.back(transfer, kept, kept);
    space_.note_use(kept);
    pieces_.writable = is_apu ? pieces.stored : intersection_of(pieces.all, space_.backed());
    if (!is_apu && difference_of(for_all_windows, space_.backed()).empty()) {
      windows.stored = windows.all;
      window_pieces_ = for_all_windows;
    }
  }

  const bool is_audit = needs.launches % launches_per_audit == 1;
  std::size_t bytes = 0;
  if (parameters.stores == Stores::to_copies) {
    windows_.remember(needs.observes_windows ? windows.stored : RunSet{});
    bytes = heap_mirror_.send(stream, pieces_.writable);
    if (is_audit) pieces_.costly = heap_mirror_.costly();
  } else {
    heap_mirror_.outdate(parameters.stores == Stores::direct ? RunSet{{0, heap_pieces}}
                                                             : pieces_.writable);
  }
  pieces_.stack_count = space_.stacks() / piece_bytes;
  pieces_.has_copies = parameters.stores == Stores::to_copies;
  table_.send(stream, pieces_, parameters);
  late_reach_ = first_reach;
  bytes += windows_.send(transfer, windows.all, windows.stored, are_windows_pinned, parameters);
  // One that the loop has left behind is sent for nothing, until a launch has shown that.
  windows_.name_first(parameters, is_audit || needs.has_new_windows);
  return bytes;
}

std::array<Run, 2> DeviceReach::writable_pieces() const {
  return {span_of(pieces_.writable), span_of(window_pieces_)};
}

bool DeviceReach::learn_misses(Transfer& transfer, LaunchNeeds& needs, const LaunchOutcome& outcome,
                               MissRounds& rounds) {
  // A window is sent whole each time, so the first few stay small.
  constexpr unsigned small_rounds = 3;
  const std::uint64_t before = needs.windows.size();
  const unsigned growth =
      std::clamp(rounds.with_windows, small_rounds, small_rounds + 11) - small_rounds;
  needs.windows.add_missed(outcome, first_reach << 2 * growth);
  const bool has_more_windows = needs.windows.size() > before;
  needs.has_new_windows |= has_more_windows;
  rounds.with_windows += has_more_windows ? 1 : 0;
  return needs.pieces.add_missed(table_.fetch(transfer), rounds.all++) || has_more_windows;
}

void DeviceReach::learn_use(Transfer& transfer, LaunchNeeds& needs, const LaunchOutcome& outcome) {
  if (!pieces_.costly.empty()) needs.pieces.drop_unused(table_.fetch(transfer));
  needs.has_new_windows = false;
  needs.windows.all = windows_.used(outcome);
  needs.windows.stored = intersection_of(needs.windows.stored, needs.windows.all);
}

bool DeviceReach::has_stored_to_aliases(const LaunchOutcome& outcome) const {
  return outcome.has_window_store != 0 && have_aliases(windows_.used(outcome));
}

ForeignWrites DeviceReach::foreign_writes() {
  return {heap_mirror_.written_meanwhile(pieces_.writable), windows_};
}

std::uint64_t DeviceReach::reach_now(Run bytes, bool is_store, LaunchNeeds& needs,
                                     LaneCalls& calls) {
  if (meets(bytes, needs.windows.barred)) {
    const std::uint64_t offset = bytes.first - heap_;
    const RunSet pieces{units_touched_by(Run{offset, offset + bytes.size()}, piece_bytes)};
    if (offset >= heap_capacity || meets(pieces.back(), pieces_.by_windows)) return 0;
    if (pieces.back().last > heap::piece_count() || !heap_pins_.pin(pieces).empty()) return 0;
    needs.pieces.all = union_of(needs.pieces.all, pieces);
    table_.open(pieces);
    return tandem_heap_layout.second + offset;
  }
  const std::vector<Mapping> mappings = read_mappings();
  ReachedWindows around{.barred = needs.windows.barred};
  for (const std::uint64_t end : {bytes.first, bytes.last - 1})
    around.add_around(mappings, end, late_reach_, is_store);
  late_reach_ = std::min(2 * late_reach_, MirrorSpace::windows_capacity);
  Run pages = run_at(is_store ? around.stored : around.all, bytes.first);
  if (pages.last < bytes.last) return 0;
  if (!window_pins_.pin({pages}, mappings)) {
    // Some of it may be pinned already, as Tandem's own heaps are.
    pages = {round_down(bytes.first, page_bytes()), round_up(bytes.last, page_bytes())};
    for (const Run page : cut_up({pages}, page_bytes())) {
      if (!window_pins_.pin({page}, mappings) &&
          !runtime_.backend().is_pinned_in_place(reinterpret_cast<void*>(page.first))) {
        return 0;
      }
    }
  } else {
    needs.windows.all = union_of(needs.windows.all, around.all);
    needs.windows.stored = union_of(needs.windows.stored, around.stored);
  }
  if (calls.window_count < most_windows) {
    calls.windows[calls.window_count] = {{pages.first, pages.size()}, 0, is_store ? 1U : 0U};
    // Pairs with the fence in `reach_by_asking`.
    __atomic_store_n(&calls.window_count, calls.window_count + 1, __ATOMIC_RELEASE);
  }
  return bytes.first;
}

void DeviceReach::release_windows() noexcept {
  window_pins_.release();
  windows_.release();
}

void DeviceReach::release_unused_pieces() {
  runtime_.frees().try_now([&] { space_.clear(heap_pins_.unpin_unused()); });
}

}  // namespace tandem::detail::loops
