#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace tandem {

/// What one block of a kernel needs.
struct BlockNeeds {
  unsigned threads = 0;          ///< In the block.
  unsigned registers = 0;        ///< Per thread, of 32 bits. On AMD, vector and accumulation ones.
  std::size_t shared_bytes = 0;  ///< Block-shared memory, static and dynamic together.
};

/// What a compute unit runs out of.
enum class OccupancyLimit {
  threads,        ///< Slots for waves.
  blocks,         ///< Slots for blocks; on AMD, barriers.
  registers,      ///< Its register file.
  shared_memory,  ///< Block-shared memory.
};

/// "threads", "blocks", "registers" or "shared memory".
std::string_view name(OccupancyLimit limit);

/// How much of a kernel is resident on one compute unit at a time.
struct Occupancy {
  unsigned blocks_per_unit;     ///< At least 1.
  unsigned waves_per_unit;      ///< Of those blocks.
  unsigned max_waves_per_unit;  ///< What the unit could hold of any kernel.
  OccupancyLimit limited_by;    ///< Of several that allow equally few blocks, the first.
};

/// The occupancy on an architecture such as "sm_90" or "gfx90a", or nothing if that is not in
/// `known_architectures()`. Needs no GPU. Throws `UsageError`, naming the limit, if not even one
/// block fits.
///
/// `nvcc --resource-usage` and `clang -Rpass-analysis=kernel-resource-usage` print a kernel's
/// registers and static shared memory. Add what the launch asks for to the latter. On gfx90a,
/// gfx942 and gfx950, add the accumulation registers to the vector registers.
///
/// The model assumes NVIDIA's default split between shared memory and L1, and that a kernel with
/// more than 48 KiB of shared memory has opted in. It leaves out clusters, named barriers, and
/// AMD's scalar registers, which can lower the answer on gfx700 and gfx90c.
///
/// `Device::resources` gives the driver's answer. CUDA's equals the model's. HIP's does not round
/// shared memory up or count barriers, and allows a CU at most 32 waves. On RDNA it counts the
/// shared memory of only one CU, and in HIP 6.3 the waves too.
std::optional<Occupancy> occupancy(std::string_view architecture, const BlockNeeds& block);

/// The architectures for which occupancy and peak rates are known. The functions that take one
/// also accept a driver's spellings "sm_90a" and "gfx90a:xnack-".
std::vector<std::string_view> known_architectures();

}  // namespace tandem
