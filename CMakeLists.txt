cmake_minimum_required(VERSION 3.25)
project(tenon VERSION 0.0.1 LANGUAGES C CXX)

option(TENON_BUILD_COMPILER "Build the compiler and the tools, which need LLVM and MLIR" ON)
option(TENON_BUILD_TESTS "Build the tests" OFF)
option(TENON_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(TENON_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(cmake/Targets.cmake)

find_package(absl REQUIRED)

add_subdirectory(runtime)
add_subdirectory(ops)
if(TENON_BUILD_COMPILER)
  add_subdirectory(compiler)
  add_subdirectory(tools/tenon-opt)
  add_subdirectory(tools/tensor_files)
  add_subdirectory(tools/tenon)
endif()

if(TENON_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(TENON_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
