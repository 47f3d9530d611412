// Nothing here reads a dtype's fields, whose layout differs between numpy 1 and 2.
#include "python/core/arrays.h"

#include <array>
#include <memory>

#include "pybind11/numpy.h"

namespace tenon::python {
namespace {

// These are never released, since Python may be gone by the time that statics are destroyed.
constinit std::array<PyObject*, kNumDTypes> numpy_types = {};
constinit PyObject* convert = nullptr;

py::dtype NumpyType(DType dtype) {
  PyObject* const type = numpy_types[static_cast<int>(dtype)];
  if (type == nullptr) Raise(InvalidArgument("a ", dtype, " cannot be a numpy array"));
  return py::reinterpret_borrow<py::dtype>(type);
}

bool CanBorrow(py::handle value, DType dtype) {
  constexpr int kAligned = 0x100;  // NPY_ARRAY_ALIGNED.
  constexpr int kNeeded = py::array::c_style | kAligned;
  // Another thread could take the strings out of the caller's own array.
  if (dtype == DType::kString || !py::isinstance<py::array>(value)) return false;
  const auto array = py::reinterpret_borrow<py::array>(value);
  return (array.flags() & kNeeded) == kNeeded && array.dtype().is(NumpyType(dtype));
}

std::string_view TextOf(py::handle element, py::handle name) {
  if (PyObject* const bytes = element.ptr(); PyBytes_Check(bytes)) {
    return {PyBytes_AS_STRING(bytes), static_cast<size_t>(PyBytes_GET_SIZE(bytes))};
  }
  Py_ssize_t size = 0;
  if (const char* text = PyUnicode_AsUTF8AndSize(element.ptr(), &size)) {
    return {text, static_cast<size_t>(size)};
  }
  PyErr_Clear();
  Raise(InvalidArgument("input ", std::string(py::repr(name)), " must hold bytes or valid str, ",
                        "but holds a value of type ", Py_TYPE(element.ptr())->tp_name));
}

}  // namespace

void InitArrays() {
  const py::module_ arrays = py::module_::import("tenon._arrays");
  convert = py::object(arrays.attr("convert")).release().ptr();
  for (int i = 0; i < kNumDTypes; ++i) {
    const auto dtype = static_cast<DType>(i);
    if (!kDataTypes.contains(dtype)) continue;
    numpy_types[i] = arrays.attr("numpy_type")(NameOf(dtype)).release().ptr();
  }
}

void BorrowedTensors::Add(py::handle value, DType dtype, py::handle name) {
  py::array array = CanBorrow(value, dtype)
                        ? py::reinterpret_borrow<py::array>(value)
                        : py::array(CallPython(convert, value, NumpyType(dtype), name));
  const void* data = array.data();
  if (dtype == DType::kString) {
    std::vector<std::string_view>& views = strings_.emplace_back();
    views.reserve(array.size());
    for (PyObject* element : std::span(static_cast<PyObject* const*>(data), array.size())) {
      views.push_back(TextOf(element, name));
    }
    data = views.data();
  }
  tensors_.push_back(Tensor::Borrow(dtype, {array.shape(), array.shape() + array.ndim()}, data));
  arrays_.push_back(std::move(array));
}

py::object ToArray(Tensor tensor) {
  const py::dtype type = NumpyType(tensor.dtype());
  const bool is_text = tensor.dtype() == DType::kString;
  std::vector<py::ssize_t> shape(tensor.shape().begin(), tensor.shape().end());
  std::vector<py::ssize_t> strides(shape.size());
  py::ssize_t stride = is_text ? sizeof(PyObject*) : SizeOf(tensor.dtype());
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
    strides[axis] = std::exchange(stride, stride * shape[axis]);
  }
  if (is_text) {
    // Numpy releases the GIL while it clears memory.
    py::array array = WithoutUnwinding([&] { return py::array(type, shape, strides); });
    auto* element = static_cast<PyObject**>(array.mutable_data());
    for (std::string_view text : tensor.values<std::string_view>()) {
      Py_XSETREF(*element, py::bytes(text).release().ptr());
      ++element;
    }
    return array;
  }
  auto owned = std::make_unique<Tensor>(std::move(tensor));
  const py::capsule owner(owned.get(), [](void* kept) { delete static_cast<Tensor*>(kept); });
  return py::array(type, std::move(shape), std::move(strides), owned.release()->data(), owner);
}

}  // namespace tenon::python
