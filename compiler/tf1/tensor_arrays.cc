// An array is changed in place, and its flow only orders the changes. The ops are in such an order
// by now, so each takes the list that the one before it made, and the flows become constants.
#include "compiler/ir/attributes.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/regions.h"
#include "compiler/ir/signatures.h"
#include "compiler/tf1/tf1.h"

namespace tenon::compiler::tf1 {
namespace {

// The op's name without its version; empty unless it works on an array or a stack.
std::string_view KindOf(mlir::Operation* op) {
  std::string_view name = OpName(op);
  if (FamilyOf(name) != OpFamily::kArray) return "";
  if (name.ends_with("V2") || name.ends_with("V3")) name.remove_suffix(2);
  return name;
}

bool MakesArray(mlir::Operation* op) {
  return KindOf(op) == "TensorArray" || KindOf(op) == "Stack";
}

bool ChangesArray(mlir::Operation* op) {
  constexpr std::string_view kChanges[] = {"TensorArrayWrite",  "TensorArrayScatter",
                                           "TensorArrayUnpack", "TensorArraySplit",
                                           "StackPush",         "StackPop"};
  return llvm::is_contained(kChanges, KindOf(op));
}

bool IsControlFlow(mlir::Operation* op) {
  const auto is_whole = [](mlir::Region& region) {
    return IsOneBlockEndingWith(region, "tf.Yield");
  };
  return (IsAnyOf(op, {"IfRegion", "CaseRegion"}) ||
          (Is(op, "WhileRegion") && op->getNumRegions() == 2)) &&
         llvm::all_of(op->getRegions(), is_whole);
}

// The op that made the array which `op` works on; null if that is not plain to see.
mlir::Operation* ArrayOf(mlir::Operation* op) {
  mlir::Operation* maker = op->getNumOperands() == 0 ? nullptr : op->getOperand(0).getDefiningOp();
  return MakesArray(maker) && op->getOperand(0) == maker->getResult(0) ? maker : nullptr;
}

// An element_shape operand, as lists take it.
mlir::Value ShapeOperand(Builder& builder, const PartialShape& shape) {
  if (!shape) return builder.IntScalar(-1);
  return builder.IntVector(Ints(shape->begin(), shape->end()), DType::kInt64);
}

mlir::Value ElementShapeOf(mlir::Operation* op, Builder& builder) {
  return ShapeOperand(builder, DecodeShape(op->getAttr("element_shape")));
}

mlir::Value Flow(Builder& builder) { return builder.Scalar(0, DType::kFloat32); }

bool Grows(mlir::Operation* array) { return AttributeReader(array).Flag("dynamic_size"); }

class ArrayConverter {
 public:
  absl::Status Run(FuncOp function) {
    absl::Status status;
    function.walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation* op) {
      if (Is(op, "Identity") && op->getNumResults() == 1 && ArrayOf(op) != nullptr) {
        op->getResult(0).replaceAllUsesWith(op->getOperand(0));
        replaced_.push_back(op);
      }
      if (status.ok() && !KindOf(op).empty()) status = Survey(op);
    });
    if (!status.ok() || !has_arrays_ || !function.getBody().hasOneBlock()) return status;
    TENON_RETURN_IF_ERROR(ConvertBlock(function.front()));
    // An array that an unsupported op reads stays, and both are reported later.
    for (mlir::Operation* op : llvm::reverse(replaced_)) {
      if (op->use_empty() && !MakesArray(op)) op->erase();
    }
    for (mlir::Operation* array : arrays_) {
      if (array->use_empty()) array->erase();
    }
    return absl::OkStatus();
  }

 private:
  // Notes which branches and loops change which arrays from outside them.
  absl::Status Survey(mlir::Operation* op) {
    TENON_RETURN_IF_ERROR(CheckSignature(op, kAllTypes - TypeSet{DType::kResource}));
    has_arrays_ = true;
    mlir::Operation* array = MakesArray(op) ? nullptr : ArrayOf(op);
    if (array == nullptr || !ChangesArray(op)) return absl::OkStatus();
    for (mlir::Region* region = op->getParentRegion(); region != array->getParentRegion();
         region = region->getParentRegion()) {
      mlir::Operation* owner = region->getParentOp();
      if (!IsControlFlow(owner) || (Is(owner, "WhileRegion") && region->getRegionNumber() == 0)) {
        return At(op, Unimplemented("an array can change only in a branch or a loop's body"));
      }
      if (!changed_by_[owner].insert(array)) break;
    }
    return absl::OkStatus();
  }

