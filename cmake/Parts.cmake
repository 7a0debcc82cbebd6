find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Makes the static library qg_<name> from the C files in the current folder.
# USES names other parts, and PACKAGES names pkg-config modules.
function(qg_part name)
  cmake_parse_arguments(PART "" "" "USES;PACKAGES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(qg_${name} STATIC ${sources})
  target_include_directories(qg_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  list(TRANSFORM PART_USES PREPEND qg_)
  target_link_libraries(qg_${name} PUBLIC ${PART_USES})
  if(PART_PACKAGES)
    pkg_check_modules(${name}_packages REQUIRED IMPORTED_TARGET GLOBAL ${PART_PACKAGES})
    target_link_libraries(qg_${name} PUBLIC PkgConfig::${name}_packages)
  endif()
endfunction()

# Gives the part the text of <name>.sql as the string qg_<name>_query.
function(qg_embed_query part name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.sql)
  file(READ ${name}.sql bytes HEX)
  string(REGEX REPLACE ".." "0x\\0," bytes "${bytes}")
  file(CONFIGURE OUTPUT ${name}_query.c CONTENT "const char qg_${name}_query[] = {${bytes} 0};\n")
  target_sources(qg_${part} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}_query.c)
endfunction()
