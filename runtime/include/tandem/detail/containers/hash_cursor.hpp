#pragma once

// The order in which a hash map yields its entries.
//
// Buckets are sorted by hash. A map that was fed entries in that order would get them all at one
// end, in a run that each insertion has to cross. So buckets are visited by their numbers with the
// bits reversed, of which any stretch is spread evenly over the table. The order is a cycle, and a
// walk may begin anywhere in it.

#include <tandem/detail/containers/hash_layout.hpp>

#include <cstdint>

namespace tandem::detail {

/// Finds the entry after the last one that it found.
template <class Key, class Value>
class HashCursor : public Reading {
  using Table = detail::Table<HashSlot<Key, Value>>;

 public:
  HashCursor() = default;
  HashCursor(const MapRoot* root, std::uint64_t first_bucket)
      : root_{root}, bucket_{first_bucket} {}

  TANDEM_KERNEL Step step(const Memory& memory) {
    const Table table = Table::of(memory, root_);
    is_lost_ = has_found_ && table.buckets != buckets_;
    if (is_lost_) return Step::done;
    if (table.buckets != buckets_) passed_ = 0;
    buckets_ = table.buckets;
    while (2 * top_bit_ < table.buckets) top_bit_ *= 2;
    answer.found = false;
    for (; passed_ < table.buckets; ++passed_, bucket_ = following(table, bucket_), slot_ = 0) {
      const BucketWord word{memory.observe(table.word(bucket_))};
      if (word.is_locked()) return Step::blocked;
      const unsigned later = word.taken() & 0xffU << slot_;
      if (later == 0) continue;
      if (slot_ == 0) prefetch(table, following(table, following(table, bucket_)));
      answer = {memory.peek(table.slot(bucket_, first_lane(later))).entry, true};
      if (!memory.still(table.word(bucket_), word.bits)) return Step::blocked;
      slot_ = first_lane(later) + 1;
      has_found_ = true;
      break;
    }
    return Step::done;
  }

  /// Whether the table has grown since the first entry, which puts the entries in another order.
  bool is_lost() const { return is_lost_; }

  std::uint64_t bucket() const { return bucket_; }
  std::uint64_t buckets_passed() const { return passed_; }

  Answer<Key, Value> answer;

 private:
  /// Adds one at the top bit, and carries downwards.
  TANDEM_KERNEL std::uint64_t following(const Table& table, std::uint64_t bucket) const {
    do {
      std::uint64_t bit = top_bit_;
      for (; (bucket & bit) != 0; bit /= 2) bucket ^= bit;
      bucket |= bit;
    } while (bucket >= table.buckets);
    return bucket;
  }

  TANDEM_KERNEL static void prefetch(const Table& table, std::uint64_t bucket) {
    prefetch_line(table.word(bucket));
    prefetch_line(table.slot(bucket, 0));
    prefetch_line(table.slot(bucket, bucket_slots - 1));
  }

  const MapRoot* root_ = nullptr;
  std::uint64_t buckets_ = 0;
  std::uint64_t bucket_ = 0;
  std::uint64_t passed_ = 0;
  std::uint64_t top_bit_ = 1;  ///< The highest that a bucket's number can have.
  unsigned slot_ = 0;
  bool has_found_ = false;
  bool is_lost_ = false;
};

}  // namespace tandem::detail
