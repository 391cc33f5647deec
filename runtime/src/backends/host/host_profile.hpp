#pragma once

#include <tandem/detail/platform/host_lane.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace tandem::detail {

/// The machine that the host device simulates.
struct HostProfile {
  bool discrete = false;
  bool coarse_grained = false;  ///< As an AMD APU. It has no caches that could go stale.
  HostLink link = HostLink::coherent;
  unsigned wave_size = 1;
  std::size_t device_memory = 0;  ///< 0 is half of the host's.
  /// What the simulated vendor reports, if not the truth about `link`.
  std::optional<std::uint32_t> claimed_atomics;
  bool maps_at_any_time = true;                  ///< As NVIDIA's driver, and not AMD's.
  std::size_t honoured_hints = ~std::size_t{0};  ///< It refuses each `reserve_at` after these.
};

}  // namespace tandem::detail
