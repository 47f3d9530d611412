// The files that give a model its inputs: .npy, .npz and JSON. What is read must also be written
// and read back unchanged.
#include <sstream>

#include "fuzz/support/harness.h"
#include "tools/tensor_files/input_file.h"
#include "tools/tensor_files/json_output.h"
#include "tools/tensor_files/npy.h"

namespace tenon::fuzz {
namespace {

absl::StatusOr<std::vector<Tensor>> ReadFor(const Signature& signature, const InputFile& file) {
  RequestInputs request(signature);
  TENON_RETURN_IF_ERROR(file.AddTo(request));
  return std::move(request).Finish();
}

void WriteAndReadBack(const Tensor& tensor) {
  if (const absl::StatusOr<NpyFile> npy = EncodeNpy(tensor); Accepted(npy.status())) {
    std::string bytes = npy->header;
    bytes.append(npy->elements.data<char>(), npy->elements.num_bytes());
    const absl::StatusOr<Tensor> again = ParseNpy(bytes);
    if (!again.ok() || !AreSame({&tensor, 1}, {&*again, 1})) Fail("a .npy did not read back");
  }
  std::ostringstream json;
  const NamedTensor named{"x", tensor};
  if (Accepted(PrintJson({&named, 1}, json)) && !InputFile::Parse(json.str(), "again").ok()) {
    Fail("printed JSON did not read back");
  }
}

void Read(std::string_view bytes) {
  const absl::StatusOr<InputFile> file = InputFile::Parse(bytes, "input");
  if (!Accepted(file.status())) return;
  std::vector<Signature> signatures = {
      {"two", {{"x", DType::kFloat32, Shape{kUnknownSize, 2}}, {"y", DType::kString, Shape{}}}}};
  for (int code = 1; code < kNumDTypes; ++code) {
    signatures.push_back({"one", {{"x", static_cast<DType>(code)}}});
  }
  for (const Signature& signature : signatures) {
    const absl::StatusOr<std::vector<Tensor>> inputs = ReadFor(signature, *file);
    if (!Accepted(inputs.status())) continue;
    for (const Tensor& input : *inputs) {
      Inspect(input);
      if (input.num_elements() > 0 && input.num_elements() < 64) WriteAndReadBack(input);
    }
  }
}

}  // namespace
}  // namespace tenon::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tenon::fuzz::Read(tenon::fuzz::TextOf(data, size));
  return 0;
}
