#include "compiler/tf1/signatures.h"

#include <algorithm>
#include <initializer_list>

namespace tenon::compiler::tf1 {

std::string_view SignatureOf(std::string_view op_name) {
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, op_name) > 0;
  };
  if (is({"Variable", "VariableV2", "TemporaryVariable"})) return "-> dtype";
  if (is({"RefIdentity", "DestroyTemporaryVariable", "CountUpTo"})) return "T -> T";
  if (is({"IsVariableInitialized"})) return "dtype -> bool";
  if (is({"Assign", "AssignAdd", "AssignSub"})) return "T, T -> T";
  if (is({"ScatterUpdate", "ScatterAdd", "ScatterSub", "ScatterMul", "ScatterDiv", "ScatterMin",
          "ScatterMax", "ScatterNdUpdate", "ScatterNdAdd", "ScatterNdSub", "ScatterNdMin",
          "ScatterNdMax"})) {
    return "T, index, T -> T";
  }
  if (is({"StridedSliceAssign"})) return "T, Index, Index, Index, T -> T";
  if (is({"ApplyGradientDescent"})) return "T, T, T -> T";
  if (is({"ApplyAdam"})) return "T, T, T, T, T, T, T, T, T, T -> T";

  // A handle was a string before it was a resource.
  if (is({"Stack"})) return "-> string";
  if (is({"StackV2"})) return "int32 -> resource";
  if (is({"StackPush", "StackPushV2"})) return "any, T -> T";
  if (is({"StackPop", "StackPopV2"})) return "any -> elem_type";
  if (is({"StackClose", "StackCloseV2"})) return "any ->";
  if (is({"TensorArray", "TensorArrayV2"})) return "int32 -> string";
  if (is({"TensorArrayV3"})) return "int32 -> handle: resource, flow: float32";
  if (op_name.ends_with("V2") || op_name.ends_with("V3")) op_name.remove_suffix(2);
  if (is({"TensorArrayWrite", "TensorArrayScatter"})) return "any, int32, T, float32 -> float32";
  if (is({"TensorArrayRead", "TensorArrayGather"})) return "any, int32, float32 -> dtype";
  if (is({"TensorArrayUnpack"})) return "any, T, float32 -> float32";
  if (is({"TensorArrayPack"})) return "any, float32 -> dtype";
  if (is({"TensorArraySplit"})) return "any, T, int64, float32 -> float32";
  if (is({"TensorArrayConcat"})) return "any, float32 -> value: dtype, lengths: int64";
  if (is({"TensorArraySize"})) return "any, float32 -> int32";
  if (is({"TensorArrayClose"})) return "any ->";
  return "";
}

}  // namespace tenon::compiler::tf1
