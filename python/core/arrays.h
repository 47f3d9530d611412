// Numpy arrays as tensors, and the reverse, without copying numbers.
#ifndef TENON_PYTHON_CORE_ARRAYS_H_
#define TENON_PYTHON_CORE_ARRAYS_H_

#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "python/core/interop.h"
#include "tenon/tensor.h"

namespace tenon::python {

// Call it once, before the rest.
void InitArrays();

// Tensors that borrow from Python objects, which this keeps alive. Destroy it with the GIL held.
class BorrowedTensors {
 public:
  // A value that is not a dense array of `dtype` is first converted, by tenon/_arrays.py.
  void Add(py::handle value, DType dtype, py::handle name);

  std::span<const Tensor> tensors() const { return tensors_; }

 private:
  absl::InlinedVector<Tensor, 4> tensors_;
  absl::InlinedVector<py::object, 4> arrays_;
  std::vector<std::vector<std::string_view>> strings_;
};

// Strings become `bytes` objects.
py::object ToArray(Tensor tensor);

}  // namespace tenon::python

#endif  // TENON_PYTHON_CORE_ARRAYS_H_
