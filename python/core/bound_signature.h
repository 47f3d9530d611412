// A signature that Python can call.
#ifndef TENON_PYTHON_CORE_BOUND_SIGNATURE_H_
#define TENON_PYTHON_CORE_BOUND_SIGNATURE_H_

#include <vector>

#include "python/core/interop.h"
#include "tenon/model.h"

namespace tenon::python {

// It keeps its model loaded.
class BoundSignature {
 public:
  BoundSignature(Model model, const Signature& signature);

  const Signature& signature() const { return signature_; }

  // Takes the inputs by name, or as one argument: a mapping of them, or the only one. Several never
  // go in order, since a SavedModel's order is not that of the model which it was made from.
  py::dict Call(const py::tuple& arguments, const py::dict& by_name) const;
  // `inputs` is such an argument.
  py::dict Run(py::handle inputs, const RunOptions& options) const;

 private:
  // If `only` is set, it is the first input and there is no other.
  py::dict Run(py::handle only, const py::dict& by_name, const RunOptions& options) const;
  [[noreturn]] void RefuseInputs(const std::string& given) const;

  Model model_;
  const Signature& signature_;
  py::list input_names_;
  py::list output_names_;
};

}  // namespace tenon::python

#endif  // TENON_PYTHON_CORE_BOUND_SIGNATURE_H_
