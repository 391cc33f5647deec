#pragma once

// The kernels that follow a launch, in this order. Together they clear every state.

#include "device/stream_state.hpp"
#include "loops/launch_layout.hpp"
#include "memory/quad.hpp"
#include "memory/run.hpp"

#include <cstdint>

namespace tandem::detail::loops {

/// Counts all of each block that was born and kept as stored to, and nothing of the others. With a
/// null `kept`, none was kept.
void settle_blocks_async(StreamState& stream, const LaunchParameters& parameters,
                         const LaunchOutcome& outcome, std::uint8_t* kept);

/// Completes `count` atomic records, into host memory. `heap` is where the CPU writes the heap.
void list_atomics_async(StreamState& stream, const LaunchParameters& parameters, std::uint64_t heap,
                        std::size_t count, AtomicRecord* to);

/// Host memory for `room` quads, as `store_masked` takes them.
struct StoreArrays {
  Quad* values;
  std::uint64_t* places;
  std::uint32_t room;
};

/// Moves the quads of `part` of the mirror that have a state into `to`, as far as they fit.
/// `LaunchOutcome::listed` counts them all.
void list_stores_async(StreamState& stream, const LaunchParameters& parameters, std::uint64_t heap,
                       Run part, const StoreArrays& to);

}  // namespace tandem::detail::loops
