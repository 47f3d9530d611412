#include "fuzz/support/harness.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <ranges>

#include "absl/time/clock.h"
#include "runtime/allocator.h"
#include "runtime/bytecode/program_file.h"
#include "tenon/model.h"
#include "tenon/op_registry.h"
#include "tools/tensor_files/numbers.h"

namespace tenon::fuzz {
namespace {

constexpr absl::Duration kTimeout = absl::Milliseconds(20);

// Small whole numbers, which also make sense as sizes and indices.
absl::StatusOr<Tensor> MakeUp(const TensorSpec& spec, int64_t unknown_size, Allocator* allocator) {
  Shape shape;
  for (int64_t size : spec.shape.value_or(Shape{kUnknownSize})) {
    shape.Append(IsKnown(size) ? size : unknown_size);
  }
  TENON_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(spec.dtype, shape, allocator));
  if (spec.dtype == DType::kString) return tensor;
  constexpr int64_t kPeriod = 30;
  const int64_t count = tensor.num_elements();
  for (int64_t i = 0; i < std::min(count, kPeriod); ++i) {
    if (spec.dtype == DType::kBool) {
      tensor.mutable_data<bool>()[i] = i % 2 == 0;
    } else {
      SetNumber(tensor, i, (i + 1) % 3, Rounding::kToNearest);
    }
  }
  for (size_t done = kPeriod * SizeOf(spec.dtype); done < tensor.num_bytes(); done *= 2) {
    std::copy_n(tensor.data(), std::min(done, tensor.num_bytes() - done),
                tensor.mutable_data() + done);
  }
  return tensor;
}

// Whether equal requests must get equal answers.
bool IsPure(std::string_view program) {
  const absl::StatusOr<ProgramFile> file = ReadProgram(program);
  return file.ok() && std::ranges::all_of(file->program.nodes, [](const Node& node) {
           return BuiltinOps().Find(node.op)->effects() == Effects::kNone;
         });
}

void RunRepeatedly(const Model& model, const Signature& signature, int64_t unknown_size,
                   bool is_pure) {
  const Allocator::Owner budget = Allocator::Create(kMemoryLimit / 8);
  std::vector<Tensor> inputs;
  for (const TensorSpec& spec : signature.inputs) {
    absl::StatusOr<Tensor> input = MakeUp(spec, unknown_size, budget.get());
    if (!input.ok()) return;
    inputs.push_back(*std::move(input));
  }
  // The first run is op by op, the second records plans, and the third replays them.
  std::vector<Tensor> first;
  std::vector<Tensor> later;
  for (std::vector<Tensor>* outputs : {&first, &later, &later}) {
    if (!Accepted(model.Run(signature, inputs, *outputs, {.deadline = absl::Now() + kTimeout}))) {
      return;
    }
    std::ranges::for_each(*outputs, Inspect);
    if (is_pure && !AreSame(first, *outputs)) Fail("equal requests got different answers");
  }
}

bool IsSame(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  if (a.dtype() == DType::kString) {
    return std::ranges::equal(a.values<std::string_view>(), b.values<std::string_view>());
  }
  if (a.num_bytes() == 0 || std::memcmp(a.data(), b.data(), a.num_bytes()) == 0) return true;
  if (!(kFloatTypes | kComplexTypes).contains(a.dtype())) return false;
  for (int64_t i = 0; i < a.num_elements(); ++i) {
    const Number x = GetNumber(a, i);
    const Number y = GetNumber(b, i);
    const auto has_nan = [](Number n) { return std::isnan(n.real()) || std::isnan(n.imag()); };
    if (x != y && !(has_nan(x) && has_nan(y))) return false;
  }
  return true;
}

}  // namespace

void Fail(std::string_view finding) {
  std::cerr << "FINDING: " << finding << '\n';
  std::abort();
}

bool Accepted(const absl::Status& status) {
  if (absl::IsInternal(status)) Fail(status.ToString());
  return status.ok();
}

void Inspect(const Tensor& tensor) {
  if (!tensor.shape().IsValid()) Fail(Cat("a tensor is ", tensor));
  if (tensor.dtype() == DType::kBool) {
    const auto is_bool = [](std::byte byte) { return byte <= std::byte{1}; };
    if (!std::all_of(tensor.data(), tensor.data() + tensor.num_bytes(), is_bool)) {
      Fail("a bool is neither true nor false");
    }
  }
  if (kDataTypes.contains(tensor.dtype())) {
    tensor.Clone(Allocator::Create(2 * kMemoryLimit).get()).IgnoreError();
  }
}

bool AreSame(std::span<const Tensor> a, std::span<const Tensor> b) {
  return std::ranges::equal(a, b, IsSame);
}

void LoadAndRun(std::string_view program) {
  const absl::StatusOr<Model> model =
      Model::LoadFromMemory(program, {.threads = 1,
                                      .memory_limit = kMemoryLimit,
                                      .max_call_depth = 200,
                                      .initializer_timeout = kTimeout});
  if (!Accepted(model.status())) return;
  const bool is_pure = IsPure(program);
  constexpr size_t kMostSignatures = 4;
  const std::span<const Signature> signatures = model->signatures();
  for (const Signature& signature :
       signatures.first(std::min(signatures.size(), kMostSignatures))) {
    // The size varies with the input, so that empty and larger batches are tried too.
    constexpr int64_t kSizes[] = {2, 0, 1, 3, 9};
    const size_t choice = std::hash<std::string_view>()(program) % std::size(kSizes);
    RunRepeatedly(*model, signature, kSizes[choice], is_pure);
  }
}

}  // namespace tenon::fuzz
