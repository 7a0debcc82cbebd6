qg_part(policy USES base)

# snapshot.sql becomes the bytes of qg_snapshot_query.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS snapshot.sql)
file(READ snapshot.sql bytes HEX)
string(REGEX REPLACE ".." "0x\\0," bytes "${bytes}")
file(CONFIGURE OUTPUT snapshot_query.c CONTENT "const char qg_snapshot_query[] = {${bytes} 0};\n")
target_sources(qg_policy PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/snapshot_query.c)
