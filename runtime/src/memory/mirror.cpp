#include "memory/mirror.hpp"

#include <tandem/detail/access.hpp>
#include <tandem/detail/platform/thread_number.hpp>

#include "platform/backoff.hpp"

#include <cstring>
#include <utility>
#include <vector>

namespace tandem::detail {
namespace {

constexpr std::size_t device_alignment = 256;

std::size_t mark_bytes_for(std::size_t bytes) {
  return mark_words_for(bytes) * sizeof(std::uint32_t);
}

}  // namespace

Mirror::Mirror(Device device, HostRange& range, bool tracks_writes)
    : device_{std::move(device)},
      range_{range},
      tracks_writes_{tracks_writes && range.reachable()},
      lead_{reinterpret_cast<std::uintptr_t>(range.begin()) % device_alignment},
      skew_{lead_ % line_bytes} {}

bool Mirror::make_room(std::size_t bytes, std::size_t budget) {
  if (bytes <= room_) return true;
  // Growing sends everything again, so it leaves space for more.
  const std::size_t roomy = std::min(bytes + bytes / 4, range_.capacity());
  for (const std::size_t room : {roomy, bytes}) {
    release();
    if (lead_ + room + mark_bytes_for(skew_ + room) > budget) continue;
    try {
      allocate(room);
      return true;
    } catch (const OutOfMemory&) {
      release();
    }
  }
  return false;
}

void Mirror::allocate(std::size_t bytes) {
  Runtime& runtime = *Access::runtime(device_);
  const std::size_t mark_bytes = mark_bytes_for(skew_ + bytes);
  copy_ = Buffer{runtime, MemoryKind::device, lead_ + bytes};
  device_marks_ = Buffer{runtime, MemoryKind::device, mark_bytes};
  if (tracks_writes_) {
    // Pinning is slow, so these outlive a release.
    if (host_marks_.bytes() < mark_bytes)
      host_marks_ = Buffer{runtime, MemoryKind::fine, mark_bytes};
    std::memset(host_marks_.data(), 0, mark_bytes);
  }
  Stream stream = Access::own_stream(device_);
  stream.fill_async(device_marks_.data(), std::byte{0}, mark_bytes);
  if (line_counts_.bytes() == 0) {
    line_counts_ = Buffer{runtime, MemoryKind::device, 2 * sizeof(std::uint64_t)};
    stream.fill_async(line_counts_.data(), std::byte{0}, line_counts_.bytes());
  }
  stream.wait();
  room_ = bytes;
}

// Setting a mark is a locked instruction that misses the cache, and so stalls the thread for as
// long as the write that it records. So the mark's word is fetched now, and set a few writes later.
// Relaxed: whoever lends the memory has joined the writers.
void Mirror::mark_soon(std::size_t line) {
  prefetch_to_write(host_marks_.data<std::uint32_t>() + line / lines_per_mark_word);
  auto& lines = delayed_[thread_number() % delayed_.size()].lines;
  std::atomic<std::size_t>& slot = lines[line % lines.size()];
  if (slot.load(std::memory_order_relaxed) == line + 1) return;
  mark_delayed(slot.exchange(line + 1, std::memory_order_relaxed));
}

void Mirror::mark_delayed(std::size_t line_plus_one) {
  if (line_plus_one == 0) return;
  mark_lines(host_marks_.data<std::uint32_t>(), (line_plus_one - 1) * line_bytes, 1);
}

void Mirror::flush_delayed() {
  for (const Delayed& delayed : delayed_) {
    for (const std::atomic<std::size_t>& slot : delayed.lines) {
      if (const std::size_t held = slot.load(std::memory_order_relaxed); held != 0) {
        prefetch_to_write(host_marks_.data<std::uint32_t>() + (held - 1) / lines_per_mark_word);
      }
    }
  }
  for (Delayed& delayed : delayed_) {
    for (std::atomic<std::size_t>& slot : delayed.lines) {
      mark_delayed(slot.load(std::memory_order_relaxed));
      slot.store(0, std::memory_order_relaxed);
    }
  }
}

void Mirror::release() {
  if (any_marked_.load(std::memory_order_relaxed)) flush_delayed();
  copy_ = {};
  device_marks_ = {};
  room_ = current_ = 0;
  any_marked_.store(false, std::memory_order_relaxed);
}

void Mirror::send(std::size_t bytes) {
  const bool any_marked = any_marked_.exchange(false, std::memory_order_relaxed);
  if (!any_marked && bytes <= current_) return;
  Stream stream = Access::own_stream(device_);
  if (any_marked) {
    flush_delayed();
    copy_lines(stream, out, current_);
  }
  copy_whole(stream, out, current_, bytes);
  stream.wait();
  if (tracks_writes_) current_ = std::max(current_, bytes);
}

void Mirror::receive(std::size_t bytes, bool everything) {
  Stream stream = Access::own_stream(device_);
  if (everything || !range_.reachable()) {
    copy_whole(stream, back, 0, bytes);
  } else {
    copy_lines(stream, back, bytes);
  }
  stream.wait();
}

const std::byte* Mirror::first_difference(std::size_t bytes) {
  constexpr std::size_t step = std::size_t{16} << 20;
  std::vector<std::byte> theirs(std::min(bytes, step));
  Stream stream = Access::own_stream(device_);
  for (std::size_t first = 0; first < bytes; first += step) {
    const std::size_t count = std::min(step, bytes - first);
    stream.copy_async(theirs.data(), device_begin() + first, count);
    stream.wait();
    const std::byte* ours = range_.begin() + first;
    if (std::memcmp(ours, theirs.data(), count) != 0) {
      return std::mismatch(ours, ours + count, theirs.begin()).first;
    }
  }
  return nullptr;
}

std::uintptr_t Mirror::offset() const {
  return reinterpret_cast<std::uintptr_t>(device_begin()) -
         reinterpret_cast<std::uintptr_t>(range_.begin());
}

ByteRange Mirror::range_for(Direction direction, std::size_t first, std::size_t last) const {
  auto* host = reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(range_.begin()) +
                                            range_.device_offset() - skew_);
  std::byte* mirror = device_begin() - skew_;
  return {direction == out ? host : mirror, direction == out ? mirror : host, skew_ + first,
          skew_ + last};
}

