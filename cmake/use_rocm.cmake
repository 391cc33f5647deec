# Builds with the ROCm that find_rocm.cmake chooses, and with no part of another. Users get this
# file.

include(${CMAKE_CURRENT_LIST_DIR}/find_rocm.cmake)

# The processors among the architectures that follow: gfx90a for gfx90a:xnack-.
function(_tandem_amd_processors result)
  string(REGEX MATCHALL "gfx[0-9a-f]+(-[0-9]|-generic)*" processors "${ARGN}")
  list(REMOVE_DUPLICATES processors)
  set(${result} "${processors}" PARENT_SCOPE)
endfunction()

# Stops unless the ROCm at ROOT can serve this build.
function(_tandem_check_rocm root version bitcode)
  _tandem_require_rocm_version(${version} "in ${root}" ${CMAKE_HIP_ARCHITECTURES})

  get_property(built_with GLOBAL PROPERTY TANDEM_LIBRARY_ROCM_VERSION)
  string(REGEX MATCH "^[0-9]+" major "${built_with}")
  if(built_with AND (version VERSION_LESS built_with OR NOT version MATCHES "^${major}\\."))
    message(FATAL_ERROR
            "This Tandem was built with ROCm ${built_with}, and ${root} has ${version}. Name "
            "${built_with} or a later ${major}.x in ROCM_PATH and configure with --fresh, or build "
            "Tandem again.")
  endif()

  _tandem_amd_processors(targets ${CMAKE_HIP_ARCHITECTURES})
  foreach(target IN LISTS targets)
    string(REPLACE gfx oclc_isa_version_ library ${target}.bc)
    if(NOT EXISTS "${bitcode}/${library}")
      message(FATAL_ERROR
              "ROCm ${version} in ${root} has no device library for ${target} (amdgcn/bitcode/"
              "${library}). Check that name in CMAKE_HIP_ARCHITECTURES, install rocm-device-libs, "
              "or name a newer ROCm in ROCM_PATH.")
    endif()
  endforeach()
endfunction()

# Defines tandem::rocm: the headers, the libraries, and what clang needs to give right code.
function(_tandem_define_rocm root)
  set(only_there PATHS ${root} NO_DEFAULT_PATH)
  set(folders PATH_SUFFIXES lib lib64 lib/${CMAKE_LIBRARY_ARCHITECTURE})
  find_path(TANDEM_HIP_INCLUDE_DIR hip/hip_runtime_api.h ${only_there} PATH_SUFFIXES include)
  find_library(TANDEM_HIP_LIBRARY amdhip64 ${only_there} ${folders})
  find_library(TANDEM_HSA_LIBRARY hsa-runtime64 ${only_there} ${folders})
  if(NOT TANDEM_HIP_LIBRARY OR NOT TANDEM_HSA_LIBRARY)
    message(FATAL_ERROR "The ROCm in ${root} lacks libamdhip64.so or libhsa-runtime64.so. Install "
                        "the development packages of HIP and HSA, or name another in ROCM_PATH.")
  endif()
  if(NOT TARGET hsa-runtime64::hsa-runtime64)
    add_library(hsa-runtime64::hsa-runtime64 SHARED IMPORTED GLOBAL)
    set_target_properties(hsa-runtime64::hsa-runtime64 PROPERTIES
                          IMPORTED_LOCATION ${TANDEM_HSA_LIBRARY}
                          INTERFACE_INCLUDE_DIRECTORIES ${root}/include)
  endif()
  add_library(tandem::rocm INTERFACE IMPORTED GLOBAL)
  target_include_directories(tandem::rocm INTERFACE ${TANDEM_HIP_INCLUDE_DIR})
  target_link_libraries(tandem::rocm INTERFACE hsa-runtime64::hsa-runtime64 ${TANDEM_HIP_LIBRARY})

  # LLVM spills scalar registers into the lanes of a vector register, which it then copies in all
  # lanes, active or not. Before LLVM 20 the copy can land on a value that an inactive lane still
  # needs (llvm-project pull request 93526), and 22 can lose the lanes between two turns of a loop
  # (186348). Spilling to memory has neither fault.
  target_compile_options(tandem::rocm INTERFACE
    "$<$<COMPILE_LANGUAGE:HIP>:SHELL:-mllvm -amdgpu-spill-sgpr-to-vgpr=false>")
endfunction()

# Adds OPTION and VALUE to CMAKE_HIP_FLAGS, unless OPTION is there.
function(_tandem_default_hip_flag option value)
  string(FIND "${CMAKE_HIP_FLAGS}" "${option}" position)
  if(position EQUAL -1)
    string(STRIP "${CMAKE_HIP_FLAGS} ${option}${value}" flags)
    set(CMAKE_HIP_FLAGS "${flags}" PARENT_SCOPE)
  endif()
