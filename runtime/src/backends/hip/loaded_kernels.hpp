#pragma once

#include "backends/hip/hip_names.hpp"
#include "device/backend.hpp"

namespace tandem::detail {

LoadedKernel load_on_gpu(int index, const void* module, const char* kernel, const char* variable);

void launch_loaded(int index, const Launch& launch, hipStream_t stream);

}  // namespace tandem::detail
