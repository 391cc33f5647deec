#pragma once

// Inserts a large batch on the device, in three kernels:
//
//   1. Entries are dealt into *bins* by their hashes. Buckets are sorted by hash, so a bin's
//      entries belong in one stretch of the table.
//   2. A block takes a bin, and chains its entries by bucket. A thread takes a chain, and locks its
//      bucket once for all of them. So neighbouring lanes lock neighbouring words, equal keys meet
//      in one thread, and the table is written while that stretch is in the cache.
//   3. The *rest* is inserted as any entry is: what found its bin or its home full, or its bucket
//      locked or frozen, and what may be among its home's strays.
//
// The locks are the table's own, so other kernels may use it meanwhile, and it may grow at any
// time.

#include <tandem/detail/buffer.hpp>
#include <tandem/detail/containers/hash_layout.hpp>
#include <tandem/detail/containers/heap_handle.hpp>
#include <tandem/detail/containers/map_bulk.hpp>
#include <tandem/error.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace tandem::detail {

/// In device memory. All relaxed: the end of a kernel publishes them.
template <class Slot>
struct Bins {
  static constexpr std::uint32_t mean = 1024;
  static constexpr std::uint32_t room = mean + 160;    ///< Five standard deviations more.
  static constexpr std::uint32_t in_batch = 1U << 31;  ///< In `rest`: an item, and not an entry.

  /// Apart, since additions to one sector take turns.
  struct alignas(32) Count {
    std::uint32_t value;
  };

  Slot* entries;
  Count* counts;  ///< They go on past `room`. That of the rest follows them.
  std::uint32_t* rest;
  std::uint32_t size;

  TANDEM_KERNEL void leave(std::uint32_t which) const {
    rest[take_place(counts[size].value)] = which;
  }
};

template <class Structure>
struct FillStep {
  using Slot = HashSlot<typename Structure::Key, typename Structure::Value>;
  using Change = detail::Change<typename Structure::Key, typename Structure::Value>;
  using Bins = detail::Bins<Slot>;

  MapBulkBody<Structure, true> call;
  Bins bins;
};

template <class Structure>
struct DealEntries : FillStep<Structure> {
  using typename FillStep<Structure>::Bins;
  using FillStep<Structure>::bins;
  using FillStep<Structure>::call;

  TANDEM_KERNEL void operator()(std::size_t i) const {
    const Memory& memory = call.route.memory;
    if (call.stop.is_due_before(i) || !memory.admits(true, call.route.map.root)) return;
    const typename DealEntries::Change change{call.batch.keys[i], call.batch.values[i],
                                              call.batch.action};
    if (!change.is_admitted(memory)) return;
    const std::uint64_t bin =
        call.route.map.home_of(memory, {nullptr, bins.size}, change.key).bucket;
    const std::uint32_t place = take_place(bins.counts[bin].value);
    if (place >= Bins::room) return bins.leave(Bins::in_batch | std::uint32_t(i));
    bins.entries[bin * Bins::room + place] = {{change.key, change.value}};
  }
};

/// One thread's lock on a bucket, which it holds for as many entries as it can.
template <class Structure>
class HeldBucket {
  using Slot = typename FillStep<Structure>::Slot;

 public:
  TANDEM_KERNEL HeldBucket(const Memory& memory, const Structure& map, std::uint16_t* sources)
      : memory_{memory}, map_{map}, table_{Table<Slot>::of(memory, map.root)}, sources_{sources} {}

  TANDEM_KERNEL const Table<Slot>& table() const { return table_; }
  TANDEM_KERNEL std::uint32_t gain() const { return gain_; }

  /// False if entry `n` of the bin is for the rest. It never waits.
  TANDEM_KERNEL bool put(const Slot* bin, std::uint32_t n, bool assigns) {
    const Slot fresh = bin[n];
    const Home home = map_.home_of(memory_, table_, fresh.entry.key);
    if (!is_held_ || home.bucket != bucket_) take(home.bucket);
    if (!is_held_) return false;
    for (unsigned slots = word_.tagged(home.tag); slots != 0; slots &= slots - 1) {
      const unsigned slot = first_lane(slots);
      Slot* const there = table_.slot(bucket_, slot);
      const Slot seen = (written_ >> slot & 1) != 0 ? bin[sources_[slot]] : memory_.peek(there);
      if (!consult(map_.equality, memory_.view(), seen.entry.key, fresh.entry.key)) continue;
      if (assigns) memory_.poke(&there->entry.value, fresh.entry.value), note(slot, n);
      return true;
    }
    if (word_.reach(table_.buckets) > 1 || word_.vacant() == 0) return false;
    const unsigned slot = home.first_of(word_.vacant());
    memory_.poke(table_.slot(bucket_, slot), fresh);
    word_ = word_.with(slot, home.tag);
    note(slot, n);
    ++gain_;
    return true;
  }

