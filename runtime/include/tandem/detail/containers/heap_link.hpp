#pragma once

// How either side reaches a heap's allocator and its reclamation, both of which run on the CPU.

#include <tandem/detail/mailbox.hpp>
#include <tandem/detail/platform/thread_number.hpp>
#include <tandem/status.hpp>
#include <tandem/wave.hpp>

#include <cstddef>
#include <cstdint>

namespace tandem::detail {

class HeapService;

/// One request to a heap.
struct Errand {
  static constexpr unsigned most_blocks = 3;

  enum class Kind : std::uint8_t {
    none,
    allocate,  ///< `count` blocks, or none at all.
    free,
    retire,
    retire_after_lease,  ///< For blocks that kernels read without a pin while the heap is lent.
    pin,                 ///< For a wave that found no slot. The reply's first block is its ticket.
    unpin,
  };
  struct Blocks {
    void* at[most_blocks];
  };

  Kind kind = Kind::none;
  std::uint8_t count = 0;
  std::uint32_t alignment = 0;
  std::size_t bytes = 0;
  Blocks blocks{};  ///< Null ones are skipped. An allocation's reply lands here.
};

/// Where waves announce that they are reading. Both words of a slot count up, and are odd while it
/// is pinned.
struct PinSlots {
  std::uint32_t* claims = nullptr;     ///< In device memory: waves compete for these.
  std::uint32_t* published = nullptr;  ///< In host memory: only the slot's holder writes these.
  std::uint32_t mask = 0;
};

struct HeapLink {
  HeapService* service = nullptr;
  Channel channel;
  HandlerId handler = 0;
  PinSlots pins;
  bool mirrored = false;  ///< The CPU's writes need marks.
};

// For CPU threads.
Errand::Blocks perform(HeapService& service, const Errand& errand);
void mark_for_mirror(HeapService& service, const void* pointer, std::size_t bytes);
std::uint64_t pin_thread(HeapService& service);
void unpin_thread(HeapService& service, std::uint64_t ticket);

/// A number that differs between most waves, and between most CPU threads.
TANDEM_KERNEL inline std::uint32_t caller_number() {
#if !defined(TANDEM_DETAIL_GPU_CODE)
  if (!in_kernel()) return thread_number();
#endif
  return wave_number();
}

/// Collective. Unlike `detail::call` it does not regroup the lanes, so no other branch of the wave
/// runs in between, and its callers may hold locks.
TANDEM_KERNEL inline Status run_errand(const HeapLink& link, Wave wave, Errand& errand) {
#if !defined(TANDEM_DETAIL_GPU_CODE)
  if (!in_kernel()) {
    errand.blocks = perform(*link.service, errand);
    return Status::ok;
  }
#endif
  static_assert(words_in<Errand> * 64 <= Port::words);
  Tenure tenure{link.channel, wave};
  const bool sent = tenure.ready();
  if (sent) tenure.send(link.handler, errand);
  errand.blocks = {};
  return sent ? tenure.receive(errand.blocks) : Status::stopped;
}

/// Calls `body(wave)` once on each lane, with the lanes that are here and have the same `key`.
template <class Body>
[[gnu::always_inline]] TANDEM_KERNEL inline void with_peers(const void* key, const Body& body) {
  const Wave callers = Wave::active();
  for (std::uint64_t left = callers.lanes(); left != 0;) {
    const bool mine = callers.shuffle(key, first_lane(left)) == key;
    const std::uint64_t peers = callers.ballot(mine);
    if (mine) body(Wave{peers});
    left &= ~peers;
  }
}

}  // namespace tandem::detail