void Mirror::copy_lines(Stream& stream, Direction direction, std::size_t bytes) {
  if (bytes == 0) return;
  copy_lines_async(stream, device_.capabilities(),
                   {.range = range_for(direction, 0, bytes),
                    .marks = (direction == out ? host_marks_ : device_marks_).data<std::uint32_t>(),
                    .lines_copied = line_counts_.data<std::uint64_t>() + direction});
}

void Mirror::copy_whole(Stream& stream, Direction direction, std::size_t first, std::size_t last) {
  if (first >= last) return;
  (direction == out ? sent_whole_ : received_whole_) += last - first;
  // Without marks a hand-over needs no compute unit, and so does not wait for one.
  if (direction == out && tracks_writes_ && device_.capabilities().is_gpu) {
    return copy_range_async(stream, range_for(out, first, last));
  }
  for (const std::span<std::byte> piece : range_.pieces(first, last)) {
    std::byte* twin = device_begin() + (piece.data() - range_.begin());
    if (direction == out) {
      stream.copy_async(twin, piece.data(), piece.size());
    } else {
      stream.copy_async(piece.data(), twin, piece.size());
    }
  }
}

std::uint64_t Mirror::lines_copied(Direction direction) {
  std::uint64_t lines = 0;
  if (line_counts_.bytes() == 0) return lines;
  Stream stream = Access::own_stream(device_);
  stream.copy_async(&lines, line_counts_.data<std::uint64_t>() + direction, sizeof lines);
  stream.wait();
  return lines;
}

}  // namespace tandem::detail
