// Parsing tf.SequenceExamples: a context, which reads as a tf.Example does, and lists of features.
#include <algorithm>
#include <vector>

#include "ops/engines/scratch.h"
#include "ops/features/example.h"
#include "ops/features/features_ops.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

constexpr int kNoResult = -1;

// One feature list of every example. Its steps, all together, are a column of features.
class FeatureList {
 public:
  FeatureList(ComputeContext& c, std::string_view key) : c_(c), key_(key) {}

  // `lists` has each example's FeatureList message, which is null if it is missing.
  absl::Status Read(const FeatureColumn& lists, DType dtype) {
    TENON_ASSIGN_OR_RETURN(splits_, splits_room_.Allocate(lists.examples + 1, c_.allocator()));
    int64_t total = splits_[0] = 0;
    for (int64_t i = 0; i < lists.examples; splits_[++i] = total) {
      WireMessage(lists[i]).ForEach<std::string_view>(1, [&](std::string_view) { ++total; });
      longest_ = std::max(longest_, total - splits_[i]);
    }
    TENON_ASSIGN_OR_RETURN(steps_, steps_room_.Allocate(total, c_.allocator()));
    for (int64_t i = 0; i < lists.examples; ++i) {
      std::string_view* out = steps_.data() + splits_[i];
      bool fits = kFeatureTypes.contains(dtype);
      WireMessage(lists[i]).ForEach<std::string_view>(1, [&](std::string_view step) {
        fits &=
            step.empty() || static_cast<uint8_t>(step[0]) == WireMessage::TagOf(ListField(dtype));
        *out++ = step;
      });
      if (!fits) return lists.Error(i, "has a step that is not a list of ", dtype);
    }
    return absl::OkStatus();
  }

  absl::Status SetRagged(int values, int outer_splits, int inner_splits) const {
    TENON_RETURN_IF_ERROR(SetIndexOutput(c_, outer_splits, splits_));
    return ListResults{c_, StepsFrom(0)}.SetRagged(values, inner_splits);
  }

  absl::Status SetDense(int values, int lengths, const Shape& step) const {
    Shape shape = c_.input(0).shape();
    if (lengths != kNoResult) {
      TENON_ASSIGN_OR_RETURN(Tensor* const counts, c_.AllocateOutput(lengths, shape));
      for (int64_t i = 0; i < examples(); ++i)
        counts->mutable_data<int64_t>()[i] = splits_[i + 1] - splits_[i];
    }
    shape.Append(longest_);
    shape.Append(step);
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c_.AllocateOutput(values, std::move(shape)));
    std::fill_n(result->mutable_data(), result->num_bytes(), std::byte{0});
    const FixedFeature feature{result->dtype(), step.num_elements(), false};
    for (int64_t i = 0; i < examples(); ++i) {
      const int64_t length = splits_[i + 1] - splits_[i];
      std::byte* out = result->mutable_data() + i * (result->num_bytes() / examples());
      const absl::Status status = feature.Decode(StepsFrom(splits_[i]), 0, length, nullptr, out);
      if (!status.ok()) return Annotate(status, "sequence ", i);
    }
    return absl::OkStatus();
  }

  absl::Status SetSparse(int indices, int values, int dense_shape) const {
    return VisitType<kFeatureTypes>(c_.output_type(values), [&]<typename T>() {
      return SetSparseAs<T>(indices, values, dense_shape);
    });
  }

 private:
  int64_t examples() const { return std::ssize(splits_) - 1; }
  FeatureColumn StepsFrom(int64_t first) const {
    return {key_, steps_.data() + first, 1, std::ssize(steps_) - first};
  }

  template <typename T>
  absl::Status SetSparseAs(int indices, int values, int dense_shape) const {
    const FeatureColumn steps = StepsFrom(0);
    int64_t total = 0;
    for (int64_t i = 0; i < steps.examples; ++i) {
      TENON_RETURN_IF_ERROR(steps.ForEachValue<T>(i, [&](T) { ++total; }));
    }
    const int rank = c_.input(0).rank() + 2;
    TENON_ASSIGN_OR_RETURN(Tensor* const places, c_.AllocateOutput(indices, {total, rank}));
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c_.AllocateOutput(values, {total}));
    int64_t* place = places->mutable_data<int64_t>();
    T* out = result->mutable_data<T>();
    int64_t sizes[] = {examples(), longest_, 0};
    for (int64_t example = 0; example < examples(); ++example) {
      for (int64_t i = splits_[example]; i < splits_[example + 1]; ++i) {
        int64_t at[] = {example, i - splits_[example], 0};
        TENON_RETURN_IF_ERROR(steps.ForEachValue<T>(i, [&](T value) {
          place = std::ranges::copy(std::span(at).last(rank), place).out;
          *out++ = value;
          sizes[2] = std::max(sizes[2], ++at[2]);
        }));
      }
    }
    return SetIndexOutput(c_, dense_shape, std::span(sizes).last(rank));
  }

  ComputeContext& c_;
  std::string_view key_;
  Scratch<int64_t> splits_room_;
  Scratch<std::string_view> steps_room_;
  std::span<int64_t> splits_;
  std::span<std::string_view> steps_;
  int64_t longest_ = 0;
};

