// Ops that write slices into a tensor by index.
#include "ops/array/scatter.h"

#include "ops/array/array_ops.h"
#include "ops/engines/strided_copy.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

struct TensorScatter {
  Update update;
  BadIndices policy = BadIndices::kRefuse;

  absl::Status Prepare(PrepareContext& c) const {
    c.SetOutput(0, c.shape(0));
    TENON_RETURN_IF_ERROR(CheckScatterNd(c.shape(0), c.shape(1), c.shape(2)));
    if (!c.NeedsKernel()) return absl::OkStatus();
    const ScatterNd scatter(c.input_type(0), c.shape(0), c.input_type(1), c.shape(1), update,
                            policy);
    c.SetScratch(scatter.finder.scratch_bytes());
    return UpdateOperand(c, [scatter](const RunContext& io) {
      auto rows = scatter.finder.Find(io.in(1), io.scratch<int64_t>());
      if (rows.ok()) scatter.Run(io, io.in(2), *rows, io.out(0));
      return std::move(rows).status();
    });
  }
};

// Strings are joined, by the op _ScatterStrings.
struct ScatterIntoZeros {
  BadIndices policy = BadIndices::kRefuse;

  absl::Status Prepare(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(CheckRank("shape", c.shape(2), 1));
    TENON_ASSIGN_OR_RETURN(const Shape shape, c.ReadShape(2));
    c.SetOutput(0, shape);
    TENON_RETURN_IF_ERROR(CheckScatterNd(shape, c.shape(0), c.shape(1)));
    if (!c.NeedsKernel()) return absl::OkStatus();
    const ScatterNd scatter(c.input_type(1), shape, c.input_type(0), c.shape(0), Update::kAdd,
                            policy);
    c.SetScratch(scatter.finder.scratch_bytes());
    return c.Run([=, count = shape.num_elements()](const RunContext& io) -> absl::Status {
      TENON_ASSIGN_OR_RETURN(const auto rows, scatter.finder.Find(io.in(0), io.scratch<int64_t>()));
      FillElements(io, scatter.dtype, kZeroElement, count, io.out(0));
      scatter.Run(io, io.in(1), rows, io.out(0));
      return absl::OkStatus();
    });
  }
};

// Updates whole rows, whose numbers wrap around.
struct Inplace {
  Update update;

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& table = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckHasAxes("x", table));
    TENON_RETURN_IF_ERROR(CheckRank("i", c.shape(1), 1));
    Shape expected = table;
    expected[0] = c.shape(1)[0];
    if (!MayBeEqual(c.shape(2), expected)) {
      return InvalidArgument("v has the shape ", c.shape(2), ", not ", expected);
    }
    c.SetOutput(0, table);
    if (!c.NeedsKernel()) return absl::OkStatus();
    const Scatter scatter{c.input_type(0), table.Product(1, table.rank()), false, update};
    c.SetScratch(expected[0] * sizeof(int64_t));
    return UpdateOperand(c, [scatter, count = expected[0], limit = table[0]](const RunContext& io) {
      const std::span rows(io.scratch<int64_t>(), count);
      for (int64_t i = 0; i < count; ++i) rows[i] = (io.in<int32_t>(1)[i] % limit + limit) % limit;
      scatter.Run(io, io.in(2), rows, io.out(0));
    });
  }
};

struct OneHot {
  static constexpr TypeSet kIndices = kIndexTypes | TypeSet{DType::kInt8, DType::kUint8};

  int64_t axis = -1;

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& indices = c.shape(0);
    if (axis < -1 || axis > indices.rank()) {
      return InvalidArgument("axis ", axis, " is outside [-1, ", indices.rank(), "]");
    }
    TENON_RETURN_IF_ERROR(CheckRank("depth", c.shape(1), 0));
    TENON_RETURN_IF_ERROR(CheckRank("on_value", c.shape(2), 0));
    TENON_RETURN_IF_ERROR(CheckRank("off_value", c.shape(3), 0));
    const int new_axis = axis == -1 ? indices.rank() : static_cast<int>(axis);
    Shape output = indices;
    output.Insert(new_axis, kUnknownSize);
    c.SetOutput(0, output);
    TENON_ASSIGN_OR_RETURN(const int64_t depth, c.ReadInt(1));
    if (depth < 0) return InvalidArgument("depth ", depth, " is negative");
    output[new_axis] = depth;
    c.SetOutput(0, output);
    if (!c.NeedsKernel()) return absl::OkStatus();

