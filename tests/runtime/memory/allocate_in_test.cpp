// Plain new and delete, inside and outside a scope.

#include <tandem/tandem.hpp>

#include "support/devices.hpp"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <map>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace {

using namespace tandem;

MEMORY_TEST(PlainNew, EveryFormUsesTheHeapAndEveryDeleteFindsIt) {
  constexpr std::align_val_t wide{512};
  constexpr std::size_t bytes = 24;
  Heap heap{device, options};
  for (const bool is_scoped : {true, false}) {
    std::vector<void*> blocks(12);
    {
      const AllocateIn outer{heap};
      std::optional<AllocateIn> inner;
      if (!is_scoped) inner.emplace(nullptr);
      blocks = {operator new(bytes),
                operator new(bytes),
                operator new(bytes, std::nothrow),
                operator new[](0),
                operator new[](bytes),
                operator new[](bytes, std::nothrow),
                operator new(bytes, wide),
                operator new(bytes, wide),
                operator new(bytes, wide, std::nothrow),
                operator new[](bytes, wide),
                operator new[](bytes, wide),
                operator new[](bytes, wide, std::nothrow)};
    }
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      EXPECT_EQ(heap.contains(blocks[i]), is_scoped) << i;
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(blocks[i]) % (i == 3 ? 1 : i < 6 ? 16 : 512), 0U);
    }
    operator delete(blocks[0]);
    operator delete(blocks[2], std::nothrow);
    operator delete[](blocks[3]);
    operator delete[](blocks[5], std::nothrow);
    operator delete(blocks[6], wide);
    operator delete(blocks[8], wide, std::nothrow);
    operator delete[](blocks[9], wide);
    operator delete[](blocks[11], wide, std::nothrow);
#if defined(__cpp_sized_deallocation)
    operator delete(blocks[1], bytes);
    operator delete[](blocks[4], bytes);
    operator delete(blocks[7], bytes, wide);
    operator delete[](blocks[10], bytes, wide);
#else
    for (const int i : {1, 4, 7, 10}) operator delete(blocks[i]);
#endif
    EXPECT_EQ(heap.statistics().allocated, 0U);
  }
}

DEVICE_TEST(PlainNew, ScopesNestAndBelongToTheirThread) {
  Heap first{device};
  Heap second{device};
  std::unique_ptr<int> made[4];
  {
    const AllocateIn outer{first};
    {
      const AllocateIn inner{second};
      made[0] = std::make_unique<int>();
    }
    made[1] = std::make_unique<int>();
    std::jthread{[&] { made[2] = std::make_unique<int>(); }}.join();
  }
  made[3] = std::make_unique<int>();
  EXPECT_TRUE(second.contains(made[0].get()));
  EXPECT_TRUE(first.contains(made[1].get()));
  for (const int i : {2, 3}) EXPECT_FALSE(first.contains(made[i].get()));
}

DEVICE_TEST(PlainNew, ThreadsBuildAndDeleteEachOthersBlocks) {
  Heap heap{device};
  std::vector<std::map<int, std::string>> maps(4);
  for (int round = 0; round < 3; ++round) {
    std::vector<std::jthread> threads(maps.size());
    for (std::size_t t = 0; t < maps.size(); ++t) {
      threads[t] = std::jthread{[&, &map = maps[(t + round) % maps.size()]] {
        map.clear();
        const AllocateIn scope{heap};
        for (int i = 0; i < 2000; ++i) map[i] = std::string(40, 'x');
      }};
    }
  }
  for (const auto& map : maps) EXPECT_TRUE(heap.contains(map.at(7).data()));
  maps.clear();
  EXPECT_EQ(heap.statistics().allocated, 0U);
}

// ThreadSanitizer cannot see the synchronisation inside a prebuilt oneTBB.
#if !defined(__SANITIZE_THREAD__)
DEVICE_TEST(PlainNew, TasksEnterScopesOfTheirOwn) {
  Heap heaps[] = {Heap{device}, Heap{device}};
  std::vector<std::vector<int>> rows(500);
  tbb::parallel_for(std::size_t{0}, rows.size(), [&](std::size_t i) {
    const AllocateIn scope{heaps[i % 2]};
    tbb::parallel_for(0, 4, [](int) {});  // The thread may run other rows while it waits here.
    rows[i].resize(i + 1);
  });
  for (std::size_t i = 0; i < rows.size(); ++i) EXPECT_TRUE(heaps[i % 2].contains(rows[i].data()));
}
#endif

