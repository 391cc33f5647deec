#include "memory/allocator.hpp"

#include <tandem/detail/platform/thread_number.hpp>
#include <tandem/error.hpp>

#include "platform/pages.hpp"

#include <algorithm>
#include <bit>
#include <memory>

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
      : shard{owner},
        size_class{index},
        block_bytes{class_bytes[index]},
        taken((blocks() + 63) / 64) {}

  std::size_t blocks() const { return slab_bytes / block_bytes; }
  std::vector<Slab*>& list() const { return shard.with_room[size_class]; }

  /// Whether a live block starts at `start`.
  bool holds(std::size_t start) const {
    const auto within = static_cast<std::uint32_t>(start - offset);
    const std::size_t block = within / block_bytes;
    return within % block_bytes == 0 && block < blocks() &&
           (taken[block / 64] >> block % 64 & 1) != 0;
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

  Shard& shard;
  std::size_t size_class;
  std::uint32_t block_bytes;
  std::size_t offset = 0;

  // Guarded by the shard's mutex.
  std::vector<std::uint64_t> taken;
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

void* Allocator::allocate(std::size_t bytes, std::size_t alignment) {
  const std::size_t size_class = class_of(bytes, alignment);
  const auto attempt = [&] {
    return size_class < class_count ? allocate_small(size_class) : allocate_large(bytes, alignment);
  };
  if (void* block = attempt()) return block;
  release_empty_slabs();
  return attempt();
}

std::size_t Allocator::deallocate(const void* pointer) {
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(range_.begin());
  if (offset >= used()) return 0;
  // Acquire: pairs with the store in `allocate_in`.
  if (Slab* slab = slab_at(offset).load(std::memory_order_acquire)) {
    return deallocate_small(*slab, offset);
  }
  const std::size_t bytes = extents_.give_back(offset);
  large_bytes_.fetch_sub(bytes, std::memory_order_relaxed);
  return bytes;
}

std::size_t Allocator::size_of(const void* pointer) {
  const std::size_t offset =
      reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(range_.begin());
  if (offset >= used()) return 0;
  Slab* const slab = slab_at(offset).load(std::memory_order_acquire);
  if (slab == nullptr) return extents_.size_of(offset);
  const std::lock_guard lock{slab->shard.mutex};
  return slab->holds(offset) ? slab->block_bytes : 0;
}

std::size_t Allocator::allocated() {
  std::size_t bytes = large_bytes_.load(std::memory_order_relaxed);
  for (Shard& shard : shards_) {
    const std::lock_guard lock{shard.mutex};
    bytes += shard.allocated;
  }
  return bytes;
}

void* Allocator::allocate_small(std::size_t size_class) {
  if (void* block = allocate_in(shards_[thread_number() % shards_.size()], size_class, true)) {
    return block;
  }
  for (Shard& other : shards_) {
    if (void* block = allocate_in(other, size_class, false)) return block;
  }
  // No whole slab fits, but a smaller gap may.
  return allocate_large(class_bytes[size_class], std::bit_floor(class_bytes[size_class]));
}

void* Allocator::allocate_in(Shard& shard, std::size_t size_class, bool may_add_slab) {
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
  while (~slab.taken[slab.first_open_word] == 0) ++slab.first_open_word;
  std::uint64_t& word = slab.taken[slab.first_open_word];
  const std::size_t block = slab.first_open_word * 64 + std::countr_one(word);
  word |= word + 1;
  if (++slab.live == slab.blocks()) slab.delist();
  shard.allocated += slab.block_bytes;
  return range_.begin() + slab.offset + block * slab.block_bytes;
}

void* Allocator::allocate_large(std::size_t bytes, std::size_t alignment) {
  bytes = std::max<std::size_t>(bytes, 1);
  const std::optional<std::size_t> offset = extents_.take(bytes, alignment);
  if (!offset) return nullptr;
  large_bytes_.fetch_add(round_up(bytes, Extents::granule), std::memory_order_relaxed);
  return range_.begin() + *offset;
}

std::size_t Allocator::deallocate_small(Slab& slab, std::size_t offset) {
  const std::uint32_t bytes = slab.block_bytes;
  const auto within = static_cast<std::uint32_t>(offset - slab.offset);
  const std::size_t block = within / bytes;
  const std::uint64_t bit = std::uint64_t{1} << block % 64;
  const std::lock_guard lock{slab.shard.mutex};
  if (!slab.holds(offset)) return 0;
  slab.taken[block / 64] &= ~bit;
  slab.first_open_word = std::min(slab.first_open_word, block / 64);
  slab.shard.allocated -= bytes;
  if (slab.live-- == slab.blocks()) slab.enlist();
  // The last one stays, or a block that comes and goes would take a slab with it each time.
  if (slab.live == 0 && slab.list().size() > 1) release(slab);
  return bytes;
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
