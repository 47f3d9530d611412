#include "tenon/tensor.h"

#include <algorithm>
#include <memory>
#include <ostream>

#include "runtime/allocator.h"
#include "runtime/tensor_internals.h"

namespace tenon {

bool TensorInternals::AllocateBuffer(Tensor& tensor, DType dtype, size_t bytes,
                                     Allocator* allocator) {
  Ref<Buffer> buffer = Buffer::Allocate(bytes, allocator);
  if (!buffer) return false;
  if (dtype == DType::kString) {
    buffer->text = std::make_unique<Buffer::Text>();
    std::uninitialized_value_construct_n(reinterpret_cast<std::string_view*>(buffer->data()),
                                         bytes / sizeof(std::string_view));
  }
  tensor.data_ = buffer->data();
  tensor.owner_ = std::move(buffer);
  tensor.writable_ = true;
  return true;
}

Tensor TensorInternals::ViewBytes(const Tensor& source, size_t offset, DType dtype, Shape shape) {
  Tensor view;
  view.owner_ = source.owner_;
  view.shape_ = std::move(shape);
  view.CopyFields(source);
  view.dtype_ = dtype;
  if (!source.is_inline()) {
    view.data_ += offset;
  } else if (offset > 0) {
    std::memmove(view.inline_, view.inline_ + offset, Tensor::kInlineBytes - offset);
  }
  return view;
}

Buffer::Text& TensorInternals::TextOf(const Tensor& tensor) {
  return *static_cast<Buffer&>(*tensor.owner_).text;
}

absl::Status TensorInternals::TidyText(Tensor& tensor, Allocator* allocator) {
  constexpr size_t kSpareOwners = 16;
  std::vector<Ref<Object>>& owners = TextOf(tensor).owners;
  std::ranges::sort(owners, {}, &Ref<Object>::get);
  owners.erase(std::ranges::unique(owners, {}, &Ref<Object>::get).begin(), owners.end());
  if (owners.size() > static_cast<size_t>(tensor.num_elements()) + kSpareOwners) {
    TENON_ASSIGN_OR_RETURN(tensor, tensor.Clone(allocator));
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Tensor::Allocate(DType dtype, Shape shape, Allocator* allocator) {
  if (!kDataTypes.contains(dtype)) return InvalidArgument("cannot allocate ", dtype, " elements");
  if (!shape.IsValid()) {
    return InvalidArgument("a tensor cannot have the shape ", shape, ": the limits are rank ",
                           Shape::kMaxRank, " and ", Shape::kMaxElements, " elements");
  }
  const size_t bytes = static_cast<size_t>(shape.num_elements()) * SizeOf(dtype);
  Tensor tensor;
  if (!TensorInternals::Allocate(tensor, dtype, std::move(shape), bytes, allocator)) {
    return Buffer::Refusal(bytes, allocator);
  }
  return tensor;
}

absl::StatusOr<Tensor> Tensor::CopyOf(DType dtype, Shape shape, const void* data, size_t count) {
  if (shape.IsValid() && std::cmp_not_equal(shape.num_elements(), count)) {
    return InvalidArgument("the shape ", shape, " does not hold ", count, " values");
  }
  return Borrow(dtype, std::move(shape), data).Clone();
}

Tensor Tensor::View(Shape shape, int64_t offset) const {
  return TensorInternals::ViewBytes(*this, offset * SizeOf(dtype_), dtype_, std::move(shape));
}

absl::StatusOr<Tensor> Tensor::Clone(Allocator* allocator) const {
  TENON_ASSIGN_OR_RETURN(Tensor copy, Allocate(dtype_, shape_, allocator));
  if (dtype_ != DType::kString) {
    std::copy_n(data_, num_bytes(), copy.data_);
    return copy;
  }
  size_t text_size = 0;
  for (std::string_view text : values<std::string_view>()) text_size += text.size();
  TENON_ASSIGN_OR_RETURN(char* cursor, copy.AllocateText(text_size, allocator));
  auto* element = copy.mutable_data<std::string_view>();
  for (std::string_view text : values<std::string_view>()) {
    *element++ = {cursor, text.size()};
    cursor = std::ranges::copy(text, cursor).out;
  }
  return copy;
}

absl::Status Tensor::Own(Allocator* allocator) {
  const bool borrows_elements = !owner_ && !is_inline();
  const bool borrows_text =
      dtype_ == DType::kString && writable_ && TensorInternals::TextOf(*this).borrowed;
  if (borrows_elements || borrows_text) {
    TENON_ASSIGN_OR_RETURN(*this, Clone(allocator));
  }
  return absl::OkStatus();
}

absl::Status Tensor::SetString(int64_t index, std::string_view text, Allocator* allocator) {
  TENON_ASSIGN_OR_RETURN(char* room, AllocateText(text.size(), allocator));
  std::ranges::copy(text, room);
  mutable_data<std::string_view>()[index] = {room, text.size()};
  return absl::OkStatus();
}

absl::StatusOr<char*> Tensor::AllocateText(size_t size, Allocator* allocator) {
  if (dtype_ != DType::kString || !writable_) {
    return FailedPrecondition("only a string tensor from Tensor::Allocate can hold new text");
  }
  Buffer::Text& text = TensorInternals::TextOf(*this);
  if (size > text.spare_size) {
    const size_t block_size = std::max(size, text.allocated);  // Doubling keeps blocks few.
    Ref<Buffer> block = Buffer::Allocate(block_size, allocator);
    if (!block) return Buffer::Refusal(block_size, allocator);
    text.owners.emplace_back(block);
    text.spare = reinterpret_cast<char*>(block->data());
    text.spare_size = block_size;
    text.allocated += block_size;
  }
  text.spare_size -= size;
  return std::exchange(text.spare, text.spare + size);
}

void Tensor::KeepTextOf(const Tensor& source) {
  if (source.dtype_ != DType::kString || source.owner_.get() == owner_.get()) return;
  Buffer::Text& text = TensorInternals::TextOf(*this);
  if (source.writable_) {
    const Buffer::Text& theirs = TensorInternals::TextOf(source);
    text.owners.insert(text.owners.end(), theirs.owners.begin(), theirs.owners.end());
    text.borrowed |= theirs.borrowed;
  } else if (source.owner_) {
    text.owners.push_back(source.owner_);
  } else {
    text.borrowed = true;
  }
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  return out << tensor.dtype() << tensor.shape();
}

}  // namespace tenon
