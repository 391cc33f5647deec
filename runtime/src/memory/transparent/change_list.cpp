#include "memory/transparent/change_list.hpp"

#include "device/runtime.hpp"
#include "device/waits.hpp"
#include "memory/quad.hpp"
#include "memory/transfer.hpp"
#include "memory/transparent/masked_stores.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace tandem::detail {
namespace {

/// A list's memory, on either side.
struct ChangeArrays {
  static constexpr std::size_t header_bytes = 256;

  ChangeArrays(const Buffer& buffer, std::size_t room)
      : count{buffer.data<std::uint64_t>()},
        values{reinterpret_cast<Quad*>(buffer.data() + header_bytes)},
        places{reinterpret_cast<std::uint64_t*>(values + room)} {}

  std::uint64_t* count;
  Quad* values;
  std::uint64_t* places;  ///< As `store_masked` takes them.
};

struct ListChanges {
  static constexpr unsigned max_threads = 256;
  static constexpr unsigned quads_per_block = 2048;
  static constexpr unsigned reads_in_flight = 4;

  struct Found {
    std::uint64_t first;  ///< Its place in the list.
    std::uint32_t count;
    std::uint16_t quads[quads_per_block];
  };

  Compared part;
  ChangeArrays list;
  std::uint64_t counted;
  std::size_t room;

  TANDEM_KERNEL void operator()(const Block& block, Found& found) const {
    const std::size_t first = std::size_t{block.index()} * quads_per_block;
    const std::size_t left = part.bytes / sizeof(Quad) - first;
    const unsigned quads = left < quads_per_block ? unsigned(left) : quads_per_block;
    const Quad* const now = reinterpret_cast<const Quad*>(part.now) + first;
    Quad* const before = reinterpret_cast<Quad*>(part.before) + first;
#if !defined(TANDEM_DETAIL_GPU_CODE)
    if (block.size() == 1 && std::memcmp(now, before, quads * sizeof(Quad)) == 0) return;
#endif
    if (block.thread() == 0) found.count = 0;
    block.sync();
    for (unsigned start = block.thread(); start < quads; start += reads_in_flight * block.size()) {
      bool differs[reads_in_flight];
      TANDEM_UNROLL
      for (unsigned i = 0; i < reads_in_flight; ++i) {
        const unsigned q = start + i * block.size() < quads ? start + i * block.size() : start;
        differs[i] = !(Quad{now[q]} == Quad{before[q]});
      }
      TANDEM_UNROLL
      for (unsigned i = 0; i < reads_in_flight; ++i) {
        if (!differs[i] || start + i * block.size() >= quads) continue;
        found.quads[take_place(found.count)] = std::uint16_t(start + i * block.size());
      }
    }
    block.sync();
    if (found.count == 0) return;
    if (block.thread() == 0) {
      found.first =
          fetch<Operation::add, Scope::device>(list.count, found.count, Order::relaxed) - counted;
    }
    block.sync();
    for (unsigned i = block.thread(); i < found.count && found.first + i < room;
         i += block.size()) {
      // A kernel may be writing it, so what is listed and what is remembered come from one read.
      const unsigned q = found.quads[i];
      const auto* const words = reinterpret_cast<const volatile std::uint64_t*>(now + q);
      const Quad value{{words[0], words[1]}};
      list.values[found.first + i] = value;
      list.places[found.first + i] =
          (part.offset + (first + q) * sizeof(Quad)) << place_shift | value.differences(before[q]);
      before[q] = value;
    }
  }
};

struct SendChanges {
  ChangeArrays from;
  ChangeArrays to;
  std::uint64_t counted;
  std::size_t room;

  TANDEM_KERNEL void operator()(const Block& block) const {
    const std::uint64_t count = *from.count;
    const std::size_t listed = count - counted < room ? count - counted : room;
    const std::size_t first = std::size_t{block.index()} * block.size() + block.thread();
    for (std::size_t i = first; i < listed; i += std::size_t{block.count()} * block.size()) {
      to.values[i] = from.values[i];
      to.places[i] = from.places[i];
    }
    if (first == 0) *to.count = count;
  }
};

}  // namespace

void ChangeList::grow(std::size_t changes) {
  const std::size_t room = std::bit_ceil(std::clamp<std::size_t>(changes, 1 << 10, 1 << 21));
  if (room <= room_) return;
  const std::size_t bytes =
      ChangeArrays::header_bytes + room * (sizeof(Quad) + sizeof(std::uint64_t));
  try {
    Buffer on_device{runtime_, MemoryKind::device, bytes};
    Buffer on_host{runtime_, MemoryKind::fine, bytes};
    *on_host.data<std::uint64_t>() = counted_;
    Transfer transfer{runtime_};
    transfer.copy(on_device.data(), on_host.data(), sizeof counted_);
    transfer.outlast();
    on_device_ = std::move(on_device);
    on_host_ = std::move(on_host);
    room_ = room;
  } catch (const OutOfMemory&) {
    if (room_ == 0) throw;  // A short list only takes more passes.
  }
}

std::size_t ChangeList::pass(std::span<const Compared> parts, Fence& after) {
  Transfer transfer{runtime_};
  StreamState& stream = transfer.stream();
  after.lead(stream);
  const bool is_gpu = runtime_.capabilities().is_gpu;
  const unsigned threads = is_gpu ? ListChanges::max_threads : 1;
  const ChangeArrays list{on_device_, room_};
  for (const Compared& part : parts) {
    const std::size_t blocks = (part.bytes / sizeof(Quad) - 1) / ListChanges::quads_per_block + 1;
    stream.launch<ListChanges::Found>({std::uint32_t(blocks), threads},
                                      ListChanges{part, list, counted_, room_});
  }
  const auto blocks = std::uint32_t(is_gpu ? std::min<std::size_t>(room_ / threads, 512) : 1);
  stream.launch({blocks, threads}, SendChanges{list, {on_host_, room_}, counted_, room_});
  listing_ = transfer.fence();
  is_listing_ = true;
  transfer.wait();
  finish();
  return found_;
}

void ChangeList::finish() {
  if (!is_listing_) return;
  if (!listing_.passed()) await_or_throw(runtime_, listing_);
  is_listing_ = false;
  const ChangeArrays list{on_host_, room_};
  found_ = *list.count - std::exchange(counted_, *list.count);
  const std::size_t listed = std::min(found_, room_);
  store_masked(host_, {list.values, listed}, list.places, runtime_.capabilities().is_gpu);
  received_ += listed * sizeof(Quad);
}

bool ChangeList::merge(std::span<const Compared> parts, std::byte* host, Fence& after) {
  finish();
  if (parts.empty()) return false;
  host_ = host;
  grow(1);
  const std::size_t found = pass(parts, after);
  if (found <= room_) return found != 0;
  const std::size_t left = found - room_;
  grow(found);
  if (left <= room_ && pass(parts, after) <= room_) return true;
  // However much changes meanwhile, the list holds all of one stretch.
  const std::size_t stretch = room_ * sizeof(Quad);
  for (const Compared& part : parts) {
    for (std::size_t at = 0; at < part.bytes; at += stretch) {
      const Compared some{part.now + at, part.before + at, part.offset + at,
                          std::min(stretch, part.bytes - at)};
      pass({&some, 1}, after);
    }
  }
  return true;
}

}  // namespace tandem::detail
