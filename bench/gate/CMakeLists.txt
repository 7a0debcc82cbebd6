add_executable(bench_check EXCLUDE_FROM_ALL check.c)
target_link_libraries(bench_check qg_db pg_query)
