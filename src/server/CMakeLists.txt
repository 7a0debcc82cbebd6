qg_part(server USES auth mcp)

# Debian's http-parser has no pkg-config file.
find_library(QG_HTTP_PARSER http_parser REQUIRED)
target_link_libraries(qg_server PRIVATE ${QG_HTTP_PARSER})

# The assembler embeds each file, and qg_assets lists them.
find_file(QG_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
set(web ${PROJECT_SOURCE_DIR}/web)
file(GLOB assets CONFIGURE_DEPENDS ${web}/*.html ${web}/*.css ${web}/*.js ${web}/*.svg)
list(APPEND assets ${QG_CHART_JS} ${CMAKE_CURRENT_SOURCE_DIR}/openapi.json)
foreach(path ${assets})
  cmake_path(GET path FILENAME name)
  string(MAKE_C_IDENTIFIER qg_asset_${name} start)
  string(APPEND embedded "EMBED(${start}, \"${path}\")\n")
  string(APPEND listed "    {\"${name}\", ${start}, ${start}_end},\n")
endforeach()
configure_file(embedded.c.in embedded.c @ONLY)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/embedded.c PROPERTIES OBJECT_DEPENDS "${assets}")
target_sources(qg_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded.c)

# The unit names the prefix, which `cmake --install --prefix` and cpack choose only when they run.
install(CODE "
  set(bindir \"\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}\")
  configure_file(\"${PROJECT_SOURCE_DIR}/packaging/querygate.service.in\" \"${PROJECT_BINARY_DIR}/querygate.service\" @ONLY)")
install(FILES ${PROJECT_BINARY_DIR}/querygate.service DESTINATION lib/systemd/system)
