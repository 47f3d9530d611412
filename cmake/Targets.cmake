# What every target of the project has in common.

# Gives `target` the project's language level, include root and warnings.
function(tenon_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  target_compile_options(${target} PRIVATE
    # The compiler must not fuse a multiply and an add in one copy of a loop but not in another: a
    # row's answer would then depend on its place in the batch.
    -ffp-contract=off
    -fno-math-errno
    -fno-semantic-interposition
    -Wall -Wextra -Wno-missing-field-initializers
    $<$<BOOL:${TENON_WERROR}>:-Werror>)
endfunction()

# Sets `variable` to the .cc files in and below `folder`, so that adding one needs no edit here.
function(tenon_sources variable folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()
