// The sources of the figures:
//
// - Limits, sm_35 and later: CUDA 13's `cuda_occupancy.h` gives the same answer for every wave
//   count, register count and size of shared memory. It takes a unit's threads, registers and
//   shared memory as inputs; those are from libcu++'s `arch_traits.h` and the CUDA programming
//   guide.
// - Limits of sm_12 and sm_20; those inputs for sm_35 and sm_72: Third parties' copies of the
//   tables in NVIDIA's occupancy spreadsheet
// - NVIDIA's lanes and FP64 ratios: The programming guide. Before sm_70: the copies above, the
//   guide's former table of throughputs, NVIDIA's description of GP100, and published clpeak
//   results.
// - AMD's waves, registers and shared memory: clang 22's occupancy remarks for some 130 kernels
//   each. They differ only in that clang does not round shared memory up. ROCm's table of GPU
//   specifications and comgr's ISA table give the same sizes. The barriers are those of LLVM's
//   `AMDGPUBaseInfo.cpp`.
// - AMD's granules of shared memory; what HIP counts as a unit: The HIP runtime's source (clr);
//   Mesa for gfx700's granule
// - AMD's lanes and FP64 ratios: ROCm's MI250 and MI300 pages, rocprofiler-compute's manual for
//   gfx1151, AMD's peak rates as others quote them, and published clpeak results
//
// No row has been measured on AMD hardware for Tandem. These FP64 ratios are less certain than the
// rest:
//
// - No source confirms sm_72's 32. The guide gives 2 for all of 7.x but 7.5, and does not name 7.2.
// - gfx90c's is taken from gfx700, and gfx1035's from gfx1030 and gfx1036.
// - Those of gfx1100 and gfx1201 are from gfx1103 and gfx1151, whose FP64 timings they share in
//   LLVM's scheduling model. Some product lists give 32 for gfx1100, not 64.

#include "model/architectures.hpp"

#include <algorithm>
#include <array>

#include <tandem/occupancy.hpp>

namespace tandem {
namespace detail {
namespace {

// clang-format off
constexpr auto architecture_table = std::to_array<Architecture>({
  //           wave  most per unit  block | registers              | shared memory          | FP32   FP64
  //           lanes waves blocks threads | unit parts granule thread| unit block gran. resv. | lanes ratio
  {"sm_12",    32,   32,    8,      512,    16384,  1,   512,  124,    16,   16,   512,    0,     8,   0, RegisterRule::per_block},
  {"sm_20",    32,   48,    8,     1024,    32768,  2,    64,   63,    48,   48,   128,    0,    32,   2, RegisterRule::fermi},
  {"sm_35",    32,   64,   16,     1024,    65536,  4,   256,  255,    48,   48,   256,    0,   192,   3},
  {"sm_60",    32,   64,   32,     1024,    65536,  2,   256,  255,    64,   48,   256,    0,    64,   2, RegisterRule::gp100},
  {"sm_61",    32,   64,   32,     1024,    65536,  4,   256,  255,    96,   48,   256,    0,   128,  32},
  {"sm_70",    32,   64,   32,     1024,    65536,  4,   256,  255,    96,   96,   256,    0,    64,   2},
  {"sm_72",    32,   64,   32,     1024,    65536,  4,   256,  255,    96,   96,   256,    0,    64,  32},
  {"sm_75",    32,   32,   16,     1024,    65536,  4,   256,  255,    64,   64,   256,    0,    64,  32},
  {"sm_80",    32,   64,   32,     1024,    65536,  4,   256,  255,   164,  163,   128, 1024,    64,   2},
  {"sm_86",    32,   48,   16,     1024,    65536,  4,   256,  255,   100,   99,   128, 1024,   128,  64},
  {"sm_87",    32,   48,   16,     1024,    65536,  4,   256,  255,   164,  163,   128, 1024,   128,  64},
  {"sm_89",    32,   48,   24,     1024,    65536,  4,   256,  255,   100,   99,   128, 1024,   128,  64},
  {"sm_90",    32,   64,   32,     1024,    65536,  4,   256,  255,   228,  227,   128, 1024,   128,   2},
  {"sm_100",   32,   64,   32,     1024,    65536,  4,   256,  255,   228,  227,   128, 1024,   128,   2},
  {"sm_120",   32,   48,   24,     1024,    65536,  4,   256,  255,   100,   99,   128, 1024,   128,  64},
  {"gfx700",   64,   40,   16,     1024,    65536,  4,   256,  256,    64,   64,   512,    0,    64,  16},
  {"gfx90c",   64,   40,   16,     1024,    65536,  4,   256,  256,    64,   64,   512,    0,    64,  16},
  {"gfx90a",   64,   32,   16,     1024,   131072,  4,   512,  512,    64,   64,   512,    0,    64,   1},
  {"gfx942",   64,   32,   16,     1024,   131072,  4,   512,  512,    64,   64,   512,    0,   128,   2},
  {"gfx950",   64,   32,   16,     1024,   131072,  4,   512,  512,   160,  160,  1280,    0,   128,   2},
  {"gfx1030",  32,   64,   32,     1024,   131072,  4,   512,  256,   128,   64,  1024,    0,   128,  16},
  {"gfx1035",  32,   64,   32,     1024,   131072,  4,   512,  256,   128,   64,  1024,    0,   128,  16},
  {"gfx1100",  32,   64,   32,     1024,   196608,  4,   768,  256,   128,   64,  1024,    0,   256,  64},
  {"gfx1103",  32,   64,   32,     1024,   131072,  4,   512,  256,   128,   64,  1024,    0,   256,  64},
  {"gfx1151",  32,   64,   32,     1024,   196608,  4,   768,  256,   128,   64,  1024,    0,   256,  64},
  {"gfx1201",  32,   64,   32,     1024,   196608,  4,   768,  256,   128,   64,  1024,    0,   256,  64},
});
// clang-format on

}  // namespace

const Architecture* find_architecture(std::string_view name) {
  name = name.substr(0, name.find(':'));
  // nvcc's targets for one architecture and for its family, such as sm_100a and sm_100f.
  if (name.starts_with("sm_") && (name.ends_with('a') || name.ends_with('f'))) {
    name.remove_suffix(1);
  }
  const auto found = std::ranges::find(architecture_table, name, &Architecture::name);
  return found == architecture_table.end() ? nullptr : &*found;
}

}  // namespace detail

std::vector<std::string_view> known_architectures() {
  std::vector<std::string_view> names(detail::architecture_table.size());
  std::ranges::transform(detail::architecture_table, names.begin(), &detail::Architecture::name);
  return names;
}

}  // namespace tandem
