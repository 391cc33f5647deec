// A deadline measures the time without progress. Each of these waits lasts several deadlines.

#include <tandem/array.hpp>
#include <tandem/heap.hpp>
#include <tandem/queue.hpp>

#include "support/devices.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

namespace {

using namespace tandem;
using namespace std::chrono_literals;

constexpr auto short_deadline = 300ms;
constexpr int brief_tasks = 140;

/// Takes five milliseconds.
struct Brief {
  TANDEM_KERNEL void operator()(std::size_t) const {
    const std::uint64_t start = detail::ticks();
    while (detail::ticks() - start < 5000 * detail::usual_ticks_per_microsecond)
      detail::pause(5000);
  }
  TANDEM_KERNEL void operator()(const Packet&) const { (*this)(0); }
};

struct AwaitSignal {
  SignalView signal;
  TANDEM_KERNEL void operator()(std::size_t) const { signal.wait(Condition::equal, 0); }
};

struct ClearSignal {
  SignalView signal;
  TANDEM_KERNEL void operator()(std::size_t) const { signal.store(0); }
};

DEVICE_TEST(Deadline, StartsAgainWithEachKernelOfAStream) {
  Heap heap{device};
  const Signal last{device, 1};
  Stream stream{device};
  device.set_deadline(short_deadline);
  Lease lease = heap.lend(writable);
  for (int i = 0; i < brief_tasks; ++i) stream.for_each_async(1, Brief{});
  stream.for_each_async(1, ClearSignal{last.view()});
  const std::jthread ender{[&] { EXPECT_NO_THROW(lease.end()); }};
  const std::jthread listener{[&] { EXPECT_NO_THROW(last.wait(Condition::equal, 0)); }};
  EXPECT_NO_THROW(stream.wait());
}

DEVICE_TEST(Deadline, StartsAgainWithEachPacketOfAQueue) {
  const Signal last{device, 1};
  const GpuQueue queue{device, Brief{}};
  const CpuQueue behind{device, [](const Packet&) {}};
  Stream stream{device};
  device.set_deadline(short_deadline);
  for (int i = 0; i < brief_tasks; ++i) queue.submit({});
  queue.submit({.completion = last.handle()});
  behind.barrier_all({last.handle()});
  stream.for_each_async(1, AwaitSignal{last.view()});
  const std::jthread at_barrier{[&] { EXPECT_NO_THROW(behind.wait()); }};
  const std::jthread listener{[&] { EXPECT_NO_THROW(last.wait(Condition::equal, 0)); }};
  EXPECT_NO_THROW(queue.wait());
  EXPECT_NO_THROW(stream.wait());
}

/// Both sides wait while the whole process stands still, as after Ctrl-Z.
void wait_through_suspension(const Device& device) {
  const Signal resumed{device, 1};
  Stream stream{device};
  device.set_deadline(short_deadline);
  stream.for_each_async(1, AwaitSignal{resumed.view()});
  std::thread suspender{[&, waiting = getpid()] {
    std::this_thread::sleep_for(20ms);
    const pid_t shell = fork();
    if (shell == 0) {
      kill(waiting, SIGSTOP);
      usleep(3 * short_deadline / 1us);
      kill(waiting, SIGCONT);
      _exit(0);
    }
    waitpid(shell, nullptr, 0);
    std::this_thread::sleep_for(30ms);
    resumed.store(0);
  }};
  stream.wait();
  suspender.join();
  _exit(0);
}

DEVICE_TEST(DeadlineDeathTest, LeavesOutTheTimeSpentSuspended) {
  EXPECT_EXIT(wait_through_suspension(device), testing::ExitedWithCode(0), "");
}

struct AwaitEviction {
  detail::Control* control;

  TANDEM_KERNEL void operator()(std::size_t) const {
    using namespace detail;
    store<Scope::system>(&control->posted, 1, Order::relaxed);
    Patience patience{control};
    while (load<Scope::system>(&control->evict, Order::relaxed) == 0 && patience.wait()) {
    }
  }
};

/// The test gives the beats itself, as a pulse would that was suspended just before one.
DEVICE_TEST(Deadline, SurvivesASuspensionThatIsReportedOneBeatLate) {
  if (!device.capabilities().is_gpu) GTEST_SKIP() << "a simulated lane goes by its own clock";
  Array<detail::Control> controls{device, 1};
  detail::Control& control = controls[0];
  const auto hold = [](std::uint64_t& word, std::uint64_t value, std::chrono::milliseconds time) {
    std::atomic_ref{word}.store(value);
    std::this_thread::sleep_for(time);
  };
  control.deadline_ticks = short_deadline / 1us * detail::usual_ticks_per_microsecond;
  control.pulse = 1;
  Stream stream{device};
  stream.for_each_async(1, AwaitEviction{&control});
  for (int i = 0; i < 10'000 && std::atomic_ref{control.posted}.load() == 0; ++i) {
    std::this_thread::sleep_for(1ms);
  }
  hold(control.pulse, 1, 2 * short_deadline);
  hold(control.pulse, 3, 50ms);
  hold(control.pulse, std::uint64_t{1} << detail::Control::progress_shift | 5, 50ms);
  hold(control.evict, 1, 0ms);
  stream.wait();
  EXPECT_EQ(control.posted, 1U);
  EXPECT_EQ(control.fault, 0U);
}

}  // namespace
