add_library(plugin-code OBJECT plugin.cpp)
target_link_libraries(plugin-code PUBLIC tandem::operator_new)
set_target_properties(plugin-code PROPERTIES POSITION_INDEPENDENT_CODE ON)
foreach(name IN ITEMS plugin-open plugin-hidden)
  add_library(${name} MODULE)
  target_link_libraries(${name} PRIVATE plugin-code)
endforeach()
target_link_options(plugin-hidden PRIVATE LINKER:--exclude-libs,ALL)

# One host has libstdc++ loaded from the start. The other, like Python, has not.
foreach(name IN ITEMS plugin-host-cxx plugin-host-c)
  add_executable(${name} host.cpp)
  target_link_libraries(${name} PRIVATE ${CMAKE_DL_LIBS})
endforeach()
target_link_options(plugin-host-cxx PRIVATE LINKER:--no-as-needed)
target_link_options(plugin-host-c PRIVATE LINKER:--as-needed)

function(tandem_plugin_test name host plugin output)
  add_test(NAME plugin-${name} COMMAND plugin-host-${host} $<TARGET_FILE:plugin-${plugin}>)
  set_tests_properties(plugin-${name} PROPERTIES PASS_REGULAR_EXPRESSION "${output}")
endfunction()

foreach(host IN ITEMS cxx c)
  tandem_plugin_test(in-${host} ${host} open "cannot begin AllocateIn")
  tandem_plugin_test(hidden-in-${host} ${host} hidden "cannot begin AllocateIn")
  tandem_plugin_test(preloaded-in-${host} ${host} open "all in the heap")
  set_tests_properties(plugin-preloaded-in-${host} PROPERTIES
                       ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:plugin-open>)
endforeach()
