#include <tandem/array.hpp>
#include <tandem/heap.hpp>

#include "with_hip_double.hpp"

#include <hip/hip_version.h>

#include <tuple>

namespace hip_double {
namespace {

using tandem::Device;
using tandem::DeviceError;
using tandem::Heap;
using tandem::KernelError;
using tandem::OutOfMemory;

using HipFailures = WithHipDouble;

/// Makes each kind of driver call that reports its failure as a `DeviceError`.
void use_every_path() {
  const Device device = Device::open("gpu:0");
  for (const auto placement : {tandem::Placement::mirror, tandem::Placement::managed}) {
    Heap heap{device,
              {.sharing = tandem::Sharing::phased, .placement = placement, .capacity = 8 * mib}};
    std::ignore = heap.make<int>();
    heap.lend(tandem::read_only).end();
  }
}

TEST_F(HipFailures, EachFailingCallIsADeviceErrorThatNamesTheCause) {
  for (const char* function :
       {"hipGetDevice", "hipGetDeviceProperties", "hipFuncGetAttributes", "hipHostMalloc",
        "hipMalloc", "hipMallocManaged", "hipMemGetInfo", "hipStreamCreateWithPriority",
        "hipMemsetAsync", "hipMemcpyAsync", "hipMemAdvise", "hipMemPrefetchAsync"}) {
    SCOPED_TRACE(function);
    install({.gpus = {card(false)}});
    fail(function, hipErrorInvalidValue);
    EXPECT_ERROR(DeviceError, "hipErrorInvalidValue", use_every_path());
    EXPECT_EQ(outstanding(), 0U);
    EXPECT_EQ(hipGetLastError(), hipSuccess);
    fail(function, hipSuccess);
    EXPECT_NO_THROW(use_every_path());
  }
}

TEST_F(HipFailures, WithoutAGpuOnlyAutoFallsBack) {
  install({});
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "no AMD GPU", Device::open("auto").note());
  EXPECT_ERROR(DeviceError, "hipErrorNoDevice", Device::open("gpu"));
}

TEST_F(HipFailures, ABuildForAnotherArchitectureNamesTheRightOne) {
  install({.gpus = {apu()}});
  fail("hipFuncGetAttributes", hipErrorNoBinaryForGpu);
  EXPECT_ERROR(DeviceError, "Build it for gfx90c", Device::open("gpu"));
}

TEST_F(HipFailures, ExhaustionIsOutOfMemoryAndPasses) {
  const Device device = open({.agent = hsa_double::card(true), .bytes = 4 * mib});
  EXPECT_ERROR(OutOfMemory, "on the device", tandem::Scratch<std::byte>(device, 5 * mib));
  fail("hipHostMalloc", hipErrorOutOfMemory);
  EXPECT_ERROR(OutOfMemory, "host memory", tandem::Array<std::byte>(device, mib));
  fail("hipHostMalloc", hipSuccess);
  EXPECT_NO_THROW(tandem::Scratch<std::byte>(device, mib));
  EXPECT_NO_THROW(tandem::Array<std::byte>(device, mib));
}

TEST_F(HipFailures, ARefusedLaunchIsAKernelError) {
  tandem::Stream stream{open(card())};
  fail("hipLaunchKernel", hipErrorNoBinaryForGpu);
  EXPECT_ERROR(KernelError, "hipErrorNoBinaryForGpu", launch_empty_kernel(stream));
  EXPECT_ERROR(KernelError, "native stream", stream.native_async([](void* native) {
    std::ignore = hipLaunchKernel(nullptr, {}, {}, nullptr, 0, static_cast<hipStream_t>(native));
  }));
}

TEST_F(HipFailures, AKernelThatFaultsIsAKernelErrorForWhoeverWaits) {
  tandem::Stream stream{open(card())};
  launch_empty_kernel(stream);
  fail("hipStreamQuery", hipErrorIllegalAddress);
  EXPECT_ERROR(KernelError, "hipErrorIllegalAddress", stream.wait());
}

TEST_F(HipFailures, AnIllegalAddressSuggestsItsCommonCauses) {
  for (const char* advice : {"AllocateIn", "MemoryOptions::check", "set_stack_size"}) {
    tandem::Stream stream{open(card())};
    launch_empty_kernel(stream);
    fail("hipStreamQuery", hipErrorIllegalAddress);
    EXPECT_ERROR(KernelError, advice, stream.wait());
    fail("hipStreamQuery", hipSuccess);
  }
}

TEST_F(HipFailures, TheStackSizeIsSetOrRefusedWithAReason) {
  const Device device = open(card());
#if HIP_VERSION >= 50300000
  device.set_stack_size(4096);
  EXPECT_EQ(device.stack_size(), 4096U);
  fail("hipDeviceSetLimit", hipErrorOutOfMemory);
  EXPECT_ERROR(OutOfMemory, "a stack of", device.set_stack_size(mib));
#else
  EXPECT_NO_THROW(device.set_stack_size(device.stack_size()));
  EXPECT_ERROR(DeviceError, "ROCm 7.0", device.set_stack_size(mib));
#endif
}

TEST_F(HipFailures, AStackThatLaunchesWouldCutDownIsRefused) {
  const Device device = open({.gpus = {card()}, .runtime_version = rocm_6_3});
  constexpr std::size_t most = 16 << 10;
  device.set_stack_size(most);
  EXPECT_ERROR(DeviceError, "ROCm 7.0", device.set_stack_size(most + 1));
  EXPECT_EQ(device.stack_size(), most);
}

}  // namespace
}  // namespace hip_double
