// What a mirror moves, what it does when it does not fit, and the check mode.

#include <tandem/array.hpp>
#include <tandem/detail/access.hpp>
#include <tandem/heap.hpp>

#include "backends/discovery.hpp"
#include "memory/line_copy.hpp"
#include "platform/pages.hpp"
#include "support/devices.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>

namespace {

using namespace tandem;

constexpr MemoryOptions tracked{
    .sharing = Sharing::phased, .placement = Placement::mirror, .track_writes = true};
constexpr MemoryOptions checked{.sharing = Sharing::phased, .track_writes = true, .check = true};

struct alignas(64) Line {
  std::uint64_t value;
};

std::uint64_t read_on_device(Region& region, const Line* line) {
  Array<std::uint64_t> value{region.device(), 1};
  const Lease lease = region.lend(read_only);
  const View view = lease.view();
  const auto out = value.view();
  region.device().for_each(1, [=] TANDEM_KERNEL(std::size_t) { out[0] = view[line].value; });
  return value[0];
}

DEVICE_TEST(Mirror, SendsEverythingUnlessWritesAreTracked) {
  Heap heap{device, {.sharing = Sharing::phased, .placement = Placement::mirror}};
  const std::span<Line> lines = heap.make_array<Line>(1000);
  for (std::uint64_t round = 1; round <= 2; ++round) {
    lines[500].value = round;
    EXPECT_EQ(read_on_device(heap, &lines[500]), round);
    EXPECT_EQ(heap.statistics().sent, round * 64'000);
  }
}

DEVICE_TEST(Mirror, MovesOnlyMarkedLines) {
  Heap heap{device, tracked};
  const std::span<Line> lines = heap.make_array<Line>(100'000);
  const Line* first = lines.data();
  EXPECT_EQ(read_on_device(heap, first), 0U);
  const MemoryStatistics before = heap.statistics();
  EXPECT_LE(before.tracking, before.used / 40);

  for (const std::size_t i : {0, 31, 32, 32, 99'999}) ++heap.edit(first + i).value;
  lines[7].value = 9;  // Not marked, so the device never sees it.
  EXPECT_EQ(read_on_device(heap, first + 32), 2U);
  EXPECT_EQ(read_on_device(heap, first + 7), 0U);
  EXPECT_EQ(heap.statistics().sent - before.sent, 4 * 64U);
  {
    const Lease lease = heap.lend(writable);
    const View view = lease.view();
    device.for_each(10, [=] TANDEM_KERNEL(std::size_t i) {
      view.edit(first + 1000 * i + 1).value = i;
      view.atomic(&first[99'999].value).fetch_add(1);
    });
  }
  EXPECT_EQ(lines[9001].value, 9U);
  EXPECT_EQ(lines[99'999].value, 11U);
  EXPECT_EQ(lines[7].value, 9U);
  EXPECT_EQ(heap.statistics().received, 11 * 64U);
}

DEVICE_TEST(Mirror, SendsABlockThatIsReused) {
  Heap heap{device, tracked};
  Line* old = heap.make<Line>(1U);
  EXPECT_EQ(read_on_device(heap, old), 1U);
  heap.deallocate(old, sizeof(Line));
  const Line* fresh = heap.make<Line>(2U);
  ASSERT_EQ(fresh, old);
  EXPECT_EQ(read_on_device(heap, fresh), 2U);
  heap.release_mirror();
  EXPECT_EQ(heap.statistics().mirror, 0U);
  EXPECT_EQ(read_on_device(heap, fresh), 2U);
}

DEVICE_TEST(Mirror, ALeaseInPlaceSendsNothingAndLosesNoMark) {
  Heap heap{device, tracked};
  const Line* line = heap.make<Line>(1U);
  EXPECT_EQ(read_on_device(heap, line), 1U);
  const std::size_t sent = heap.statistics().sent;
  heap.edit(line).value = 2;
  {
    const Lease lease = heap.lend_in_place();
    EXPECT_EQ(lease.placement(), Placement::fine);
    EXPECT_EQ(read_on_device(heap, line), 2U);
    EXPECT_EQ(heap.statistics().sent, sent);
  }
  heap.prefetch_edit(line + 1);  // Neither of these marks anything.
  heap.prefetch_edit(nullptr);
  EXPECT_EQ(read_on_device(heap, line), 2U);
  EXPECT_EQ(heap.statistics().sent, sent + sizeof(Line));
}

DEVICE_TEST(Mirror, ACopiedRangeSparesItsNeighbours) {
  Array<std::byte> from{device, 1000};
  Array<std::byte> to{device, 1000};
  std::fill(from.begin(), from.end(), std::byte{1});
  Stream stream{device};
  detail::copy_range_async(detail::Access::stream_state(stream), {from.data(), to.data(), 91, 901});
  stream.wait();
  for (std::size_t i = 0; i < to.size(); ++i) ASSERT_EQ(to[i] == from[i], i >= 91 && i < 901) << i;
}

void grow_past_a_mebibyte_of_device_memory(const Device& device, MemoryOptions options) {
  options.sharing = Sharing::phased;
  options.track_writes = true;
  Heap heap{device, options};
  const Line* line = heap.make<Line>(0U);
  for (const Placement expected : {Placement::mirror, Placement::fine}) {
    {
      const Lease lease = heap.lend(writable);
      EXPECT_EQ(lease.placement(), expected);
      const View view = lease.view();
      device.for_each(100,
                      [=] TANDEM_KERNEL(std::size_t) { view.atomic(&line->value).fetch_add(1); });
    }
    heap.edit(line).value += 1;
    static_cast<void>(heap.allocate(2 << 20));
  }
  EXPECT_EQ(line->value, 202U);
  EXPECT_EQ(heap.statistics().mirror, 0U);
}

DEVICE_TEST(Mirror, WorksInPlacePastItsBudget) {
  if (device.capabilities().integrated) GTEST_SKIP() << "an APU always works in place";
  grow_past_a_mebibyte_of_device_memory(device, {.device_budget = 1 << 20});
}

TEST(SmallCard, AMirrorWorksInPlacePastItsMemory) {
  grow_past_a_mebibyte_of_device_memory(
      detail::open_host(
          {.discrete = true, .link = detail::HostLink::loads_and_stores, .device_memory = 1 << 20}),
      {});
}

DEVICE_TEST(Mirror, AForcedOneThatDoesNotFitIsRefused) {
  Heap heap{device,
            {.sharing = Sharing::phased, .placement = Placement::mirror, .device_budget = 1000}};
  static_cast<void>(heap.allocate(5000));
  EXPECT_ERROR(OutOfMemory, "the budget is 1000 bytes", static_cast<void>(heap.lend(read_only)));
  EXPECT_EQ(*heap.make<int>(1), 1);
}

DEVICE_TEST(Mirror, AdoptsAFileMappedToRead) {
  std::FILE* file = std::tmpfile();
  const Line written[2]{{5}, {6}};
  ASSERT_EQ(write(fileno(file), written, sizeof written), ssize_t{sizeof written});
  void* mapped = mmap(nullptr, sizeof written, PROT_READ, MAP_SHARED, fileno(file), 0);
  ASSERT_NE(mapped, MAP_FAILED);
  {
    const std::span lines{static_cast<const Line*>(mapped), 2};
    // A ROCm that sees pinned memory elsewhere pins only what it can write, even on an APU.
    const Placement placement =
        device.capabilities().grows_in_place ? Placement::automatic : Placement::mirror;
    Region region{device, std::as_bytes(lines), {.placement = placement}};
    EXPECT_EQ(read_on_device(region, &lines[1]), 6U);
    EXPECT_ERROR(UsageError, "adopted as const", static_cast<void>(region.lend(writable)));
  }
  munmap(mapped, sizeof written);
  std::fclose(file);
}

DEVICE_TEST(CheckMode, NamesAnUnmarkedWriteOfTheCpu) {
  Heap heap{device, checked};
  const std::span<Line> lines = heap.make_array<Line>(100);
  read_on_device(heap, lines.data());
  lines[42].value = 1;
  EXPECT_ERROR(CheckError, detail::describe_address(&lines[42]),
               read_on_device(heap, lines.data()));
  EXPECT_EQ(read_on_device(heap, &lines[42]), 1U);
}

DEVICE_TEST(CheckMode, NamesAnUnmarkedWriteOfAKernel) {
  Heap heap{device, checked};
  const Line* line = heap.make<Line>(0U);
  Lease lease = heap.lend(writable);
  const View view = lease.view();
  device.for_each(1, [=] TANDEM_KERNEL(std::size_t) { const_cast<Line&>(view[line]).value = 8; });
  EXPECT_ERROR(CheckError, detail::describe_address(line), lease.end());
  EXPECT_EQ(line->value, 8U);
}

DEVICE_TEST(CheckMode, NamesAWriteUnderAReadOnlyLease) {
  Heap heap{device, checked};
  Line* line = heap.make<Line>(0U);
  EXPECT_ERROR(CheckError, "read-only lease", {
    const Lease lease = heap.lend(read_only);
    line->value = 3;
  });
  EXPECT_EQ(read_on_device(heap, line), 3U);
}

DEVICE_TEST(CheckMode, NamesAPointerThatLeavesItsHeap) {
  Heap heap{device, checked};
  const Line stray{1};
  EXPECT_ERROR(CheckError, detail::describe_address(&stray), read_on_device(heap, &stray));
  EXPECT_ERROR(CheckError, detail::describe_address(&stray), heap.edit(&stray));
  EXPECT_ERROR(CheckError, "null pointer", read_on_device(heap, nullptr));

  // The usual cause: this vector's elements come from the default resource.
  struct Careless {
    std::pmr::vector<int> numbers{1, 2, 3};
  };
  Careless* careless = heap.make<Careless>();
  {
    const Lease lease = heap.lend(read_only);
    const View view = lease.view();
    const auto* numbers = &careless->numbers;
    Array<int> last{device, 1};
    const auto out = last.view();
    const auto open = [=] TANDEM_KERNEL(std::size_t) { out[0] = view.span(view[numbers])[2]; };
    EXPECT_ERROR(CheckError, detail::describe_address(numbers->data()), device.for_each(1, open));
  }
  heap.destroy(careless);
  EXPECT_EQ(read_on_device(heap, heap.make<Line>(4U)), 4U);
}

void follow_without_the_view() {
  const Device device = Device::open("host:discrete");
  Heap heap{device, checked};
  Line* line = heap.make<Line>(0U);
  [[maybe_unused]] const Lease lease = heap.lend(writable);
  std::fputs("lent\n", stderr);
  device.for_each(1, [=] TANDEM_KERNEL(std::size_t) { line->value = 1; });
  _exit(0);
}

TEST(CheckModeDeathTest, ARawAccessFailsOnTheSimulatedCard) {
  EXPECT_DEATH(follow_without_the_view(), "lent");
}

}  // namespace
