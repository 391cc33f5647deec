#include "platform/fork.hpp"

#include <tandem/detail/platform/uncaptured.hpp>

#include "platform/pages.hpp"
#include "platform/run_sets.hpp"
#include "platform/writer_stop.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

namespace tandem::detail {
namespace {

using PageRuns = std::vector<std::span<std::byte>>;

RunSet addresses_of(const PageRuns& ranges) {
  std::vector<Run> runs;
  for (const std::span<std::byte> range : ranges) {
    const auto address = reinterpret_cast<std::uintptr_t>(range.data());
    if (range.empty()) continue;
    runs.push_back(
        {round_down(address, page_bytes()), round_up(address + range.size(), page_bytes())});
  }
  return set_of(std::move(runs));
}

/// The pages that `ranges` touch and `others` do not, in order and each once.
PageRuns pages_of(const PageRuns& ranges, const PageRuns& others = {}) {
  PageRuns pages;
  for (const Run run : difference_of(addresses_of(ranges), addresses_of(others))) {
    pages.emplace_back(reinterpret_cast<std::byte*>(run.first), run.size());
  }
  return pages;
}

// Other threads may be reading these bytes, and none can write them.
[[gnu::no_sanitize("address", "thread")]] void copy_pages(std::byte* to, std::byte* from,
                                                          std::size_t bytes) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  for (std::size_t i = 0; i < bytes / sizeof(std::uint64_t); ++i) {
    reinterpret_cast<volatile std::uint64_t*>(to)[i] = reinterpret_cast<std::uint64_t*>(from)[i];
  }
#else
  std::memcpy(to, from, bytes);
#endif
}

/// Null if there is no memory for it.
std::byte* copy_for_child(std::span<std::byte> shared, const PageRuns& in_use, int sharing) {
  PageRuns parts;
  std::size_t bytes = 0;
  for (const std::span<std::byte> run : in_use) {
    std::byte* const first = std::max(run.data(), shared.data());
    std::byte* const last = std::min(std::to_address(run.end()), std::to_address(shared.end()));
    if (first < last) bytes += parts.emplace_back(first, last).size();
  }
  if (bytes > huge_page_bytes && bytes > available_host_memory()) return nullptr;
  std::byte* const copy = reserve_pages(shared.size());
  const int flags = sharing | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
  if (copy == nullptr || mmap(copy, shared.size(), PROT_READ | PROT_WRITE, flags, -1, 0) != copy)
    return nullptr;
  if (2 * bytes > shared.size()) madvise(copy, shared.size(), MADV_HUGEPAGE);
  for (const std::span<std::byte> part : parts) {
    copy_pages(copy + (part.data() - shared.data()), part.data(), part.size());
  }
  return copy;
}

class Forks {
 public:
  void add(ForkParty& party) {
    const std::lock_guard lock{mutex_};
    parties_.insert(&party);
  }

  void remove(ForkParty& party) {
    const std::lock_guard lock{mutex_};
    parties_.erase(&party);
  }

  void prepare() {
    const Uncaptured uncaptured;
    mutex_.lock();
    ForkPlan plan;
    using enum ForkParty::Stage;
    for (const ForkParty::Stage stage : {transfers, allocator, pages}) {
      for (ForkParty* party : parties_) party->lock(stage);
    }
    for (ForkParty* party : parties_) party->describe(plan);
    plan.pinned.insert(plan.pinned.end(), plan.shared.begin(), plan.shared.end());
    for (const auto& [first, second] : plan.mapped_twice) {
      plan.pinned.insert(plan.pinned.end(), {first, {second, first.size()}});
    }
    stop_.emplace(pages_of(plan.pinned, plan.protected_otherwise));
    const PageRuns in_use = pages_of(plan.in_use);
    for (const std::span<std::byte> shared : pages_of(plan.shared)) {
      copies_.push_back({shared, copy_for_child(shared, in_use, MAP_PRIVATE)});
    }
    for (const auto& [first, second] : plan.mapped_twice) {
      copies_.push_back(
          {first, copy_for_child({second, first.size()}, in_use, MAP_SHARED), second});
    }
  }

  void finish(bool in_child) {
    const Uncaptured uncaptured;
    if (in_child) stop_->leave_parent();
    stop_.reset();
    for (const auto& [shared, copy, second] : copies_) {
      const std::size_t bytes = shared.size();
      // A move from no bytes maps shared pages again.
      const auto place = [&, from = copy](std::byte* to, std::size_t moved) {
        if (from == nullptr ||
            mremap(from, moved, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, to) != to) {
          vacate_pages(to, bytes);  // The child can still call exec.
        }
      };
      if (in_child && second != nullptr) place(second, 0);
      if (in_child) place(shared.data(), bytes);
      if (!in_child && copy != nullptr) release_pages(copy, bytes);
    }
    copies_.clear();
    for (ForkParty* party : parties_) party->unlock(in_child);
    mutex_.unlock();
  }

 private:
  struct Copy {
    std::span<std::byte> shared;
    std::byte* copy;
    std::byte* second = nullptr;
  };

  std::mutex mutex_;
  std::set<ForkParty*> parties_;
  std::optional<WriterStop> stop_;
  std::vector<Copy> copies_;
};

// Never destroyed, since a static heap's destructor comes here.
Forks& forks() {
  const Uncaptured uncaptured;
  static Forks& all = *new Forks;
  return all;
}

}  // namespace

// Handlers that are registered later run outside these, and so may still write to a heap, or wait
// for a thread that does.
void register_fork_handlers() {
  static constinit bool are_registered = false;
  if (std::exchange(are_registered, true)) return;
  pthread_atfork([] { forks().prepare(); }, [] { forks().finish(false); },
                 [] { forks().finish(true); });
}

void add_fork_party(ForkParty& party) { forks().add(party); }

void remove_fork_party(ForkParty& party) { forks().remove(party); }

}  // namespace tandem::detail
