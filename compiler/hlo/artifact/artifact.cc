#include "compiler/hlo/artifact/artifact.h"

#include "compiler/hlo/artifact/screen.h"
#include "compiler/hlo/structure.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/functions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Support/VersionTuple.h"
#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Diagnostics.h"

namespace tenon::compiler::hlo {
namespace {

constexpr llvm::StringLiteral kMagic = "ML\xEFR";
// A later minor version may change ops. A later patch does not.
constexpr llvm::VersionTuple kNewestVersion(1, 17);

// Bytecode stores an op's own attributes without their names, in alphabetical order. These are the
// names, from stablehlo/dialect/VhloOps.td. Those of the other ops change no result.
struct Properties {
  std::string_view ops;
  std::string_view names;
};
constexpr Properties kProperties[] = {
    {"batch_norm_grad_v1 batch_norm_inference_v1 batch_norm_training_v1", "epsilon feature_index"},
    {"broadcast_in_dim_v1", "broadcast_dimensions"},
    {"broadcast_v1", "broadcast_sizes"},
    {"call_v1", "callee"},
    {"cholesky_v1", "lower"},
    {"compare_v1", "compare_type comparison_direction"},
    {"composite_v1 composite_v2", "composite_attributes decomposition name version"},
    {"concatenate_v1 get_dimension_size_v1 set_dimension_size_v1", "dimension"},
    {"constant_v1", "value"},
    {"convolution_v1 dynamic_conv_v1",
     "batch_group_count feature_group_count input_batch_dimension input_feature_dimension "
     "input_spatial_dimensions kernel_input_feature_dimension kernel_output_feature_dimension "
     "kernel_spatial_dimensions lhs_dilation output_batch_dimension output_feature_dimension "
     "output_spatial_dimensions padding precision_config rhs_dilation window_reversal "
     "window_strides"},
    {"custom_call_v1",
     "api_version backend_config call_target_name called_computations has_side_effect "
     "operand_layouts output_operand_aliases result_layouts"},
    {"dot_general_v1",
     "lhs_batching_dimensions lhs_contracting_dimensions precision_config rhs_batching_dimensions "
     "rhs_contracting_dimensions"},
    {"dot_general_v2",
     "accumulation_type allow_imprecise_accumulation lhs_batching_dimensions lhs_component_count "
     "lhs_contracting_dimensions lhs_precision_type num_primitive_operations precision_config "
     "rhs_batching_dimensions rhs_component_count rhs_contracting_dimensions rhs_precision_type"},
    {"dynamic_broadcast_in_dim_v1",
     "broadcast_dimensions known_expanding_dimensions known_nonexpanding_dimensions"},
    {"dynamic_conv_v2",
     "batch_group_count feature_group_count input_batch_dimension input_feature_dimension "
     "input_spatial_dimensions kernel_input_feature_dimension kernel_output_feature_dimension "
     "kernel_spatial_dimensions lhs_dilation output_batch_dimension output_feature_dimension "
     "output_spatial_dimensions precision_config rhs_dilation window_reversal window_strides"},
    {"dynamic_gather_v1",
     "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims start_index_map"},
    {"dynamic_gather_v2",
     "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims operand_batching_dims "
     "start_index_map start_indices_batching_dims"},
    {"dynamic_iota_v1 iota_v1", "iota_dimension"},
    {"dynamic_slice_v1", "slice_sizes"},
    {"einsum_v1 unary_einsum_v1", "einsum_config"},
    {"fft_v1", "fft_length fft_type"},
    {"func_v1", "arg_attrs function_type res_attrs sym_name sym_visibility"},
    {"gather_v1",
     "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims slice_sizes "
     "start_index_map"},
    {"gather_v2",
     "collapsed_slice_dims index_vector_dim indices_are_sorted offset_dims operand_batching_dims "
     "slice_sizes start_index_map start_indices_batching_dims"},
    {"get_tuple_element_v1", "index"},
    {"pad_v1", "edge_padding_high edge_padding_low interior_padding"},
    {"reduce_v1 reverse_v1", "dimensions"},
    {"reduce_precision_v1", "exponent_bits mantissa_bits"},
    {"reduce_window_v1",
     "base_dilations padding window_dilations window_dimensions window_strides"},
    {"rng_bit_generator_v1", "rng_algorithm"},
    {"rng_v1", "rng_distribution"},
    {"scatter_v1",
     "index_vector_dim indices_are_sorted inserted_window_dims scatter_dims_to_operand_dims "
     "unique_indices update_window_dims"},
    {"scatter_v2",
     "index_vector_dim indices_are_sorted input_batching_dims inserted_window_dims "
     "scatter_dims_to_operand_dims scatter_indices_batching_dims unique_indices "
     "update_window_dims"},
    {"select_and_scatter_v1", "padding window_dimensions window_strides"},
    {"slice_v1", "limit_indices start_indices strides"},
    {"sort_v1", "dimension is_stable"},
    {"torch_index_select_v1", "batch_dims dim"},
    {"transpose_v1", "permutation"},
    {"triangular_solve_v1", "left_side lower transpose_a unit_diagonal"},
};

// MLIR asks this for the ops above. Of any other op, it skips the properties.
struct PropertyReader : mlir::BytecodeOpInterface::FallbackModel<PropertyReader> {
  static mlir::LogicalResult readProperties(mlir::DialectBytecodeReader& reader,
                                            mlir::OperationState& state) {
    const Properties* row = llvm::find_if(kProperties, [&](const Properties& candidate) {
      return llvm::is_contained(llvm::split(candidate.ops, ' '), state.name.stripDialect());
    });
    for (const llvm::StringRef name : llvm::split(row->names, ' ')) {
      mlir::Attribute value;
      if (failed(reader.readAttribute(value))) return mlir::failure();
      state.attributes.set(name, value);
    }
    return mlir::success();
  }

