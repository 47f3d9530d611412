// StableHLO's portable artifacts, as a tf.XlaCallModule carries them, through the compiler to a
// run.
#include <string>

#include "absl/strings/str_format.h"
#include "fuzz/support/harness.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::string escaped;
  for (const uint8_t byte : std::span(data, size)) absl::StrAppendFormat(&escaped, "\\%02X", byte);
  // The seeds take a matrix of floats, and give floats.
  tenon::fuzz::CompileAndRun(tenon::ModelSource::Text(absl::StrFormat(
      R"(func.func @main(%%x: tensor<2x3xf32>) -> tensor<*xf32> {
           %%y = "tf.XlaCallModule"(%%x) {version = 9, platforms = ["CPU"], module = "%s"}
               : (tensor<2x3xf32>) -> tensor<*xf32>
           return %%y : tensor<*xf32>
         })",
      escaped)));
  return 0;
}
