#pragma once

// How a kernel reports a failure, and how its waits come to an end.

#include <tandem/detail/platform/atomics.hpp>
#include <tandem/detail/platform/clock.hpp>
#include <tandem/detail/platform/lanes.hpp>

#include <cstddef>
#include <cstdint>

namespace tandem::detail {

enum class Fault : std::uint8_t {
  none,
  cancelled,
  timed_out,
  outside,         ///< A pointer that leaves its heap.
  misaligned,      ///< An atomic that is not aligned to its size.
  misplaced,       ///< An atomic outside the memory of its view.
  read_only,       ///< A write under a read-only lease.
  cpu_kept_off,    ///< A CPU thread wrote through a lease's view, or touched device memory.
  long_barrier,    ///< A barrier packet with too many signals.
  unlisted_class,  ///< `visit` met one. The address is its table pointer.
  cannot_combine,  ///< A map's `combine` was given the `Operation` that is in place of the address.
  cut_string,      ///< A map was to store a `FixedString` that is not whole.
  heap_full,       ///< In a bulk call on a stream.
};

/// One for each device, in host memory that kernels reach.
struct Control {
  static constexpr std::size_t decoy_bytes = 4096;
  static constexpr unsigned fault_shift = 56;
  static constexpr unsigned progress_shift = 32;

  /// A `Fault` above an address, in one word so that racing reports cannot mix. While it is set,
  /// every wait gives up. The runtime clears it once the kernels that it met have ended.
  std::uint64_t fault;
  std::uint64_t deadline_ticks;  ///< By the GPU's clock.
  std::uint64_t deadline_nanoseconds;
  std::uint64_t evict;    ///< Asks resident workers to end.
  std::uint64_t posted;   ///< Some kernel has made a call that it did not wait for.
  std::uint64_t cancels;  ///< Calls of `Device::cancel` so far. Unlike `fault` it is never cleared.

  /// Above `progress_shift`, a count of the packets that queues have finished and of the times that
  /// the process was resumed: either starts a deadline again. Below it, a number that keeps
  /// changing while the process runs, or 0 if nobody is keeping time.
  alignas(128) std::uint64_t pulse;

  // A refused access lands here, so that the kernel survives to report it.
  alignas(256) std::byte zeros[decoy_bytes];
  alignas(256) std::byte sink[decoy_bytes];
};

[[noreturn]] void throw_fault(Fault fault, std::uintptr_t address);

TANDEM_KERNEL inline bool stopped(const Control* control) {
  return load<Scope::system>(&control->fault, Order::relaxed) != 0;
}

/// Records `fault` unless one is there already. Whoever waits for the kernel throws it.
TANDEM_KERNEL inline void record(Control* control, Fault fault, std::uintptr_t address = 0) {
  constexpr std::uint64_t address_mask = (std::uint64_t{1} << Control::fault_shift) - 1;
  if (stopped(control)) return;
  store<Scope::system>(&control->fault,
                       std::uint64_t(fault) << Control::fault_shift | (address & address_mask),
                       Order::relaxed);
}

/// Throws on a CPU thread; records the fault in a kernel.
TANDEM_KERNEL inline void refuse(Control* control, Fault fault, const void* address) {
#if !defined(TANDEM_DETAIL_GPU_CODE)
  if (!in_kernel()) throw_fault(fault, reinterpret_cast<std::uintptr_t>(address));
#endif
  record(control, fault, reinterpret_cast<std::uintptr_t>(address));
}

/// Bounds one wait of one lane: `while (!ready()) if (!patience.wait()) return stopped;`
class Patience {
 public:
  TANDEM_KERNEL explicit Patience(Control* control) : control_{control} {}

  /// Pauses. False once the deadline has passed or the device has been stopped.
  TANDEM_KERNEL bool wait() {
    pause(++attempts_);
    if (attempts_ % attempts_per_check != 0) return true;
    const std::uint64_t now = ticks();
    if (start_ == 0) start_ = now;
    return !must_give_up(now);
  }

