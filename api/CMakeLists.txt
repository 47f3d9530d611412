find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)

tenon_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(tenon_api STATIC ${sources})
tenon_configure(tenon_api)
target_include_directories(tenon_api SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
target_link_libraries(tenon_api PUBLIC tenon_ops PRIVATE absl::str_format absl::strings)
add_library(tenon::runtime ALIAS tenon_api)
