#pragma once

// Gives a forked child its parent's memory as it was, and keeps either from changing the other's.
//
// The system does that for private pages that nobody has pinned. It copies pinned ones while other
// threads write on, and shared ones not at all. So around each `fork`, the writers of both kinds
// are stopped, and the shared ones are copied for the child. `posix_spawn`, `system` and `vfork`
// run no such handlers, and cost nothing.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tandem::detail {

/// Whole pages that appear at `second` as well, and still do in the child. They are read there, and
/// `in_use` names them by those addresses.
struct MappedTwice {
  std::span<std::byte> first;
  std::byte* second;
};

/// The memory that a fork needs help with. Ranges may overlap, and are widened to whole pages.
struct ForkPlan {
  std::vector<std::span<std::byte>> pinned;
  std::vector<std::span<std::byte>> shared;
  std::vector<MappedTwice> mapped_twice;     ///< Shared too. These must not overlap.
  std::vector<std::span<std::byte>> in_use;  ///< The child's other shared bytes are zero.
  /// Their writers are not stopped, since that may leave pages readable and writable.
  std::vector<std::span<std::byte>> protected_otherwise;
};

/// Something that must be at rest during a fork.
class ForkParty {
 public:
  /// Every party's locks of one stage are taken before any of the next, since whoever holds one
  /// may need another party's of a later stage.
  enum class Stage : std::uint8_t { transfers, allocator, pages };

  virtual ~ForkParty() = default;
  virtual void lock(Stage /*stage*/) {}
  virtual void describe(ForkPlan& plan) = 0;
  virtual void unlock(bool /*in_child*/) {}
};

/// It is called before `main`.
[[gnu::constructor(101)]] void register_fork_handlers();

/// These wait for a fork in progress, so the caller must hold none of a party's locks.
void add_fork_party(ForkParty& party);
void remove_fork_party(ForkParty& party);

}  // namespace tandem::detail
