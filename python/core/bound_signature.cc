#include "python/core/bound_signature.h"

#include <string>

#include "python/core/arrays.h"

namespace tenon::python {
namespace {

constexpr char kUnnamed[] = "an input without one";

}  // namespace

BoundSignature::BoundSignature(Model model, const Signature& signature)
    : model_(std::move(model)), signature_(signature) {
  for (const TensorSpec& input : signature.inputs) input_names_.append(Decode(input.name));
  for (const TensorSpec& output : signature.outputs) output_names_.append(Decode(output.name));
}

py::dict BoundSignature::Call(const py::tuple& arguments, const py::dict& by_name) const {
  if (arguments.empty()) return Run({}, by_name, {});
  if (arguments.size() > 1 || !by_name.empty()) RefuseInputs(kUnnamed);
  return Run(PyTuple_GET_ITEM(arguments.ptr(), 0), {});
}

py::dict BoundSignature::Run(py::handle inputs, const RunOptions& options) const {
  if (PyType_HasFeature(Py_TYPE(inputs.ptr()), Py_TPFLAGS_MAPPING) != 0) {
    return Run({}, py::reinterpret_borrow<py::object>(inputs), options);
  }
  if (signature_.inputs.size() != 1) RefuseInputs(kUnnamed);
  return Run(inputs, {}, options);
}

py::dict BoundSignature::Run(py::handle only, const py::dict& by_name,
                             const RunOptions& options) const {
  const auto refuse = [&] { RefuseInputs(py::repr(py::list(by_name))); };
  size_t unused = only ? 1 : by_name.size();
  BorrowedTensors inputs;
  for (size_t i = 0; i < signature_.inputs.size(); ++i) {
    PyObject* const name = PyList_GET_ITEM(input_names_.ptr(), i);
    auto value =
        py::reinterpret_borrow<py::object>(only ? only.ptr() : PyDict_GetItem(by_name.ptr(), name));
    if (value) {
      --unused;
    } else if (signature_.HasDefault(i)) {
      value = ToArray(Tensor(signature_.defaults[i]));
    } else {
      refuse();
    }
    inputs.Add(value, signature_.inputs[i].dtype, name);
  }
  if (unused > 0) refuse();
  std::vector<Tensor> outputs =
      WithoutGil([&] { return model_.Run(signature_, inputs.tensors(), options); });
  py::dict arrays;
  for (size_t i = 0; i < outputs.size(); ++i) {
    arrays[py::handle(PyList_GET_ITEM(output_names_.ptr(), i))] = ToArray(std::move(outputs[i]));
  }
  return arrays;
}

void BoundSignature::RefuseInputs(const std::string& given) const {
  Raise(InvalidArgument(signature_.name, " takes ", std::string(py::repr(input_names_)),
                        " by name, but got ", given));
}

}  // namespace tenon::python
