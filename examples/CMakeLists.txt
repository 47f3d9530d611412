tenon_compile_model(classifier)
tenon_compile_model(batched)

# Tests that the command in the further arguments prints `expected`.
function(tenon_example_test name expected)
  add_test(NAME example_${name} COMMAND ${ARGN})
  set_tests_properties(example_${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}")
endfunction()

foreach(program classify serve)
  add_executable(${program} ${program}.cc)
  tenon_configure(${program})
  target_link_libraries(${program} PRIVATE tenon::runtime)
endforeach()

add_executable(classify_c classify.c)
target_compile_options(classify_c PRIVATE -Wall -Wextra -Wpedantic $<$<BOOL:${TENON_WERROR}>:-Werror>)
target_link_libraries(classify_c PRIVATE tenon::c)
# A sanitizer's runtime comes with the C++ driver.
set_target_properties(classify_c PROPERTIES C_STANDARD 99 LINKER_LANGUAGE CXX)

add_library(custom_ops MODULE custom_ops.cc)
tenon_configure(custom_ops)
target_link_libraries(custom_ops PRIVATE tenon::plugin)

set(quadrants "^top right\nbottom left\n$")
tenon_example_test(classify "${quadrants}" classify classifier.tnb)
tenon_example_test(classify_c "${quadrants}" classify_c classifier.tnb)
tenon_example_test(serve "version 5 ran [0-9]+ requests in [0-9]+ batches\nno request failed\n$"
  serve batched.tnb)
tenon_example_test(custom_ops "2[.0]*, 4[.0]*., .60[.0]*, 80"
  tenon run ${CMAKE_CURRENT_SOURCE_DIR}/custom_ops.mlir --plugin $<TARGET_FILE:custom_ops>
  --input "x=[[1, 2], [3, 4]]")
tenon_example_test(stablehlo "1.5, 2.5, 4.5., .0.0, 4.5, 0.0"
  tenon run ${CMAKE_CURRENT_SOURCE_DIR}/stablehlo.mlir --input "input_0=[[1, 2], [-3, 4]]")
if(TENON_BUILD_PYTHON)
  tenon_example_test(classify_py "${quadrants}"
    ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python $<TARGET_FILE:Python::Interpreter>
    ${CMAKE_CURRENT_SOURCE_DIR}/classify.py ${CMAKE_CURRENT_SOURCE_DIR}/classifier.mlir)
endif()
