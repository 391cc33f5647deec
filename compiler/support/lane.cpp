// Runs a lane's units, and deals with those that give up.

#include "support/item.hpp"

namespace tandem::detail::loops {

/// The loop's unit function.
extern "C" void tandem_root(Item& item, void* job, std::uint64_t unit);

namespace {

constexpr std::uint32_t turns_between_polls = 1024;

[[gnu::noinline]] Reason look_around(bool may_be_waiting, std::uint64_t elapsed) {
  const LaunchOutcome& outcome = *tandem_launch.outcome;
  const std::uint32_t troubles = load_shared(outcome.troubles);
  if ((troubles & bit_of(Reason::late)) != 0) return Reason::stopped;
  if (may_be_waiting && (troubles | load_shared(outcome.is_spoiled)) != 0) return Reason::stopped;
  const std::uint64_t limit = may_be_waiting ? tandem_launch.wait_limit : tandem_launch.run_limit;
  return elapsed > limit ? Reason::late : Reason::none;
}

void report_fault(std::uint64_t address) {
  LaunchOutcome& outcome = *tandem_launch.outcome;
  constexpr std::size_t room = sizeof outcome.faults / sizeof outcome.faults[0];
  store_shared(outcome.faults[((address >> 14) * 0x9e3779b97f4a7c15 >> 40) % room], address);
}

/// False if the lane is to stop, because the launch will be repeated or abandoned.
[[gnu::noinline]] bool report(std::uint32_t unit, Reason reason, bool has_changed_memory,
                              std::uint64_t address, std::uint64_t bytes) {
  LaunchOutcome& outcome = *tandem_launch.outcome;
  constexpr std::uint64_t lowest_address = 4096;
  if (reason == Reason::unmirrored && (address < lowest_address || search(address, bytes) != 0)) {
    reason = Reason::bad_access;
  }
  if (reason == Reason::late || reason == Reason::stopped ||
      (reason < Reason::late && tandem_launch.is_final == 0)) {
    if (reason == Reason::unmirrored) report_fault(address), report_fault(address + bytes - 1);
    __atomic_fetch_or(&outcome.troubles, bit_of(reason), __ATOMIC_RELAXED);
    return false;
  }
  tandem_launch.is_left[unit] = 1;
  take_place(outcome.left);
  constexpr std::size_t room = sizeof outcome.reasons / sizeof outcome.reasons[0];
  store_shared(outcome.reasons[std::uint32_t(reason) % room], std::uint32_t(reason));
  if (has_changed_memory) store_shared(outcome.is_spoiled, 1U);
  return true;
}

}  // namespace

TANDEM_SUPPORT void tandem_item_give_up(Item& item, Reason reason) { item.reason = reason; }

/// On each turn of a loop.
TANDEM_SUPPORT void tandem_item_poll(Item& item, std::uint32_t may_be_waiting) {
  if (--item.turns[may_be_waiting] != 0) [[likely]]
    return;
  item.turns[may_be_waiting] = turns_between_polls;
  const std::uint64_t now = tandem_clock();
  if (item.first_poll == 0) item.first_poll = now;
  item.reason = look_around(may_be_waiting != 0, now - item.first_poll);
}

TANDEM_SUPPORT std::uint64_t tandem_item_stack(Item& item) { return item.stack; }
TANDEM_SUPPORT void tandem_item_set_stack(Item& item, std::uint64_t stack) { item.stack = stack; }

/// `alignment` is a power of two, and at least 16.
TANDEM_SUPPORT std::uint64_t tandem_item_push(Item& item, std::uint64_t bytes,
                                              std::uint64_t alignment) {
  const std::uint64_t pushed = (item.stack - bytes) & -alignment;
  if (bytes > item.stack || pushed < item.stack_end) item.reason = Reason::full_stack;
  return item.stack = pushed;
}

extern "C" void tandem_run_lane(std::uint32_t lane) {
  const LaunchParameters& launch = tandem_launch;
  if (lane >= launch.lanes) return;
  const std::uint64_t stack = launch.stacks_top - lane * launch.stack_bytes;
  std::uint64_t free_classes = 0;
  for (std::uint32_t unit = lane; unit < launch.units; unit += launch.lanes) {
    if (launch.is_left[unit] != 0) continue;
    Item item{.turns = {turns_between_polls, turns_between_polls},
              .stack = stack,
              .stack_end = stack - launch.stack_bytes,
              .free_classes = free_classes,
              .lane = lane};
    tandem_root(item, reinterpret_cast<void*>(launch.job), launch.first_unit + unit);
    free_classes = item.free_classes;
    if (item.reason != Reason::none && !report(unit, item.reason, item.has_changed_memory != 0,
                                               item.fault_address, item.fault_bytes)) {
      return;
    }
  }
}

}  // namespace tandem::detail::loops
