find_package(Threads REQUIRED)
find_package(TBB REQUIRED)

add_library(tandem STATIC
  src/platform/backoff.cpp
  src/platform/pages.cpp
  src/device/architectures.cpp
  src/device/buffer.cpp
  src/device/delegated_atomics.cpp
  src/device/device.cpp
  src/device/discovery.cpp
  src/device/failures.cpp
  src/device/mailbox.cpp
  src/device/occupancy.cpp
  src/device/peak.cpp
  src/device/routes.cpp
  src/device/runtime.cpp
  src/device/stream.cpp
  src/device/switchboard.cpp
  src/memory/allocator.cpp
  src/memory/array_storage.cpp
  src/memory/extents.cpp
  src/memory/hand_over.cpp
  src/memory/host_range.cpp
  src/memory/mirror.cpp
  src/memory/placement.cpp
  src/memory/region.cpp
  src/memory/region_state.cpp
  src/sync/cpu_queue.cpp
  src/sync/gpu_queue.cpp
  src/sync/log.cpp
  src/sync/packet_ring.cpp
  src/sync/parallel.cpp
  src/sync/queue.cpp
  src/sync/signal.cpp
  src/containers/bulk_call.cpp
  src/containers/heap_handle.cpp
  src/containers/heap_service.cpp
  src/containers/reclaimer.cpp
  src/containers/rounds.cpp
  src/backends/host/block_runner.cpp
  src/backends/host/compute_units.cpp
  src/backends/host/fiber.cpp
  src/backends/host/host_backend.cpp
  src/backends/host/host_stream.cpp
  src/backends/host/split_operation.cpp
)
tandem_kernel_sources(tandem src/device/contention_probe.cpp src/memory/line_copy.cpp
  src/memory/link_costs.cpp)
add_library(tandem::tandem ALIAS tandem)
target_include_directories(tandem
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE src)
target_compile_features(tandem PUBLIC cxx_std_20)
target_link_libraries(tandem PUBLIC TBB::tbb Threads::Threads)
set_target_properties(tandem PROPERTIES POSITION_INDEPENDENT_CODE ON)

# CMake 3.25.1 passes nvcc no -std flag for C++20.
target_compile_options(tandem PUBLIC
  "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--extended-lambda;--expt-relaxed-constexpr>"
  "$<$<COMPILE_LANGUAGE:HIP>:-std=c++20>")

# On Kaveri, clang gives a kernel that makes calls more scalar registers than there are.
if(gfx700 IN_LIST CMAKE_HIP_ARCHITECTURES)
  target_compile_options(tandem PUBLIC
    "$<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:HIP>:-Xarch_gfx700;-mllvm=-amdgpu-function-calls=false>>")
endif()

if(TANDEM_BACKEND STREQUAL host)
  target_sources(tandem PRIVATE src/backends/no_gpu.cpp)
  return()
endif()

target_compile_definitions(tandem PUBLIC TANDEM_GPU_BACKEND)
target_sources(tandem PRIVATE
  src/backends/hip/hip_backend.cpp
  src/backends/hip/hip_capabilities.cpp
  src/backends/hip/hip_profiler.cpp
  src/backends/hip/hip_stream.cpp
)
target_link_libraries(tandem PRIVATE ${CMAKE_DL_LIBS})
if(TANDEM_BACKEND STREQUAL cuda)
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(tandem PRIVATE CUDA::cudart_static)
else()
  find_package(hsa-runtime64 REQUIRED HINTS /opt/rocm)
  find_path(TANDEM_HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS /opt/rocm/include REQUIRED)
  find_library(TANDEM_HIP_LIBRARY amdhip64 HINTS /opt/rocm/lib REQUIRED)
  target_sources(tandem PRIVATE src/backends/hsa/packet_layout.cpp src/backends/hsa/topology.cpp)
  target_compile_definitions(tandem PRIVATE __HIP_PLATFORM_AMD__)
  target_include_directories(tandem SYSTEM PRIVATE ${TANDEM_HIP_INCLUDE_DIR})
  target_link_libraries(tandem PRIVATE hsa-runtime64::hsa-runtime64 ${TANDEM_HIP_LIBRARY})
endif()
