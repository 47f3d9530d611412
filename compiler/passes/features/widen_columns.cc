// Where many narrow tensors get the same transform and are then joined, joins them first and
// transforms once: Concat(f(a, 1), f(b, 2)) becomes f(Concat(a, b), [1, 2]).
#include <map>
#include <tuple>

#include "compiler/ir/columns.h"
#include "compiler/ir/rewriter.h"
#include "compiler/passes/passes.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "ops/simd/float_function.h"

namespace tenon::compiler {
namespace {

// A wider tensor fills vectors as it is, so moving it would cost more than its op's call.
constexpr int64_t kMaxWidth = 16;
constexpr size_t kMinSiblings = 3;
constexpr int kMaxDepth = 64;  // Bounds the recursion.

bool ActsOnEachColumnAlone(mlir::Operation* op) {
  const simd::FloatFunction function = simd::FunctionNamed(OpName(op));
  if (function != simd::FloatFunction::kNone) {
    return simd::InfoOf(function).reach == simd::Reach::kElement &&
           simd::InfoOf(function).arity <= 2;
  }
  return IsAnyOf(op,
                 {"Add", "Div", "FloorDiv", "FloorMod", "Pow", "Cast", "SelectV2", "IsNan", "Less",
                  "LessEqual", "Greater", "GreaterEqual", "LogicalAnd", "LogicalOr", "LogicalNot"});
}

// Rewrites one ConcatV2 or Pack along the last axis. A Pack's parts are columns without that axis.
class Widener {
 public:
  Widener(mlir::Operation* join, Rewriter& rewriter)
      : join_(join), rewriter_(rewriter), is_pack_(Is(join, "Pack")) {}

  // Null if there is nothing to gain.
  mlir::Value Run() {
    const Values parts = join_->getOperands().drop_back(is_pack_ ? 0 : 1);
    if (parts.size() < kMinSiblings) return nullptr;
    FindPrivateOps(parts);
    const auto is_transformed = [&](mlir::Value part) {
      return private_.contains(part.getDefiningOp());
    };
    const auto is_narrow = [&](mlir::Value part) {
      return is_transformed(part) || IsColumnRange(part);
    };
    const Values narrow = llvm::filter_to_vector(parts, is_narrow);
    if (llvm::none_of(GroupSiblings(narrow), [&](const auto& group) {
          return group.size() >= kMinSiblings && is_transformed(narrow[group[0]]);
        })) {
      return nullptr;
    }
    const mlir::Value wide = Widen(narrow, 0);
    Values pieces;
    int64_t column = 0;
    for (const auto* part = parts.begin(); part != parts.end();) {
      Ints columns;
      for (; part != parts.end() && is_narrow(*part); ++part) {
        for (int64_t i = 0; i < WidthOf(*part); ++i) columns.push_back(column++);
      }
      pieces.push_back(columns.empty() ? Join({*part++}) : Take(wide, columns));
    }
    return Concat(pieces);
  }

 private:
  int64_t WidthOf(mlir::Value part) const { return is_pack_ ? 1 : ShapeOf(part)->back(); }

  bool IsNarrow(mlir::Value value) const {
    return RankOf(value) == RankOf(join_->getResult(0)) - (is_pack_ ? 1 : 0) &&
           WidthOf(value) >= 1 && WidthOf(value) <= kMaxWidth;
  }

  bool IsColumnRange(mlir::Value value) const {
    const std::optional<ColumnRange> range = ColumnRangeOf(value);
    return range && range->is_squeezed == is_pack_ && IsNarrow(value);
  }

  // A constant that is the same for every row of `result`.
  bool IsRowConstant(mlir::Value operand, mlir::Value result) const {
    if (!IsConstant(operand) || RankOf(operand) > RankOf(result)) return false;
    const Shape shape = *ShapeOf(operand);
    return shape.num_elements() == 1 || (!is_pack_ && shape.num_elements() == shape.back());
  }

