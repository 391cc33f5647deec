#pragma once

#include <cstddef>

namespace tandem::detail {

/// The most that the `nth` of a process's live heaps reserves if it states no capacity. Shares
/// shrink fast enough for their sum to stay within the address space. `limit` is `ulimit -v`, or 0.
std::size_t address_share(std::size_t nth, std::size_t limit);

/// A heap's addresses, with nothing behind them at first.
class Reservation {
 public:
  /// Of `capacity` bytes, or if that is 0 of a share, which its owner needs `copies` times over.
  /// Never more than `most`, and less if the system refuses. Rounded up to a multiple of
  /// `alignment`. Throws `OutOfMemory`.
  Reservation(std::size_t capacity, std::size_t most, std::size_t alignment, std::size_t copies);
  ~Reservation();
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;

  std::byte* begin() const { return begin_; }
  std::size_t bytes() const { return bytes_; }

  /// Gives back all but the first `bytes`.
  void shrink(std::size_t bytes);

  /// Leaves it to the caller to unmap the first `bytes`.
  void disown(std::size_t bytes) { disowned_ = bytes; }

 private:
  std::byte* begin_ = nullptr;
  std::size_t bytes_;
  std::size_t disowned_ = 0;
};

}  // namespace tandem::detail
