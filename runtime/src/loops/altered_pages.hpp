#pragma once

// A program may protect the pages of a block, or map something else over them. Either *alters* the
// heap's first mapping alone, so the second no longer stands for it. While any page is altered,
// compiled stores keep to the first mapping, and loops reach that page's piece by windows. Freeing
// the block restores its pages.

#include "platform/fork.hpp"
#include "platform/run_sets.hpp"

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>

namespace tandem::detail::loops::heap {

/// Runs are of bytes, by their offsets in the heap. A handler of `SIGSEGV` may call `mprotect`, so
/// noting an alteration allocates nothing.
class AlteredPages final : public ForkParty {
 public:
  /// Hold it from before a system call that alters pages until that has been noted.
  [[nodiscard]] std::unique_lock<std::recursive_mutex> hold() { return std::unique_lock{mutex_}; }

  void note_protection(Run bytes, int protection);
  void note_replacement(Run bytes);

  /// Of the whole pages within a block that is being freed. False if the system refuses.
  bool restore(Run block) noexcept;

  bool is_any_in(Run bytes);
  RunSet pieces();
  RunSet replaced();

  void lock(Stage stage) override;
  void describe(ForkPlan& plan) override;
  void unlock(bool in_child) override;

 private:
  void set(std::size_t page, std::uint8_t state);

  template <class Visit>
  void for_each_altered(Run pages, const Visit& visit) const;

  std::recursive_mutex mutex_;
  std::size_t count_ = 0;
  Run span_;  ///< Of page numbers. None outside it is altered.
};

/// The heap's, if that is on.
AlteredPages& altered_pages();

}  // namespace tandem::detail::loops::heap
