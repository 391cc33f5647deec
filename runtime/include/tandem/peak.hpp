#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

/// \file
/// Ceilings that follow from a data sheet. Each function throws `UsageError` if a count, a clock or
/// a ratio is negative or not finite. A clock that the driver does not know, 0, gives a rate of 0.

namespace tandem {

/// One fused multiply-add, which is two operations, per lane and cycle. Matrix units are left out.
struct PeakRates {
  double fp32_gflops;                 ///< In single precision.
  std::optional<double> fp64_gflops;  ///< Absent without FP64 hardware, or without a ratio.
};

/// `fp64_ratio` is how many times slower FP64 is than FP32, so 1 or more.
PeakRates peak_rates(std::int64_t lanes, double mhz, std::optional<double> fp64_ratio = {});

/// The rates of `units` compute units, counted as the driver counts them, or nothing if the
/// architecture is not in `known_architectures()`.
///
/// On RDNA a unit is a work-group processor in wave32 mode, so an "80 CU" card has 40. With
/// `GPU_ENABLE_WGP_MODE=0`, HIP counts CUs, and rates taken from its count are twice too high.
///
/// The table assumes packed code on gfx942 and gfx950, and dual issue from gfx1100 on. Packed code
/// doubles gfx90a's FP32 rate. GeForce cards have an FP64 ratio of 8 on sm_20, and mostly 24 on
/// sm_35, where the table has 2 and 3.
std::optional<PeakRates> peak_rates(std::string_view architecture, int units, double mhz);

/// In GB/s, from the memory clock as HIP and CUDA report it: two transfers per cycle.
double peak_bandwidth(double memory_mhz, int bus_bits);

}  // namespace tandem
