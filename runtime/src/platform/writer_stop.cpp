#include "platform/writer_stop.hpp"

#include "platform/write_watch.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <mutex>
#include <utility>

namespace tandem::detail {
namespace {

int open_blocking_faults() {
  constexpr int user_mode_only = 1;
  constexpr std::uint64_t covers_shared_memory = 1 << 12;
  int faults = int(syscall(SYS_userfaultfd, O_CLOEXEC));
  if (faults < 0) faults = int(syscall(SYS_userfaultfd, O_CLOEXEC | user_mode_only));
  uffdio_api api{.api = UFFD_API, .features = covers_shared_memory};
  if (faults >= 0 && ioctl(faults, UFFDIO_API, &api) != 0) close(std::exchange(faults, -1));
  return faults;
}

uffdio_range range_of(std::span<std::byte> pages) {
  return {reinterpret_cast<std::uintptr_t>(pages.data()), pages.size()};
}

// Stops by protection so far. Sequentially consistent: a thread that faults on a protected page
// finds its stop begun.
std::atomic<std::uint64_t> stops_begun{0};
std::atomic<std::uint64_t> stops_ended{0};
struct sigaction earlier_handler;

// The signal may arrive after its stop has ended. So a thread tries again unless it faults twice
// with no stop in between, and then the fault is the program's own.
void wait_out_stops(int signal, siginfo_t* details, void* context) {
  [[gnu::tls_model("initial-exec")]] static thread_local std::uint64_t outwaited = 0;
  if (details->si_code == SEGV_ACCERR && outwaited != stops_begun.load()) {
    const int saved = errno;
    constexpr timespec nap{.tv_nsec = 50'000};
    while (stops_ended.load() != (outwaited = stops_begun.load())) nanosleep(&nap, nullptr);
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
  struct sigaction action {};
  action.sa_sigaction = wait_out_stops;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &earlier_handler);
}

}  // namespace

WriterStop::WriterStop(const std::vector<std::span<std::byte>>& pages)
    : faults_{pages.empty() ? -1 : open_blocking_faults()} {
  registered_.reserve(pages.size());
  read_only_.reserve(pages.size());
  for (const std::span<std::byte> run : pages) {
    end_write_watch(run);
    uffdio_register registration{.range = range_of(run), .mode = UFFDIO_REGISTER_MODE_WP};
    uffdio_writeprotect protection{.range = range_of(run), .mode = UFFDIO_WRITEPROTECT_MODE_WP};
    if (ioctl(faults_, UFFDIO_REGISTER, &registration) == 0) {
      registered_.push_back(run);
      if (ioctl(faults_, UFFDIO_WRITEPROTECT, &protection) == 0) continue;
    }
    static std::once_flag installed;
    std::call_once(installed, install_handler);
    if (read_only_.empty()) ++stops_begun;
    read_only_.push_back(run);
    mprotect(run.data(), run.size(), PROT_READ);
  }
}

WriterStop::~WriterStop() {
  for (const std::span<std::byte> run : registered_) {
    // The first two fail for pages that have been mapped anew, whose writers only need waking.
    uffdio_writeprotect lifting{.range = range_of(run)};
    ioctl(faults_, UFFDIO_WRITEPROTECT, &lifting);
    ioctl(faults_, UFFDIO_UNREGISTER, &lifting.range);
    ioctl(faults_, UFFDIO_WAKE, &lifting.range);
  }
  if (faults_ >= 0) close(faults_);
  for (const std::span<std::byte> run : read_only_) {
    mprotect(run.data(), run.size(), PROT_READ | PROT_WRITE);
  }
  if (!read_only_.empty()) ++stops_ended;
}

void WriterStop::leave_parent() { registered_.clear(); }

}  // namespace tandem::detail
