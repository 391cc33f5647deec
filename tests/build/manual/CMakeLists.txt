# Compiles the manual's C++ blocks that are not whole programs; check_installed.sh runs the others.

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} fragments.cpp extract.sh)

set(extracted ${CMAKE_CURRENT_BINARY_DIR}/extracted)
file(REMOVE_RECURSE ${extracted})
execute_process(COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/extract.sh ${extracted} ${pages}
                COMMAND_ERROR_IS_FATAL ANY)
file(GLOB fragments RELATIVE ${extracted} ${extracted}/*.inc)

file(STRINGS fragments.cpp included REGEX "^#include \".*\\.inc\"")
list(TRANSFORM included REPLACE "^#include \"(.*)\".*" "\\1")

foreach(fragment IN LISTS included)
  if(NOT fragment IN_LIST fragments)
    message(SEND_ERROR "tests/build/manual includes ${fragment}, but the manual has no such "
                       "fragment. A page's C++ blocks are numbered from 1.")
  endif()
endforeach()

# Copying only what changed keeps an edit of the prose from compiling anything.
set(include_dir ${PROJECT_BINARY_DIR}/manual)
file(MAKE_DIRECTORY ${include_dir})
foreach(fragment IN LISTS fragments)
  file(COPY_FILE ${extracted}/${fragment} ${include_dir}/${fragment} ONLY_IF_DIFFERENT)
  if(NOT fragment IN_LIST included)
    file(STRINGS ${extracted}/${fragment} origin LIMIT_COUNT 1)
    string(REGEX REPLACE "#line ([0-9]+) \"(.*)\"" "\\2:\\1" origin "${origin}")
    message(SEND_ERROR "Nothing compiles the C++ at ${origin}. Give it a main(), or include "
                       "\"${fragment}\" in tests/build/manual/fragments.cpp.")
  endif()
endforeach()

add_library(manual-fragments OBJECT)
tandem_kernel_sources(manual-fragments fragments.cpp)
target_include_directories(manual-fragments PRIVATE ${include_dir})
target_link_libraries(manual-fragments PRIVATE tandem::tandem)
