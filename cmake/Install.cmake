# The shared libraries, and all that `cmake --install` and `cpack` deliver.
include(CMakePackageConfigHelpers)

# Makes `target` export exactly the functions that the public `headers` declare. It takes from the parts only
# the files that those functions need.
function(qg_export_api target)
  set(names)
  foreach(header ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} text)
    string(REGEX MATCHALL "\nQG_API [^(]*" declarations "${text}")
    list(TRANSFORM declarations REPLACE ".*[ *]" "")
    list(APPEND names ${declarations})
  endforeach()
  set(script ${PROJECT_BINARY_DIR}/${target}.exports)
  file(GENERATE OUTPUT ${script} CONTENT "{ global: ${names}; local: *; };\n")
  list(TRANSFORM names PREPEND LINKER:--undefined=)
  target_link_options(${target} PRIVATE ${names} LINKER:--version-script=${script},--as-needed,--no-undefined)
  set_property(TARGET ${target} PROPERTY LINK_DEPENDS ${script})
endfunction()

# Makes lib<name>.so, which CMake projects know as querygate::<ALIAS> and pkg-config as <name>.
function(qg_library name)
  cmake_parse_arguments(LIBRARY "" "ALIAS;DESCRIPTION" "HEADERS;USES" ${ARGN})
  # CMake wants one source, though all the code comes from the parts.
  file(GENERATE OUTPUT lib${name}.c CONTENT "")
  add_library(lib${name} SHARED ${PROJECT_BINARY_DIR}/lib${name}.c)
  set_target_properties(lib${name} PROPERTIES
    OUTPUT_NAME ${name} EXPORT_NAME ${LIBRARY_ALIAS}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  target_link_libraries(lib${name} PRIVATE ${LIBRARY_USES})
  list(TRANSFORM LIBRARY_HEADERS REPLACE ".+" ${PROJECT_SOURCE_DIR}/include/querygate/\\0.h)
  qg_export_api(lib${name} ${LIBRARY_HEADERS})
  install(TARGETS lib${name} EXPORT querygate INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

  # Relative to the file itself, so that it holds under `cmake --install --prefix`.
  file(RELATIVE_PATH include_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(packaging/querygate.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

qg_library(querygate-gate ALIAS gate HEADERS gate USES qg_db
           DESCRIPTION "Judges SQL and scopes it to a caller")
qg_library(querygate ALIAS querygate HEADERS gate model contract querygate USES qg_ask qg_search
           DESCRIPTION "Questions and SQL in, scoped and audited answers out")

install(TARGETS querygate)
install(DIRECTORY include/querygate TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/querygate)
install(EXPORT querygate NAMESPACE querygate:: FILE querygateConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(querygateConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/querygateConfigVersion.cmake DESTINATION ${package_folder})

add_custom_command(OUTPUT querygate.1
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:querygate> -DVERSION=${PROJECT_VERSION}
          -P ${PROJECT_SOURCE_DIR}/packaging/ManPage.cmake
  DEPENDS querygate packaging/ManPage.cmake packaging/querygate.1.in)
add_custom_target(man-page ALL DEPENDS querygate.1)
install(FILES ${PROJECT_BINARY_DIR}/querygate.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.bash RENAME querygate
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES LICENSE RENAME copyright TYPE DOC)
install(DIRECTORY docs/ TYPE DOC)
install(DIRECTORY examples TYPE DOC PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The querygate project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "questions to PostgreSQL, answered from only the caller's rows")
set(CPACK_PACKAGE_DESCRIPTION "A model writes SQL, and a gate parses it, judges it, scopes it to the caller,
runs it and audits it. Holds the command, the server, the C libraries and their headers.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are needed at run time, but not linked.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
