# A project of its own, built against an installed querygate:
#   cmake -S examples -B build-examples && cmake --build build-examples
cmake_minimum_required(VERSION 3.22)
project(querygate-examples C)

find_package(querygate 0.1 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)

add_executable(check check.c)
target_link_libraries(check querygate::gate)

add_executable(ask ask.c)
target_link_libraries(ask querygate::querygate)

add_executable(refund refund.c)
target_link_libraries(refund querygate::querygate PkgConfig::jansson)
