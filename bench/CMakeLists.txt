# One Google Benchmark program for each *_bench.cc here.
find_package(benchmark REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
include(${PROJECT_SOURCE_DIR}/cmake/Tcmalloc.cmake)

add_library(tenon_bench_libraries INTERFACE)
target_link_libraries(tenon_bench_libraries INTERFACE
  tenon_tcmalloc $<TARGET_NAME_IF_EXISTS:tenon_compiler> tenon_api absl::str_format absl::strings
  Eigen3::Eigen benchmark::benchmark)

tenon_sources(support_sources ${CMAKE_CURRENT_SOURCE_DIR}/support)
if(support_sources)
  add_library(tenon_bench_support STATIC ${support_sources})
  tenon_configure(tenon_bench_support)
  target_link_libraries(tenon_bench_support PRIVATE tenon_bench_libraries)
endif()

file(GLOB programs CONFIGURE_DEPENDS *_bench.cc)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  tenon_configure(${name})
  # A program that defines its own main() keeps it.
  target_link_libraries(${name} PRIVATE
    $<TARGET_NAME_IF_EXISTS:tenon_bench_support> tenon_bench_libraries benchmark::benchmark_main)
endforeach()
target_link_libraries(c_api_bench PRIVATE tenon::c)
target_link_libraries(serving_bench PRIVATE $<TARGET_NAME_IF_EXISTS:tenon_load_generator>)
