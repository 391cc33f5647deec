#pragma once

#include <tandem/block.hpp>
#include <tandem/capabilities.hpp>
#include <tandem/error.hpp>
#include <tandem/stream.hpp>

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tandem {

/// What the driver says of a compiled kernel. All zero on the host device.
struct KernelResources {
  unsigned registers = 0;        ///< For each thread.
  std::size_t shared_bytes = 0;  ///< For each block.
  unsigned blocks_per_unit = 0;  ///< How many blocks fit on a compute unit at once.
};

/// A GPU, or the host device that runs the same kernels on CPU threads. A copy is another handle to
/// the same device. Thread-safe.
class Device {
 public:
  /// The device that `TANDEM_DEVICE` names, or else `open("auto")`.
  static Device best();

  /// Opens one of:
  /// - `auto`: a GPU if there is one, else the host, and then `note()` says why.
  /// - `gpu`, `gpu:N`: throws `DeviceError` if it is absent. Under `mpirun` or Slurm, plain `gpu`
  ///   and `auto` pick by the process's rank on its node.
  /// - `host`, `host:apu`: one memory and native atomics.
  /// - `host:apu-coarse`: the same, with phased memory in the `coarse` placement, as on AMD.
  /// - `host:discrete`: a separate mirror, and a link that carries no atomics.
  /// - `host:apu:LANES`, `host:discrete:LANES`: the same, with waves of 32 or 64 lanes.
  ///
  /// Throws `UsageError` for anything else.
  static Device open(std::string_view spec);

  /// The GPUs that this build can use.
  static std::vector<Capabilities> gpus();

  ///@{
  /// Moving one copies it too, so that no handle is ever empty.
  Device(const Device&) = default;
  Device& operator=(const Device&) = default;
  ///@}

  /// What the device is and can do.
  const Capabilities& capabilities() const;

  /// Why `auto` fell back to the host in a build for GPUs. Otherwise empty.
  const std::string& note() const;

  /// The bytes of device memory that are free now.
  std::size_t free_memory() const;

  /// The route that kernels take for `operation` on live memory. Where the vendor reports native
  /// atomics, the first use runs a short contention probe, and a lost update vetoes them:
  /// first all but the three that PCIe carries, and then those too.
  Route route(Operation operation) const;

  /// How long a wait, on either side, may go without progress before it becomes a `Timeout`. Time
  /// spent suspended does not count. One minute at first; raise it for a kernel that runs longer.
  ///
  /// Kernels then get `Status::stopped`. What restarts a wait's deadline, and what happens at it:
  ///
  /// - For a stream: one of its kernels, copies or `native_async` calls ends. The device's kernels
  ///   are stopped.
  /// - For a lease's end: the same, but nothing is stopped.
  /// - For a queue: one of its packets ends. The kernels are stopped.
  /// - For a signal or room in a queue, on the CPU: the value changes, any packet ends, or earlier
  ///   work ends. The kernels are stopped only if a task is stuck.
  /// - For anything in a kernel, or a barrier: any packet ends. The kernels are stopped.
  void set_deadline(std::chrono::nanoseconds deadline) const;

  /// What `set_deadline` set.
  std::chrono::nanoseconds deadline() const;

  /// Gives each thread of later kernels a stack of at least `bytes`, for recursion. A GPU sets that
  /// much memory aside for every thread that it can hold. Blocks until the kernels so far have
  /// ended. Throws `OutOfMemory`, `UsageError` for a size that the device does not allow, or
  /// `DeviceError` for more than 16 KiB before ROCm 7.0.
  ///
  /// At first it is 1 KiB under CUDA, and at least 128 KiB on the host device. An overflow is a
  /// `KernelError` on NVIDIA and a segmentation fault on the host; on AMD it is untried.
  /// `-Xptxas=--suppress-stack-size-warning` silences nvcc's warning about recursion.
  void set_stack_size(std::size_t bytes) const;

  /// The bytes of stack that each thread of a kernel has.
  std::size_t stack_size() const;

  /// Ends every wait in progress, on either side; the CPU's throw `Cancelled`. Work that starts
  /// after all that was queued has ended is not affected. Safe in a signal handler.
  ///
  /// A kernel is given two seconds to stop. Tandem installs no handler that calls this.
  void cancel() const noexcept;

  /// `Stream::for_each_async`, and then `Stream::wait`.
  template <class Body>
  void for_each(std::size_t count, const Body& body) const {
    Stream stream = own_stream();
    stream.for_each_async(count, body);
    stream.wait();
  }

  /// `Stream::launch_async`, and then `Stream::wait`.
  template <class Shared = void, class Body>
  void launch(Grid grid, const Body& body) const {
    Stream stream = own_stream();
    stream.launch_async<Shared>(grid, body);
    stream.wait();
  }

  /// What `launch` would need for `body` in blocks of `threads`.
  template <class Shared = void, class Body>
  KernelResources resources(unsigned threads, const Body& body) const {
    return inspect(detail::describe_launch<Shared>(true, {1, threads}, body));
  }

 private:
  friend struct detail::Access;

  explicit Device(std::shared_ptr<detail::Runtime> runtime) : runtime_{std::move(runtime)} {}

  Stream own_stream() const;
  KernelResources inspect(const detail::Launch& launch) const;

  std::shared_ptr<detail::Runtime> runtime_;
};

}  // namespace tandem
