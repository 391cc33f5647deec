#include "platform/userfaultfd.hpp"

#include "platform/pages.hpp"
#include "platform/write_watch.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace tandem::detail {
namespace {

/// Whether the page tables say so of every page. A process that may not read them has to hope.
bool is_protected(std::span<std::byte> pages) {
  constexpr unsigned protection_bit = 57;
  const int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  std::array<std::uint64_t, 512> entries{};
  std::size_t page = reinterpret_cast<std::uintptr_t>(pages.data()) / page_bytes();
  const std::size_t end = page + pages.size() / page_bytes();
  bool is_all = true;
  for (std::size_t count = 0; is_all && page < end; page += count) {
    count = std::min(entries.size(), end - page);
    if (pread(pagemap, entries.data(), count * sizeof entries[0], page * sizeof entries[0]) < 0)
      break;
    is_all = std::all_of(entries.begin(), entries.begin() + count,
                         [](std::uint64_t entry) { return (entry >> protection_bit & 1) != 0; });
  }
  close(pagemap);
  return is_all;
}

}  // namespace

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
  if (ioctl(faults, UFFDIO_REGISTER, &registration) != 0) return false;
  // Linux can report success and skip a page table in which another thread is taking a fault.
  constexpr int attempts = 8;
  for (int i = 0; i < attempts && ioctl(faults, UFFDIO_WRITEPROTECT, &protection) == 0; ++i) {
    if (is_protected(pages)) return true;
  }
  return false;
}

void unblock_writes(int faults, std::span<std::byte> pages) {
  uffdio_writeprotect lifting{.range = range_of(pages)};
  ioctl(faults, UFFDIO_WRITEPROTECT, &lifting);
  ioctl(faults, UFFDIO_UNREGISTER, &lifting.range);
  ioctl(faults, UFFDIO_WAKE, &lifting.range);
}

}  // namespace tandem::detail
