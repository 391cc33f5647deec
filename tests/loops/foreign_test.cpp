// Atomics that items share with code which the plugin has not compiled.

#include "loops/atomic_merge.hpp"
#include "on_device.hpp"
#include "prebuilt_library.hpp"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <atomic>
#include <memory>

namespace tandem::test {
namespace {

TEST(ForeignCode, ALockThatALibraryTookDuringALaunchLosesNoUpdate) {
  Guarded guarded;
  const auto add = [&] { parallel_for(0, contenders, [&](int) { guarded.add(); }, On::gpu); };
  add();
  EXPECT_TRUE(ran_on_device());
  add_after_each_copy(&guarded);
  add();
  const long by_library = add_after_each_copy(nullptr);
  EXPECT_GT(by_library, 0);
  EXPECT_EQ(guarded.count, 2 * contenders + by_library);
}

// Such a launch sends no records of the heap's atomics, and the pages are scanned before the gate
// shuts. So only the watch can see a write that falls between the two.
TEST(ForeignCode, AnAtomicWriteAfterTheScanDisturbsALaunchThatTookTheHeapForQuiet) {
  const auto in_heap = std::make_unique<std::atomic<int>>(0);
  std::atomic<int> on_stack = 0;
  const auto disturbs = [](volatile std::atomic<int>* word, bool is_heap_quiet) {
    const detail::loops::AtomicWatch watch;
    ++*word;
    return !are_undisturbed({}, watch, is_heap_quiet);
  };
  EXPECT_TRUE(disturbs(in_heap.get(), true));
  EXPECT_FALSE(disturbs(in_heap.get(), false));
  EXPECT_FALSE(disturbs(&on_stack, true));
}

TEST(ForeignCode, MemoryThatProcessesShareTakesOnlyLoadsAndBlindAdditionsFromTheDevice) {
  void* const page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  auto& count = *new (page) std::atomic<int>{0};
  parallel_for(0, 100, [&](int) { ++count; }, On::gpu);
  EXPECT_TRUE(ran_on_device());
  expect_same(100, [&](int) { return count.load(); });
  on_device(100, [&](int) { return ++count; });
  EXPECT_THAT(last_loop().why, testing::HasSubstr("processes share"));
  EXPECT_EQ(count, 200);
  munmap(page, 4096);
}

}  // namespace
}  // namespace tandem::test
