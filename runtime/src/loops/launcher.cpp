#include "loops/launcher.hpp"

#include <tandem/error.hpp>

#include "device/runtime.hpp"
#include "loops/allocation_hooks.hpp"
#include "loops/atomic_merge.hpp"
#include "loops/call_server.hpp"
#include "loops/program_heap.hpp"
#include "platform/pages.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <optional>

namespace tandem::detail::loops {
namespace {

constexpr unsigned most_fruitless_launches = 3;

/// How long a unit may spend in a loop that could be waiting for another thread.
constexpr std::chrono::nanoseconds wait_limit = std::chrono::seconds{1};

constinit Launcher* the_launcher = nullptr;
constinit std::atomic<bool> has_unused_pieces{false};

bool has_met(const LaunchOutcome& outcome, Reason reason) {
  return (outcome.troubles & bit_of(reason)) != 0;
}

std::string explain_left(const LoopCode& code, const LaunchOutcome& outcome) {
  std::string why;
  for (const std::uint32_t reason : outcome.reasons) {
    if (reason == 0) continue;
    const std::string text = code.explain(Reason(reason));
    if (why.find(text) == std::string::npos) why += (why.empty() ? "" : "; ") + text;
  }
  return why;
}

}  // namespace

Launcher::Launcher(Runtime& runtime, Transfer& transfer)
    : runtime_{runtime},
      budget_{
          std::min<std::uint64_t>({runtime.backend().free_memory() / 8, available_host_memory() / 8,
                                   stacks_capacity / 2 - 2 * piece_bytes})},
      reach_{runtime, transfer.stream()},
      effects_{runtime, transfer, parameters_} {
  the_launcher = this;
  heap::on_held_piece_unused(release_unused_pieces);
  // A static object's destructor may free after the driver has gone.
  std::atexit([] { heap::on_held_piece_unused(nullptr); });
}

// Whoever has the lock looks at the flag after releasing it.
void Launcher::release_unused_pieces() noexcept {
  const Uncaptured uncaptured;
  Launcher& self = *the_launcher;
  for (has_unused_pieces = true; has_unused_pieces;) {
    const std::unique_lock lock{self.mutex_, std::try_to_lock};
    if (!lock || self.is_running_ || !self.is_sound_) return;
    has_unused_pieces = false;
    try {
      self.reach_.release_unused_pieces();
    } catch (const std::exception&) {
      self.is_sound_ = false;
    }
  }
}

Stores Launcher::choose_stores(const Progress& progress) const {
  const Capabilities& device = runtime_.capabilities();
  if (!device.integrated) return Stores::to_copies;
  if (!progress.needs.uses_atomics) return Stores::undoable;
  // Lifted code makes its other atomics of these three, and no AMD GPU claims those on floats.
  const bool has_atomics = (device.native_atomics & pcie_operations) == pcie_operations;
  // An access that ends in an altered piece has to give up.
  const bool may_be_direct = progress.batch.is_beside_cpu &&
                             progress.code.direct_stack_bytes() != 0 && has_atomics &&
                             is_new_standard() && !(heap::is_on() && heap::is_any_page_altered());
  return may_be_direct ? Stores::direct : Stores::to_copies;
}

/// False if what items store to does not fit.
bool Launcher::prepare(Transfer& transfer, Progress& progress) {
  StreamState& stream = transfer.stream();
  LaunchNeeds& needs = progress.needs;
  Run& units = progress.batch.units;
  units.last = std::min<std::size_t>(units.last, units.first + needs.most_units);
  LaunchParameters& p = parameters_;
  p.stores = choose_stores(progress);
  p.job = reinterpret_cast<std::uintptr_t>(progress.batch.job);
  p.first_unit = units.first;
  p.units = std::uint32_t(units.size());
  p.stack_bytes = std::max(needs.stack_bytes,
                           p.stores == Stores::direct ? progress.code.direct_stack_bytes() : 0);
  p.lanes = std::uint32_t(
      std::min<std::uint64_t>({p.units, LoopCode::most_lanes(runtime_.capabilities(), p.stores),
                               std::max<std::uint64_t>(budget_ / p.stack_bytes, 1)}));
  p.wait_limit = std::uint64_t(wait_limit.count());
  p.run_limit = std::uint64_t(runtime_.deadline().count());
  p.is_new_standard = is_new_standard() ? 1 : 0;
  p.needs_quiet_heap = needs.is_heap_quiet ? 1 : 0;
  p.frees_room = needs.frees;
  p.atomics_room = needs.atomics;
  make_room(runtime_, frees_, MemoryKind::device, p.frees_room * sizeof(std::uint64_t));
  make_room(runtime_, atomics_, MemoryKind::device, p.atomics_room * sizeof(AtomicRecord));
  p.frees = frees_.data<std::uint64_t>();
  p.atomics = atomics_.data<AtomicRecord>();
  is_any_left_ |= make_room(runtime_, is_left_, MemoryKind::device, p.units);
  if (progress.left == 0 && is_any_left_) {
    stream.fill(is_left_.data(), {}, is_left_.bytes());
    is_any_left_ = false;
  }
  p.is_left = is_left_.data<std::uint8_t>();
  make_room(runtime_, next_units_, MemoryKind::device, p.lanes * sizeof(std::uint32_t));
  p.next_units = next_units_.data<std::uint32_t>();
  p.has_left = progress.left != 0 ? 1 : 0;

  stock_.fill(needs.blocks);
  stock_.send(stream, p);
  if (bytes_of(needs.blocks) != 0) needs.pieces.add_stored(stock_.pieces());
  const std::optional<std::size_t> bytes = reach_.prepare(transfer, needs, p);
  if (!bytes) return false;
  progress.batch.bytes_sent += *bytes;
  p.is_final = progress.is_final || p.stores == Stores::direct ? 1 : 0;
  if (p.stores == Stores::direct) make_room(runtime_, calls_, MemoryKind::fine, sizeof(LaneCalls));
  p.calls = calls_.data<LaneCalls>();
  p.outcome = effects_.begin(reach_.writable_pieces());
  return true;
}

std::vector<Run> Launcher::fetch_left(Transfer& transfer, Run units) {
  const Buffer flags{runtime_, MemoryKind::fine, units.size()};
  transfer.copy(flags.data(), is_left_.data(), units.size());
  transfer.outlast();
  return set_where(
      units, [&](std::size_t unit) { return flags.data<std::uint8_t>()[unit - units.first] != 0; });
}

const LaunchOutcome& Launcher::launch(Transfer& transfer, Progress& progress, bool may_merge) {
  std::optional<CallServer> server;
  if (parameters_.stores == Stores::direct)
    server.emplace(*parameters_.calls, reach_, progress.needs);
  for (;; effects_.resume(transfer)) {
    progress.code.launch(transfer.stream(), parameters_);
    if (server) server->serve(transfer);
    effects_.ask_for_outcome(transfer, may_merge);
    reach_.end_send();  // While the device works.
    const LaunchOutcome& outcome = effects_.await_outcome(transfer, may_merge);
    if (outcome.has_paused == 0) return outcome;
  }
}

void Launcher::run_directly(Transfer& transfer, Progress& progress) {
  Batch& batch = progress.batch;
  const LaunchOutcome& outcome = launch(transfer, progress, false);
  is_any_left_ |= outcome.left != 0;
  if (!outcome.is_whole()) {
    batch.why = has_met(outcome, Reason::late) ? progress.code.explain(Reason::late)
                                               : explain_left(progress.code, outcome);
  } else {
    if (outcome.left != 0) batch.why = explain_left(progress.code, outcome);
    if (progress.left + outcome.left != 0) batch.left = fetch_left(transfer, batch.units);
    batch.end = Batch::End::merged;
  }
  is_sound_ = true;
}

bool Launcher::merge_collected(Progress& progress, const LaunchOutcome& outcome,
                               const AtomicWatch* watch) {
  const std::span<const AtomicRecord> records = effects_.doubtful_atomics();
  if (!effects_.has_observed()) return effects_.merge_collected(watch);
  if (outcome.has_window_store != 0 && updates_shared_memory(records)) {
    progress.batch.why =
        "its items go by an atomic that they write, in memory that processes share";
    progress.fruitless = most_fruitless_launches;
    return false;
  }
  LaunchNeeds& needs = progress.needs;
  bool has_learnt = !std::exchange(needs.observes_atomics, true);
  if (!has_learnt) {
    const ForeignWrites foreign = reach_.foreign_writes();
    const bool was_quiet = std::exchange(needs.is_heap_quiet, foreign.spared_heap());
    if ((foreign.spared_heap() || !was_quiet) && !foreign.may_disturb(effects_) &&
        effects_.merge_collected(watch)) {
      return true;
    }
    needs.is_heap_quiet = false;
    has_learnt = was_quiet;
  }
  if (!needs.observes_windows && observes_windows(records))
    has_learnt = needs.observes_windows = true;
  if (!has_learnt && ++progress.fruitless == most_fruitless_launches)
    progress.batch.why = "another thread kept writing an atomic that its items use";
  return false;
}

/// Of a whole launch. Otherwise it has been discarded.
bool Launcher::merge(Transfer& transfer, Progress& progress, const LaunchOutcome& outcome,
                     const AtomicWatch* watch) {
  if (progress.left != 0) progress.batch.left = fetch_left(transfer, progress.batch.units);
  settle_blocks_async(transfer.stream(), parameters_, outcome, stock_.kept());
  if (outcome.atomics == 0 && outcome.has_unlogged_loads == 0) {
    effects_.merge(transfer);
  } else {
    effects_.collect(transfer);
    if (!merge_collected(progress, outcome, watch)) return effects_.discard_collected(), false;
  }
  stock_.part_with_kept(parameters_, outcome);
  return true;
}

/// After a launch that was not whole. False if no other is worth trying.
bool Launcher::adapt(Transfer& transfer, Progress& progress, const LaunchOutcome& outcome) {
  if (has_met(outcome, Reason::late)) progress.batch.why = progress.code.explain(Reason::late);
  if (has_met(outcome, Reason::late) || 2 * progress.left > progress.batch.units.size())
    return false;
  if ((outcome.troubles & ~bit_of(Reason::stopped)) == 0) return ++progress.fruitless, true;

  LaunchOutcome lacks = outcome;
  bool has_grown = false;
  if (has_met(outcome, Reason::unreached)) {
    has_grown = reach_.learn_misses(transfer, progress.needs, outcome, progress.misses);
    // The units that missed have left their blocks behind.
    if (has_grown) lacks.troubles &= ~bit_of(Reason::no_block);
    // Memory may have been mapped or unmapped meanwhile.
    has_grown = has_grown || ++progress.stalls < most_fruitless_launches;
  }
  has_grown |= progress.needs.grow(parameters_, lacks, stock_.budget());
  progress.is_final = !has_grown;
  return true;
}

/// Launches once, and is true if that has settled the batch.
bool Launcher::attempt(Transfer& transfer, Progress& progress) {
  LaunchNeeds& needs = progress.needs;
  Batch& batch = progress.batch;
  const auto must_wait = [&](Stores stores) {
    if (batch.is_beside_cpu && needs.observes_atomics && stores != Stores::direct)
      batch.end = Batch::End::must_wait;
    return batch.end == Batch::End::must_wait;
  };
  if (must_wait(choose_stores(progress))) return true;
  std::optional<AtomicWatch> watch;
  if (needs.observes_atomics) watch.emplace();
  if (!prepare(transfer, progress)) {
    if (std::exchange(progress.has_forgotten_stores, true) &&
        !needs.take_fewer_units(parameters_.units)) {
      throw OutOfMemory{"the device has no room for what its items store to"};
    }
    needs.forget_stores();
    return false;
  }
  if (must_wait(parameters_.stores)) return true;

  is_sound_ = false;
  if (parameters_.stores != Stores::to_copies) batch.end = Batch::End::broken;
  if (parameters_.stores == Stores::direct) return run_directly(transfer, progress), true;
  const bool may_merge = progress.left == 0;
  const LaunchOutcome& outcome = launch(transfer, progress, may_merge);
  progress.left += outcome.left;
  is_any_left_ |= outcome.left != 0;
  if (outcome.left != 0) batch.why = explain_left(progress.code, outcome);

  const bool has_aliases = outcome.is_whole() && parameters_.stores == Stores::to_copies &&
                           reach_.has_stored_to_aliases(outcome);
  bool is_merged = may_merge && outcome.is_plain();
  if (!outcome.is_whole() || has_aliases) {
    settle_blocks_async(transfer.stream(), parameters_, outcome, nullptr);
    effects_.discard(transfer);
  } else if (!is_merged) {
    is_merged = merge(transfer, progress, outcome, watch ? &*watch : nullptr);
  }
  is_sound_ = true;
  batch.end = is_merged ? Batch::End::merged : Batch::End::refused;
  if (is_merged) reach_.learn_use(transfer, needs, outcome), ++needs.launches;
  if (has_aliases) batch.why = "its items store to memory that they reach through two mappings";
  return is_merged || has_aliases || (!outcome.is_whole() && !adapt(transfer, progress, outcome));
}

void Launcher::run(const LoopCode& code, LaunchNeeds& needs, Batch& batch) {
  std::exception_ptr error;
  {
    const std::lock_guard lock{mutex_};
    is_running_ = true;
    Transfer transfer{runtime_};
    Progress progress{code, needs, batch};
    for (bool is_settled = false; !is_settled && progress.fruitless < most_fruitless_launches;) {
      try {
        is_settled = attempt(transfer, progress);
      } catch (...) {
        if (!is_sound_ && effects_.has_merged_some()) batch.end = Batch::End::broken;
        error = std::current_exception();
        is_settled = true;
      }
      try {
        transfer.outlast();     // What was queued uses buffers that the next launch changes.
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next launch meets it again.
      }
      reach_.release_windows();
    }
    is_running_ = false;
  }
  if (has_unused_pieces) release_unused_pieces();
  if (error) std::rethrow_exception(error);
}

}  // namespace tandem::detail::loops
