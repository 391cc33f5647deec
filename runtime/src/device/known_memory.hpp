#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>

namespace tandem::detail {

/// The addresses that one device's kernels may be given. Thread-safe.
class KnownMemory {
 public:
  void add(const void* first, std::size_t bytes);
  void remove(const void* first);

  bool contains(std::uintptr_t address);

  /// Notes memory as adopted. False, having noted nothing, if any of it is already.
  bool claim(std::span<const std::byte> memory);
  void unclaim(std::span<const std::byte> memory);

 private:
  std::mutex mutex_;
  std::multimap<std::uintptr_t, std::uintptr_t> known_;  ///< From each first address to the last.
  std::map<std::uintptr_t, std::uintptr_t> claimed_;
};

}  // namespace tandem::detail
