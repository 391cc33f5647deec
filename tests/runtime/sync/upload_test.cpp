#include <tandem/error.hpp>
#include <tandem/signal.hpp>
#include <tandem/upload.hpp>

#include "support/devices.hpp"

#include <cstdint>
#include <numeric>

namespace {

DEVICE_TEST(Upload, DeliversEachArraysOwnElements) {
  constexpr std::size_t many = (1U << 20) + 1;  // Their bytes end in half a word.
  for (const std::size_t size : {std::size_t{0}, std::size_t{5}, many}) {
    tandem::Upload<std::uint32_t> upload{device, size};
    EXPECT_TRUE(upload.wait().empty());
    for (const auto carrier : {tandem::Carrier::kernel, tandem::Carrier::copy_engine}) {
      tandem::Array<std::uint32_t> input{device, size};
      tandem::Array<std::uint32_t> output{device, size};
      std::iota(input.begin(), input.end(), 1 + std::uint32_t(carrier));
      upload.start(input, carrier);
      const auto in = upload.wait();
      const auto out = output.view();
      device.for_each(in.size(), [=] TANDEM_KERNEL(std::size_t i) { out[i] = in[i]; });
      EXPECT_TRUE(std::equal(input.begin(), input.end(), output.begin()));
    }
  }
}

DEVICE_TEST(Upload, IsACopyAtEverySize) {
  for (const std::size_t size : {1U, 1U << 17}) {
    tandem::Upload<int> upload{device, size};
    tandem::Array<int> input{device, size};
    input[0] = 1;
    upload.start(input);
    const auto in = upload.wait();
    input[0] = 2;
    upload.start(input);
    tandem::Array<int> output{device, 1};
    const auto out = output.view();
    device.for_each(1, [=] TANDEM_KERNEL(std::size_t) { out[0] = in[0]; });
    EXPECT_EQ(output[0], 1);
  }
}

DEVICE_TEST(Upload, SparesWhatQueuedKernelsHaveYetToRead) {
  for (const std::size_t size : {1U, 1U << 17}) {
    tandem::Upload<int> upload{device, size};
    tandem::Array<int> input{device, size};
    tandem::Array<int> output{device, 6};
    const auto out = output.view();
    tandem::Signal gate{device, 0};
    const auto signal = gate.view();
    tandem::Stream stream{device};
    const auto read_later = [&](int round) {
      input[0] = round + 1;
      upload.start(input, tandem::Carrier::copy_engine);
      const auto in = upload.wait();
      stream.for_each_async(1, [=] TANDEM_KERNEL(std::size_t) { out[round] = in[0]; });
    };
    read_later(0);  // A driver may load a kernel only while no other runs.
    stream.for_each_async(
        1, [=] TANDEM_KERNEL(std::size_t) { (void)signal.wait(tandem::Condition::equal, 1); });
    for (int round = 1; round < 6; ++round) read_later(round);
    gate.store(1);
    stream.wait();
    for (int round = 0; round < 6; ++round) EXPECT_EQ(output[round], round + 1);
  }
}

DEVICE_TEST(Upload, RefusesAnotherSize) {
  tandem::Upload<int> upload{device, 4};
  const tandem::Array<int> input{device, 5};
  EXPECT_ERROR(tandem::UsageError, "is for 4", upload.start(input));
}

}  // namespace
