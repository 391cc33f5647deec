add_library(tandem_cases STATIC cases.cpp section_cases.cpp)
target_link_libraries(tandem_cases PUBLIC tandem_harness)
tandem_kernel_sources(tandem_cases heap_cases.cpp lease_cases.cpp sync_cases.cpp)

add_subdirectory(chase)
target_sources(tandem_cases PRIVATE index_cases.cpp)
target_link_libraries(tandem_cases PRIVATE tandem_vector_index)
target_sources(tandem_cases PRIVATE tiles_cases.cpp vendor_blas.cpp)
target_link_libraries(tandem_cases PRIVATE tandem_tiles ${CMAKE_DL_LIBS})

target_sources(tandem_cases PRIVATE graph/graph_cases.cpp graph/graph_fixture.cpp)
target_link_libraries(tandem_cases PRIVATE tandem_graph)

target_sources(tandem_cases PRIVATE containers/tbb_maps.cpp containers/workload.cpp)
tandem_kernel_sources(tandem_cases containers/container_cases.cpp)

target_sources(tandem_cases PRIVATE standard/new_cases.cpp)
tandem_kernel_sources(tandem_cases standard/map_cases.cpp)
target_link_libraries(tandem_cases PRIVATE tandem::operator_new)

# Apart, so that the scene's global names and compiler options reach no other case.
add_library(tandem_scene_cases STATIC)
tandem_kernel_sources(tandem_scene_cases scene_cases.cpp)
target_link_libraries(tandem_scene_cases PRIVATE tandem_harness tandem_chase tandem_scene)
target_link_libraries(tandem_cases PRIVATE tandem_scene_cases)
