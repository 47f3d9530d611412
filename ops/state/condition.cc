// Ops that test a condition.
#include <algorithm>
#include <sstream>
#include <vector>

#include "ops/sizes.h"
#include "ops/state/state_ops.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

// Prints " [1 2 3...]". A negative `limit` prints every element.
void Summarize(const Tensor& tensor, int64_t limit, std::ostream& out) {
  const int64_t count = tensor.num_elements();
  const int64_t shown = limit < 0 ? count : std::min(limit, count);
  const absl::Status printed = VisitType<kDataTypes>(tensor.dtype(), [&]<typename T>() {
    out << " [";
    for (int64_t i = 0; i < shown; ++i) {
      if (i > 0) out << ' ';
      if constexpr (sizeof(T) == 1) {
        out << +tensor.data<T>()[i];
      } else {
        out << tensor.data<T>()[i];
      }
    }
    out << (shown < count ? "...]" : "]");
    return absl::OkStatus();
  });
  if (!printed.ok()) out << " <" << tensor.dtype() << '>';
}

// It is planned, so that a check in the middle of a model does not end a plan.
struct Assert {
  int64_t summarize = 3;

  absl::Status Prepare(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(CheckRank("the condition", c.shape(0), 0));
    if (!c.NeedsKernel()) return absl::OkStatus();
    absl::InlinedVector<std::pair<DType, int64_t>, 8> data;
    for (int i = 1; i < c.num_inputs(); ++i) {
      data.emplace_back(c.input_type(i), c.shape(i).num_elements());
    }
    return c.Run([this, data = std::move(data)](const RunContext& io) {
      if (*io.in<bool>(0)) return absl::OkStatus();
      std::ostringstream message;
      int operand = 1;
      for (const auto& [dtype, count] : data) {
        Summarize(Tensor::Borrow(dtype, {count}, io.in(operand++)), summarize, message);
      }
      return InvalidArgument("assertion failed:", message.str());
    });
  }
};

absl::Status ToBool(PrepareContext& c) {
  c.SetOutput(0, {});
  if (c.input_type(0) == DType::kBool && c.shape(0).rank() == 0) c.Alias(0, 0, {});
  if (!c.NeedsKernel()) return absl::OkStatus();
  return c.Run([dtype = c.input_type(0), shape = c.shape(0)](const RunContext& io) -> absl::Status {
    TENON_ASSIGN_OR_RETURN(*io.out<bool>(0), IsTrue(Tensor::Borrow(dtype, shape, io.in(0))));
    return absl::OkStatus();
  });
}

}  // namespace

void RegisterConditionOps(OpRegistry& ops) {
  ops.Add("Assert", "bool, any... ->", Assert{})
      .Attr("summarize", &Assert::summarize)
      .With(Effects::kChecks);
  ops.Add("ToBool", "T -> bool", ToBool);
}

}  // namespace tenon
