// Bytecode written by hand, for testing the runtime without the compiler.
#ifndef TENON_TESTS_SUPPORT_PROGRAM_BUILDER_H_
#define TENON_TESTS_SUPPORT_PROGRAM_BUILDER_H_

#include <string>
#include <vector>

#include "runtime/bytecode/program.h"
#include "tenon/model.h"

namespace tenon {

// Builds one function of `program`. Each value gets a register of its own.
class FunctionBuilder {
 public:
  struct Value {
    uint32_t reg;
    DType dtype;
  };
  using Values = std::vector<Value>;

  FunctionBuilder(Program& program, const std::vector<DType>& parameter_types);

  uint32_t id() const { return id_; }
  Value parameter(int index) const { return parameters_[index]; }

  Value Constant(Tensor tensor);
  template <typename T>
  Value Scalar(T value) {
    return Constant(Tensor::Scalar(value));
  }

  // An op with one result, of the first operand's type unless `dtype` says otherwise.
  Value Op(const std::string& op, const Values& operands, Attributes attributes = {},
           DType dtype = DType::kInvalid);
  Values Ops(const std::string& op, const Values& operands, Attributes attributes,
             const std::vector<DType>& result_types, Opcode opcode = Opcode::kExecuteOp);
  Values Emit(Opcode opcode, std::vector<uint32_t> immediates, const Values& operands,
              const std::vector<DType>& result_types = {});

  // Ends the function and marks the last uses.
  uint32_t Return(const Values& values);
  // The same, and makes it the signature "main", for inputs of any shape.
  void ReturnFromMain(const Values& values);

 private:
  Function& function() { return program_.functions[id_]; }
  Value NewValue(DType dtype) { return {function().num_registers++, dtype}; }

  Program& program_;
  uint32_t id_;
  Values parameters_;
};

std::string BytesOf(const Program& program);

// Writes `program` as a .tnb and loads that.
absl::StatusOr<Model> LoadProgram(const Program& program, const LoadOptions& options = {},
                                  const OpRegistry& ops = BuiltinOps());

inline absl::StatusOr<std::vector<Tensor>> RunMain(const Model& model,
                                                   const std::vector<Tensor>& inputs,
                                                   const RunOptions& options = {}) {
  return model.Run(*model.FindSignature().value(), inputs, options);
}

}  // namespace tenon

#endif  // TENON_TESTS_SUPPORT_PROGRAM_BUILDER_H_
