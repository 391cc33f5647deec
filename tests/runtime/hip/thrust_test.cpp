// Thrust, CUB and a program's own kernel, all on the default stream.

#if defined(__CUDACC__)  // clang-tidy cannot parse CUDA 13's headers.

#include <tandem/allocate_in.hpp>
#include <tandem/array.hpp>

#include "support/devices.hpp"

#include <thrust/execution_policy.h>
#include <thrust/sequence.h>
#include <cub/device/device_reduce.cuh>

#include <numeric>
#include <span>
#include <vector>

namespace {

constexpr int number_count = 10'000'000;  // More than one piece of a transparent heap.

__global__ void add_late(int* number) {
  for (int nap = 0; nap < 100; ++nap) __nanosleep(500'000);
  ++*number;
}

long long sum_by_cub(const tandem::Device& device, const int* numbers) {
  tandem::Array<long long> sum{device, 1};
  std::size_t bytes = 0;
  EXPECT_EQ(cub::DeviceReduce::Sum(nullptr, bytes, numbers, sum.data(), number_count), cudaSuccess);
  tandem::Scratch<char> room{device, bytes};
  EXPECT_EQ(cub::DeviceReduce::Sum(room.data(), bytes, numbers, sum.data(), number_count),
            cudaSuccess);
  EXPECT_EQ(cudaStreamSynchronize(nullptr), cudaSuccess);
  return sum[0];
}

class VendorLibraries : public testing::Test {
  void SetUp() override {
    if (tandem::Device::gpus().empty()) GTEST_SKIP() << "they need a GPU";
  }
};

TEST_F(VendorLibraries, TakeATransparentHeapsOwnPointers) {
  const auto device = tandem::Device::open("gpu:0");
  tandem::Heap heap{device, tandem::Sharing::transparent};
  std::vector<int> numbers;
  {
    const tandem::AllocateIn scope{heap};
    numbers.assign(number_count, 2);
  }
  {
    const tandem::Lease lease = heap.lend(tandem::writable);
    EXPECT_EQ(sum_by_cub(device, numbers.data()), 2 * number_count);
    thrust::sequence(thrust::device, numbers.data(), numbers.data() + number_count);
    add_late<<<1, 1>>>(&numbers.back());  // Only the lease waits for this.
  }
  EXPECT_EQ(numbers[12345], 12345);
  EXPECT_EQ(numbers.back(), number_count);
}

TEST_F(VendorLibraries, TakeAPhasedHeapsDeviceAddresses) {
  const auto device = tandem::Device::open("gpu:0");
  tandem::Heap heap{device, tandem::Sharing::phased};
  const std::span<int> numbers = heap.make_array<int>(number_count);
  {
    const tandem::Lease lease = heap.lend(tandem::writable);
    int* const on_device = lease.edit_on_device(numbers.data(), numbers.size());
    thrust::sequence(thrust::device, on_device, on_device + number_count, 1, 0);
    EXPECT_EQ(sum_by_cub(device, lease.view().device_address(numbers.data())), number_count);
  }
  EXPECT_EQ(std::accumulate(numbers.begin(), numbers.end(), 0), number_count);
}

}  // namespace

#endif
