// Loads a model and runs it once.
//
//   tenon compile examples/classifier.mlir -o classifier.tnb
//   classify classifier.tnb
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/model.h"

namespace {

absl::Status Classify(const std::string& path) {
  TENON_ASSIGN_OR_RETURN(const tenon::Model model, tenon::Model::Load(path));
  TENON_ASSIGN_OR_RETURN(const tenon::Signature* signature, model.FindSignature());

  const float points[2][2] = {{2, 1}, {-0.5, -3}};
  const tenon::Tensor inputs[] = {tenon::Tensor::Borrow(tenon::DType::kFloat32, {2, 2}, points)};
  TENON_ASSIGN_OR_RETURN(const std::vector<tenon::Tensor> outputs, model.Run(*signature, inputs));

  for (std::string_view quadrant : outputs[0].values<std::string_view>()) {
    std::cout << quadrant << '\n';
  }
  return absl::OkStatus();
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status = Classify(argc > 1 ? argv[1] : "classifier.tnb");
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
