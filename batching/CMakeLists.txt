tenon_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(tenon_batching OBJECT ${sources})
tenon_configure_runtime(tenon_batching)
target_link_libraries(tenon_batching
  PUBLIC tenon_runtime
  PRIVATE absl::cleanup absl::hash absl::str_format absl::strings)
