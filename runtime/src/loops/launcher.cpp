#include "loops/launcher.hpp"

#include <tandem/error.hpp>

#include "device/runtime.hpp"
#include "loops/allocation_hooks.hpp"
#include "loops/atomic_merge.hpp"
#include "loops/program_heap.hpp"
#include "platform/pages.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>

namespace tandem::detail::loops {
namespace {

constexpr unsigned most_fruitless_launches = 3;

/// How long a unit may spend in a loop that could be waiting for another thread.
constexpr std::chrono::nanoseconds wait_limit = std::chrono::seconds{1};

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
      budget_{std::min<std::uint64_t>(
          {runtime.backend().free_memory() / 8, available_host_memory() / 8, stacks_capacity / 2})},
      space_{runtime, transfer.stream()} {}

void Launcher::prepare(Transfer& transfer, const LaunchNeeds& needs, Batch& batch) {
  StreamState& stream = transfer.stream();
  LaunchParameters& p = parameters();
  p.job = reinterpret_cast<std::uintptr_t>(batch.job);
  p.first_unit = batch.units.first;
  p.units = std::uint32_t(batch.units.size());
  p.stack_bytes = needs.stack_bytes;
  p.lanes =
      std::uint32_t(std::min<std::uint64_t>({p.units, LoopCode::most_lanes(runtime_.capabilities()),
                                             std::max<std::uint64_t>(budget_ / p.stack_bytes, 1)}));
  p.wait_limit = std::uint64_t(wait_limit.count());
  p.run_limit = std::uint64_t(runtime_.deadline().count());
  p.is_new_standard = is_new_standard() ? 1 : 0;
  p.frees_room = needs.frees;
  p.atomics_room = needs.atomics;
  make_room(runtime_, frees_, MemoryKind::device, p.frees_room * sizeof(std::uint64_t));
  make_room(runtime_, atomics_, MemoryKind::device, p.atomics_room * sizeof(AtomicRecord));
  p.frees = frees_.data<std::uint64_t>();
  p.atomics = atomics_.data<AtomicRecord>();
  p.is_left = is_left_.data<std::uint8_t>();
  p.outcome = device_outcome_.data<LaunchOutcome>();

  space_.grow_stacks(p.lanes * p.stack_bytes);
  space_.describe(p);
  stock_.fill(needs.blocks);
  stock_.send(stream, p);
  if (needs.observes_windows) windows_.remember(needs.windows, p.job);
  batch.bytes_sent += heap_.send(stream);
  windows_.send(stream, needs.windows, p);
  batch.bytes_sent += windows_.bytes();
  p.stacks_top = heap_.address();
  p.main = {heap_.address() - space_.stacks(), space_.stacks() + heap_.bytes() - widest_access,
            p.mirror - heap_.address()};
}

void Launcher::launch(Transfer& transfer, const LoopCode& code) {
  StreamState& stream = transfer.stream();
  is_sound_ = false;
  stream.fill(device_outcome_.data(), {}, sizeof(LaunchOutcome));
  code.launch(stream, parameters());
  stream.copy(&outcome(), device_outcome_.data(), sizeof(LaunchOutcome));
  transfer.outlast();
}

void Launcher::collect(Transfer& transfer, bool keeps_blocks) {
  settle_blocks_async(transfer.stream(), parameters(), outcome(),
                      keeps_blocks ? stock_.kept() : nullptr);
  constexpr std::uint64_t windows = MirrorSpace::windows_offset;
  const std::array parts{Run{0, heap_.bytes()}, Run{windows, windows + windows_.bytes()}};
  effects_.collect(transfer, parameters(), outcome(), parts);
}

// A send takes time, and code that the plugin has not compiled passes no gate. If it has set a flag
// meanwhile, as libstdc++ does for a function's `static`, items may have seen the flag without the
// data that it stands for. So a word must have had its value when the send began.
bool Launcher::saw_settled_atomics(LaunchNeeds& needs) const {
  const bool has_earlier_copy = needs.observes_windows;
  std::optional<std::vector<Run>> written;
  for (const AtomicRecord& record : effects_.atomics()) {
    if (!was_observed(record)) continue;
    if (const std::uint64_t address = heap::address_behind(record.place); address != record.place) {
      if (!written) written = heap_.written_meanwhile();
      const auto run = std::ranges::upper_bound(*written, address, {}, &Run::last);
      if (run != written->end() && run->first <= address) return false;
    } else {
      needs.observes_windows = true;
      const void* const earlier = has_earlier_copy ? windows_.earlier(address) : nullptr;
      if (earlier == nullptr || !began_as(record, earlier)) return false;
    }
  }
  return true;
}

std::vector<Run> Launcher::fetch_left(Transfer& transfer, Run units) {
  const Buffer flags{runtime_, MemoryKind::fine, units.size()};
  transfer.copy(flags.data(), is_left_.data(), units.size());
  transfer.outlast();
  std::vector<Run> left;
  for (std::size_t unit = units.first; unit < units.last; ++unit) {
    if (flags.data<std::uint8_t>()[unit - units.first] == 0) continue;
    if (left.empty() || left.back().last != unit) left.push_back({unit, unit});
    ++left.back().last;
  }
  return left;
}

void Launcher::run(const LoopCode& code, LaunchNeeds& needs, Batch& batch) {
  Transfer transfer{runtime_};
  // What was queued uses buffers that the next launch changes.
  const std::unique_ptr<Transfer, void (*)(Transfer*)> drained{
      &transfer, [](Transfer* queued) {
        try {
          queued->outlast();
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next launch meets it again.
        }
      }};
  batch.units.last = std::min<std::size_t>(batch.units.last, batch.units.first + needs.most_units);
  make_room(runtime_, is_left_, MemoryKind::device, batch.units.size());
  transfer.stream().fill(is_left_.data(), {}, batch.units.size());
  parameters() = {};

  std::size_t left = 0;
  std::uint64_t reach = 16 << 10;
  std::uint64_t most_mirrored = 0;
  unsigned stalls =
      0;  // Faults that mirrored nothing more. Memory may have been unmapped meanwhile.
  for (unsigned fruitless = 0; fruitless < most_fruitless_launches;) {
    const bool observed_windows = needs.observes_windows;
    const AtomicWatch watch;
    prepare(transfer, needs, batch);
    launch(transfer, code);
    const LaunchOutcome& result = outcome();
    const auto met = [&](Reason reason) { return (result.troubles & bit_of(reason)) != 0; };
    left += result.left;
    if (result.left != 0) batch.why = explain_left(code, result);
    const bool is_whole = result.troubles == 0 && result.is_spoiled == 0;
    collect(transfer, is_whole);

    if (is_whole && saw_settled_atomics(needs)) {
      if (left != 0) batch.left = fetch_left(transfer, batch.units);
      needs.windows = windows_.used(result);
      batch.is_merged = effects_.merge(watch);
    }
    if (batch.is_merged) {
      is_sound_ = true;
      return stock_.part_with_kept(parameters(), result);
    }
    if (is_whole) batch.why = "another thread kept writing an atomic that its items use";
    effects_.discard();
    is_sound_ = true;
    if (met(Reason::late)) batch.why = code.explain(Reason::late);
    if (met(Reason::late) || 2 * left > batch.units.size()) return;
    if ((result.troubles & ~bit_of(Reason::stopped)) == 0) {
      fruitless += observed_windows == needs.observes_windows ? 1 : 0;
      continue;
    }

    bool has_grown = needs.grow(parameters(), result, stock_.budget());
    const std::uint64_t mirrored = heap_.bytes() + windows_.bytes();
    if (met(Reason::unmirrored) &&
        (mirrored > most_mirrored || ++stalls < most_fruitless_launches)) {
      most_mirrored = std::max(most_mirrored, mirrored);
      add_windows_around(result.faults, round_up(reach, page_bytes()), needs.windows);
      reach = std::min(4 * reach, MirrorSpace::windows_capacity);
      has_grown = true;
    }
    parameters().is_final = has_grown ? 0 : 1;
    batch.units.last =
        std::min<std::size_t>(batch.units.last, batch.units.first + needs.most_units);
  }
}

}  // namespace tandem::detail::loops
