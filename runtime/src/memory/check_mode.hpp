#pragma once

// What `MemoryOptions::check` looks for, in every sharing.

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <utility>

namespace tandem::detail {

class Runtime;

/// The first byte of `host` that differs from its copy on the device, or null.
const std::byte* first_difference(Runtime& runtime, std::span<const std::byte> host,
                                  const std::byte* device);

[[noreturn]] void refuse_unmarked(const void* address);
[[noreturn]] void refuse_read_only_write(const void* address);

/// Finds pointers from a heap into `malloc`'s memory. Any word that could be one is taken for one,
/// so each is reported only once.
class StrayPointers {
 public:
  /// Throws `CheckError`, also the first time that `used` is empty.
  void search(Runtime& runtime, std::span<const std::byte> used);

 private:
  std::set<std::pair<const void*, const void*>> reported_;
  bool reported_empty_ = false;
};

}  // namespace tandem::detail
