#include "backends/hip/hip_stream.hpp"

#include "backends/hip/hip_call.hpp"
#include "backends/hip/loaded_kernels.hpp"

#include <array>
#include <mutex>
#include <utility>
#include <vector>

namespace tandem::detail {
namespace {

const char* likely_cause(hipError_t status) {
  if (status != hipErrorIllegalAddress) return "";
  // The driver reports the two alike.
  return " Most often, a container or member has a buffer that was allocated outside the heap, "
         "that is outside an AllocateIn scope. A kernel may also have written under a read-only "
         "lease, or reached a heap that its captures do not lead to, which then needs a lease. If "
         "it recurses, it may have run out of stack, which Device::set_stack_size enlarges.";
}

/// What a query said. Throws `KernelError` if a kernel failed.
bool has_ended(hipError_t status) {
  if (status == hipSuccess) return true;
  if (status == hipErrorNotReady) {
    // Before ROCm 7 this stays behind as the last error, for the user's own checks to trip over.
    if (hipPeekAtLastError() == hipErrorNotReady) static_cast<void>(hipGetLastError());
    return false;
  }
  throw KernelError{"a kernel failed: " + take_error(status) + '.' + likely_cause(status) +
                    " The process must restart to use the GPU again. To find the cause, run on "
                    "host:discrete with MemoryOptions::check"};
}

/// Making an event takes longer than recording one, so a stream keeps those that it has used.
class EventPool {
 public:
  EventPool() = default;
  EventPool(const EventPool&) = delete;
  EventPool& operator=(const EventPool&) = delete;

  ~EventPool() {
    for (hipEvent_t event : spare_) {
      if (const hipError_t status = hipEventDestroy(event); status != hipSuccess)
        take_error(status);
    }
  }

  hipEvent_t take() {
    hipEvent_t event{};
    if (const std::lock_guard lock{mutex_}; !spare_.empty()) {
      event = spare_.back();
      spare_.pop_back();
      return event;
    }
    // ROCm queues it as a barrier that acquires and releases at system scope.
    check(hipEventCreateWithFlags(&event, hipEventDisableTiming | hipEventReleaseToSystem),
          "creating an event");
    return event;
  }

  void give_back(hipEvent_t event) {
    const std::lock_guard lock{mutex_};
    spare_.push_back(event);
  }

 private:
  std::mutex mutex_;
  std::vector<hipEvent_t> spare_;
};

struct HipMarker final : Marker {
  HipMarker(int gpu, std::shared_ptr<EventPool> from)
      : index{gpu}, pool{std::move(from)}, event{pool->take()} {}
  ~HipMarker() override { pool->give_back(event); }
  HipMarker(const HipMarker&) = delete;
  HipMarker& operator=(const HipMarker&) = delete;

  bool passed() override {
    const OnGpu current{index};
    return has_ended(hipEventQuery(event));
  }

  int index;
  std::shared_ptr<EventPool> pool;
  hipEvent_t event;
};

class HipStream final : public BackendStream {
 public:
  HipStream(int index, PinnedRanges& pinned, hipStream_t stream, bool owned)
      : index_{index}, pinned_{pinned}, stream_{stream}, owned_{owned} {}

  ~HipStream() override {
    if (!owned_) return;
    // It fails only once the device has, and that has been reported.
    if (hipStreamDestroy(stream_) != hipSuccess) static_cast<void>(hipGetLastError());
  }

  void launch(const Launch& launch) override {
    const OnGpu current{index_};
    if (launch.is_loaded) return launch_loaded(index_, launch, stream_);
    allow_shared_memory(launch);
    std::array arguments{static_cast<void*>(const_cast<std::byte*>(launch.body.data()))};
    const hipError_t status =
        hipLaunchKernel(launch.gpu_entry, dim3{launch.grid.blocks}, dim3{launch.grid.threads},
                        arguments.data(), launch.shared_bytes, stream_);
    if (status == hipSuccess) return;
    throw KernelError{"cannot launch a kernel: " + take_error(status) +
                      ". Check that the program was built for this GPU's architecture"};
  }

  void copy(void* to, const void* from, std::size_t bytes) override {
    const OnGpu current{index_};
    for (std::size_t done = 0, run = 0; done < bytes; done += run) {
      void* const target = static_cast<std::byte*>(to) + done;
      const void* const source = static_cast<const std::byte*>(from) + done;
      run = pinned_.run_at(target, pinned_.run_at(source, bytes - done));
      check(hipMemcpyAsync(target, source, run, hipMemcpyDefault, stream_), "queueing a copy");
    }
  }

  void fill(void* to, std::byte value, std::size_t bytes) override {
    const OnGpu current{index_};
    for (std::size_t done = 0, run = 0; done < bytes; done += run) {
      void* const target = static_cast<std::byte*>(to) + done;
      run = pinned_.run_at(target, bytes - done);
      check(hipMemsetAsync(target, static_cast<int>(value), run, stream_), "queueing a fill");
    }
  }

  void prefetch(const void* managed, std::size_t bytes, bool to_device) override {
    const OnGpu current{index_};
    check(hipMemPrefetchAsync(managed, bytes, to_device ? index_ : hipCpuDeviceId, stream_),
          "queueing a prefetch");
  }

  void with_native(const std::function<void(void*)>& enqueue) override {
    const OnGpu current{index_};
    enqueue(stream_);
    if (const hipError_t status = hipGetLastError(); status != hipSuccess) {
      throw KernelError{"work queued on a native stream was refused: " + take_error(status)};
    }
  }

  std::shared_ptr<Marker> mark() override {
    const OnGpu current{index_};
    const auto marker = std::make_shared<HipMarker>(index_, events_);
    check(hipEventRecord(marker->event, stream_), "recording an event");
    return marker;
  }

  void follow(const Marker& marker) override {
    const OnGpu current{index_};
    check(hipStreamWaitEvent(stream_, static_cast<const HipMarker&>(marker).event, 0),
          "ordering two streams");
  }

  bool done() override {
    const OnGpu current{index_};
    return has_ended(hipStreamQuery(stream_));
  }

 private:
  int index_;
  PinnedRanges& pinned_;
  hipStream_t stream_;
  bool owned_;
  std::shared_ptr<EventPool> events_ = std::make_shared<EventPool>();
};

}  // namespace

void allow_shared_memory(const Launch& launch) {
  constexpr std::size_t allowed_by_default = std::size_t{48} << 10;
  if (launch.shared_bytes <= allowed_by_default) return;
  check(hipFuncSetAttribute(launch.gpu_entry, hipFuncAttributeMaxDynamicSharedMemorySize,
                            static_cast<int>(launch.shared_bytes)),
        "granting a kernel its block-shared memory");
}

std::unique_ptr<BackendStream> make_hip_stream(int index, PinnedRanges& pinned, Priority priority) {
  const OnGpu current{index};
  hipStream_t stream{};
  // Non-blocking, or the user's default stream would wait for a resident kernel.
  if (priority == Priority::normal) {
    check(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking), "creating a stream");
  } else {
    int least = 0;
    int greatest = 0;
    check(hipDeviceGetStreamPriorityRange(&least, &greatest), "listing stream priorities");
    check(hipStreamCreateWithPriority(&stream, hipStreamNonBlocking,
                                      priority == Priority::high ? greatest : least),
          "creating a stream");
  }
  return std::make_unique<HipStream>(index, pinned, stream, true);
}

std::unique_ptr<BackendStream> wrap_hip_stream(int index, PinnedRanges& pinned, void* native) {
  return std::make_unique<HipStream>(index, pinned, static_cast<hipStream_t>(native), false);
}

}  // namespace tandem::detail
