#include "platform/writer_stop.hpp"
#include "platform/pages.hpp"

#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <thread>

namespace tandem::detail {
namespace {

// After each swap the writer takes a fault, which races with the next stop. Two threads that keep
// waking make the scheduler interrupt both.
TEST(WriterStop, HoldsAThreadWhosePageIsBeingMapped) {
  constexpr std::size_t bytes = huge_page_bytes;
  std::byte* const window = reserve_pages(3 * bytes);
  const std::array sides{window + bytes, window + 2 * bytes};
  const auto word = [](std::byte* page) { return reinterpret_cast<volatile std::uint64_t*>(page); };
  for (std::byte* side : sides) {
    commit_shared_pages(side, bytes);
    make_huge(side, bytes);
  }
  map_again(sides[0], window, bytes);
  unsigned slips = 0;
  {
    const auto wake = [](const std::stop_token& stop) {
      prctl(PR_SET_TIMERSLACK, 1);
      while (!stop.stop_requested()) usleep(15);
    };
    const std::array wakers{std::jthread{wake}, std::jthread{wake}};
    const std::jthread writer{[&](const std::stop_token& stop) {
      while (!stop.stop_requested()) *word(window) = *word(window) + 1;
    }};
    for (unsigned round = 0; round < 30'000; ++round) {
      std::byte* const hidden = sides[round % 2];
      const WriterStop stop{{{window, bytes}}};
      const std::uint64_t held = *word(hidden);
      *word(sides[1 - round % 2]) = held;
      map_again(sides[1 - round % 2], window, bytes);
      slips += *word(hidden) != held;
    }
  }
  release_pages(window, 3 * bytes);
  EXPECT_EQ(slips, 0U);
}

}  // namespace
}  // namespace tandem::detail
