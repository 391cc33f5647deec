// Blocks whose pages the program protects, or maps something else over.

#include "on_device.hpp"

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <span>

namespace tandem::test {
namespace {

constexpr std::size_t page = 4096;
constexpr int read_write = PROT_READ | PROT_WRITE;

class AlteredPages : public testing::Test {
 protected:
  static constexpr std::size_t size = 64 * page;

  // From then on, the CPU's stores to it would go through the second mapping.
  void SetUp() override {
    std::ranges::fill(bytes_, 1);
    for (int round = 0; round < 2; ++round) expect_seen_by_device(bytes_);
  }
  void TearDown() override { std::free(bytes_.data()); }

  static void expect_seen_by_device(std::span<char> bytes) {
    expect_same(int(bytes.size()), [=](int i) { return bytes[i]; });
  }

  static void add_on_device(std::span<char> bytes) {
    parallel_for_each(bytes, [](char& byte) { ++byte; }, On::gpu);
  }

  /// What `waitpid` gives for a child that ends with the result of `work`.
  static int status_of(const auto& work) {
    const pid_t child = fork();
    if (child == 0) _exit(work());
    int status = -1;
    waitpid(child, &status, 0);
    return status;
  }

  std::span<char> bytes_{static_cast<char*>(std::aligned_alloc(page, size)), size};
};

constinit std::atomic<char*> faulted = nullptr;

TEST_F(AlteredPages, AProtectedPageStopsTheCpusStoresAndItems) {
  struct sigaction action{};
  struct sigaction earlier{};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* details, void*) {
    char* const byte = faulted = static_cast<char*>(details->si_addr);
    mprotect(byte - reinterpret_cast<std::uintptr_t>(byte) % page, page, read_write);
  };
  sigaction(SIGSEGV, &action, &earlier);
  char* const guarded = &bytes_[5 * page];
  ASSERT_EQ(mprotect(guarded, page, PROT_READ), 0);
  guarded[7] = 2;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  EXPECT_EQ(faulted, guarded + 7);
  ASSERT_EQ(mprotect(guarded, page, PROT_READ), 0);
  expect_seen_by_device(bytes_);
  add_on_device({guarded + 9, 1});
  EXPECT_EQ(faulted, guarded + 9);
  sigaction(SIGSEGV, &earlier, nullptr);
  EXPECT_EQ(std::ranges::count(bytes_, 2), 2);
  expect_seen_by_device(bytes_);
}

TEST_F(AlteredPages, ItemsWorkBesideAGuardPageWhichAChildKeeps) {
  ASSERT_EQ(mprotect(bytes_.data(), page, PROT_NONE), 0);
  const std::span rest = bytes_.subspan(page);
  add_on_device(rest);
  EXPECT_TRUE(ran_on_device());
  EXPECT_EQ(status_of([&] { return std::ranges::count(rest, 2) == std::ssize(rest) ? 0 : 1; }), 0);
  EXPECT_EQ(WTERMSIG(status_of([&] { return *static_cast<volatile char*>(bytes_.data()); })),
            SIGSEGV);
  ASSERT_EQ(mprotect(bytes_.data(), page, read_write), 0);
  EXPECT_EQ(bytes_[0], 1);
  expect_seen_by_device(bytes_);
}

TEST_F(AlteredPages, AnObjectMayLieAcrossTheEdgeOfAGuardPagesPiece) {
  constexpr std::size_t piece = 2 << 20;
  auto* const block = static_cast<char*>(std::aligned_alloc(piece, 2 * piece));
  ASSERT_EQ(mprotect(block + 2 * piece - page, page, PROT_NONE), 0);
  const std::span pairs{new (block + piece - 104) std::array<long, 2>[10]{}, 10};
  parallel_for_each(
      pairs, [](std::array<long, 2>& pair) { pair = {pair[1] + 1, pair[0] + 2}; }, On::gpu);
  EXPECT_THAT(pairs, testing::Each(testing::ElementsAre(1, 2)));
  std::free(block);
}

TEST_F(AlteredPages, AFileMappedOverABlockGetsEveryWriteAndOutlivesIt) {
  const int file = memfd_create("over", 0);
  ASSERT_EQ(ftruncate(file, size), 0);
  ASSERT_EQ(mmap(bytes_.data(), size, read_write, MAP_SHARED | MAP_FIXED, file, 0), bytes_.data());
  bytes_[3] = 10;
  add_on_device(bytes_);
  EXPECT_TRUE(ran_on_device());
  EXPECT_EQ(status_of([&] { return bytes_[4] += 4, 0; }), 0);

  std::free(bytes_.data());
  bytes_ = {static_cast<char*>(std::calloc(size, 1)), size};
  EXPECT_EQ(std::ranges::count(bytes_, 0), size);
  add_on_device(bytes_);
  EXPECT_EQ(std::ranges::count(bytes_, 1), size);
  std::vector<char> stored(size);
  ASSERT_EQ(pread(file, stored.data(), size, 0), size);
  EXPECT_THAT(std::span(stored).first(6), testing::ElementsAre(1, 1, 1, 11, 5, 1));
  EXPECT_EQ(stored.back(), 1);
  close(file);
}

}  // namespace
}  // namespace tandem::test
