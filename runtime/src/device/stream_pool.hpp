#pragma once

#include "device/fence.hpp"
#include "device/stream_state.hpp"

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

namespace tandem::detail {

/// All the streams of one device, in use and spare. Thread-safe.
class StreamPool {
 public:
  explicit StreamPool(Runtime& runtime) : runtime_{runtime} {}

  /// `native` is for a foreign stream. Throws `UsageError` for one of the library's inside a
  /// callback.
  std::shared_ptr<StreamState> take(StreamUse use, void* native = nullptr);

  /// From now on a GPU's default stream counts as one of the pool's.
  void include_default_stream();

  /// Waits for work that nobody has waited for, and keeps a user's error for the next wait.
  void give_back(StreamState& stream) noexcept;

  /// Leaves a stream's work to a `Fence`, so that `give_back` does not wait for it.
  static void disown(StreamState& stream);

  /// To be held while work is queued on `stream`.
  std::shared_lock<std::shared_mutex> admit(StreamState& stream);

  /// Owned unless someone is queueing. While it is, nobody can, so an idle device stays idle.
  std::unique_lock<std::shared_mutex> try_to_close() { return {gate_, std::try_to_lock}; }

  bool idle();
  bool known_idle();

  /// Whether a queue's worker is running.
  bool any_resident();

  /// The work so far of the streams that `includes` accepts, or of all.
  Fence fence(const std::function<bool(const StreamState&)>& includes = {});

  /// How many pieces of work have ever been queued.
  std::uint64_t work_count() const { return work_count_.load(std::memory_order_relaxed); }

  /// The first failure from `ticket` on that the `wait` of a user's stream would throw. Only those
  /// streams count that were given work after `work_count`.
  std::exception_ptr users_failure(Failures::Ticket ticket, std::uint64_t work_count);

 private:
  // Under the lock.
  Priority priority_for(StreamUse use) const;
  void look_for_crowding() const;

  Runtime& runtime_;
  std::shared_mutex gate_;
  std::atomic<std::uint64_t> work_count_{0};

  std::mutex mutex_;
  bool has_default_stream_ = false;
  std::vector<std::shared_ptr<StreamState>> streams_;
};

}  // namespace tandem::detail