  TANDEM_KERNEL void release() {
    if (!is_held_) return;
    // Release: pairs with the load that begins a search.
    memory_.store(table_.word(bucket_), word_.bits + BucketWord::version, Order::release);
    if (written_ != 0) {
      unsigned slots = 0;
      for (unsigned later = written_ >> first_lane(written_); later != 0; later >>= 1) ++slots;
      memory_.mark(table_.slot(bucket_, first_lane(written_)), slots * sizeof(Slot));
    }
    is_held_ = false;
  }

 private:
  TANDEM_KERNEL void note(unsigned slot, std::uint32_t n) {
    written_ |= 1U << slot;
    sources_[slot] = std::uint16_t(n);
  }

  TANDEM_KERNEL void take(std::uint64_t bucket) {
    release();
    bucket_ = bucket;
    written_ = 0;
    word_ = {memory_.load(table_.word(bucket), Order::relaxed)};
    is_held_ = !word_.is_locked() && !word_.is_frozen() &&
               memory_.replace(table_.word(bucket), word_.bits, word_.bits | BucketWord::lock);
    if (is_held_) memory_.begin_pokes();
  }

  const Memory& memory_;
  const Structure& map_;
  Table<Slot> table_;
  std::uint16_t* sources_;  ///< For each written slot, an entry of the bin with its key, which is
                            ///< quicker to read.
  std::uint64_t bucket_ = 0;
  BucketWord word_{};  ///< As it is to be published.
  unsigned written_ = 0;
  std::uint32_t gain_ = 0;
  bool is_held_ = false;
};

template <class Structure>
struct PlaceEntries : FillStep<Structure> {
  using typename FillStep<Structure>::Bins;
  using FillStep<Structure>::bins;
  using FillStep<Structure>::call;

  using typename FillStep<Structure>::Slot;

  static constexpr unsigned max_threads = 256;
  static constexpr unsigned min_blocks = 6;
  static constexpr unsigned reads_in_flight = 5;
  static constexpr std::uint32_t chain_count = 512;  ///< Twice a bin's buckets, at half full.

  struct Chains {
    alignas(Slot) std::byte entries[Bins::room * sizeof(Slot)];
    std::uint32_t firsts[chain_count];  ///< `Bins::room` ends a chain.
    std::uint16_t next[Bins::room];
    std::uint16_t sources[max_threads][bucket_slots];
    std::uint32_t gain;
  };

  TANDEM_KERNEL void operator()(const Block& block, Chains& chains) const {
    const Memory& memory = call.route.memory;
    const std::uint32_t first = block.index() * Bins::room;
    const std::uint32_t dealt = bins.counts[block.index()].value;
    const std::uint32_t count = call.stop.is_due(block.thread() == 0) ? 0
                                : dealt < Bins::room                  ? dealt
                                                                      : Bins::room;
    Slot* const entries = reinterpret_cast<Slot*>(chains.entries);
    HeldBucket<Structure> held{memory, call.route.map, chains.sources[block.thread()]};
    for (unsigned c = block.thread(); c < chain_count; c += block.size())
      chains.firsts[c] = Bins::room;
    if (block.thread() == 0) chains.gain = 0;
    block.sync();

    for (std::uint32_t start = block.thread(); start < count;
         start += reads_in_flight * block.size()) {
      TANDEM_UNROLL
      for (std::uint32_t i = 0; i < reads_in_flight; ++i) {
        const std::uint32_t n = start + i * block.size();
        if (n < count) entries[n] = bins.entries[first + n];
      }
    }
    for (std::uint32_t n = block.thread(); n < count; n += block.size()) {
      const Home home = call.route.map.home_of(memory, held.table(), entries[n].entry.key);
      chains.next[n] = std::uint16_t(fetch<Operation::exchange, Scope::device>(
          &chains.firsts[home.bucket % chain_count], n, Order::relaxed));
    }
    block.sync();

    const bool assigns = call.batch.action != MapAction::insert;
    for (unsigned c = block.thread(); c < chain_count; c += block.size()) {
      for (std::uint32_t n = chains.firsts[c]; n != Bins::room; n = chains.next[n]) {
        if (!held.put(entries, n, assigns)) bins.leave(first + n);
      }
      held.release();
    }
    fetch<Operation::add, Scope::device>(&chains.gain, held.gain(), Order::relaxed);
    block.sync();
    if (block.thread() == 0 && chains.gain != 0)
      count_gain(memory, call.route.map.root, chains.gain);
  }
};

