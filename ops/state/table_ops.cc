// The ops on lookup tables, immutable or not.
#include <string>

#include "ops/engines/block_copy.h"
#include "ops/engines/gather.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/state/hash_table.h"
#include "ops/state/mutable_table.h"
#include "ops/state/resource_key.h"
#include "ops/state/state_ops.h"

namespace tenon {
namespace {

struct TableHandle {
  bool is_mutable;
  bool is_anonymous;  // Each run makes a table, which lives as long as its handles do.
  std::string container;
  std::string shared_name;
  DType key_dtype = DType::kInvalid;
  DType value_dtype = DType::kInvalid;
  PartialShape value_shape = Shape{};
  ResourceSlot slot;

  absl::Status Init(InitContext& c) {
    if (!kKeyTypes.contains(key_dtype) || !kDataTypes.contains(value_dtype)) {
      return InvalidArgument("a table cannot map ", key_dtype, " to ", value_dtype);
    }
    if (!value_shape || !value_shape->IsValid()) {
      return InvalidArgument("a table's values cannot have the shape ", value_shape);
    }
    if (is_anonymous) return absl::OkStatus();
    slot = c.DeclareResource(ResourceKey("table", container, shared_name), [&] { return Make(); });
    return absl::OkStatus();
  }
  absl::Status InferShapes(PrepareContext& c) const { return ResultsAreScalars(c); }
  absl::Status Compute(ComputeContext& c) const {
    Tensor handle = is_anonymous ? Tensor::Handle(DType::kResource, Make()) : c.resource(slot);
    if (auto* table = c.num_inputs() > 0 ? handle.object<MutableTable>() : nullptr) {
      TENON_RETURN_IF_ERROR(table->ReserveKeys(c));
    }
    c.SetOutput(0, std::move(handle));
    return absl::OkStatus();
  }

  Ref<Object> Make() const {
    if (!is_mutable) return MakeRef<HashTable>(key_dtype, value_dtype);
    return MakeRef<MutableTable>(key_dtype, value_dtype, *value_shape);
  }
};

absl::Status Import(ComputeContext& c) {
  if (auto* table = c.input(0).object<MutableTable>()) return table->Import(c);
  TENON_ASSIGN_OR_RETURN(HashTable* const table, HashTable::Of(c.input(0)));
  return table->Fill(c.input(1), c.input(2), c.allocator());
}

absl::Status Size(ComputeContext& c) {
  if (const auto* table = c.input(0).object<MutableTable>()) {
    c.SetOutput(0, Tensor::Scalar(table->size()));
    return absl::OkStatus();
  }
  TENON_ASSIGN_OR_RETURN(const HashTable* table, HashTable::Of(c.input(0)));
  const auto contents = table->contents();
  c.SetOutput(0, Tensor::Scalar<int64_t>(contents == nullptr ? 0 : contents->size()));
  return absl::OkStatus();
}

template <typename Key>
void FindAll(ComputeContext& c, const HashTable::Contents& table, Tensor& result) {
  constexpr double kNanosPerKey = 15;
  const Key* keys = c.input(1).data<Key>();
  const std::byte* fallback = c.input(2).data();
  const auto size = static_cast<int64_t>(SizeOf(result.dtype()));
  c.ParallelFor(result.num_elements(), kNanosPerKey, [&](int64_t begin, int64_t end, int) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t row = table.Find(keys[i]);
      CopyBytes(row == kNoRow ? fallback : table.values().data() + row * size,
                result.mutable_data() + i * size, size);
    }
  });
}

absl::Status Find(ComputeContext& c) {
  if (const auto* table = c.input(0).object<MutableTable>()) return table->Find(c);
  const DType key_type = c.input_type(1);
  TENON_ASSIGN_OR_RETURN(const auto table, HashTable::Read(c.input(0), key_type, c.output_type(0)));
  TENON_RETURN_IF_ERROR(CheckRank("default_value", c.input(2).shape(), 0));
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, c.input(1).shape()));
  result->KeepTextOf(table->values());
  if (key_type == DType::kString) FindAll<std::string_view>(c, *table, *result);
  if (key_type == DType::kInt64) FindAll<int64_t>(c, *table, *result);
  if (key_type == DType::kInt32) FindAll<int32_t>(c, *table, *result);
  return absl::OkStatus();
}