    const Scatter scatter{c.output_type(0), 1, /*one_update=*/true};
    const int64_t count = indices.num_elements();
    const int64_t inner = indices.Product(new_axis, indices.rank());
    c.SetScratch(count * sizeof(int64_t));
    return VisitType<kIndices>(c.input_type(0), [&]<typename Index>() {
      return c.Run([=](const RunContext& io) {
        const std::span places(io.scratch<int64_t>(), count);
        for (int64_t first = 0; first < count; first += inner) {
          for (int64_t i = 0; i < inner; ++i) {
            const int64_t hot = io.in<Index>(0)[first + i];
            places[first + i] = hot >= 0 && hot < depth ? first * depth + hot * inner + i : kNoRow;
          }
        }
        FillElements(io, scatter.dtype, io.in(3), count * depth, io.out(0));
        scatter.Run(io, io.in(2), places, io.out(0));
      });
    });
  }
};

}  // namespace

absl::Status CheckScatterNd(const Shape& table, const Shape& indices, const Shape& updates) {
  TENON_RETURN_IF_ERROR(CheckHasAxes("the target", table));
  TENON_RETURN_IF_ERROR(CheckHasAxes("indices", indices));
  const int64_t depth = indices.rank() == 1 ? 1 : indices.back();
  if (!IsKnown(depth)) return absl::OkStatus();
  if (depth == 0 || depth > table.rank()) {
    return InvalidArgument("indices ", indices, " must have 1 to ", table.rank(), " coordinates");
  }
  Shape expected = indices.Slice(0, std::max(indices.rank() - 1, 1));
  expected.Append(table.Slice(static_cast<int>(depth)));
  if (!MayBeEqual(updates, expected)) {
    return InvalidArgument("updates has the shape ", updates, ", not ", expected);
  }
  if (table.num_elements() == 0 && indices.num_elements() > 0) {
    return InvalidArgument("cannot scatter into the empty shape ", table);
  }
  return absl::OkStatus();
}

ScatterNd::ScatterNd(DType element_type, const Shape& table, DType index_type, const Shape& indices,
                     Update how, BadIndices policy)
    : Scatter{element_type, table.Product(Depth(indices), table.rank()), false, how},
      finder(index_type, indices.num_elements() / Depth(indices), table.Slice(0, Depth(indices)),
             policy) {}

void RegisterScatterOps(OpRegistry& ops) {
  ops.Add("ScatterNd", "Tindices, T, const Tindices -> T", ScatterIntoZeros{})
      .Where("T", TypesOf(Update::kAdd))
      .Where("Tindices", kGatherIndexTypes)
      .Attr("bad_indices_policy", &ScatterIntoZeros::policy, kBadIndicesPolicies);
  for (const auto& [name, update] : {std::pair("TensorScatterUpdate", Update::kReplace),
                                     {"TensorScatterAdd", Update::kAdd},
                                     {"TensorScatterSub", Update::kSub},
                                     {"TensorScatterMin", Update::kMin},
                                     {"TensorScatterMax", Update::kMax},
                                     {"ScatterNdNonAliasingAdd", Update::kAdd}}) {
    ops.Add(name, "T, Tindices, T -> T", TensorScatter{update})
        .Where("T", TypesOf(update))
        .Where("Tindices", kGatherIndexTypes)
        .Attr("bad_indices_policy", &TensorScatter::policy, kBadIndicesPolicies);
  }
  for (const auto& [name, update] : {std::pair("InplaceUpdate", Update::kReplace),
                                     {"InplaceAdd", Update::kAdd},
                                     {"InplaceSub", Update::kSub}}) {
    ops.Add(name, "T, int32, T -> T", Inplace{update}).Where("T", TypesOf(update));
  }
  ops.Add("OneHot", "TI, const int32, T, T -> T", OneHot{})
      .Where("TI", OneHot::kIndices)
      .Attr("axis", &OneHot::axis);
}

}  // namespace tenon
