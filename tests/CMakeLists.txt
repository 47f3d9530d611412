find_package(GTest REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)

tenon_sources(support_sources ${CMAKE_CURRENT_SOURCE_DIR}/support)
add_library(tenon_test_support STATIC ${support_sources})
tenon_configure(tenon_test_support)
target_link_libraries(tenon_test_support PUBLIC tenon_ops Eigen3::Eigen GTest::gmock)

# One GoogleTest program, <name>_test, from the files in `folder`. Further arguments are libraries.
function(tenon_test name folder)
  tenon_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  add_executable(${name}_test ${sources})
  tenon_configure(${name}_test)
  target_link_libraries(${name}_test PRIVATE tenon_test_support GTest::gmock_main ${ARGN})
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
endfunction()

tenon_test(runtime runtime)
tenon_test(matmul matmul)
tenon_test(math math)
tenon_test(array array)
tenon_test(features features)
tenon_test(state state)
tenon_test(conv conv)
