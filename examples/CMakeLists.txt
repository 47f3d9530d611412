# Builds <program>.cc on the runtime alone, and tests that it prints `expected` for <model>.mlir.
function(tenon_example program model expected)
  add_custom_command(
    OUTPUT ${model}.tnb
    COMMAND tenon compile ${CMAKE_CURRENT_SOURCE_DIR}/${model}.mlir -o ${model}.tnb
    DEPENDS tenon ${model}.mlir)
  add_custom_target(${model}_model ALL DEPENDS ${model}.tnb)

  add_executable(${program} ${program}.cc)
  tenon_configure(${program})
  target_link_libraries(${program} PRIVATE tenon::runtime)

  add_test(NAME example_${program} COMMAND ${program} ${model}.tnb)
  set_tests_properties(example_${program} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}")
endfunction()

tenon_example(classify classifier "^top right\nbottom left\n$")
tenon_example(serve batched "^3200 requests ran in [0-9]+ batches\n$")
