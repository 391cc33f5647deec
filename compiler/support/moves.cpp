// Moves a short run of words, with one translation of each end and one record.

#include "support/item.hpp"

namespace tandem::detail::loops {
namespace {

template <class Word>
void move_words(std::uint64_t to, std::uint64_t from, std::uint32_t bytes) {
  using RawWord = __attribute__((address_space(raw_address_space))) Word;
  const bool ascends = to - from >= bytes;
  for (std::uint32_t done = 0; done != bytes; done += sizeof(Word)) {
    const std::uint32_t at = ascends ? done : bytes - sizeof(Word) - done;
    *reinterpret_cast<RawWord*>(to + at) = *reinterpret_cast<const RawWord*>(from + at);
  }
}

}  // namespace

/// All three are multiples of 4, and `bytes` is from 4 to `widest_access`.
TANDEM_SUPPORT void tandem_item_move(Item& item, std::uint64_t to, std::uint64_t from,
                                     std::uint64_t bytes) {
  from = tandem_item_reach(item, from, bytes, 0, 0, 1, tandem_quick_kinds(from));
  if (item.has_given_up) return;
  to = tandem_item_reach(item, to, bytes, 1, 0, 1, tandem_quick_kinds(to));
  if (item.has_given_up) return;
  tandem_item_stored(item, to, bytes, 1);
  (to | from | bytes) % 8 == 0 ? move_words<std::uint64_t>(to, from, bytes)
                               : move_words<std::uint32_t>(to, from, bytes);
}

}  // namespace tandem::detail::loops
