// Tensors.
#ifndef TENON_TENSOR_H_
#define TENON_TENSOR_H_

#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string_view>
#include <utility>

#include "tenon/dtype.h"
#include "tenon/object.h"
#include "tenon/shape.h"
#include "tenon/status.h"

namespace tenon {

// A model's memory budget. Ops get theirs from their context; hosts pass none.
class Allocator;

// A dense, row-major array, or a scalar handle to an Object.
//
// Copies are cheap and share their elements, so write only to a tensor that you have just made or
// that is unique(). Up to 16 bytes of elements lie inside the Tensor itself: as with std::string,
// moving it invalidates pointers to them. Const methods are thread-safe.
//
// A string element is a std::string_view of text that the tensor keeps alive.
class Tensor {
 public:
  // Holds nothing; its dtype is kInvalid. A tensor that was moved from is like this too.
  Tensor() = default;
  Tensor(const Tensor& other) : owner_(other.owner_), shape_(other.shape_) { CopyFields(other); }
  Tensor(Tensor&& other) noexcept
      : owner_(std::move(other.owner_)), shape_(std::move(other.shape_)) {
    CopyFields(other);
    other.dtype_ = DType::kInvalid;
  }
  Tensor& operator=(const Tensor& other) { return *this = Tensor(other); }
  Tensor& operator=(Tensor&& other) noexcept {
    if (this == &other) return *this;
    shape_ = std::move(other.shape_);
    CopyFields(other);
    other.dtype_ = DType::kInvalid;
    owner_ = std::move(other.owner_);
    return *this;
  }

  // Numbers are left uninitialized, and strings empty.
  static absl::StatusOr<Tensor> Allocate(DType dtype, Shape shape, Allocator* allocator = nullptr);

  // A copy of `values`, which must be as many as `shape` has elements. Strings are copied too.
  template <typename T>
  static absl::StatusOr<Tensor> FromValues(Shape shape, std::span<const T> values) {
    static_assert(kDTypeOf<T> != DType::kInvalid);
    return CopyOf(kDTypeOf<T>, std::move(shape), values.data(), values.size());
  }
  template <typename T>
  static absl::StatusOr<Tensor> FromValues(Shape shape, std::initializer_list<T> values) {
    return FromValues(std::move(shape), std::span<const T>(values));
  }

  template <typename T>
    requires(kDTypeOf<T> != DType::kInvalid && kDTypeOf<T> != DType::kString)
  static Tensor Scalar(T value) {
    Tensor scalar;
    scalar.dtype_ = kDTypeOf<T>;
    std::memcpy(scalar.inline_, &value, sizeof value);
    return scalar;
  }

  // Refers to the caller's elements, aligned as their type needs, without copying them. They must
  // outlive the tensor's use. Tenon never writes them, and copies whatever it keeps or returns.
  static Tensor Borrow(DType dtype, Shape shape, const void* data) {
    return Wrap(dtype, std::move(shape), data, {});
  }
  // The same, for elements (and text) that live as long as `owner` does.
  static Tensor Wrap(DType dtype, Shape shape, const void* data, Ref<Object> owner) {
    Tensor tensor;
    tensor.data_ = static_cast<std::byte*>(const_cast<void*>(data));
    tensor.owner_ = std::move(owner);
    tensor.shape_ = std::move(shape);
    tensor.dtype_ = dtype;
    return tensor;
  }

  // `dtype` is kResource or kVariant.
  static Tensor Handle(DType dtype, Ref<Object> object) {
    return Wrap(dtype, {}, nullptr, std::move(object));
  }

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  int64_t num_elements() const { return shape_.num_elements(); }
  size_t num_bytes() const { return static_cast<size_t>(num_elements()) * SizeOf(dtype_); }

  // T must be the element type, or std::byte.
  template <typename T = std::byte>
  const T* data() const {
    return reinterpret_cast<const T*>(data_);
  }
  template <typename T = std::byte>
  T* mutable_data() {
    return reinterpret_cast<T*>(data_);
  }
  template <typename T>
  std::span<const T> values() const {
    return {data<T>(), static_cast<size_t>(num_elements())};
  }
  template <typename T>
  std::span<T> mutable_values() {
    return {mutable_data<T>(), static_cast<size_t>(num_elements())};
  }

  // What this handle refers to; null if that is not a T.
  template <typename T>
  T* object() const {
    return dynamic_cast<T*>(owner_.get());
  }

  // Whether nobody else can see the elements, so that they may be overwritten.
  bool unique() const { return is_inline() || (writable_ && owner_ && owner_->unique()); }

  // Shares `shape.num_elements()` elements from the element at `offset`; they must exist.
  Tensor View(Shape shape, int64_t offset = 0) const;

  // A unique copy.
  absl::StatusOr<Tensor> Clone(Allocator* allocator = nullptr) const;

  // Replaces borrowed elements or text by a copy. Call it on whatever outlives a request.
  absl::Status Own(Allocator* allocator = nullptr);

  // For a string tensor that came from Allocate: sets an element to a copy of `text`,
  absl::Status SetString(int64_t index, std::string_view text, Allocator* allocator = nullptr);
  // or gives room for text that elements can then view,
  absl::StatusOr<char*> AllocateText(size_t size, Allocator* allocator = nullptr);
  // or keeps the text of `source` alive, so that elements can view that.
  void KeepTextOf(const Tensor& source);

  void Reset() {
    dtype_ = DType::kInvalid;
    owner_ = {};
  }

 private:
  friend class TensorInternals;

  static constexpr size_t kInlineBytes = 16;

  static absl::StatusOr<Tensor> CopyOf(DType dtype, Shape shape, const void* data, size_t count);

  bool is_inline() const { return data_ == inline_; }
  void CopyFields(const Tensor& other) {
    std::memcpy(inline_, other.inline_, kInlineBytes);
    data_ = other.is_inline() ? inline_ : other.data_;
    dtype_ = other.dtype_;
    writable_ = other.writable_;
  }

  std::byte* data_ = inline_;
  Ref<Object> owner_;
  alignas(8) std::byte inline_[kInlineBytes] = {};
  Shape shape_;
  DType dtype_ = DType::kInvalid;
  bool writable_ = false;  // The owner is a Buffer, made for this tensor's elements.
};

// Prints the type and the shape: "float32[8,128]".
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

}  // namespace tenon

#endif  // TENON_TENSOR_H_
