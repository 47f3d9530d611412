#include "c_api/arguments.h"

#include <algorithm>
#include <climits>
#include <cstring>

#include "absl/time/clock.h"
#include "api/batching_setting.h"

namespace tenon::c_api {
namespace {

static_assert(TENON_BOOL == static_cast<int>(DType::kBool));
static_assert(TENON_VARIANT == static_cast<int>(DType::kVariant));
static_assert(sizeof(tenon_string) == SizeOf(DType::kString));

absl::Status CheckElements(const tenon_tensor& given, DType dtype, const Shape& shape) {
  if (!shape.IsValid()) return InvalidArgument("no tensor can have the shape ", shape);
  const size_t size = SizeOf(dtype);
  const size_t num_bytes = static_cast<size_t>(shape.num_elements()) * size;
  if (given.num_bytes != num_bytes) {
    return InvalidArgument("num_bytes is ", given.num_bytes, ", but ", dtype, shape, " takes ",
                           num_bytes);
  }
  const size_t alignment =
      std::min(kComplexTypes.contains(dtype) ? size / 2 : size, alignof(tenon_string));
  if ((reinterpret_cast<uintptr_t>(given.data) & (alignment - 1)) != 0) {
    return InvalidArgument("data is not aligned to ", alignment, " bytes");
  }
  return RequireArray(given.data, num_bytes, "data");
}

absl::Status ViewStrings(const tenon_tensor& given, std::vector<std::string_view>& views) {
  const std::span strings(static_cast<const tenon_string*>(given.data),
                          given.num_bytes / sizeof(tenon_string));
  views.reserve(strings.size());
  for (const tenon_string& text : strings) {
    TENON_RETURN_IF_ERROR(RequireArray(text.data, text.size, "the data of a string"));
    views.emplace_back(text.data, text.size);
  }
  return absl::OkStatus();
}

absl::Status AddTensor(const tenon_tensor& given, Inputs& inputs) {
  if (given.dtype < TENON_BOOL || given.dtype > TENON_STRING) {
    return InvalidArgument("dtype is ", given.dtype, ", which is no type of number or string");
  }
  if (given.rank < 0 || given.rank > Shape::kMaxRank) {
    return InvalidArgument("rank is ", given.rank, ", but must be from 0 to ", Shape::kMaxRank);
  }
  TENON_RETURN_IF_ERROR(RequireArray(given.shape, given.rank, "shape"));
  const auto dtype = static_cast<DType>(given.dtype);
  Shape shape(given.shape, given.shape + given.rank);
  TENON_RETURN_IF_ERROR(CheckElements(given, dtype, shape));
  const void* data = given.data;
  if (dtype == DType::kString) {
    TENON_RETURN_IF_ERROR(ViewStrings(given, inputs.strings.emplace_back()));
    data = inputs.strings.back().data();
  }
  inputs.tensors.push_back(Tensor::Borrow(dtype, std::move(shape), data));
  return absl::OkStatus();
}

// Fields that the host's header lacks are zero, and those that ours lacks have to be.
template <typename Options>
absl::Status CopyKnownFields(const Options& given, Options& known) {
  // A field that was added inside padding could not be told from the padding.
  static_assert(std::has_unique_object_representations_v<Options>);
  constexpr size_t kMaxSize = 4096;
  const size_t size = given.struct_size;
  if (size == 0 || size % alignof(Options) != 0 || size > kMaxSize) {
    return InvalidArgument("options.struct_size is ", size, "; start from the _INIT macro");
  }
  const std::span bytes(reinterpret_cast<const char*>(&given), size);
  const size_t shared = std::min(size, sizeof known);
  if (std::ranges::any_of(bytes.subspan(shared), [](char byte) { return byte != 0; })) {
    return Unimplemented("an option is set that is newer than this library, " TENON_VERSION);
  }
  known = {};
  std::memcpy(&known, bytes.data(), shared);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> ReadTexts(const char* const* texts, size_t count,
                                                   const char* name) {
  TENON_RETURN_IF_ERROR(RequireArray(texts, count, name));
  for (size_t i = 0; i < count; ++i) {
    if (texts[i] == nullptr) return InvalidArgument(name, "[", i, "] is NULL");
  }
  return std::vector<std::string>(texts, texts + count);
}

absl::Status ReadBatching(const tenon_load_options& given, BatchingOptions& batching) {
  batching.enabled = given.disable_batching == 0;
  batching.assume_independent_rows = given.assume_independent_rows != 0;
  TENON_ASSIGN_OR_RETURN(
      batching.signatures,
      ReadTexts(given.batched_signatures, given.num_batched_signatures, "batched_signatures"));
  TENON_ASSIGN_OR_RETURN(
      const std::vector<std::string> settings,
      ReadTexts(given.batching_settings, given.num_batching_settings, "batching_settings"));
  TENON_ASSIGN_OR_RETURN(batching.overrides, ParseBatchingSettings(settings));
  return absl::OkStatus();
}

absl::Status ReadSelections(const tenon_load_options& given, LoadOptions& options) {
  TENON_RETURN_IF_ERROR(RequireArray(given.selections, given.num_selections, "selections"));
  for (const tenon_selection& selection : std::span(given.selections, given.num_selections)) {
    TENON_ASSIGN_OR_RETURN(
        std::vector<std::string> outputs,
        ReadTexts(selection.outputs, selection.num_outputs, "a selection's outputs"));
    options.selections.push_back(
        {OrEmpty(selection.signature), std::move(outputs), OrEmpty(selection.name)});
  }
  return absl::OkStatus();
}

absl::Status ReadWarmUps(const tenon_load_options& given, LoadArguments& arguments) {
  TENON_RETURN_IF_ERROR(RequireArray(given.warm_ups, given.num_warm_ups, "warm_ups"));
  arguments.warm_up_inputs.reserve(given.num_warm_ups);
  for (const tenon_warm_up& warm_up : std::span(given.warm_ups, given.num_warm_ups)) {
    Inputs& inputs = arguments.warm_up_inputs.emplace_back();
    const absl::Status status = inputs.Add(warm_up.inputs, warm_up.num_inputs);
    if (!status.ok()) return Annotate(status, "warm-up");
    arguments.options.warm_up.push_back(
        {OrEmpty(warm_up.signature), {inputs.tensors.begin(), inputs.tensors.end()}});
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Inputs::Add(const tenon_tensor* inputs, size_t count, const Signature& signature) {
  TENON_RETURN_IF_ERROR(RequireArray(inputs, count, "inputs"));
  for (size_t i = 0; i < count; ++i) {
    if (inputs[i].dtype == 0 && inputs[i].data == nullptr && signature.HasDefault(i)) {
      tensors.push_back(signature.defaults[i]);
      continue;
    }
    const absl::Status status = AddTensor(inputs[i], *this);
    if (!status.ok()) return Annotate(status, "inputs[", i, "]");
  }
  return absl::OkStatus();
}

absl::Status Read(const tenon_load_options* given, LoadArguments& arguments) {
  if (given == nullptr) return absl::OkStatus();
  tenon_load_options known;
  TENON_RETURN_IF_ERROR(CopyKnownFields(*given, known));
  LoadOptions& options = arguments.options;
  options.threads = known.threads;
  options.map_file = known.map_file != 0;
  options.memory_limit = known.memory_limit;
  options.request_memory_limit = known.request_memory_limit;
  if (known.max_call_depth != 0) options.max_call_depth = known.max_call_depth;
  if (known.initializer_timeout_micros != 0) {
    options.initializer_timeout = absl::Microseconds(known.initializer_timeout_micros);
  }
  if (known.max_queued_requests != 0) {
    options.max_queued_requests = std::min<size_t>(known.max_queued_requests, INT_MAX);
  }
  if (known.executor != nullptr) {
    TENON_RETURN_IF_ERROR(RequireHandle(known.executor, "executor"));
    options.executor = &known.executor->value;
  }
  TENON_RETURN_IF_ERROR(ReadBatching(known, options.batching));
  TENON_RETURN_IF_ERROR(ReadSelections(known, options));
  TENON_ASSIGN_OR_RETURN(arguments.plugins, ReadTexts(known.plugins, known.num_plugins, "plugins"));
  return ReadWarmUps(known, arguments);
}

absl::Status Read(const tenon_run_options* given, RunOptions& options) {
  if (given == nullptr) return absl::OkStatus();
  tenon_run_options known;
  TENON_RETURN_IF_ERROR(CopyKnownFields(*given, known));
  if (known.timeout_micros != 0) {
    options.deadline = absl::Now() + absl::Microseconds(known.timeout_micros);
  }
  if (known.canceller != nullptr) {
    TENON_RETURN_IF_ERROR(RequireHandle(known.canceller, "canceller"));
    options.cancel = known.canceller->value;
  }
  options.priority = known.low_priority != 0 ? Priority::kLow : Priority::kNormal;
  options.start_on_executor = known.start_on_executor != 0;
  options.warm_up = known.warm_up != 0;
  options.check_numerics = known.check_numerics != 0;
  return absl::OkStatus();
}

}  // namespace tenon::c_api
