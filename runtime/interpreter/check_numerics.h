// Finding the node that first makes a NaN or an infinity.
#ifndef TENON_RUNTIME_INTERPRETER_CHECK_NUMERICS_H_
#define TENON_RUNTIME_INTERPRETER_CHECK_NUMERICS_H_

#include <span>

#include "tenon/tensor.h"

namespace tenon {

// Make one before the op runs, since that may overwrite its operands.
class NumericsCheck {
 public:
  explicit NumericsCheck(std::span<const Tensor* const> operands);

  // Refuses any NaN. An infinity that is only passed on is allowed, as masks hold them.
  absl::Status Judge(std::span<Tensor* const> results) const;

 private:
  bool given_nan_ = false;
  bool given_infinity_ = false;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_INTERPRETER_CHECK_NUMERICS_H_
