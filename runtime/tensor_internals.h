// What the interpreter may do with a tensor beyond the public interface.
#ifndef TENON_RUNTIME_TENSOR_INTERNALS_H_
#define TENON_RUNTIME_TENSOR_INTERNALS_H_

#include <utility>

#include "runtime/allocator.h"
#include "tenon/tensor.h"

namespace tenon {

class TensorInternals {
 public:
  // Tensor::Allocate in place, for a valid shape of `bytes` bytes. False if there is no room.
  template <typename ShapeRef>
  static bool Allocate(Tensor& tensor, DType dtype, ShapeRef&& shape, size_t bytes,
                       Allocator* allocator) {
    if (bytes <= Tensor::kInlineBytes && dtype != DType::kString) {
      tensor.owner_ = {};
      tensor.data_ = tensor.inline_;
    } else if (!AllocateBuffer(tensor, dtype, bytes, allocator)) {
      return false;
    }
    Retype(tensor, dtype, std::forward<ShapeRef>(shape));
    return true;
  }

  // Tensor::View, for any element type.
  static Tensor ViewBytes(const Tensor& source, size_t offset, DType dtype, Shape shape);

  // Makes `tensor`, which is empty, a borrowed view of `source`.
  static void Borrow(Tensor& tensor, const Tensor& source) {
    tensor.data_ = source.data_;
    tensor.writable_ = false;
    Retype(tensor, source.dtype_, source.shape_);
  }

  // Whether the memory of `tensor` can become `bytes` bytes of another tensor's numbers.
  static bool CanRecycle(const Tensor& tensor, size_t bytes) {
    return tensor.dtype_ != DType::kInvalid && tensor.dtype_ != DType::kString && tensor.unique() &&
           tensor.num_bytes() == bytes;
  }

  static bool HasRecyclableBuffer(const Tensor& tensor) {
    return !tensor.is_inline() && tensor.dtype_ != DType::kString && tensor.unique();
  }

  template <typename ShapeRef>
  static void Retype(Tensor& tensor, DType dtype, ShapeRef&& shape) {
    tensor.dtype_ = dtype;
    if (tensor.shape_ != shape) tensor.shape_ = std::forward<ShapeRef>(shape);
  }

  // Ends a series of KeepTextOf calls, once the elements are written. A tensor that has come to
  // hold many more blocks than strings, as in a loop, copies its text and lets the blocks go.
  static absl::Status TidyText(Tensor& tensor, Allocator* allocator);

 private:
  friend class Tensor;

  static bool AllocateBuffer(Tensor& tensor, DType dtype, size_t bytes, Allocator* allocator);
  static Buffer::Text& TextOf(const Tensor& tensor);
};

}  // namespace tenon

#endif  // TENON_RUNTIME_TENSOR_INTERNALS_H_
