find_package(TBB REQUIRED)
find_package(Threads REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_program(FLATC flatc REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

add_custom_command(
  OUTPUT program_generated.h
  COMMAND ${FLATC} --cpp --scoped-enums ${CMAKE_CURRENT_SOURCE_DIR}/bytecode/program.fbs
  DEPENDS bytecode/program.fbs)

tenon_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(tenon_runtime OBJECT ${sources} program_generated.h)
tenon_configure_runtime(tenon_runtime)
target_include_directories(tenon_runtime SYSTEM PRIVATE ${FLATBUFFERS_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_link_libraries(tenon_runtime
  PUBLIC tenon_headers
  PRIVATE absl::cleanup absl::fixed_array absl::flat_hash_map absl::strings TBB::tbb
          Threads::Threads)
