// Statuses, names and threads, between C++ and Python.
#ifndef TENON_PYTHON_CORE_INTEROP_H_
#define TENON_PYTHON_CORE_INTEROP_H_

#include <cxxabi.h>
#include <unistd.h>

#include <string_view>
#include <utility>

#include "pybind11/pybind11.h"
#include "runtime/catch_exceptions.h"

namespace tenon::python {

namespace py = pybind11;

// A model's names may be any bytes.
inline py::str Decode(std::string_view text, const char* errors = "surrogateescape") {
  PyObject* const decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), errors);
  if (decoded == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(decoded);
}

[[noreturn]] inline void Raise(const absl::Status& status) {
  const py::object type = py::module_::import("tenon._error").attr("Error");
  const py::object error =
      type(absl::StatusCodeToString(status.code()),
           Decode({status.message().data(), status.message().size()}, "backslashreplace"));
  PyErr_SetObject(type.ptr(), error.ptr());
  throw py::error_already_set();
}

inline void Unwrap(const absl::Status& status) {
  if (!status.ok()) Raise(status);
}
template <typename T>
T Unwrap(absl::StatusOr<T> result) {
  Unwrap(result.status());
  return *std::move(result);
}

// Lets other Python threads go on during `work`, and raises the error that it returns.
template <typename F>
auto WithoutGil(const F& work) {
  PyThreadState* const state = PyEval_SaveThread();
  auto result = CatchExceptions(work);
  try {
    PyEval_RestoreThread(state);
  } catch (abi::__forced_unwind&) {
    // Python is exiting, and ends this daemon thread. Unwinding would free objects without the GIL.
    while (true) pause();
  }
  return Unwrap(std::move(result));
}

}  // namespace tenon::python

#endif  // TENON_PYTHON_CORE_INTEROP_H_
