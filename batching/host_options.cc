#include "batching/host_options.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_join.h"
#include "runtime/bytecode/verifier.h"

namespace tenon::batching {
namespace {

constexpr std::string_view kOpName = "BatchFunction";

bool IsBatching(const Node& node) { return node.op == kOpName; }

template <typename T>
const T* Find(const Attributes& attributes, std::string_view name) {
  return std::get_if<T>(FindAttribute(attributes, name));
}

void Set(Attributes& attributes, const Attribute& attribute) {
  std::erase_if(attributes, [&](const Attribute& old) { return old.name == attribute.name; });
  attributes.push_back(attribute);
}

std::vector<uint32_t> NewRegisters(Function& function, size_t count) {
  std::vector<uint32_t> registers(count);
  std::iota(registers.begin(), registers.end(), function.num_registers);
  function.num_registers += count;
  return registers;
}

std::vector<Operand> LastUsesOf(const std::vector<uint32_t>& registers) {
  std::vector<Operand> operands;
  operands.reserve(registers.size());
  for (uint32_t reg : registers) operands.push_back({reg, true});
  return operands;
}

// Each BatchFunction becomes a call, whose results go into the futures that the op would have made.
void CallDirectly(const Program& program, Function& function) {
  for (Instruction& instruction : std::exchange(function.instructions, {})) {
    const Node* node = instruction.opcode == Opcode::kAsyncExecuteOp
                           ? &program.nodes[instruction.immediates[0]]
                           : nullptr;
    const FunctionId* body =
        node != nullptr && IsBatching(*node) ? Find<FunctionId>(node->attributes, "f") : nullptr;
    if (body == nullptr) {
      function.instructions.push_back(std::move(instruction));
      continue;
    }
    const std::vector<uint32_t> values = NewRegisters(function, instruction.results.size());
    std::vector<uint32_t> cells = NewRegisters(function, values.size());
    cells.insert(cells.end(), instruction.results.begin(), instruction.results.end());
    function.instructions.push_back({Opcode::kCall, {body->index}, instruction.operands, values});
    function.instructions.push_back({Opcode::kAllocateFutures, {}, {}, cells});
    for (size_t i = 0; i < values.size(); ++i) {
      function.instructions.push_back({Opcode::kPromise, {}, LastUsesOf({cells[i], values[i]})});
    }
  }
}

// A key that no longer exists fails verification.
void EraseBatchingNodes(Program& program) {
  std::vector<uint32_t> new_keys;
  new_keys.reserve(program.nodes.size());
  uint32_t next = 0;
  for (const Node& node : program.nodes) new_keys.push_back(IsBatching(node) ? UINT32_MAX : next++);
  std::erase_if(program.nodes, IsBatching);
  for (Function& function : program.functions) {
    for (Instruction& instruction : function.instructions) {
      if (instruction.opcode == Opcode::kExecuteOp ||
          instruction.opcode == Opcode::kAsyncExecuteOp) {
        instruction.immediates[0] = new_keys[instruction.immediates[0]];
      }
    }
  }
}

absl::Status CheckBatchable(const EntryPoint& entry, const BatchingOptions& options) {
  if (entry.inputs.empty() || entry.outputs.empty())
    return InvalidArgument("it needs inputs and outputs");
  for (const TensorSpec& input : entry.inputs) {
    if (input.shape && (input.shape->rank() == 0 || IsKnown((*input.shape)[0]))) {
      return InvalidArgument("input \"", input.name, "\" has the shape ", input.shape,
                             ", whose first size is not free");
    }
  }
  if (entry.rows_independent || options.assume_independent_rows) return absl::OkStatus();
  return FailedPrecondition(
      "the compiler could not show that its rows are independent, so requests might change each "
      "other's answers; if you know that they are, set BatchingOptions::assume_independent_rows "
      "(--assume-independent-rows)");
}

// Gives the entry point a new function, which is one BatchFunction around the old one.
void BatchWhole(EntryPoint& entry, Program& program) {
  constexpr int64_t kDefaultBatch = 64;
  constexpr int64_t kDefaultQueueLength = 1024;
  Node node{std::string(kOpName), entry.name};
  for (const TensorSpec& input : entry.inputs) node.input_types.push_back(input.dtype);
  for (const TensorSpec& output : entry.outputs) node.output_types.push_back(output.dtype);
  node.attributes = {{"f", FunctionId{entry.function}},
                     {"shared_name", entry.name},
                     {"num_batch_threads", int64_t{0}},
                     {"batch_timeout_micros", int64_t{0}},
                     {"max_batch_size", kDefaultBatch * kDefaultQueueLength},
                     {"allowed_batch_sizes", std::vector<int64_t>{kDefaultBatch}},
                     {"enable_large_batch_splitting", true},
                     {"max_enqueued_batches", kDefaultQueueLength},
                     {"_num_batched", std::ssize(entry.inputs)},
                     {"_rows_independent", true},
                     {"_has_side_effects", entry.has_side_effects}};

  Function wrapper{entry.name + "_batched", static_cast<uint32_t>(entry.inputs.size())};
  const std::vector<uint32_t> parameters = NewRegisters(wrapper, entry.inputs.size());
  const std::vector<uint32_t> futures = NewRegisters(wrapper, entry.outputs.size());
  const std::vector<uint32_t> results = NewRegisters(wrapper, entry.outputs.size());
  const auto key = static_cast<uint32_t>(program.nodes.size());
  wrapper.instructions = {{Opcode::kAsyncExecuteOp, {key}, LastUsesOf(parameters), futures},
                          {Opcode::kAwait, {}, LastUsesOf(futures), results},
                          {Opcode::kReturn, {}, LastUsesOf(results)}};
  entry.function = static_cast<uint32_t>(program.functions.size());
  program.nodes.push_back(std::move(node));
  program.functions.push_back(std::move(wrapper));
}

absl::Status CheckOverrides(const Attributes& overrides, const OpDef& def) {
  std::vector<std::string> names;
  for (const AttributeDef& attribute : def.attributes()) {
    if (attribute.name != "f" && !attribute.name.starts_with('_')) names.push_back(attribute.name);
  }
  for (const Attribute& attribute : overrides) {
    if (std::ranges::find(names, attribute.name) != names.end()) continue;
    return InvalidArgument("there is no batching attribute \"", attribute.name, "\"; there are ",
                           absl::StrJoin(names, ", "));
  }
  return absl::OkStatus();
}

void Override(const Attributes& overrides, Attributes& attributes) {
  // The allowed sizes follow a new max_batch_size, unless they are given too.
  const auto* largest = Find<int64_t>(overrides, "max_batch_size");
  const auto* allowed = Find<std::vector<int64_t>>(attributes, "allowed_batch_sizes");
  if (largest != nullptr && allowed != nullptr && !allowed->empty()) {
    std::vector<int64_t> sizes(allowed->begin(), std::ranges::lower_bound(*allowed, *largest));
    sizes.push_back(*largest);
    Set(attributes, {"allowed_batch_sizes", sizes});
  }
  for (const Attribute& attribute : overrides) Set(attributes, attribute);
}

}  // namespace

absl::Status ApplyHostOptions(const BatchingOptions& options, const OpRegistry& ops,
                              Program& program) {
  if (!options.enabled) {
    if (!options.signatures.empty() || !options.overrides.empty()) {
      return InvalidArgument("batching is turned off, but also given settings");
    }
    for (Function& function : program.functions) CallDirectly(program, function);
    EraseBatchingNodes(program);
    return VerifyProgram(program);  // The calls' arities have had no check yet.
  }
  for (const std::string& name : options.signatures) {
    const auto entry = std::ranges::find(program.entry_points, name, &EntryPoint::name);
    if (entry == program.entry_points.end())
      return NotFound("there is no function \"", name, "\" to batch");
    if (absl::Status status = CheckBatchable(*entry, options); !status.ok()) {
      return Annotate(status, "cannot batch ", name);
    }
    BatchWhole(*entry, program);
  }
  const std::shared_ptr<const OpDef> def = ops.Find(kOpName);
  if (options.overrides.empty() || def == nullptr) return absl::OkStatus();
  TENON_RETURN_IF_ERROR(CheckOverrides(options.overrides, *def));
  if (std::ranges::none_of(program.nodes, IsBatching)) {
    return InvalidArgument(
        "batching attributes are given, but the model has no BatchFunction; name a function to "
        "batch in BatchingOptions::signatures (--batch-whole)");
  }
  for (Node& node : program.nodes) {
    if (IsBatching(node)) Override(options.overrides, node.attributes);
  }
  return absl::OkStatus();
}

}  // namespace tenon::batching
