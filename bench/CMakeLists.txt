find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(tandem_harness STATIC
  harness/ceilings.cpp
  harness/machine.cpp
  harness/runner.cpp
  harness/sweep_axes.cpp
  harness/trial.cpp
  report/bar_charts.cpp
  report/comparison.cpp
  report/csv.cpp
  report/outputs.cpp
  report/page.cpp
  report/results_file.cpp
  report/single_chart.cpp
  report/svg.cpp
  report/sweep.cpp
  report/sweep_charts.cpp
  report/table.cpp
  report/units.cpp
  report/verdict.cpp
)
target_include_directories(tandem_harness PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tandem_harness
  PUBLIC tandem_support
  PRIVATE tandem_text fmt::fmt nlohmann_json::nlohmann_json)

add_subdirectory(cases)
add_subdirectory(diagnosis)

set(commit_source ${CMAKE_CURRENT_BINARY_DIR}/commit.cpp)
add_custom_target(tandem_commit
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${commit_source}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/harness/stamp_commit.cmake
  BYPRODUCTS ${commit_source})
set_source_files_properties(${commit_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The library has the target name `tandem`.
add_executable(tandem_command
  main.cpp
  commands/bench.cpp
  commands/doctor.cpp
  commands/info.cpp
  commands/occupancy.cpp
  commands/peak.cpp
  commands/report.cpp
  ${commit_source}
)
set_target_properties(tandem_command PROPERTIES OUTPUT_NAME tandem)
target_link_libraries(tandem_command PRIVATE tandem_cases tandem_diagnosis tandem_program)
