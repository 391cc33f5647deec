# Tests of Tandem as a user meets it: the manual, and what the compiler makes of the
# headers. The checks in package/ are CI's to run.

add_subdirectory(manual)

find_package(TBB REQUIRED)

set(tbb_includes
    "-I$<JOIN:$<TARGET_PROPERTY:TBB::tbb,INTERFACE_INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")
set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/runtime/include
            ${tbb_includes} ${CMAKE_CURRENT_SOURCE_DIR}/misuses.cpp)

# misuses.cpp must fail a static assertion with MESSAGE when MACRO is defined.
function(tandem_refusal name macro message)
  add_test(NAME refuses-${name} COMMAND ${compile} -D${macro} ${ARGN} COMMAND_EXPAND_LISTS)
  set_tests_properties(refuses-${name} PROPERTIES
                       PASS_REGULAR_EXPRESSION "static.assert[a-z]* failed[^\n]*${message}")
endfunction()

if(TANDEM_BACKEND STREQUAL "host")
  add_test(NAME manual-links
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual/check_links.sh ${PROJECT_SOURCE_DIR})
  add_test(NAME toolkit-choice COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_toolkit_choice.sh)
  add_test(NAME rocm-choice COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_rocm_choice.sh)
  add_test(NAME refuses-nothing-else COMMAND ${compile} COMMAND_EXPAND_LISTS)
  tandem_refusal(visit-open-class OPEN_CLASS "must be final")
  tandem_refusal(visit-virtual-base VIRTUAL_BASE "not virtually")
  tandem_refusal(virtual-in-array VIRTUAL_IN_ARRAY "without virtual functions")
  tandem_refusal(view-in-hashed-key VIEW_IN_HASHED_KEY "Use tandem::FixedString")
  tandem_refusal(pointer-as-ordered-key POINTER_AS_ORDERED_KEY "Use tandem::FixedString")

  list(TRANSFORM compile REPLACE "/misuses.cpp$" /open_misuses.cpp)
  add_test(NAME includes-in-debug-mode COMMAND ${compile} -D_GLIBCXX_DEBUG COMMAND_EXPAND_LISTS)
  add_test(NAME includes-with-old-abi COMMAND ${compile} -D_GLIBCXX_USE_CXX11_ABI=0
           COMMAND_EXPAND_LISTS)
  tandem_refusal(open-in-debug-mode OPEN "debug mode" -D_GLIBCXX_DEBUG)
  tandem_refusal(open-with-old-abi OPEN "old ABI" -D_GLIBCXX_USE_CXX11_ABI=0)
  tandem_refusal(open-no-container NO_CONTAINER "takes a unique_ptr")
  tandem_refusal(open-fancy-pointer FANCY_POINTER "fancy pointer")
  tandem_refusal(open-fancy-allocator FANCY_ALLOCATOR "fancy pointer")
  tandem_refusal(open-function-pointer FUNCTION_POINTER "cannot call this comparator")
  tandem_refusal(open-std-function STD_FUNCTION "cannot call this comparator")
  tandem_refusal(open-unknown-hash UNKNOWN_HASH "not of this key")
  tandem_refusal(open-owning-key OWNING_KEY "cannot compare this key")
  tandem_refusal(open-view-in-key VIEW_IN_KEY "in its string_view")
  tandem_refusal(open-string-functor STRING_FUNCTOR "cannot follow a string")
  return()
endif()

tandem_refusal(launch-in-plain-source LAUNCH "add it with tandem_kernel_sources"
               "-D$<JOIN:$<TARGET_PROPERTY:tandem,INTERFACE_COMPILE_DEFINITIONS>,$<SEMICOLON>-D>")

# NAME is the form of the code, and then anything after a hyphen.
function(tandem_scope_check name)
  string(REGEX MATCH "^[^-]+" form ${name})
  add_test(NAME system-scope-${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_system_scope.sh ${form} ${ARGN})
endfunction()

if(TANDEM_BACKEND STREQUAL "cuda")
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CUDA_FLAGS}")
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND flags -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
  tandem_scope_check(ptx ${CMAKE_CUDA_COMPILER} ${flags} -x cu -arch=sm_90 -ptx
                     --expt-relaxed-constexpr)
  # Whatever the build's own options are: it takes nvcc's optimiser to fail on these.
  add_test(NAME views-in-calls
           COMMAND ${CMAKE_CUDA_COMPILER} ${flags} -std=c++20 -x cu -arch=sm_90 -ptx --extended-lambda
                   --expt-relaxed-constexpr -I${PROJECT_SOURCE_DIR}/runtime/include ${tbb_includes}
                   ${CMAKE_CURRENT_SOURCE_DIR}/views_in_calls.cpp -o views_in_calls.ptx
           COMMAND_EXPAND_LISTS)
  add_test(NAME kernel-check COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/kernel_check/check_refusals.sh
                                     ${CMAKE_CUDA_COMPILER} ${flags})
  set_tests_properties(kernel-check PROPERTIES COST 1) # The longest, so it starts first.
else()
  separate_arguments(flags UNIX_COMMAND "${CMAKE_HIP_FLAGS}")
  # Without the device libraries, any clang can compile for any GPU.
  set(to_assembly --cuda-device-only -S -nogpulib -Qunused-arguments)
  list(APPEND flags -x hip ${to_assembly})
  tandem_scope_check(gfx90a ${CMAKE_HIP_COMPILER} ${flags} --offload-arch=gfx90a)
  tandem_scope_check(llvm ${CMAKE_HIP_COMPILER} ${flags} --offload-arch=gfx90c -emit-llvm)

  # Targets, so that they get just the options that a user's kernels get. clang-tidy cannot use a
  # command for the device alone.
  function(tandem_assembly name source option)
    add_library(${name} OBJECT)
    tandem_kernel_sources(${name} ${source})
    target_link_libraries(${name} PRIVATE tandem::tandem)
    target_compile_options(${name} PRIVATE ${to_assembly} ${option})
    set_target_properties(${name} PROPERTIES HIP_ARCHITECTURES gfx942 UNITY_BUILD OFF
                          EXPORT_COMPILE_COMMANDS OFF)
  endfunction()
  tandem_assembly(library-assertions library_assertions.cpp -D_GLIBCXX_ASSERTIONS) # It need only compile.
  tandem_assembly(register-spills register_spills.cpp -O3)
  set(check_spills ${CMAKE_CURRENT_SOURCE_DIR}/check_register_spills.sh)
  add_test(NAME register-spills COMMAND ${check_spills} safe $<TARGET_OBJECTS:register-spills>)

  # Debian's clang 19 has that fault unless told otherwise. Its 22 has not, but treats atomics
  # differently.
  find_program(TANDEM_CLANG_19 clang++-19)
  find_program(TANDEM_CLANG_22 clang++-22)
  if(TANDEM_CLANG_19)
    add_test(NAME register-spills-control
             COMMAND ${check_spills} unsafe ${TANDEM_CLANG_19} ${flags} --offload-arch=gfx942)
  endif()
  if(TANDEM_CLANG_22)
    add_test(NAME register-spills-clang-22
             COMMAND ${check_spills} safe ${TANDEM_CLANG_22} ${flags} --offload-arch=gfx942)
    tandem_scope_check(gfx90a-clang-22 ${TANDEM_CLANG_22} ${flags} --offload-arch=gfx90a)
    tandem_scope_check(llvm-clang-22 ${TANDEM_CLANG_22} ${flags} --offload-arch=gfx90c -emit-llvm)
  endif()
endif()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS backend)
