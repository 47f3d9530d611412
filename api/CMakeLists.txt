find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)

tenon_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
# The whole runtime, as one library.
add_library(tenon_api ${sources})
tenon_configure_runtime(tenon_api)
target_include_directories(tenon_api SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
target_link_libraries(tenon_api
  PUBLIC tenon_headers
  PRIVATE tenon_runtime tenon_batching tenon_ops absl::str_format absl::strings ${CMAKE_DL_LIBS})
tenon_publish(tenon_api runtime)
