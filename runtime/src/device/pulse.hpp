#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace tandem::detail {

class Runtime;

/// A GPU's clock runs on while the process is suspended. So while there is work, a thread beats
/// `Control::pulse`, and a kernel's wait counts only the time up to the last beat but one. The
/// thread never calls the driver, where it could be stuck behind that very kernel.
class Pulse {
 public:
  explicit Pulse(Runtime& runtime) : runtime_{runtime} {}
  ~Pulse();
  Pulse(const Pulse&) = delete;
  Pulse& operator=(const Pulse&) = delete;

  /// Call after queueing work.
  void start();

 private:
  using Clock = std::chrono::steady_clock;

  void run();

  Runtime& runtime_;
  std::atomic<bool> beating_{false};
  std::mutex mutex_;
  std::condition_variable woken_;
  Clock::time_point beat_at_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace tandem::detail
