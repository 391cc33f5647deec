#pragma once

// How a launch's atomics stay exact beside those of CPU threads. The plugin puts each of the CPU's
// atomic writes between `tandem_enter_atomic` and `tandem_leave_atomic`, and has each atomic load
// followed by a look at the gate. While a launch runs, the writes are noted. While it is merged,
// the gate is shut: no write begins, and a load that may have seen part of the merge waits for the
// rest. The CPU's side has no fence, since the other side makes every thread pass one.

#include "platform/run.hpp"

#include <csignal>
#include <cstdint>
#include <functional>

namespace tandem::detail::loops {

/// Until then the calls do nothing. Call it before other threads run.
void arm_atomic_gate();

/// Notes the CPU's atomic writes. There is one at a time.
class AtomicWatch {
 public:
  AtomicWatch();
  ~AtomicWatch();
  AtomicWatch(const AtomicWatch&) = delete;
  AtomicWatch& operator=(const AtomicWatch&) = delete;

  /// Whether a write may have touched these aligned 8 bytes. It is final behind a drained gate.
  bool has_seen(std::uint64_t word) const;
  bool has_seen_any(const std::function<bool(std::uint64_t)>& is_wanted) const;

 private:
  std::uint64_t number_;
};

/// Its own thread passes, and gets no signal meanwhile. It must wait for no other thread.
class ShutGate {
 public:
  ShutGate();
  ~ShutGate();
  ShutGate(const ShutGate&) = delete;
  ShutGate& operator=(const ShutGate&) = delete;

  /// Waits for the writes that have begun. False if one does not end, as under a debugger.
  bool drain() const;

 private:
  std::uint32_t* own_;
  sigset_t signals_{};
};

/// Calls `body`, which must not throw, on parts of `count` indices, on threads of its own if they
/// are many. oneTBB's would wait at a shut gate, wherever the program has compiled its inline code.
void for_parts_behind_gate(std::size_t count, const std::function<void(Run)>& body);

}  // namespace tandem::detail::loops
