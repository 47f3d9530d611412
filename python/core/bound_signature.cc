#include "python/core/bound_signature.h"

#include <string>

#include "python/core/arrays.h"

namespace tenon::python {

BoundSignature::BoundSignature(Model model, const Signature& signature)
    : model_(std::move(model)), signature_(signature) {
  for (const TensorSpec& input : signature.inputs) input_names_.append(Decode(input.name));
  for (const TensorSpec& output : signature.outputs) output_names_.append(Decode(output.name));
}

py::dict BoundSignature::Run(const py::tuple& in_order, const py::dict& by_name,
                             const RunOptions& options) const {
  size_t unused = in_order.size() + by_name.size();
  BorrowedTensors inputs;
  for (size_t i = 0; i < signature_.inputs.size(); ++i) {
    PyObject* const name = PyList_GET_ITEM(input_names_.ptr(), i);
    auto value = py::reinterpret_borrow<py::object>(i < in_order.size()
                                                        ? PyTuple_GET_ITEM(in_order.ptr(), i)
                                                        : PyDict_GetItem(by_name.ptr(), name));
    if (value) {
      --unused;
    } else if (!signature_.defaults.empty() && signature_.defaults[i].dtype() != DType::kInvalid) {
      value = ToArray(Tensor(signature_.defaults[i]));
    } else {
      RefuseInputs(in_order, by_name);
    }
    inputs.Add(value, signature_.inputs[i].dtype, name);
  }
  if (unused > 0) RefuseInputs(in_order, by_name);
  std::vector<Tensor> outputs =
      WithoutGil([&] { return model_.Run(signature_, inputs.tensors(), options); });
  py::dict arrays;
  for (size_t i = 0; i < outputs.size(); ++i) {
    arrays[py::handle(PyList_GET_ITEM(output_names_.ptr(), i))] = ToArray(std::move(outputs[i]));
  }
  return arrays;
}

void BoundSignature::RefuseInputs(const py::tuple& in_order, const py::dict& by_name) const {
  Raise(InvalidArgument(signature_.name, " takes ", std::string(py::repr(input_names_)),
                        ", but got ", in_order.size(), " in order and ",
                        std::string(py::repr(py::list(by_name))), " by name"));
}

}  // namespace tenon::python
