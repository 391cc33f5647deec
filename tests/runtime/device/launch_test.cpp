#include <tandem/array.hpp>
#include <tandem/device.hpp>

#include "support/devices.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace {

using namespace tandem;

WAVE_TEST(Launch, VisitsEachIndexOnce) {
  for (const std::size_t count : {0, 1, 63, 257, 100'003}) {
    Array<int> visits{device, count + 1};
    const auto out = visits.view();
    device.for_each(count, [=] TANDEM_KERNEL(std::size_t i) { ++out[i]; });
    EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), std::ptrdiff_t(count));
    EXPECT_EQ(visits[count], 0);
  }
}

TEST(Launch, BlocksTakeEachPartOnceAndNeighboursTakeDistantOnes) {
  for (std::uint32_t count = 1; count < 60'000; count += 1 + count / 100) {
    std::vector<int> takers(count);
    for (std::uint32_t block = 0; block < count; ++block) {
      ++takers.at(detail::part_for_block(block, count));
    }
    ASSERT_EQ(std::ranges::count(takers, 1), count);
  }
  EXPECT_GE(detail::part_for_block(1, 4096) - detail::part_for_block(0, 4096), 16U);
}

struct Append {
  ArrayView<std::uint64_t> numbers;
  unsigned digit;
  TANDEM_KERNEL void operator()(std::size_t i) const { numbers[i] = numbers[i] * 10 + digit; }
};

DEVICE_TEST(Launch, AStreamKeepsItsOrder) {
  Scratch<std::uint64_t> numbers{device, 1000};
  Array<std::uint64_t> result{device, 1000};
  Stream stream{device};
  for (unsigned digit = 1; digit <= 9; ++digit) {
    stream.for_each_async(numbers.size(), Append{numbers.view(), digit});
  }
  stream.copy_async(result.data(), numbers.data(), 1000 * sizeof(std::uint64_t));
  stream.wait();
  EXPECT_TRUE(stream.done());
  EXPECT_EQ(std::count(result.begin(), result.end(), 123'456'789), 1000);
}

DEVICE_TEST(Launch, ReturnsBeforeTheKernelEnds) {
  Array<int> flags{device, 2};
  const auto view = flags.view();
  Stream stream{device};
  stream.for_each_async(1, [=] TANDEM_KERNEL(std::size_t) {
    view[1] = view.atomic(0).wait(0) == Status::ok ? 1 : -1;
  });
  EXPECT_FALSE(stream.done());
  view.atomic(0).store(1);
  stream.wait();
  EXPECT_EQ(flags[1], 1);
}

struct Row {
  int values[96];
};

WAVE_TEST(Block, SharesMemoryAcrossABarrier) {
  Array<int> reversed{device, 3 * 96};
  const auto out = reversed.view();
  device.launch<Row>({3, 96}, [=] TANDEM_KERNEL(const Block& block, Row& row) {
    row.values[block.thread()] = int(block.grid_thread());
    block.sync();
    out[block.grid_thread()] = row.values[95 - block.thread()];
  });
  for (int i = 0; i < 3 * 96; ++i) ASSERT_EQ(reversed[i], i / 96 * 96 + 95 - i % 96);
}

WAVE_TEST(Block, TheHostReportsABarrierThatOnlySomeReach) {
  if (device.capabilities().is_gpu) GTEST_SKIP() << "on a GPU this is undefined";
  const auto guarded = [] TANDEM_KERNEL(const Block& block) {
    if (block.thread() < 50) block.sync();
  };
  EXPECT_ERROR(KernelError, "only 50 of 64 threads", device.launch({1, 64}, guarded));

  const auto two_barriers = [] TANDEM_KERNEL(const Block& block) {
    if (block.thread() % 2 == 0) block.sync();
    if (block.thread() % 2 == 1) block.sync();
  };
  EXPECT_ERROR(KernelError, "only 32 of 64 threads", device.launch({1, 64}, two_barriers));
  device.launch({1, 50}, guarded);
}

