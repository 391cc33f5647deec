find_package(Threads REQUIRED)
find_package(TBB REQUIRED)

add_library(tandem STATIC
  src/platform/backoff.cpp
  src/platform/fork.cpp
  src/platform/fork_first.cpp
  src/platform/malloc_ranges.cpp
  src/platform/mappings.cpp
  src/platform/owned.cpp
  src/platform/pages.cpp
  src/platform/pinned_pages.cpp
  src/platform/remote_fence.cpp
  src/platform/userfaultfd.cpp
  src/platform/virtual_tables.cpp
  src/platform/write_watch.cpp
  src/platform/write_witness.cpp
  src/platform/writer_stop.cpp
  src/model/architectures.cpp
  src/model/chooser.cpp
  src/model/occupancy.cpp
  src/model/peak.cpp
  src/device/buffer.cpp
  src/device/class_caches.cpp
  src/device/deferred_frees.cpp
  src/device/delegated_atomics.cpp
  src/device/device.cpp
  src/device/failures.cpp
  src/device/fence.cpp
  src/device/known_memory.cpp
  src/device/lender.cpp
  src/device/mailbox.cpp
  src/device/pulse.cpp
  src/device/routes.cpp
  src/device/runtime.cpp
  src/device/stream.cpp
  src/device/stream_pool.cpp
  src/device/stream_state.cpp
  src/device/switchboard.cpp
  src/device/timeline.cpp
  src/device/waits.cpp
  src/memory/allocator.cpp
  src/memory/array_storage.cpp
  src/memory/borrowers.cpp
  src/memory/check_mode.cpp
  src/memory/extents.cpp
  src/memory/gate.cpp
  src/memory/growing_range.cpp
  src/memory/hand_over.cpp
  src/memory/heap_blocks.cpp
  src/memory/held_blocks.cpp
  src/memory/host_range.cpp
  src/memory/lease_state.cpp
  src/memory/mirror.cpp
  src/memory/mirror_hand_over.cpp
  src/memory/placement.cpp
  src/memory/region.cpp
  src/memory/region_state.cpp
  src/memory/reservation.cpp
  src/memory/traffic_totals.cpp
  src/memory/transfer.cpp
  src/memory/turns.cpp
  src/memory/write_marks.cpp
  src/memory/snapshot/snapshot_state.cpp
  src/memory/snapshot/snapshot_turn.cpp
  src/memory/snapshot/snapshots.cpp
  src/memory/transparent/container_turns.cpp
  src/memory/transparent/masked_stores.cpp
  src/memory/transparent/overlay_trial.cpp
  src/memory/transparent/reconciler.cpp
  src/memory/transparent/simulated_window.cpp
  src/memory/transparent/transparent.cpp
  src/memory/transparent/transparent_leases.cpp
  src/memory/transparent/window.cpp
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
  src/loops/dispatch.cpp
  src/backends/discovery.cpp
  src/backends/host/block_runner.cpp
  src/backends/host/compute_units.cpp
  src/backends/host/fiber.cpp
  src/backends/host/host_backend.cpp
  src/backends/host/host_stream.cpp
  src/backends/host/split_operation.cpp
)
tandem_kernel_sources(tandem src/device/contention_probe.cpp src/device/link_costs.cpp
  src/memory/line_copy.cpp src/memory/transparent/change_list.cpp
  src/memory/transparent/pointer_search.cpp src/sync/upload.cpp
  src/loops/launch_kernels.cpp)
