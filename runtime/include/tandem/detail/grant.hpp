#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace tandem::detail {

/// What entitles a view to its heap: a lease, a snapshot, or a transparent heap's own life. A
/// launch finds these among a kernel's bytes, so the kernel pays nothing for the checks.
struct Grant {
  // The bits of `uses`.
  static constexpr std::uint32_t writes = 1;
  static constexpr std::uint32_t containers = 2;     ///< Or allocation.
  static constexpr std::uint32_t bulk_call = 4;      ///< The kernel reaches nothing else.
  static constexpr std::uint32_t device_alone = 8;   ///< CPU threads cannot share its work.
  static constexpr std::uint32_t all_mirrored = 16;  ///< Its atomics take that for granted.

  std::uint64_t number = 0;  ///< 0 for a view that needs none.
  std::uint32_t uses = 0;
  std::uint32_t stamp = 0;  ///< Tells a grant from other bytes.

  static constexpr Grant of(std::uint64_t number, std::uint32_t uses) {
    return {number, uses, std::uint32_t(number * 0x9d2c5b7e41f3a86d >> 32) ^ 0x5ce1b753};
  }
};

template <class Use>
void for_each_grant(std::span<const std::byte> captures, const Use& use) {
  for (std::size_t at = 0; at + sizeof(Grant) <= captures.size(); at += alignof(Grant)) {
    Grant grant;
    std::memcpy(static_cast<void*>(&grant), &captures[at], sizeof grant);
    if (grant.number != 0 && grant.stamp == Grant::of(grant.number, 0).stamp) use(grant);
  }
}

}  // namespace tandem::detail