// SequenceExample {2: FeatureLists {1: repeated entry {1: key, 2: FeatureList}}}.
void FindLists(std::string_view example, const TextMap<int>& columns, std::string_view* row) {
  std::fill_n(row, columns.size(), std::string_view());
  WireMessage(example).ForEach<std::string_view>(2, [&](std::string_view entries) {
    WireMessage(entries).ForEach<std::string_view>(1, [&](std::string_view entry) {
      std::string_view key;
      std::string_view list = "";  // NOLINT(readability-redundant-string-init): it is not null.
      WireMessage(entry).Next(1, key);
      const auto found = columns.find(key);
      if (found == columns.end()) return;
      WireMessage(entry).ForEach<std::string_view>(2, [&](std::string_view last) { list = last; });
      row[found->second] = list;
    });
  });
}

// The context and the lists each have keys for their sparse, dense and ragged features, and results
// in that order.
struct Section {
  int first_result = 0;
  int sparse = 0;
  int dense = 0;
  int ragged = 0;
  int per_dense = 1;

  int width() const { return sparse + dense + ragged; }
  int first_ragged() const { return first_result + 3 * sparse + per_dense * dense; }
  int end() const { return first_ragged() + (per_dense + 1) * ragged; }
  int ValuesOf(int column) const {
    if (column >= sparse + dense) return first_ragged() + column - sparse - dense;
    return first_result + column + (column < sparse ? sparse : 2 * sparse);
  }

  bool Fits(const OpTypes& types) const {
    for (int i = first_result, column = 0; i < end(); ++i) {
      const bool holds_values = column < width() && i == ValuesOf(column);
      column += holds_values ? 1 : 0;
      const TypeSet allowed = holds_values         ? kFeatureTypes
                              : i < first_ragged() ? TypeSet{DType::kInt64}
                                                   : kIndexTypes;
      if (!allowed.contains(types.output_type(i))) return false;
    }
    return true;
  }
};

// What to look for. The versions of the op differ in where they have it.
struct Request {
  std::vector<std::string_view> context_keys;
  std::vector<std::string_view> list_keys;
  std::vector<bool> may_be_missing;  // For each dense list.
};

enum class Version : uint8_t {
  kSingle,  // Each key is an operand, and there are no lengths among the results.
  kV1,      // The keys are attributes.
  kV2,      // Each kind of keys is an operand.
};

struct ParseSequenceExample {
  Version version = Version::kV2;
  std::vector<std::string> context_sparse_keys;
  std::vector<std::string> context_dense_keys;
  std::vector<std::string> list_sparse_keys;
  std::vector<std::string> list_dense_keys;
  std::vector<std::string> optional_lists;
  std::vector<DType> context_sparse_types;
  std::vector<PartialShape> context_dense_shapes;
  std::vector<DType> context_ragged_value_types;
  std::vector<DType> feature_list_sparse_types;
  std::vector<PartialShape> feature_list_dense_shapes;
  std::vector<DType> feature_list_ragged_value_types;
  Section context;
  Section lists;
  int first_default = 0;

