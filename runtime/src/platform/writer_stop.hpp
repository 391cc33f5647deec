#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace tandem::detail {

/// While it lasts, a thread that writes to certain pages waits, and one that reads goes on. It ends
/// their write watch. The pages may be mapped anew meanwhile: the write then goes to the new ones.
///
/// It uses userfaultfd, or without that a handler of `SIGSEGV`. Only a privileged process can make
/// a system call wait so; in another, a call that writes to the pages fails with `EFAULT`.
class WriterStop {
 public:
  explicit WriterStop(const std::vector<std::span<std::byte>>& pages);
  ~WriterStop();
  WriterStop(const WriterStop&) = delete;
  WriterStop& operator=(const WriterStop&) = delete;

  /// For a forked child, whose userfaultfd still names its parent's memory.
  void leave_parent();

 private:
  int faults_;
  std::vector<std::span<std::byte>> blocked_;
  std::vector<std::span<std::byte>> read_only_;
};

}  // namespace tandem::detail
