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
  PyObject* const decoded = PyUnicode_DecodeUTF8(text.data(), text.size(), errors);
  if (decoded == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(decoded);
}

// Runs `step`, which may wait for the GIL. If Python is exiting, it ends a daemon thread there by
// unwinding it, and our destructors would free objects without the GIL. So the thread stays put.
template <typename F>
auto WithoutUnwinding(const F& step) {
  try {
    return step();
  } catch (abi::__forced_unwind&) {
    while (true) pause();
  }
}

template <typename... Objects>
py::object CallPython(py::handle function, const Objects&... arguments) {
  PyObject* const result = WithoutUnwinding(
      [&] { return PyObject_CallFunctionObjArgs(function.ptr(), arguments.ptr()..., nullptr); });
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

[[noreturn]] inline void Raise(const absl::Status& status) {
  const py::object type = py::module_::import("tenon._error").attr("Error");
  const py::object error =
      CallPython(type, py::str(absl::StatusCodeToString(status.code())),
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
  WithoutUnwinding([&] { PyEval_RestoreThread(state); });
  return Unwrap(std::move(result));
}

}  // namespace tenon::python

#endif  // TENON_PYTHON_CORE_INTEROP_H_
