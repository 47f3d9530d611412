#include "ops/state/mutable_table.h"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "ops/engines/block_copy.h"
#include "ops/engines/pacer.h"

namespace tenon {
namespace {

// A map is about half full just after it grows.
size_t BytesOfEntry(size_t key, size_t value) { return 4 * sizeof(std::string) + key + value; }

absl::string_view KeyAt(const Tensor& keys, int64_t index) {
  const size_t size = SizeOf(keys.dtype());
  if (keys.dtype() != DType::kString) return {keys.data<char>() + index * size, size};
  const std::string_view text = keys.data<std::string_view>()[index];
  return {text.data(), text.size()};
}

// `count` elements from `first` on. Each string comes after its length.
std::string Pack(const Tensor& values, int64_t first, int64_t count) {
  const size_t size = SizeOf(values.dtype());
  if (values.dtype() != DType::kString) return {values.data<char>() + first * size, count * size};
  std::string packed;
  for (const std::string_view text : values.values<std::string_view>().subspan(first, count)) {
    const size_t length = text.size();
    packed.append(reinterpret_cast<const char*>(&length), sizeof length).append(text);
  }
  return packed;
}

absl::Status Unpack(std::string_view packed, Tensor& values, int64_t first, Allocator* allocator) {
  if (values.dtype() != DType::kString) {
    CopyBytes(reinterpret_cast<const std::byte*>(packed.data()),
              values.mutable_data() + first * SizeOf(values.dtype()), std::ssize(packed));
    return absl::OkStatus();
  }
  for (size_t length = 0; !packed.empty(); packed.remove_prefix(sizeof length + length)) {
    std::memcpy(&length, packed.data(), sizeof length);
    TENON_RETURN_IF_ERROR(
        values.SetString(first++, packed.substr(sizeof length, length), allocator));
  }
  return absl::OkStatus();
}

}  // namespace

Ref<State> MutableTable::MakeBlank() const {
  return MakeRef<MutableTable>(key_type_, value_type_, value_shape_);
}

void MutableTable::TakeContents(State& fresh) {
  auto& other = static_cast<MutableTable&>(fresh);
  const std::lock_guard lock(mutex_);
  std::swap(entries_, other.entries_);
  std::swap(reserved_keys_, other.reserved_keys_);
  std::swap(bytes_, other.bytes_);
  room_.Swap(other.room_);
}

int64_t MutableTable::size() const {
  const std::shared_lock lock(mutex_);
  return std::ssize(entries_);
}

absl::Status MutableTable::Find(ComputeContext& c) const {
  const Tensor& keys = c.input(1);
  const Tensor& fallback = c.input(2);
  TENON_RETURN_IF_ERROR(CheckTypes(keys.dtype(), fallback.dtype()));
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, ShapeOfValues(keys.shape())));
  const bool has_default_each = fallback.shape() == result->shape();
  if (!has_default_each && fallback.shape() != value_shape_) {
    return InvalidArgument("default_value has the shape ", fallback.shape(), ", not ", value_shape_,
                           " or ", result->shape());
  }
  const int64_t length = value_shape_.num_elements();
  const int64_t bytes = length * SizeOf(value_type_);
  const std::shared_lock lock(mutex_);
  TENON_RETURN_IF_ERROR(CheckKeys(keys));
  Pacer pacer(c);
  for (int64_t i = 0, count = keys.num_elements(); i < count; ++i) {
    pacer.Spend(1, 50);
    if (const auto found = entries_.find(KeyAt(keys, i)); found != entries_.end()) {
      TENON_RETURN_IF_ERROR(Unpack(found->second, *result, i * length, c.allocator()));
    } else {
      CopyBytes(fallback.data() + (has_default_each ? i * bytes : 0),
                result->mutable_data() + i * bytes, bytes);
    }
  }
  return absl::OkStatus();
}

absl::Status MutableTable::Export(ComputeContext& c) const {
  TENON_RETURN_IF_ERROR(CheckTypes(c.output_type(0), c.output_type(1)));
  const std::shared_lock lock(mutex_);
  const int64_t count = std::ssize(entries_);
  const bool is_dense = !reserved_keys_.empty();
  TENON_ASSIGN_OR_RETURN(Tensor* const keys,
                         c.AllocateOutput(0, is_dense ? Shape{count, 1} : Shape{count}));
  TENON_ASSIGN_OR_RETURN(Tensor* const values,
                         c.AllocateOutput(1, is_dense ? Shape{count, value_shape_.num_elements()}
                                                      : ShapeOfValues({count})));
  int64_t i = 0;
  for (const auto& [key, value] : entries_) {
    TENON_RETURN_IF_ERROR(key_type_ == DType::kString ? keys->SetString(i, key, c.allocator())
                                                      : Unpack(key, *keys, i, c.allocator()));
    TENON_RETURN_IF_ERROR(Unpack(value, *values, i++ * value_shape_.num_elements(), c.allocator()));
  }
  return absl::OkStatus();
}

