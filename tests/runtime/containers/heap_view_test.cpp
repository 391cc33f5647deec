// Allocation and reclamation from inside kernels.

#include <tandem/array.hpp>
#include <tandem/heap_view.hpp>

#include "runtime/containers/support.hpp"

#include <algorithm>
#include <set>

namespace {

using namespace tandem;
using namespace container_tests;

struct Parcel {
  Word number;
  Word padding[7];
};

struct MakeParcel {
  HeapView heap;
  ArrayView<Result<Parcel*>> made;
  TANDEM_KERNEL void operator()(std::size_t i) const { made[i] = heap.make(Parcel{i, {}}); }
};

struct DropParcel {
  HeapView heap;
  ArrayView<Result<Parcel*>> made;
  TANDEM_KERNEL void operator()(std::size_t i) const {
    made[i].status = i % 2 == 0 ? heap.free(made[i].value) : heap.retire(made[i].value);
  }
};

MEMORY_TEST(HeapView, EitherSideFreesWhatTheOtherAllocated) {
  constexpr std::size_t count = 1000;
  Heap heap{device, checking(options)};
  container_tests::reserve_if_sanitized(heap);
  Array<Result<Parcel*>> made{device, count};
  {
    const Lease lease = heap.lend(writable, 1 << 20);
    device.for_each(count, MakeParcel{{heap, lease}, made.view()});
  }
  EXPECT_EQ(heap.statistics().allocated, count * sizeof(Parcel));
  for (std::size_t i = 0; i < count; ++i) {
    ASSERT_EQ(made[i].status, Status::ok);
    ASSERT_EQ(made[i].value->number, i);
    heap.destroy(made[i].value);
  }
  for (Result<Parcel*>& parcel : made) parcel.value = heap.make<Parcel>();
  {
    const Lease lease = heap.lend(writable);
    device.for_each(count, DropParcel{{heap, lease}, made.view()});
  }
  reclaim(heap);
  EXPECT_EQ(heap.statistics().allocated, 0U);
}

WAVE_TEST(HeapView, AFullHeapGivesAStatusAndStaysUsable) {
  for (MemoryOptions options : {live_options, mirror_options}) {
    options.capacity = 16 << 10;
    Heap heap{device, options};
    container_tests::reserve_if_sanitized(heap);
    const std::size_t fits = heap.statistics().capacity / sizeof(Parcel);
    Array<Result<Parcel*>> made{device, fits + 100};
    const Lease lease = heap.lend(writable, options.capacity);
    for (int round = 0; round < 2; ++round) {
      device.for_each(made.size(), MakeParcel{{heap, lease}, made.view()});
      std::set<Parcel*> blocks;
      for (const Result<Parcel*>& parcel : made) {
        EXPECT_EQ(parcel.status, parcel.value != nullptr ? Status::ok : Status::out_of_memory);
        if (parcel) blocks.insert(parcel.value);
      }
      EXPECT_EQ(blocks.size(), fits);
      device.for_each(made.size(), DropParcel{{heap, lease}, made.view()});
    }
  }
}

DEVICE_TEST(HeapView, MisuseNamesItsCause) {
  Heap heap{device, Sharing::phased};
  Heap other{device, Sharing::phased};
  Array<Result<Parcel*>> made{device, 2};
  made[1].value = heap.make<Parcel>();
  heap.destroy(made[1].value);
  EXPECT_ERROR(UsageError, "only under a lease", HeapView{heap});
  {
    const Lease lease = heap.lend(writable);
    EXPECT_ERROR(UsageError, "another heap", HeapView{other, lease});
    EXPECT_THROW(static_cast<void>(HeapView(heap, lease).allocate(8)), UsageError);
    EXPECT_ERROR(UsageError, "cannot retire",
                 device.for_each(2, DropParcel{{heap, lease}, made.view()}));
    EXPECT_EQ(made[1].status, Status::failed);
    made[0] = made[1];
    EXPECT_ERROR(UsageError, "cannot free",
                 device.for_each(1, DropParcel{{heap, lease}, made.view()}));
  }
  const Lease lease = heap.lend(read_only);
  EXPECT_ERROR(Error, "read-only", device.for_each(1, MakeParcel{{heap, lease}, made.view()}));
}

/// Holds a pin from when it sets flag 0 until the CPU sets flag 1, and then stays
/// running until flag 2.
struct HoldPin {
  HeapView heap;
  ArrayView<std::uint32_t> flags;

  TANDEM_KERNEL void operator()(std::size_t) const {
    heap.pinned([&] {
      flags.atomic(0).store(1);
      flags.atomic(1).wait(0);
    });
    flags.atomic(0).store(2);
    flags.atomic(2).wait(0);
  }
};

DEVICE_TEST(HeapView, AWavesPinHoldsBlocksBackButARunningKernelDoesNot) {
  Heap heap{device, Sharing::live};
  const HeapView view{heap};
  Array<std::uint32_t> array{device, 3};
  const auto flags = array.view();
  Stream stream{device};
  stream.for_each_async(1, HoldPin{view, flags});
  ASSERT_EQ(flags.atomic(0).wait(0), Status::ok);
  view.retire(heap.make<Parcel>());
  reclaim(heap);
  EXPECT_EQ(heap.statistics().allocated, sizeof(Parcel));

  flags.atomic(1).store(1);
  ASSERT_EQ(flags.atomic(0).wait(1), Status::ok);
  reclaim(heap);
  EXPECT_EQ(heap.statistics().allocated, 0U);
  EXPECT_FALSE(stream.done());
  flags.atomic(2).store(1);
  stream.wait();
}

/// Retires a block from within `depth` pins.
void nest_pins(Heap& heap, int depth) {
  HeapView{heap}.pinned([&] {
    if (depth > 1) return nest_pins(heap, depth - 1);
    HeapView{heap}.retire(heap.make<Parcel>());
    reclaim(heap);
    EXPECT_EQ(heap.statistics().allocated, sizeof(Parcel));
  });
}

DEVICE_TEST(HeapView, PinsNestDeeperThanThereAreSlots) {
  Heap heap{device, Sharing::live};
  for (const int depth : {1, 100}) {
    nest_pins(heap, depth);
    reclaim(heap);
    EXPECT_EQ(heap.statistics().allocated, 0U);
  }
}

/// Each lane takes a pin of its own, which is more than one wave tries slots for.
struct PinApart {
  ArrayView<std::uint32_t> pinned;
  detail::HeapLink link;

  TANDEM_KERNEL void operator()(const Block& block) const {
    const Wave alone{std::uint64_t{1} << block.wave().lane()};
    const detail::Pin pin{link, alone};
    pinned[block.thread()] = pin.protects() ? 1 : 0;
    block.sync();
  }
};

WAVE_TEST(HeapView, AWaveThatFindsNoSlotAsksTheCpu) {
  Heap heap{device, Sharing::live};
  Array<std::uint32_t> pinned{device, 32};
  device.launch({1, 32}, PinApart{pinned.view(), detail::HeapHandle{heap}.without_lease().link()});
  EXPECT_EQ(std::count(pinned.begin(), pinned.end(), 1), 32);
  HeapView{heap}.retire(heap.make<Parcel>());
  reclaim(heap);
  EXPECT_EQ(heap.statistics().allocated, 0U);
}

}  // namespace
