// Writing and running small StableHLO programs.
#ifndef TENON_TESTS_HLO_PROGRAMS_H_
#define TENON_TESTS_HLO_PROGRAMS_H_

#include <string>
#include <vector>

#include "tenon/compiler.h"
#include "tenon/model.h"
#include "tests/support/testing.h"

namespace tenon {

inline absl::StatusOr<std::vector<Tensor>> RunText(const std::string& text,
                                                   const std::vector<Tensor>& inputs,
                                                   const CompileOptions& options = {}) {
  TENON_ASSIGN_OR_RETURN(const std::string bytes, Compile(ModelSource::Text(text), options));
  TENON_ASSIGN_OR_RETURN(const Model model, Model::LoadFromMemory(bytes, {}, *options.ops));
  std::vector<Tensor> outputs;
  TENON_RETURN_IF_ERROR(model.Run(model.signatures().front(), inputs, outputs));
  return outputs;
}

inline std::string TypeOf(const Tensor& tensor, bool is_static = true) {
  std::string type = "tensor<";
  for (const int64_t size : tensor.shape()) type += is_static ? Cat(size, 'x') : "?x";
  const char* kind = kFloatTypes.contains(tensor.dtype())      ? "f"
                     : kUnsignedTypes.contains(tensor.dtype()) ? "ui"
                                                               : "i";
  return Cat(type, kind, tensor.dtype() == DType::kBool ? 1 : 8 * SizeOf(tensor.dtype()), '>');
}

// Checks, with and without optimization, the generic op `name` on `inputs`. `rest` is its regions
// and attributes. `constants` defines %c0, %c1... for the operands after the inputs, which are
// float32 scalars.
inline void ExpectOpGives(const std::string& name, const std::string& rest,
                          const std::vector<Tensor>& inputs, const std::vector<Tensor>& want,
                          const std::vector<std::string>& constants = {}, bool is_static = true) {
  std::string arguments, operands, types, results, result_types, body;
  const auto append = [](std::string& list, const std::string& item) {
    list += list.empty() ? item : ", " + item;
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    append(arguments, Cat("%x", i, ": ", TypeOf(inputs[i], is_static)));
    append(operands, Cat("%x", i));
    append(types, TypeOf(inputs[i], is_static));
  }
  for (size_t i = 0; i < constants.size(); ++i) {
    body += Cat("%c", i, " = stablehlo.constant dense<", constants[i], "> : tensor<f32>\n");
    append(operands, Cat("%c", i));
    append(types, "tensor<f32>");
  }
  for (size_t i = 0; i < want.size(); ++i) {
    append(results, Cat("%y", i));
    append(result_types, TypeOf(want[i], is_static));
  }
  const std::string text =
      Cat("func.func @main(", arguments, ") -> (", result_types, ") {\n", body, results,
          " = \"stablehlo.", name, "\"(", operands, ") ", rest, " : (", types, ") -> (",
          result_types, ")\nreturn ", results, " : ", result_types, "\n}");
  for (const bool optimize : {false, true}) {
    CompileOptions options;
    options.optimize = optimize;
    const absl::StatusOr<std::vector<Tensor>> got = RunText(text, inputs, options);
    ASSERT_EQ(got.status(), absl::OkStatus()) << text;
    for (size_t i = 0; i < want.size(); ++i) EXPECT_TRUE(Near((*got)[i], want[i], 2e-5)) << text;
  }
}

// A region on the float32 scalars %a and %b, whose `body` makes %r.
inline std::string Region(const std::string& body, const std::string& type = "f32") {
  return Cat("{\n^entry(%a: tensor<f32>, %b: tensor<f32>):\n", body,
             "\nstablehlo.return %r : tensor<", type, ">\n}");
}

}  // namespace tenon

#endif  // TENON_TESTS_HLO_PROGRAMS_H_
