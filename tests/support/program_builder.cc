#include "tests/support/program_builder.h"

#include "runtime/bytecode/program_file.h"

namespace tenon {

FunctionBuilder::FunctionBuilder(Program& program, const std::vector<DType>& parameter_types)
    : program_(program), id_(static_cast<uint32_t>(program.functions.size())) {
  program.functions.push_back({Cat("f", id_), static_cast<uint32_t>(parameter_types.size())});
  for (DType dtype : parameter_types) parameters_.push_back(NewValue(dtype));
}

FunctionBuilder::Value FunctionBuilder::Constant(Tensor tensor) {
  const auto index = static_cast<uint32_t>(program_.constants.size());
  const DType dtype = program_.constants.emplace_back(std::move(tensor)).dtype();
  return Emit(Opcode::kConstant, {index}, {}, {dtype})[0];
}

FunctionBuilder::Value FunctionBuilder::Op(const std::string& op, const Values& operands,
                                           Attributes attributes, DType dtype) {
  return Ops(op, operands, std::move(attributes),
             {dtype == DType::kInvalid ? operands[0].dtype : dtype})[0];
}

FunctionBuilder::Values FunctionBuilder::Ops(const std::string& op, const Values& operands,
                                             Attributes attributes,
                                             const std::vector<DType>& result_types,
                                             Opcode opcode) {
  const auto key = static_cast<uint32_t>(program_.nodes.size());
  Node& node = program_.nodes.emplace_back(
      Node{op, Cat("node", key), {}, result_types, std::move(attributes)});
  for (Value operand : operands) node.input_types.push_back(operand.dtype);
  return Emit(opcode, {key}, operands, result_types);
}

FunctionBuilder::Values FunctionBuilder::Emit(Opcode opcode, std::vector<uint32_t> immediates,
                                              const Values& operands,
                                              const std::vector<DType>& result_types) {
  Instruction instruction{opcode, std::move(immediates)};
  for (Value operand : operands) instruction.operands.push_back({operand.reg});
  Values results;
  for (DType dtype : result_types) {
    instruction.results.push_back(results.emplace_back(NewValue(dtype)).reg);
  }
  function().instructions.push_back(std::move(instruction));
  return results;
}

uint32_t FunctionBuilder::Return(const Values& values) {
  Emit(Opcode::kReturn, {}, values);
  std::vector<bool> read_later(function().num_registers);
  for (auto i = function().instructions.rbegin(); i != function().instructions.rend(); ++i) {
    for (auto operand = i->operands.rbegin(); operand != i->operands.rend(); ++operand) {
      operand->last_use = !read_later[operand->reg];
      read_later[operand->reg] = true;
    }
  }
  return id_;
}

void FunctionBuilder::ReturnFromMain(const Values& values) {
  EntryPoint& entry = program_.entry_points.emplace_back(EntryPoint{"main", Return(values)});
  for (Value v : parameters_) entry.inputs.push_back({Cat("x", entry.inputs.size()), v.dtype});
  for (Value v : values) entry.outputs.push_back({Cat("y", entry.outputs.size()), v.dtype});
}

std::string BytesOf(const Program& program) {
  std::string bytes;
  WriteProgram(program, [&](std::string_view part) {
    bytes += part;
    return absl::OkStatus();
  }).IgnoreError();
  return bytes;
}

absl::StatusOr<Model> LoadProgram(const Program& program, const LoadOptions& options,
                                  const OpRegistry& ops) {
  return Model::LoadFromMemory(BytesOf(program), options, ops);
}

}  // namespace tenon
