add_library(tandem_cases STATIC cases.cpp)
target_link_libraries(tandem_cases PUBLIC tandem_harness)
tandem_kernel_sources(tandem_cases sync_cases.cpp)

target_sources(tandem_cases PRIVATE
  chase/fetch_cases.cpp
  chase/insert_cases.cpp
  chase/list_cases.cpp
  chase/sample_tree.cpp
  chase/sweep_cases.cpp
  chase/tree_cases.cpp
  chase/tree_job.cpp
)
target_link_libraries(tandem_cases PRIVATE tandem_chase)
target_sources(tandem_cases PRIVATE tiles_cases.cpp vendor_blas.cpp)
target_link_libraries(tandem_cases PRIVATE tandem_tiles ${CMAKE_DL_LIBS})

target_sources(tandem_cases PRIVATE graph/graph_cases.cpp graph/graph_fixture.cpp)
target_link_libraries(tandem_cases PRIVATE tandem_graph)

target_sources(tandem_cases PRIVATE containers/tbb_maps.cpp containers/workload.cpp)
tandem_kernel_sources(tandem_cases containers/container_cases.cpp)
