#include "memory/allocator.hpp"

#include <tandem/detail/platform/thread_number.hpp>
#include <tandem/error.hpp>

#include "platform/pages.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

namespace tandem::detail {
namespace {

constexpr std::size_t slab_bytes = std::size_t{16} << 10;

// Four to each doubling, so that past 64 bytes under a fifth of a block is wasted.
constexpr std::array<std::uint16_t, Allocator::class_count> class_bytes{
    8,   16,  32,  48,  64,  80,  96,  112,  128,  160,  192,  224, 256,
    320, 384, 448, 512, 640, 768, 896, 1024, 1280, 1536, 1792, 2048};

/// `class_count` for a large block. Slabs are aligned to their size, so a block is aligned to
/// whatever divides its class.
std::size_t class_of(std::size_t bytes, std::size_t alignment) {
  const auto* size = std::lower_bound(class_bytes.begin(), class_bytes.end(), bytes);
  while (size != class_bytes.end() && (*size & (alignment - 1)) != 0) ++size;
  return size - class_bytes.begin();
}

}  // namespace

struct Allocator::Slab {
  Slab(Shard& owner, std::size_t index)
      : shard{&owner},
        size_class{index},
        block_bytes{class_bytes[index]},
        words((blocks() + 63) / 64) {}

  std::size_t blocks() const { return slab_bytes / block_bytes; }
  std::vector<Slab*>& list() const { return owner().with_room[size_class]; }
  Shard& owner() const { return *shard.load(std::memory_order_relaxed); }

  std::size_t block_at(std::size_t start) const {
    return std::uint32_t(start - offset) / block_bytes;
  }
  static std::uint64_t bit_of(std::size_t block) { return std::uint64_t{1} << block % 64; }

  /// Whether a live block starts at `start`.
  bool holds(std::size_t start) const {
    const std::size_t block = block_at(start);
    return offset + block * block_bytes == start && block < blocks() &&
           (words[block / 64].taken & ~words[block / 64].held & bit_of(block)) != 0;
  }

  void enlist() {
    place = list().size();
    list().push_back(this);
  }

  void delist() {
    list()[place] = list().back();
    list()[place]->place = place;
    list().pop_back();
  }

  std::atomic<Shard*> shard;  ///< Changes only under both shards' mutexes, which order it.
  std::size_t size_class;
  std::uint32_t block_bytes;
  std::size_t offset = 0;

  /// A bit for each of 64 blocks. Only taken ones are held or lasting, and none is both.
  struct Word {
    std::uint64_t taken = 0;
    std::uint64_t held = 0;
    std::uint64_t lasting = 0;
  };

