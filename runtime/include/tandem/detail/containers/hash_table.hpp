#pragma once

// The hash map's reads, and what its owner does. Readers take no lock: they check each bucket's
// word again after reading from it. Entries never move, so that is enough for a search of several.

#include <tandem/detail/containers/bulk_stop.hpp>
#include <tandem/detail/containers/hash_cursor.hpp>
#include <tandem/detail/containers/hash_fill.hpp>
#include <tandem/detail/containers/hash_write.hpp>
#include <tandem/detail/containers/heap_handle.hpp>
#include <tandem/keys.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace tandem::detail {

template <class K, class V, class Hasher, class Equality>
struct HashTable {
  using Key = K;
  using Value = V;
  using Slot = HashSlot<Key, Value>;
  using Table = detail::Table<Slot>;
  using Write = HashWrite<HashTable>;
  using Fill = HashFill<HashTable>;
  struct Hint {};

  /// Old tables add up to less than the new one, so under a lease they can wait for its end.
  static constexpr bool pins_when_lent = false;
  static constexpr bool pins_traversals = false;

  MapRoot* root;
  Hasher hasher;
  Equality equality;

  /// A key's place, or a vacancy for it.
  struct Sighting {
    Slot contents = zeroed<Slot>();
    BucketWord home_word{};
    BucketWord word{};  ///< Of the bucket `distance` past the home.
    std::uint64_t distance = 0;
    unsigned slot = 0;
    bool found = false;
  };

  TANDEM_KERNEL Home home_of(const Memory& memory, const Table& table, const Key& key) const {
    return {scramble(consult(hasher, memory.view(), key)), table.buckets};
  }

  /// False if a writer got in the way.
  TANDEM_KERNEL bool search(const Memory& memory, const Table& table, const Home& home,
                            const Key& key, Sighting& seen) const {
    seen.word = seen.home_word = {memory.observe(table.word(home.bucket))};
    const std::uint64_t reach = seen.home_word.reach(table.buckets);
    for (std::uint64_t bucket = home.bucket; !seen.word.is_locked();) {
      for (unsigned slots = seen.word.tagged(home.tag); slots != 0; slots ^= 1U << seen.slot) {
        seen.slot = home.first_of(slots);
        seen.contents = memory.peek(table.slot(bucket, seen.slot));
        if (!memory.still(table.word(bucket), seen.word.bits)) return false;
        seen.found = consult(equality, memory.view(), seen.contents.entry.key, key);
        if (seen.found) return true;
      }
      if (++seen.distance == reach) return true;
      bucket = table.after(bucket, 1);
      seen.word = {memory.observe(table.word(bucket))};
    }
    return false;
  }

  class Read : public Reading {
   public:
    TANDEM_KERNEL Read(const HashTable& map, const Query<Key>& query, Hint = {})
        : map_{map}, key_{query.key} {}

    TANDEM_KERNEL Step step(const Memory& memory) {
      const Table table = Table::of(memory, map_.root);
      const Home home = map_.home_of(memory, table, key_);
      if (memory.is_settled() && glimpse(memory, table, home)) return Step::done;
      Sighting seen;
      if (!map_.search(memory, table, home, key_, seen)) return Step::blocked;
      answer = {seen.contents.entry, seen.found};
      return Step::done;
    }

    Answer<Key, Value> answer;

   private:
    /// Vacant slots are zero, so any other key is an entry's. That finds most keys with about one
    /// access to memory, where going by the bucket's word takes two.
    TANDEM_KERNEL bool glimpse(const Memory& memory, const Table& table, const Home& home) {
      constexpr bool knows_zero = has_elements<Key> ? std::is_same_v<Equality, Equal<Key>>
                                                    : std::has_unique_object_representations_v<Key>;
      if constexpr (knows_zero && sizeof(Slot) <= 32) {
        for (unsigned i = 0; i < bucket_slots; ++i) {
          const Slot slot = *memory.at(table.slot(home.bucket, (home.slot + i) % bucket_slots));
          if (is_zero(slot.entry.key)) break;
          if (consult(map_.equality, memory.view(), slot.entry.key, key_)) {
            answer = {slot.entry, true};
            return true;
          }
        }
      }
      return false;
    }

    TANDEM_KERNEL static bool is_zero(const Key& key) {
      if constexpr (has_elements<Key>) {
        return Equal<Key>{}(key, zeroed<Key>());
      } else {
        return KeyWords<Key>{key}.equals(KeyWords<Key>{zeroed<Key>()});
      }
    }

    const HashTable& map_;
    const Key& key_;
  };

  // The rest is for CPU threads.

  using Cursor = HashCursor<Key, Value>;

  /// The bucket in which the last walk found its first entry. The next begins there, so that taking
  /// the first entry again and again passes each emptied bucket only once.
  using Bookmark = std::atomic<std::uint64_t>;

  Cursor first(const Memory& memory, Bookmark& bookmark) const {
    // Acquire: pairs with the store below, so the table that this sees has that bucket.
    const std::uint64_t marked = bookmark.load(std::memory_order_acquire);
    Cursor cursor{root, marked};
    advance(memory, cursor);
    if (cursor.bucket() != marked) bookmark.store(cursor.bucket(), std::memory_order_release);
    return cursor;
  }

  static void advance(const Memory& memory, Cursor& cursor) {
    run_alone(memory, cursor);
    if (!cursor.is_lost()) return;
    const Uncaptured uncaptured;
    throw UsageError{
        "cannot advance an iterator: its hash map has grown, so it would repeat or miss entries. "
        "Call reserve() before the loop, or insert after it"};
  }

