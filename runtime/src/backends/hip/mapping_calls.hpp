#pragma once

// HIP's calls for mapping device memory. For NVIDIA they are the driver's.

#include "backends/hip/hip_call.hpp"
#include "platform/pages.hpp"

#include <array>
#include <string>

#if defined(__HIP_PLATFORM_AMD__)

namespace tandem::detail {

struct MappingCalls {
  using Address = void*;
  using Handle = hipMemGenericAllocationHandle_t;

  static hipMemAllocationProp memory_of(int index) {
    hipMemAllocationProp properties{};
    properties.type = hipMemAllocationTypePinned;
    properties.location = {hipMemLocationTypeDevice, index};
    return properties;
  }
  static hipMemAccessDesc access_for(int index, Protection protection) {
    constexpr std::array flags{hipMemAccessFlagsProtNone, hipMemAccessFlagsProtRead,
                               hipMemAccessFlagsProtReadWrite};
    return {memory_of(index).location, flags.at(std::size_t(protection))};
  }
  static bool succeeded(hipError_t status) {
    if (status != hipSuccess) take_error(status);
    return status == hipSuccess;
  }

  static std::string objection() {
    constexpr int rocm_6_4_2 = 60'443'484;
    if (is_before_rocm(6, 3)) return "before ROCm 6.3, hipMemMap reports success when it fails";
    const bool leaks = !is_before_rocm(6, 4) && version() < rocm_6_4_2;
    return leaks ? "in ROCm 6.4.0 and 6.4.1, hipMemRelease frees nothing" : "";
  }

  /// ROCm 7.14 holds a file descriptor for each handle, until it is released.
  static constexpr bool may_hold_descriptors = true;

  /// 0 if it is not known.
  static int version() {
    int number = 0;
    return succeeded(hipRuntimeGetVersion(&number)) ? number : 0;
  }

  static bool is_before_rocm(int major, int minor) {
    return version() / 100'000 < 100 * major + minor;
  }

  /// ROCr did so until February 2025 (ROCR-Runtime, issue 287).
  static bool may_reserve_host_memory() { return is_before_rocm(7, 0); }

  /// `hipMemSetAccess` of ROCm 7.0 to 7.2 wants a size that a reservation's first mappings add up
  /// to, wherever it is applied (rocm-systems, issue 2516). 7.14 is known to be free of that.
  static bool needs_equal_mappings() { return !is_before_rocm(7, 0) && is_before_rocm(7, 14); }

  /// `hipMemMap` waits for the default stream, and newer ROCr maps over the CPU's side.
  static constexpr bool maps_at_any_time = false;

  static constexpr auto least = hipMemAllocationGranularityMinimum;
  static constexpr auto granularity = hipMemGetAllocationGranularity;
  static constexpr auto reserve = hipMemAddressReserve;
  static constexpr auto unreserve = hipMemAddressFree;
  static constexpr auto create = hipMemCreate;
  static constexpr auto release = hipMemRelease;
  static constexpr auto map = hipMemMap;
  static constexpr auto unmap = hipMemUnmap;
  static constexpr auto set_access = hipMemSetAccess;
};

}  // namespace tandem::detail

#else

#include "backends/hip/driver_calls.hpp"

namespace tandem::detail {

struct MappingCalls : DriverCalls {
  using Address = CUdeviceptr;
  using Handle = CUmemGenericAllocationHandle;

  static CUmemAllocationProp memory_of(int index) {
    CUmemAllocationProp properties{};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, index};
    return properties;
  }
  static CUmemAccessDesc access_for(int index, Protection protection) {
    constexpr std::array flags{CU_MEM_ACCESS_FLAGS_PROT_NONE, CU_MEM_ACCESS_FLAGS_PROT_READ,
                               CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return {memory_of(index).location, flags.at(std::size_t(protection))};
  }
  static bool succeeded(CUresult status) { return status == CUDA_SUCCESS; }

  std::string objection() const { return complete ? "" : "the driver cannot map device memory"; }

  static bool may_reserve_host_memory() { return false; }
  static bool needs_equal_mappings() { return false; }

  static constexpr bool may_hold_descriptors = false;
  static constexpr bool maps_at_any_time = true;
  static constexpr auto least = CU_MEM_ALLOC_GRANULARITY_MINIMUM;

  TANDEM_DRIVER_CALL(granularity, cuMemGetAllocationGranularity);
  TANDEM_DRIVER_CALL(reserve, cuMemAddressReserve);
  TANDEM_DRIVER_CALL(unreserve, cuMemAddressFree);
  TANDEM_DRIVER_CALL(create, cuMemCreate);
  TANDEM_DRIVER_CALL(release, cuMemRelease);
  TANDEM_DRIVER_CALL(map, cuMemMap);
  TANDEM_DRIVER_CALL(unmap, cuMemUnmap);
  TANDEM_DRIVER_CALL(set_access, cuMemSetAccess);
};

}  // namespace tandem::detail

#endif
