#pragma once

#include <atomic>
#include <cstdint>

namespace tandem::detail {

/// Counts CPU threads from 0, in the order in which they first ask. For spreading them over shards.
inline std::uint32_t thread_number() {
  static std::atomic<std::uint32_t> threads{0};
  thread_local const std::uint32_t number = threads.fetch_add(1, std::memory_order_relaxed);
  return number;
}

}  // namespace tandem::detail
