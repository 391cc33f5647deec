#pragma once

#include <atomic>
#include <thread>

namespace tandem::test {

/// How many of a loop's items can take turns at a lock on the device. The lanes of an AMD wave
/// cannot wait for each other, so there a loop with more ends on the CPU.
#if defined(TESTS_FOR_AMD)
inline constexpr int contenders = 1;
#else
inline constexpr int contenders = 50;
#endif

/// Its lock has the same value at both ends of a launch, however often a thread has held it.
struct Guarded {
  std::atomic<int> lock = 0;
  long count = 0;

  /// Inline, so that each library has a copy of its own.
  [[gnu::always_inline]] void add() {
    while (lock.exchange(1, std::memory_order_acquire) != 0) std::this_thread::yield();
    ++count;
    lock.store(0, std::memory_order_release);
  }
};

}  // namespace tandem::test
