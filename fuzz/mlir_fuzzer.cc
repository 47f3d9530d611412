// MLIR text, through the compiler to a run.
#include "fuzz/support/harness.h"
#include "fuzz/support/mutate_text.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using tenon::ModelSource;
  tenon::fuzz::CompileAndRun(ModelSource::Text(std::string(tenon::fuzz::TextOf(data, size))));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  return tenon::fuzz::MutateText(data, size, max_size, seed);
}
