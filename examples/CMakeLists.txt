find_package(fmt REQUIRED)

# What every example needs: this folder for its headers, and the shared support.
add_library(tandem_examples INTERFACE)
target_include_directories(tandem_examples INTERFACE .)
target_link_libraries(tandem_examples INTERFACE tandem_support)

add_subdirectory(tutorial)
add_subdirectory(barnes_hut)
add_subdirectory(pointer_chase)
add_subdirectory(scene)
add_subdirectory(vector_index)
add_subdirectory(graph)
add_subdirectory(tiles)

if(TANDEM_PLUGIN_VERSIONS)
  list(GET TANDEM_PLUGIN_VERSIONS -1 newest)
  tandem_clang_project(loop-examples ${CMAKE_CURRENT_SOURCE_DIR}/loops ${newest} Release
                       ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endif()
