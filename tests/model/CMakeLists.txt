add_executable(model-driver driver.c)
target_link_libraries(model-driver qg_model)

if(TARGET qg_kernels)
  add_executable(test-kernels test_kernels.c)
  target_include_directories(test-kernels PRIVATE ../unit)
  pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
  target_link_libraries(test-kernels qg_kernels PkgConfig::cmocka)
  add_test(NAME model_test_kernels COMMAND test-kernels)
  set_tests_properties(model_test_kernels PROPERTIES SKIP_RETURN_CODE 77)

  add_executable(swapped-nodes swapped_nodes.c ${PROJECT_SOURCE_DIR}/src/model/llama/kernels.c)
  target_link_libraries(swapped-nodes qg_kernels qg_model)
endif()
