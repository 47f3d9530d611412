# Each <name>_fuzzer.cc here is a target. docs/safety.md says how to run and add one.

tenon_sources(support_sources ${CMAKE_CURRENT_SOURCE_DIR}/support)
add_library(tenon_fuzz_support STATIC ${support_sources} ../tests/support/shape_rule.cc)
tenon_configure(tenon_fuzz_support)
target_link_libraries(tenon_fuzz_support PUBLIC tenon_api tenon_tensor_files absl::strings)

add_library(tenon_fuzz_main INTERFACE)
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize=fuzzer-no-link")
  target_link_options(tenon_fuzz_main INTERFACE -fsanitize=fuzzer)
else()
  add_library(tenon_fuzz_replay STATIC replay_main.cc)
  tenon_configure(tenon_fuzz_replay)
  target_link_libraries(tenon_fuzz_main INTERFACE tenon_fuzz_replay)
endif()

set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
add_test(NAME fuzz_seeds COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/gather_seeds.py
  ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${seeds})
set_tests_properties(fuzz_seeds PROPERTIES FIXTURES_SETUP seeds)

add_custom_target(fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *_fuzzer.cc)
foreach(source ${sources})
  cmake_path(GET source STEM target)
  string(REGEX REPLACE "_fuzzer$" "" name ${target})
  add_executable(${target} ${source})
  tenon_configure(${target})
  target_link_libraries(${target} PRIVATE tenon_fuzz_main tenon_fuzz_support tenon_compiler)
  add_dependencies(fuzzers ${target})
  add_test(NAME fuzz_${name} COMMAND ${target} -runs=0 ${seeds}/${name})
  set_tests_properties(fuzz_${name} PROPERTIES FIXTURES_REQUIRED seeds)
endforeach()
