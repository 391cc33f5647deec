// What memory costs: freed space, small heaps, a busy device's frees, and alignment.

#include <tandem/array.hpp>
#include <tandem/detail/access.hpp>
#include <tandem/heap_view.hpp>

#include "backends/discovery.hpp"
#include "device/runtime.hpp"
#include "gate.hpp"
#include "memory/reservation.hpp"
#include "platform/pages.hpp"
#include "support/devices.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <random>
#include <thread>
#include <vector>

namespace {

using namespace tandem;
using testing_support::Gate;

constexpr std::size_t mib = std::size_t{1} << 20;

std::size_t resident_bytes(const void* first, std::size_t bytes) {
  const std::size_t page = detail::page_bytes();
  std::vector<unsigned char> pages(bytes / page);
  const std::uintptr_t start = detail::round_up(reinterpret_cast<std::uintptr_t>(first), page);
  EXPECT_EQ(mincore(reinterpret_cast<void*>(start), (pages.size() - 1) * page, pages.data()), 0);
  return page * std::ranges::count_if(pages, [](unsigned char state) { return (state & 1) != 0; });
}

/// Two words with a large freed run between them.
struct Islands {
  static constexpr std::size_t gap = 96 * mib;

  explicit Islands(Heap& heap)
      : low{heap.make<std::uint64_t>(1U)},
        freed{static_cast<char*>(heap.allocate(gap))},
        high{heap.make_array<std::uint64_t>(4096).data()} {
    heap.deallocate(freed, gap);
  }

  /// Adds `low` to `high` on the device.
  Placement add(Heap& heap) const {
    const Lease lease = heap.lend(writable);
    const View view = lease.view();
    const std::uint64_t* from = low;
    const std::uint64_t* to = high;
    heap.device().for_each(1, [=] TANDEM_KERNEL(std::size_t) { view.edit(to) += view[from]; });
    return lease.placement();
  }

