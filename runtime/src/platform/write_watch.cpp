#include "platform/write_watch.hpp"

#include <tandem/detail/platform/owned.hpp>

#include "platform/pages.hpp"
#include "platform/userfaultfd.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <mutex>
#include <system_error>

namespace tandem::detail {
namespace {

// The kernel's interface, for headers older than it: ioctl_pagemap_scan(2).
struct ScanRequest {
  std::uint64_t size, flags, start, end, walk_end, regions, region_count, most_pages;
  std::uint64_t inverted_categories, all_of_categories, any_of_categories, returned_categories;
};
struct ScanRegion {
  std::uint64_t start, end, categories;
};
constexpr unsigned long scan_pages = _IOWR('f', 16, ScanRequest);
constexpr std::uint64_t scan_protects_matches = 1;
constexpr std::uint64_t scan_needs_protection = 2;
constexpr std::uint64_t page_is_written = 2;
constexpr std::uint64_t protects_shared_memory = 1 << 12;
constexpr std::uint64_t protects_asynchronously = 1 << 15;
constexpr int user_faults_only = 1;  // Needs no privilege, and no fault is delivered anyway.

class WriteWatch {
 public:
  WriteWatch() {
    const auto fail = [&](const char* what) {
      objection_ = std::string{what} + " (" + std::generic_category().message(errno) + ')';
    };
    uffdio_api api{.api = UFFD_API, .features = protects_shared_memory | protects_asynchronously};
    faults_ = int(syscall(SYS_userfaultfd, O_CLOEXEC | user_faults_only));
    if (faults_ < 0) {
      fail("userfaultfd is absent or forbidden");
    } else if (ioctl(faults_, UFFDIO_API, &api) != 0) {
      fail("userfaultfd lacks the write protection of Linux 6.7");
    } else if (pagemap_ = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC); pagemap_ < 0) {
      fail("/proc/self/pagemap cannot be read");
    } else if (!passes_trial()) {
      objection_ = "a trial of userfaultfd did not find the page that was written";
    }
  }

  const std::string& objection() const { return objection_; }
  bool is_here() const { return birthplace_.is_here(); }

  bool watch(std::span<std::byte> pages) const {
    const uffdio_range range = range_of(pages);
    uffdio_register registration{.range = range, .mode = UFFDIO_REGISTER_MODE_WP};
    return ioctl(faults_, UFFDIO_REGISTER, &registration) == 0;
  }

  void unwatch(std::span<std::byte> pages) const {
    uffdio_range range = range_of(pages);
    ioctl(faults_, UFFDIO_UNREGISTER, &range);
  }

  bool take(std::span<std::byte> pages, std::vector<std::span<std::byte>>& written) const {
    std::array<ScanRegion, 128> regions{};
    const auto first = reinterpret_cast<std::uintptr_t>(pages.data());
    ScanRequest request{.size = sizeof request,
                        .flags = scan_protects_matches | scan_needs_protection,
                        .start = first,
                        .end = first + pages.size(),
                        .regions = reinterpret_cast<std::uintptr_t>(regions.data()),
                        .region_count = regions.size(),
                        .all_of_categories = page_is_written,
                        .returned_categories = page_is_written};
    for (; request.start < request.end; request.start = request.walk_end) {
      const int count = ioctl(pagemap_, scan_pages, &request);
      if (count < 0) return false;
      for (const ScanRegion& region : std::span{regions}.first(count)) {
        written.push_back(pages.subspan(region.start - first, region.end - region.start));
      }
    }
    return true;
  }

 private:
  bool passes_trial() const {
    const std::size_t bytes = 2 * page_bytes();
    const std::span<std::byte> pages{reserve_pages(bytes), bytes};
    if (pages.data() == nullptr) return false;
    commit_shared_pages(pages.data(), bytes);
    const auto write = [&](std::size_t at) { *static_cast<volatile std::byte*>(&pages[at]) = {}; };
    std::vector<std::span<std::byte>> before;
    std::vector<std::span<std::byte>> after;
    write(0);
    write(bytes - 1);
    bool works = watch(pages) && take(pages, before);
    write(bytes - 1);
    works =
        works && take(pages, after) && after.size() == 1 && after[0].data() == &pages[bytes / 2];
    release_pages(pages.data(), bytes);
    return works;
  }

  Birthplace birthplace_;
  int faults_ = -1;
  int pagemap_ = -1;
  std::string objection_;
};

/// Its files name one process, so a forked child makes its own. Never destroyed.
const WriteWatch& write_watch() {
  static std::mutex mutex;
  static const WriteWatch* watch = nullptr;
  const std::lock_guard lock{mutex};
  if (watch == nullptr || !watch->is_here()) watch = new WriteWatch;
  return *watch;
}

}  // namespace

const std::string& why_no_write_watch() { return write_watch().objection(); }

bool take_written(std::span<std::byte> pages, std::vector<std::span<std::byte>>& written) {
  const WriteWatch& watch = write_watch();
  if (!watch.objection().empty()) return false;
  const std::size_t before = written.size();
  if (watch.take(pages, written)) return true;
  // A scan that meets unwatched pages fails, having protected and forgotten those before them.
  const bool is_watched = watch.watch(pages) && watch.take(pages, written);
  written.resize(before);
  if (is_watched) written.push_back(pages);
  return is_watched;
}

void end_write_watch(std::span<std::byte> pages) {
  if (why_no_write_watch().empty()) write_watch().unwatch(pages);
}

}  // namespace tandem::detail
