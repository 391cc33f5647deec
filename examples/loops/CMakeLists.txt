# A project of its own: CXX=clang++-22 cmake -S . -B build -DCMAKE_BUILD_TYPE=Release

cmake_minimum_required(VERSION 3.25)
project(tandem_loop_examples CXX)

find_package(tandem REQUIRED)
find_package(nanoflann QUIET)

set(examples tree rules)
if(nanoflann_FOUND)
  list(APPEND examples nearest)
endif()
foreach(example IN LISTS examples)
  add_executable(tandem-loop-${example} ${example}.cpp)
  tandem_offload(tandem-loop-${example})
endforeach()
if(nanoflann_FOUND)
  target_link_libraries(tandem-loop-nearest PRIVATE nanoflann::nanoflann)
endif()
