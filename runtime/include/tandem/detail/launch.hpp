#pragma once

// Turns a lambda or functor into something that a back end can launch.

#include <tandem/block.hpp>
#include <tandem/capabilities.hpp>
#include <tandem/detail/platform/uncaptured.hpp>
#include <tandem/kernel.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <type_traits>

namespace tandem::detail {

using HostKernel = std::function<void(const Block&, void* shared)>;

struct Launch {
  Grid grid;
  std::size_t shared_bytes = 0;
  std::uint32_t max_threads = 0;  ///< What the kernel was compiled for.
  const void* gpu_entry = nullptr;
  bool is_loaded = false;  ///< The entry came from `Backend::load`, and takes no body.
  std::span<const std::byte> body;
  HostKernel host_kernel;
};

/// A functor can promise smaller blocks, which leaves each thread more registers, and ask that
/// several blocks fit on a compute unit.
template <class Body>
constexpr unsigned max_threads_of() {
  if constexpr (requires { Body::max_threads; }) {
    return Body::max_threads;
  } else {
    return 1024;
  }
}

template <class Body>
constexpr unsigned min_blocks_of() {
  if constexpr (requires { Body::min_blocks; }) {
    return Body::min_blocks;
  } else {
    return 1;
  }
}

inline constexpr std::size_t shared_alignment = 16;

template <class Shared, class Body>
TANDEM_KERNEL void run_thread(const Body& body, const Block& block, [[maybe_unused]] void* shared) {
  if constexpr (std::is_void_v<Shared>) {
    body(block);
  } else {
    body(block, *static_cast<Shared*>(shared));
  }
}

#if defined(TANDEM_DETAIL_GPU_SOURCE)

#if defined(__HIP__)
#define TANDEM_DETAIL_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads)
#define TANDEM_DETAIL_IN_PLACE
#else
#define TANDEM_DETAIL_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads, blocks)
// Otherwise a body whose address is taken is copied to each thread's stack, which is slow, and on
// which nvcc 13.0 can fail with "Broken function found".
#define TANDEM_DETAIL_IN_PLACE __grid_constant__
#endif

template <class Shared, class Body, unsigned threads, unsigned blocks>
__global__ void TANDEM_DETAIL_LAUNCH_BOUNDS(threads, blocks)
    gpu_kernel(const TANDEM_DETAIL_IN_PLACE Body body) {
  extern __shared__ __attribute__((aligned(shared_alignment))) std::byte tandem_block_shared[];
  run_thread<Shared>(body, Block{{gridDim.x, blockDim.x}, blockIdx.x, threadIdx.x},
                     tandem_block_shared);
}

/// Loading a kernel can wait for those that are running, so the runtime loads them all up front.
const void* enlist_kernel(const void* entry) noexcept;

template <class Shared, class Body>
struct GpuEntry {
  static const void* address() {
    static_cast<void>(enlisted);
    return reinterpret_cast<const void*>(
        &gpu_kernel<Shared, Body, max_threads_of<Body>(), min_blocks_of<Body>()>);
  }
  static inline const void* const enlisted = enlist_kernel(address());
};

#endif

/// The result refers to `body`.
template <class Shared, class Body>
Launch describe_launch(bool on_gpu, Grid grid, const Body& body) {
  static_assert(!std::is_polymorphic_v<Body>, "a kernel cannot have virtual functions");
  Launch launch{.grid = grid, .max_threads = max_threads_of<Body>()};
  launch.body = {reinterpret_cast<const std::byte*>(&body), sizeof body};
  if constexpr (!std::is_void_v<Shared>) {
    static_assert(std::is_trivial_v<Shared> && alignof(Shared) <= shared_alignment,
                  "block-shared memory is a trivial type aligned to at most 16 bytes");
    launch.shared_bytes = sizeof(Shared);
  }
#if defined(TANDEM_DETAIL_GPU_SOURCE)
  launch.gpu_entry = GpuEntry<Shared, Body>::address();
#elif defined(TANDEM_GPU_BACKEND)
  static_assert(sizeof(Body) == 0,
                "this file launches a kernel: add it with tandem_kernel_sources");
#endif
  if (!on_gpu) {
    const Uncaptured uncaptured;
    launch.host_kernel = [body](const Block& block, void* shared) {
      run_thread<Shared>(body, block, shared);
    };
  }
  return launch;
}

/// A kernel's bytes, as the runtime searches them for pointers and views. Padding is cleared where
/// the compiler can, since it holds whatever was on the stack.
template <class Body>
class Captures {
 public:
  explicit Captures(const Body& body) {
    __builtin_memcpy(bytes_, static_cast<const void*>(&body), sizeof body);
#if __has_builtin(__builtin_clear_padding)
    if constexpr (std::is_trivially_copyable_v<Body>) {
      __builtin_clear_padding(reinterpret_cast<Body*>(bytes_));
    }
#endif
  }

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  alignas(Body) std::byte bytes_[sizeof(Body)];
};

/// How `for_each` spreads its indices: each thread takes `run` adjacent ones.
struct Spread {
  Grid grid;
  std::size_t run;
};

inline constexpr unsigned for_each_threads = 256;

Spread spread(const Capabilities& capabilities, std::size_t count);

/// Which of `count` equal parts of the indices a block takes. Blocks start roughly in order, and
/// these parts make them advance through many stretches of an array at once. A stretch that the CPU
/// has just used is in one core's cache, which cannot keep the link busy by itself.
TANDEM_KERNEL constexpr std::uint32_t part_for_block(std::uint32_t block, std::uint32_t count) {
  constexpr std::uint32_t stretches = 128;
  // Going further afield gains nothing across the link, and slows a pass over device memory.
  constexpr std::uint32_t window = 1 << 14;
  const std::uint32_t place = block % window;
  const std::uint32_t start = block - place;
  const std::uint32_t length = (count - start < window ? count - start : window) / stretches;
  if (place >= length * stretches) return block;
  return start + place % stretches * length + place / stretches;
}

template <class Body>
struct ForEach {
  static constexpr unsigned max_threads = for_each_threads;
  static constexpr unsigned min_blocks = min_blocks_of<Body>();

  std::size_t first;
  std::size_t last;
  std::size_t run;
  Body body;

  TANDEM_KERNEL void operator()(const Block& block) const {
    const std::size_t part = part_for_block(block.index(), block.count());
    const std::size_t begin = first + (part * block.size() + block.thread()) * run;
    const std::size_t end = begin + run < last ? begin + run : last;
#if defined(TANDEM_DETAIL_GPU_CODE)
#pragma unroll 1
#endif
    for (std::size_t i = begin; i < end; ++i) body(i);
  }
};

}  // namespace tandem::detail