  absl::Status ConvertBlock(mlir::Block& block) {
    for (mlir::Operation& op : llvm::make_early_inc_range(block)) {
      if (IsControlFlow(&op)) {
        TENON_RETURN_IF_ERROR(ConvertControlFlow(&op));
      } else if (MakesArray(&op)) {
        MakeList(&op);
      } else if (!KindOf(&op).empty() && lists_.contains(ArrayOf(&op))) {
        ConvertAccess(&op);
      }
    }
    return absl::OkStatus();
  }

  // The op carries, and gives back, the lists that it changes.
  absl::Status ConvertControlFlow(mlir::Operation* op) {
    const auto arrays = changed_by_.lookup(op).takeVector();
    const bool is_loop = Is(op, "WhileRegion");
    Values before;
    for (mlir::Operation* array : arrays) {
      before.push_back(lists_.lookup(array));
      if (!before.back()) return At(op, InvalidArgument("an array is made after it"));
    }
    for (mlir::Region& region : op->getRegions()) {
      for (const auto [array, list] : llvm::zip(arrays, before)) {
        lists_[array] = is_loop ? region.addArgument(list.getType(), list.getLoc()) : list;
      }
      TENON_RETURN_IF_ERROR(ConvertBlock(region.front()));
      if (is_loop && region.getRegionNumber() == 0) continue;
      mlir::Operation* yield = YieldOf(region);
      for (mlir::Operation* array : arrays) {
        yield->insertOperands(yield->getNumOperands(), lists_[array]);
      }
    }
    if (arrays.empty()) return absl::OkStatus();
    Values operands = op->getOperands();
    if (is_loop) operands.append(before);
    llvm::SmallVector<mlir::Type> types(op->getResultTypes());
    llvm::append_range(types, mlir::ValueRange(before).getTypes());
    mlir::Operation* wider =
        Builder(op).Recreate(op, op->getName().getStringRef(), operands, types);
    op->replaceAllUsesWith(wider->getResults().drop_back(arrays.size()));
    for (const auto [array, list] :
         llvm::zip(arrays, wider->getResults().take_back(arrays.size()))) {
      lists_[array] = list;
    }
    replaced_.push_back(op);
    return absl::OkStatus();
  }

  void MakeList(mlir::Operation* op) {
    Builder builder(op);
    const mlir::Value shape = ElementShapeOf(op, builder);
    const mlir::Value size = op->getNumOperands() > 0 ? op->getOperand(0) : builder.IntScalar(-1);
    lists_[op] =
        builder
            .Create(KindOf(op) == "Stack" ? "EmptyTensorList" : "TensorListReserve", {shape, size},
                    TensorTypeOf(op->getContext(), DType::kVariant, Shape{}))
            ->getResult(0);
    if (op->getNumResults() > 1) op->getResult(1).replaceAllUsesWith(Flow(builder));
    arrays_.push_back(op);
  }

  // The Range that makes `indices`, if it counts 0, 1, 2...; else null.
  static mlir::Operation* CountingRange(mlir::Value indices) {
    mlir::Operation* range = Producer(indices, "Range");
    const bool counts = range != nullptr && range->getNumOperands() == 3 &&
                        ConstantInt(range->getOperand(0)) == 0 &&
                        ConstantInt(range->getOperand(2)) == 1;
    return counts ? range : nullptr;
  }

  // Whether `indices` count through the whole list, as those of TensorArray.stack do.
  static bool AreAllIndices(mlir::Value indices, mlir::Operation* array, mlir::Value list) {
    mlir::Operation* range = CountingRange(indices);
    if (range == nullptr) return false;
    const mlir::Value count = range->getOperand(1);
    if (mlir::Operation* length = Producer(count, "TensorListLength")) {
      return llvm::equal(length->getOperands(), mlir::ValueRange(list));
    }
    if (Grows(array) || array->getNumOperands() == 0) return false;
    const mlir::Value size = array->getOperand(0);
    return count == size || (ConstantInt(size) && ConstantInt(size) == ConstantInt(count));
  }

