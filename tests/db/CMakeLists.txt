add_executable(executor-driver driver.c)
target_link_libraries(executor-driver qg_engine)
