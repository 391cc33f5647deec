#pragma once

#include <atomic>
#include <cstddef>
#include <span>
#include <thread>
#include <vector>

namespace tandem::detail {

/// While it lasts, it sees who first writes each of certain pages, and lets the write go on. It
/// sees nothing without `open_blocking_faults`.
class WriteWitness {
 public:
  WriteWitness(std::vector<std::span<std::byte>> pages, bool admits_failing_calls);
  ~WriteWitness();
  WriteWitness(const WriteWitness&) = delete;
  WriteWitness& operator=(const WriteWitness&) = delete;

  /// A page that one of the host device's kernels has written, or null.
  const void* written_by_kernel() const { return written_.load(); }

 private:
  void serve();

  std::vector<std::span<std::byte>> pages_;
  int faults_;
  int ending_ = -1;
  std::atomic<const void*> written_{nullptr};
  std::thread thread_;
};

}  // namespace tandem::detail
