#include <tandem/array.hpp>
#include <tandem/heap.hpp>

#include "with_hip_double.hpp"

#include <optional>
#include <string>
#include <tuple>

namespace hip_double {
namespace {

using tandem::Device;
using tandem::Heap;
using tandem::Lease;
using tandem::Placement;
using tandem::Region;
using tandem::Sharing;

using HipMemory = WithHipDouble;

constexpr unsigned reachable = hipHostMallocMapped | hipHostMallocPortable;
constexpr std::size_t heap_bytes = 24 * mib;

/// With room to align the heap to a huge page, given the driver's own alignment.
constexpr std::size_t padded_heap_bytes = heap_bytes + 2 * mib - 256;

/// The one call so far of `function` for `bytes`.
Call only_call(std::string_view function, std::size_t bytes) {
  std::vector<Call> calls = take_calls(function);
  std::erase_if(calls, [&](const Call& call) { return call.bytes != bytes; });
  EXPECT_EQ(calls.size(), 1U) << function;
  return calls.at(0);
}

/// Whether all of the heap lies in what `call` allocated.
bool holds(const Call& call, const Heap& heap) {
  const auto* const first = static_cast<const std::byte*>(call.address);
  const auto* const aligned = first + -reinterpret_cast<std::uintptr_t>(first) % (2 * mib);
  return heap.contains(aligned) && !heap.contains(aligned - 1) &&
         !heap.contains(first + call.bytes);
}

std::size_t bytes_of(std::string_view function) {
  std::size_t bytes = 0;
  for (const Call& call : take_calls(function)) bytes += call.bytes;
  return bytes;
}

TEST_F(HipMemory, AHeapGrowsInPlaceInItsOwnGrain) {
  for (const auto& [gpu, sharing] : {std::pair{card(), Sharing::live},
                                     {card(), Sharing::phased},
                                     {apu(), Sharing::live},
                                     {apu(), Sharing::phased}}) {
    {
      Heap heap{open(gpu), sharing};
      std::ignore = heap.make<int>();
      EXPECT_LT(bytes_of("hipHostMalloc") + bytes_of("hipHostRegister"), mib);
      const std::size_t before = hsa_double::coarse_bytes();
      std::ignore = heap.make_array<std::byte>(40 * mib);
      const std::size_t grown = bytes_of("hipHostRegister");
      EXPECT_GE(grown, 40 * mib);
      EXPECT_EQ(hsa_double::coarse_bytes() - before,
                heap.placement() == Placement::coarse ? grown : 0);
      EXPECT_GT(heap.statistics().capacity, hsa_double::gib);
    }
    EXPECT_EQ(outstanding() + hsa_double::coarse_bytes(), 0U);
  }
}

TEST_F(HipMemory, WhereAddressesWouldMoveAHeapIsOneAllocation) {
  for (const auto& [gpu, sharing, grain] :
       {std::tuple{card(), Sharing::live, hipHostMallocCoherent},
        {card(), Sharing::phased, hipHostMallocCoherent},
        {apu(), Sharing::live, hipHostMallocCoherent},
        {apu(), Sharing::transparent, hipHostMallocNonCoherent},
        {apu(), Sharing::phased, hipHostMallocNonCoherent}}) {
    const Device device = open({.gpus = {gpu}, .registered_offset = elsewhere});
    EXPECT_FALSE(device.capabilities().grows_in_place);
    const Heap heap{device, {.sharing = sharing, .capacity = heap_bytes}};
    const Call call = only_call("hipHostMalloc", padded_heap_bytes);
    EXPECT_EQ(call.flags, reachable | grain);
    EXPECT_TRUE(holds(call, heap));
  }
}

TEST_F(HipMemory, APieceAtAnotherAddressIsRefusedAndNothingIsLost) {
  Heap heap{open({.gpus = {apu()}, .registered_offset = elsewhere, .registrations_in_place = 2})};
  const int* number = heap.make<int>(7);
  EXPECT_ERROR(tandem::PlacementError, "another address",
               std::ignore = heap.make_array<std::byte>(mib));
  EXPECT_EQ(*number, 7);
}

TEST_F(HipMemory, APieceThatCannotBePinnedIsOutOfMemory) {
  Heap heap{open(card()), Sharing::phased};
  fail("hipHostRegister", hipErrorInvalidValue);
  EXPECT_ERROR(tandem::OutOfMemory, "cannot pin", std::ignore = heap.make_array<std::byte>(mib));
  fail("hipHostRegister", hipSuccess);
  EXPECT_NO_THROW(std::ignore = heap.make_array<std::byte>(mib));
}

TEST_F(HipMemory, CopiesAndFillsSpanAHeapsPieces) {
  Heap heap{open(card()), Sharing::live};
  const auto filled = heap.make_array<std::byte>(20 * mib);
  const auto copied = heap.make_array<std::byte>(20 * mib);
  tandem::Stream stream{heap.device()};
  stream.fill_async(filled.data(), std::byte{5}, filled.size());
  stream.copy_async(copied.data(), filled.data(), filled.size());
  stream.wait();
  EXPECT_EQ(copied.back(), std::byte{5});
}

TEST_F(HipMemory, AnArrayIsCoherentEvenOnAnApu) {
  const tandem::Array<std::byte> array{open(apu()), mib};
  EXPECT_EQ(only_call("hipHostMalloc", mib).flags, reachable | hipHostMallocCoherent);
}

TEST_F(HipMemory, APhasedHeapOnAnApuIsNeverCopiedAndItsCachesAreEmptied) {
  Heap heap{open(apu()), Sharing::phased};
  const int* number = heap.make<int>(7);
  Lease lease = heap.lend(tandem::writable);
  EXPECT_EQ(lease.placement(), Placement::coarse);
  EXPECT_EQ(as_kernels_see(number, lease.view()), number);
  EXPECT_EQ(take_calls("hipEventRecord").size(), 1U);
  EXPECT_NE(take_calls("hipEventCreate").at(0).flags & hipEventReleaseToSystem, 0U);
  lease.end();
  EXPECT_EQ(take_calls("hipEventRecord").size(), 1U);
  EXPECT_TRUE(take_calls("hipMalloc").empty());
  EXPECT_TRUE(take_calls("hipMemcpy").empty());
}

TEST_F(HipMemory, APhasedHeapOnACardIsMirrored) {
  Heap heap{open(card()), {.sharing = Sharing::phased, .capacity = heap_bytes}};
  const int* number = heap.make<int>(7);
  const Lease lease = heap.lend(tandem::read_only);
  EXPECT_EQ(lease.placement(), Placement::mirror);
  EXPECT_FALSE(heap.contains(as_kernels_see(number, lease.view())));
  EXPECT_EQ(*as_kernels_see(number, lease.view()), 7);
  EXPECT_EQ(take_calls("hipMemcpyAsync").back().flags, unsigned{hipMemcpyDefault});
}

TEST_F(HipMemory, AHeapLargerThanTheCardIsUsedInPlace) {
  Heap heap{open({.agent = hsa_double::card(true), .bytes = mib}),
            {.sharing = Sharing::phased, .capacity = heap_bytes}};
  std::ignore = heap.make_array<std::byte>(2 * mib);
  EXPECT_EQ(heap.lend(tandem::read_only).placement(), Placement::fine);
}

TEST_F(HipMemory, AdoptedMemoryIsRegisteredUntilItsRegionEnds) {
  const Device device = open(apu());
  std::vector<std::byte> memory(mib);
  {
    const Region region{device, std::span{memory}, {.sharing = Sharing::live}};
    const Call call = only_call("hipHostRegister", mib);
    EXPECT_EQ(call.address, memory.data());
    EXPECT_EQ(call.flags, unsigned{hipHostRegisterMapped | hipHostRegisterPortable});
    EXPECT_TRUE(take_calls("hipHostUnregister").empty());
  }
  EXPECT_EQ(only_call("hipHostUnregister", mib).address, memory.data());
}

TEST_F(HipMemory, MemoryAdoptedAtAnotherAddressWorksOnlyThroughAView) {
  const Device device = open({.gpus = {apu()}, .registered_offset = elsewhere});
  std::vector<std::byte> memory(mib);
  EXPECT_ERROR(tandem::PlacementError, "another address",
               Region(device, std::span{memory}, {.sharing = Sharing::live}));

  Region region{device, std::span{memory}};
  const Lease lease = region.lend(tandem::read_only);
  EXPECT_EQ(lease.placement(), Placement::fine);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(as_kernels_see(memory.data(), lease.view())),
            reinterpret_cast<std::uintptr_t>(memory.data()) + elsewhere);
  EXPECT_EQ(&lease.view()[memory.data()], memory.data()) << "a CPU thread reaches the host's bytes";
}

TEST_F(HipMemory, MemoryThatIsPinnedAlreadyIsNeverRegisteredAgain) {
  const Device device = open(apu());
  tandem::Array<std::byte> array{device, mib};
  std::vector<std::byte> users(mib);
  ASSERT_EQ(hipHostRegister(&users[mib / 2], mib / 2, 0), hipSuccess);
  take_calls("hipHostRegister");
  for (const std::span memory : {std::span{array.data(), mib}, std::span{users}}) {
    EXPECT_ERROR(tandem::PlacementError, "pinned already", Region(device, memory));
  }
  EXPECT_TRUE(take_calls("hipHostRegister").empty());
  EXPECT_EQ(hipHostUnregister(&users[mib / 2]), hipSuccess);
}

TEST_F(HipMemory, ASnapshotIsACopyOnBothKindsOfDevice) {
  for (const Gpu& gpu : {apu(), card()}) {
    for (const Sharing sharing : {Sharing::live, Sharing::phased, Sharing::transparent}) {
      Heap heap{open(gpu), sharing};
      int* far = &(heap.make_array<int>(5 * mib).back() = 7);
      const tandem::Snapshot snapshot = heap.snapshot();
      *far = 8;
      EXPECT_EQ(*on_card(as_kernels_see(far, snapshot.view())), 7) << name(sharing);
    }
  }
}

TEST_F(HipMemory, MemoryThatCannotBePinnedIsStillMirrored) {
  const Device device = open(card());
  fail("hipHostRegister", hipErrorInvalidValue);
  std::vector<std::byte> memory(mib, std::byte{9});
  EXPECT_ERROR(tandem::PlacementError, "cannot pin",
               Region(device, std::span{memory}, {.sharing = Sharing::live}));
  Region region{device, std::span{memory}};
  const Lease lease = region.lend(tandem::read_only);
  EXPECT_EQ(*as_kernels_see(&memory.back(), lease.view()), std::byte{9});
}

TEST_F(HipMemory, ManagedMemoryIsAdvisedAndPrefetchedAtEachHandOver) {
  for (const Gpu& gpu : {apu(), card()}) {
    Heap heap{
        open(gpu),
        {.sharing = Sharing::phased, .placement = Placement::managed, .capacity = heap_bytes}};
    const Call allocation = only_call("hipMallocManaged", padded_heap_bytes);
    EXPECT_EQ(allocation.flags, unsigned{hipMemAttachGlobal});
    EXPECT_TRUE(holds(allocation, heap));
    const std::span bytes = heap.make_array<std::byte>(mib);
    const std::size_t used = heap.statistics().used;

    Lease reading = heap.lend(tandem::read_only);
    const Call advice = only_call("hipMemAdvise", used);
    EXPECT_EQ(advice.address, bytes.data());
    EXPECT_EQ(advice.flags, unsigned{hipMemAdviseSetReadMostly});
    EXPECT_EQ(only_call("hipMemPrefetchAsync", used).target, 0);
    reading.end();
    EXPECT_TRUE(take_calls("hipMemPrefetchAsync").empty()) << "the CPU has kept its copy";

    Lease writing = heap.lend(tandem::writable);
    EXPECT_EQ(only_call("hipMemAdvise", used).flags, unsigned{hipMemAdviseUnsetReadMostly});
    EXPECT_EQ(only_call("hipMemPrefetchAsync", used).target, 0);
    writing.end();
    EXPECT_EQ(only_call("hipMemPrefetchAsync", used).target, hipCpuDeviceId);

    tandem::Stream stream{heap.device()};
    heap.lend(tandem::writable, stream).end();
    EXPECT_TRUE(take_calls("hipMemPrefetchAsync").empty()) << "ROCm's waits for the stream";
  }
}

TEST_F(HipMemory, ManagedMemoryBeyondWhatIsFreeNeverReachesTheDriver) {
  const Device device = open({.agent = hsa_double::card(true), .bytes = 64 * mib});
  const tandem::Scratch<std::byte> taken{device, 48 * mib};
  EXPECT_ERROR(tandem::OutOfMemory, "managed memory",
               Heap(device, {.placement = Placement::managed, .capacity = 32 * mib}));
  EXPECT_TRUE(take_calls("hipMallocManaged").empty());
  const Heap modest{device, {.placement = Placement::managed}};
  EXPECT_LE(modest.statistics().capacity, 16 * mib);
}

TEST_F(HipMemory, RefusesPlacementsThatTheDriverDoesNotReport) {
  const Device device = open({.agent = hsa_double::card(true), .concurrent_managed = false});
  for (const Placement placement : {Placement::managed, Placement::system, Placement::coarse}) {
    EXPECT_ERROR(tandem::PlacementError, std::string{name(placement)},
                 Heap(device, {.placement = placement}));
  }
}

TEST_F(HipMemory, TheSystemPlacementAsksTheDriverForNothing) {
  const Device device = open({.agent = hsa_double::apu(), .pageable = true});
  Heap heap{device, {.sharing = Sharing::live, .placement = Placement::system}};
  take_calls("hip");
  std::ignore = heap.make_array<std::byte>(4 * mib);
  EXPECT_TRUE(take_calls("hip").empty());
}

TEST_F(HipMemory, FreesWaitUntilNoStreamIsBusy) {
  const Device device = open(card());
  std::optional<tandem::Array<std::byte>> array{std::in_place, device, 1000};
  std::optional<tandem::Scratch<std::byte>> scratch{std::in_place, device, 2000};
  take_calls("hip");

  tandem::Stream stream{device};
  launch_empty_kernel(stream);
  set_busy(true);
  array.reset();
  scratch.reset();
  EXPECT_FALSE(stream.done());
  EXPECT_TRUE(take_calls("hipHostFree").empty());
  EXPECT_TRUE(take_calls("hipFree").empty());

  set_busy(false);
  stream.wait();
  only_call("hipHostFree", 1000);
  only_call("hipFree", 2000);
}

TEST_F(HipMemory, RoctxRangesMarkBothEndsOfALease) {
  Heap heap{open(card()), {.sharing = Sharing::phased, .capacity = heap_bytes}};
  std::ignore = heap.make<int>();
  heap.lend(tandem::writable).end();
  std::string ranges;
  for (const Call& call : take_calls("roctx")) ranges += call.function + "; ";
  EXPECT_EQ(ranges,
            "roctx push tandem: hand over; roctx pop; roctx push tandem: take back; roctx pop; ");
}

}  // namespace
}  // namespace hip_double
