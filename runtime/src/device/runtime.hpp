#pragma once

#include <tandem/detail/control.hpp>
#include <tandem/detail/handler.hpp>
#include <tandem/detail/platform/owned.hpp>
#include <tandem/link_costs.hpp>

#include "device/backend.hpp"
#include "device/deferred_frees.hpp"
#include "device/failures.hpp"
#include "device/known_memory.hpp"
#include "device/lender.hpp"
#include "device/stream_pool.hpp"

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

namespace tandem::detail {

class CellPool;
class Pulse;
class Switchboard;

/// What a trial has shown of a mirror at a heap's own addresses.
struct OverlaySupport {
  std::string objection;  ///< Empty if there can be one.
  bool is_lazy = false;   ///< Pieces that hold objects can be mapped, unmapped and pinned.
  bool protects = false;  ///< Kernels' access can be changed.
};

/// What the handles of one device share: its back end, streams, failures and mailboxes.
class Runtime {
 public:
  static std::shared_ptr<Runtime> open(std::unique_ptr<Backend> backend, std::string note = {});
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  Backend& backend() { return *backend_; }
  const Capabilities& capabilities() const { return backend_->capabilities(); }
  const std::string& note() const { return note_; }
  Control& control() { return *control_; }

  /// Pairs with the addition in `Device::cancel`.
  std::uint64_t count_cancels() const {
    return load<Scope::system>(&control_->cancels, Order::seq_cst);
  }

  Failures& failures() { return failures_; }
  StreamPool& streams() { return streams_; }
  DeferredFrees& frees() { return frees_; }
  KnownMemory& known_memory() { return known_memory_; }
  Lender& lender() { return lender_; }
  CellPool& cells() { return *cells_; }
  Switchboard& switchboard() { return *switchboard_; }

  /// One with no ports.
  Channel channel() const;

  /// True in a forked child, where destructors must leave the device alone.
  bool is_inherited() const { return !birthplace_.is_here(); }

  /// Throws `UsageError` there.
  void require_own_process() const;

  void set_deadline(std::chrono::nanoseconds deadline);
  std::chrono::nanoseconds deadline() const { return deadline_.load(std::memory_order_relaxed); }

  /// A ticket for work that starts now. First it forgets an old fault, if all the work that the
  /// fault has to stop has ended.
  Failures::Ticket begin_work();

  /// Call after queueing work.
  void watch();

  /// The `Link::routes` of live memory, from `decide` the first time.
  std::uint32_t routes(const std::function<std::uint32_t()>& decide);

  /// From `measure` the first time.
  LinkCosts link_costs(const std::function<LinkCosts()>& measure);

  /// From `attempt` the first time.
  const OverlaySupport& overlay_support(const std::function<OverlaySupport()>& attempt);

  /// Outstanding managed memory, which the driver does not count as used until it is touched.
  std::atomic<std::size_t> managed_bytes{0};

 private:
  Runtime(std::unique_ptr<Backend> backend, std::string note);
  ~Runtime();
  static void close(Runtime* runtime);

  Birthplace birthplace_;
  std::unique_ptr<Backend> backend_;
  std::string note_;
  Control* control_;
  Failures failures_;
  std::atomic<std::chrono::nanoseconds> deadline_;
  KnownMemory known_memory_;
  StreamPool streams_{*this};
  DeferredFrees frees_{*this};
  Lender lender_{*this};

  std::mutex fault_mutex_;
  std::optional<Fence> to_be_stopped_;
  std::uint64_t cancels_ = 0;  ///< As of that fence.

  std::once_flag routes_decided_;
  std::uint32_t routes_ = 0;

  std::mutex trials_mutex_;
  std::optional<LinkCosts> link_costs_;
  std::optional<OverlaySupport> overlay_support_;

  std::unique_ptr<CellPool> cells_;
  std::unique_ptr<Switchboard> switchboard_;
  std::unique_ptr<Pulse> pulse_;  ///< For a GPU only.
};

/// Asks resident workers to end, and not to start, for the length of a scope.
class Eviction {
 public:
  explicit Eviction(Control& control) : count_{control.evict} { ++count_; }
  ~Eviction() { --count_; }
  Eviction(const Eviction&) = delete;
  Eviction& operator=(const Eviction&) = delete;

 private:
  std::atomic_ref<std::uint64_t> count_;
};

}  // namespace tandem::detail
