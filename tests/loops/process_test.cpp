// A process with loops forks, runs commands and ends as any other does.

#include "beside.hpp"
#include "on_device.hpp"
#include "prebuilt_library.hpp"
#include "support/userfaultfd.hpp"

#include <gmock/gmock.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>

namespace tandem::test {
namespace {

void add_one_to_each(std::vector<int>& numbers) {
  parallel_for_each(numbers, [](int& number) { ++number; }, On::gpu);
}

bool are_all(const std::vector<int>& numbers, long value) {
  return std::ranges::count(numbers, value) == std::ssize(numbers);
}

/// Runs `check` in a forked child.
template <class Check>
bool holds_in_child(const Check& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(Process, AForkBesideLoopsGetsAllOfALaunchOrNone) {
  std::vector<int> numbers(20'000);
  std::atomic<long> launches = 0;
  const auto check = [&] {
    const int before = numbers[0];
    const bool was_whole = are_all(numbers, before);
    std::ranges::fill(numbers, -1);
    ++launches;
    return was_whole && holds_in_child([&] { return are_all(numbers, -1); });
  };
  const long steps = beside(
      [&] {
        add_one_to_each(numbers);
        EXPECT_TRUE(ran_on_device());
        ++launches;
      },
      [&] {
        for (int round = 0; round < 10; ++round) {
          for (const long seen = launches; launches == seen;) std::this_thread::yield();
          EXPECT_TRUE(holds_in_child(check));
        }
      });
  EXPECT_TRUE(are_all(numbers, steps));
}

TEST(Process, AChildAllocatesThoughItsParentsThreadsWereAllocating) {
  std::vector<std::string> kept(1000, std::string(100, 'p'));
  std::vector<std::string> churned(100);
  unsigned next = 0;
  const auto check = [&] {
    for (std::string& text : kept) text += std::string(scramble(text.size()) % 20'000, 'c');
    return std::ranges::all_of(kept, [](const std::string& text) { return text.find('c') == 100; });
  };
  beside([&] { ++next, churned[next % 100] = std::string(scramble(next) % 20'000, 'x'); },
         [&] {
           for (int round = 0; round < 10; ++round) EXPECT_TRUE(holds_in_child(check));
         });
  EXPECT_THAT(kept, testing::Each(std::string(100, 'p')));
}

TEST(Process, AForkWaitsForALibrarysLockWhoseHolderWritesToTheHeap) {
  std::vector<int> numbers(1000);
  beside(
      [&] {
        const std::lock_guard lock{lock_for_forks()};
        for (int& number : numbers) ++number;
      },
      [&] {
        for (int round = 0; round < 20; ++round)
          EXPECT_TRUE(holds_in_child([&] { return are_all(numbers, numbers[0]); }));
      });
}

TEST(Process, CommandsRunBesideLoops) {
  std::vector<int> numbers(1000);
  const long steps = beside([&] { add_one_to_each(numbers); },
                            [&] {
                              EXPECT_EQ(WEXITSTATUS(std::system("exit 3")), 3);
                              std::vector<char> line(100);
                              std::FILE* const output = popen("echo from a child", "r");
                              EXPECT_STREQ(std::fgets(line.data(), 100, output), "from a child\n");
                              EXPECT_EQ(pclose(output), 0);
                              expect_same(100, [&](int i) { return line[i]; });
                            });
  EXPECT_TRUE(are_all(numbers, steps));
}

/// Each runs in a new process, which must end in time with this status.
class ProcessDeathTest : public testing::Test {
 protected:
  static constexpr int status = 42;

  static void expect_exit(void (*program)()) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EXIT((alarm(60), program()), testing::ExitedWithCode(status), "");
  }

  static void exit_if(bool is_right) { std::exit(is_right ? status : 1); }

  /// Calls `end` on another thread once some launches are over.
  static void run_loops_until(void (*end)()) {
    std::vector<int> numbers(100'000);
    for (int round = 0;; ++round) {
      add_one_to_each(numbers);
      if (round == 3) std::thread{end}.detach();
    }
  }

  /// What libc writes to the heap is found by page tracking, or else by sending all.
  static bool follows_libcs_writes() {
    std::vector<char> text(1 << 16);
    for (int round = 0; round < 3; ++round) {
      std::snprintf(&text[30'000], 9, "%d", round);
      if (on_device(1, [&](int) { return text[30'000]; })[0] != '0' + round || !ran_on_device()) {
        return false;
      }
    }
    return holds_in_child([&] { return text[30'000] == '2'; });
  }
};

TEST_F(ProcessDeathTest, AThreadExitsWhileAnotherRunsLoops) {
  expect_exit([] { run_loops_until([] { std::exit(status); }); });
}

TEST_F(ProcessDeathTest, AHandlerExitsOnTheThreadThatRunsLoops) {
  expect_exit([] {
    std::signal(SIGTERM, [](int) { std::exit(status); });  // NOLINT(bugprone-signal-handler)
    run_loops_until([] { tgkill(getpid(), getpid(), SIGTERM); });
  });
}

TEST_F(ProcessDeathTest, AnItemExits) {
  expect_exit([] {
    parallel_for(
        0, 1000,
        [](int i) {
          if (i == 700) std::exit(status);
        },
        On::gpu);
  });
}

TEST_F(ProcessDeathTest, ALoopRunsAfterTheDeviceHasClosed) {
  expect_exit([] {
    static std::vector<int> numbers(1000);
    std::atexit([] {
      add_one_to_each(numbers);
      _exit(are_all(numbers, 2) && last_loop().why == "the process is exiting" ? status : 1);
    });
    add_one_to_each(numbers);
    std::exit(1);
  });
}

TEST_F(ProcessDeathTest, LoopsOutliveTheMainThread) {
  expect_exit([] {
    static std::vector<int> numbers(1000);
    add_one_to_each(numbers);
    std::thread{[main = pthread_self()] {
      pthread_join(main, nullptr);
      add_one_to_each(numbers);
      exit_if(are_all(numbers, 2));
    }}.detach();
    syscall(SYS_exit, 0);  // As `pthread_exit` ends, whose unwinding GoogleTest would catch.
  });
}

TEST_F(ProcessDeathTest, LoopsNeedNoUserfaultfd) {
  expect_exit([] { exit_if(testing_support::forbid_userfaultfd() && follows_libcs_writes()); });
}

}  // namespace
}  // namespace tandem::test