 private:
  static constexpr std::uint32_t attempts_per_check = 64;

#if defined(TANDEM_DETAIL_GPU_CODE)
  // Coherent reads of one line of host memory take turns, a microsecond each, and hold up all else
  // on the link. So one lane at a time reads the control block, and tells the rest on the device.
  struct Bulletin {
    std::uint64_t read_at;
    std::uint64_t stopped_at;
    std::uint64_t deadline;
    std::uint64_t pulse;
    std::uint64_t progress_at;
    std::uint64_t beat_at;
    /// When the beat before that was seen. The process may have been suspended between reading its
    /// clock and giving a beat, and then only the next beat says so.
    std::uint64_t awake_at;
  };

  TANDEM_KERNEL bool must_give_up(std::uint64_t now) const {
    static Bulletin bulletin;
    constexpr std::uint64_t stale_after = 100 * usual_ticks_per_microsecond;
    if (load<Scope::device>(&bulletin.stopped_at, Order::relaxed) >= start_) return true;
    std::uint64_t read_at = load<Scope::device>(&bulletin.read_at, Order::relaxed);
    if (now >= read_at + stale_after &&
        compare_exchange<Scope::device>(&bulletin.read_at, read_at, now, Order::relaxed)) {
      if (stopped(control_)) {
        store<Scope::device>(&bulletin.stopped_at, now, Order::relaxed);
        return true;
      }
      post(bulletin, now);
    }
    const std::uint64_t awake_at = load<Scope::device>(&bulletin.awake_at, Order::acquire);
    const std::uint64_t progress_at = load<Scope::device>(&bulletin.progress_at, Order::relaxed);
    const std::uint64_t from = start_ > progress_at ? start_ : progress_at;
    if (awake_at <= from + load<Scope::device>(&bulletin.deadline, Order::relaxed)) return false;
    record(control_, Fault::timed_out);
    return true;
  }

  TANDEM_KERNEL void post(Bulletin& bulletin, std::uint64_t now) const {
    store<Scope::device>(&bulletin.deadline,
                         load<Scope::system>(&control_->deadline_ticks, Order::relaxed),
                         Order::relaxed);
    const std::uint64_t pulse = load<Scope::system>(&control_->pulse, Order::relaxed);
    const std::uint64_t changes = pulse ^ load<Scope::device>(&bulletin.pulse, Order::relaxed);
    if (changes >> Control::progress_shift != 0) {
      store<Scope::device>(&bulletin.progress_at, now, Order::relaxed);
    }
    if (changes == 0 && std::uint32_t(pulse) != 0) return;
    store<Scope::device>(&bulletin.pulse, pulse, Order::relaxed);
    const std::uint64_t before =
        fetch<Operation::exchange, Scope::device>(&bulletin.beat_at, now, Order::relaxed);
    // Release: whoever sees the process awake again sees that its deadline has started again.
    store<Scope::device>(&bulletin.awake_at, before, Order::release);
  }
#else
  TANDEM_KERNEL bool must_give_up(std::uint64_t now) {
    if (stopped(control_)) return true;
    const std::uint64_t pulse = load<Scope::system>(&control_->pulse, Order::relaxed);
    if (checked_at_ == 0 || (pulse ^ pulse_) >> Control::progress_shift != 0) {
      start_ = now;
    } else if (now - checked_at_ > longest_pause_nanoseconds) {
      start_ += now - checked_at_ - longest_pause_nanoseconds;
    }
    checked_at_ = now;
    pulse_ = pulse;
    if (now - start_ <= load<Scope::system>(&control_->deadline_nanoseconds, Order::relaxed)) {
      return false;
    }
    record(control_, Fault::timed_out);
    return true;
  }
#endif

  Control* control_;
  std::uint32_t attempts_ = 0;
  std::uint64_t start_ = 0;
  // A CPU can tell by itself that it was suspended.
  [[maybe_unused]] std::uint64_t checked_at_ = 0;
  [[maybe_unused]] std::uint64_t pulse_ = 0;
};

}  // namespace tandem::detail
