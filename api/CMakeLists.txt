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

# The runtime, for a program that loads plugins: they find its functions among the program's exports.
add_library(tenon_plugin_host INTERFACE)
add_library(tenon::plugin_host ALIAS tenon_plugin_host)
set_target_properties(tenon_plugin_host PROPERTIES EXPORT_NAME plugin_host)
target_link_libraries(tenon_plugin_host INTERFACE tenon_api)
target_link_options(tenon_plugin_host INTERFACE LINKER:--export-dynamic-symbol=*5tenon*)