  absl::Status Init(InitContext& c) {
    const auto count = [](const auto& list) { return static_cast<int>(list.size()); };
    context = {0, count(context_sparse_types), count(context_dense_shapes),
               count(context_ragged_value_types), 1};
    lists = {context.end(), count(feature_list_sparse_types), count(feature_list_dense_shapes),
             count(feature_list_ragged_value_types), version == Version::kSingle ? 1 : 2};
    first_default = version == Version::kV2   ? 9
                    : version == Version::kV1 ? 2
                                              : 2 + context.width() + lists.width();
    const int operands = first_default + context.dense + (version == Version::kSingle ? 1 : 0);
    const auto is_known = [](const PartialShape& shape) { return shape && shape->IsValid(); };
    bool fits = c.num_outputs() == lists.end() && c.num_inputs() == operands && context.Fits(c) &&
                lists.Fits(c) && std::ranges::all_of(context_dense_shapes, is_known) &&
                std::ranges::all_of(feature_list_dense_shapes, is_known);
    for (int i = 0; fits && i < context.dense; ++i) {
      fits = c.input_type(first_default + i) == c.output_type(context.ValuesOf(context.sparse + i));
    }
    for (int i = 0; fits && version == Version::kSingle && i < first_default; ++i)
      fits = c.input_type(i) == DType::kString;
    return fits ? absl::OkStatus() : InvalidArgument("its attributes do not fit its types");
  }

  absl::StatusOr<Request> ReadRequest(const ComputeContext& c) const {
    Request request;
    std::vector<std::string_view> optional(optional_lists.begin(), optional_lists.end());
    const auto append = [](std::vector<std::string_view>& keys, const auto& more) {
      keys.insert(keys.end(), more.begin(), more.end());
    };
    const auto texts = [&](int operand) { return c.input(operand).values<std::string_view>(); };
    if (version == Version::kV1) {
      append(request.context_keys, context_sparse_keys);
      append(request.context_keys, context_dense_keys);
      append(request.list_keys, list_sparse_keys);
      append(request.list_keys, list_dense_keys);
    } else {
      const bool is_single = version == Version::kSingle;
      if (is_single) append(optional, texts(1));
      const int first_list = 2 + (is_single ? context.width() : 3);
      for (int i = 2; i < first_list + (is_single ? lists.width() : 3); ++i) {
        append(i < first_list ? request.context_keys : request.list_keys, texts(i));
      }
    }
    if (std::ssize(request.context_keys) != context.width() ||
        std::ssize(request.list_keys) != lists.width()) {
      return InvalidArgument("it has ", request.context_keys.size(), " and ",
                             request.list_keys.size(), " keys, not ", context.width(), " and ",
                             lists.width());
    }
    if (version == Version::kV2) {
      const std::span<const bool> flags = c.input(first_default - 1).values<bool>();
      request.may_be_missing.assign(flags.begin(), flags.end());
      if (std::ssize(flags) == lists.dense) return request;
      return InvalidArgument("feature_list_dense_missing_assumed_empty needs ", lists.dense,
                             " entries");
    }
    for (int i = lists.sparse; i < lists.width(); ++i) {
      request.may_be_missing.push_back(std::ranges::count(optional, request.list_keys[i]) > 0);
    }
    return request;
  }

  absl::Status ParseContext(ComputeContext& c, std::span<const std::string_view> examples,
                            std::span<const std::string_view> keys) const {
    const int width = context.width();
    FeatureFinder finder;
    for (int i = 0; i < width; ++i) {
      TENON_RETURN_IF_ERROR(finder.Add(keys[i], c.output_type(context.ValuesOf(i))));
    }
    Scratch<std::string_view> room;
    TENON_ASSIGN_OR_RETURN(const auto found, room.Allocate(examples.size() * width, c.allocator()));
    TENON_RETURN_IF_ERROR(finder.Find(c, examples, found.data()));
    for (int i = 0; i < width; ++i) {
      const ListResults results{
          c, {keys[i], found.data() + i, width, std::ssize(examples)}, c.input(0).rank() > 0};
      const int values = context.ValuesOf(i);
      const int dense = i - context.sparse;
      TENON_RETURN_IF_ERROR(dense < 0 ? results.SetSparse(i, values, values + context.sparse)
                            : dense < context.dense
                                ? results.SetDense(values, *context_dense_shapes[dense],
                                                   c.input(first_default + dense))
                                : results.SetRagged(values, values + context.ragged));
    }
    return absl::OkStatus();
  }

  absl::Status SetList(ComputeContext& c, const FeatureColumn& found, int column,
                       const Request& request) const {
    const int values = lists.ValuesOf(column);
    const int dense = column - lists.sparse;
    FeatureList list(c, found.key);
    TENON_RETURN_IF_ERROR(list.Read(found, c.output_type(values)));
    if (dense < 0) return list.SetSparse(values - lists.sparse, values, values + lists.sparse);
    if (dense >= lists.dense) {
      return list.SetRagged(values, values + lists.ragged, values + 2 * lists.ragged);
    }
    for (int64_t i = 0; !request.may_be_missing[dense] && i < found.examples; ++i) {
      if (found[i].data() == nullptr) return found.Error(i, "is a required list, but is missing");
    }
    return list.SetDense(values, version == Version::kSingle ? kNoResult : values + lists.dense,
                         *feature_list_dense_shapes[dense]);
  }

