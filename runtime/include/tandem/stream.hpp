#pragma once

#include <tandem/block.hpp>
#include <tandem/detail/launch.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace tandem {

class Device;

namespace detail {
class Runtime;
class StreamState;
enum class StreamUse : std::uint8_t;
struct Access;
}  // namespace detail

/// Kernels and copies that run in order, while the caller goes on. For one thread at a time.
class Stream {
 public:
  /// A stream of its own, which runs beside the device's others.
  explicit Stream(const Device& device);

  /// Uses the caller's own `hipStream_t` or `cudaStream_t`, which must outlive this. Queue kernels
  /// that use Tandem's views through `native_async`, so that their calls to the CPU are served.
  Stream(const Device& device, void* native);

  ///@{
  /// The stream that was moved from then throws `UsageError`.
  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;
  ///@}

  /// Waits. A failure is thrown by the device's next wait, or printed if there is none.
  ~Stream();

  /// Runs `body(i)` for each `i` below `count`, in no order. `body` is copied.
  ///
  /// Neighbouring blocks get distant indices, since reading an `Array` in order, just after CPU
  /// threads have used it, falls short of the link's speed. That slows a pass over device memory a
  /// little.
  template <class Body>
  void for_each_async(std::size_t count, const Body& body) {
    for_each_async(0, count, body);
  }

  /// Runs `body(i)` for each `i` from `first` up to but without `last`.
  template <class Body>
  void for_each_async(std::size_t first, std::size_t last, const Body& body) {
    if (first >= last) return;
    const detail::Spread spread = detail::spread(capabilities(), last - first);
    launch_async(spread.grid, detail::ForEach<Body>{first, last, spread.run, body});
  }

  /// Runs `body(block)` on each thread of `grid`, or `body(block, shared)` with one uninitialised
  /// `Shared` for each block. Throws `KernelError`, naming the limit, if the device cannot,
  /// and `UsageError` if `body` holds a view from another device, of a lease that has ended, or of
  /// one that is bound to another stream. The transparent heaps that `body` leads to are sent
  /// first.
  ///
  /// A functor's `static constexpr unsigned max_threads` and `min_blocks` set its launch bounds.
  template <class Shared = void, class Body>
  void launch_async(Grid grid, const Body& body) {
    detail::Launch launch = detail::describe_launch<Shared>(capabilities().is_gpu, grid, body);
    const detail::Captures<Body> captures{body};
    launch.body = captures.bytes();
    submit(launch);
  }

  /// Calls `enqueue` with the native stream, to queue your own kernels or a vendor library's.
  /// Those kernels may use Tandem's views, and the transparent heaps that are lent: all of them, if
  /// none is. Throws `UsageError` on the host device.
  void native_async(const std::function<void(void* native)>& enqueue);

  /// Copies between any two of an `Array`, a `Scratch`, a heap and pinned host memory. Other host
  /// memory works too, but makes the call block. So does a copy from host memory to host memory on
  /// an AMD GPU, which on an APU is any that has no `Scratch` at one end.
  void copy_async(void* to, const void* from, std::size_t bytes);

  /// Sets each byte of part of a `Scratch` or a heap.
  void fill_async(void* to, std::byte value, std::size_t bytes);

  /// Whether all that was queued has ended; if so, its writes are back. It waits for no kernel, and
  /// reports no error.
  bool done() const;

  /// Blocks until all that was queued has ended, every call that it posted has been served, and its
  /// writes to transparent heaps are back.
  ///
  /// Throws the first failure on the device since the oldest of that work was queued: a
  /// `KernelError`, `CheckError`, `Timeout` or `Cancelled`, or what a callback threw. The deadline
  /// starts again whenever a kernel, a copy or a whole `native_async` ends.
  void wait();

 private:
  friend class Device;
  friend struct detail::Access;

  Stream(std::shared_ptr<detail::Runtime> runtime, detail::StreamUse use, void* native = nullptr);

  detail::StreamState& state() const;
  const Capabilities& capabilities() const;
  void submit(const detail::Launch& launch);

  std::shared_ptr<detail::Runtime> runtime_;
  std::shared_ptr<detail::StreamState> state_;
};

}  // namespace tandem
