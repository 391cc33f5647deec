#include "device/known_memory.hpp"

#include <iterator>

namespace tandem::detail {

void KnownMemory::add(const void* first, std::size_t bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(first);
  const std::lock_guard lock{mutex_};
  known_.emplace(address, address + bytes);
}

void KnownMemory::remove(const void* first) {
  const std::lock_guard lock{mutex_};
  const auto range = known_.find(reinterpret_cast<std::uintptr_t>(first));
  if (range != known_.end()) known_.erase(range);
}

bool KnownMemory::contains(std::uintptr_t address) {
  const std::lock_guard lock{mutex_};
  const auto next = known_.upper_bound(address);
  // A pointer to the end of an array counts too.
  return next != known_.begin() && address <= std::prev(next)->second;
}

bool KnownMemory::claim(std::span<const std::byte> memory) {
  const auto first = reinterpret_cast<std::uintptr_t>(memory.data());
  const std::uintptr_t last = first + memory.size();
  const std::lock_guard lock{mutex_};
  const auto next = claimed_.lower_bound(last);
  if (next != claimed_.begin() && std::prev(next)->second > first) return false;
  claimed_.emplace(first, last);
  return true;
}

void KnownMemory::unclaim(std::span<const std::byte> memory) {
  const std::lock_guard lock{mutex_};
  claimed_.erase(reinterpret_cast<std::uintptr_t>(memory.data()));
}

}  // namespace tandem::detail
