#include "memory/reservation.hpp"

#include <tandem/error.hpp>

#include "platform/pages.hpp"

#include <algorithm>
#include <atomic>

namespace tandem::detail {
namespace {

std::atomic<std::size_t> live_reservations{0};  // Relaxed: it orders nothing.

}  // namespace

std::size_t address_share(std::size_t nth, std::size_t limit) {
  // A process has 128 TiB, and 1/n adds up to less than 12 for as many mappings as it may have.
  constexpr std::size_t first_share = std::size_t{4} << 40;
  const std::size_t share =
      std::min(first_share / nth, limit != 0 ? limit / 2 / nth / nth : ~limit);
  return std::max(share / huge_page_bytes, std::size_t{1}) * huge_page_bytes;
}

Reservation::Reservation(std::size_t capacity, std::size_t most, std::size_t alignment,
                         std::size_t copies) {
  const std::size_t nth = live_reservations.fetch_add(1, std::memory_order_relaxed) + 1;
  const std::size_t share = address_share(nth, address_space_limit()) / copies;
  bytes_ = round_up(std::min(capacity != 0 ? capacity : share, most), alignment);
  for (; (begin_ = reserve_pages(bytes_, alignment)) == nullptr;
       bytes_ = round_up(bytes_ / 2, alignment)) {
    if (bytes_ > alignment) continue;
    live_reservations.fetch_sub(1, std::memory_order_relaxed);
    throw OutOfMemory{"cannot reserve addresses for a heap. Raise `ulimit -v`, or use fewer heaps"};
  }
}

void Reservation::shrink(std::size_t bytes) {
  if (bytes < bytes_) release_pages(begin_ + bytes, bytes_ - bytes);
  bytes_ = std::min(bytes, bytes_);
}

Reservation::~Reservation() {
  if (disowned_ < bytes_) release_pages(begin_ + disowned_, bytes_ - disowned_);
  live_reservations.fetch_sub(1, std::memory_order_relaxed);
}

}  // namespace tandem::detail