  // Guarded by the shard's mutex.
  std::vector<Word> words;
  std::size_t first_open_word = 0;
  std::size_t live = 0;
  std::size_t place = 0;  ///< In `list()`, while it has room.
};

Allocator::Allocator(HostRange& range)
    : range_{range},
      extents_{range},
      table_bytes_{round_up((range.capacity() / slab_bytes + 2) * sizeof(Slab*), page_bytes())},
      table_{reinterpret_cast<Slab**>(reserve_pages(table_bytes_))} {
  if (table_ == nullptr) throw OutOfMemory{"cannot reserve addresses for a heap's records"};
  commit_pages(reinterpret_cast<std::byte*>(table_), table_bytes_, false);
}

Allocator::~Allocator() {
  for (std::size_t window = 0; window <= used() / slab_bytes + 1; ++window) delete table_[window];
  release_pages(static_cast<void*>(table_), table_bytes_);
}

void* Allocator::allocate(std::size_t bytes, std::size_t alignment, bool is_lasting) {
  const std::size_t size_class = class_of(bytes, alignment);
  const auto attempt = [&] {
    return size_class < class_count ? allocate_small(size_class, is_lasting)
                                    : allocate_large(bytes, alignment, is_lasting);
  };
  if (void* block = attempt()) return block;
  release_empty_slabs();
  return attempt();
}

std::size_t Allocator::size_for(std::size_t bytes, std::size_t alignment) {
  const std::size_t size_class = class_of(bytes, alignment);
  return size_class < class_count ? class_bytes[size_class] : round_up(bytes, Extents::granule);
}

std::size_t Allocator::offset_of(const void* pointer) const {
  return reinterpret_cast<std::uintptr_t>(pointer) -
         reinterpret_cast<std::uintptr_t>(range_.begin());
}

// The loads of a slab acquire: they pair with the store in `allocate_in`.
Allocator::Freed Allocator::deallocate(const void* pointer, bool holds) {
  const std::size_t offset = offset_of(pointer);
  if (offset >= used()) return {};
  if (Slab* slab = slab_at(offset).load(std::memory_order_acquire)) {
    const auto lock = lock_owner(*slab);
    if (!slab->holds(offset)) return {};
    const std::size_t block = slab->block_at(offset);
    Slab::Word& word = slab->words[block / 64];
    const Freed freed{slab->block_bytes, (word.lasting & Slab::bit_of(block)) != 0};
    word.lasting &= ~Slab::bit_of(block);
    word.held |= Slab::bit_of(block);
    if (!holds) free_small(*slab, block);
    return freed;
  }
  const std::size_t bytes = extents_.size_of(offset);
  std::unique_lock lock{large_mutex_};
  if (bytes == 0 || !held_large_.insert(offset).second) return {};
  const Freed freed{bytes, lasting_large_.erase(offset) != 0};
  lock.unlock();
  if (!holds) free_large(offset);
  return freed;
}

void Allocator::release(const void* pointer) {
  const std::size_t offset = offset_of(pointer);
  Slab* const slab = slab_at(offset).load(std::memory_order_acquire);
  if (slab == nullptr) return free_large(offset);
  const auto lock = lock_owner(*slab);
  free_small(*slab, slab->block_at(offset));
}

void Allocator::revive(const void* pointer) {
  const std::size_t offset = offset_of(pointer);
  if (Slab* slab = slab_at(offset).load(std::memory_order_acquire)) {
    const auto lock = lock_owner(*slab);
    slab->words[slab->block_at(offset) / 64].held &= ~Slab::bit_of(slab->block_at(offset));
  } else {
    const std::lock_guard lock{large_mutex_};
    held_large_.erase(offset);
  }
}

void Allocator::free_small(Slab& slab, std::size_t block) {
  slab.words[block / 64].taken &= ~Slab::bit_of(block);
  slab.words[block / 64].held &= ~Slab::bit_of(block);
  slab.first_open_word = std::min(slab.first_open_word, block / 64);
  note_vacancies(slab, 1);
}

void Allocator::free_large(std::size_t offset) {
  {
    const std::lock_guard lock{large_mutex_};
    held_large_.erase(offset);
  }
  large_bytes_.fetch_sub(extents_.give_back(offset), std::memory_order_relaxed);
}

std::size_t Allocator::size_of(const void* pointer) {
  const std::size_t offset = offset_of(pointer);
  if (offset >= used()) return 0;
  if (Slab* slab = slab_at(offset).load(std::memory_order_acquire)) {
    const auto lock = lock_owner(*slab);
    return slab->holds(offset) ? slab->block_bytes : 0;
  }
  const std::size_t bytes = extents_.size_of(offset);
  const std::lock_guard lock{large_mutex_};
  return held_large_.contains(offset) ? 0 : bytes;
}

// Other threads may be freeing lasting blocks, so those and held ones are left to them.
void Allocator::keep_only_lasting() {
  extents_.freeze(std::nullopt);
  for (Shard& shard : shards_) shard.mutex.lock();
  std::unique_lock large{large_mutex_};
  for (const std::size_t offset : extents_.offsets()) {
    if (Slab* slab = slab_at(offset).load(std::memory_order_relaxed)) {
      std::size_t blocks = 0;
      for (Slab::Word& word : slab->words) {
        blocks += std::popcount(word.taken & ~(word.lasting | word.held));
        word.taken = word.lasting | word.held;
      }
      if (blocks != 0) note_vacancies(*slab, blocks);
    } else if (!lasting_large_.contains(offset) && !held_large_.contains(offset)) {
      large_bytes_.fetch_sub(extents_.give_back(offset), std::memory_order_relaxed);
    }
  }
  large.unlock();
  for (Shard& shard : shards_) shard.mutex.unlock();
  release_empty_slabs();
  extents_.release_every_gap();
  extents_.thaw();
}

void Allocator::lock() {
  for (Shard& shard : shards_) shard.mutex.lock();
  large_mutex_.lock();
  extents_.lock();
}

void Allocator::unlock() {
  extents_.unlock();
  large_mutex_.unlock();
  for (Shard& shard : shards_) shard.mutex.unlock();
}

std::size_t Allocator::allocated() {
  std::size_t bytes = large_bytes_.load(std::memory_order_relaxed);
  for (Shard& shard : shards_) {
    const std::lock_guard lock{shard.mutex};
    bytes += shard.allocated;
  }
  return bytes;
}

void* Allocator::allocate_small(std::size_t size_class, bool is_lasting) {
  Shard& own = shards_[thread_number() % shards_.size()];
  if (void* block = allocate_in(own, size_class, is_lasting, false)) return block;
  before_growing();
  take_over_slab(own, size_class);
  if (void* block = allocate_in(own, size_class, is_lasting, true)) return block;
  for (Shard& other : shards_) {
    if (void* block = allocate_in(other, size_class, is_lasting, false)) return block;
  }
  // No whole slab fits, but a smaller gap may.
  const std::size_t bytes = class_bytes[size_class];
  return allocate_large(bytes, std::bit_floor(bytes), is_lasting);
}

void* Allocator::allocate_in(Shard& shard, std::size_t size_class, bool is_lasting,
                             bool may_add_slab) {
  const std::lock_guard lock{shard.mutex};
  if (shard.with_room[size_class].empty()) {
    if (!may_add_slab) return nullptr;
    auto added = std::make_unique<Slab>(shard, size_class);
    const std::optional<std::size_t> offset = extents_.take(slab_bytes, slab_bytes);
    if (!offset) return nullptr;
    added->offset = *offset;
    added->enlist();
    slab_at(*offset).store(added.release(), std::memory_order_release);
  }
  Slab& slab = *shard.with_room[size_class].back();
  while (~slab.words[slab.first_open_word].taken == 0) ++slab.first_open_word;
  Slab::Word& word = slab.words[slab.first_open_word];
  const std::size_t block = slab.first_open_word * 64 + std::countr_one(word.taken);
  word.taken |= Slab::bit_of(block);
  if (is_lasting) word.lasting |= Slab::bit_of(block);
  if (++slab.live == slab.blocks()) slab.delist();
  shard.allocated += slab.block_bytes;
  return range_.begin() + slab.offset + block * slab.block_bytes;
}

// What threads have left behind would otherwise serve only their own shards.
void Allocator::take_over_slab(Shard& shard, std::size_t size_class) {
  std::atomic<std::uint32_t>& surplus = surplus_[size_class];
  for (std::uint32_t left = surplus.load(std::memory_order_relaxed); left != 0; left &= left - 1) {
    Shard& other = shards_[std::countr_zero(left)];
    if (&other == &shard) continue;
    const std::scoped_lock lock{shard.mutex, other.mutex};
    if (other.with_room[size_class].size() < 2) {
      surplus.fetch_and(~(1U << std::countr_zero(left)), std::memory_order_relaxed);
      continue;
    }
    Slab& slab = *other.with_room[size_class].end()[-2];
    shard.with_room[size_class].reserve(1);
    slab.delist();
    slab.shard.store(&shard, std::memory_order_relaxed);
    slab.enlist();
    other.allocated -= slab.live * slab.block_bytes;
    shard.allocated += slab.live * slab.block_bytes;
    return;
  }
}

std::unique_lock<tbb::spin_mutex> Allocator::lock_owner(const Slab& slab) {
  for (;;) {
    Shard& owner = slab.owner();
    std::unique_lock lock{owner.mutex};
    if (&slab.owner() == &owner) return lock;
  }
}

void* Allocator::allocate_large(std::size_t bytes, std::size_t alignment, bool is_lasting) {
  before_growing();
  bytes = std::max<std::size_t>(bytes, 1);
  const std::optional<std::size_t> offset = extents_.take(bytes, alignment);
  if (!offset) return nullptr;
  for (std::size_t most = most_alignment(); most < alignment;) {
    most_alignment_.compare_exchange_weak(most, alignment, std::memory_order_relaxed);
  }
  large_bytes_.fetch_add(round_up(bytes, Extents::granule), std::memory_order_relaxed);
  if (is_lasting) {
    const std::lock_guard lock{large_mutex_};
    lasting_large_.insert(*offset);
  }
  return range_.begin() + *offset;
}

void Allocator::note_vacancies(Slab& slab, std::size_t blocks) {
  slab.owner().allocated -= blocks * slab.block_bytes;
  if (std::exchange(slab.live, slab.live - blocks) == slab.blocks()) {
    slab.enlist();
    const std::uint32_t shard_bit = 1U << (&slab.owner() - shards_.data());
    std::atomic<std::uint32_t>& surplus = surplus_[slab.size_class];
    if (slab.list().size() > 1 && (surplus.load(std::memory_order_relaxed) & shard_bit) == 0) {
      surplus.fetch_or(shard_bit, std::memory_order_relaxed);
    }
  }
  // The last one stays, or a block that comes and goes would take a slab with it each time.
  if (slab.live == 0 && slab.list().size() > 1) release(slab);
}

void Allocator::release(Slab& slab) {
  slab.delist();
  slab_at(slab.offset).store(nullptr, std::memory_order_relaxed);
  extents_.give_back(slab.offset);
  delete &slab;
}

void Allocator::release_empty_slabs() {
  for (Shard& shard : shards_) {
    const std::lock_guard lock{shard.mutex};
    for (std::vector<Slab*>& slabs : shard.with_room) {
      for (std::size_t i = slabs.size(); i-- > 0;) {
        if (slabs[i]->live == 0) release(*slabs[i]);
      }
    }
  }
}

std::atomic_ref<Allocator::Slab*> Allocator::slab_at(std::size_t offset) const {
  const std::size_t skew = reinterpret_cast<std::uintptr_t>(range_.begin()) % slab_bytes;
  return std::atomic_ref<Slab*>{table_[(offset + skew) / slab_bytes]};
}

}  // namespace tandem::detail
