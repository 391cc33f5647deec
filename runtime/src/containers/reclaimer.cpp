#include "containers/reclaimer.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace tandem::detail {
namespace {

/// Sealing looks at every slot, so it is worth doing only for this many blocks.
constexpr std::size_t blocks_per_batch = 256;

constexpr std::size_t nodes_per_tray = 64;
constexpr std::size_t most_spares = 2 * blocks_per_batch;

/// Larger nodes are too much memory to keep waiting.
constexpr std::size_t largest_gathered_node = 1024;

/// Enough for every wave that can be running, with room for divergence and nesting.
std::size_t wave_slots_for(const Capabilities& device) {
  const std::size_t waves = device.compute_units * device.threads_per_unit / device.wave_size;
  return std::bit_ceil(std::max<std::size_t>(waves + waves / 2, 16));
}

}  // namespace

Reclaimer::Reclaimer(RegionState& heap)
    : heap_{heap},
      claims_{heap.device(), wave_slots_for(heap.device().capabilities())},
      published_{heap.device(), claims_.size()} {}

PinSlots Reclaimer::wave_slots() {
  return {claims_.data(), published_.data(), std::uint32_t(claims_.size() - 1)};
}

std::uint64_t Reclaimer::pin() {
  constexpr unsigned tries = 8;
  for (unsigned i = 0; i < tries; ++i) {
    const std::size_t slot = (caller_number() + i * 17) % thread_slots_.size();
    std::uint32_t* const word = &thread_slots_[slot].count;
    std::uint32_t count = load<Scope::device>(word, Order::relaxed);
    if (count % 2 == 0 && compare_exchange<Scope::device>(word, count, count + 1, Order::seq_cst)) {
#if !defined(__x86_64__)                     // There the exchange is a full fence already.
      fence<Scope::system>(Order::seq_cst);  // Pairs with the one in `seal`.
#endif
      return slot;
    }
  }
  const std::lock_guard lock{mutex_};
  tickets_.insert(next_ticket_);
  return next_ticket_++;
}

void Reclaimer::unpin(std::uint64_t ticket) {
  if (ticket >= thread_slots_.size()) {
    const std::lock_guard lock{mutex_};
    tickets_.erase(ticket);
    return;
  }
  std::uint32_t* const word = &thread_slots_[ticket].count;
  const std::uint32_t count = load<Scope::device>(word, Order::relaxed) + 1;
  store<Scope::device>(word, count, Order::release);  // Pairs with the loads below.
  if (count % 32 != 0 || !urgent_.load(std::memory_order_relaxed)) return;
  if (std::unique_lock lock{mutex_, std::try_to_lock}; lock) free_unread(std::move(lock), true);
}

void Reclaimer::retire(std::span<void* const> blocks, bool large) {
  std::unique_lock lock{mutex_};
  for (void* block : blocks) {
    if (block != nullptr) open_.push_back({block, 0});
  }
  if (large) urgent_.store(true, std::memory_order_relaxed);
  free_unread(std::move(lock), urgent_.load(std::memory_order_relaxed));
}

void Reclaimer::retire_nodes(std::span<void* const> nodes, std::size_t bytes) {
  if (bytes > largest_gathered_node) return retire(nodes, bytes > 8 * largest_gathered_node);
  Tray& tray = own_tray();
  {
    const std::lock_guard own{tray.mutex};
    for (void* node : nodes) {
      if (node != nullptr) tray.retired.push_back({node, bytes});
    }
    if (tray.retired.size() < nodes_per_tray) return;
  }
  std::unique_lock lock{mutex_};
  {
    const std::lock_guard own{tray.mutex};
    open_.insert(open_.end(), tray.retired.begin(), tray.retired.end());
    tray.retired.clear();
  }
  free_unread(std::move(lock), urgent_.load(std::memory_order_relaxed), &tray);
}

void* Reclaimer::take_spare(std::size_t bytes, std::size_t alignment) {
  Tray& tray = own_tray();
  const std::lock_guard own{tray.mutex};
  if (tray.spares.empty()) return nullptr;
  const Retired spare = tray.spares.back();
  if (spare.node_bytes != bytes || reinterpret_cast<std::uintptr_t>(spare.block) % alignment != 0) {
    return nullptr;
  }
  tray.spares.pop_back();
  return spare.block;
}

bool Reclaimer::collect() {
  const std::lock_guard lock{mutex_};
  const std::lock_guard others_have_finished{freeing_};
  Batch unread;
  for (Tray& tray : trays_) {
    const std::lock_guard own{tray.mutex};
    open_.insert(open_.end(), tray.retired.begin(), tray.retired.end());
    unread.insert(unread.end(), tray.spares.begin(), tray.spares.end());
    tray.retired.clear();
    tray.spares.clear();
  }
  take_unread(unread, true);
  for (const Retired& retired : unread) heap_.free_in_any_turn(retired.block, true);
  return !unread.empty();
}

void Reclaimer::free_unread(std::unique_lock<std::mutex> lock, bool everything, Tray* for_spares) {
  Batch unread;
  take_unread(unread, everything);
  if (unread.empty()) return;
  const std::shared_lock freeing{freeing_};
  lock.unlock();
  if (for_spares != nullptr) {
    const std::lock_guard own{for_spares->mutex};
    std::erase_if(unread, [&spares = for_spares->spares](const Retired& retired) {
      const bool is_kept = retired.node_bytes != 0 && spares.size() < most_spares;
      if (is_kept) spares.push_back(retired);
      return is_kept;
    });
  }
  for (const Retired& retired : unread) heap_.free_in_any_turn(retired.block, true);
}

void Reclaimer::take_unread(Batch& unread, bool everything) {
  while (sealed_is_unread()) {
    unread.insert(unread.end(), sealed_.begin(), sealed_.end());
    sealed_.clear();
    if (open_.empty()) urgent_.store(false, std::memory_order_relaxed);
    if (open_.size() < (everything ? 1 : blocks_per_batch)) break;
    seal();
  }
}

void Reclaimer::seal() {
  sealed_.swap(open_);
  sealed_ticket_ = next_ticket_;
  // Pairs with the fence of each pin: one that is missed here will see the blocks unlinked.
  fence<Scope::system>(Order::seq_cst);
  const auto note = [&](const std::uint32_t& slot) {
    const std::uint32_t count = load<Scope::system>(&slot, Order::acquire);
    if (count % 2 != 0) readers_.push_back({&slot, count});
  };
  for (const ThreadSlot& slot : thread_slots_) note(slot.count);
  for (const std::uint32_t& slot : published_) note(slot);
}

bool Reclaimer::sealed_is_unread() {
  for (; !readers_.empty(); readers_.pop_back()) {
    const Reader& reader = readers_.back();
    if (load<Scope::system>(reader.slot, Order::acquire) == reader.count) return false;
  }
  return tickets_.empty() || *tickets_.begin() >= sealed_ticket_;
}

}  // namespace tandem::detail
