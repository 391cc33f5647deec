#pragma once

#include <tandem/detail/buffer.hpp>
#include <tandem/detail/marks.hpp>

#include "loops/mirror_space.hpp"
#include "memory/run.hpp"

#include <cstdint>
#include <vector>

namespace tandem::detail::loops {

/// Keeps the device's copy of the program's heap up to date, while other threads go on writing.
class HeapMirror {
 public:
  HeapMirror(Runtime& runtime, MirrorSpace& space);

  /// Queues all that was written before this call, and gives its size. Call it again only once the
  /// stream has done that. Throws `OutOfMemory`, having lost no write.
  std::size_t send(StreamState& stream);

  /// In order, the addresses that have been written to past the marks since the latest send began,
  /// as far as pages are tracked. The next send still takes them.
  std::vector<Run> written_meanwhile() const;

  std::uint64_t bytes() const { return mirrored_; }

  /// The address of the heap's first byte. If it is off, of one that nothing else can have.
  std::uint64_t address() const { return address_; }

 private:
  std::size_t take_marks(const Marks& to) const;
  std::size_t take_written_pages(std::size_t top, const Marks& to);

  Runtime& runtime_;
  MirrorSpace& space_;
  std::uint64_t address_;
  std::uint64_t pinned_ = 0;
  std::uint64_t mirrored_ = 0;
  Buffer marks_;  ///< Of one send, for the device to read and clear.
  Buffer counter_;
  bool had_pinned_pages_ = false;
};

}  // namespace tandem::detail::loops
