#pragma once

#include <tandem/detail/launch.hpp>

#include "device/failures.hpp"
#include "device/timeline.hpp"

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>

namespace tandem::detail {

class Runtime;

enum class StreamUse : std::uint8_t {
  spare,     ///< In the pool. It is still running only if a wait for it gave up.
  own,       ///< The library's, for a blocking call whose kernels may wait for the CPU.
  transfer,  ///< The library's, for work that ends by itself, such as a hand-over.
  resident,  ///< A queue's worker runs on it.
  standard,  ///< The vendor's default stream, which only a transparent lease waits for.
  user,      ///< The user's; the end of a lease waits for it.
  foreign,   ///< The same, but the user made it and may queue on it unseen.
};

/// Throws `UsageError` if a kernel holds a view of another device. Each has a stamped `Channel`.
void require_views_of(const Control& control, std::span<const std::byte> body);

/// One stream of a runtime. `Stream` is its public face, and says what the members do.
class StreamState : public std::enable_shared_from_this<StreamState> {
 public:
  static constexpr Failures::Ticket no_ticket = ~Failures::Ticket{0};

  StreamState(Runtime& runtime, std::unique_ptr<BackendStream> backend, StreamUse use,
              Priority priority = Priority::normal);

  Runtime& runtime() const { return runtime_; }
  Timeline& timeline() { return timeline_; }
  StreamUse use() const { return use_.load(std::memory_order_relaxed); }

  /// The pool's `work_count()` just after this stream was last given work.
  std::uint64_t latest_work() const { return latest_work_.load(std::memory_order_relaxed); }

  /// Whether this thread is inside `with_native`, so that the device cannot be idle.
  static bool in_native_call();

  /// Queues, as one piece of work, whatever `queue` does.
  void enqueue(const std::function<void(BackendStream&)>& queue);

  void submit(const Launch& launch);
  void copy(void* to, const void* from, std::size_t bytes);
  void fill(void* to, std::byte value, std::size_t bytes);
  void with_native(const std::function<void(void*)>& queue);
  void wait();

  template <class Shared = void, class Body>
  void launch(Grid grid, const Body& body) {
    submit(describe_launch<Shared>(capabilities().is_gpu, grid, body));
  }

  template <class Body>
  void for_each(std::size_t first, std::size_t last, const Body& body) {
    if (first >= last) return;
    const Spread indices = spread(capabilities(), last - first);
    launch(indices.grid, ForEach<Body>{first, last, indices.run, body});
  }

  const Capabilities& capabilities() const;

 private:
  friend class StreamPool;

  Runtime& runtime_;
  Timeline timeline_;
  Priority priority_;

  // Relaxed: the pool's lock, or the timeline's clock, orders these.
  std::atomic<StreamUse> use_;
  std::atomic<Failures::Ticket> ticket_{no_ticket};  ///< Of the oldest work not yet waited for.
  std::atomic<std::uint64_t> latest_work_{0};
};

/// A stream for transfers, for a scope. The destructor waits, but drops any error.
class OwnStream {
 public:
  /// Throws `UsageError` inside a callback.
  explicit OwnStream(Runtime& runtime);
  ~OwnStream();
  OwnStream(const OwnStream&) = delete;
  OwnStream& operator=(const OwnStream&) = delete;

  StreamState& operator*() const { return *state_; }
  StreamState* operator->() const { return state_.get(); }

 private:
  std::shared_ptr<StreamState> state_;
};

}  // namespace tandem::detail
