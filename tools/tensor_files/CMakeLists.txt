find_package(Eigen3 3.4 REQUIRED NO_MODULE)
# libzip's own CMake package fails unless its command-line programs are installed too.
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET GLOBAL libzip>=1.7)

tenon_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(tenon_tensor_files STATIC ${sources})
tenon_configure(tenon_tensor_files)
tenon_precompile(tenon_tensor_files)
target_include_directories(tenon_tensor_files SYSTEM PUBLIC ${RAPIDJSON_INCLUDE_DIR})
target_link_libraries(tenon_tensor_files
  PUBLIC tenon_api
  PRIVATE absl::cleanup absl::strings Eigen3::Eigen PkgConfig::libzip)
