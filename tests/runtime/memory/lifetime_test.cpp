// What a heap takes before a kernel needs it, what it keeps once it has ended, and forks.

#include <tandem/tandem.hpp>

#include "platform/pages.hpp"
#include "support/devices.hpp"
#include "words.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <deque>
#include <filesystem>
#include <fstream>
#include <memory>
#include <thread>
#include <vector>

namespace lifetime_testing {
namespace {

using namespace tandem;
using namespace testing_support;

bool is_resident(const void* byte) {
  unsigned char state = 0;
  const std::uintptr_t page =
      detail::round_down(reinterpret_cast<std::uintptr_t>(byte), detail::page_bytes());
  return mincore(reinterpret_cast<void*>(page), 1, &state) == 0 && (state & 1) != 0;
}

bool maps_lazily(const Device& device) {
  return mirrors(device) && transparent_mechanisms(device)[2].why_absent.empty();
}

DEVICE_TEST(DeviceMemory, IsTakenOnlyForKernelsAndLittleForASmallHeap) {
  if (!maps_lazily(device)) GTEST_SKIP() << "no mirror waits for its first use here";
  Heap heap{device};
  Word* word = heap.make<Word>();
  Scratch<Word> scratch{device, std::span<const Word>{word, 1}};
  scratch.read({word, 1});
  EXPECT_EQ(heap.statistics().mirror, 0U);
  device.for_each(1, Increment{word});
  EXPECT_EQ(heap.statistics().mirror, 2 * mebibyte);
  heap.release_mirror();
  EXPECT_EQ(heap.statistics().mirror, 0U);
  EXPECT_EQ(read_on_device(device, word), 1U);
}

MEMORY_TEST(EndedHeap, KeepsOnlyThePagesOfItsSurvivors) {
  if (options.placement == Placement::managed || !device.capabilities().grows_in_place) {
    GTEST_SKIP() << "a heap is allocated whole here";
  }
  std::unique_ptr<Word> small;
  std::vector<char> large;
  const char* made = nullptr;
  {
    Heap heap{device, options};
    made = &heap.make_array<char>(6 * mebibyte)[3 * mebibyte];
    const AllocateIn scope{heap};
    small = std::make_unique<Word>(1);
    large.assign(mebibyte, 'x');
    Stream stream{device};
    const Lease lease = heap.lend(writable, stream);
    stream.for_each_async(1, AddToWord{lease.view(), small.get()});
  }
  static_cast<void>(device.free_memory());
  EXPECT_EQ(*small, 2U);
  EXPECT_FALSE(is_resident(made));
  const char* const volatile middle = &large[mebibyte / 2];
  EXPECT_EQ(*middle, 'x');
  large = std::vector<char>{};
  static_cast<void>(device.free_memory());
  EXPECT_FALSE(is_resident(middle));
  EXPECT_EQ(*small, 2U);
}

DEVICE_TEST(EndedHeap, KeepsNothingOfTheDevices) {
  if (!maps_lazily(device)) GTEST_SKIP() << "a mirror cannot be unmapped under objects here";
  std::vector<std::unique_ptr<Word>> survivors(9);
  const auto request = [&](std::unique_ptr<Word>& survivor) {
    Heap heap{device};
    HashMap<int, int> map{heap};
    const AllocateIn scope{heap};
    survivor = std::make_unique<Word>(1);
    device.for_each(1, Increment{survivor.get()});
  };
  request(survivors[0]);
  const std::size_t free = device.free_memory();
  for (auto& survivor : std::span{survivors}.subspan(1)) request(survivor);
  EXPECT_GE(device.free_memory() + 2 * mebibyte, free);
  for (const auto& survivor : survivors) EXPECT_EQ(*survivor, 2U);
}

MEMORY_TEST(EndedHeap, EitherWayOfFreeingServesEitherKindOfBlock) {
  Heap heap{device, options};
  std::unique_ptr<Word>{heap.make<Word>()}.reset();
  Word* made = nullptr;
  {
    const AllocateIn scope{heap};
    made = new Word;
  }
  heap.destroy(made);
  EXPECT_EQ(heap.statistics().allocated, 0U);
}

TEST(ControlGroup, SharedPagesCountAgainstItsLimit) {
  const std::filesystem::path folder =
      testing::TempDir() + "tandem-group-" + std::to_string(getpid());
  for (const auto& [file, usage] :
       {std::pair{"memory.max", "anon 100\nfile 700\nshmem 600\nshmem_thp 5\n"},
        {"memory.limit_in_bytes", "rss 1\nshmem 2\ntotal_rss 100\ntotal_shmem 600\n"}}) {
    std::filesystem::create_directory(folder);
    std::ofstream{folder / file} << 1000;
    std::ofstream{folder / "memory.stat"} << usage;
    EXPECT_EQ(detail::read_control_group(folder).left, 300U) << file;
    std::filesystem::remove_all(folder);
  }
}

/// Runs `in_child` in a forked child, once `in_parent` has run. True if that gave true.
template <class Parent, class Child>
bool holds_in_child(const Parent& in_parent, const Child& in_child) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return false;
  const pid_t child = fork();
  char byte = 0;
  if (child == 0) {
    alarm(60);
    _exit(read(ends[0], &byte, 1) == 1 && in_child() ? 0 : 1);
  }
  in_parent();
  int status = -1;
  if (write(ends[1], &byte, 1) == 1) waitpid(child, &status, 0);
  for (const int end : ends) close(end);
  return status == 0;
}

MEMORY_TEST(Fork, NeitherSideSeesTheOthersLaterWrites) {
  if (options.placement == Placement::managed && device.capabilities().is_gpu) {
    GTEST_SKIP() << "the driver owns this memory";
  }
  Heap heap{device, options};
  Array<Word> array{device, std::vector<Word>{1}};
  Word* word = &(heap.make_array<Word>(mebibyte).back() = 1);
  heap.lend(writable).end();
  std::span<Word> later;
  const auto in_parent = [&] {
    *word = array[0] = 2;
    later = heap.make_array<Word>(2 * mebibyte);
  };
  const auto in_child = [&] {
    std::ranges::fill(heap.make_array<Word>(2 * mebibyte), 3);
    return std::exchange(*word, 3) == 1 && std::exchange(array[0], 3) == 1;
  };
  EXPECT_TRUE(holds_in_child(in_parent, in_child));
  EXPECT_EQ(*word + array[0] + later.back(), 4U);
  heap.edit(word) = 4;
  EXPECT_EQ(read_mirror(heap, word), 4U);
}

// A sanitizer's own allocator is not safe to use in the child of a process with threads.
#if !defined(TANDEM_SANITIZED)
DEVICE_TEST(Fork, ShowsOneMomentThoughThreadsWriteAndAllocate) {
  Heap heap{device};
  const std::span<Word> words = heap.make_array<Word>(mebibyte);
  read_on_device(device, words.data());
  // A thread counts in the heap's first word, outside the heap, and in its last, in that order.
  std::atomic<Word> outside{0};
  const std::atomic_ref first{words.front()};
  const std::atomic_ref last{words.back()};
  const std::jthread writer{[&](const std::stop_token& stop) {
    while (!stop.stop_requested()) ++first, ++outside, ++last;
  }};
  const std::jthread allocator{[&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      heap.destroy(heap.make_array<char>(5000));
      heap.destroy(heap.make<Word>());
    }
  }};
  for (int round = 0; round < 20; ++round) {
    for (const Word seen = outside; outside == seen;) std::this_thread::yield();
    ASSERT_TRUE(holds_in_child([] {},
                               [&] {
                                 heap.destroy(heap.make_array<char>(5000));
                                 return first >= outside && outside >= last && first <= last + 1;
                               }));
  }
}
#endif

}  // namespace
}  // namespace lifetime_testing
