#pragma once

// Lanes of one wave must never wait for each other, so no container operation waits at all. Each is
// a small state machine, and the wave runs them in rounds until all have ended:
//
//   Step step(memory)            one lane's next try, which never waits
//   void together(memory, wave)  what the lanes then do as one, such as allocating
//   bool committed()             whether it holds something that others wait for
//
// A pin lasts one round, so even a wave that is held up for long holds no memory back. A CPU thread
// is a wave of one lane.

#include <tandem/detail/containers/grace.hpp>
#include <tandem/detail/containers/memory.hpp>
#include <tandem/detail/containers/pin.hpp>

#include <cstdint>

namespace tandem::detail {

enum class Step : std::uint8_t { done, advanced, blocked };

struct Rounds {
  static constexpr std::uint32_t unlimited = ~std::uint32_t{0};

  bool pin = true;
  std::uint32_t most = unlimited;  ///< After this many, a task that can leave ends as `busy`.
  bool counts_progress = true;     ///< Whether a step that advanced is one of those.
};

inline constexpr Status busy = Status::full;

/// `Patience` for a CPU thread, which a kernel's old failure does not concern.
class ThreadPatience {
 public:
  bool wait(const HeapLink& link);

 private:
  std::uint32_t attempts_ = 0;
  bool was_stopped_ = false;
  std::uint64_t checked_at_ = 0;
  std::uint64_t waited_ = 0;
};

/// Throws `Cancelled` or `Timeout`, for a CPU thread whose operation ended as `stopped`.
[[noreturn]] void throw_stopped(const Control& control);

/// Bounds the time that a whole wave goes without progress.
class Stall {
 public:
  TANDEM_KERNEL explicit Stall(const Memory& memory) : lane_{memory.control()} {}

  /// Collective.
  TANDEM_KERNEL void wait(const Memory& memory, Wave wave) {
    if (wave.any(wave.is_leader() && !pause(memory))) grace_.spend();
  }

  TANDEM_KERNEL void note_progress(const Memory& memory) {
    if (!expired()) *this = Stall{memory};
    grace_.renew();
  }

  /// Tasks that hold nothing must leave.
  TANDEM_KERNEL bool expired() const { return grace_.has_begun(); }

  /// So must the rest, though that leaves the container locked.
  TANDEM_KERNEL bool exhausted() const { return grace_.is_over(); }

 private:
  TANDEM_KERNEL bool pause([[maybe_unused]] const Memory& memory) {
#if !defined(TANDEM_DETAIL_GPU_CODE)
    if (!in_kernel()) return thread_.wait(memory.link());
#endif
    return lane_.wait();
  }

  Patience lane_;
  ThreadPatience thread_;
  Grace grace_;
};

/// In place of a `BulkStop`, for an operation that goes on for as long as it makes progress.
struct NoStop {
  TANDEM_KERNEL static bool is_due(bool) { return false; }
  static void check() {}
};

/// Collective. Gives `ok`, `busy` or `stopped`.
template <class Task, class Stop = NoStop>
TANDEM_KERNEL Status run_rounds(const Memory& memory, Wave wave, Task& task, Rounds rounds,
                                const Stop& stop = {}) {
  Status status = Status::ok;
  Stall stall{memory};
  bool done = false;
  for (std::uint32_t round = 0;;) {
    Step step = Step::done;
    {
      const Pin pin{memory.link(), wave, rounds.pin};
      if (!done) step = pin.protects() || task.committed() ? task.step(memory) : Step::blocked;
    }
    task.together(memory, wave);
    done = step == Step::done;
    if (wave.all(done)) return status;

    if (wave.any(step == Step::advanced)) {
      stall.note_progress(memory);
    } else {
      stall.wait(memory, wave);
    }
    if (step == Step::blocked || rounds.counts_progress) ++round;
    const bool is_stopped = stall.expired() || stop.is_due(wave.is_leader());
    const bool may_leave = !task.committed() && (is_stopped || round > rounds.most);
    if (!done && (may_leave || stall.exhausted())) {
      status = is_stopped ? Status::stopped : busy;
      done = true;
    }
  }
}

/// A CPU thread has nobody to hear of a stop later, so it throws instead of giving `stopped`.
TANDEM_KERNEL inline Status checked([[maybe_unused]] const Memory& memory, Status status) {
#if !defined(TANDEM_DETAIL_GPU_CODE)
  if (status == Status::stopped && !in_kernel()) throw_stopped(*memory.control());
#endif
  return status;
}

/// For a CPU thread.
template <class Task>
[[gnu::noinline]] void run_alone(const Memory& memory, Task& task, Rounds rounds = {}) {
  checked(memory, run_rounds(memory, Wave{1}, task, rounds));
}

/// The base of tasks that only read.
struct Reading {
  TANDEM_KERNEL static void together(const Memory&, Wave) {}
  TANDEM_KERNEL static bool committed() { return false; }
};

}  // namespace tandem::detail
