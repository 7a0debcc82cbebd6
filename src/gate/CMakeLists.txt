include(${PROJECT_SOURCE_DIR}/cmake/PgQuery.cmake)
qg_part(gate USES policy)
target_link_libraries(qg_gate PRIVATE pg_query)