  absl::Status ParseLists(ComputeContext& c, std::span<const std::string_view> examples,
                          const Request& request) const {
    const std::vector<std::string_view>& keys = request.list_keys;
    const int width = lists.width();
    TextMap<int> columns;
    for (int i = 0; i < width; ++i) {
      if (columns.try_emplace(keys[i], i).second) continue;
      return InvalidArgument("feature list \"", keys[i], "\" is asked for twice");
    }
    Scratch<std::string_view> room;
    TENON_ASSIGN_OR_RETURN(const auto found, room.Allocate(examples.size() * width, c.allocator()));
    for (size_t i = 0; i < examples.size(); ++i)
      FindLists(examples[i], columns, found.data() + i * width);
    for (int i = 0; i < width; ++i) {
      TENON_RETURN_IF_ERROR(
          SetList(c, {keys[i], found.data() + i, width, std::ssize(examples)}, i, request));
    }
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    const int rank = version == Version::kV2   ? std::min(c.input(0).rank(), 1)
                     : version == Version::kV1 ? 1
                                               : 0;
    TENON_RETURN_IF_ERROR(CheckRank("serialized", c.input(0).shape(), rank));
    TENON_ASSIGN_OR_RETURN(const Request request, ReadRequest(c));
    const std::span<const std::string_view> examples = c.input(0).values<std::string_view>();
    TENON_RETURN_IF_ERROR(ParseContext(c, examples, request.context_keys));
    try {
      return ParseLists(c, examples, request);
    } catch (const protozero::exception& exception) {
      return InvalidArgument("a tf.SequenceExample is malformed: ", exception.what());
    }
  }
};

}  // namespace

void RegisterParseSequenceExample(OpRegistry& ops) {
  using Op = ParseSequenceExample;
  const auto add = [&](std::string_view name, std::string_view signature, Version version) {
    return ops.Add(name, signature, Op{version})
        .Attr("context_sparse_types", &Op::context_sparse_types)
        .Attr("context_dense_shapes", &Op::context_dense_shapes)
        .Attr("feature_list_sparse_types", &Op::feature_list_sparse_types)
        .Attr("feature_list_dense_shapes", &Op::feature_list_dense_shapes);
  };
  const std::string context =
      " -> context_sparse_indices: int64...Ncontext_sparse, context_sparse_values: "
      "any(context_sparse_types)..., context_sparse_shapes: int64...Ncontext_sparse, "
      "context_dense_values: any(Tcontext_dense)..., ";
  const std::string lists =
      "feature_list_sparse_indices: int64...Nfeature_list_sparse, feature_list_sparse_values: "
      "any(feature_list_sparse_types)..., feature_list_sparse_shapes: "
      "int64...Nfeature_list_sparse, feature_list_dense_values: any(feature_list_dense_types)...";
  const std::string lengths = ", feature_list_dense_lengths: int64...Nfeature_list_dense";
  add("ParseSingleSequenceExample", "string, string, any..." + context + lists, Version::kSingle);
  add("ParseSequenceExample", "string, string, any..." + context + lists + lengths, Version::kV1)
      .Attr("context_sparse_keys", &Op::context_sparse_keys)
      .Attr("context_dense_keys", &Op::context_dense_keys)
      .Attr("feature_list_sparse_keys", &Op::list_sparse_keys)
      .Attr("feature_list_dense_keys", &Op::list_dense_keys)
      .Attr("feature_list_dense_missing_assumed_empty", &Op::optional_lists);
  add("ParseSequenceExampleV2",
      "string, string, string, string, string, string, string, string, bool, any..." + context +
          "context_ragged_values: any(context_ragged_value_types)..., context_ragged_row_splits: "
          "any(context_ragged_split_types)..., " +
          lists + lengths +
          ", feature_list_ragged_values: any(feature_list_ragged_value_types)..., "
          "feature_list_ragged_outer_splits: any(feature_list_ragged_split_types)..., "
          "feature_list_ragged_inner_splits: any(feature_list_ragged_split_types)...",
      Version::kV2)
      .Attr("context_ragged_value_types", &Op::context_ragged_value_types)
      .Attr("feature_list_ragged_value_types", &Op::feature_list_ragged_value_types);
}

}  // namespace tenon