WAVE_TEST(Wave, LanesVoteAndShuffle) {
  constexpr unsigned threads = 100;
  Array<std::uint64_t> next{device, threads};
  Array<std::uint64_t> votes{device, threads};
  const auto next_out = next.view();
  const auto votes_out = votes.view();
  device.launch({1, threads}, [=] TANDEM_KERNEL(const Block& block) {
    const Wave wave = block.wave();
    const std::uint64_t wide = std::uint64_t{block.thread()} << 40;
    next_out[block.thread()] = wave.shuffle(wide, (wave.lane() + 1) % wave.size()) >> 40;
    votes_out[block.thread()] = wave.ballot(block.thread() % 3 == 0);
  });
  const unsigned size = device.capabilities().wave_size;
  for (unsigned t = 0; t < threads; ++t) {
    const unsigned first = t / size * size;
    const unsigned lanes = std::min(size, threads - first);
    std::uint64_t expected = 0;
    for (unsigned l = 0; l < lanes; ++l) expected |= std::uint64_t{(first + l) % 3 == 0} << l;
    ASSERT_EQ(next[t], first + (t - first + 1) % lanes);
    ASSERT_EQ(votes[t], expected);
  }
}

WAVE_TEST(Wave, PartsOfOneWaveVoteApart) {
  Array<int> right{device, 64};
  const auto out = right.view();
  device.launch({1, 64}, [=] TANDEM_KERNEL(const Block& block) {
    const Wave whole = block.wave();
    const Wave four{whole.lanes() & std::uint64_t{15} << whole.lane() / 4 * 4};
    out[block.thread()] = four.ballot(true) == four.lanes() && four.all(true);
  });
  EXPECT_EQ(std::count(right.begin(), right.end(), 1), 64);
}

struct Huge {
  char bytes[1 << 20];
};

DEVICE_TEST(Launch, AnImpossibleOneNamesTheLimit) {
  const auto nothing = [] TANDEM_KERNEL(const Block&) {};
  EXPECT_ERROR(KernelError, "limit is 1024", device.launch({1, 2048}, nothing));
  EXPECT_ERROR(KernelError, "no threads", device.launch({1, 0}, nothing));
  const auto greedy = [] TANDEM_KERNEL(const Block&, Huge&) {};
  EXPECT_ERROR(KernelError, "block-shared memory", device.launch<Huge>({1, 32}, greedy));
  device.launch({0, 32}, nothing);
}

DEVICE_TEST(Arrays, StartZeroedAndCopyBothWays) {
  std::vector<int> values(700'000);  // Large enough for huge pages.
  std::iota(values.begin(), values.end(), 1);
  const Array<int> input{device, values};
  Scratch<int> doubled{device, values.size()};
  EXPECT_EQ(doubled.read(), std::vector<int>(values.size()));

  const auto in = input.view();
  const auto out = doubled.view();
  device.for_each(values.size(), [=] TANDEM_KERNEL(std::size_t i) { out[i] = 2 * in[i]; });
  doubled.write(std::vector{7}, 5);
  for (int& value : values) value *= 2;
  values[5] = 7;
  EXPECT_EQ(doubled.read(), values);
  EXPECT_THROW(doubled.write(values, 1), UsageError);
}

DEVICE_TEST(Arrays, TooLargeIsRefused) {
  EXPECT_ERROR(OutOfMemory, "on the device", Scratch<char>{device, std::size_t{1} << 50});
  EXPECT_ERROR(OutOfMemory, "host memory", Array<char>{device, std::size_t{1} << 50});
  EXPECT_THROW((Array<double>{device, ~std::size_t{0} / 4}), OutOfMemory);
  EXPECT_EQ((Scratch<int>{device, 4}.read()), std::vector<int>(4));
}

}  // namespace
