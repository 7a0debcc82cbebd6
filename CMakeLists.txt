cmake_minimum_required(VERSION 3.22)
project(querygate VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

option(QG_WERROR "Treat compiler warnings as errors" OFF)
option(QG_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(QG_TESTS "Build the unit tests" ON)
option(QG_FUZZ "Link tests/fuzz with libFuzzer; scripts/fuzz sets this" OFF)

add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 $<$<BOOL:${QG_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE QG_VERSION="${PROJECT_VERSION}")
if(QG_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=address,undefined)
endif()

# Not lib/<architecture>: the library finds the llama.cpp module by a relative path.
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where libraries are installed")
include(GNUInstallDirs)
include(cmake/Parts.cmake)

# Each part may use only parts that stand before it.
foreach(part base policy gate db model contract store auth engine ask search eval setup mcp server cli)
  add_subdirectory(src/${part})
endforeach()

if(SKBUILD)
  add_subdirectory(python)
  return()
endif()

if(NOT QG_SANITIZE)
  include(cmake/Install.cmake)
endif()
add_subdirectory(bench/model)
add_subdirectory(bench/store)
add_subdirectory(bench/gate)

if(QG_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/db)
  add_subdirectory(tests/fuzz)
  add_subdirectory(tests/model)
endif()
