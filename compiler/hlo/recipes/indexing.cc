// Gathers and scatters.
#include "compiler/hlo/recipes/computation.h"
#include "compiler/hlo/recipes/lowering.h"
#include "llvm/ADT/StringSwitch.h"

namespace tenon::compiler::hlo {
namespace {

// The kernels know the dimension numbers by a gather's names.
constexpr std::pair<const char*, const char*> kGatherAndScatterNames[] = {
    {"offset_dims", "update_window_dims"},
    {"collapsed_slice_dims", "inserted_window_dims"},
    {"start_index_map", "scatter_dims_to_operand_dims"},
    {"operand_batching_dims", "input_batching_dims"},
    {"start_indices_batching_dims", "scatter_indices_batching_dims"},
};

Attributes DimensionNumbers(Lowering& e, bool of_scatter) {
  Attributes numbers = {{"index_vector_dim", e.Number("index_vector_dim", 0)}};
  for (const auto& [gather, scatter] : kGatherAndScatterNames) {
    numbers.push_back({gather, e.List(of_scatter ? scatter : gather)});
  }
  return numbers;
}

Values Gather(Lowering& e) {
  return {e.Op("_HloGather", {e[0], e.Indices(e[1]), e.Parameter("slice_sizes")},
               DimensionNumbers(e, /*of_scatter=*/false))};
}

Values TorchIndexSelect(Lowering& e) {
  const auto counted = [&](const char* name, Value x) {
    const int64_t axis = e.Number(name, 0);
    return axis < 0 && RankOf(x) > 0 ? axis + RankOf(x) : axis;
  };
  const int64_t axis = counted("dim", e[0]);
  e.CheckAxes(RankOf(e[0]), {axis}, "dim");
  const Value last = e.Op("Sub", {e.Size(e[0], axis), e.Int(1)});
  const Value indices = e.Op("ClipByValue", {e.Indices(e[1]), e.Int(0), last});
  return {e.Op("GatherV2", {e[0], indices, e.Int(axis)},
               {{"batch_dims", counted("batch_dims", e[1])}})};
}

// The tf op that scatters with this computation, or else null.
const char* ScatterOpOf(mlir::Block& combine) {
  if (combine.getNumArguments() != 2) return nullptr;
  if (Formula(combine) == "1") return "TensorScatterUpdate";
  return llvm::StringSwitch<const char*>(CombinerOf(combine))
      .Case("AddV2", "TensorScatterAdd")
      .Case("Maximum", "TensorScatterMax")
      .Case("Minimum", "TensorScatterMin")
      .Default(nullptr);
}

Value ScatterInside(Emitter& e, const char* op, Value target, Value indices, Value updates) {
  return e.Op(op, {target, indices, updates}, {{"bad_indices_policy", std::string("IGNORE")}});
}

// Whether each update is all that lies behind the first axes, as in tf's scatters.
bool UpdatesWholeRows(Lowering& e) {
  const PartialShape target = ShapeOf(e[0]);
  const PartialShape updates = ShapeOf(e[2]);
  const Axes indexed = e.List("scatter_dims_to_operand_dims");
  const int depth = static_cast<int>(indexed.size());
  const int batch = RankOf(e[1]) - 1;
  return target && updates && depth > 0 && depth <= target->rank() && batch > 0 &&
         batch <= updates->rank() && e.Number("index_vector_dim", 0) == batch &&
         indexed == Sequence(0, depth) && e.List("inserted_window_dims") == indexed &&
         e.List("update_window_dims") == Sequence(batch, updates->rank()) &&
         MustBeEqual(target->Slice(depth), updates->Slice(batch)) && target->num_elements() != 0;
}

Values Scatter(Lowering& e) {
  const std::vector<DType> dtypes = DTypesOf(e.op()->getResultTypes());
  const size_t count = dtypes.size();
  if (count == 0 || e.operands().size() != 2 * count + 1) {
    return e.Fail("it needs indices, and an input and updates for each result");
  }
  std::vector<DType> both = dtypes;
  llvm::append_range(both, dtypes);
  if (!CheckComputation(e, e.body(), both, dtypes)) return {};
  const Value indices = e.Indices(e[count]);
  const Value sizes = e.Sizes(e[0]);
  const Value places = e.Op("_HloScatterPlaces", {sizes, indices, e.Sizes(e[count + 1])},
                            DimensionNumbers(e, /*of_scatter=*/true));
  if (const char* op = ScatterOpOf(e.body()); op != nullptr && UpdatesWholeRows(e)) {
    return {ScatterInside(e, op, e.Cast(e[0], dtypes[0]), indices, e.Cast(e[2], dtypes[0]))};
  }
  Values targets;
  Values updates;
  for (const auto [i, dtype] : llvm::enumerate(dtypes)) {
    targets.push_back(e.Flatten(e.Cast(e[i], dtype)));
    updates.push_back(e.Flatten(e.Cast(e[count + 1 + i], dtype)));
  }
  Values results = ScatterToPlaces(e, e.body(), targets, e.Flatten(places), updates);
  for (Value& result : results) result = e.Reshape(result, sizes);
  return results;
}

constexpr Recipe kRecipes[] = {
    {"dynamic_gather", Gather, 2, "slice_sizes"}, {"gather", Gather, 2},
    {"scatter", Scatter, kAny, "", 1, kAny},      {"tf.XlaGather", Gather, 2, "slice_sizes"},
    {"tf.XlaScatter", Scatter, 3, "", 1},         {"torch_index_select", TorchIndexSelect, 2},
};

}  // namespace

Values ScatterToPlaces(Emitter& e, mlir::Block& combine, const Values& targets, Value places,
                       const Values& updates) {
  if (ConstantInt(e.Count(targets[0])) == 0) return targets;
  if (const char* op = ScatterOpOf(combine)) {
    return {ScatterInside(e, op, targets[0], e.Op("ExpandDims", {places, e.Int(1)}), updates[0])};
  }
  // Updates may share a target, so they take turns.
  const Value one = e.Vector({1});
  return e.Repeat(e.Count(places), targets, [&](Value turn, const Values& so_far) {
    const Value place = e.Take(places, turn);
    const Value start = e.Reshape(place, one);
    Values arguments;
    for (const Value target : so_far) {
      arguments.push_back(e.Reshape(e.Op("_HloDynamicSlice", {target, start, one}), e.Vector({})));
    }
    for (const Value update : updates) arguments.push_back(e.Take(update, turn));
    const Value is_inside = e.Test("GreaterEqual", {place, e.Int(0)});
    Values next = Apply(e, combine, arguments);
    for (auto [value, old, target] : llvm::zip(next, arguments, so_far)) {
      value = e.Op("_HloDynamicUpdateSlice",
                   {target, e.Reshape(e.Select(is_inside, value, old), one), start});
    }
    return next;
  });
}

std::span<const Recipe> IndexingRecipes() { return kRecipes; }

}  // namespace tenon::compiler::hlo
