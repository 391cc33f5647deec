find_package(GTest REQUIRED)

set(TANDEM_TEST_HIP_ARCHITECTURES "" CACHE STRING "Fewer architectures for the tests' own kernels")
if(TANDEM_TEST_HIP_ARCHITECTURES)
  set(CMAKE_HIP_ARCHITECTURES ${TANDEM_TEST_HIP_ARCHITECTURES})
endif()

option(TANDEM_TESTS_WITHOUT_GPU "Of a GPU build's tests, build only what a host build cannot show" OFF)

# tandem_test(NAME [SOURCES file...] [KERNELS file...] [LIBRARIES target...] [SHARDS count]) makes
# the program test-NAME. KERNELS are the sources that hold kernels. With SHARDS, CTest runs it as
# that many tests, NAME-1 and so on, which start before the others.
function(tandem_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" SHARDS "SOURCES;KERNELS;LIBRARIES")
  add_executable(test-${name} ${arg_SOURCES})
  # The check matters only for a kernel that runs. These two show that it accepts others' code.
  if(TANDEM_TESTS_WITHOUT_GPU AND NOT name MATCHES "^(thrust|visit)$")
    set(TANDEM_CHECK_KERNELS OFF)
  endif()
  if(arg_KERNELS)
    tandem_kernel_sources(test-${name} ${arg_KERNELS})
  endif()
  target_link_libraries(test-${name} PRIVATE tandem_testing ${arg_LIBRARIES})
  if(NOT arg_SHARDS)
    add_test(NAME ${name} COMMAND test-${name} --gtest_brief=1)
    return()
  endif()
  foreach(shard RANGE 1 ${arg_SHARDS})
    math(EXPR index "${shard} - 1")
    add_test(NAME ${name}-${shard} COMMAND test-${name} --gtest_brief=1)
    set_tests_properties(${name}-${shard} PROPERTIES COST 1
                         ENVIRONMENT "GTEST_TOTAL_SHARDS=${arg_SHARDS};GTEST_SHARD_INDEX=${index}")
  endforeach()
endfunction()

add_subdirectory(support)
add_subdirectory(runtime)
if(NOT TANDEM_SANITIZE)
  add_subdirectory(build)
endif()
if(TANDEM_BUILD_PROGRAMS)
  add_subdirectory(bench)
endif()
if(TANDEM_BUILD_PROGRAMS AND NOT TANDEM_TESTS_WITHOUT_GPU) # These hold no kernels.
  add_subdirectory(examples/tutorial)
  add_subdirectory(examples/barnes_hut)
  add_subdirectory(examples/pointer_chase)
  add_subdirectory(examples/scene)
  add_subdirectory(examples/vector_index)
  add_subdirectory(examples/graph)
  add_subdirectory(examples/tiles)
  add_subdirectory(bench/chase)
  add_subdirectory(tools)
endif()
