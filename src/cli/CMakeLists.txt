qg_part(cli USES server ask search eval setup auth engine)

add_executable(querygate $<TARGET_OBJECTS:qg_cli>)
target_link_libraries(querygate qg_cli)
