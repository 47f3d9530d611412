// A host that uses an Abseil of its own beside the C API. Usage: own_abseil classifier.tnb
#include <iostream>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tenon/c_wrapper.h"

int main(int, char** argv) {
  const auto model = tenon::c::Model::Load(argv[1]);
  const float points[] = {2, 1, -0.5, -3};
  tenon::c::Outputs outputs;
  const tenon::c::Status ran =
      model->Run(*model->FindSignature(), {tenon::c::Borrow({2, 2}, points)}, outputs);
  const absl::Status status(static_cast<absl::StatusCode>(ran.code()), ran.message());
  if (!status.ok()) {
    std::cerr << status << '\n';
    return 1;
  }
  absl::flat_hash_map<int, std::string> lines;
  for (const tenon_string& name : tenon::c::Values<tenon_string>(outputs[0])) {
    lines.emplace(lines.size(), absl::StrCat(std::string(tenon::c::Text(name)), "\n"));
  }
  std::cout << lines[0] << lines[1];
}