  void ConvertAccess(mlir::Operation* op) {
    const std::string_view kind = KindOf(op);
    mlir::Operation* array = ArrayOf(op);
    mlir::Value& list = lists_[array];
    Builder builder(op);
    if (kind == "StackPop") {
      mlir::Operation* pop =
          builder.Create("TensorListPopBack", {list, ElementShapeOf(array, builder)},
                         {list.getType(), op->getResult(0).getType()});
      list = pop->getResult(0);
      op->getResult(0).replaceAllUsesWith(pop->getResult(1));
    } else if (ChangesArray(op)) {
      list = Write(op, list, builder)->getResult(0);
      op->getResult(0).replaceAllUsesWith(kind == "StackPush" ? op->getOperand(1) : Flow(builder));
    } else if (kind == "TensorArraySize" && !Grows(array) && array->getNumOperands() > 0) {
      op->getResult(0).replaceAllUsesWith(array->getOperand(0));
    } else if (!kind.ends_with("Close")) {
      op->replaceAllUsesWith(Read(op, list, builder));
    }
    replaced_.push_back(op);
  }

  // The op that gives the list after `op`.
  static mlir::Operation* Write(mlir::Operation* op, mlir::Value list, Builder& builder) {
    const std::string_view kind = KindOf(op);
    mlir::Operation* array = ArrayOf(op);
    const mlir::OperandRange in = op->getOperands();
    const mlir::Type type = list.getType();
    const auto unstack = [&](mlir::Value items) {
      return builder.Create("TensorListFromTensor", {items, ElementShapeOf(array, builder)}, type);
    };
    if (kind == "TensorArrayWrite") {
      return builder.Create(
          "TensorListSetItem", {list, in[1], in[2]}, type,
          builder.getNamedAttr("resize_if_index_out_of_bounds", builder.getBoolAttr(Grows(array))));
    }
    if (kind == "TensorArrayUnpack") return unstack(in[1]);
    if (kind == "TensorArraySplit") {
      return builder.Create("TensorListSplit", {in[1], ElementShapeOf(array, builder), in[2]},
                            type);
    }
    if (kind == "StackPush") return builder.Create("TensorListPushBack", {list, in[1]}, type);
    // Lists cannot scatter variants, but such a scatter is usually TensorArray.unstack.
    if (DTypeOf(in[2]) == DType::kVariant && CountingRange(in[1]) != nullptr &&
        Producer(list, "TensorListReserve") != nullptr) {
      return unstack(in[2]);
    }
    return builder.Create("TensorListScatterIntoExistingList", {list, in[2], in[1]}, type);
  }

  // The op that gives the results of `op`.
  static mlir::Operation* Read(mlir::Operation* op, mlir::Value list, Builder& builder) {
    const std::string_view kind = KindOf(op);
    const auto read = [&](std::string_view name, mlir::ValueRange operands) {
      return builder.Create(name, operands, op->getResultTypes());
    };
    if (kind == "TensorArraySize") return read("TensorListLength", list);
    if (kind == "TensorArrayConcat") {
      PartialShape shape = DecodeShape(op->getAttr("element_shape_except0"));
      if (shape) shape->Insert(0, kUnknownSize);
      return read("TensorListConcatV2",
                  {list, ShapeOperand(builder, shape), builder.IntVector({}, DType::kInt64)});
    }
    const mlir::Value indices = op->getOperand(1);
    if (kind == "TensorArrayRead") {
      return read("TensorListGetItem", {list, indices, ElementShapeOf(ArrayOf(op), builder)});
    }
    if (kind == "TensorArrayPack" || AreAllIndices(indices, ArrayOf(op), list)) {
      return read("TensorListStack", {list, ElementShapeOf(op, builder)});
    }
    return read("TensorListGather", {list, indices, ElementShapeOf(op, builder)});
  }

  bool has_arrays_ = false;
  llvm::DenseMap<mlir::Operation*, llvm::SmallSetVector<mlir::Operation*, 4>> changed_by_;
  llvm::DenseMap<mlir::Operation*, mlir::Value> lists_;  // What each array holds at this point.
  std::vector<mlir::Operation*> arrays_;
  std::vector<mlir::Operation*> replaced_;
};

}  // namespace

absl::Status ConvertTensorArrays(mlir::ModuleOp module) {
  for (const FuncOp function : module.getOps<FuncOp>()) {
    TENON_RETURN_IF_ERROR(ArrayConverter().Run(function));
  }
  return absl::OkStatus();
}

}  // namespace tenon::compiler::tf1
