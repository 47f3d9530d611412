#include "ops/state/hash_table.h"

#include <cstring>
#include <string>

#include "ops/engines/block_copy.h"
#include "ops/sizes.h"
#include "ops/state/state_ops.h"

namespace tenon {
namespace {

bool AreSame(const Tensor& values, int64_t a, int64_t b) {
  if (values.dtype() == DType::kString) {
    return values.data<std::string_view>()[a] == values.data<std::string_view>()[b];
  }
  const size_t size = SizeOf(values.dtype());
  return std::memcmp(values.data() + a * size, values.data() + b * size, size) == 0;
}

struct TableHandle {
  std::string container;
  std::string shared_name;
  DType key_dtype = DType::kInvalid;
  DType value_dtype = DType::kInvalid;
  ResourceSlot slot;

  absl::Status Init(InitContext& c) {
    if (!kKeyTypes.contains(key_dtype) || !kDataTypes.contains(value_dtype)) {
      return InvalidArgument("a table cannot map ", key_dtype, " to ", value_dtype);
    }
    slot = c.DeclareResource(ResourceKey("table", container, shared_name),
                             [&] { return MakeRef<HashTable>(key_dtype, value_dtype); });
    return absl::OkStatus();
  }
  absl::Status InferShapes(PrepareContext& c) const { return ScalarResults(c); }
  absl::Status Compute(ComputeContext& c) const {
    c.SetOutput(0, c.resource(slot));
    return absl::OkStatus();
  }
};

absl::Status Import(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(HashTable* const table, HashTable::Of(c.input(0)));
  return table->Fill(c.input(1), c.input(2), c.allocator());
}

absl::Status Size(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const HashTable* table, HashTable::Of(c.input(0)));
  const HashTable::Contents* contents = table->contents();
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
  const DType key_type = c.input_type(1);
  TENON_ASSIGN_OR_RETURN(const HashTable::Contents* table,
                         HashTable::Read(c.input(0), key_type, c.output_type(0)));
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

}  // namespace

template <typename Stored, typename Key>
absl::Status HashTable::Contents::Index(absl::flat_hash_map<Key, int64_t>& rows,
                                        Allocator* allocator) {
  const std::span<const Stored> keys = keys_.values<Stored>();
  // A map is about half full just after it grows.
  TENON_RETURN_IF_ERROR(
      slots_.GrowTo(2 * keys.size() * sizeof(std::pair<Key, int64_t>), allocator));
  rows.reserve(keys.size());
  for (int64_t row = 0; row < std::ssize(keys); ++row) {
    const auto [entry, is_new] = rows.try_emplace(keys[row], row);
    if (is_new || AreSame(values_, entry->second, row)) continue;
    return FailedPrecondition("the key ", keys[row], " has different values, at ", entry->second,
                              " and ", row);
  }
  return absl::OkStatus();
}

absl::StatusOr<HashTable*> HashTable::Of(const Tensor& handle) {
  if (HashTable* table = handle.object<HashTable>()) return table;
  return InvalidArgument("the handle is not that of a table");
}

absl::StatusOr<const HashTable::Contents*> HashTable::Read(const Tensor& handle, DType key_type,
                                                           DType value_type) {
  TENON_ASSIGN_OR_RETURN(const HashTable* table, Of(handle));
  TENON_RETURN_IF_ERROR(table->CheckTypes(key_type, value_type));
  if (const Contents* contents = table->contents()) return contents;
  return FailedPrecondition("the table is not initialized");
}

absl::Status HashTable::CheckTypes(DType key_type, DType value_type) const {
  if (key_type == key_type_ && value_type == value_type_) return absl::OkStatus();
  return InvalidArgument("the table maps ", key_type_, " to ", value_type_, ", not ", key_type,
                         " to ", value_type);
}

absl::Status HashTable::Fill(Tensor keys, Tensor values, Allocator* allocator) {
  TENON_RETURN_IF_ERROR(CheckTypes(keys.dtype(), values.dtype()));
  if (keys.shape() != values.shape() || keys.num_elements() == 0) {
    return InvalidArgument("keys ", keys.shape(), " and values ", values.shape(),
                           " must have one shape, and not be empty");
  }
  const std::lock_guard lock(filling_);
  if (contents_ != nullptr) {
    if (keys.num_elements() == contents_->keys_.num_elements()) return absl::OkStatus();
    return FailedPrecondition("the table was already initialized with different entries");
  }
  TENON_RETURN_IF_ERROR(keys.Own(allocator));
  TENON_RETURN_IF_ERROR(values.Own(allocator));
  auto fresh = std::make_unique<Contents>();
  fresh->keys_ = std::move(keys);
  fresh->values_ = std::move(values);
  TENON_RETURN_IF_ERROR(
      key_type_ == DType::kString  ? fresh->Index<std::string_view>(fresh->by_text_, allocator)
      : key_type_ == DType::kInt64 ? fresh->Index<int64_t>(fresh->by_number_, allocator)
                                   : fresh->Index<int32_t>(fresh->by_number_, allocator));
  contents_ = std::move(fresh);
  published_.store(contents_.get(), std::memory_order_release);
  return absl::OkStatus();
}

void RegisterTableOps(OpRegistry& ops) {
  ops.Add("HashTableV2", "-> resource", TableHandle{})
      .Attr("container", &TableHandle::container)
      .Attr("shared_name", &TableHandle::shared_name)
      .Attr("key_dtype", &TableHandle::key_dtype)
      .Required()
      .Attr("value_dtype", &TableHandle::value_dtype)
      .Required()
      .With(Effects::kReads);
  for (const char* name : {"InitializeTableV2", "LookupTableImportV2"}) {
    ops.Add(name, "resource, Tin, Tout ->", Import).Where("Tin", kKeyTypes).With(Effects::kWrites);
  }
  ops.Add("LookupTableFindV2", "resource, Tin, Tout -> Tout", Find, FindShape)
      .Where("Tin", kKeyTypes)
      .With(Effects::kReads);
  ops.Add("LookupTableSizeV2", "resource -> int64", Size, ScalarResults).With(Effects::kReads);
}

}  // namespace tenon
