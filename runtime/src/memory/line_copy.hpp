#pragma once

#include <tandem/detail/marks.hpp>

#include "device/stream_state.hpp"

#include <cstddef>
#include <cstdint>

namespace tandem::detail {

/// Addresses are the device's.
struct ByteRange {
  const std::byte* from;  ///< The start of line 0 on either side.
  std::byte* to;
  std::size_t first;  ///< No byte outside these offsets is touched: it may be someone else's.
  std::size_t last;

  /// A copy of what `to` was last given, or null. If there is one, only bytes that differ from it
  /// are written, to both, so that a kernel's writes to the others survive. For whole lines.
  std::byte* second = nullptr;
};

/// Copies the range with a kernel, which reads across a link faster than a copy engine does.
void copy_range_async(StreamState& stream, const ByteRange& range);

struct LineCopy {
  ByteRange range;
  Marks marks;
  std::uint64_t* bytes_copied;  ///< A running total in device memory.
};

/// Copies each marked line of the range, which begins in the first of 32 groups, and clears its
/// marks.
void copy_lines_async(StreamState& stream, const LineCopy& copy);

}  // namespace tandem::detail
