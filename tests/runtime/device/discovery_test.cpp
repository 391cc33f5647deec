#include "backends/discovery.hpp"

#include <tandem/device.hpp>
#include <tandem/placement.hpp>

#include "device/backend.hpp"
#include "support/devices.hpp"

namespace {

using namespace tandem;

TEST(Discovery, OpensEachHostProfile) {
  EXPECT_TRUE(Device::open("host").capabilities().integrated);
  EXPECT_EQ(Device::open("host:apu").route(Operation::bit_or), Route::native);
  const Device card = Device::open("host:discrete:64");
  EXPECT_FALSE(card.capabilities().integrated);
  EXPECT_FALSE(card.capabilities().is_gpu);
  EXPECT_EQ(card.capabilities().wave_size, 64U);
  EXPECT_EQ(card.route(Operation::add), Route::delegated);
  EXPECT_LE(card.capabilities().device_memory, card.capabilities().host_memory);
}

TEST(Discovery, NamesTheChoicesForAnUnknownDevice) {
  for (const char* spec :
       {"", "cpu", "gpu:", "gpu:-1", "gpu:1x", "host:", "host:apu:7", "hostile"}) {
    EXPECT_ERROR(UsageError, "host:discrete", Device::open(spec)) << spec;
  }
}

TEST(Discovery, OnlyAutoFallsBackToTheHost) {
  if (!Device::gpus().empty()) {
    EXPECT_TRUE(Device::open("auto").capabilities().is_gpu);
    EXPECT_ERROR(DeviceError, "gpu:0", Device::open("gpu:999"));
    return;
  }
  EXPECT_ERROR(DeviceError, "cannot use a GPU", Device::open("gpu"));
  const Device fallback = Device::open("auto");
  EXPECT_FALSE(fallback.capabilities().is_gpu);
#if defined(TANDEM_GPU_BACKEND)
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "GPU was found", fallback.note());
#else
  EXPECT_EQ(fallback.note(), "");
#endif
}

TEST(Routes, FollowWhatTheVendorReports) {
  const Capabilities pcie{.native_atomics = detail::pcie_operations};
  EXPECT_EQ(choose_route(pcie, Operation::add), Route::native);
  EXPECT_EQ(choose_route(pcie, Operation::exchange), Route::native);
  EXPECT_EQ(choose_route(pcie, Operation::min), Route::cas_loop);
  EXPECT_EQ(choose_route(pcie, Operation::float_add), Route::cas_loop);
  for (const Operation operation : all_operations) {
    EXPECT_EQ(choose_route({}, operation), Route::delegated) << name(operation);
  }
}

TEST(Routes, AProbeVetoesAFalseReport) {
  const Device drops_some = detail::open_host({.discrete = true,
                                               .link = detail::HostLink::pcie_atomics,
                                               .claimed_atomics = detail::every_operation});
  EXPECT_EQ(drops_some.route(Operation::bit_xor), Route::cas_loop);
  EXPECT_EQ(drops_some.route(Operation::add), Route::native);
  const Device splits_all = detail::open_host({.discrete = true,
                                               .link = detail::HostLink::loads_and_stores,
                                               .claimed_atomics = detail::every_operation});
  EXPECT_EQ(splits_all.route(Operation::add), Route::delegated);
}

TEST(Routes, AProbeNeverGrantsWhatIsNotReported) {
  EXPECT_EQ(detail::open_host({.claimed_atomics = 0}).route(Operation::add), Route::delegated);
}

TEST(Placements, FollowTheSharingAndTheDevice) {
  const Capabilities card{};
  const Capabilities apu{.integrated = true, .coarse_grained = true};
  const Capabilities plain_apu{.integrated = true};
  EXPECT_EQ(choose_placement(card, {Sharing::phased}).placement, Placement::mirror);
  EXPECT_EQ(choose_placement(card, {Sharing::live}).placement, Placement::fine);
  EXPECT_EQ(choose_placement(apu, {Sharing::phased}).placement, Placement::coarse);
  EXPECT_EQ(choose_placement(apu, {Sharing::live}).placement, Placement::fine);
  EXPECT_EQ(choose_placement(plain_apu, {Sharing::phased}).placement, Placement::fine);
  EXPECT_EQ(choose_placement(apu, {.sharing = Sharing::phased, .check = true}).placement,
            Placement::mirror);
}

TEST(Placements, AnImpossibleOneIsRefusedWithTheReason) {
  const Capabilities card{.name = "a card"};
  const auto force = [&](Sharing sharing, Placement placement) {
    choose_placement(card, {sharing, placement});
  };
  EXPECT_ERROR(PlacementError, "only at a lease", force(Sharing::live, Placement::mirror));
  EXPECT_ERROR(PlacementError, "not coherent", force(Sharing::live, Placement::coarse));
  EXPECT_ERROR(PlacementError, "no managed memory", force(Sharing::phased, Placement::managed));
  EXPECT_ERROR(PlacementError, "on a card: its kernels", force(Sharing::live, Placement::system));
}

}  // namespace
