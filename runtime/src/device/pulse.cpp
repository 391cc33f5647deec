#include "device/pulse.hpp"

#include "device/runtime.hpp"
#include "platform/threads.hpp"

namespace tandem::detail {
namespace {

void set_beat(Control& control, std::uint32_t beat, bool as_progress) {
  constexpr std::uint64_t progress = std::uint64_t{1} << Control::progress_shift;
  std::uint64_t old = load<Scope::system>(&control.pulse, Order::relaxed);
  while (!compare_exchange<Scope::system>(
      &control.pulse, old, (old / progress + (as_progress ? 1 : 0)) * progress + beat,
      Order::relaxed)) {
  }
}

}  // namespace

Pulse::~Pulse() {
  {
    const std::lock_guard lock{mutex_};
    closing_ = true;
  }
  woken_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Pulse::start() {
  // Either this sees that the beat has ended, or the thread's last look at the streams sees the
  // work.
  if (beating_.load(std::memory_order_seq_cst)) return;
  const std::lock_guard lock{mutex_};
  if (beating_.load(std::memory_order_relaxed)) return;
  if (!thread_.joinable()) thread_ = named_thread("tandem-pulse", [this] { run(); });
  beating_.store(true, std::memory_order_relaxed);
  beat_at_ = Clock::now();
  set_beat(runtime_.control(), 1, false);
  woken_.notify_one();
}

void Pulse::run() {
  constexpr auto period = std::chrono::milliseconds{10};
  constexpr auto suspension = 10 * period;
  std::unique_lock lock{mutex_};
  for (std::uint32_t beat = 1; !woken_.wait_for(lock, period, [&] { return closing_; });) {
    const Clock::time_point now = Clock::now();
    beat += 2;  // Odd, so never 0.
    set_beat(runtime_.control(), beat, now - std::exchange(beat_at_, now) > suspension);
    beating_.store(false, std::memory_order_seq_cst);
    if (runtime_.streams().known_idle()) {
      set_beat(runtime_.control(), 0, false);
      woken_.wait(lock, [&] { return closing_ || beating_.load(std::memory_order_relaxed); });
    }
    beating_.store(true, std::memory_order_relaxed);
  }
}

}  // namespace tandem::detail
