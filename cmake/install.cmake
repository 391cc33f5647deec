# `cmake --install`, the package for find_package(tandem), and CPack's .deb and archive.

include(GNUInstallDirs)

install(TARGETS tandem tandem_operator_new EXPORT tandem-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(TARGET tandem_loops)
  list(TRANSFORM TANDEM_PLUGIN_VERSIONS PREPEND tandem_plugin_ OUTPUT_VARIABLE plugins)
  install(TARGETS tandem_loops ${plugins} EXPORT tandem-targets
          LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/tandem)
endif()
install(DIRECTORY runtime/include/tandem TYPE INCLUDE)
set(hip_wrappers $<INSTALL_PREFIX>/${CMAKE_INSTALL_INCLUDEDIR}/tandem/detail/std/hip)
target_include_directories(tandem INTERFACE
  "$<INSTALL_INTERFACE:$<$<COMPILE_LANGUAGE:HIP>:${hip_wrappers}>>")

# The manual, with the sources and results that it links to.
install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN Doxyfile EXCLUDE PATTERN *.dox EXCLUDE)
install(DIRECTORY bench/results DESTINATION ${CMAKE_INSTALL_DOCDIR}/bench)

if(TANDEM_BUILD_PROGRAMS)
  install(TARGETS tandem_bench EXPORT tandem-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY bench/include/tandem TYPE INCLUDE)
  tandem_targets_below(targets examples tools)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "EXECUTABLE" AND target MATCHES "^tandem")
      set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
      install(TARGETS ${target})
    endif()
  endforeach()
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tandem)
tandem_write_package(${PROJECT_BINARY_DIR}/package)
install(EXPORT tandem-targets NAMESPACE tandem:: DESTINATION ${package_dir})
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir} USE_SOURCE_PERMISSIONS)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The Tandem project")
set(CPACK_PACKAGE_VENDOR "The Tandem project")
set(CPACK_PACKAGE_FILE_NAME tandem-${PROJECT_VERSION}-${TANDEM_BACKEND}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION
    "The library with its ${TANDEM_BACKEND} back end, its headers and CMake package, and programs.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libtbb-dev)
if(TANDEM_HIP_LIBRARY MATCHES "^/usr/lib/")
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libamdhip64-dev, libhsa-runtime-dev")
endif()
include(CPack)