MEMORY_TEST(PlainNew, ABlockOutlivesItsHeap) {
  std::unique_ptr<std::string> text;
  {
    Heap heap{device, options};
    {
      const AllocateIn scope{heap};
      text = std::make_unique<std::string>(100, 'x');
    }
    heap.lend(writable).end();
  }
  text->append("y");
  EXPECT_EQ(*text, std::string(100, 'x') + 'y');
}

DEVICE_TEST(PlainNew, UnderAPhasedLeaseDeleteWaitsAndNewIsRefused) {
  Heap heap{device, {.sharing = Sharing::phased, .capacity = 1 << 20}};
  const auto make = [&](std::size_t bytes) {
    const AllocateIn scope{heap};
    std::vector<char> made(bytes);
    [[maybe_unused]] const char* const volatile used = made.data();  // Or clang omits the `new`.
    return made;
  };
  EXPECT_ERROR(std::bad_alloc, "capacity", make(2 << 20));
  std::vector<char> block = make(64);
  {
    const Lease lease = heap.lend(read_only);
    EXPECT_ERROR(std::bad_alloc, "while it is lent", make(1));
    block = std::vector<char>{};
    EXPECT_EQ(heap.statistics().allocated, 64U);
  }
  EXPECT_EQ(heap.statistics().allocated, 0U);
}

TEST(PlainNewDeathTest, ASecondDeleteIsNamed) {
  Heap heap{Device::open("host")};
  const auto delete_twice = [&] {
    const AllocateIn scope{heap};
    void* volatile block = operator new(8);
    operator delete(block);
    operator delete(block);  // NOLINT(clang-analyzer-cplusplus.NewDelete)
  };
  EXPECT_DEATH(delete_twice(), "second free");
}

struct AskAndCount {
  CallbackView<int(int)> ask;
  ArrayView<int> counts;
  TANDEM_KERNEL void operator()(std::size_t i) const {
    counts.atomic(0).fetch_add(ask(int(i)).value);
  }
  TANDEM_KERNEL void operator()(const Packet&) const { (*this)(1); }
};

struct IndexOf {
  TANDEM_KERNEL int operator()(std::size_t i) const { return int(i); }
};

struct SumOf {
  TANDEM_KERNEL int operator()(int a, int b) const { return a + b; }
};

#if !defined(__SANITIZE_THREAD__)
/// Takes every way into the library that allocates.
void tour_the_library(const Device& device) {
  static_cast<void>(Device::open("host:discrete"));
  static_cast<void>(link_costs(device));
  Array<int> counts{device, 100};
  Scratch<int> scratch{device, std::span<const int>{counts}};
  scratch.read(std::span{counts});
  const Callback<int(int)> ask{device, [](int i) { return i; }};
  const Log log{device, [](std::string_view) {}};
  log.view()("a line that is too long for a string's own buffer: {}", 1);
  const AskAndCount kernel{ask.view(), counts.view()};
  const Signal done{device, 2};
  const GpuQueue on_gpu{device, kernel};
  const CpuQueue on_cpu{device, [](const Packet&) {}};
  on_gpu.submit({.completion = done.handle()});
  on_cpu.submit({.completion = done.handle()});
  done.wait(Condition::equal, 0);
  on_gpu.wait();
  Stream stream{device};
  stream.for_each_async(3, kernel);
  stream.for_each_async(3, kernel);
  static_cast<void>(stream.done());
  stream.wait();
  parallel_reduce(device, 100, 0, IndexOf{}, SumOf{});
  EXPECT_THROW(Scratch<char>(device, ~std::size_t{0}), OutOfMemory);

  for (const Sharing sharing : {Sharing::phased, Sharing::live, Sharing::transparent}) {
    Heap heap{device, {.sharing = sharing, .track_writes = true}};
    heap.reserve(1 << 20);
    heap.destroy(heap.make_array<char>(100'000));
    heap.lend(writable, stream).end();
    heap.wait();
    HashMap<int, int> map{heap};
    for (int i = 0; i < 100; ++i) map.insert(i, i);
    map.insert(counts.view(), counts.view(), On::gpu);
    reclaim(heap);
    static_cast<void>(heap.statistics());
    heap.release_mirror();
  }
}

DEVICE_TEST(PlainNew, TheLibrarysOwnIsNeverCaptured) {
  Heap heap{device, Sharing::phased};
  Lease lease = heap.lend(read_only);  // So that any capture throws.
  const AllocateIn scope{heap};
  tour_the_library(device);
  lease.end();
  EXPECT_EQ(heap.statistics().used, 0U);
}
#endif

}  // namespace
