#pragma once

#include "device/fence.hpp"
#include "memory/gate.hpp"

#include <array>
#include <atomic>
#include <functional>
#include <mutex>

namespace tandem::detail {

/// Makes the users of a transparent heap's containers take turns, since two copies of one container
/// cannot be merged. The CPU's calls wait for the kernels that hold a container's view, and
/// launches of those wait for the calls, unless both only read. Kernels that only read check no
/// versions, so they take turns with kernels that write, too. Thread-safe.
class ContainerTurns {
 public:
  /// `merge` brings back the writes of kernels that have ended.
  ContainerTurns(Runtime& runtime, std::function<void()> merge)
      : runtime_{runtime}, merge_{std::move(merge)} {}

  /// Around the queueing of any number of kernels, each between `lead` and `add`.
  void begin_kernels(bool writes);
  void lead(StreamState& stream, bool writes);
  void add(StreamState& stream, bool writes);
  void end_kernels(bool writes);

  /// Whether whoever is changing a container just now is a kernel.
  bool are_kernels() const { return announced_.load() == Kernels::writing; }

  bool has_kernels();
  bool has_writers();
  bool has_running_writers();

  /// For one call of the CPU's. `leave_section` is the way out. Throws `Timeout` or `Cancelled`.
  GateSlot& enter(bool writes);

  Gate& gate() { return gate_; }

 private:
  enum class Kernels : std::uint8_t { none, reading, writing };

  void await_kernels(bool writes);
  bool has_kernels_locked(bool writes) {
    return queueing_[writes] != 0 || !running_[writes].passed();
  }

  Runtime& runtime_;
  std::function<void()> merge_;
  Gate gate_;
  /// Those that there may be. It changes under the mutex, and the gate orders it for the CPU's
  /// calls.
  std::atomic<Kernels> announced_{Kernels::none};

  std::mutex mutex_;
  Kernels drained_for_ = Kernels::none;  ///< No call that such kernels exclude is in progress.
  std::array<unsigned, 2> queueing_{};   ///< By whether they write, as is the next.
  std::array<Fence, 2> running_;
  unsigned waiting_calls_ = 0;
};

}  // namespace tandem::detail
