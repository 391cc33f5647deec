#include "memory/mirror.hpp"

#include "device/runtime.hpp"
#include "platform/pages.hpp"
#include "platform/run_sets.hpp"

#include <algorithm>
#include <utility>

namespace tandem::detail {
namespace {

constexpr std::size_t mirror_granule = SparseMemory::granule;

/// Less freed space than this is not worth mapping around.
constexpr std::size_t slight_waste = 4 * mirror_granule;

/// Kernels may allocate whatever is free, so only a read-only lease ends with the last live byte.
std::size_t addresses_for(const LentBytes& lent) {
  return lent.view.writable ? lent.view.bytes : lent.top();
}

}  // namespace

bool Mirror::spans(const LentBytes& lent) const {
  const std::size_t needed = addresses_for(lent);
  return needed <= room_ && (needed == 0 || lent.alignment <= alignment_);
}

bool Mirror::keep(const LentBytes& lent) {
  const std::size_t in_use = lent.top() + lent.spare_bytes;
  // One that the budget has cut short would only be made the same again.
  const bool is_cut_short = !sparse_ && lent.view.bytes + mark_bytes(lent.view.bytes) > budget_ &&
                            in_use <= room_ && lent.alignment <= alignment_;
  if (!spans(lent) && !is_cut_short) return false;
  const std::vector<Run> granules = granules_for(lent);
  // Making it afresh sends everything, which what has been freed since pays for.
  const std::size_t needed = may_be_sparse_ ? size_of(granules) : lent.view.bytes;
  if (!lent.continues && device_bytes_ > needed + needed / 2 + 2 * slight_waste) return false;
  return std::ranges::all_of(granules, [&](Run run) { return back(run); });
}

bool Mirror::remake(const LentBytes& lent) {
  release();
  const std::size_t whole = addresses_for(lent);
  const std::size_t needed = size_of(granules_for(lent));
  // One allocation is quicker to make than a sparse mirror, and most heaps are dense.
  const bool is_wasteful = whole > needed + std::max(needed / 8, slight_waste);
  alignment_ = lent.alignment;
  // Growing sends everything again, so it leaves space for more.
  return (is_wasteful && make_sparse(lent)) ||
         make_dense(std::min(whole + whole / 4, range_.size())) || make_dense(whole) ||
         (!is_wasteful && whole > needed && make_sparse(lent)) ||
         (lent.top() + lent.spare_bytes < whole && make_dense(lent.top() + lent.spare_bytes));
}

std::vector<Run> Mirror::granules_for(const LentBytes& lent) const {
  std::vector<Run> granules;
  const auto add = [&](Run run) {
    if (run.size() != 0)
      append(granules, {round_down(run.first, mirror_granule), round_up(run.last, mirror_granule)});
  };
  for (const Run run : lent.live) add(run);
  if (lent.view.writable) add({lent.top(), lent.top() + lent.spare_bytes});
  return granules;
}

std::size_t Mirror::mark_bytes(std::size_t room) const {
  const std::size_t skew = reinterpret_cast<std::uintptr_t>(range_.data()) % line_bytes;
  return Marks::size_for(skew + room);
}

bool Mirror::make_dense(std::size_t room) {
  if (room + mark_bytes(room) > budget_) return false;
  try {
    dense_ = Buffer{runtime_, MemoryKind::device, room + alignment_};
    marks_ = Buffer{runtime_, MemoryKind::device, mark_bytes(room)};
  } catch (const OutOfMemory&) {
    release();
    return false;
  }
  const std::uintptr_t distance = reinterpret_cast<std::uintptr_t>(range_.data()) -
                                  reinterpret_cast<std::uintptr_t>(dense_.data());
  begin_ = dense_.data() + distance % alignment_;
  device_bytes_ = room_ = room;
  return true;
}

bool Mirror::make_sparse(const LentBytes& lent) {
  if (alignment_ > mirror_granule || !runtime_.backend().maps_at_any_time() ||
      reinterpret_cast<std::uintptr_t>(range_.data()) % mirror_granule != 0) {
    may_be_sparse_ = false;
  }
  if (!may_be_sparse_) return false;
  runtime_.frees().make_room();
  may_be_sparse_ = reserve(std::min(lent.view.bytes + lent.view.bytes / 4, range_.size()));
  try {
    if (sparse_) {
      marks_ = Buffer{runtime_, MemoryKind::device, mark_bytes(room_)};
      if (std::ranges::all_of(granules_for(lent), [&](Run run) { return back(run); })) return true;
    }
  } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): as when `back` finds no room.
  }
  release();
  return false;
}

bool Mirror::reserve(std::size_t room) {
  sparse_ = runtime_.backend().reserve(round_up(room, mirror_granule));
  if (!sparse_) return false;
  room_ = round_up(room, mirror_granule);
  begin_ = sparse_->begin();
  backed_.assign(room_ / mirror_granule, false);
  return true;
}

bool Mirror::back(Run run) {
  if (!sparse_) return true;
  const auto end = backed_.begin() + std::ptrdiff_t((run.last - 1) / mirror_granule + 1);
  for (auto first = backed_.begin() + std::ptrdiff_t(run.first / mirror_granule);
       (first = std::find(first, end, false)) != end;) {
    const auto last = std::find(first, end, true);
    const std::size_t bytes = (last - first) * mirror_granule;
    if (device_bytes_ + bytes + marks_.bytes() > budget_ ||
        !sparse_->back((first - backed_.begin()) * mirror_granule, bytes)) {
      return false;
    }
    std::fill(first, last, true);
    device_bytes_ += bytes;
  }
  return true;
}

void Mirror::clear(Run run) {
  sparse_->clear(run.first, run.size());
  std::fill_n(backed_.begin() + std::ptrdiff_t(run.first / mirror_granule),
              run.size() / mirror_granule, false);
  device_bytes_ -= run.size();
}

void Mirror::release_now() {
  sparse_.reset();
  release();
}

void Mirror::release() {
  dense_ = {};
  marks_ = {};
  if (sparse_) {
    runtime_.frees().defer({.kind = MemoryKind::device, .bytes = device_bytes_},
                           [doomed = std::move(sparse_)]() mutable { doomed.reset(); });
  }
  begin_ = nullptr;
  device_bytes_ = room_ = 0;
}

}  // namespace tandem::detail