add_library(tandem::tandem ALIAS tandem)
target_include_directories(tandem
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE src)
target_compile_features(tandem PUBLIC cxx_std_20)
target_link_libraries(tandem PUBLIC TBB::tbb Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(tandem PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_source_files_properties(src/platform/fork_first.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_options(tandem INTERFACE
  "$<HOST_LINK:$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:LINKER:--undefined=tandem_fork_first>>")

add_library(tandem_operator_new STATIC src/memory/new/new_scope.cpp
            src/memory/new/operators.cpp src/memory/new/replacement_check.cpp)
add_library(tandem::operator_new ALIAS tandem_operator_new)
target_include_directories(tandem_operator_new PRIVATE src)
target_link_libraries(tandem_operator_new PUBLIC tandem)
set_target_properties(tandem_operator_new PROPERTIES
                      EXPORT_NAME operator_new POSITION_INDEPENDENT_CODE ON)

# What tandem_offload links. It replaces `free`, which no sanitizer would allow.
if(NOT TANDEM_SANITIZE)
  add_library(tandem_loops STATIC
    src/loops/allocation_hooks.cpp
    src/loops/altered_pages.cpp
    src/loops/atomic_gate.cpp
    src/loops/atomic_merge.cpp
    src/loops/block_stock.cpp
    src/loops/call_server.cpp
    src/loops/device_reach.cpp
    src/loops/foreign_writes.cpp
    src/loops/heap_mirror.cpp
    src/loops/heap_pieces.cpp
    src/loops/heap_pins.cpp
    src/loops/large_blocks.cpp
    src/loops/launch_effects.cpp
    src/loops/launch_needs.cpp
    src/loops/launcher.cpp
    src/loops/loop_code.cpp
    src/loops/loop_device.cpp
    src/loops/mapping_hooks.cpp
    src/loops/mirror_space.cpp
    src/loops/offload.cpp
    src/loops/piece_table.cpp
    src/loops/process_wide.cpp
    src/loops/program_heap.cpp
    src/loops/reached_pieces.cpp
    src/loops/reached_windows.cpp
    src/loops/side_choice.cpp
    src/loops/store_marks.cpp
    src/loops/window_pins.cpp
    src/loops/windows.cpp
    src/loops/written_lines.cpp
    src/loops/written_pages.cpp
  )
  add_library(tandem::loops ALIAS tandem_loops)
  target_include_directories(tandem_loops PRIVATE src)
  target_link_libraries(tandem_loops PUBLIC tandem PRIVATE TBB::tbbmalloc ${CMAKE_DL_LIBS})
  # The plugin adds its calls after the linker has dropped what bitcode leaves unused.
  target_compile_options(tandem_loops PRIVATE -fno-lto)
  set_target_properties(tandem_loops PROPERTIES EXPORT_NAME loops POSITION_INDEPENDENT_CODE ON)
  if(TANDEM_BACKEND STREQUAL cuda)
    target_compile_definitions(tandem_loops PRIVATE TANDEM_LOOPS_ON_NVIDIA)
  elseif(TANDEM_BACKEND STREQUAL hip)
    target_compile_definitions(tandem_loops PRIVATE TANDEM_LOOPS_ON_AMD)
  endif()
endif()

# CMake 3.25.1 passes nvcc no -std flag for C++20.
target_compile_options(tandem PUBLIC
  "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;--extended-lambda;--expt-relaxed-constexpr>"
  "$<$<COMPILE_LANGUAGE:HIP>:-std=c++20>")
# Found through the include path. nvcc's own -include would come after <cuda_runtime.h>: too late.
target_compile_options(tandem PUBLIC
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-include$<COMMA>tandem/detail/platform/nvcc_prelude.hpp>")

target_compile_options(tandem PUBLIC
  "$<$<COMPILE_LANGUAGE:HIP>:--include=tandem/detail/std/hip_prelude.hpp>")
set(hip_wrappers ${CMAKE_CURRENT_SOURCE_DIR}/include/tandem/detail/std/hip)
target_include_directories(tandem SYSTEM PUBLIC
  "$<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:HIP>:${hip_wrappers}>>")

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
  src/backends/hip/host_pins.cpp
  src/backends/hip/loaded_kernels.cpp
  src/backends/hip/sparse_memory.cpp
)
if(TANDEM_BACKEND STREQUAL cuda)
  find_package(CUDAToolkit REQUIRED)
  target_link_libraries(tandem PRIVATE CUDA::cudart_static)
else()
  target_sources(tandem PRIVATE src/backends/hsa/coarse_pages.cpp src/backends/hsa/topology.cpp)
  target_compile_definitions(tandem PRIVATE __HIP_PLATFORM_AMD__)
  target_link_libraries(tandem PUBLIC tandem::rocm)
endif()
