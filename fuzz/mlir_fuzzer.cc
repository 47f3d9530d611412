// MLIR text, through the compiler to a run.
#include "fuzz/support/harness.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using tenon::ModelSource;
  tenon::fuzz::CompileAndRun(ModelSource::Text(std::string(tenon::fuzz::TextOf(data, size))));
  return 0;
}