  bool CanWiden(mlir::Operation* op) const {
    if (op == nullptr || op->getBlock() != join_->getBlock() || !ActsOnEachColumnAlone(op) ||
        !IsNarrow(op->getResult(0)))
      return false;
    const mlir::Value result = op->getResult(0);
    const auto is_constant = [&](mlir::Value operand) { return IsRowConstant(operand, result); };
    return !llvm::all_of(op->getOperands(), is_constant) &&
           llvm::all_of(op->getOperands(), [&](mlir::Value operand) {
             return is_constant(operand) || HaveSameShape(operand, result);
           });
  }

  // Those that can be widened and that only the join needs, so that no work is done twice.
  void FindPrivateOps(const Values& parts) {
    for (Values waiting = parts; !waiting.empty();) {
      mlir::Operation* op = waiting.pop_back_val().getDefiningOp();
      if (private_.contains(op) || !CanWiden(op) ||
          !llvm::all_of(op->getUsers(), [&](mlir::Operation* user) {
            return user == join_ || private_.contains(user);
          })) {
        continue;
      }
      private_.insert(op);
      llvm::append_range(waiting, op->getOperands());
    }
  }

  // The places in `parts` of like ops, of columns of one source, and of all the rest.
  llvm::SmallVector<llvm::SmallVector<size_t>> GroupSiblings(const Values& parts) const {
    using Key = std::tuple<const void*, mlir::Attribute, mlir::Type, unsigned>;
    llvm::MapVector<Key, llvm::SmallVector<size_t>> groups;
    for (const auto [place, part] : llvm::enumerate(parts)) {
      Key key = {nullptr, {}, {}, 0};
      if (mlir::Operation* op = part.getDefiningOp(); private_.contains(op)) {
        unsigned constants = 0;
        for (const mlir::Value operand : op->getOperands())
          constants = 2 * constants + IsRowConstant(operand, part);
        key = {DefOf(op), op->getAttrDictionary(),
               ElementTypeOf(op->getContext(), DTypeOf(op->getOperand(0))), constants};
      } else if (IsColumnRange(part)) {
        std::get<0>(key) = ColumnRangeOf(part)->source.getAsOpaquePointer();
      }
      groups[key].push_back(place);
    }
    return llvm::to_vector(llvm::make_second_range(groups));
  }

  // A value equal to `parts` side by side.
  mlir::Value Widen(const Values& parts, int depth) {
    if (parts.size() < 2 || depth > kMaxDepth) return Join(parts);
    std::vector<const void*> key;
    for (const mlir::Value part : parts) key.push_back(part.getAsOpaquePointer());
    mlir::Value& wide = widened_[key];
    if (wide) return wide;
    const auto groups = GroupSiblings(parts);
    if (groups.size() > 1) return wide = WidenGroups(parts, groups, depth);
    if (private_.contains(parts[0].getDefiningOp())) return wide = WidenOps(parts, depth);
    if (!IsColumnRange(parts[0])) return wide = Join(parts);
    Ints columns;
    for (const mlir::Value part : parts) {
      const ColumnRange range = *ColumnRangeOf(part);
      for (int64_t i = 0; i < range.count; ++i) columns.push_back(range.first + i);
    }
    return wide = Take(ColumnRangeOf(parts[0])->source, columns);
  }

  // Widens each group apart, and then puts their columns in order.
  mlir::Value WidenGroups(const Values& parts, llvm::ArrayRef<llvm::SmallVector<size_t>> groups,
                          int depth) {
    Values pieces;
    Ints starts(parts.size());
    int64_t column = 0;
    for (const auto& group : groups) {
      Values siblings;
      for (const size_t place : group) {
        siblings.push_back(parts[place]);
        starts[place] = std::exchange(column, column + WidthOf(parts[place]));
      }
      pieces.push_back(Widen(siblings, depth + 1));
    }
    Ints columns;
    for (const auto [part, start] : llvm::zip_equal(parts, starts)) {
      for (int64_t i = 0; i < WidthOf(part); ++i) columns.push_back(start + i);
    }
    return Take(Concat(pieces), columns);
  }

