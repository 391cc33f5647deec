#pragma once

// Kernels that follow bare pointers, for the tests of transparent heaps.

#include <tandem/array.hpp>
#include <tandem/heap.hpp>
#include <tandem/mechanisms.hpp>

#include "gate.hpp"

#include <cstdint>

namespace testing_support {

using Word = std::uint64_t;

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;

inline bool mirrors(const tandem::Device& device) {
  return !device.capabilities().integrated &&
         tandem::transparent_mechanisms(device)[0].why_absent.empty();
}

struct Assign {
  Word* to;
  const Word* from;
  TANDEM_KERNEL void operator()(std::size_t i) const { to[i] = from[i]; }
};

struct Increment {
  Word* words;
  TANDEM_KERNEL void operator()(std::size_t i) const { ++words[i]; }
};

/// Runs `Before`, waits at the gate, and runs `After`.
template <class Before, class After = Before>
struct AroundGate {
  Before before;
  GateView gate;
  After after;
  TANDEM_KERNEL void operator()(std::size_t i) const { before(i), gate.pass(), after(i); }
};

/// What a kernel reads, with no lease.
inline Word read_on_device(const tandem::Device& device, const Word* word) {
  tandem::Array<Word> value{device, 1};
  device.for_each(1, Assign{value.data(), word});
  return value[0];
}

/// What the mirror holds once it has been sent. The host device's kernels would show the CPU's
/// bytes even if the send had missed them, but a snapshot's view does not.
inline Word read_mirror(tandem::Heap& heap, const Word* word) {
  tandem::Array<Word> value{heap.device(), 1};
  const tandem::Snapshot snapshot = heap.snapshot();
  heap.device().for_each(1, CopyWord{snapshot.view(), word, value.view()});
  return value[0];
}

}  // namespace testing_support
