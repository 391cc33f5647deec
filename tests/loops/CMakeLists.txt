# The tests of lifted loops: a project of its own, since its compiler must be clang.

cmake_minimum_required(VERSION 3.25)
project(tandem_loop_tests CXX)

find_package(tandem REQUIRED)
find_package(GTest REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(absl REQUIRED)
find_package(nlohmann_json REQUIRED)

set(TANDEM_FIRST_SEED 1 CACHE STRING "Of the differential test's programs")
set(TANDEM_PROGRAMS 12 CACHE STRING "How many of them")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
include_directories(.)
if(TANDEM_BACKEND STREQUAL "hip")
  add_compile_definitions(TESTS_FOR_AMD)
endif()

add_library(elsewhere STATIC elsewhere.cpp)
tandem_offload(elsewhere)

add_library(shared_loop SHARED shared_loop.cpp)
tandem_offload(shared_loop)

foreach(name first second)
  add_library(module-${name} MODULE module.cpp)
  tandem_offload(module-${name})
endforeach()

add_executable(generate differential/generate.cpp)
set(programs programs-${TANDEM_FIRST_SEED}-${TANDEM_PROGRAMS}.cpp)
add_custom_command(OUTPUT ${programs} DEPENDS generate
                   COMMAND generate ${TANDEM_FIRST_SEED} ${TANDEM_PROGRAMS} ${programs})
set_source_files_properties(${programs} PROPERTIES COMPILE_OPTIONS -w)

# Each is a link of its own, since a call through a pointer lifts all that it might reach.
function(loop_test name)
  add_executable(test-loops-${name} ${ARGN})
  tandem_offload(test-loops-${name})
  target_link_libraries(test-loops-${name} PRIVATE GTest::gmock_main)
endfunction()

loop_test(code forms_test.cpp language_test.cpp giving_up_test.cpp)
loop_test(standard containers_test.cpp numbers_test.cpp)
loop_test(memory heap_test.cpp reach_test.cpp threads_test.cpp)
loop_test(libraries libraries_test.cpp)
loop_test(differential differential/compare_test.cpp ${programs})
target_link_libraries(test-loops-code PRIVATE elsewhere)
target_link_libraries(test-loops-memory PRIVATE shared_loop)
target_link_libraries(test-loops-libraries PRIVATE Eigen3::Eigen absl::flat_hash_map
                      absl::flat_hash_set nlohmann_json::nlohmann_json)

loop_test(process allocation_test.cpp altered_pages_test.cpp foreign_test.cpp histories_test.cpp
          modules_test.cpp process_test.cpp)
add_library(linearizability OBJECT ../runtime/containers/linearizability.cpp)
target_include_directories(linearizability PUBLIC ..)
target_link_libraries(linearizability PRIVATE GTest::gtest)
target_include_directories(test-loops-process PRIVATE ../../examples/loops ../../runtime/src)
add_library(prebuilt_library SHARED prebuilt_library.cpp)
target_link_libraries(test-loops-process PRIVATE linearizability prebuilt_library)

# As Python is, it is not offloaded.
add_executable(test-loops-modules modules_test.cpp)
target_link_libraries(test-loops-modules PRIVATE GTest::gmock_main)
add_dependencies(test-loops-modules module-first module-second)
add_dependencies(test-loops-process module-first module-second)

# tests/compiler/check_surroundings.sh runs the rest, from one build.
if(NOT CMAKE_BUILD_TYPE STREQUAL Release)
  return()
endif()

foreach(name ordinary ordinary-asan)
  add_executable(${name} ordinary_program.cpp)
  tandem_offload(${name})
endforeach()
target_compile_options(ordinary-asan PRIVATE -fsanitize=address)
target_link_options(ordinary-asan PRIVATE -fsanitize=address)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET)
if(MPI_FOUND)
  loop_test(ranks ranks_test.cpp)
  target_link_libraries(test-loops-ranks PRIVATE MPI::MPI_CXX)
endif()
