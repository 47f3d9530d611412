#include "tenon/op_context.h"

#include <algorithm>

#include "absl/container/fixed_array.h"
#include "runtime/op_environment.h"
#include "runtime/op_runner.h"

namespace tenon {
namespace {

using internal::Knowledge;

template <typename T>
Ints Widen(const Tensor& tensor) {
  const std::span<const T> values = tensor.values<T>();
  return Ints(values.begin(), values.end());
}

// Whether the `size` bytes at `number` are a zero of either sign, for any floating-point type.
bool IsFloatZero(const std::byte* number, size_t size) {
  uint64_t bits = 0;
  std::memcpy(&bits, number, size);
  return (bits & ~(uint64_t{1} << (8 * size - 1))) == 0;
}

}  // namespace

Ints IntsOf(const Tensor& tensor) {
  switch (tensor.dtype()) {
    case DType::kInt8:
      return Widen<int8_t>(tensor);
    case DType::kInt16:
      return Widen<int16_t>(tensor);
    case DType::kInt32:
      return Widen<int32_t>(tensor);
    case DType::kInt64:
      return Widen<int64_t>(tensor);
    case DType::kUint8:
      return Widen<uint8_t>(tensor);
    case DType::kUint16:
      return Widen<uint16_t>(tensor);
    case DType::kUint32:
      return Widen<uint32_t>(tensor);
    case DType::kUint64:
      return Widen<uint64_t>(tensor);
    default:
      return {};
  }
}

absl::StatusOr<bool> IsTrue(const Tensor& condition) {
  const DType dtype = condition.dtype();
  if (!kDataTypes.contains(dtype)) return InvalidArgument("a ", dtype, " is not a condition");
  if (condition.rank() > 0) return condition.num_elements() > 0;
  if (dtype == DType::kString) return !condition.data<std::string_view>()->empty();
  const std::byte* bytes = condition.data();
  const size_t size = SizeOf(dtype);
  if (kFloatTypes.contains(dtype)) return !IsFloatZero(bytes, size);
  if (kComplexTypes.contains(dtype)) {
    return !IsFloatZero(bytes, size / 2) || !IsFloatZero(bytes + size / 2, size / 2);
  }
  return std::any_of(bytes, bytes + size, [](std::byte byte) { return byte != std::byte{0}; });
}

void Parallelism::Share(int64_t count, double nanos_each, Body body) const {
  environment_.ParallelFor(count, nanos_each, body);
}

void Parallelism::Checkpoint() const { environment_.Checkpoint(); }

absl::StatusOr<const Tensor*> PrepareContext::Read(int index) {
  if (CanRead(index)) return inputs_[index];
  lacked_value_ = true;
  return Internal("the op reads operand ", index, ", which its signature does not mark const");
}

absl::StatusOr<Ints> PrepareContext::ReadInts(int index) {
  if (!CanRead(index)) return Read(index).status();
  return IntsOf(*inputs_[index]);
}

absl::StatusOr<int64_t> PrepareContext::ReadInt(int index) {
  if (!CanRead(index)) return Read(index).status();
  const Ints values = IntsOf(*inputs_[index]);
  if (values.size() != 1) {
    return InvalidArgument("operand ", index, " must be one integer, but is ", *inputs_[index]);
  }
  return values[0];
}

absl::StatusOr<Ints> PrepareContext::ReadSizes(int index) {
  const int64_t length = shape(index).num_elements();
  if (shape(index).rank() > 1 || length > Shape::kMaxRank) {
    return InvalidArgument("operand ", index, " must be a vector of at most ", Shape::kMaxRank,
                           " sizes, but has the shape ", shape(index));
  }
  if (knowledge_[index] == Knowledge::kSizes) return IntsOf(*inputs_[index]);
  if (!CanRead(index) && runner_ == nullptr && IsKnown(length)) return Ints(length, kUnknownEntry);
  TENON_ASSIGN_OR_RETURN(Ints sizes, ReadInts(index));
  for (int64_t size : sizes) {
    if (size < -1) return InvalidArgument("operand ", index, " holds the negative size ", size);
  }
  return sizes;
}

absl::StatusOr<Shape> PrepareContext::ReadShape(int index) {
  TENON_ASSIGN_OR_RETURN(Ints sizes, ReadSizes(index));
  if (std::ranges::find(sizes, -1) != sizes.end()) {
    return InvalidArgument("operand ", index, " holds the negative size -1");
  }
  return Shape(std::move(sizes));
}

bool PrepareContext::NeedsKernel() const {
  if (runner_ == nullptr) return false;
  bool writes = num_outputs() == 0;
  for (int i = 0; i < num_outputs(); ++i) {
    const internal::ResultSpec& result = results_[i];
    if (!result.shape.IsValid()) return false;
    writes |= result.alias_of == internal::ResultSpec::kNone && result.shape.num_elements() > 0;
  }
  return writes;
}

int PrepareContext::threads() const {
  return runner_ == nullptr ? 1 : runner_->environment_.threads();
}

void* PrepareContext::RoomForKernel(size_t size, size_t alignment) {
  return runner_ == nullptr ? nullptr : runner_->RoomForKernel(size, alignment);
}

Tensor ComputeContext::TakeInput(int index) {
  // A string operand stays, since results may view its text.
  if (!expiring_[index] || input_type(index) == DType::kString) return *inputs_[index];
  return std::move(const_cast<Tensor&>(*inputs_[index]));
}

absl::StatusOr<Tensor*> ComputeContext::AllocateOutput(int output, Shape shape) {
  TENON_ASSIGN_OR_RETURN(*outputs_[output],
                         Tensor::Allocate(output_type(output), std::move(shape), allocator()));
  if (output_type(output) == DType::kString) string_outputs_.push_back(output);
  return outputs_[output];
}

Allocator* ComputeContext::allocator() const { return environment_.allocator(); }

const Tensor& ComputeContext::resource(ResourceSlot slot) const {
  return environment_.resources()[slot];
}

absl::StatusOr<Tensor> ComputeContext::Apply(
    absl::FunctionRef<absl::Status(PrepareContext&)> prepare, std::span<Tensor> inputs,
    DType output_type) {
  absl::FixedArray<DType> types(inputs.size());
  absl::FixedArray<const Tensor*> operands(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    types[i] = inputs[i].dtype();
    operands[i] = &inputs[i];
  }
  const absl::FixedArray<Knowledge> knowledge(inputs.size(), Knowledge::kValue);
  const absl::FixedArray<bool> expiring(inputs.size(), true);
  Tensor result;
  Tensor* const output = &result;
  TENON_RETURN_IF_ERROR(
      OpRunner(environment_)
          .RunPlanned(prepare, {OpTypes(types, {&output_type, 1}), operands.data(),
                                knowledge.data(), expiring.data(), &output}));
  return result;
}

}  // namespace tenon
