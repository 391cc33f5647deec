#include "platform/userfaultfd.hpp"

#include "platform/write_watch.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <utility>

namespace tandem::detail {

int open_blocking_faults(bool admits_failing_calls) {
  constexpr int user_mode_only = 1;
  constexpr std::uint64_t covers_shared_memory = 1 << 12;
  constexpr int flags = O_CLOEXEC | O_NONBLOCK;
  int faults = int(syscall(SYS_userfaultfd, flags));
  if (faults < 0 && admits_failing_calls)
    faults = int(syscall(SYS_userfaultfd, flags | user_mode_only));
  uffdio_api api{.api = UFFD_API, .features = covers_shared_memory | UFFD_FEATURE_THREAD_ID};
  if (faults >= 0 && ioctl(faults, UFFDIO_API, &api) != 0) close(std::exchange(faults, -1));
  return faults;
}

uffdio_range range_of(std::span<std::byte> pages) {
  return {reinterpret_cast<std::uintptr_t>(pages.data()), pages.size()};
}

bool block_writes(int faults, std::span<std::byte> pages) {
  end_write_watch(pages);
  uffdio_register registration{.range = range_of(pages), .mode = UFFDIO_REGISTER_MODE_WP};
  uffdio_writeprotect protection{.range = range_of(pages), .mode = UFFDIO_WRITEPROTECT_MODE_WP};
  return ioctl(faults, UFFDIO_REGISTER, &registration) == 0 &&
         ioctl(faults, UFFDIO_WRITEPROTECT, &protection) == 0;
}

void unblock_writes(int faults, std::span<std::byte> pages) {
  uffdio_writeprotect lifting{.range = range_of(pages)};
  ioctl(faults, UFFDIO_WRITEPROTECT, &lifting);
  ioctl(faults, UFFDIO_UNREGISTER, &lifting.range);
  ioctl(faults, UFFDIO_WAKE, &lifting.range);
}

}  // namespace tandem::detail
