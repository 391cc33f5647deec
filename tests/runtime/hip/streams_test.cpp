// Streams on ROCm, where they share a few hardware queues.

#include <tandem/heap.hpp>

#include "with_hip_double.hpp"

#include <chrono>
#include <cstdlib>
#include <tuple>
#include <utility>
#include <vector>

namespace hip_double {
namespace {

using tandem::Device;
using tandem::Sharing;
using tandem::Stream;

using HipStreams = WithHipDouble;

std::vector<Stream> make_streams(const Device& device, int count) {
  std::vector<Stream> streams;
  streams.reserve(count);
  for (int i = 0; i < count; ++i) streams.emplace_back(device);
  return streams;
}

/// Launches a kernel, and returns HIP's stream.
const void* launch_on(Stream& stream) {
  launch_empty_kernel(stream);
  return take_calls("hipLaunchKernel").back().address;
}

TEST_F(HipStreams, TandemsOwnWorkStandsBehindNoneOfTheUsersKernels) {
  for (const auto& [gpu, sharing] : {std::pair{apu(), Sharing::phased},
                                     {apu(), Sharing::transparent},
                                     {card(), Sharing::phased},
                                     {card(), Sharing::transparent}}) {
    const Device device = open(gpu);
    std::vector<Stream> streams = make_streams(device, 8);
    for (Stream& stream : streams) {
      tandem::Heap heap{device, sharing};
      std::ignore = heap.make<int>();
      tandem::Lease lease = [&] {
        const RunningKernel waiting{launch_on(stream)};
        launch_empty_kernel(device);
        return heap.lend(tandem::read_only);
      }();
      EXPECT_NO_THROW(lease.end());
    }
  }
}

TEST_F(HipStreams, PastTheLimitAStreamWaitsAndTheTimeoutSaysWhy) {
  const Device device = open(card());
  device.set_deadline(std::chrono::milliseconds{20});
  tandem::Heap heap{device, Sharing::live};
  const auto timeout = [&] {
    return testing_support::message_of<tandem::Timeout>([&] { heap.lend(tandem::read_only).end(); })
        .value();
  };
  std::vector<Stream> streams = make_streams(device, 3);
  {
    const RunningKernel waiting{launch_on(streams[0])};
    EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "GPU_MAX_HW_QUEUES", timeout());
  }
  Stream fourth{device};
  const RunningKernel on_the_default_stream{nullptr};
  launch_on(streams[0]);
  launch_on(fourth);
  EXPECT_TRUE(streams[0].done());
  EXPECT_FALSE(fourth.done());
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "GPU_MAX_HW_QUEUES=5", timeout());
}

TEST_F(HipStreams, TheLimitFollowsTheEnvironment) {
  EXPECT_EQ(open(card()).capabilities().hardware_queues, 4U);
  setenv("GPU_MAX_HW_QUEUES", "16", 1);
  EXPECT_EQ(open(card()).capabilities().hardware_queues, 16U);
  unsetenv("GPU_MAX_HW_QUEUES");
}

TEST_F(HipStreams, AQueryLeavesNoErrorBehind) {
  Stream stream{open({.gpus = {card()}, .runtime_version = rocm_6_3})};
  const RunningKernel waiting{launch_on(stream)};
  EXPECT_FALSE(stream.done());
  EXPECT_EQ(hipGetLastError(), hipSuccess);
}

}  // namespace
}  // namespace hip_double
