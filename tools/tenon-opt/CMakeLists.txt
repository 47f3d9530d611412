add_executable(tenon-opt main.cc)
tenon_configure(tenon-opt)
tenon_link_archives(tenon-opt PRIVATE
  MLIRAnalysis MLIRBytecodeWriter MLIRDebug MLIRIRDL MLIRObservers MLIROptLib MLIRPass
  MLIRPluginsLib MLIRRemarkStreamer LLVMBitstreamReader LLVMRemarks)
target_link_libraries(tenon-opt PRIVATE tenon_compiler tenon_mlir tenon_plugin_host)
