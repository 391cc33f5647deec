#include "loops/heap_pieces.hpp"

#include <tandem/detail/platform/uncaptured.hpp>
#include <tandem/error.hpp>

#include "loops/altered_pages.hpp"
#include "loops/program_heap.hpp"
#include "platform/pages.hpp"

#include <sys/mman.h>

#include <algorithm>

namespace tandem::detail::loops::heap {
namespace {

static_assert(piece_bytes == huge_page_bytes);

/// By the address that the program knows, since MPI libraries watch `madvise` to learn which of the
/// pages that they have pinned are gone.
void remove_pages(std::size_t offset, std::size_t bytes) {
  madvise(first() + offset, bytes, MADV_REMOVE);
}

}  // namespace

std::byte* Pieces::take(std::size_t bytes) {
  const Uncaptured uncaptured;
  const std::size_t count = bytes / piece_bytes;
  const std::lock_guard lock{mutex_};
  while (lowest_free_ < top_ && is_taken_[lowest_free_]) ++lowest_free_;
  std::size_t start = lowest_free_;
  for (std::size_t at = start; at < std::min(top_, start + count); ++at) {
    if (is_taken_[at]) start = at + 1;
  }
  if (count > is_taken_.size() - start || !commit((start + count) * piece_bytes)) return nullptr;
  for (std::size_t at = start; at < start + count; ++at) is_taken_[at] = true;
  top_ = std::max(top_, start + count);
  taken_bytes_.fetch_add(bytes, std::memory_order_relaxed);
  return second() + start * piece_bytes;
}

void Pieces::give_back(std::byte* run, std::size_t bytes) {
  const std::size_t start = std::size_t(run - second()) / piece_bytes;
  const Run pieces{start, start + bytes / piece_bytes};
  std::unique_lock lock{mutex_};
  for (std::size_t at = start; at < pieces.last; ++at) is_taken_[at] = false;
  taken_bytes_.fetch_sub(bytes, std::memory_order_relaxed);
  discard_unused(pieces);
  while (top_ > 0 && !is_taken_[top_ - 1]) --top_;
  lowest_free_ = std::min({lowest_free_, start, top_});
  auto* const notice = is_any_held(pieces) ? notice_ : nullptr;
  lock.unlock();
  if (notice != nullptr) notice();
}

bool Pieces::discard(std::byte* pages, std::size_t bytes) {
  const auto offset = std::size_t(pages - second());
  const std::lock_guard lock{mutex_};
  if (is_any_held({offset / piece_bytes, round_up(offset + bytes, piece_bytes) / piece_bytes})) {
    return false;
  }
  remove_pages(offset, bytes);
  return true;
}

std::size_t Pieces::count() {
  const std::lock_guard lock{mutex_};
  return committed_ / piece_bytes;
}

bool Pieces::is_taken(std::size_t piece) {
  const std::lock_guard lock{mutex_};
  return is_taken_[piece];
}

void Pieces::hold(Run pieces, bool holds) {
  const std::lock_guard lock{mutex_};
  for (std::size_t at = pieces.first; at < pieces.last; ++at) is_held_[at] = holds;
  discard_unused(pieces);
}

void Pieces::set_notice(void (*notice)() noexcept) {
  const std::lock_guard lock{mutex_};
  notice_ = notice;
}

void Pieces::lock(Stage stage) {
  if (stage == Stage::pages) mutex_.lock();
}

void Pieces::describe(ForkPlan& plan) {
  for (const Run run : difference_of(set_of({{0, committed_}}), altered_pages().replaced()))
    plan.mapped_twice.push_back({{first() + run.first, run.size()}, second() + run.first});
  for (std::size_t at = 0; at < top_; ++at) {
    if (is_taken_[at]) plan.in_use.emplace_back(second() + at * piece_bytes, piece_bytes);
  }
}

void Pieces::unlock(bool in_child) {
  if (in_child) is_closed_ = true;
  mutex_.unlock();
}

bool Pieces::is_any_held(Run pieces) const {
  for (std::size_t at = pieces.first; at < pieces.last; ++at) {
    if (is_held_[at]) return true;
  }
  return false;
}

void Pieces::discard_unused(Run pieces) const {
  for (std::size_t at = pieces.first, start = at; at <= pieces.last; ++at) {
    if (at < pieces.last && !is_taken_[at] && !is_held_[at]) continue;
    if (start < at) remove_pages(start * piece_bytes, (at - start) * piece_bytes);
    start = at + 1;
  }
}

bool Pieces::commit(std::size_t end) {
  if (end <= committed_) return true;
  constexpr std::size_t step = std::size_t{256} << 20;  // So that its marks fill whole pages.
  const std::size_t bytes = round_up(end, step) - committed_;
  try {
    for (const auto& [table, unit] : {std::pair{line_marks_offset, line_bytes},
                                      {group_marks_offset, group_bytes},
                                      {page_states_offset, group_bytes}}) {
      commit_pages(second() + table + committed_ / unit, bytes / unit, false);
    }
    commit_shared_pages(second() + committed_, bytes);
    map_again(second() + committed_, first() + committed_, bytes);
  } catch (const OutOfMemory&) {
    return false;
  }
  committed_ += bytes;
  return true;
}

}  // namespace tandem::detail::loops::heap
