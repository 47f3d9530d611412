#include "compiler/dialects/tf_executor.h"
#include "compiler/import/import.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/regions.h"
#include "compiler/ir/types.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SetVector.h"

namespace tenon::compiler {
namespace {

struct Synonym {
  llvm::StringLiteral spelling;
  llvm::StringLiteral plain;
};
constexpr Synonym kSynonyms[] = {
    {"arith.constant", "tf.Const"},
    {"tf.HostConst", "tf.Const"},
    {"func.call", "tf.PartitionedCall"},
    {"tf.LegacyCall", "tf.PartitionedCall"},
    {"tf.StatefulPartitionedCall", "tf.PartitionedCall"},
    {"tf.StatelessCase", "tf.Case"},
    {"tf.StatelessIf", "tf.If"},
    {"tf.StatelessWhile", "tf.While"},
};

// These ops are planned, but with one type of operand they need a dynamic op.
struct Overload {
  llvm::StringLiteral spelling;
  unsigned operand;
  DType dtype;
  llvm::StringLiteral plain;
};
constexpr Overload kOverloads[] = {
    {"tf.Add", 0, DType::kString, "tf._AddStrings"},
    {"tf.AddN", 0, DType::kVariant, "tf._AddLists"},
    {"tf.AddV2", 0, DType::kString, "tf._AddStrings"},
    {"tf.Rank", 0, DType::kVariant, "tf._VariantRank"},
    {"tf.ScatterNd", 1, DType::kString, "tf._ScatterStrings"},
    {"tf.Shape", 0, DType::kVariant, "tf._VariantShape"},
    {"tf.Size", 0, DType::kVariant, "tf._VariantSize"},
    {"tf.ZerosLike", 0, DType::kVariant, "tf._ZerosLikeList"},
};

void Respell(mlir::Operation* op, llvm::StringRef name) {
  op = Rename(op, name);
  if (const mlir::Attribute callee = op->removeAttr("callee")) op->setAttr("f", callee);
}

// Moves the ops inside `container` to its place, and gives its users what it would have yielded.
void Dissolve(mlir::Operation* container) {
  const Values values = HoistBody(container->getRegion(0).front(), container);
  for (auto [result, value] : llvm::zip(container->getResults(), values)) {
    result.replaceAllUsesWith(value);
  }
  container->dropAllUses();
  container->erase();
}

// Drops the nodes that the fetch does not reach.
void Prune(mlir::Block& nodes) {
  llvm::SetVector<mlir::Operation*> reached;
  reached.insert(&nodes.back());
  for (size_t i = 0; i < reached.size(); ++i) {
    if (auto source = llvm::dyn_cast<tf_executor::SourceOp>(reached[i])) {
      reached.insert_range(source.getToken().getUsers());
    }
    for (mlir::Value input : InputsOf(reached[i])) {
      mlir::Operation* producer = input.getDefiningOp();
      if (producer != nullptr && producer->getBlock() == &nodes) reached.insert(producer);
    }
  }
  for (mlir::Operation& node : llvm::make_early_inc_range(nodes)) {
    if (reached.contains(&node)) continue;
    node.dropAllUses();
    node.erase();
  }
}

bool HasControlFlow(tf_executor::GraphOp graph) {
  const auto find = [](mlir::Operation* op) {
    return llvm::isa<tf_executor::SwitchOp, tf_executor::SwitchNOp, tf_executor::MergeOp,
                     tf_executor::EnterOp, tf_executor::ExitOp, tf_executor::LoopCondOp,
                     tf_executor::SourceOp>(op)
               ? mlir::WalkResult::interrupt()
               : mlir::WalkResult::advance();
  };
  return graph.walk(find).wasInterrupted();
}

// Nodes come after their inputs and control inputs, so their order already honors both.
void FlattenGraph(tf_executor::GraphOp graph) {
  mlir::Block& nodes = *graph.getBody();
  Prune(nodes);
  if (HasControlFlow(graph)) return;  // That can fail, so it waits until the graph is needed.
  nodes.walk([](mlir::Operation* op) {
    llvm::BitVector controls;
    for (mlir::Type type : op->getOperandTypes()) {
      controls.push_back(llvm::isa<tf_executor::ControlType>(type));
    }
    if (controls.any()) op->eraseOperands(controls);
  });
  for (mlir::Operation& node : llvm::make_early_inc_range(nodes)) {
    if (llvm::isa<tf_executor::IslandOp>(node)) {
      Dissolve(&node);
    } else if (llvm::isa<tf_executor::ControlTriggerOp>(node)) {
      node.erase();
    }
  }
  Dissolve(graph);
}

// There is one device, so placing ops on it means nothing.
bool IsDeviceRegion(mlir::Operation* op) {
  const llvm::StringRef name = op->getName().getStringRef();
  return (name == "tf_device.launch" || name == "tf_device.cluster") && op->getNumRegions() == 1 &&
         IsOneBlockEndingWith(op->getRegion(0), "tf_device.return") &&
         op->getRegion(0).getNumArguments() == 0 &&
         YieldOf(op->getRegion(0))->getNumOperands() == op->getNumResults();
}

// A loop's condition may also yield its own arguments, which says nothing.
void DropForwardedArguments(mlir::Region& condition) {
  if (!IsOneBlockEndingWith(condition, "tf.Yield")) return;
  mlir::Operation* yield = YieldOf(condition);
  if (yield->getNumOperands() > 1 &&
      llvm::equal(yield->getOperands().drop_front(), condition.getArguments())) {
    yield->eraseOperands(1, condition.getNumArguments());
  }
}

void NormalizeOp(mlir::Operation* op) {
  if (const auto graph = llvm::dyn_cast<tf_executor::GraphOp>(op)) return FlattenGraph(graph);
  if (IsDeviceRegion(op)) return Dissolve(op);
  if (Is(op, "NoOp") && op->use_empty()) return op->erase();
  if (Is(op, "WhileRegion") && op->getNumRegions() > 0) DropForwardedArguments(op->getRegion(0));
  if (const mlir::Attribute sizes = op->removeDiscardableAttr("operand_segment_sizes")) {
    op->setAttr("operandSegmentSizes", sizes);
  }
  if (op->getDiscardableAttr("_enable_adaptive_scheduler") ==
      mlir::BoolAttr::get(op->getContext(), true)) {
    op->setAttr("num_batch_threads", mlir::Builder(op).getI64IntegerAttr(0));
  }
  // A cast of a handle changes only what its type says that it holds.
  if (Is(op, "Cast") && op->getNumOperands() == 1 &&
      kHandleTypes.contains(DTypeOf(op->getOperand(0)))) {
    return Respell(op, "tf.Identity");
  }
  for (const auto& [spelling, operand, dtype, plain] : kOverloads) {
    if (op->getName().getStringRef() == spelling && operand < op->getNumOperands() &&
        DTypeOf(op->getOperand(operand)) == dtype) {
      return Respell(op, plain);
    }
  }
  for (const auto& [spelling, plain] : kSynonyms) {
    if (op->getName().getStringRef() == spelling) return Respell(op, plain);
  }
}

}  // namespace

void MergeProperties(mlir::ModuleOp module) {
  module.walk([](mlir::Operation* op) {
    if (op->isRegistered()) return;
    const auto properties =
        llvm::dyn_cast_if_present<mlir::DictionaryAttr>(op->getPropertiesAsAttribute());
    (void)op->setPropertiesFromAttribute(nullptr, nullptr);
    if (!properties) return;
    mlir::NamedAttrList merged(op->getRawDictionaryAttrs());
    for (mlir::NamedAttribute property : properties) {
      merged.set(property.getName(), property.getValue());
    }
    op->setDiscardableAttrs(merged.getDictionary(op->getContext()));
  });
}

void Normalize(mlir::ModuleOp module) {
  MergeProperties(module);
  module.walk(NormalizeOp);
}

}  // namespace tenon::compiler
