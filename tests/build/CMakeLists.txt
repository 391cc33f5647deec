# Tests of Tandem as a user meets it: a program, the manual, and what the compiler makes of the
# headers. check_packages.sh is CI's to run.

add_subdirectory(manual)

add_executable(barnes-hut)
tandem_kernel_sources(barnes-hut barnes_hut.cpp)
target_link_libraries(barnes-hut PRIVATE tandem::tandem)
add_test(NAME barnes-hut COMMAND barnes-hut)

find_package(TBB REQUIRED)

set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/runtime/include
            "-I$<JOIN:$<TARGET_PROPERTY:TBB::tbb,INTERFACE_INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>"
            ${CMAKE_CURRENT_SOURCE_DIR}/misuses.cpp)

# misuses.cpp must fail a static assertion with MESSAGE when MACRO is defined.
function(tandem_refusal name macro message)
  add_test(NAME refuses-${name} COMMAND ${compile} -D${macro} ${ARGN} COMMAND_EXPAND_LISTS)
  set_tests_properties(refuses-${name} PROPERTIES
                       PASS_REGULAR_EXPRESSION "static.assert[a-z]* failed[^\n]*${message}")
endfunction()

if(TANDEM_BACKEND STREQUAL "host")
  foreach(device host:discrete host:discrete:32)
    string(REPLACE : - name barnes-hut-${device})
    add_test(NAME ${name} COMMAND barnes-hut)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT TANDEM_DEVICE=${device})
  endforeach()
  add_test(NAME refuses-nothing-else COMMAND ${compile} COMMAND_EXPAND_LISTS)
  tandem_refusal(virtual-in-heap VIRTUAL_IN_HEAP "virtual functions cannot be shared")
  tandem_refusal(virtual-in-view VIRTUAL_IN_VIEW "virtual functions cannot be shared")
  tandem_refusal(virtual-in-array VIRTUAL_IN_ARRAY "without virtual functions")
  return()
endif()

tandem_refusal(launch-in-plain-source LAUNCH "add it with tandem_kernel_sources"
               "-D$<JOIN:$<TARGET_PROPERTY:tandem,INTERFACE_COMPILE_DEFINITIONS>,$<SEMICOLON>-D>")

function(tandem_scope_check form)
  add_test(NAME system-scope-${form}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_system_scope.sh ${form} ${ARGN})
endfunction()

if(TANDEM_BACKEND STREQUAL "cuda")
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CUDA_FLAGS}")
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND flags -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
  tandem_scope_check(ptx ${CMAKE_CUDA_COMPILER} ${flags} -x cu -arch=sm_90 -ptx
                     --expt-relaxed-constexpr)
else()
  separate_arguments(flags UNIX_COMMAND "${CMAKE_HIP_FLAGS}")
  set(hip ${CMAKE_HIP_COMPILER} ${flags} -x hip --cuda-device-only -S -Qunused-arguments)
  tandem_scope_check(gfx90a ${hip} --offload-arch=gfx90a)
  tandem_scope_check(llvm ${hip} --offload-arch=gfx90c -emit-llvm)
endif()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS backend)
