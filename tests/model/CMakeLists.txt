add_executable(model-driver driver.c)
target_link_libraries(model-driver qg_model)
