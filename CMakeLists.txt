cmake_minimum_required(VERSION 3.25)

file(STRINGS include/tenon/version.h version REGEX "define TENON_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(tenon VERSION ${version} DESCRIPTION "Runs TensorFlow models without TensorFlow"
  LANGUAGES C CXX)

option(TENON_BUILD_COMPILER "Build the compiler and the tools, which need LLVM and MLIR"
  ${PROJECT_IS_TOP_LEVEL})
option(TENON_IMAGE_CODECS "Build the ops that decode JPEG, PNG, GIF and BMP files" ON)
option(TENON_BUILD_TESTS "Build the tests" OFF)
option(TENON_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(TENON_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(cmake/Targets.cmake)

# A host that builds Abseil itself shares it with us.
if(NOT TARGET absl::status)
  find_package(absl REQUIRED)
endif()

add_subdirectory(include)
add_subdirectory(runtime)
add_subdirectory(batching)
add_subdirectory(ops)
add_subdirectory(api)
if(TENON_BUILD_COMPILER)
  add_subdirectory(compiler)
  add_subdirectory(tools/tenon-opt)
  add_subdirectory(tools/tensor_files)
  add_subdirectory(tools/tenon)
endif()

if(TENON_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  if(TENON_BUILD_COMPILER)
    add_subdirectory(examples)
    add_subdirectory(fuzz)
  endif()
endif()
if(TENON_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
