# Compiles sources that hold kernels for the back end in use. Users get this file too.
#
# These are macros because enable_language() does not work inside a function.

set_property(GLOBAL PROPERTY TANDEM_BACKEND ${TANDEM_BACKEND})
set_property(GLOBAL PROPERTY TANDEM_CMAKE_DIR ${CMAKE_CURRENT_LIST_DIR})

include(${CMAKE_CURRENT_LIST_DIR}/use_rocm.cmake)

option(TANDEM_CHECK_KERNELS "Under nvcc, fail where a kernel reaches what only the CPU has" ON)

# Sets the architectures to those of the installed library, or else to those of the GPUs present,
# or to a common one if there is none.
function(_tandem_default_architectures language)
  if(DEFINED CMAKE_${language}_ARCHITECTURES
     OR (language STREQUAL "CUDA" AND DEFINED ENV{CUDAARCHS}))
    return()
  endif()
  get_property(found GLOBAL PROPERTY TANDEM_LIBRARY_ARCHITECTURES)
  if(found)
    set(status 0)
  elseif(language STREQUAL "CUDA")
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE listing ERROR_QUIET RESULT_VARIABLE status)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" found "${listing}")
    string(REPLACE "." "" found "${found}")
    set(fallback 90)
  else()
    _tandem_amd_gpus(found)
    set(status 0)
    if(NOT found)
      # Older drivers do not say.
      _tandem_find_rocm(root)
      find_program(TANDEM_AGENT_ENUMERATOR rocm_agent_enumerator HINTS ${root}/bin)
      execute_process(COMMAND ${TANDEM_AGENT_ENUMERATOR}
                      OUTPUT_VARIABLE listing ERROR_QUIET RESULT_VARIABLE status)
      string(REGEX MATCHALL "gfx[1-9][0-9a-f]+" found "${listing}")
    endif()
    set(fallback gfx90a)
  endif()
  if(NOT status EQUAL 0 OR NOT found)
    set(found ${fallback})
  endif()
  list(REMOVE_DUPLICATES found)
  set(CMAKE_${language}_ARCHITECTURES "${found}" CACHE STRING "GPU architectures to compile for")
endfunction()

function(_tandem_require_nvcc)
  if(CMAKE_CUDA_COMPILER_ID STREQUAL "NVIDIA" AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.4)
    message(FATAL_ERROR
            "Tandem needs nvcc 12.4 or later, because earlier ones cannot compile its designated "
            "initialisers, and ${CMAKE_CUDA_COMPILER} is ${CMAKE_CUDA_COMPILER_VERSION}. Name a "
            "newer one in CUDACXX, and configure again with --fresh.")
  endif()
endfunction()

# Puts the check in front of nvcc, and of a launcher such as ccache. There it sees each file's own
# options, and runs only when that file is compiled.
function(_tandem_check_kernels target)
  get_property(here GLOBAL PROPERTY TANDEM_CMAKE_DIR)
  get_property(launcher TARGET ${target} PROPERTY CUDA_COMPILER_LAUNCHER)
  if(NOT "${here}/check_kernels.sh" IN_LIST launcher)
    set_property(TARGET ${target}
                 PROPERTY CUDA_COMPILER_LAUNCHER ${here}/check_kernels.sh ${launcher})
  endif()
endfunction()

macro(tandem_enable_kernel_language)
  get_property(_tandem_backend GLOBAL PROPERTY TANDEM_BACKEND)
  string(TOUPPER ${_tandem_backend} _tandem_language)
  if(_tandem_backend STREQUAL "hip" AND NOT _tandem_rocm_chosen)
    _tandem_default_architectures(HIP)
    _tandem_choose_rocm()
    set(_tandem_rocm_chosen TRUE)
  endif()
  if(NOT _tandem_backend STREQUAL "host" AND NOT CMAKE_${_tandem_language}_COMPILER_LOADED)
    if(_tandem_backend STREQUAL "cuda" AND NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
      find_program(CMAKE_CUDA_COMPILER nvcc PATHS /usr/local/cuda/bin REQUIRED)
    endif()
    _tandem_default_architectures(${_tandem_language})
    enable_language(${_tandem_language})
  endif()
  if(_tandem_backend STREQUAL "cuda")
    _tandem_require_nvcc()
  endif()
endmacro()

# tandem_kernel_sources(TARGET FILE...) adds FILEs to TARGET and compiles their kernels.
macro(tandem_kernel_sources target)
  tandem_enable_kernel_language()
  target_sources(${target} PRIVATE ${ARGN})
  if(NOT _tandem_backend STREQUAL "host")
    set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target}
                                PROPERTIES LANGUAGE ${_tandem_language})
    # The target may be older than the language, and so lack this default.
    get_target_property(_tandem_architectures ${target} ${_tandem_language}_ARCHITECTURES)
    if(NOT _tandem_architectures)
      set_property(TARGET ${target}
                   PROPERTY ${_tandem_language}_ARCHITECTURES ${CMAKE_${_tandem_language}_ARCHITECTURES})
    endif()
  endif()
  if(_tandem_backend STREQUAL "cuda" AND TANDEM_CHECK_KERNELS)
    _tandem_check_kernels(${target})
  endif()
endmacro()
