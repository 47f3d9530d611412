// The table of tfl ops, and those that are a few tf ops each.
#include "compiler/tfl/lower.h"

#include <cmath>
#include <numbers>
#include <set>

#include "compiler/ir/functions.h"

namespace tenon::compiler::tfl {
namespace {

using Value = absl::StatusOr<mlir::Value>;

// What an op does with quantized operands.
enum class Kind : uint8_t {
  kComputes,  // It works on their floats.
  kMoves,     // It moves their integers, if they and the results agree on the scale.
  kStored,    // It takes them as they are.
};
using enum Kind;

// A tf op with the same operands, attributes and results.
struct Twin {
  llvm::StringLiteral name;
  llvm::StringLiteral tf_name;
  Kind kind = kComputes;
};

// Operands of twins that must be scalars, where TensorFlow Lite takes any tensor of one element.
struct Scalars {
  std::string_view tf_name;
  int first;
  int last = first;
};
constexpr Scalars kScalars[] = {{"ArgMax", 1},
                                {"ArgMin", 1},
                                {"Cumsum", 1},
                                {"OneHot", 1, 3},
                                {"PadV2", 2},
                                {"SparseToDense", 3},
                                {"Split", 0},
                                {"SplitV", 2},
                                {"TopKV2", 1},
                                {"UnsortedSegmentMax", 2},
                                {"UnsortedSegmentMin", 2},
                                {"UnsortedSegmentProd", 2},
                                {"UnsortedSegmentSum", 2}};

constexpr Activation kActivations[] = {{"NONE", ""},
                                       {"RELU", "Relu", true, 0},
                                       {"RELU6", "Relu6", true, 0, 6},
                                       {"RELU_N1_TO_1", "ClipByValue", true, -1, 1},
                                       {"TANH", "Tanh", false}};

// clang-format off
constexpr Twin kTwins[] = {
    // Arithmetic.
    {"abs", "Abs"}, {"add", "AddV2"}, {"add_n", "AddN"}, {"atan2", "Atan2"},
    {"bitwise_xor", "BitwiseXor"}, {"cast", "Cast"}, {"ceil", "Ceil"},
    {"complex_abs", "ComplexAbs"}, {"cos", "Cos"}, {"div", "Div"}, {"exp", "Exp"},
    {"floor", "Floor"}, {"floor_div", "FloorDiv"}, {"floor_mod", "FloorMod"}, {"imag", "Imag"},
    {"log", "Log"}, {"maximum", "Maximum"}, {"minimum", "Minimum"}, {"mul", "Mul"}, {"neg", "Neg"},
    {"pow", "Pow"}, {"real", "Real"}, {"right_shift", "RightShift"}, {"round", "Round"},
    {"rsqrt", "Rsqrt"}, {"sign", "Sign"}, {"sin", "Sin"}, {"sqrt", "Sqrt"}, {"square", "Square"},
    {"squared_difference", "SquaredDifference"}, {"sub", "Sub"},
    // Activations.
    {"elu", "Elu"}, {"leaky_relu", "LeakyRelu"}, {"log_softmax", "LogSoftmax"},
    {"logistic", "Sigmoid"}, {"relu", "Relu"}, {"relu6", "Relu6"}, {"tanh", "Tanh"},
    // Comparisons and logic.
    {"equal", "Equal"}, {"greater", "Greater"}, {"greater_equal", "GreaterEqual"}, {"less", "Less"},
    {"less_equal", "LessEqual"}, {"logical_and", "LogicalAnd"}, {"logical_not", "LogicalNot"},
    {"logical_or", "LogicalOr"}, {"not_equal", "NotEqual"}, {"select", "Select", kMoves},
    {"select_v2", "SelectV2", kMoves}, {"where", "Where"},
    // Reductions and searches.
    {"arg_max", "ArgMax"}, {"arg_min", "ArgMin"}, {"bucketize", "Bucketize"}, {"cumsum", "Cumsum"},
    {"mean", "Mean"}, {"reduce_all", "All"}, {"reduce_any", "Any"}, {"reduce_max", "Max"},
    {"reduce_min", "Min"}, {"reduce_prod", "Prod"}, {"segment_sum", "SegmentSum"}, {"sum", "Sum"},
    {"topk_v2", "TopKV2"}, {"unique", "Unique"}, {"unsorted_segment_max", "UnsortedSegmentMax"},
    {"unsorted_segment_min", "UnsortedSegmentMin"}, {"unsorted_segment_prod", "UnsortedSegmentProd"},
    {"unsorted_segment_sum", "UnsortedSegmentSum"},
    // Shapes, and moving elements.
    {"bitcast", "Bitcast", kStored}, {"broadcast_args", "BroadcastArgs"},
    {"batch_to_space_nd", "BatchToSpaceND", kMoves}, {"broadcast_to", "BroadcastTo", kMoves},
    {"depth_to_space", "DepthToSpace", kMoves}, {"expand_dims", "ExpandDims", kMoves},
    {"gather_nd", "GatherNd", kMoves}, {"mirror_pad", "MirrorPad", kMoves}, {"pack", "Pack", kMoves},
    {"padv2", "PadV2", kMoves}, {"rank", "Rank", kStored}, {"reshape", "Reshape", kMoves},
    {"reverse_sequence", "ReverseSequence", kMoves}, {"reverse_v2", "ReverseV2", kMoves},
    {"shape", "Shape", kStored}, {"slice", "Slice", kMoves},
    {"space_to_depth", "SpaceToDepth", kMoves}, {"split", "Split", kMoves},
    {"split_v", "SplitV", kMoves}, {"squeeze", "Squeeze", kMoves}, {"tile", "Tile", kMoves},
    {"transpose", "Transpose", kMoves}, {"unpack", "Unpack", kMoves},
    // New elements.
    {"fill", "Fill", kMoves}, {"matrix_diag", "MatrixDiag"}, {"matrix_set_diag", "MatrixSetDiag"},
    {"multinomial", "Multinomial"}, {"one_hot", "OneHot"}, {"pad", "Pad"},
    {"random_standard_normal", "RandomStandardNormal"}, {"random_uniform", "RandomUniform"},
    {"range", "Range"}, {"scatter_nd", "ScatterNd"}, {"space_to_batch_nd", "SpaceToBatchND"},
    {"sparse_to_dense", "SparseToDense"}, {"zeros_like", "ZerosLike"},
    // Images and signals.
    {"fake_quant", "FakeQuantWithMinMaxArgs"}, {"local_response_normalization", "LRN"},
    {"non_max_suppression_v4", "NonMaxSuppressionV4"},
    {"non_max_suppression_v5", "NonMaxSuppressionV5"}, {"resize_bilinear", "ResizeBilinear"},
    {"resize_nearest_neighbor", "ResizeNearestNeighbor", kMoves}, {"rfft2d", "RFFT2D"},
    // State and control flow.
    {"assign_variable", "AssignVariableOp"}, {"read_variable", "ReadVariableOp"},
    {"var_handle", "VarHandleOp"}, {"hashtable", "HashTableV2"},
    {"hashtable_find", "LookupTableFindV2"}, {"hashtable_import", "LookupTableImportV2"},
    {"hashtable_size", "LookupTableSizeV2"}, {"if", "IfRegion", kStored},
    {"while", "WhileRegion", kStored}, {"yield", "Yield", kStored},
};
// clang-format on

// TensorFlow Lite lets a reduction name an axis twice, and TensorFlow does not.
mlir::Value DistinctAxes(Node& node, mlir::Value axes, int rank) {
  const Ints given = ConstantInts(axes).value_or(Ints());
  std::set<int64_t> distinct;
  for (const int64_t axis : given) distinct.insert(axis < 0 && axis >= -rank ? axis + rank : axis);
  if (distinct.size() == given.size()) return axes;
  return node.IntVector(Ints(distinct.begin(), distinct.end()), DTypeOf(axes));
}

Values OperandsOfTwin(Node& node, std::string_view tf_name) {
  constexpr std::string_view kReductions[] = {"All", "Any", "Max", "Mean", "Min", "Prod", "Sum"};
  Values operands = node.operands();
  if (llvm::is_contained(kReductions, tf_name) && operands.size() == 2) {
    operands[1] = DistinctAxes(node, node[1], RankOf(node[0]));
  }
  const Scalars* scalars = std::ranges::find(kScalars, tf_name, &Scalars::tf_name);
  if (scalars == std::end(kScalars)) return operands;
  for (int i = scalars->first; i <= scalars->last && i < node.num_operands(); ++i) {
    if (RankOf(node[i]) != 0) operands[i] = node.Build("Reshape", {node[i], node.IntVector({})});
  }
  return operands;
}

// Gives a twin the attributes that only it has, or spells otherwise.
void AdaptAttributes(Node& node, mlir::Operation* twin) {
  if (Is(twin, "LRN")) twin->setAttr("depth_radius", node.getI64IntegerAttr(node.Int("radius")));
  if (Is(twin, "SparseToDense")) twin->setAttr("validate_indices", node.getBoolAttr(false));
  if (OpName(twin).starts_with("NonMaxSuppression")) {
    twin->setAttr("pad_to_max_output_size", node.getBoolAttr(true));
  }
  if (Is(twin, "HashTableV2")) {
    twin->setAttr("shared_name", node.getStringAttr(Cat("_table_", node.Int("table_id"))));
  }
}

Value Constant(Node& node) {
  TENON_ASSIGN_OR_RETURN(const mlir::Value constant, quant::LowerStoredConstant(node));
  if (node.Flag(kIsVariable)) constant.getDefiningOp()->setAttr(kIsVariable, node.getUnitAttr());
  return constant;
}

Value Concatenation(Node& node) {
  TENON_RETURN_IF_ERROR(node.ExpectAllOperands());
  return node.Concat(node.operands(), node.Int("axis"));
}

Value Gather(Node& node) {
  return node.Build("GatherV2", {node[0], node[1], node.IntScalar(node.Int("axis"), DType::kInt64)},
                    {{"batch_dims", node.Int("batch_dims", 0)}});
}

Value EmbeddingLookup(Node& node) {
  return node.Build("GatherV2", {node[1], node[0], node.IntScalar(0)});
}

Value StridedSlice(Node& node) {
  Attributes masks;
  for (const char* name :
       {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"}) {
    masks.push_back({name, node.Int(name, 0)});
  }
  const mlir::Value end = node.Flag("offset") ? node.Build("AddV2", {node[1], node[2]}) : node[2];
  return node.Build("StridedSlice", {node[0], node[1], end, node[3]}, masks);
}

Value DynamicUpdateSlice(Node& node) {
  return node.Build("_HloDynamicUpdateSlice",
                    {node[0], node[1], node.Cast(node[2], DType::kInt64)});
}

Value Dilate(Node& node) {
  const mlir::Value steps = node.Cast(node[1], DType::kInt64);
  const mlir::Value none = node.Build("ZerosLike", steps);
  const mlir::Value holes = node.Build("Sub", {steps, node.IntScalar(1, DType::kInt64)});
  return node.Build("_HloPad", {node[0], node[2], none, none, holes});
}

mlir::Value Scale(Node& node, mlir::Value x, float factor) {
  return node.Build("Mul", {x, node.Number(factor, x)});
}

mlir::Value Shift(Node& node, mlir::Value x, float term) {
  return node.Build("AddV2", {x, node.Number(term, x)});
}

Value Softmax(Node& node) {
  return node.Build("Softmax", Scale(node, node[0], static_cast<float>(node.Float("beta"))));
}

Value Prelu(Node& node) {
  const mlir::Value negative = node.Build("Minimum", {node[0], node.Number(0, node[0])});
  return node.Build("AddV2", {node.Build("Relu", node[0]), node.Build("Mul", {negative, node[1]})});
}

Value HardSwish(Node& node) {
  const mlir::Value gate = node.Build("Relu6", Shift(node, node[0], 3));
  return node.Build("Mul", {node[0], Scale(node, gate, 1.0f / 6)});
}

Value Gelu(Node& node) {
  using std::numbers::sqrt2_v;
  const mlir::Value x = node[0];
  mlir::Value curve;
  if (node.Flag("approximate")) {
    const mlir::Value cube = node.Build("Pow", {x, node.Number(3, x)});
    const mlir::Value inner = node.Build("AddV2", {x, Scale(node, cube, 0.044715f)});
    curve =
        node.Build("Tanh", Scale(node, inner, sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>));
  } else {
    curve = node.Build("Erf", Scale(node, x, 1 / sqrt2_v<float>));
  }
  return node.Build("Mul", {Scale(node, x, 0.5f), Shift(node, curve, 1)});
}

Value L2Normalization(Node& node) {
  constexpr float kLeastNorm = 1e-6f;
  const mlir::Value squares =
      node.Build("Sum", {node.Build("Square", node[0]), node.IntScalar(-1)}, {{"keep_dims", true}});
  const mlir::Value norm =
      node.Build("Maximum", {node.Build("Sqrt", squares), node.Number(kLeastNorm, squares)});
  return node.Build("RealDiv", {node[0], norm});
}

struct Recipe {
  llvm::StringLiteral name;
  Value (*lower)(Node&);
  int required;  // Operands. Those after them, up to `most`, may be absent.
  int most = required;
  Kind kind = kComputes;
  bool activates_itself = false;
};

constexpr Recipe kRecipes[] = {
    {"average_pool_2d", AveragePool2D, 1, 1, kMoves},
    {"batch_matmul", BatchMatMul, 2, 2, kStored, true},
    {"concatenation", Concatenation, 1, INT_MAX, kMoves},
    {"conv_2d", Conv2D, 2, 3, kStored, true},
    {"conv_3d", Conv3D, 2, 3},
    {"conv_3d_transpose", Conv3DTranspose, 3, 4},
    {"depthwise_conv_2d", DepthwiseConv2D, 2, 3, kStored, true},
    {"dilate", Dilate, 3, 3, kMoves},
    {"dynamic_update_slice", DynamicUpdateSlice, 3, 3, kMoves},
    {"embedding_lookup", EmbeddingLookup, 2, 2, kMoves},
    {"fully_connected", FullyConnected, 2, 3, kStored, true},
    {"gather", Gather, 2, 2, kMoves},
    {"gelu", Gelu, 1},
    {"hard_swish", HardSwish, 1},
    {"l2_normalization", L2Normalization, 1},
    {"lstm", Lstm, 1, 24, kComputes, true},
    {"max_pool_2d", MaxPool2D, 1},
    {"prelu", Prelu, 2},
    {"pseudo_const", Constant, 0, 0, kStored},
    {"pseudo_qconst", Constant, 0, 0, kStored},
    {"relu_0_to_1", [](Node& node) -> Value { return Clip(node, node[0], 0, 1); }, 1},
    {"relu_n1_to_1", [](Node& node) -> Value { return Clip(node, node[0], -1, 1); }, 1},
    {"softmax", Softmax, 1},
    {"strided_slice", StridedSlice, 4, 4, kMoves},
    {"transpose_conv", TransposeConv, 3, 4},
    {"unidirectional_sequence_lstm", SequenceLstm, 1, 24, kComputes, true},
};

std::string ActivationName(Node& node) { return node.Text("fused_activation_function", "NONE"); }

// Checks the activation, and dequantizes the operands if the op is to work on floats.
absl::Status Prepare(Node& node, Kind kind) {
  const std::string name = ActivationName(node);
  if (name == "SIGN_BIT") return Unimplemented("with the activation SIGN_BIT");
  const Activation activation = ActivationOf(node);
  if (activation.name != name)
    return InvalidArgument("there is no fused activation \"", name, "\"");
  if (kind == kComputes ||
      (kind == kMoves && (!node.SharesOneQuantization() || !activation.is_none()))) {
    node.Express();
  }
  return absl::OkStatus();
}

Lowered LowerTwin(Node& node, const Twin& twin) {
  TENON_RETURN_IF_ERROR(node.ExpectAllOperands());
  if (node.op()->getNumRegions() > 0 && twin.kind != kStored) {
    return InvalidArgument("it cannot have a region");
  }
  TENON_RETURN_IF_ERROR(Prepare(node, twin.kind));
  mlir::Operation* op =
      node.Respell("tf." + twin.tf_name, OperandsOfTwin(node, twin.tf_name), node.ResultTypes());
  AdaptAttributes(node, op);
  if (node.num_results() != 1) return quant::ResultsOf(op);
  return quant::Single(ActivationOf(node).Apply(node, op->getResult(0)));
}

Value Follow(Node& node, const Recipe& recipe) {
  TENON_RETURN_IF_ERROR(node.Expect(recipe.required, recipe.most));
  TENON_RETURN_IF_ERROR(Prepare(node, recipe.kind));
  TENON_ASSIGN_OR_RETURN(const mlir::Value result, recipe.lower(node));
  return recipe.activates_itself ? result : ActivationOf(node).Apply(node, result);
}

// The function runs once, at load.
Lowered CallOnce(Node& node) {
  auto module = node.op()->getParentOfType<mlir::ModuleOp>();
  const std::string name = node.Text("session_init_function");
  const auto function = module.lookupSymbol<FuncOp>(name);
  if (!function) return InvalidArgument("there is no function @", name);
  std::vector<FuncOp> initializers = InitializersOf(module);
  if (!llvm::is_contained(initializers, function)) initializers.push_back(function);
  SetInitializers(module, initializers);
  return std::optional(Values());
}

}  // namespace

Activation ActivationOf(Node& node) {
  const Activation* found =
      std::ranges::find(kActivations, ActivationName(node), &Activation::name);
  return found == std::end(kActivations) ? kActivations[0] : *found;
}

mlir::Value Clip(Node& node, mlir::Value x, float min, float max) {
  return node.Build("ClipByValue", {x, node.Number(min, x), node.Number(max, x)});
}

mlir::Value Activation::Apply(Node& node, mlir::Value x) const {
  if (is_none()) return x;
  return op == "ClipByValue" ? Clip(node, x, min, max) : node.Build(op, x);
}

Lowered Lower(Node& node) {
  const llvm::StringRef name = node.op()->getName().stripDialect();
  if (const Twin* twin = std::ranges::find(kTwins, name, &Twin::name); twin != std::end(kTwins)) {
    return LowerTwin(node, *twin);
  }
  if (const Recipe* recipe = std::ranges::find(kRecipes, name, &Recipe::name);
      recipe != std::end(kRecipes)) {
    return quant::Single(Follow(node, *recipe));
  }
  if (name == "call_once") return CallOnce(node);
  if (name == "custom") return Custom(node);
  if (name == "custom_tf") return CustomTf(node);
  return quant::Stays();
}

void EraseAbsentValues(mlir::ModuleOp module) {
  module.walk([](mlir::Operation* op) {
    if (op->getName().getStringRef() == "tfl.no_value" && op->use_empty()) op->erase();
  });
}

}  // namespace tenon::compiler::tfl
