# libtenon.so. It holds the whole runtime, unless that is a shared library too.
tenon_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(tenon_c SHARED ${sources})
add_library(tenon::c ALIAS tenon_c)
tenon_configure_runtime(tenon_c)
tenon_export_only(tenon_c ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(tenon_c INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tenon_c PRIVATE tenon_api)
set_target_properties(tenon_c PROPERTIES
  OUTPUT_NAME tenon VERSION ${PROJECT_VERSION} SOVERSION 0 INTERFACE_COMPILE_FEATURES "")
