find_package(TBB REQUIRED)
find_package(Threads REQUIRED)

tenon_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(tenon_runtime STATIC ${sources})
tenon_configure(tenon_runtime)
target_include_directories(tenon_runtime PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tenon_runtime
  PUBLIC absl::any_invocable absl::function_ref absl::inlined_vector absl::status absl::statusor
         absl::time
  PRIVATE absl::cleanup absl::fixed_array absl::flat_hash_map absl::strings TBB::tbb
          Threads::Threads)
