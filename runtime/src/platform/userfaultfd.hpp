#pragma once

#include <linux/userfaultfd.h>

#include <cstddef>
#include <span>

namespace tandem::detail {

/// A userfaultfd that makes writers of protected pages wait, or -1. Only a privileged process gets
/// one under which system calls wait too; with `admits_failing_calls` another gets one under which
/// they fail with `EFAULT`.
int open_blocking_faults(bool admits_failing_calls);

uffdio_range range_of(std::span<std::byte> pages);

/// Ends the pages' write watch. False if they could not be protected.
bool block_writes(int faults, std::span<std::byte> pages);

/// Wakes their writers, even if the pages have been mapped anew.
void unblock_writes(int faults, std::span<std::byte> pages);

}  // namespace tandem::detail