endfunction()

# Settles the compiler and its flags, which must be done before HIP is enabled. They are cached, so
# a build folder keeps its ROCm.
function(_tandem_choose_rocm)
  if(NOT DEFINED CMAKE_HIP_FLAGS)
    set(CMAKE_HIP_FLAGS "$ENV{HIPFLAGS} ${CMAKE_HIP_FLAGS_INIT}")
  endif()
  _tandem_find_rocm(root)
  if(NOT root)
    message(FATAL_ERROR "The hip back end needs ROCm, and there is none beside the compiler, in "
                        "/opt or in /usr. Install it, or name its folder in ROCM_PATH.")
  endif()
  _tandem_rocm_version(version ${root})
  if(CMAKE_HIP_FLAGS MATCHES "-device-lib-path=([^ ]+)")
    set(bitcode ${CMAKE_MATCH_1})
  elseif(DEFINED ENV{HIP_DEVICE_LIB_PATH})
    set(bitcode $ENV{HIP_DEVICE_LIB_PATH})
  else()
    _tandem_rocm_bitcode(bitcode ${root})
  endif()
  _tandem_check_rocm(${root} ${version} "${bitcode}")
  _tandem_find_clang(clang ${root})
  if(NOT clang)
    message(FATAL_ERROR "ROCm ${version} in ${root} has no clang that compiles C++20. Install "
                        "clang 19 or later, and name its clang++ in HIPCXX.")
  endif()
  if(NOT CMAKE_HIP_COMPILER AND "$ENV{HIPCXX}" STREQUAL "")
    set(CMAKE_HIP_COMPILER ${clang} CACHE FILEPATH "The HIP compiler" FORCE)
  endif()

  _tandem_default_hip_flag(--rocm-path= ${root})
  if(NOT root STREQUAL "${_TANDEM_MACHINE}/usr")
    # Clang searches ROCm's headers after the system's, so those of another HIP would win. As an
    # include directory CMake would drop this one, since the compiler seems to have it already.
    _tandem_default_hip_flag(-isystem${root}/include "")
  endif()
  if(bitcode)
    _tandem_default_hip_flag(--rocm-device-lib-path= ${bitcode})
  endif()

  _tandem_own_clang(own ${root})
  set(matched FALSE)
  if(own)
    file(REAL_PATH ${own} own)
    file(REAL_PATH ${clang} real)
    cmake_path(GET own PARENT_PATH own_folder)
    cmake_path(IS_PREFIX own_folder ${real} matched)
  endif()
  # Another clang may be newer than the runtime that is to load its code.
  if(NOT matched AND version VERSION_LESS 6.0)
    _tandem_default_hip_flag(-mcode-object-version= 4)
  elseif(NOT matched AND version VERSION_LESS 6.3)
    _tandem_default_hip_flag(-mcode-object-version= 5)
  endif()
  set(CMAKE_HIP_FLAGS "${CMAKE_HIP_FLAGS}" CACHE STRING "Flags of the HIP compiler" FORCE)
  set(CMAKE_HIP_FLAGS "${CMAKE_HIP_FLAGS}" PARENT_SCOPE)

  # CMake insists on a hip-lang package. ROCm's own, where there is one, is made for its own clang.
  file(GLOB package ${root}/lib*/cmake/hip-lang ${root}/lib/*/cmake/hip-lang)
  get_property(here GLOBAL PROPERTY TANDEM_CMAKE_DIR)
  set(holder ${here}/hip_root)
  if(matched AND package)
    set(holder ${root})
  endif()
  set(CMAKE_HIP_COMPILER_ROCM_ROOT ${holder} CACHE PATH "Holds the hip-lang package")
  set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES
      ${CMAKE_TRY_COMPILE_PLATFORM_VARIABLES} TANDEM_HIP_LIBRARY PARENT_SCOPE)

  if(NOT TARGET tandem::rocm)
    message(STATUS "Tandem uses ROCm ${version} in ${root}, with ${clang}")
    if(NOT "$ENV{ROCM_PATH}" STREQUAL "")
      file(REAL_PATH "$ENV{ROCM_PATH}" asked)
      string(REGEX REPLACE "/core-[^/]+$" "" above_core ${root})
      if(NOT asked STREQUAL root AND NOT asked STREQUAL above_core)
        message(WARNING "ROCM_PATH is ${asked}, but this build is set to the ROCm in ${root}. To "
                        "change that, configure with --fresh.")
      endif()
    endif()
    set_property(GLOBAL PROPERTY TANDEM_ROCM ${root})
    set_property(GLOBAL PROPERTY TANDEM_ROCM_BITCODE ${bitcode})
    _tandem_define_rocm(${root})
  endif()
endfunction()
