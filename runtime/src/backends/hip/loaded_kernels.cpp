#include "backends/hip/loaded_kernels.hpp"

#include "backends/hip/hip_call.hpp"

#if !defined(__HIP_PLATFORM_AMD__)
#include "backends/hip/driver_calls.hpp"
#endif

#include <string>

namespace tandem::detail {
namespace {

#if defined(__HIP_PLATFORM_AMD__)

struct ModuleCalls {
  using Module = hipModule_t;
  using Function = hipFunction_t;
  using Address = hipDeviceptr_t;

  static constexpr bool complete = true;
  static constexpr auto load = hipModuleLoadData;
  static constexpr auto find_kernel = hipModuleGetFunction;
  static constexpr auto find_variable = hipModuleGetGlobal;
  static constexpr auto launch = hipModuleLaunchKernel;

  static std::string describe(hipError_t status) { return take_error(status); }
};

#else

struct ModuleCalls : DriverCalls {
  using Module = CUmodule;
  using Function = CUfunction;
  using Address = CUdeviceptr;

  TANDEM_DRIVER_CALL(load, cuModuleLoadData);
  TANDEM_DRIVER_CALL(find_kernel, cuModuleGetFunction);
  TANDEM_DRIVER_CALL(find_variable, cuModuleGetGlobal);
  TANDEM_DRIVER_CALL(launch, cuLaunchKernel);
  TANDEM_DRIVER_CALL(error_text, cuGetErrorString);

  std::string describe(CUresult status) const {
    const char* text = nullptr;
    return error_text(status, &text) == CUDA_SUCCESS ? text : "an unknown error";
  }
};

#endif

/// Also gives this thread the GPU's context, which a thread that has only just begun lacks.
const ModuleCalls& module_calls(int index) {
  static const ModuleCalls calls;
  if (!calls.complete) throw DeviceError{"the GPU's driver cannot load modules"};
  check(hipSetDevice(index), "selecting the device");
  return calls;
}

}  // namespace

LoadedKernel load_on_gpu(int index, const void* module, const char* kernel, const char* variable) {
  const OnGpu current{index};
  const ModuleCalls& calls = module_calls(index);
  const auto require = [&](auto status) {
    if (status == decltype(status){}) return;
    throw DeviceError{"the GPU's driver cannot load its code: " + calls.describe(status)};
  };
  ModuleCalls::Module loaded{};
  ModuleCalls::Function function{};
  ModuleCalls::Address address{};
  std::size_t bytes = 0;
  require(calls.load(&loaded, module));
  require(calls.find_kernel(&function, loaded, kernel));
  require(calls.find_variable(&address, &bytes, loaded, variable));
  return {function, reinterpret_cast<void*>(address)};
}

void launch_loaded(int index, const Launch& launch, hipStream_t stream) {
  const ModuleCalls& calls = module_calls(index);
  const auto function = static_cast<ModuleCalls::Function>(const_cast<void*>(launch.gpu_entry));
  const auto status = calls.launch(function, launch.grid.blocks, 1, 1, launch.grid.threads, 1, 1, 0,
                                   stream, nullptr, nullptr);
  if (status == decltype(status){}) return;
  throw KernelError{"cannot launch a kernel: " + calls.describe(status)};
}

}  // namespace tandem::detail
