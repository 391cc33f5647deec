#include "on_device.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <memory>
#include <thread>

namespace tandem::test {
namespace {

using testing::Each;

/// Repeats `step` on another thread while `work` runs, and gives how often.
template <class Step, class Work>
long beside(const Step& step, const Work& work) {
  long steps = 0;
  {
    const std::jthread other{[&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++steps) step();
    }};
    work();
  }
  return steps;
}

TEST(Threads, AtomicsOfEveryWidthAmongItems) {
  struct Words {
    std::atomic<unsigned char> narrow = 0;
    unsigned char plain = 0;
    std::atomic<short> half = 0;
    std::atomic<unsigned> bits = 0;
    std::atomic<long> tickets = 0;
    std::atomic<double> sum = 0;
  } words;
  std::vector<int> holders(1000);
  parallel_for(
      0, 1000,
      [&](int i) {
        ++words.narrow, words.half -= 3, words.bits |= 1U << i % 20, words.sum += 0.5;
        ++holders[words.tickets++];
        if (i == 0) words.plain = 9;
      },
      On::gpu);
  EXPECT_TRUE(ran_on_device());
  EXPECT_THAT(holders, Each(1));
  EXPECT_TRUE(words.narrow == 1000 % 256 && words.plain == 9 && words.half == -3000 &&
              words.bits == 0xfffff && words.sum == 500);
}

TEST(Threads, NeighbouringBytesAndSharedCountsLoseNothing) {
  constexpr int count = 20'000;
  std::vector<unsigned char> bytes(2 * count);
  const auto total = std::make_unique<std::atomic<long>>(0);
  const long steps = beside(
      [&] {
        for (int i = 0; i < count; ++i) ++bytes[2 * i + 1];
        ++*total;
      },
      [&] {
        for (int round = 0; round < 30; ++round) {
          parallel_for(0, count, [&](int i) { ++bytes[2 * i], total->fetch_add(1); }, On::gpu);
          ASSERT_TRUE(ran_on_device());
        }
      });
  EXPECT_EQ(*total, 30 * count + steps);
  for (int i = 0; i < count; ++i)
    ASSERT_TRUE(bytes[2 * i] == 30 && bytes[2 * i + 1] == steps % 256) << i;
}

// The lock's value is the same at both ends of a launch, however often the thread has held it.
TEST(Threads, ALockThatAThreadTookMeanwhileRepeatsTheLaunch) {
  struct Guarded {
    std::atomic<int> lock = 0;
    long count = 0;

    void add() {
      while (lock.exchange(1, std::memory_order_acquire) != 0) std::this_thread::yield();
      ++count;
      lock.store(0, std::memory_order_release);
    }
  };
  const auto guarded = std::make_unique<Guarded>();
  std::size_t gpu_items = 0;
  const long steps = beside(
      [&] {
        guarded->add();
        std::this_thread::sleep_for(std::chrono::microseconds{scramble(unsigned(clock())) % 3000});
      },
      [&] {
        for (int round = 0; round < 300; ++round) {
          parallel_for(0, 50, [&](int) { guarded->add(); }, On::gpu);
          gpu_items += last_loop().gpu_items;
        }
      });
  EXPECT_EQ(guarded->count, 300 * 50 + steps);
  EXPECT_GT(gpu_items, 0U);
}

TEST(Threads, AStoreThatRacesASendIsInTheNext) {
  std::vector<long> words(1 << 15);
  unsigned next = 0;
  for (int round = 0; round < 40; ++round) {
    beside([&] { ++words[scramble(++next) % words.size()]; },
           [] { parallel_for(0, 1, [](int) {}, On::gpu); });
    expect_same(int(words.size()), [&](int i) { return words[i]; });
  }
}

TEST(Threads, SeveralRunLoopsAtOnce) {
  std::vector<std::vector<int>> rows(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(rows.size());
    for (std::vector<int>& row : rows) {
      threads.emplace_back([&row] {
        for (int round = 0; round < 20; ++round) {
          row.resize(row.size() + 100, round);
          parallel_for_each(row, [](int& cell) { ++cell; }, round % 4 == 0 ? On::both : On::gpu);
        }
        EXPECT_TRUE(ran_on_device());
      });
    }
  }
  EXPECT_THAT(rows, Each(Each(20)));
}

}  // namespace
}  // namespace tandem::test
