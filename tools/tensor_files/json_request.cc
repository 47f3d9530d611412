#include "tools/tensor_files/json_request.h"

#include <algorithm>
#include <iomanip>
#include <vector>

#include "absl/functional/function_ref.h"
#include "tools/tensor_files/json_example.h"
#include "tools/tensor_files/json_tensor.h"

namespace tenon {
namespace {

using Kind = JsonValue::Kind;

constexpr std::string_view kContext = "context";
constexpr std::string_view kExamples = "examples";
constexpr std::string_view kInputs = "inputs";
constexpr std::string_view kInstances = "instances";
constexpr std::string_view kSignatureName = "signature_name";

bool IsKeyedByName(const JsonValue& value, const RequestInputs& request) {
  if (value.kind != Kind::kObject) return false;
  return !IsJsonElementObject(value) || request.HasInput(value.items.front().name);
}

// Visits each input that `values` has a value for.
absl::Status ForEachInput(
    const JsonValue& values, const RequestInputs& request,
    absl::FunctionRef<absl::Status(const TensorSpec&, const JsonValue&)> visit) {
  if (!IsKeyedByName(values, request)) {
    TENON_ASSIGN_OR_RETURN(const TensorSpec* input, request.FindOnly());
    return visit(*input, values);
  }
  for (const JsonValue& member : values.items) {
    TENON_ASSIGN_OR_RETURN(const TensorSpec* input, request.Find(member.name));
    TENON_RETURN_IF_ERROR(visit(*input, member));
  }
  return absl::OkStatus();
}

absl::Status AddColumns(const JsonValue& columns, RequestInputs& request) {
  return ForEachInput(columns, request, [&](const TensorSpec& input, const JsonValue& value) {
    return request.Set(input, TensorFromJson(value, input, request.feature_types()));
  });
}

absl::Status AddRows(const JsonValue& instances, RequestInputs& request) {
  if (instances.kind != Kind::kArray) {
    return InvalidArgument("\"instances\" must be an array, but is ", instances);
  }
  const std::vector<TensorSpec>& inputs = request.signature().inputs;
  std::vector<std::vector<const JsonValue*>> columns(inputs.size());
  for (size_t row = 0; row < instances.items.size(); ++row) {
    const auto add = [&](const TensorSpec& input, const JsonValue& value) {
      std::vector<const JsonValue*>& column = columns[&input - inputs.data()];
      if (column.size() != row) {
        return InvalidArgument(
            "input ", std::quoted(input.name),
            column.size() > row ? " is given twice" : Cat(" is not in instance ", column.size()));
      }
      column.push_back(&value);
      return absl::OkStatus();
    };
    if (const absl::Status status = ForEachInput(instances.items[row], request, add);
        !status.ok()) {
      return Annotate(status, "instance ", row);
    }
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (columns[i].size() == instances.items.size()) {
      TENON_RETURN_IF_ERROR(request.Set(
          inputs[i], TensorFromJsonRows(columns[i], inputs[i], request.feature_types())));
    } else if (!columns[i].empty()) {
      return InvalidArgument("input ", std::quoted(inputs[i].name), " is not in instance ",
                             columns[i].size());
    }
  }
  return absl::OkStatus();
}

// Otherwise "examples" is just the name of an input.
bool IsExamplesRequest(const JsonValue& root, const RequestInputs& request) {
  const std::vector<TensorSpec>& inputs = request.signature().inputs;
  if (root.Find(kExamples) == nullptr) return false;
  return !request.HasInput(kExamples) || (inputs.size() == 1 && inputs[0].dtype == DType::kString);
}

absl::Status AddExamples(const JsonValue& root, RequestInputs& request) {
  for (const JsonValue& member : root.items) {
    if (member.name != kExamples && member.name != kContext && member.name != kSignatureName) {
      return InvalidArgument(R"(a request with "examples" has no member )",
                             std::quoted(member.name), R"(, only "context" and "signature_name")");
    }
    if (&member != root.Find(member.name)) {
      return InvalidArgument(std::quoted(member.name), " is given twice");
    }
  }
  TENON_ASSIGN_OR_RETURN(const TensorSpec* input, request.FindOnly());
  JsonValue examples = *root.Find(kExamples);
  if (const JsonValue* context = root.Find(kContext)) {
    if (examples.kind != Kind::kArray || !IsJsonExample(*context) ||
        !std::ranges::all_of(examples.items, IsJsonExample)) {
      return InvalidArgument(R"("context" and each of "examples" must be an object of features)");
    }
    for (JsonValue& example : examples.items) {
      example.items.insert(example.items.end(), context->items.begin(), context->items.end());
    }
  }
  return request.Set(*input, TensorFromJson(examples, *input, request.feature_types()));
}

// An input may itself be called "inputs". The other members tell whether it is meant.
bool IsEnvelope(const JsonValue& root, const RequestInputs& request) {
  if (!root.Find(kInstances) && !root.Find(kInputs) && !root.Find(kSignatureName)) return false;
  return std::ranges::none_of(root.items, [&](const JsonValue& member) {
    return member.name != kInputs && member.name != kInstances && request.HasInput(member.name);
  });
}

}  // namespace

std::string_view RequestedFunction(const JsonValue& root) {
  const JsonValue* name = root.Find(kSignatureName);
  return name != nullptr && name->kind == Kind::kString ? name->text : "";
}

absl::Status AddJsonInputs(const JsonValue& root, RequestInputs& request) {
  if (IsExamplesRequest(root, request)) return AddExamples(root, request);
  if (!IsEnvelope(root, request)) return AddColumns(root, request);
  if (root.Find(kInstances) != nullptr && root.Find(kInputs) != nullptr) {
    return InvalidArgument(R"(a request has "instances" or "inputs", but not both)");
  }
  for (const JsonValue& member : root.items) {
    if (member.name == kInstances) {
      TENON_RETURN_IF_ERROR(AddRows(member, request));
    } else if (member.name == kInputs) {
      TENON_RETURN_IF_ERROR(AddColumns(member, request));
    } else if (member.name != kSignatureName) {
      return InvalidArgument("a request has no member ", std::quoted(member.name),
                             R"(, only "instances", "inputs" and "signature_name")");
    } else if (member.kind != Kind::kString) {
      return InvalidArgument(R"("signature_name" must be a string, but is )", member);
    }
  }
  return absl::OkStatus();
}

}  // namespace tenon
