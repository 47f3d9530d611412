# What the C++ headers need. A plugin links only this, and finds the runtime in its host.
add_library(tenon_headers INTERFACE)
add_library(tenon::plugin ALIAS tenon_headers)
set_target_properties(tenon_headers PROPERTIES EXPORT_NAME plugin)
target_compile_features(tenon_headers INTERFACE cxx_std_20)
target_include_directories(tenon_headers INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(tenon_headers INTERFACE
  absl::any_invocable absl::function_ref absl::inlined_vector absl::status absl::statusor absl::time)