absl::Status FindShape(PrepareContext& c) {
  if (c.shape(2).rank() == 0) c.SetOutput(0, c.shape(1));
  return absl::OkStatus();
}

absl::StatusOr<MutableTable*> MutableTableOf(const Tensor& handle) {
  if (MutableTable* table = handle.object<MutableTable>()) return table;
  return InvalidArgument("the handle is not that of a mutable table");
}

absl::Status Insert(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(MutableTable* const table, MutableTableOf(c.input(0)));
  return table->Insert(c);
}

absl::Status Remove(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(MutableTable* const table, MutableTableOf(c.input(0)));
  return table->Remove(c);
}

absl::Status Export(ComputeContext& c) {
  if (const auto* table = c.input(0).object<MutableTable>()) return table->Export(c);
  TENON_ASSIGN_OR_RETURN(const auto table,
                         HashTable::Read(c.input(0), c.output_type(0), c.output_type(1)));
  TENON_ASSIGN_OR_RETURN(Tensor* const keys, c.AllocateOutput(0, {table->size()}));
  TENON_ASSIGN_OR_RETURN(Tensor* const values, c.AllocateOutput(1, {table->size()}));
  const auto copy = [](const Tensor& from, int64_t row, Tensor& to, int64_t place) {
    const auto size = static_cast<int64_t>(SizeOf(from.dtype()));
    CopyBytes(from.data() + row * size, to.mutable_data() + place * size, size);
  };
  const Tensor& given = table->keys();
  for (int64_t row = 0, place = 0; place < table->size(); ++row) {
    const int64_t first =
        given.dtype() == DType::kString  ? table->Find(given.data<std::string_view>()[row])
        : given.dtype() == DType::kInt64 ? table->Find(given.data<int64_t>()[row])
                                         : table->Find(given.data<int32_t>()[row]);
    if (first != row) continue;  // The key was given twice.
    copy(given, row, *keys, place);
    copy(table->values(), row, *values, place++);
  }
  keys->KeepTextOf(given);
  values->KeepTextOf(table->values());
  return absl::OkStatus();
}

}  // namespace

void RegisterTableOps(OpRegistry& ops) {
  for (const bool is_anonymous : {false, true}) {
    const auto add = [&](const std::string& name, bool is_mutable,
                         const std::string& operands = "") {
      auto op = ops.Add(is_anonymous ? "Anonymous" + name : name + "V2", operands + "-> resource",
                        TableHandle{is_mutable, is_anonymous});
      if (!is_anonymous) {
        op.Attr("container", &TableHandle::container)
            .Attr("shared_name", &TableHandle::shared_name);
      }
      return op.Attr("key_dtype", &TableHandle::key_dtype)
          .Required()
          .Attr("value_dtype", &TableHandle::value_dtype)
          .Required()
          .With(is_anonymous ? Effects::kWrites : Effects::kReads);
    };
    add("HashTable", false);
    add("MutableHashTable", true);
    add("MutableHashTableOfTensors", true).Attr("value_shape", &TableHandle::value_shape);
    add("MutableDenseHashTable", true, "T, T ").Attr("value_shape", &TableHandle::value_shape);
  }

  for (const char* name : {"InitializeTableV2", "LookupTableImportV2"}) {
    ops.Add(name, "resource, Tin, Tout ->", Import).Where("Tin", kKeyTypes).With(Effects::kWrites);
  }
  ops.Add("LookupTableInsertV2", "resource, Tin, Tout ->", Insert).With(Effects::kWrites);
  ops.Add("LookupTableRemoveV2", "resource, Tin ->", Remove).With(Effects::kWrites);
  ops.Add("LookupTableFindV2", "resource, Tin, Tout -> Tout", Find, FindShape)
      .Where("Tin", kKeyTypes)
      .With(Effects::kReads);
  ops.Add("LookupTableExportV2", "resource -> keys: Tkeys, values: Tvalues", Export)
      .With(Effects::kReads);
  ops.Add("LookupTableSizeV2", "resource -> int64", Size, ResultsAreScalars).With(Effects::kReads);
}

}  // namespace tenon