template <class Structure>
struct InsertTheRest : FillStep<Structure> {
  using typename FillStep<Structure>::Bins;
  using FillStep<Structure>::bins;
  using FillStep<Structure>::call;

  static constexpr unsigned min_blocks = MapBulkBody<Structure, true>::min_blocks;

  std::size_t lanes;

  TANDEM_KERNEL void operator()(std::size_t lane) const {
    for (std::size_t n = lane; n < bins.counts[bins.size].value; n += lanes) {
      if (call.stop.is_due_before(n)) return;
      const std::uint32_t which = bins.rest[n] & ~Bins::in_batch;
      const auto entry =
          which == bins.rest[n]
              ? bins.entries[which].entry
              : decltype(bins.entries->entry){call.batch.keys[which], call.batch.values[which]};
      call.report(which, call.route.write({entry.key, entry.value, call.batch.action}, call.stop));
    }
  }
};

/// Has the bins of one bulk call, and makes its body.
template <class Structure>
class HashFill {
  using Step = FillStep<Structure>;
  using Bins = typename Step::Bins;

 public:
  struct Body : Step {
    using Step::bins;

    const Capabilities& device;

    void operator()(std::size_t first, std::size_t last) const { this->call(first, last); }
    std::size_t run_writes(std::size_t first, std::size_t last) const {
      return this->call.run_writes(first, last);
    }

    void launch(Stream& stream, std::size_t first, std::size_t last) const {
      stream.fill_async(bins.counts, {}, (bins.size + 1) * sizeof *bins.counts);
      stream.for_each_async(first, last, DealEntries<Structure>{*this});
      using Place = PlaceEntries<Structure>;
      stream.launch_async<typename Place::Chains>(
          {bins.size, device.is_gpu ? Place::max_threads : device.wave_size}, Place{*this});
      const std::size_t lanes = std::size_t{device.compute_units} * (device.is_gpu ? 1536 : 32);
      stream.for_each_async(lanes, InsertTheRest<Structure>{*this, lanes});
    }
  };

  /// A block holds a bin in its own memory.
  static constexpr bool suits = sizeof(typename Step::Slot) <= 32;

  /// It has no bins if they would not pay, or if the device has no room for them.
  HashFill(const HeapHandle& heap, std::size_t entries) : device_{heap.device().capabilities()} {
    const std::size_t fewest = device_.is_gpu ? 1 << 20 : 4 * Bins::mean;
    if (entries < fewest || entries > 1 << 30 || heap.sharing() == Sharing::live) return;
    bins_.size = std::uint32_t((entries - 1) / Bins::mean + 1);
    const std::size_t counts = aligned_up(sizeof *bins_.entries * Bins::room * bins_.size, 32);
    const std::size_t rest = counts + sizeof *bins_.counts * (bins_.size + 1);
    memory_ = heap.exchange_workspace({});
    if (const std::size_t bytes = rest + sizeof *bins_.rest * entries; memory_.bytes() < bytes) {
      memory_ = {};
      try {
        memory_ = Buffer{*Access::runtime(heap.device()), MemoryKind::device, bytes};
      } catch (const OutOfMemory&) {
        return;
      }
    }
    bins_.entries = memory_.data<typename Step::Slot>();
    bins_.counts = reinterpret_cast<typename Bins::Count*>(memory_.data() + counts);
    bins_.rest = reinterpret_cast<std::uint32_t*>(memory_.data() + rest);
  }

  /// Once the kernels have ended.
  void leave_to(const HeapHandle& heap) { heap.exchange_workspace(std::move(memory_)); }

  explicit operator bool() const { return memory_.bytes() != 0; }

  Body operator()(const MapBulkBody<Structure, true>& call) const {
    return {{call, bins_}, device_};
  }

 private:
  const Capabilities& device_;
  Buffer memory_;
  Bins bins_{};
};

}  // namespace tandem::detail
