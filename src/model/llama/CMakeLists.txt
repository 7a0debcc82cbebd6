# The module that holds the llama.cpp back end. libllama is the system's, or the one from scripts/get-llama.
pkg_check_modules(llama QUIET IMPORTED_TARGET GLOBAL llama)
if(llama_FOUND)
  add_library(qg::llama ALIAS PkgConfig::llama)
else()
  execute_process(COMMAND bash -c "source scripts/common.sh && printf %s \"$cache/llama\""
                  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE prefix)
  # A glob, so that the build notices a library that arrives later.
  file(GLOB libraries CONFIGURE_DEPENDS ${prefix}/lib/libllama.so ${prefix}/lib/libggml.so
       ${prefix}/lib/libggml-base.so)
  if(NOT libraries)
    message(STATUS "No libllama, so no local models: run scripts/get-llama")
    return()
  endif()
  add_library(qg::llama INTERFACE IMPORTED GLOBAL)
  target_include_directories(qg::llama INTERFACE ${prefix}/include)
  target_link_libraries(qg::llama INTERFACE ${libraries})
  install(DIRECTORY ${prefix}/lib/ DESTINATION lib/querygate)
  # It is built for this processor, so the loader is told which instructions an installed copy needs.
  file(STRINGS /proc/cpuinfo flags REGEX "^(flags|Features)" LIMIT_COUNT 1)
  string(REPLACE " " ";" flags "${flags}")
  list(FILTER flags INCLUDE REGEX "^(avx.*|amx.*|bmi.|fma|f16c|gfni|asimd.*|i8mm|bf16|sve.*|sme.*)$")
  list(JOIN flags " " flags)
  file(WRITE ${PROJECT_BINARY_DIR}/llama-needs "${flags}")
  install(FILES ${PROJECT_BINARY_DIR}/llama-needs DESTINATION lib/querygate)
  install(FILES ${prefix}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME LICENSE.llama.cpp)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(querygate-llama MODULE ${sources})
target_link_libraries(querygate-llama PRIVATE qg_model qg::llama m)
set_target_properties(querygate-llama PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS querygate-llama DESTINATION lib/querygate)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_subdirectory(kernels)
  target_link_libraries(querygate-llama PRIVATE qg_kernels)
endif()
