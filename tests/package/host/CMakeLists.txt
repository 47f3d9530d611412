# A project that uses Tenon: the installed package, or else the repository at TENON_URL.
cmake_minimum_required(VERSION 3.25)
project(host LANGUAGES C CXX)

if(TENON_URL)
  include(FetchContent)
  FetchContent_Declare(tenon GIT_REPOSITORY ${TENON_URL} GIT_TAG ${TENON_TAG})
  FetchContent_MakeAvailable(tenon)
else()
  find_package(tenon 0.1 REQUIRED)
endif()

add_executable(classify classify.cc)
target_link_libraries(classify PRIVATE tenon::runtime)

add_executable(classify_c classify.c)
target_link_libraries(classify_c PRIVATE tenon::c)

find_package(absl REQUIRED)
add_executable(own_abseil own_abseil.cc)
target_compile_features(own_abseil PRIVATE cxx_std_17)
target_link_libraries(own_abseil PRIVATE tenon::c absl::flat_hash_map absl::status absl::strings)

add_library(custom_ops MODULE custom_ops.cc)
target_link_libraries(custom_ops PRIVATE tenon::plugin)

if(TARGET tenon::compiler)
  add_executable(compile compile.cc)
  target_link_libraries(compile PRIVATE tenon::compiler tenon::plugin_host)
endif()
