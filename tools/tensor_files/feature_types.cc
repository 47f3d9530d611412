#include "tools/tensor_files/feature_types.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "runtime/bytecode/program.h"

namespace tenon {
namespace {

// For each register, the constant that it holds, or null.
using Constants = std::vector<const Tensor*>;

template <typename T>
T AttributeOr(const Node& node, std::string_view name, const T& absent = {}) {
  const T* value = std::get_if<T>(FindAttribute(node.attributes, name));
  return value != nullptr ? *value : absent;
}

struct Features {
  std::vector<std::string> keys;
  std::vector<DType> types;
};

// ops/features/parse_example.cc gives the order of these ops' operands and results.
Features ReadByParseOp(const Node& node, const Instruction& call, const Constants& constants) {
  constexpr size_t kFirstKey = 2;
  const size_t dense = AttributeOr<std::vector<PartialShape>>(node, "dense_shapes").size();
  const std::vector<DType>& results = node.output_types;
  if (dense > results.size()) return {};
  const size_t most_sparse = (results.size() - dense) / 3;
  const size_t sparse = std::min<size_t>(most_sparse, AttributeOr(node, "num_sparse", INT64_MAX));

  Features features{AttributeOr<std::vector<std::string>>(node, "sparse_keys")};
  for (const std::string& key : AttributeOr<std::vector<std::string>>(node, "dense_keys")) {
    features.keys.push_back(key);
  }
  for (size_t i = kFirstKey; i + dense < call.operands.size(); ++i) {
    const Tensor* keys = constants[call.operands[i].reg];
    if (keys == nullptr || keys->dtype() != DType::kString) return {};
    for (std::string_view key : keys->values<std::string_view>()) features.keys.emplace_back(key);
  }
  features.types.assign(results.begin() + sparse, results.begin() + 2 * sparse);
  features.types.insert(features.types.end(), results.begin() + 3 * sparse, results.end());
  return features;
}

Features ReadBy(const Node& node, const Instruction& call, const Constants& constants) {
  if (node.op == "_FindFeatures") {
    return {AttributeOr<std::vector<std::string>>(node, "keys"),
            AttributeOr<std::vector<DType>>(node, "types")};
  }
  const bool parses =
      node.op == "ParseExample" || node.op == "ParseExampleV2" || node.op == "ParseSingleExample";
  return parses ? ReadByParseOp(node, call, constants) : Features{};
}

void Add(const Features& features, FeatureTypes& all) {
  for (size_t i = 0; i < std::min(features.keys.size(), features.types.size()); ++i) {
    DType& known = all.try_emplace(features.keys[i], features.types[i]).first->second;
    if (known != features.types[i]) known = DType::kInvalid;
  }
}

}  // namespace

FeatureTypes FeatureTypesOf(const Program& program) {
  FeatureTypes all;
  for (const Function& function : program.functions) {
    Constants constants(function.num_registers);
    for (const Instruction& instruction : function.instructions) {
      if (instruction.opcode == Opcode::kExecuteOp) {
        Add(ReadBy(program.nodes[instruction.immediates[0]], instruction, constants), all);
      }
      const Tensor* constant = instruction.opcode == Opcode::kConstant
                                   ? &program.constants[instruction.immediates[0]]
                                   : nullptr;
      for (uint32_t result : instruction.results) constants[result] = constant;
    }
  }
  return all;
}

}  // namespace tenon
