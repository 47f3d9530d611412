find_package(MLIR REQUIRED CONFIG GLOBAL HINTS /usr/lib/llvm-22)

# Writes dialects/<dialect>.<part>.{h,cc}.inc. A part is dialect, op, typedef or attrdef.
function(tenon_tablegen dialect)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/dialects/${dialect}.td)
  set(kinds decls defs)
  set(extensions h cc)
  foreach(part ${ARGN})
    foreach(kind extension IN ZIP_LISTS kinds extensions)
      set(output ${generated_root}/dialects/${dialect}.${part}.${extension}.inc)
      add_custom_command(OUTPUT ${output} DEPENDS ${source} COMMAND_EXPAND_LISTS
        COMMAND mlir-tblgen ${source} -gen-${part}-${kind} -o ${output} "-I$<JOIN:${MLIR_INCLUDE_DIRS},;-I>")
      list(APPEND generated ${output})
    endforeach()
  endforeach()
  set(generated ${generated} PARENT_SCOPE)
endfunction()

set(generated_root ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated_root}/dialects)
tenon_tablegen(tf_type dialect typedef attrdef)
tenon_tablegen(tf_executor dialect typedef op)
tenon_tablegen(tf_saved_model dialect op)
tenon_tablegen(mlrt dialect typedef op)
tenon_tablegen(tf_mlrt dialect op)

# Links the archives themselves. Their targets would bring in the shared libLLVM, whose loading takes
# longer than compiling a small model.
function(tenon_link_archives target scope)
  set(archives "")
  foreach(library IN LISTS ARGN)
    get_target_property(archive ${library} LOCATION)
    list(APPEND archives ${archive})
  endforeach()
  list(JOIN archives "," archives)
  target_link_libraries(${target} ${scope} "$<LINK_GROUP:RESCAN,${archives}>")
endfunction()

add_library(tenon_mlir INTERFACE)
target_include_directories(tenon_mlir SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS};${MLIR_INCLUDE_DIRS};${generated_root}>")
tenon_link_archives(tenon_mlir INTERFACE
  MLIRArithDialect MLIRAsmParser MLIRBytecodeOpInterface MLIRBytecodeReader MLIRCallInterfaces
  MLIRCastInterfaces MLIRControlFlowInterfaces MLIRDialect MLIRFuncDialect MLIRFunctionInterfaces
  MLIRIR MLIRInferIntRangeCommon MLIRInferIntRangeInterface MLIRInferTypeOpInterface MLIRParser
  MLIRQuantDialect
  MLIRShapedOpInterfaces MLIRSideEffectInterfaces MLIRSupport MLIRUBDialect LLVMSupport LLVMDemangle)

find_package(FlatBuffers REQUIRED)  # For the options of tfl.custom. Its archive is not PIC.
find_package(Protobuf REQUIRED)
find_package(Snappy REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)

# Generated code is a library of its own, which the project's warnings do not apply to.
foreach(proto graph/graph checkpoint/bundle)
  set(outputs ${generated_root}/${proto}.pb.cc ${generated_root}/${proto}.pb.h)
  add_custom_command(OUTPUT ${outputs} DEPENDS ${proto}.proto
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out ${generated_root} ${proto}.proto)
  list(APPEND proto_sources ${outputs})
endforeach()
add_library(tenon_protos STATIC ${proto_sources})
target_compile_features(tenon_protos PUBLIC cxx_std_20)
target_include_directories(tenon_protos SYSTEM PUBLIC $<BUILD_INTERFACE:${generated_root}>)
target_link_libraries(tenon_protos PUBLIC protobuf::libprotobuf)

tenon_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
add_library(tenon_compiler STATIC ${sources} ${generated})
tenon_configure(tenon_compiler)
tenon_precompile(tenon_compiler
  <mlir/Dialect/Func/IR/FuncOps.h> <mlir/IR/Builders.h> <mlir/IR/BuiltinOps.h>)
target_link_libraries(tenon_compiler PUBLIC tenon_api
  PRIVATE tenon_mlir tenon_protos absl::flat_hash_map absl::flat_hash_set absl::strings
          flatbuffers::flatbuffers_shared Snappy::snappy ${ISAL_LIBRARY})

# Our own tools use MLIR beside the compiler, so they always link the static one.
if(BUILD_SHARED_LIBS)
  add_library(tenon_compiler_shared SHARED $<TARGET_OBJECTS:tenon_compiler>)
  target_link_libraries(tenon_compiler_shared PUBLIC tenon_api PRIVATE tenon_compiler)
  tenon_publish(tenon_compiler_shared compiler)
else()
  tenon_publish(tenon_compiler compiler)
endif()
