#include "runtime/linker/linker.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_join.h"
#include "runtime/linker/function_linker.h"

namespace tenon {
namespace {

absl::Status BindNodes(const Program& program, const OpRegistry& ops, LinkedProgram& linked,
                       ResourceTable& resources) {
  std::set<std::string> missing;
  linked.nodes.reserve(program.nodes.size());
  for (const Node& node : program.nodes) {
    linked.nodes.push_back(
        {static_cast<uint32_t>(linked.nodes.size()), node.name, ops.Find(node.op), nullptr});
    if (linked.nodes.back().def == nullptr) missing.insert("tf." + node.op);
  }
  if (!missing.empty()) {
    return Unimplemented("the model needs ops that are not registered: ",
                         absl::StrJoin(missing, ", "));
  }
  for (LinkedNode& node : linked.nodes) {
    const Node& stored = program.nodes[node.op_key];
    auto op = node.def->Bind(stored.attributes, stored.input_types, stored.output_types, resources);
    if (!op.ok()) return node.Blame(op.status());
    node.op = *std::move(op);
  }
  return absl::OkStatus();
}

absl::Status CheckOpKinds(const Function& function, const LinkedProgram& linked) {
  for (const Instruction& instruction : function.instructions) {
    const bool is_async = instruction.opcode == Opcode::kAsyncExecuteOp;
    if (!is_async && instruction.opcode != Opcode::kExecuteOp) continue;
    const LinkedNode& node = linked.nodes[instruction.immediates[0]];
    if (is_async != (node.def->kind() == OpKind::kAsync)) {
      return node.Blame(FailedPrecondition("the op was ", is_async ? "" : "not ",
                                           "asynchronous when the model was compiled"));
    }
  }
  return absl::OkStatus();
}

bool InvolvesFutures(Opcode opcode) {
  using enum Opcode;
  return opcode == kAsyncExecuteOp || opcode == kAsync || opcode == kAllocateFutures ||
         opcode == kPromise || opcode == kAwait;
}

void MarkSuspendingFunctions(std::vector<LinkedFunction>& functions) {
  std::vector<std::vector<LinkedFunction*>> callers(functions.size());
  std::vector<LinkedFunction*> suspending;
  for (LinkedFunction& function : functions) {
    for (const LinkedInstruction& instruction : function.instructions) {
      for (const LinkedFunction* callee : instruction.callees) {
        callers[callee - functions.data()].push_back(&function);
      }
      if (InvolvesFutures(instruction.opcode)) suspending.push_back(&function);
    }
  }
  while (!suspending.empty()) {
    LinkedFunction* function = suspending.back();
    suspending.pop_back();
    if (std::exchange(function->may_suspend, true)) continue;
    const std::vector<LinkedFunction*>& its_callers = callers[function - functions.data()];
    suspending.insert(suspending.end(), its_callers.begin(), its_callers.end());
  }
}

absl::Status CheckMapBodies(const LinkedFunction& function) {
  for (const LinkedInstruction& instruction : function.instructions) {
    if (instruction.opcode == Opcode::kMapFn && instruction.callees[0]->may_suspend) {
      return DataLoss("the body of a map_fn may suspend");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Link(const Program& program, const OpRegistry& ops, LinkedProgram& linked,
                  ResourceTable& resources) {
  linked.constants = program.constants;
  TENON_RETURN_IF_ERROR(BindNodes(program, ops, linked, resources));
  linked.functions.resize(program.functions.size());
  for (size_t i = 0; i < program.functions.size(); ++i) {
    TENON_RETURN_IF_ERROR(CheckOpKinds(program.functions[i], linked));
    linked.functions[i] = LinkFunction(program.functions[i], linked);
  }
  MarkSuspendingFunctions(linked.functions);
  for (const LinkedFunction& function : linked.functions) {
    TENON_RETURN_IF_ERROR(CheckMapBodies(function));
  }
  return absl::OkStatus();
}

}  // namespace tenon
