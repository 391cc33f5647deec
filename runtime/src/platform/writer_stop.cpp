#include "platform/writer_stop.hpp"

#include "platform/userfaultfd.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <mutex>

namespace tandem::detail {
namespace {

// Stops by protection so far. Sequentially consistent: a thread that faults on a protected page
// finds its stop begun.
std::atomic<std::uint64_t> stops_begun{0};
std::atomic<std::uint64_t> stops_ended{0};
struct sigaction earlier_handler;

// The signal may arrive after its stop has ended. So a thread tries again unless it faults twice
// with no stop in between, and then the fault is the program's own.
void wait_out_stops(int signal, siginfo_t* details, void* context) {
  // In a library that `dlopen` has loaded, a `thread_local` may allocate, which no handler can.
  static std::array<std::atomic<std::uint64_t>, 1024> retries;
  const auto thread = std::uint64_t(gettid());
  std::atomic<std::uint64_t>& last_retry = retries[thread % retries.size()];
  const auto retry_after = [&](std::uint64_t stops) { return stops << 32 | thread; };
  if (details->si_code == SEGV_ACCERR && last_retry.load() != retry_after(stops_begun.load())) {
    const int saved = errno;
    constexpr timespec nap{.tv_nsec = 50'000};
    std::uint64_t stops = 0;
    while (stops_ended.load() != (stops = stops_begun.load())) nanosleep(&nap, nullptr);
    last_retry.store(retry_after(stops));
    errno = saved;
  } else if (earlier_handler.sa_handler == SIG_DFL || earlier_handler.sa_handler == SIG_IGN) {
    sigaction(signal, &earlier_handler, nullptr);
    raise(signal);
  } else if ((earlier_handler.sa_flags & SA_SIGINFO) != 0) {
    earlier_handler.sa_sigaction(signal, details, context);
  } else {
    earlier_handler.sa_handler(signal);
  }
}

void install_handler() {
  struct sigaction action{};
  action.sa_sigaction = wait_out_stops;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &earlier_handler);
}

}  // namespace

WriterStop::WriterStop(const std::vector<std::span<std::byte>>& pages)
    : faults_{pages.empty() ? -1 : open_blocking_faults(true)}, blocked_{pages} {
  read_only_.reserve(pages.size());
  for (const std::span<std::byte> run : pages) {
    if (block_writes(faults_, run)) continue;
    static std::once_flag installed;
    std::call_once(installed, install_handler);
    if (read_only_.empty()) ++stops_begun;
    read_only_.push_back(run);
    mprotect(run.data(), run.size(), PROT_READ);
  }
}

WriterStop::~WriterStop() {
  for (const std::span<std::byte> run : blocked_) unblock_writes(faults_, run);
  if (faults_ >= 0) close(faults_);
  for (const std::span<std::byte> run : read_only_) {
    mprotect(run.data(), run.size(), PROT_READ | PROT_WRITE);
  }
  if (!read_only_.empty()) ++stops_ended;
}

void WriterStop::leave_parent() { blocked_.clear(); }

}  // namespace tandem::detail
