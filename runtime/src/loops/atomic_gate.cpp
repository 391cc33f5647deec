// It uses the compiler's atomic functions: the linker may take a member of `std::atomic` from the
// program's own code, where it passes the gate.

#include "loops/atomic_gate.hpp"

#include "loops/process_wide.hpp"
#include "platform/backoff.hpp"
#include "platform/remote_fence.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <system_error>

namespace tandem::detail::loops {

constexpr std::uint32_t most_gate_slots = 1 << 16;
constexpr unsigned watch_bits = 17;
constexpr std::size_t seen_room = 1 << 14;
constexpr unsigned most_probes = 16;

/// A thread's. Only it writes `depth`, which a signal handler may raise further.
struct alignas(64) GateSlot {
  std::uint32_t depth;
  bool is_claimed;
};

struct GateState {
  GateSlot slots[most_gate_slots];
  std::uint32_t slots_used;
  std::uint64_t current_watch;  ///< 0 if there is none.
  std::uint64_t overflowed_watch;
  /// A set of the words that were written, each beside the number of the watch that it counts for.
  alignas(64) std::uint64_t seen_words[seen_room];
};

namespace {

constinit GateState* gate = nullptr;  ///< The process's, once it is armed.
constinit thread_local GateSlot* own_gate_slot = nullptr;
constinit pthread_key_t gate_slot_key{};

std::uint64_t& seen_slot(std::uint64_t word, unsigned probe) {
  return gate->seen_words[((word * 0x9e3779b97f4a7c15 >> 40) + probe) % seen_room];
}

std::uint64_t seen_entry(std::uint64_t word, std::uint64_t watch) {
  return word / 8 << watch_bits | watch;
}

// Relaxed: leaving the gate publishes it.
void note_write(std::uint64_t word, std::uint64_t watch) {
  const std::uint64_t entry = seen_entry(word, watch);
  for (unsigned probe = 0; probe < most_probes; ++probe) {
    std::uint64_t& slot = seen_slot(word, probe);
    std::uint64_t there = __atomic_load_n(&slot, __ATOMIC_RELAXED);
    while (there % (1 << watch_bits) != watch) {
      // A thread that has slept since an earlier watch must not displace a later one's entry.
      if (__atomic_load_n(&gate->current_watch, __ATOMIC_ACQUIRE) != watch ||
          __atomic_compare_exchange_n(&slot, &there, entry, false, __ATOMIC_ACQ_REL,
                                      __ATOMIC_ACQUIRE)) {
        return;
      }
    }
    if (there == entry) return;
  }
  __atomic_store_n(&gate->overflowed_watch, watch, __ATOMIC_RELAXED);
}

[[gnu::noinline]] GateSlot* claim_gate_slot() {
  for (std::uint32_t i = 0;; i = (i + 1) % most_gate_slots) {
    GateSlot& slot = gate->slots[i];
    if (__atomic_load_n(&slot.is_claimed, __ATOMIC_RELAXED) ||
        __atomic_exchange_n(&slot.is_claimed, true, __ATOMIC_ACQUIRE)) {
      continue;
    }
    std::uint32_t used = __atomic_load_n(&gate->slots_used, __ATOMIC_SEQ_CST);
    while (used <= i && !__atomic_compare_exchange_n(&gate->slots_used, &used, i + 1, false,
                                                     __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
    }
    pthread_setspecific(gate_slot_key, &slot);
    return own_gate_slot = &slot;
  }
}

std::uint32_t& own_depth() {
  return (own_gate_slot != nullptr ? own_gate_slot : claim_gate_slot())->depth;
}

/// Acquire: pairs with the opening, after the merge.
bool is_gate_shut() { return __atomic_load_n(&tandem_gate_is_shut, __ATOMIC_ACQUIRE) != 0; }

}  // namespace

extern "C" {

void tandem_await_gate() noexcept {
  while (gate != nullptr && is_gate_shut() && own_depth() == 0) sched_yield();
}

void tandem_enter_atomic() noexcept {
  if (gate == nullptr) return;
  std::uint32_t& depth = own_depth();
  for (const std::uint32_t outer = depth;; tandem_await_gate()) {
    __atomic_store_n(&depth, outer + 1, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);  // Pairs with the remote fence in `drain`.
    if (!is_gate_shut() || outer != 0) return;
    __atomic_store_n(&depth, 0, __ATOMIC_RELEASE);  // As in leaving.
  }
}

void tandem_leave_atomic(const void* pointer, std::size_t bytes) noexcept {
  if (gate == nullptr) return;
  // After the write, so that it is either noted or done before the watch's remote fence ends.
  if (const std::uint64_t watch = __atomic_load_n(&gate->current_watch, __ATOMIC_ACQUIRE)) {
    const auto address = reinterpret_cast<std::uintptr_t>(pointer);
    for (std::uint64_t word = address / 8 * 8; word < address + bytes; word += 8) {
      note_write(word, watch);
    }
  }
  std::uint32_t& depth = own_depth();
  __atomic_store_n(&depth, depth - 1, __ATOMIC_RELEASE);  // Pairs with the load in `drain`.
}

}  // extern "C"

void arm_atomic_gate() {
  const auto release = [](void* slot) {
    own_gate_slot = nullptr;
    __atomic_store_n(&static_cast<GateSlot*>(slot)->is_claimed, false, __ATOMIC_RELEASE);
  };
  if (const int error = pthread_key_create(&gate_slot_key, release)) {
    throw std::system_error{error, std::generic_category(), "pthread_key_create"};
  }
  static constinit GateState own{};
  if (tandem_process_wide.gate == nullptr) tandem_process_wide.gate = &own;
  gate = tandem_process_wide.gate;
}

AtomicWatch::AtomicWatch() {
  static constinit std::uint64_t latest = 0;
  // When the numbers come round, an old entry can only make a launch repeat.
  number_ = latest = latest % ((1 << watch_bits) - 1) + 1;
  __atomic_store_n(&gate->current_watch, number_, __ATOMIC_SEQ_CST);
  remote_fence();
}

AtomicWatch::~AtomicWatch() { __atomic_store_n(&gate->current_watch, 0, __ATOMIC_RELEASE); }

bool AtomicWatch::has_seen(std::uint64_t word) const {
  for (unsigned probe = 0; probe < most_probes; ++probe) {
    const std::uint64_t there = __atomic_load_n(&seen_slot(word, probe), __ATOMIC_RELAXED);
    if (there == seen_entry(word, number_)) return true;
    if (there % (1 << watch_bits) != number_) return false;
  }
  return __atomic_load_n(&gate->overflowed_watch, __ATOMIC_RELAXED) == number_;
}

bool AtomicWatch::has_seen_any(const std::function<bool(std::uint64_t)>& is_wanted) const {
  return __atomic_load_n(&gate->overflowed_watch, __ATOMIC_RELAXED) == number_ ||
         std::ranges::any_of(gate->seen_words, [&](const std::uint64_t& slot) {
           const std::uint64_t entry = __atomic_load_n(&slot, __ATOMIC_RELAXED);
           return entry % (1 << watch_bits) == number_ && is_wanted((entry >> watch_bits) * 8);
         });
}

ShutGate::ShutGate() : own_{&own_depth()} {
  sigset_t blocked{};
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &signals_);
  __atomic_store_n(own_, *own_ + 1, __ATOMIC_RELAXED);
  __atomic_store_n(&tandem_gate_is_shut, 1, __ATOMIC_SEQ_CST);
}

ShutGate::~ShutGate() {
  __atomic_store_n(&tandem_gate_is_shut, 0, __ATOMIC_RELEASE);
  __atomic_store_n(own_, *own_ - 1, __ATOMIC_RELAXED);
  pthread_sigmask(SIG_SETMASK, &signals_, nullptr);
}

bool ShutGate::drain() const {
  remote_fence();
  Backoff backoff;
  for (std::uint32_t i = 0; i < __atomic_load_n(&gate->slots_used, __ATOMIC_SEQ_CST); ++i) {
    const std::uint32_t* const depth = &gate->slots[i].depth;
    while (depth != own_ && __atomic_load_n(depth, __ATOMIC_ACQUIRE) != 0) {
      if (backoff.waited() > std::chrono::seconds{1}) return false;
      backoff.pause();
    }
  }
  return true;
}

void for_parts_behind_gate(std::size_t count, const std::function<void(Run)>& body) {
  struct Parts {
    std::size_t count;
    const std::function<void(Run)>& body;
    std::size_t next = 0;  ///< Relaxed: joining publishes the work.
  } parts{count, body};
  constexpr std::size_t grain = 1 << 14;
  const auto work = [](void* shared) -> void* {
    Parts& all = *static_cast<Parts*>(shared);
    for (std::size_t first = 0;
         (first = __atomic_fetch_add(&all.next, grain, __ATOMIC_RELAXED)) < all.count;) {
      all.body({first, std::min(first + grain, all.count)});
    }
    return nullptr;
  };
  std::array<pthread_t, 31> threads{};
  const std::size_t wanted =
      count <= grain ? 0 : std::min({count / grain, usable_cores() - 1UL, threads.size()});
  std::size_t started = 0;
  while (started < wanted && pthread_create(&threads[started], nullptr, work, &parts) == 0)
    ++started;
  work(&parts);
  while (started != 0) pthread_join(threads[--started], nullptr);
}

}  // namespace tandem::detail::loops
