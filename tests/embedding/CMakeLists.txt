tenon_compile_model(signatures)

foreach(plugin stale_plugin future_plugin)
  add_library(${plugin} MODULE ${plugin}.cc)
  tenon_configure(${plugin})
endforeach()

# It sees only the C API, as a host does.
add_executable(c_api_test c_api_test.cc c_wrapper_test.cc)
tenon_configure(c_api_test)
target_link_libraries(c_api_test PRIVATE tenon::c GTest::gmock_main)
target_compile_definitions(c_api_test PRIVATE
  CUSTOM_OPS="$<TARGET_FILE:custom_ops>" SHARES_RUNTIME=$<BOOL:${BUILD_SHARED_LIBS}>)
add_dependencies(c_api_test signatures_model custom_ops)
add_test(NAME c_api COMMAND c_api_test --gtest_brief=1)

if(TENON_BUILD_PYTHON)
  add_test(NAME python COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/python_test.py)
  set_tests_properties(python PROPERTIES ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PLUGINS=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
endif()