  mlir::Value WidenOps(const Values& parts, int depth) {
    mlir::Operation* first = parts[0].getDefiningOp();
    Values operands;
    for (unsigned i = 0; i < first->getNumOperands(); ++i) {
      const Values siblings = llvm::map_to_vector(
          parts, [i](mlir::Value part) { return part.getDefiningOp()->getOperand(i); });
      operands.push_back(IsRowConstant(siblings[0], parts[0]) ? WidenConstants(siblings, parts)
                                                              : Widen(siblings, depth + 1));
    }
    return rewriter_.Rebuild(first, operands)->getResult(0);
  }

  // A vector with an entry for each column of `parts`, or a scalar if one serves them all.
  mlir::Value WidenConstants(const Values& constants, const Values& parts) {
    if (llvm::all_equal(constants) && RankOf(constants[0]) == 0) return constants[0];
    const DType dtype = DTypeOf(constants[0]);
    std::vector<std::byte> bytes;
    for (const auto [constant, part] : llvm::zip_equal(constants, parts)) {
      const Tensor tensor = *ConstantOf(constant);
      for (int64_t left = WidthOf(part); left > 0; left -= tensor.num_elements()) {
        bytes.insert(bytes.end(), tensor.data(), tensor.data() + tensor.num_bytes());
      }
    }
    const Shape shape = {static_cast<int64_t>(bytes.size() / SizeOf(dtype))};
    return rewriter_.Constant(Tensor::Borrow(dtype, shape, bytes.data()).Clone().value());
  }

  mlir::Value Take(mlir::Value source, const Ints& columns) {
    const int rank = RankOf(source);
    if (std::ranges::adjacent_find(columns, [](int64_t a, int64_t b) { return b != a + 1; }) !=
        columns.end()) {
      return rewriter_.Build("GatherV2",
                             {source, rewriter_.IntVector(columns), rewriter_.IntScalar(rank - 1)});
    }
    if (std::ssize(columns) == ShapeOf(source)->back()) return source;
    Ints begin(rank, 0);
    Ints size(rank, -1);
    begin.back() = columns[0];
    size.back() = std::ssize(columns);
    return rewriter_.Build("Slice",
                           {source, rewriter_.IntVector(begin), rewriter_.IntVector(size)});
  }

  mlir::Value Concat(Values pieces) {
    if (pieces.size() == 1) return pieces[0];
    pieces.push_back(rewriter_.IntScalar(-1));
    return rewriter_.Build("ConcatV2", pieces);
  }

  mlir::Value Join(const Values& parts) {
    return is_pack_ ? rewriter_.Build("Pack", parts, {{"axis", int64_t{-1}}}) : Concat(parts);
  }

  mlir::Operation* join_;
  Rewriter& rewriter_;
  bool is_pack_;
  llvm::DenseSet<mlir::Operation*> private_;
  std::map<std::vector<const void*>, mlir::Value> widened_;
};

bool WidenBeforeJoin(mlir::Operation* op, Rewriter& rewriter) {
  if (Is(op, "Pack")) {
    // Scalars are mostly sizes, which the compiler must be able to follow.
    const int last = RankOf(op->getResult(0)) - 1;
    if (last < 1 || (Attr<int64_t>(op, "axis") != -1 && Attr<int64_t>(op, "axis") != last))
      return false;
  } else if (!JoinsColumns(op) || RankOf(op->getResult(0)) < 2) {
    return false;
  }
  const mlir::Value wide = Widener(op, rewriter).Run();
  return wide && rewriter.Replace(op, wide);
}

}  // namespace

absl::Status WidenColumns(mlir::ModuleOp module) {
  ApplyRules(module, {WidenBeforeJoin});
  return absl::OkStatus();
}

}  // namespace tenon::compiler