  void writeProperties(mlir::Operation*, mlir::DialectBytecodeWriter&) const {}
};

void TeachProperties(mlir::MLIRContext* context) {
  context->getOrLoadDialect("vhlo");
  for (const Properties& row : kProperties) {
    for (const llvm::StringRef op : llvm::split(row.ops, ' ')) {
      mlir::OperationName name(("vhlo." + op).str(), context);
      if (!name.hasInterface<mlir::BytecodeOpInterface>()) name.attachInterface<PropertyReader>();
    }
  }
}

absl::Status CheckVersion(llvm::StringRef producer) {
  llvm::StringRef number = producer;
  llvm::VersionTuple version;
  if (!number.consume_front("StableHLO_v") || version.tryParse(number)) {
    return InvalidArgument("the module is MLIR bytecode, but not a StableHLO portable artifact");
  }
  if (llvm::VersionTuple(version.getMajor(), version.getMinor().value_or(0)) <= kNewestVersion) {
    return absl::OkStatus();
  }
  return Unimplemented("StableHLO ", number.str(), ", which is newer than ",
                       kNewestVersion.getAsString(), " (export it with an older JAX)");
}

// vhlo names functions by plain strings.
mlir::Attribute Symbols(mlir::Attribute attribute) {
  const auto symbol = [](mlir::Attribute name) {
    const auto text = llvm::dyn_cast<mlir::StringAttr>(name);
    return text ? mlir::FlatSymbolRefAttr::get(text) : name;
  };
  const auto list = llvm::dyn_cast<mlir::ArrayAttr>(attribute);
  if (!list) return symbol(attribute);
  return mlir::ArrayAttr::get(list.getContext(), llvm::to_vector(llvm::map_range(list, symbol)));
}

void DropVersion(mlir::Operation* op) {
  for (const char* name : {"callee", "called_computations", "decomposition"}) {
    if (const mlir::Attribute value = op->getAttr(name)) op->setAttr(name, Symbols(value));
  }
  const llvm::StringRef name = op->getName().stripDialect().rsplit("_v").first;
  if (const mlir::Attribute callee = op->removeAttr("callee")) op->setAttr("f", callee);
  Rename(op, name == "call" ? "tf.PartitionedCall" : "stablehlo." + name.str());
}

// Shardy's ops are on builtin types, so casts surround them. As read here, the types are the same.
absl::Status DropCast(mlir::Operation* op) {
  if (op->getNumRegions() > 0 || !llvm::equal(op->getOperandTypes(), op->getResultTypes())) {
    return InvalidArgument("a function holds a stray ", op->getName().getStringRef().str());
  }
  op->replaceAllUsesWith(op->getOperands());
  op->erase();
  return absl::OkStatus();
}

absl::Status AddFunction(mlir::Operation* op, mlir::ModuleOp module) {
  const auto name = op->getAttrOfType<mlir::StringAttr>("sym_name");
  if (op->getName().getStringRef() != "vhlo.func_v1" || !name || op->getNumRegions() != 1) {
    return InvalidArgument("the module holds a ", op->getName().getStringRef().str(),
                           " that is not a function");
  }
  TENON_RETURN_IF_ERROR(CheckOrder(op));
  absl::Status status;
  op->getRegion(0).walk([&](mlir::Operation* inner) {
    const llvm::StringRef dialect = inner->getName().getDialectNamespace();
    if (dialect == "vhlo") return DropVersion(inner);
    if (dialect == "builtin") status.Update(DropCast(inner));
  });
  TENON_RETURN_IF_ERROR(status);
  auto function =
      FuncOp::create(op->getLoc(), name, mlir::FunctionType::get(op->getContext(), {}, {}));
  function.getBody().takeBody(op->getRegion(0));
  UpdateType(function);
  module.push_back(function);
  return absl::OkStatus();
}

}  // namespace

bool IsArtifact(llvm::StringRef bytes) { return bytes.starts_with(kMagic); }

absl::StatusOr<mlir::OwningOpRef<mlir::ModuleOp>> ReadArtifact(llvm::StringRef bytes,
                                                               mlir::Location place) {
  mlir::MLIRContext* context = place.getContext();
  // The format's own version lies between the two, as a varint of one byte.
  const auto [producer, sections] = bytes.substr(kMagic.size() + 1).split('\0');
  TENON_RETURN_IF_ERROR(CheckVersion(producer));
  const auto format = static_cast<uint8_t>(bytes[kMagic.size()]);
  if (format % 2 == 0) return InvalidArgument("the module is damaged");
  TENON_RETURN_IF_ERROR(ScreenBytecode(sections, format / 2));
  TeachProperties(context);
  std::string complaint;
  const mlir::ScopedDiagnosticHandler handler(context, [&](const mlir::Diagnostic& diagnostic) {
    if (complaint.empty()) complaint = diagnostic.str();
  });
  mlir::Block top;
  if (failed(mlir::readBytecodeFile(llvm::MemoryBufferRef(bytes, "module"), &top,
                                    mlir::ParserConfig(context, /*verifyAfterParse=*/false)))) {
    return InvalidArgument("the module is damaged: ", complaint);
  }
  if (!llvm::hasSingleElement(top) || top.front().getNumRegions() != 1) {
    return InvalidArgument("the artifact does not hold one module");
  }
  top.walk([&](mlir::Operation* op) { op->setLoc(place); });
  mlir::OwningOpRef<mlir::ModuleOp> module = mlir::ModuleOp::create(place);
  for (mlir::Operation& op : top.front().getRegion(0).getOps()) {
    if (NameOf(&op) != "sdy.mesh") TENON_RETURN_IF_ERROR(AddFunction(&op, *module));
  }
  return module;
}

}  // namespace tenon::compiler::hlo
