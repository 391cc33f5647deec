// Loops in a target that was not given to tandem_offload, under the library's own compiler.

#include <tandem/loops.hpp>

#include <gmock/gmock.h>

#include <functional>
#include <numeric>
#include <vector>

namespace {

TEST(PlainLoops, RunOnTbbAndSayWhy) {
  using Indices = tbb::blocked_range<std::size_t>;
  std::vector<std::size_t> values(1000);
  const Indices all{0, values.size()};
  tandem::parallel_for(all.begin(), all.end(), [&](std::size_t i) { values[i] = i; });
  tandem::parallel_for(
      all,
      [&](const Indices& part) {
        for (std::size_t i = part.begin(); i < part.end(); ++i) ++values[i];
      },
      tbb::simple_partitioner{}, tandem::On::both);
  tandem::parallel_for_each(values, [](std::size_t& value) { value *= 2; });
  const auto add = [&](const Indices& part, std::size_t sum) {
    return std::accumulate(values.data() + part.begin(), values.data() + part.end(), sum);
  };
  EXPECT_EQ(tandem::parallel_reduce(all, std::size_t{0}, add, std::plus{}, tandem::On::gpu),
            1000U * 1001);
  EXPECT_EQ(tandem::last_loop().cpu_items, 1000U);
  EXPECT_THAT(tandem::last_loop().why, testing::HasSubstr("tandem_offload"));
}

}  // namespace