  /// Fetches each operation's lines a few operations ahead. All at once, they would stall the core.
  template <class IntentAt, class Run>
  [[gnu::flatten]] void run_group(const Memory& memory, PinnedGroup group,
                                  const IntentAt& intent_at, const Run& run) const {
    constexpr std::size_t lead = 12;
    const Table table = Table::of(memory, root);
    std::size_t ahead = group.first == 0 ? 0 : group.first + lead;
    for (std::size_t i = group.first; i < group.last; ++i) {
      for (; ahead <= i + lead && ahead < group.total; ++ahead) {
        prefetch(memory, table, intent_at(ahead));
      }
      run(i, Hint{});
    }
  }

  /// For reading, even ahead of a write: many change nothing, and threads would take their lines
  /// from each other.
  void prefetch(const Memory& memory, const Table& table, const Intent<Key>& intent) const {
    const Home home = home_of(memory, table, intent.key);
    prefetch_line(table.word(home.bucket));
    prefetch_line(table.slot(home.bucket, home.slot));
    // Its key is compared with others of the bucket, and its place may be in the other half.
    if (!intent.writes) return;
    prefetch_line(table.slot(home.bucket, home.slot ^ bucket_slots / 2));
    const Slot* const slot = table.slot(home.bucket, home.slot);
    const bool is_word_marked = reach_most_words(table, intent.writes_in_call);
    memory.prefetch_marks(
        slot, is_word_marked ? static_cast<const void*>(slot) : table.word(home.bucket));
  }

  static bool reach_most_words(const Table& table, std::size_t writes) {
    return writes >= table.buckets / (line_bytes / sizeof(std::uint64_t));
  }

  /// For a pinned CPU thread. Many writes would mark most lines of the words anyway, and threads
  /// would take those marks from each other all along.
  void expect_writes(const Memory& memory, std::size_t writes) const {
    const Table table = Table::of(memory, root);
    if (reach_most_words(table, writes))
      memory.mark(table.word(0), table.buckets * sizeof(std::uint64_t));
  }

  /// Half full with that many entries.
  static std::uint64_t buckets_for(std::size_t entries) {
    if (entries / (bucket_slots / 2) >= Table::most_buckets) {
      throw OutOfMemory{"a hash map cannot make room for 2^34 entries or more. Check the size"};
    }
    return std::max(Table::fewest_buckets, (entries + bucket_slots / 2 - 1) / (bucket_slots / 2));
  }

  void create(const HeapHandle& heap, std::size_t entries) const {
    const std::uint64_t buckets = buckets_for(entries);
    void* const block = heap.allocate(Table::bytes_for(buckets), Table::alignment);
    root->top = new (block) TableHeader{.buckets = buckets};
    Table::of(heap.delegate(), root).clear(heap.delegate(), 0, buckets);
  }

  static void release(const HeapHandle& heap, void* top) {
    if (void* heir = Table::at(heap.delegate(), top).heir(heap.delegate())) heap.free(heir);
    heap.free(top);
  }

  void clear(const HeapHandle& heap) const {
    const Memory& memory = heap.delegate();
    const Table table = Table::of(memory, root);
    if (void* heir = table.heir(memory)) {
      heap.free(heir);
      *table.header = {.buckets = table.buckets};
      memory.mark(table.header, sizeof(TableHeader));
    }
    table.clear(memory, 0, table.buckets);
  }

  std::size_t capacity(const Memory& memory) const {
    const Pin pin{memory.link(), Wave{1}};
    return Table::capacity(Table::of(memory, root).buckets);
  }

  /// False if the heap is full.
  template <class Stop = NoStop>
  bool reserve(const HeapHandle& heap, std::size_t entries, const Stop& stop = {}) const {
    const CpuTurn turn = heap.cpu(true);
    const Memory& memory = *turn;
    if (entries <= capacity(memory)) return true;
    const ThreadSection section{memory.link()};
    Reserving<HashTable> task{*this, buckets_for(entries)};
    const Status status = run_rounds(memory, Wave{1}, task, {}, stop);
    stop.check();
    checked(memory, status);
    heap.reclaim();
    return task.status() == Status::ok;
  }

  /// The most that a kernel allocates in `writes` operations.
  std::size_t room_for(const HeapHandle& heap, std::size_t writes) const {
    const CpuTurn turn = heap.cpu(true);
    const Memory& memory = *turn;
    const std::size_t entries = count_entries(memory, root) + writes;
    const Pin pin{memory.link(), Wave{1}};
    Table table = Table::of(memory, root);
    if (void* heir = table.heir(memory)) table = Table::at(memory, heir);
    std::size_t bytes = 0;
    for (std::size_t buckets = table.buckets; Table::capacity(buckets) < entries; buckets *= 2) {
      bytes += Table::bytes_for(2 * buckets) + spare_for_slabs;
    }
    return bytes;
  }

  /// Gets ready for a bulk call, and returns the room that it may still need. The keys may be there
  /// already, or repeat, so this counts no entry twice and goes ahead if the heap refuses.
  std::size_t prepare(const HeapHandle& heap, std::size_t insertions, std::size_t,
                      const BulkStop& stop) const {
    if (insertions == 0) return 0;
    reserve(heap, insertions, stop);
    return room_for(heap, insertions);
  }
};

}  // namespace tandem::detail
