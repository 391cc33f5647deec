// How the host device gives one address two memories. Each swap happens with the CPU's writers
// stopped and the copies made equal first, so that no thread loses a write or sees one undone.

#include "memory/transparent/reconciler.hpp"
#include "platform/pinned_pages.hpp"
#include "platform/write_watch.hpp"
#include "platform/writer_stop.hpp"

#include <cstring>

namespace tandem::detail {

std::vector<std::span<std::byte>> Reconciler::pages_of(const std::vector<Twin*>& twins) const {
  std::vector<std::span<std::byte>> pages;
  pages.reserve(twins.size());
  for (const Twin* twin : twins) pages.push_back(pages_of(twin->run));
  return pages;
}

void Reconciler::fill_shown(Twin& twin, Transfer& transfer) {
  const WriterStop stop{{pages_of(twin.run)}};
  fill(twin, transfer, false);
  map_again(twin.sides.mirror + twin.run.first, pages_of(twin.run).data(), twin.run.size());
}

/// The stop has ended the watch that knew where the CPU wrote. Marks stay set: they come before
/// their writes, which may be still to come.
void Reconciler::send_since_launch(const Twin& twin, Transfer& transfer) {
  const auto send_if_changed = [&](Run run) {
    const ByteRange range = range_for(twin, run);
    if (std::memcmp(range.from + run.first, range.second + run.first, run.size()) == 0) return;
    copy_range_async(transfer.stream(), range);
    transfer.outlast();
  };
  const Run run = twin.below(contents_.used());
  const std::size_t step = tracks_writes_ ? line_bytes : SparseMemory::granule;
  if (tracks_writes_ && !marks_.any() && run.last <= marks_.sent()) return;
  for (std::size_t at = run.first; at < run.last; at += step) {
    if (!tracks_writes_ || marks_.needs_sending(at)) send_if_changed(overlap(run, {at, at + step}));
  }
}

void Reconciler::show_mirror() {
  changes_.finish();
  const std::vector<Twin*> twins = mirrored();
  const std::lock_guard lock{growing_};
  if (showings_++ != 0) return;
  std::vector<std::span<std::byte>> pages = pages_of(twins);
  std::optional<WriterStop> stop{std::in_place, pages};
  Transfer transfer{runtime_};
  ordered(transfer);
  transfer.outlast();
  for (const Twin* twin : twins) {
    send_since_launch(*twin, transfer);
    map_again(twin->sides.mirror + twin->run.first, pages_of(twin->run).data(), twin->run.size());
  }
  stop.reset();
  if (window_.protection() == Protection::read) witness_.emplace(std::move(pages), checks_);
}

void Reconciler::hide_mirror() {
  if (const std::lock_guard lock{growing_}; --showings_ != 0) return;
  const void* const forbidden = witness_ ? witness_->written_by_kernel() : nullptr;
  witness_.reset();
  const std::vector<Twin*> twins = mirrored();
  {
    const WriterStop stop{pages_of(twins)};
    merge();
    for (const Twin* twin : twins) {
      map_again(twin->sides.host + twin->run.first, pages_of(twin->run).data(), twin->run.size());
    }
  }
  for (Twin* twin : twins) {
    if (tracks_writes_) break;
    std::vector<std::span<std::byte>> all;
    take_written(pages_of(twin->run), all);
    // A thread may have written before that watch began.
    twin->is_stale |= std::memcmp(twin->sides.host + twin->run.first, twin->second.data(),
                                  twin->below(contents_.used()).size()) != 0;
  }
  has_pinned_pages_ |= !tracks_writes_ && !ignores_pinned_pages_ && has_pinned_pages();
  if (forbidden == nullptr) return;
  throw KernelError{
      "a kernel wrote to the page at " + describe_address(forbidden) +
      " under a read-only lease, where a card faults. Lend as writable, or not at all"};
}

}  // namespace tandem::detail
