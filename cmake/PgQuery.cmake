# libpg_query with the headers of its raw tree, as the target pg_query.
# The static library is faster, and keeps PostgreSQL's symbols out of the host program.
set(QG_PG_QUERY_ROOT "" CACHE PATH "A prefix that holds libpg_query, in place of the system's")
find_library(pg_query_library libpg_query.a HINTS ${QG_PG_QUERY_ROOT} PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE} lib REQUIRED)
find_path(pg_query_include pg_query.h HINTS ${QG_PG_QUERY_ROOT} PATH_SUFFIXES include REQUIRED)

# Older packages lack the node headers, which are then the server's of the same version.
file(STRINGS ${pg_query_include}/pg_query.h version REGEX "define PG_MAJORVERSION")
string(REGEX MATCH "[0-9]+" version "${version}")
find_path(pg_query_nodes nodes/parsenodes.h NO_DEFAULT_PATH REQUIRED
  PATHS ${pg_query_include}/pg_query/postgres ${pg_query_include}/postgresql/${version}/server)

add_library(pg_query STATIC IMPORTED GLOBAL)
set_target_properties(pg_query PROPERTIES IMPORTED_LOCATION ${pg_query_library})
target_include_directories(pg_query INTERFACE ${pg_query_include} ${pg_query_nodes})
