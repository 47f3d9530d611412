#include "runtime/bytecode/program_file.h"

#include <functional>

#include "runtime/bytecode/disassembler.h"
#include "tests/support/program_builder.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using enum DType;
using enum absl::StatusCode;

Attributes OneOfEachKind() {
  return {{"a", true},
          {"b", int64_t{-7}},
          {"c", 0.5f},
          {"d", std::string("x\0y", 3)},
          {"e", kBfloat16},
          {"f", PartialShape(Shape{kUnknownSize, 3})},
          {"g", FunctionId{0}},
          {"h", std::vector<int64_t>{1, 2}},
          {"i", std::vector<float>{}},
          {"j", std::vector<std::string>{"", "z"}},
          {"k", std::vector<DType>{kBool, kString}},
          {"l", std::vector<PartialShape>{std::nullopt, Shape{}}}};
}

Program Example() {
  Program program;
  FunctionBuilder main(program, {kFloat32});
  const auto sum =
      main.Op("AddV2", {main.parameter(0), main.Constant(Vector({1.f, 2.f}))}, OneOfEachKind());
  main.ReturnFromMain({sum, main.Constant(Vector<std::string_view>({"one", "", "three"}))});
  return program;
}

TEST(ProgramFile, ReadsBackWhatWasWritten) {
  const Program program = Example();
  const ProgramFile file = ReadProgram(BytesOf(program)).value();
  EXPECT_EQ(file.format_version, kFormatVersion);
  EXPECT_EQ(Disassemble(file.program), Disassemble(program));
  EXPECT_EQ(file.program.nodes[0].attributes, OneOfEachKind());
  EXPECT_TRUE(Same(file.program.constants[0], program.constants[0]));
  EXPECT_TRUE(Same(file.program.constants[1], program.constants[1]));
  EXPECT_EQ(BytesOf(file.program), BytesOf(program));
}

TEST(ProgramFile, EveryChangedByteAndEveryCutIsDataLoss) {
  const std::string bytes = BytesOf(Example());
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string changed = bytes;
    changed[i] ^= 0x10;
    ASSERT_EQ(ReadProgram(changed).status().code(), kDataLoss) << "byte " << i;
    ASSERT_EQ(ReadProgram(bytes.substr(0, i)).status().code(), kDataLoss) << "length " << i;
  }
  EXPECT_EQ(ReadProgram(bytes + '\0').status().code(), kDataLoss);
}

TEST(ProgramFile, AMissingFileIsNamed) {
  EXPECT_TRUE(FailsWith(Model::Load("no/such.tnb"), kNotFound, "no/such.tnb"));
}

TEST(Verifier, NamesEachKindOfFault) {
  using Damage = std::function<void(Program&, Function&, Instruction & add)>;
  const std::pair<Damage, std::string_view> cases[] = {
      {[](auto&, auto&, auto& add) { add.immediates[0] = 9; }, "op key 9 does not exist"},
      {[](auto&, auto&, auto& add) { add.operands.pop_back(); }, "1 operands instead of 2"},
      {[](auto&, auto&, auto& add) { add.results[0] = 99; }, "register 99 does not exist"},
      {[](auto&, auto&, auto& add) { add.operands[1].reg = 0; }, "register 0 is empty"},
      {[](auto&, auto&, auto& add) { add.opcode = Opcode::kCall; }, "2 arguments instead of 1"},
      {[](auto&, auto& f, auto&) { f.instructions.pop_back(); }, "its only return"},
      {[](auto&, auto& f, auto&) { f.num_registers = 1 << 30; }, "1073741824 registers"},
      {[](auto& p, auto&, auto&) { p.constants.pop_back(); }, "constant 1 does not exist"},
      {[](auto& p, auto&, auto&) { p.entry_points[0].inputs.clear(); }, "signature \"main\""},
      {[](auto& p, auto&, auto&) { p.initializers.push_back(4); }, "function 4 does not exist"},
  };
  for (const auto& [damage, message] : cases) {
    Program program = Example();
    damage(program, program.functions[0], program.functions[0].instructions[1]);
    EXPECT_TRUE(FailsWith(LoadProgram(program), kDataLoss, message));
  }
}

TEST(Linker, ListsEveryMissingOp) {
  Program program;
  FunctionBuilder main(program, {kFloat32});
  main.ReturnFromMain({main.Op("Beta", {main.Op("Alpha", {main.parameter(0)})})});
  EXPECT_TRUE(FailsWith(LoadProgram(program), kUnimplemented, "tf.Alpha, tf.Beta"));
}

TEST(Linker, ChecksNodesAgainstTheirOps) {
  Program program;
  FunctionBuilder main(program, {kFloat32, kInt32});
  main.ReturnFromMain({main.Op("AddV2", {main.parameter(0), main.parameter(1)})});
  EXPECT_TRUE(
      FailsWith(LoadProgram(program), kInvalidArgument, "operand 1 is int32, but must be float32"));
}

}  // namespace
}  // namespace tenon
