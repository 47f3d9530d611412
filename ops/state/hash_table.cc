#include "ops/state/hash_table.h"

#include <cstring>

namespace tenon {
namespace {

bool AreSame(const Tensor& values, int64_t a, int64_t b) {
  if (values.dtype() == DType::kString) {
    return values.data<std::string_view>()[a] == values.data<std::string_view>()[b];
  }
  const size_t size = SizeOf(values.dtype());
  return std::memcmp(values.data() + a * size, values.data() + b * size, size) == 0;
}

}  // namespace

template <typename Stored, typename Key>
absl::Status HashTable::Contents::Index(FlatMap<Key, int64_t>& rows, Allocator* allocator) {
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

Ref<State> HashTable::MakeBlank() const {
  if (contents() == nullptr) return MakeRef<HashTable>(key_type_, value_type_);
  is_final_.store(true, std::memory_order_release);
  return Ref<State>::Share(const_cast<HashTable*>(this));
}

void HashTable::TakeContents(State& fresh) {
  const std::lock_guard lock(mutex_);
  contents_.swap(static_cast<HashTable&>(fresh).contents_);
}

std::shared_ptr<const HashTable::Contents> HashTable::contents() const {
  // With no owner, the pointer has no count for threads to contend for.
  if (is_final_.load(std::memory_order_acquire)) return {std::shared_ptr<void>(), contents_.get()};
  const std::lock_guard lock(mutex_);
  return contents_;
}

absl::StatusOr<std::shared_ptr<const HashTable::Contents>> HashTable::Read(const Tensor& handle,
                                                                           DType key_type,
                                                                           DType value_type) {
  TENON_ASSIGN_OR_RETURN(const HashTable* table, Of(handle));
  TENON_RETURN_IF_ERROR(table->CheckTypes(key_type, value_type));
  if (auto contents = table->contents()) return contents;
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
  const std::lock_guard lock(mutex_);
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
  return absl::OkStatus();
}

}  // namespace tenon
