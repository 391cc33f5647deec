#pragma once

#include <tandem/stream.hpp>

#include <cstddef>
#include <cstdint>

namespace tandem::detail {

/// Addresses are the device's.
struct ByteRange {
  const std::byte* from;  ///< The start of line 0 on either side.
  std::byte* to;
  std::size_t first;  ///< No byte outside these offsets is touched: it may be someone else's.
  std::size_t last;
};

/// Copies the range with a kernel, which reads across a link faster than a copy engine does.
void copy_range_async(Stream& stream, const ByteRange& range);

struct LineCopy {
  ByteRange range;
  std::uint32_t* marks;
  std::uint64_t* lines_copied;  ///< A running total in device memory.
};

/// Copies each marked line of the range, and clears its mark.
void copy_lines_async(Stream& stream, const Capabilities& capabilities, const LineCopy& copy);

}  // namespace tandem::detail
