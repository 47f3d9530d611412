// A GraphDef or a SavedModel's graph, binary or text, through the compiler to a run.
#include "fuzz/support/harness.h"
#include "fuzz/support/mutate_text.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(tenon::fuzz::TextOf(data, size));
  tenon::fuzz::CompileAndRun(tenon::ModelSource::Text(bytes, "model.pb"));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  return tenon::fuzz::MutateText(data, size, max_size, seed);
}
