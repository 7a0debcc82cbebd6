add_executable(executor-driver driver.c)
target_link_libraries(executor-driver qg_engine)

add_executable(pool-driver pool_driver.c)
target_link_libraries(pool-driver qg_db)
