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
    # A host that names no build type still wants fast kernels.
    $<$<CONFIG:>:-O2>
    -Wall -Wextra -Wno-missing-field-initializers
    # GCC takes the copying of an InlinedVector's spare room for a fault.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>
    $<$<BOOL:${TENON_WERROR}>:-Werror>)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE" AND CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
    target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/sanitizer_options.cc)
  endif()
endfunction()

# Has `target` parse the commonest headers, and those in the further arguments, only once. They are
# all other libraries', so no edit of ours compiles them again.
function(tenon_precompile target)
  if(TENON_PRECOMPILE_HEADERS)
    target_precompile_headers(${target} PRIVATE
      <algorithm> <atomic> <complex> <functional> <map> <memory> <mutex> <optional> <span> <vector>
      <absl/container/inlined_vector.h> <absl/functional/any_invocable.h> <absl/status/statusor.h>
      <absl/time/time.h> ${ARGN})
    # Else ccache could not reuse what was compiled with them.
    target_compile_options(${target} PRIVATE
      "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  endif()
endfunction()

# As tenon_configure, for a part of the runtime, which must have no static initializers.
function(tenon_configure_runtime target)
  tenon_configure(${target})
  tenon_precompile(${target})
  target_include_directories(${target} SYSTEM PRIVATE ${PROJECT_SOURCE_DIR}/cmake/shims)
endfunction()

# Sets `variable` to the .cc files in and below `folder`, so that adding one needs no edit here.
function(tenon_sources variable folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Lets the shared library `target` export only what the version script `exports` names.
function(tenon_export_only target exports)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions LINKER:--as-needed
    # Our threads outlive any dlclose.
    LINKER:-z,nodelete)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${exports})
  # Without a macro of its own, it is compiled just as a static library is.
  set_target_properties(${target} PROPERTIES DEFINE_SYMBOL "")
endfunction()

# Offers the C++ library `target` to hosts, as tenon::<name> and libtenon_<name>.
function(tenon_publish target name)
  add_library(tenon::${name} ALIAS ${target})
  # Only the C API keeps its binary interface from one version to the next.
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} OUTPUT_NAME tenon_${name} SOVERSION ${PROJECT_VERSION})
  if(BUILD_SHARED_LIBS)
    tenon_export_only(${target} ${PROJECT_SOURCE_DIR}/cmake/cxx_api.map)
  endif()
endfunction()

# Has the target <model>_model compile this folder's <model>.mlir to <model>.tnb.
function(tenon_compile_model model)
  add_custom_command(
    OUTPUT ${model}.tnb
    COMMAND tenon compile ${CMAKE_CURRENT_SOURCE_DIR}/${model}.mlir -o ${model}.tnb
    DEPENDS tenon ${model}.mlir)
  add_custom_target(${model}_model ALL DEPENDS ${model}.tnb)
endfunction()
