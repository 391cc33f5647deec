#include "loops/altered_pages.hpp"

#include <tandem/detail/platform/uncaptured.hpp>
#include <tandem/error.hpp>

#include "loops/program_heap.hpp"
#include "platform/pages.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <memory>

namespace tandem::detail::loops::heap {
namespace {

constexpr std::size_t page = marked_group_bytes;

// A page's state is 0, or this, or its protection by exclusive or with the usual one.
constexpr std::uint8_t is_replaced = 0x80;
constexpr int usual_protection = PROT_READ | PROT_WRITE;

std::uint8_t* states() { return reinterpret_cast<std::uint8_t*>(second() + page_states_offset); }

Run committed_pages_of(Run bytes) {
  if (bytes.size() == 0) return {};
  return overlap(units_touched_by(bytes, page), {0, piece_count() * (piece_bytes / page)});
}

}  // namespace

void AlteredPages::set(std::size_t number, std::uint8_t state) {
  std::uint8_t& own = states()[number];
  if (own == state) return;
  if (count_ == 0) span_ = {number, number};
  span_ = {std::min(span_.first, number), std::max(span_.last, number + 1)};
  if (own == 0) ++count_;
  if (state == 0) --count_;
  own = state;
  // Relaxed: a store that must obey the alteration comes after this call has returned.
  __atomic_store_n(&tandem_heap_layout.distance, count_ == 0 ? heap_capacity : 0, __ATOMIC_RELAXED);
}

/// Gives `visit` each run of bytes of one state and in one piece, and that state.
template <class Visit>
void AlteredPages::for_each_altered(Run pages, const Visit& visit) const {
  pages = overlap(pages, count_ != 0 ? span_ : Run{});
  for (std::size_t at = pages.first; at < pages.last;) {
    const std::uint8_t state = states()[at];
    const std::uint8_t* const end = std::find_if(
        states() + at, states() + std::min(pages.last, round_up(at + 1, piece_bytes / page)),
        [=](std::uint8_t next) { return next != state; });
    const std::size_t first = std::exchange(at, std::size_t(end - states()));
    if (state != 0) visit(Run{first * page, at * page}, state);
  }
}

void AlteredPages::note_protection(Run bytes, int protection) {
  const Run pages = committed_pages_of(bytes);
  for (std::size_t at = pages.first; at < pages.last; ++at) {
    if (states()[at] != is_replaced) set(at, (protection ^ usual_protection) & ~is_replaced);
  }
}

void AlteredPages::note_replacement(Run bytes) {
  const Run pages = committed_pages_of(bytes);
  for (std::size_t at = pages.first; at < pages.last; ++at) set(at, is_replaced);
}

bool AlteredPages::restore(Run block) noexcept {
  const Uncaptured uncaptured;
  const std::lock_guard lock{mutex_};
  try {
    for_each_altered({round_up(block.first, page) / page, block.last / page}, [&](Run run, auto) {
      map_again(second() + run.first, first() + run.first, run.size());
      for (std::size_t at = run.first; at < run.last; at += page) set(at / page, 0);
    });
  } catch (const OutOfMemory&) {
    return false;
  }
  return true;
}

bool AlteredPages::is_any_in(Run bytes) {
  const std::lock_guard lock{mutex_};
  bool is_any = false;
  for_each_altered(units_touched_by(bytes, page), [&](Run, auto) { is_any = true; });
  return is_any;
}

RunSet AlteredPages::pieces() {
  const std::lock_guard lock{mutex_};
  RunSet pieces;
  for_each_altered(span_,
                   [&](Run run, auto) { append(pieces, units_touched_by(run, piece_bytes)); });
  return pieces;
}

RunSet AlteredPages::replaced() {
  const std::lock_guard lock{mutex_};
  RunSet bytes;
  for_each_altered(span_, [&](Run run, std::uint8_t state) {
    if (state == is_replaced) append(bytes, run);
  });
  return bytes;
}

void AlteredPages::lock(Stage stage) {
  if (stage == Stage::allocator) mutex_.lock();
}

void AlteredPages::describe(ForkPlan& plan) {
  for_each_altered(span_, [&](Run run, auto) {
    plan.protected_otherwise.emplace_back(first() + run.first, run.size());
  });
}

void AlteredPages::unlock(bool in_child) {
  if (!in_child) return mutex_.unlock();
  for_each_altered(span_, [](Run run, std::uint8_t state) {
    if (state != is_replaced) mprotect(first() + run.first, run.size(), state ^ usual_protection);
  });
  std::construct_at(&mutex_);  // It knows its thread by a number, and the child's has another.
}

}  // namespace tandem::detail::loops::heap
