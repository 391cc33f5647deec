#include "backends/host/host_stream.hpp"

#include <tandem/error.hpp>

#include "platform/threads.hpp"

#include <cstring>
#include <deque>
#include <utility>

namespace tandem::detail {
namespace {

/// What a stream shares with its markers.
struct TaskCount {
  /// Whether the first `tasks` have ended. Throws, once, what one of them threw.
  bool has_run(std::uint64_t tasks) {
    const std::lock_guard lock{mutex};
    if (ended < tasks) return false;
    if (error) std::rethrow_exception(std::exchange(error, nullptr));
    return true;
  }

  std::mutex mutex;
  std::condition_variable advanced;
  std::uint64_t queued = 0;
  std::uint64_t ended = 0;
  std::exception_ptr error;
};

struct HostMarker final : Marker {
  HostMarker(std::shared_ptr<TaskCount> of, std::uint64_t after)
      : count{std::move(of)}, tasks{after} {}

  bool passed() override { return count->has_run(tasks); }

  std::shared_ptr<TaskCount> count;
  std::uint64_t tasks;
};

class HostStream final : public BackendStream {
 public:
  HostStream(const HostSetting& setting, ComputeUnits& units) : setting_{setting}, units_{units} {}

  ~HostStream() override {
    push(nullptr);
    thread_.join();
  }

  void launch(const Launch& launch) override {
    push([this, launch] {
      units_.run(launch.grid.blocks, [&](std::uint32_t i) { run_block(launch, setting_, i); });
    });
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    push([=] { std::memcpy(to, from, bytes); });
  }

  void fill(void* to, std::byte value, std::size_t bytes) override {
    push([=] { std::memset(to, static_cast<int>(value), bytes); });
  }

  // The host's managed memory has nowhere to migrate to.
  void prefetch(const void*, std::size_t, bool) override {}

  void with_native(const std::function<void(void*)>&) override {
    throw UsageError{"the host device has no native stream. Check capabilities().is_gpu first"};
  }

  std::shared_ptr<Marker> mark() override { return std::make_shared<HostMarker>(count_, queued()); }

  void follow(const Marker& marker) override {
    push([other = static_cast<const HostMarker&>(marker)] {
      std::unique_lock lock{other.count->mutex};
      other.count->advanced.wait(lock, [&] { return other.count->ended >= other.tasks; });
    });
  }

  bool done() override { return count_->has_run(queued()); }

  bool survives_failures() const override { return true; }

  // Spinning would take a core from the kernel.
  void rest(Backoff& backoff) override {
    std::unique_lock lock{count_->mutex};
    if (!work_.empty()) count_->advanced.wait_for(lock, std::chrono::milliseconds{2});
    backoff.tick();
  }

 private:
  std::uint64_t queued() {
    const std::lock_guard lock{count_->mutex};
    return count_->queued;
  }

  /// Null ends the thread.
  void push(std::function<void()> task) {
    {
      const std::lock_guard lock{count_->mutex};
      work_.push_back(std::move(task));
      ++count_->queued;
    }
    pushed_.notify_one();
  }

  static std::exception_ptr attempt(const std::function<void()>& task) {
    try {
      task();
      return nullptr;
    } catch (const Error&) {
      return std::current_exception();
    } catch (const std::exception& error) {
      return std::make_exception_ptr(KernelError{std::string{"a kernel threw '"} + error.what() +
                                                 "'. On a GPU it cannot: return a status instead"});
    } catch (...) {
      return std::make_exception_ptr(KernelError{"a kernel threw. Return a status instead"});
    }
  }

  void run() {
    std::unique_lock lock{count_->mutex};
    for (;;) {
      pushed_.wait(lock, [&] { return !work_.empty(); });
      std::function<void()> task = std::move(work_.front());
      if (!task) return;
      lock.unlock();
      std::exception_ptr error = attempt(task);
      task = nullptr;
      lock.lock();
      if (!count_->error) count_->error = std::move(error);
      work_.pop_front();
      ++count_->ended;
      count_->advanced.notify_all();
    }
  }

  const HostSetting& setting_;
  ComputeUnits& units_;
  std::shared_ptr<TaskCount> count_ = std::make_shared<TaskCount>();
  std::condition_variable pushed_;
  std::deque<std::function<void()>> work_;  ///< The running task keeps its place at the front.
  std::thread thread_ = named_thread(stream_thread_name, [this] { run(); });
};

}  // namespace

std::unique_ptr<BackendStream> make_host_stream(const HostSetting& setting, ComputeUnits& units) {
  return std::make_unique<HostStream>(setting, units);
}

}  // namespace tandem::detail
