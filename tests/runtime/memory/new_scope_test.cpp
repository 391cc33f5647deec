// AllocateIn scopes that end out of order, or on another thread.

#include <tandem/allocate_in.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <optional>
#include <thread>

namespace {

class NewScopes : public testing::Test {
 protected:
  using Scope = std::optional<tandem::AllocateIn>;

  /// The number of the heap that `new` uses now, or -1.
  int destination() const {
    int* volatile const block = new int;
    const int number = heaps[0].contains(block) ? 0 : heaps[1].contains(block) ? 1 : -1;
    delete block;
    return number;
  }

  tandem::Device device = tandem::Device::open("host");
  std::array<tandem::Heap, 2> heaps{tandem::Heap{device}, tandem::Heap{device}};
};

TEST_F(NewScopes, TheLatestThatHasNotEndedCounts) {
  constexpr std::array destinations{0, 1, -1, 0};
  std::array order{0, 1, 2, 3};
  for (const bool ends_elsewhere : {false, true}) {
    do {
      std::array<Scope, 4> scopes;
      scopes[0].emplace(heaps[0]);
      scopes[1].emplace(heaps[1]);
      scopes[2].emplace(nullptr);
      scopes[3].emplace(heaps[0]);
      for (const int ending : order) {
        const auto end = [&] { scopes[ending].reset(); };
        ends_elsewhere ? std::thread{end}.join() : end();
        int expected = -1;
        for (int i = 0; i < 4; ++i) expected = scopes[i] ? destinations[i] : expected;
        ASSERT_EQ(destination(), expected);
      }
    } while (std::ranges::next_permutation(order).found);
  }
  EXPECT_EQ(tandem::detail::new_scopes.innermost, nullptr);
}

TEST_F(NewScopes, OneThatOutlivesItsThreadEndsNoOther) {
  Scope foreign;
  std::thread{[&] { foreign.emplace(heaps[0]); }}.join();
  EXPECT_EQ(destination(), -1);
  const tandem::AllocateIn own{heaps[1]};
  foreign.reset();
  EXPECT_EQ(destination(), 1);
}

TEST_F(NewScopes, TheyMayBeginAndEndInCodeThatTheLibraryCalls) {
  Scope first{std::in_place, heaps[0]};
  Scope second;
  {
    const tandem::detail::Uncaptured in_library;
    EXPECT_EQ(destination(), -1);
    second.emplace(heaps[1]);
    EXPECT_EQ(destination(), 1);
    second.reset();
    EXPECT_EQ(destination(), -1);
    first.reset();
    second.emplace(heaps[1]);
  }
  EXPECT_EQ(destination(), 1);
  {
    const tandem::detail::Uncaptured in_library;
    EXPECT_EQ(destination(), -1);
  }
  second.reset();
  EXPECT_EQ(destination(), -1);
}

TEST_F(NewScopes, OneMayEndWhileItsThreadAllocates) {
  for (int round = 0; round < 100; ++round) {
    Scope scope{std::in_place, heaps[0]};
    const std::jthread ender{[&] { scope.reset(); }};
    while (destination() == 0) std::this_thread::yield();
  }
  EXPECT_EQ(heaps[0].statistics().allocated, 0U);
}

}  // namespace
