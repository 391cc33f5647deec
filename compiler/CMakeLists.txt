# The LLVM plugin, once for each version that is installed with its clang and its headers. A plugin
# takes LLVM's code from the program that loads it, so it links none.

set(TANDEM_LLVM_VERSIONS 19 22 CACHE STRING "The versions of LLVM to build the plugin for, if present")

set(plugin_sources
  embedded.cpp ir.cpp optimise.cpp plugin.cpp
  lift/assembly.cpp lift/block_copies.cpp lift/call_targets.cpp lift/constant_phis.cpp
  lift/conventions.cpp lift/dead_ends.cpp lift/direct_stores.cpp lift/early_returns.cpp
  lift/frame.cpp lift/giving_up.cpp lift/importer.cpp lift/inlining.cpp lift/item_state.cpp
  lift/joined_checks.cpp lift/lift_loops.cpp lift/long_double.cpp lift/math.cpp
  lift/mutual_recursion.cpp lift/polls.cpp lift/recursion.cpp lift/refusals.cpp
  lift/self_pointers.cpp lift/small_frames.cpp lift/software_stack.cpp lift/symbols.cpp
  lift/text_lengths.cpp lift/translation.cpp lift/x86_intrinsics.cpp
  program/allocations.cpp program/annotate_calls.cpp program/atomic_gate.cpp program/store_marks.cpp
  program/heap_stores.cpp program/loop_marks.cpp program/node_functions.cpp
  targets/amdgcn.cpp targets/gpu_code.cpp targets/host_code.cpp targets/kernel_locals.cpp
  targets/pcie_atomics.cpp targets/ptx.cpp targets/wave_meetings.cpp)
set(library_sources
  library/allocation.cpp library/bytes.cpp library/complex.cpp library/dynamic_cast.cpp
  library/hashing.cpp library/lists.cpp library/long_double.cpp library/math.cpp library/strings.cpp
  library/trees.cpp)
set(support_sources support/access.cpp support/asking.cpp support/blocks.cpp support/lane.cpp
                    support/moves.cpp support/search.cpp)
set(includes ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime/src
             ${PROJECT_SOURCE_DIR}/runtime/include)

find_package(CUDAToolkit QUIET)
find_file(TANDEM_LIBDEVICE libdevice.10.bc NO_DEFAULT_PATH
          PATHS ${CUDAToolkit_LIBRARY_ROOT} ${CUDAToolkit_BIN_DIR}/.. /usr/lib/nvidia-cuda-toolkit
          PATH_SUFFIXES nvvm/libdevice libdevice)

set(amd_architectures "")
set(ocml "")
if(TANDEM_BACKEND STREQUAL "hip")
  # Code that names no features runs with any. CI adds architectures that its ROCm cannot drive.
  _tandem_amd_processors(amd_architectures ${CMAKE_HIP_ARCHITECTURES} ${TANDEM_MORE_LOOP_ARCHITECTURES})
  get_property(ocml GLOBAL PROPERTY TANDEM_ROCM_BITCODE)
  string(APPEND ocml /ocml.bc)
endif()
list(JOIN amd_architectures " " amd_architectures)

# Compiles sources as one, to bitcode that the plugin embeds.
function(tandem_bitcode output clang)
  list(TRANSFORM ARGN PREPEND "--include=${CMAKE_CURRENT_SOURCE_DIR}/" OUTPUT_VARIABLE sources)
  list(TRANSFORM includes PREPEND -I)
  add_custom_command(OUTPUT ${output}
    COMMAND ${clang} -std=c++20 -O2 -fPIC -fno-builtin -fno-strict-aliasing -ffp-contract=off
            -fno-math-errno -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -fno-jump-tables
            -fno-stack-protector -U_FORTIFY_SOURCE -Wall -Wextra -Wno-missing-field-initializers
            $<$<BOOL:${TANDEM_WERROR}>:-Werror> ${includes} ${sources} -c -emit-llvm -x c++ /dev/null
            -MD -MF ${output}.d -o ${output}
    DEPFILE ${output}.d COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

# Never built: it tells editors and clang-tidy how those sources are compiled.
foreach(part library support)
  add_library(tandem_${part}_sources OBJECT EXCLUDE_FROM_ALL ${${part}_sources})
  target_include_directories(tandem_${part}_sources PRIVATE ${includes})
  target_compile_options(tandem_${part}_sources PRIVATE -fno-builtin)
endforeach()

set(built)
foreach(version IN LISTS TANDEM_LLVM_VERSIONS)
  find_program(TANDEM_LLVM_CONFIG_${version} llvm-config-${version})
  if(NOT TANDEM_LLVM_CONFIG_${version})
    continue()
  endif()
  execute_process(COMMAND ${TANDEM_LLVM_CONFIG_${version}} --bindir --includedir OUTPUT_VARIABLE folders)
  string(REGEX MATCHALL "[^\n]+" folders "${folders}")
  list(POP_FRONT folders tools headers)
  if(NOT EXISTS ${tools}/clang++ OR NOT EXISTS ${headers}/llvm/Pass.h)
    continue()
  endif()
  list(APPEND built ${version})

  set(library ${CMAKE_CURRENT_BINARY_DIR}/library-${version}.bc)
  set(support ${CMAKE_CURRENT_BINARY_DIR}/support-${version}.bc)
  tandem_bitcode(${library} ${tools}/clang++ ${library_sources})
  tandem_bitcode(${support} ${tools}/clang++ ${support_sources})

  # Each source would spend ten seconds on LLVM's headers, so it is always a unity build.
  set(plugin tandem_plugin_${version})
  set_property(SOURCE embedded.cpp APPEND PROPERTY OBJECT_DEPENDS ${library} ${support})
  set_property(SOURCE embedded.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  add_library(${plugin} MODULE ${plugin_sources})
  # Ninja would start on a target's sources without waiting for a library, but it waits for this.
  add_custom_target(${plugin}_built)
  add_dependencies(${plugin}_built ${plugin})
  add_dependencies(tandem_plugins ${plugin})
  add_library(tandem::plugin_${version} ALIAS ${plugin})
  set_target_properties(${plugin} PROPERTIES
    EXPORT_NAME plugin_${version} OUTPUT_NAME tandem-llvm-${version} PREFIX "" UNITY_BUILD ON
    UNITY_BUILD_BATCH_SIZE 0 CXX_VISIBILITY_PRESET hidden TANDEM_LLVM_TOOLS ${tools})
  target_include_directories(${plugin} PRIVATE ${includes})
  target_include_directories(${plugin} SYSTEM PRIVATE ${headers})
  # Its time goes into LLVM's own passes, so optimising it would only slow the build.
  target_compile_options(${plugin} PRIVATE -O0 -fno-rtti -fno-exceptions
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  target_compile_definitions(${plugin} PRIVATE NDEBUG
    TANDEM_LIBRARY_BITCODE="${library}" TANDEM_SUPPORT_BITCODE="${support}"
    $<$<BOOL:${TANDEM_LIBDEVICE}>:TANDEM_LIBDEVICE_BITCODE="${TANDEM_LIBDEVICE}">
    $<$<BOOL:${ocml}>:TANDEM_OCML_BITCODE="${ocml}"> TANDEM_AMD_ARCHITECTURES="${amd_architectures}"
    $<$<STREQUAL:${TANDEM_BACKEND},cuda>:TANDEM_LOOPS_ON_NVIDIA>)
endforeach()
set(TANDEM_PLUGIN_VERSIONS ${built} PARENT_SCOPE)
