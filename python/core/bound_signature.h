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

  // Takes the first inputs in order and the rest by name, as a Python function does.
  py::dict Run(const py::tuple& in_order, const py::dict& by_name, const RunOptions& options) const;

 private:
  [[noreturn]] void RefuseInputs(const py::tuple& in_order, const py::dict& by_name) const;

  Model model_;
  const Signature& signature_;
  py::list input_names_;
  py::list output_names_;
};

}  // namespace tenon::python

#endif  // TENON_PYTHON_CORE_BOUND_SIGNATURE_H_
