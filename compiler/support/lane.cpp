// Runs a lane's units, and deals with those that give up. A lane ends at such a unit, and *pauses*
// if it has others. It cannot go on to them, because NVIDIA's assembler lets lanes that have parted
// meet again only where all their paths do: with a way from each check to the next unit, they would
// stay apart until then.

#include "support/item.hpp"

#include <iterator>

namespace tandem::detail::loops {

/// The loop's unit function.
extern "C" void tandem_root(Item& item, void* job, std::uint64_t unit);

namespace {

constexpr std::uint32_t turns_between_polls = 1024;
constexpr std::uint64_t tick = 1024;  ///< In nanoseconds. 32 bits of them last over an hour.
constexpr std::uint32_t ticks_before_looking = 100'000;

Reason look_around(bool may_be_waiting, std::uint32_t ticks) {
  const std::uint64_t elapsed = ticks * tick;
  if (stores_are(Stores::direct)) {
    if (may_be_waiting) tandem_pause();
    return elapsed > tandem_launch.run_limit ? Reason::late : Reason::none;
  }
  const LaunchOutcome& outcome = *tandem_launch.outcome;
  const std::uint32_t troubles = load_shared(outcome.troubles);
  if ((troubles & bit_of(Reason::late)) != 0) return Reason::stopped;
  if (may_be_waiting && (troubles | load_shared(outcome.is_spoiled)) != 0) return Reason::stopped;
  const std::uint64_t limit = may_be_waiting ? tandem_launch.wait_limit : tandem_launch.run_limit;
  return elapsed > limit ? Reason::late : Reason::none;
}

void report_miss(std::uint64_t address, std::uint64_t bytes, bool is_store) {
  const std::uint64_t offset = address - tandem_launch.heap;
  if (offset < heap_capacity && bytes <= heap_capacity - offset &&
      (tandem_launch.pieces[offset / piece_bytes] & piece::by_windows) == 0) {
    const std::uint32_t bit = is_store ? piece::missed_store : piece::missed;
    for (std::uint64_t i = offset / piece_bytes; i <= (offset + bytes - 1) / piece_bytes; ++i) {
      std::uint32_t& entry = tandem_launch.pieces[i];
      if ((load_shared(entry) & bit) == 0) __atomic_fetch_or(&entry, bit, __ATOMIC_RELAXED);
    }
    return;
  }
  auto& sample = tandem_launch.outcome->faults[is_store ? 1 : 0];
  for (const std::uint64_t end : {address, address + bytes - 1}) {
    std::uint64_t& slot = sample[((end >> 14) * 0x9e3779b97f4a7c15 >> 40) % std::size(sample)];
    if (load_shared(slot) == 0) store_shared(slot, end);
  }
}

void pause_after(std::uint32_t unit) {
  if (unit + tandem_launch.lanes >= tandem_launch.units) return;
  tandem_launch.next_units[unit % tandem_launch.lanes] = unit + tandem_launch.lanes;
  if (load_shared(tandem_launch.outcome->has_paused) == 0)
    store_shared(tandem_launch.outcome->has_paused, 1U);
}

// A lane whose launch will be repeated or abandoned stops for good. After a miss it is resumed,
// though, to find what its other units miss.
void record(std::uint32_t unit, bool has_changed_memory, Reason reason, std::uint64_t address,
            std::uint32_t bytes, bool is_store) {
  LaunchOutcome& outcome = *tandem_launch.outcome;
  if (reason == Reason::unreached &&
      (address < lowest_address || search(address, bytes, is_store) != 0)) {
    reason = Reason::bad_access;
  }
  if (reason == Reason::late || reason == Reason::stopped ||
      (reason < Reason::late && tandem_launch.is_final == 0)) {
    if ((load_shared(outcome.troubles) & bit_of(reason)) == 0) {
      __atomic_fetch_or(&outcome.troubles, bit_of(reason), __ATOMIC_RELAXED);
    }
    if (reason != Reason::unreached) return;
    // Bytes that are partly in a copy and partly in place must all get one.
    const bool are_split =
        search(address, 1, false) != 0 && search(address + bytes - 1, 1, false) != 0;
    report_miss(address, bytes, is_store || are_split);
    return pause_after(unit);
  }
  tandem_launch.is_left[unit] = 1;
  take_place(outcome.left);
  store_shared(outcome.reasons[std::uint32_t(reason) % std::size(outcome.reasons)],
               std::uint32_t(reason));
  if (has_changed_memory) store_shared(outcome.is_spoiled, 1U);
  pause_after(unit);
}

/// Where it does not return, it need not keep clear of its callers' registers.
[[gnu::noinline]] void record_and_exit(std::uint32_t unit, bool has_changed_memory, Reason reason,
                                       std::uint64_t address, std::uint32_t bytes, bool is_store) {
  record(unit, has_changed_memory, reason, address, bytes, is_store);
  tandem_exit();
}

/// Gives the time of the unit's first poll, which is 0 before that, or 0 if the unit has given up.
[[gnu::noinline]] std::uint32_t poll(std::uint32_t unit, bool has_changed_memory,
                                     bool may_be_waiting, std::uint32_t first_poll) {
  const std::uint32_t now = std::uint32_t(tandem_clock() / tick) | 1;
  if (first_poll == 0) first_poll = now;
  if (!may_be_waiting && now - first_poll < ticks_before_looking) return first_poll;
  const Reason reason = look_around(may_be_waiting, now - first_poll);
  if (reason == Reason::none) return first_poll;
  report(unit, has_changed_memory, reason, 0, 0, false);
  return 0;
}

}  // namespace

[[gnu::noinline]] void report(std::uint32_t unit, bool has_changed_memory, Reason reason,
                              std::uint64_t address, std::uint32_t bytes, bool is_store) {
  // It always is, which targets/wave_meetings.cpp needs the assembler not to know.
  if (unit < tandem_launch.units)
    record_and_exit(unit, has_changed_memory, reason, address, bytes, is_store);
}

TANDEM_SUPPORT void tandem_item_give_up(Item& item, Reason reason) { give_up(item, reason); }

TANDEM_SUPPORT bool tandem_has_given_up(Item& item) {
  return !tandem_can_exit() && item.has_given_up;
}

/// On each turn of a loop.
TANDEM_SUPPORT void tandem_item_poll(Item& item, std::uint32_t may_be_waiting) {
  if (--item.turns[may_be_waiting] != 0) [[likely]]
    return;
  item.turns[may_be_waiting] = turns_between_polls;
  item.first_poll = poll(item.unit, item.has_changed_memory, may_be_waiting != 0, item.first_poll);
  item.has_given_up = !tandem_can_exit() && item.first_poll == 0;
}

TANDEM_SUPPORT std::uint64_t tandem_item_stack(Item& item) {
  return lowest_stack_address() + (item.stack & -16U);
}

TANDEM_SUPPORT std::uint64_t tandem_item_frame(Item& item) { return tandem_item_stack(item); }

TANDEM_SUPPORT void tandem_item_set_stack(Item& item, std::uint64_t stack) {
  item.stack = std::uint32_t(stack - lowest_stack_address());
}

/// `alignment` is a power of two, and at least 16.
TANDEM_SUPPORT std::uint64_t tandem_item_push(Item& item, std::uint64_t bytes,
                                              std::uint64_t alignment) {
  // The stacks take less than half of what 32 bits can count.
  const auto pushed = std::int32_t((item.stack - bytes) & -alignment);
  if (bytes > stacks_capacity / 4 || alignment > piece_bytes ||
      pushed < std::int32_t(item.stack_end))
    give_up(item, Reason::full_stack);
  item.stack = pushed;
  return tandem_item_stack(item);
}

extern "C" void tandem_run_lane(std::uint32_t lane) {
  const LaunchParameters& launch = tandem_launch;
  if (lane >= launch.lanes) return;
  const auto stack = std::uint32_t(launch.stacks.bytes - lane * launch.stack_bytes);
  std::uint32_t unit = lane;
  if (launch.units > launch.lanes) {
    if (launch.outcome->is_resumed != 0) {
      unit = launch.next_units[lane];
      if (unit == 0) return;
    }
    launch.next_units[lane] = 0;
  }
  for (std::uint64_t free_classes = 0; unit < launch.units; unit += launch.lanes) {
    tandem_meet();
    if (launch.has_left != 0 && launch.is_left[unit] != 0) continue;
    Item item{.unit = unit,
              .turns = {turns_between_polls, turns_between_polls},
              .stack = stack,
              .stack_end = stack - std::uint32_t(launch.stack_bytes),
              .free_classes = free_classes,
              .lane = lane};
    tandem_root(item, reinterpret_cast<void*>(launch.job), launch.first_unit + unit);
    if (tandem_has_given_up(item)) return;
    free_classes = item.free_classes;
  }
}

}  // namespace tandem::detail::loops
