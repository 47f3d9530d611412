find_package(CLI11 2 REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/Tcmalloc.cmake)

# The parts of `tenon bench` that need no compiler.
tenon_sources(load_sources ${CMAKE_CURRENT_SOURCE_DIR}/bench)
add_library(tenon_load_generator STATIC ${load_sources})
tenon_configure(tenon_load_generator)
tenon_precompile(tenon_load_generator)
target_link_libraries(tenon_load_generator PUBLIC tenon_tensor_files PRIVATE absl::str_format absl::strings)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(tenon ${sources})
tenon_configure(tenon)
tenon_precompile(tenon)
target_link_libraries(tenon PRIVATE
  tenon_tcmalloc tenon_compiler tenon_load_generator tenon_plugin_host absl::str_format absl::strings
  CLI11::CLI11)