absl::Status MutableTable::Remove(ComputeContext& c) {
  const Tensor& keys = c.input(1);
  TENON_RETURN_IF_ERROR(CheckTypes(keys.dtype(), value_type_));
  const std::lock_guard lock(mutex_);
  TENON_RETURN_IF_ERROR(CheckKeys(keys));
  for (int64_t i = 0; i < keys.num_elements(); ++i) {
    if (const auto entry = entries_.extract(KeyAt(keys, i))) {
      bytes_ -= BytesOfEntry(entry.key().size(), entry.mapped().size());
    }
  }
  return absl::OkStatus();
}

absl::Status MutableTable::ReserveKeys(const ComputeContext& c) {
  TENON_RETURN_IF_ERROR(CheckTypes(c.input_type(0), value_type_));
  if (c.input(0).rank() > 0 || c.input(1).rank() > 0) {
    return Unimplemented("a table whose keys have the shape ", c.input(0).shape());
  }
  const absl::string_view empty = KeyAt(c.input(0), 0);
  const absl::string_view deleted = KeyAt(c.input(1), 0);
  if (empty == deleted) return InvalidArgument("empty_key and deleted_key are the same");
  if (const std::shared_lock lock(mutex_); !reserved_keys_.empty()) return absl::OkStatus();
  const std::lock_guard lock(mutex_);
  reserved_keys_ = {std::string(empty), std::string(deleted)};
  return absl::OkStatus();
}

bool MutableTable::IsReserved(absl::string_view key) const {
  return std::find(reserved_keys_.begin(), reserved_keys_.end(), key) != reserved_keys_.end();
}

absl::Status MutableTable::CheckKeys(const Tensor& keys) const {
  for (int64_t i = 0; !reserved_keys_.empty() && i < keys.num_elements(); ++i) {
    if (IsReserved(KeyAt(keys, i)))
      return InvalidArgument("key ", i, " is the table's empty_key or deleted_key");
  }
  return absl::OkStatus();
}

absl::Status MutableTable::CheckTypes(DType key_type, DType value_type) const {
  if (key_type == key_type_ && value_type == value_type_) return absl::OkStatus();
  return InvalidArgument("the table maps ", key_type_, " to ", value_type_, ", not ", key_type,
                         " to ", value_type);
}

Shape MutableTable::ShapeOfValues(Shape keys) const {
  keys.Append(value_shape_);
  return keys;
}

absl::Status MutableTable::Write(ComputeContext& c, bool clear_first) {
  const Tensor& keys = c.input(1);
  const Tensor& values = c.input(2);
  TENON_RETURN_IF_ERROR(CheckTypes(keys.dtype(), values.dtype()));
  const int64_t length = value_shape_.num_elements();
  const std::lock_guard lock(mutex_);
  const bool are_buckets = clear_first && !reserved_keys_.empty();
  if (values.shape() != ShapeOfValues(keys.shape()) &&
      !(are_buckets && values.shape() == Shape{keys.num_elements(), length})) {
    return InvalidArgument("values have the shape ", values.shape(), ", not ",
                           ShapeOfValues(keys.shape()));
  }
  if (!are_buckets) TENON_RETURN_IF_ERROR(CheckKeys(keys));
  if (clear_first) {
    entries_.clear();
    bytes_ = 0;
  }
  for (int64_t i = 0; i < keys.num_elements(); ++i) {
    const absl::string_view key = KeyAt(keys, i);
    if (IsReserved(key)) continue;
    std::string value = Pack(values, i * length, length);
    const size_t added = BytesOfEntry(key.size(), value.size());
    TENON_RETURN_IF_ERROR(room_.GrowTo(bytes_ + added, c.allocator()));
    const auto [entry, is_new] = entries_.try_emplace(key);
    bytes_ += added - (is_new ? 0 : BytesOfEntry(key.size(), entry->second.size()));
    entry->second = std::move(value);
  }
  return absl::OkStatus();
}

}  // namespace tenon
