#include "compiler/ir/signatures.h"

#include "compiler/ir/locations.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/types.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "runtime/op_signature.h"

namespace tenon::compiler {
namespace {

using enum OpFamily;

struct Row {
  OpFamily family = kOther;
  std::string_view names;  // Between spaces.
  std::string_view signature;
};

// clang-format off
constexpr Row kRows[] = {
    // Constants, calls and control flow.
    {kOther, "Const FakeParam HostConst Placeholder PlaceholderV2", "-> dtype"},
    {kOther, "PartitionedCall StatefulPartitionedCall", "-> any(Tout)..."},
    {kOther, "If StatelessIf Case StatelessCase", "-> any(Tout)..."},
    {kOther, "While StatelessWhile", "-> any(T)..."},
    {kOther, "NoOp ControlTrigger", "->"},
    {kOther, "Enter Exit NextIteration", "T -> T"},
    {kOther, "Switch", "T, bool -> output_false: T, output_true: T"},
    {kOther, "_SwitchN", "T, int32 -> T...num_outs"},
    {kOther, "Merge", "T... -> output: T, value_index: int32"},
    {kOther, "LoopCond", "-> bool"},

    // Ops that read files, and one that is taken apart.
    {kOther, "InitializeTableFromTextFileV2", "->"},
    {kOther, "ReadFile", "-> string"},
    {kOther, "RestoreV2", "-> any(dtypes)..."},
    {kOther, "SparseMatMul", "-> float32"},

    // The other tf.Xla* ops give one result, of the type T.
    {kOther, "XlaBroadcastHelper", "-> lhs_output: T, rhs_output: T"},
    {kOther, "XlaCallModule XlaIf", "-> any(Tout)..."},
    {kOther, "XlaConvV2 XlaDotV2", "-> preferred_element_type"},
    {kOther, "XlaCustomCall", "-> dtype"},
    {kOther, "XlaCustomCallV2", "-> any(result_dtypes)..."},
    {kOther, "XlaDequantize", "-> bfloat16"},
    {kOther, "XlaKeyValueSort", "-> sorted_keys: K, sorted_values: V"},
    {kOther, "XlaLaunch XlaLaunchV2", "-> any(Tresults)..."},
    {kOther, "XlaOptimizationBarrier XlaVariadicReduceV2 XlaVariadicSort XlaWhile", "-> any(T)..."},
    {kOther, "XlaReplicaId", "-> int32"},
    {kOther, "XlaRngBitGenerator", "-> output_key: uint64, output: dtype=uint64"},
    {kOther, "XlaVariadicReduce", "-> T...N"},

    {kReference, "Variable VariableV2 TemporaryVariable", "-> dtype"},
    {kReference, "RefIdentity DestroyTemporaryVariable CountUpTo", "T -> T"},
    {kReference, "IsVariableInitialized", "dtype -> bool"},
    {kReference, "Assign AssignAdd AssignSub", "T, T -> T"},
    {kReference, "ScatterUpdate ScatterAdd ScatterSub ScatterMul ScatterDiv ScatterMin ScatterMax "
                 "ScatterNdUpdate ScatterNdAdd ScatterNdSub ScatterNdMin ScatterNdMax",
     "T, index, T -> T"},
    {kReference, "StridedSliceAssign", "T, Index, Index, Index, T -> T"},
    {kReference, "ApplyGradientDescent", "T, T, T -> T"},
    {kReference, "ApplyAdam", "T, T, T, T, T, T, T, T, T, T -> T"},

    // A handle was a string before it was a resource.
    {kArray, "Stack", "-> string"},
    {kArray, "StackV2", "int32 -> resource"},
    {kArray, "StackPush StackPushV2", "any, T -> T"},
    {kArray, "StackPop StackPopV2", "any -> elem_type"},
    {kArray, "StackClose StackCloseV2", "any ->"},
    {kArray, "TensorArray TensorArrayV2", "int32 -> string"},
    {kArray, "TensorArrayV3", "int32 -> handle: resource, flow: float32"},
    {kArray, "TensorArrayWrite TensorArrayWriteV2 TensorArrayWriteV3 "
             "TensorArrayScatter TensorArrayScatterV2 TensorArrayScatterV3",
     "any, int32, T, float32 -> float32"},
    {kArray, "TensorArrayRead TensorArrayReadV2 TensorArrayReadV3 "
             "TensorArrayGather TensorArrayGatherV2 TensorArrayGatherV3",
     "any, int32, float32 -> dtype"},
    {kArray, "TensorArrayUnpack", "any, T, float32 -> float32"},
    {kArray, "TensorArrayPack", "any, float32 -> dtype"},
    {kArray, "TensorArraySplit TensorArraySplitV2 TensorArraySplitV3",
     "any, T, int64, float32 -> float32"},
    {kArray, "TensorArrayConcat TensorArrayConcatV2 TensorArrayConcatV3",
     "any, float32 -> value: dtype, lengths: int64"},
    {kArray, "TensorArraySize TensorArraySizeV2 TensorArraySizeV3", "any, float32 -> int32"},
    {kArray, "TensorArrayClose TensorArrayCloseV2 TensorArrayCloseV3", "any ->"},

    {kQuantized, "QuantizeDownAndShrinkRange Requantize",
     "-> output: uint8, output_min: float32, output_max: float32"},
    {kQuantized, "QuantizedAdd QuantizedMul", "-> z: int32, min_z: float32, max_z: float32"},
    {kQuantized, "QuantizedAvgPool QuantizedMaxPool",
     "-> output: T, min_output: float32, max_output: float32"},
    {kQuantized, "QuantizedBiasAdd", "-> output: int32, min_out: float32, max_out: float32"},
    {kQuantized, "QuantizedConv2D", "-> output: int32, min_output: float32, max_output: float32"},
    {kQuantized, "QuantizedMatMul", "-> out: int32, min_out: float32, max_out: float32"},
    {kQuantized, "QuantizedRelu QuantizedRelu6",
     "-> activations: out_type=uint8, min_activations: float32, max_activations: float32"},
    {kQuantized, "QuantizedReshape", "-> output: T, output_min: float32, output_max: float32"},
    {kQuantized, "RequantizationRange", "-> output_min: float32, output_max: float32"},
    {kQuantized, "UniformQuantizedAdd UniformQuantizedClipByValue UniformQuantizedConvolution "
                 "UniformQuantizedDot", "-> int32"},
    {kQuantized, "UniformQuantizedConvolutionHybrid UniformQuantizedDotHybrid", "-> float32"},
};
// clang-format on

Row RowOf(std::string_view op_name) {
  static const auto* const rows = [] {
    auto* by_name = new llvm::StringMap<Row>;
    for (const Row& row : kRows) {
      for (const llvm::StringRef name : llvm::split(row.names, ' ')) (*by_name)[name] = row;
    }
    return by_name;
  }();
  return rows->lookup(op_name);
}

}  // namespace

OpFamily FamilyOf(std::string_view op_name) { return RowOf(op_name).family; }

std::string_view SignatureOf(std::string_view op_name) { return RowOf(op_name).signature; }

absl::Status CheckSignature(mlir::Operation* op, TypeSet held) {
  if (op->getNumRegions() > 0) return At(op, InvalidArgument("it cannot have a region"));
  const std::pair<std::string, TypeSet> constraints[] = {
      {"T", held}, {"dtype", held}, {"elem_type", held}};
  return At(op, MatchSignature(SignatureOf(OpName(op)), constraints,
                               DTypesOf(op->getOperandTypes()), DTypesOf(op->getResultTypes()))
                    .status());
}

}  // namespace tenon::compiler
