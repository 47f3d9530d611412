#include "tests/support/testing.h"

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>

#include "ops/visit_type.h"
#include "runtime/evaluate.h"
#include "tenon/builtin_ops.h"
#include "tests/support/program_builder.h"
#include "tests/support/shape_rule.h"

namespace tenon {
namespace {

template <typename T>
bool IsNear(T got, T want, double tolerance) {
  if constexpr (kComplexTypes.contains(kDTypeOf<T>)) {
    return IsNear(got.real(), want.real(), tolerance) && IsNear(got.imag(), want.imag(), tolerance);
  } else if constexpr (kFloatTypes.contains(kDTypeOf<T>)) {
    const auto a = static_cast<double>(got);
    const auto b = static_cast<double>(want);
    if (!std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
    return std::abs(a - b) <= tolerance * (1 + std::abs(b));
  } else {
    return got == want;
  }
}

// With TENON_SAVE_CALLS set to a folder, the first small calls of each op become seeds there for
// fuzz/op_fuzzer.cc.
void SaveCall(const Node& node, const std::vector<Tensor>& inputs) {
  constexpr size_t kMostBytes = 4096;
  constexpr int kMostCalls = 12;
  static const char* const kFolder = std::getenv("TENON_SAVE_CALLS");
  if (kFolder == nullptr) return;
  size_t bytes = 0;
  for (const Tensor& input : inputs) {
    if (!kDataTypes.contains(input.dtype())) return;
    bytes += input.num_bytes();
  }
  static std::mutex mutex;
  static std::map<std::string, int> saved;
  const std::lock_guard lock(mutex);
  if (bytes > kMostBytes || ++saved[node.op] > kMostCalls) return;
  const std::string call = BytesOf({.nodes = {node}, .constants = inputs});
  std::ofstream(Cat(kFolder, '/', node.op, '-', std::hash<std::string>()(call))) << call;
}

}  // namespace

::testing::AssertionResult FailsWith(const absl::Status& status, absl::StatusCode code,
                                     std::string_view text) {
  if (status.code() == code && std::string(status.message()).find(text) != std::string::npos) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << "got " << status;
}

Tensor RandomTensor(Shape shape, std::mt19937& random) {
  Tensor tensor = Tensor::Allocate(DType::kFloat32, std::move(shape)).value();
  std::normal_distribution<float> normal;
  for (float& value : tensor.mutable_values<float>()) value = normal(random);
  return tensor;
}

::testing::AssertionResult Near(const Tensor& got, const Tensor& want, double tolerance) {
  if (got.dtype() != want.dtype() || got.shape() != want.shape()) {
    return ::testing::AssertionFailure() << "got " << got << ", want " << want;
  }
  const absl::Status status = VisitType<kDataTypes>(got.dtype(), [&]<typename T>() {
    for (int64_t i = 0; i < got.num_elements(); ++i) {
      if (!IsNear(got.data<T>()[i], want.data<T>()[i], tolerance)) {
        return Internal("element ", i, " of ", got, " is ",
                        ::testing::PrintToString(got.data<T>()[i]), ", want ",
                        ::testing::PrintToString(want.data<T>()[i]));
      }
    }
    return absl::OkStatus();
  });
  if (status.ok()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << status.message();
}

absl::StatusOr<std::vector<Tensor>> RunOp(std::string_view name, const std::vector<Tensor>& inputs,
                                          const OpTestOptions& options) {
  const std::shared_ptr<const OpDef> def = BuiltinOps().Find(name);
  if (def == nullptr) return Unimplemented("no op ", name);
  std::vector<DType> input_types;
  input_types.reserve(inputs.size());
  for (const Tensor& input : inputs) input_types.push_back(input.dtype());
  std::vector<DType> output_types = options.output_types;
  if (output_types.empty() && !def->signature().ends_with("->")) {
    output_types.push_back(input_types.at(0));
  }
  ResourceTable resources;
  TENON_ASSIGN_OR_RETURN(const std::unique_ptr<BoundOp> op,
                         def->Bind(options.attributes, input_types, output_types, resources));
  const std::shared_ptr<Crew> crew = Crew::Create(DefaultExecutor(), options.threads);
  OpEnvironment environment(nullptr, resources, crew.get());
  TENON_ASSIGN_OR_RETURN(std::vector<Tensor> outputs, Evaluate(*op, inputs, environment));
  EXPECT_OK(CheckShapeRule(*op, inputs, outputs));
  SaveCall({def->name(), "", input_types, output_types, options.attributes}, inputs);
  return outputs;
}

Tensor Apply(std::string_view name, const std::vector<Tensor>& inputs,
             const OpTestOptions& options) {
  const absl::StatusOr<std::vector<Tensor>> outputs = RunOp(name, inputs, options);
  EXPECT_OK(outputs) << name;
  return outputs.ok() ? outputs->at(0) : Tensor();
}

}  // namespace tenon

// ThreadSanitizer calls this. Debian's Abseil is not instrumented, so it cannot see the atomic
// count that orders the last read of a shared status before its deletion.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __tsan_default_suppressions() {
  return "race:Status::UnrefNonInlined\nrace:^Unref$\n";
}