  std::uint64_t* low;
  char* freed;
  std::uint64_t* high;
};

bool maps_sparsely(const Device& device) {
  return detail::Access::runtime(device)->backend().maps_at_any_time();
}

DEVICE_TEST(FreedSpace, IsNeitherSentNorMirroredNorCounted) {
  if (!maps_sparsely(device)) GTEST_SKIP() << "this device mirrors up to the last live byte";
  for (const bool tracks : {false, true}) {
    Heap heap{device,
              {.sharing = Sharing::phased,
               .placement = Placement::mirror,
               .device_budget = 8 * mib,
               .track_writes = tracks}};
    const Islands islands{heap};
    islands.add(heap);
    heap.deallocate(heap.allocate(Islands::gap), Islands::gap);  // Marked, and then freed.
    heap.edit(islands.low) = 5;
    islands.add(heap);
    EXPECT_EQ(*islands.high, 6U);
    EXPECT_LT(heap.statistics().sent, mib);
    EXPECT_LE(heap.statistics().mirror, 4 * mib);
  }
}

DEVICE_TEST(FreedSpace, LeavesAMirrorThatOnceHeldIt) {
  if (!maps_sparsely(device)) GTEST_SKIP() << "this device's mirrors do not shrink";
  Heap heap{device,
            {.sharing = Sharing::phased, .placement = Placement::mirror, .track_writes = true}};
  const Islands islands{heap};
  void* large = heap.allocate(Islands::gap);
  islands.add(heap);
  EXPECT_GE(heap.statistics().mirror, Islands::gap);
  heap.deallocate(large, Islands::gap);
  islands.add(heap);
  EXPECT_LE(heap.statistics().mirror, 4 * mib);
  EXPECT_EQ(*islands.high, 2U);
}

DEVICE_TEST(FreedSpace, IsStillThereForKernelsToAllocate) {
  Heap heap{device, {.sharing = Sharing::phased, .placement = Placement::mirror}};
  const Islands islands{heap};
  Array<std::uint64_t*> made{device, 1};
  {
    const Lease lease = heap.lend(writable);
    const HeapView view{heap, lease};
    const auto out = made.view();
    device.for_each(1, [=] TANDEM_KERNEL(std::size_t) {
      const Result<void*> block = view.allocate(64 * mib);
      if (!block) return;
      out[0] = static_cast<std::uint64_t*>(block.value) + 6 * mib;
      view.edit(out[0]) = 9;
    });
  }
  ASSERT_NE(made[0], nullptr);
  EXPECT_EQ(*made[0], 9U);
}

TEST(FreedSpace, AtTheEndIsLeftOutOfAMirrorThatCannotBeSparse) {
  const Device card = detail::open_host({.discrete = true, .maps_at_any_time = false});
  Heap heap{card, {.sharing = Sharing::phased, .device_budget = 8 * mib}};
  const Islands islands{heap};
  EXPECT_EQ(islands.add(heap), Placement::fine);
  heap.deallocate(islands.high, 8);
  for (const Permission permission : {read_only, writable}) {
    EXPECT_EQ(heap.lend(permission).placement(), Placement::mirror);
  }
  EXPECT_LT(heap.statistics().mirror, mib);
}

DEVICE_TEST(FreedSpace, GoesBackToTheSystemAndCanBeUsedAgain) {
  if (!device.capabilities().grows_in_place) GTEST_SKIP() << "a heap is allocated whole here";
  Heap heap{device, Sharing::live};
  const Islands islands{heap};
  for (char round = 1; round <= 2; ++round) {
    char* block = static_cast<char*>(heap.allocate(Islands::gap));
    std::memset(block, round, Islands::gap);
    // The copy spans several pinned pieces.
    Scratch<char> copy{device, Islands::gap};
    copy.write({block, Islands::gap});
    char last = 0;
    copy.read({&last, 1}, Islands::gap - 1);
    EXPECT_EQ(last, round);
    heap.deallocate(block, Islands::gap);
    static_cast<void>(device.free_memory());
    EXPECT_LT(resident_bytes(block, Islands::gap), Islands::gap / 2);
  }
  islands.add(heap);
  EXPECT_EQ(*islands.high, 1U);
}

DEVICE_TEST(FreedSpace, ServesThreadsThatComeLater) {
  Heap heap{device};
  constexpr std::size_t count = 20'000;
  for (int round = 0; round < 12; ++round) {
    std::jthread{[&] {
      std::vector<void*> blocks(count);
      for (void*& block : blocks) block = heap.allocate(32);
      for (std::size_t i = 0; i < count; ++i) {
        if (i % 100 != 0) heap.deallocate(blocks[i], 32);
      }
    }}.join();
  }
  EXPECT_LT(heap.statistics().used, 2 * count * 32);
  EXPECT_EQ(heap.statistics().allocated, 12 * count / 100 * 32);
}

DEVICE_TEST(SmallHeap, TakesLittleMemory) {
  if (!device.capabilities().grows_in_place) GTEST_SKIP() << "a heap is allocated whole here";
  Heap heap{device};
  EXPECT_LE(resident_bytes(heap.make<int>(1), 4 * mib), mib / 16);
}

TEST(SmallHeap, ManyLeaveMostOfTheAddressSpace) {
  std::size_t sum = 0;
  std::size_t limited_sum = 0;
  constexpr std::size_t limit = std::size_t{64} << 30;
  for (std::size_t nth = 1; nth <= 65'536; ++nth) sum += detail::address_share(nth, 0);
  for (std::size_t nth = 1; nth <= 1000; ++nth) limited_sum += detail::address_share(nth, limit);
  EXPECT_LT(sum, std::size_t{64} << 40);
  EXPECT_LT(limited_sum, limit);
}

/// Keeps some kernel running at every moment: the next starts before the last is let go.
class Relay {
 public:
  explicit Relay(const Device& device) : streams_{Stream{device}, Stream{device}} {
    for (int i = 0; i < most_legs; ++i) gates_.emplace_back(device);
    hand_on();
  }

  void hand_on() {
    streams_[leg_ % 2].for_each_async(1, gates_.at(leg_).view());
    if (leg_++ == 0) return;
    gates_[leg_ - 2].open();
    streams_[leg_ % 2].wait();
  }

 private:
  static constexpr int most_legs = 48;

  Stream streams_[2];
  std::deque<Gate> gates_;
  int leg_ = 0;
};

DEVICE_TEST(BusyDevice, UsesAFreedBlockAgainButNotUnderItsKernel) {
  detail::DeferredFrees& frees = detail::Access::runtime(device)->frees();
  Relay relay{device};
  for (int round = 0; round < 20; ++round) {
    const void* freed = Array<char>{device, 4 * mib}.data();
    Array<char> next{device, 4 * mib};
    EXPECT_NE(next.data(), freed);
    EXPECT_EQ(next[5], 0);
    next[5] = 1;
    relay.hand_on();
    EXPECT_LE(frees.backlog(), 12 * mib);
  }
}

DEVICE_TEST(BusyDevice, IsDrainedForWhatCannotBeUsedAgain) {
  if (!device.capabilities().grows_in_place) GTEST_SKIP() << "a heap is allocated whole here";
  detail::DeferredFrees& frees = detail::Access::runtime(device)->frees();
  Array<int> never{device, 1};
  const auto words = never.view();
  const auto brief = [=] TANDEM_KERNEL(std::size_t) {
    const std::uint64_t start = detail::ticks();
    for (std::uint32_t looks = 0;
         detail::ticks() - start < 5000 * detail::usual_ticks_per_microsecond;) {
      detail::pause(++looks + words[0]);
    }
  };
  const std::jthread neighbour{[&](const std::stop_token& stop) {
    Stream streams[] = {Stream{device}, Stream{device}, Stream{device}};
    for (unsigned i = 0; !stop.stop_requested(); ++i) {
      streams[i % 3].wait();
      streams[i % 3].for_each_async(1, brief);
    }
  }};
  for (int round = 0; round < 60; ++round) {
    Heap{device}.reserve(8 * mib);
    EXPECT_LT(frees.backlog(), 240 * mib);
  }
}

struct alignas(65536) WideTile {
  char byte;
};

void expect_aligned_on_device(const Device& device, const WideTile* tile, const View* through) {
  Array<std::uintptr_t> address{device, 1};
  const auto out = address.view();
  const View view = through != nullptr ? *through : View{};
  device.for_each(1, [=] TANDEM_KERNEL(std::size_t) {
    out[0] = reinterpret_cast<std::uintptr_t>(&view[tile]);
  });
  EXPECT_EQ(address[0] % alignof(WideTile), 0U);
}

DEVICE_TEST(Alignment, IsKeptInArraysScratchAndMirrors) {
  std::deque<Array<WideTile>> arrays;
  std::deque<Scratch<WideTile>> scratch;
  Heap heap{device, {.sharing = Sharing::phased, .placement = Placement::mirror}};
  static_cast<void>(heap.allocate(4 * mib));
  heap.lend(read_only).end();  // This mirror has room for a tile, but not its alignment.
  for (int i = 0; i < 4; ++i) {
    expect_aligned_on_device(device, arrays.emplace_back(device, 1).data(), nullptr);
    expect_aligned_on_device(device, scratch.emplace_back(device, 1).data(), nullptr);
    const WideTile* in_heap = heap.make<WideTile>();
    const std::vector<WideTile> adopted(1);
    Region region{device,
                  std::as_bytes(std::span{adopted}),
                  {.sharing = Sharing::phased, .placement = Placement::mirror}};
    for (const auto& [owner, tile] : {std::pair<Region*, const WideTile*>{&heap, in_heap},
                                      std::pair{&region, adopted.data()}}) {
      const Lease lease = owner->lend(read_only);
      const View view = lease.view();
      expect_aligned_on_device(device, tile, &view);
    }
  }
}

DEVICE_TEST(Alignment, ThatAMirrorLacksIsRefusedToAKernel) {
  Heap heap{device, {.sharing = Sharing::phased, .placement = Placement::mirror}};
  const Lease lease = heap.lend(writable, mib);
  const HeapView view{heap, lease};
  const auto allocate = [=]
      TANDEM_KERNEL(std::size_t) { static_cast<void>(view.allocate(8, 65536)); };
  EXPECT_ERROR(UsageError, "aligned to 64 KiB", device.for_each(1, allocate));
}

}  // namespace
