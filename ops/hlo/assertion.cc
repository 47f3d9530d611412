#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "ops/hlo/hlo_ops.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

// _HloAssert(holds, values...) fails unless `holds`. In `message`, {0} stands for the first value.
struct HloAssert {
  std::string message;

  absl::Status Prepare(PrepareContext& c) const {
    for (int i = 0; i < c.num_inputs(); ++i) {
      TENON_RETURN_IF_ERROR(CheckRank("each operand", c.shape(i), 0));
    }
    if (!c.NeedsKernel()) return absl::OkStatus();
    return c.Run([this, operands = c.num_inputs()](const RunContext& io) {
      if (*io.in<bool>(0)) return absl::OkStatus();
      std::vector<std::pair<std::string, std::string>> values;
      for (int i = 1; i < operands; ++i) {
        values.emplace_back(Cat('{', i - 1, '}'), Cat(*io.in<int64_t>(i)));
      }
      return InvalidArgument(absl::StrReplaceAll(message, values));
    });
  }
};

}  // namespace

void RegisterHloAssertion(OpRegistry& ops) {
  ops.Add("_HloAssert", "bool, int64... ->", HloAssert{})
      .Attr("message", &HloAssert::message)
      .With(Effects::kChecks);
}

}  // namespace tenon
