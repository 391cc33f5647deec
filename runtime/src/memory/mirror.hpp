#pragma once

#include <tandem/detail/buffer.hpp>
#include <tandem/detail/marks.hpp>
#include <tandem/device.hpp>

#include "memory/host_range.hpp"
#include "memory/line_copy.hpp"
#include "platform/backoff.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace tandem::detail {

/// A range's bytes in device memory, and each side's marks of the lines that it has changed. Only
/// `mark` is thread-safe, and only between hand-overs. Every hand-over blocks.
class Mirror {
 public:
  Mirror(Device device, HostRange& range, bool tracks_writes);

  /// Makes room for the first `bytes`, in at most `budget` of device memory. False, and empty, if
  /// there is none.
  bool make_room(std::size_t bytes, std::size_t budget);

  /// Frees the device's copy.
  void release();

  /// Notes a write of the CPU's. What has never been sent needs no mark.
  void mark(std::size_t offset, std::size_t bytes) {
    if (offset >= current_) return;
    const std::size_t first = skew_ + offset;
    if (bytes != 0 && bytes <= line_bytes - first % line_bytes) {
      mark_soon(first / line_bytes);
    } else {
      mark_lines(host_marks_.data<std::uint32_t>(), first, std::min(bytes, current_ - offset));
    }
    if (!any_marked_.load(std::memory_order_relaxed)) {
      any_marked_.store(true, std::memory_order_relaxed);
    }
  }

  void prefetch_mark(std::size_t offset) const {
    if (offset >= current_) return;
    prefetch_to_write(host_marks_.data<std::uint32_t>() +
                      (skew_ + offset) / line_bytes / lines_per_mark_word);
  }

  /// Brings the first `bytes` of the device's copy up to date.
  void send(std::size_t bytes);

  /// Brings back the lines that kernels marked, or everything.
  void receive(std::size_t bytes, bool everything = false);

  /// The host's address of the first byte that differs between the two sides, or null.
  const std::byte* first_difference(std::size_t bytes);

  /// What a kernel adds to a host address.
  std::uintptr_t offset() const;
  std::uint32_t* device_marks() const { return device_marks_.data<std::uint32_t>(); }

  std::size_t device_bytes() const { return copy_.bytes(); }
  std::size_t tracking_bytes() const { return device_marks_.bytes(); }
  std::size_t bytes_sent() { return sent_whole_ + lines_copied(out) * line_bytes; }
  std::size_t bytes_received() { return received_whole_ + lines_copied(back) * line_bytes; }

 private:
  enum Direction : std::uint8_t { out, back };

  /// Lines whose marks are still to be set, each plus one. Threads seldom share one of these.
  struct alignas(64) Delayed {
    std::array<std::atomic<std::size_t>, 4> lines{};
  };

  void mark_soon(std::size_t line);
  void mark_delayed(std::size_t line_plus_one);
  void flush_delayed();
  void allocate(std::size_t bytes);
  ByteRange range_for(Direction direction, std::size_t first, std::size_t last) const;
  void copy_lines(Stream& stream, Direction direction, std::size_t bytes);
  void copy_whole(Stream& stream, Direction direction, std::size_t first, std::size_t last);
  std::uint64_t lines_copied(Direction direction);
  std::byte* device_begin() const { return copy_.data() + lead_; }

  Device device_;
  HostRange& range_;
  bool tracks_writes_;
  std::size_t lead_;  ///< Bytes before the copy, which keep each object's alignment.
  std::size_t skew_;  ///< Where in its line the range begins.

  Buffer copy_;
  Buffer host_marks_;
  Buffer device_marks_;
  Buffer line_counts_;
  std::size_t room_ = 0;
  std::size_t current_ = 0;  ///< The two sides agree up to here, but for marked lines.
  std::atomic<bool> any_marked_{false};
  std::array<Delayed, 32> delayed_;
  std::size_t sent_whole_ = 0;
  std::size_t received_whole_ = 0;
};

}  // namespace tandem::detail
