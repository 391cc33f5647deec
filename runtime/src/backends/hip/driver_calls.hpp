#pragma once

// The base of a table of calls that NVIDIA's driver has and its runtime does not wrap. They are
// looked up, so that a program still starts on a machine with no driver.

#include "backends/hip/hip_call.hpp"

#include <cuda.h>

#define TANDEM_DRIVER_CALL(member, name) decltype(name)* member = find<decltype(name)>(#name)

namespace tandem::detail {

struct DriverCalls {
  template <class Function>
  Function* find(const char* name) {
    void* address = nullptr;
#if CUDART_VERSION < 12050
    const cudaError_t status = cudaGetDriverEntryPoint(name, &address, cudaEnableDefault);
#else
    const cudaError_t status =
        cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault);
#endif
    if (status != cudaSuccess) take_error(status);
    complete &= address != nullptr;
    return reinterpret_cast<Function*>(address);
  }

  bool complete = true;
};

}  // namespace tandem::detail
