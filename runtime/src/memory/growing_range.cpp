#include "memory/growing_range.hpp"

#include "device/runtime.hpp"
#include "platform/pages.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <utility>

namespace tandem::detail {

Paging::Paging(Runtime& runtime, std::size_t capacity, std::optional<MemoryKind> pinned_as)
    : Paging{runtime, capacity, huge_page_bytes, 1} {
  pinned_as_ = pinned_as;
}

Paging::Paging(Runtime& runtime, std::size_t capacity, std::size_t alignment, std::size_t copies)
    : runtime_{runtime},
      addresses_{capacity, runtime.capabilities().host_memory, alignment, copies} {}

std::size_t Paging::round_up_to_slot(std::size_t bytes) { return round_up(bytes, largest_piece); }

bool Paging::add(Run piece) {
  std::byte* const first = addresses_.begin() + piece.first;
  commit_pages(first, piece.size(), piece.first >= huge_page_bytes);
  if (pinned_as_ && !runtime_.is_inherited()) {
    runtime_.backend().pin_in_place(first, piece.size(), *pinned_as_);
  }
  return true;
}

void Paging::unpin(Run piece) {
  if (pinned_as_) runtime_.backend().unpin(addresses_.begin() + piece.first);
}

void Paging::remove(Run piece) { discard_pages({addresses_.begin() + piece.first, piece.size()}); }

void Paging::describe(Run piece, ForkPlan& plan) {
  if (pinned_as_ && runtime_.capabilities().is_gpu) {
    plan.pinned.emplace_back(addresses_.begin() + piece.first, piece.size());
  }
}

/// It lasts until the last piece has been removed.
struct GrowingRange::Pieces {
  struct Piece {
    std::size_t last;
    bool is_doomed = false;
    bool is_pinned = true;
  };

  /// Removes the doomed pieces. In a heap that has ended, it unpins the rest and empties `unused`.
  /// No kernel may be running.
  void tidy(Run unused) {
    const std::lock_guard lock{mutex};
    for (auto next = all.begin(); next != all.end();) {
      auto& [first, piece] = *next;
      const Run run{first, piece.last};
      if ((piece.is_doomed || has_ended) && std::exchange(piece.is_pinned, false))
        paging->unpin(run);
      if (piece.is_doomed) {
        paging->remove(run);
      } else if (const Run both = overlap(run, unused); has_ended && both.size() != 0) {
        discard_pages({paging->addresses().begin() + both.first, both.size()});
      }
      next = piece.is_doomed ? all.erase(next) : std::next(next);
    }
    if (has_ended) paging->end(top);
  }

  std::shared_ptr<Paging> paging;
  std::mutex mutex;  ///< `DeferredFrees` takes it, so it is never held across a call of that.
  std::map<std::size_t, Piece> all;
  std::size_t top = 0;  ///< Of all pieces that there have been.
  bool has_ended = false;
};

GrowingRange::GrowingRange(Runtime& runtime, std::shared_ptr<Paging> paging, std::size_t capacity)
    : runtime_{runtime}, pieces_{std::make_shared<Pieces>()} {
  const std::size_t reserved = paging->addresses().bytes();
  addresses_ = {paging->addresses().begin(),
                capacity != 0 ? std::min(capacity, reserved) : reserved};
  pieces_->paging = std::move(paging);
}

GrowingRange::~GrowingRange() {
  std::size_t bytes = 0;
  {
    const std::lock_guard lock{pieces_->mutex};
    for (auto& [first, piece] : pieces_->all) {
      piece.is_doomed = true;
      bytes += piece.last - first;
    }
  }
  runtime_.frees().defer({.bytes = bytes}, [pieces = std::move(pieces_)] { pieces->tidy({}); });
}

Run GrowingRange::piece_at(std::size_t offset) const {
  const std::size_t smallest = pieces_->paging->smallest_piece();
  const std::size_t size = std::clamp(std::bit_floor(offset), smallest, largest_piece);
  const std::size_t first = round_down(offset, size);
  return {first, std::min(first + size, round_up(capacity(), smallest))};
}

Run GrowingRange::commit(Run run) {
  const std::lock_guard lock{pieces_->mutex};
  std::vector<Run> missing;
  std::size_t bytes = 0;
  for (std::size_t at = run.first; at < run.last; at = piece_at(at).last) {
    const auto piece = pieces_->all.find(piece_at(at).first);
    if (piece == pieces_->all.end()) {
      bytes += missing.emplace_back(piece_at(at)).size();
    } else {
      piece->second.is_doomed = false;
    }
  }
  require_host_memory(bytes);
  for (const Run piece : missing) {
    if (!pieces_->paging->add(piece)) return piece;
    pieces_->all.emplace(piece.first, Pieces::Piece{piece.last});
    pieces_->top = std::max(pieces_->top, piece.last);
  }
  return {};
}

void GrowingRange::reserve(std::size_t bytes) {
  if (bytes > kept_.load(std::memory_order_relaxed)) kept_.store(bytes, std::memory_order_relaxed);
  for (Run left{0, bytes}; left.first < left.last;) {
    const Run obstacle = commit(left);
    left.first = obstacle.size() != 0 ? obstacle.last : left.last;
  }
}

void GrowingRange::release(Run run) {
  if (runtime_.is_inherited()) return;
  std::unique_lock lock{pieces_->mutex};
  const bool has_ended = pieces_->has_ended;
  const std::size_t spared =
      has_ended ? 0 : std::max(kept_.load(std::memory_order_relaxed), huge_page_bytes);
  std::vector<Run> doomed;
  std::size_t bytes = 0;
  for (auto next = pieces_->all.lower_bound(std::max(run.first, spared));
       next != pieces_->all.end() && std::min(next->second.last, capacity()) <= run.last; ++next) {
    if (next->second.is_doomed) continue;
    bytes += doomed.emplace_back(Run{next->first, next->second.last}).size();
  }
  if (bytes < large_run && !has_ended) return;
  for (const Run piece : doomed) pieces_->all.at(piece.first).is_doomed = true;
  lock.unlock();
  if (on_release) std::ranges::for_each(doomed, on_release);
  runtime_.frees().defer({.bytes = bytes}, [pieces = pieces_, run] { pieces->tidy(run); });
}

void GrowingRange::end() {
  const std::lock_guard lock{pieces_->mutex};
  pieces_->has_ended = true;
}

std::vector<Run> GrowingRange::pieces() const {
  std::vector<Run> runs;
  const std::lock_guard lock{pieces_->mutex};
  for (const auto& [first, piece] : pieces_->all) {
    if (!piece.is_doomed) runs.push_back({first, piece.last});
  }
  return runs;
}

void GrowingRange::lock() { pieces_->mutex.lock(); }

void GrowingRange::describe(ForkPlan& plan) {
  for (const auto& [first, piece] : pieces_->all)
    pieces_->paging->describe({first, piece.last}, plan);
}

void GrowingRange::unlock() { pieces_->mutex.unlock(); }

}  // namespace tandem::detail
