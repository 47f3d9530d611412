// The equations of Einsum, such as "...ij,jk->...ik".
#ifndef TENON_OPS_NN_EINSUM_EQUATION_H_
#define TENON_OPS_NN_EINSUM_EQUATION_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/shape.h"
#include "tenon/status.h"

namespace tenon {

// An equation applied to operands. Labels are numbered from 0, and each axis that an ellipsis
// stands for has one too.
struct EinsumAxes {
  Shape ShapeOf(const Ints& labels) const {
    Shape shape;
    for (const int64_t label : labels) shape.Append(sizes[label]);
    return shape;
  }

  Ints sizes;                  // Of each label.
  std::vector<Ints> operands;  // The label of each axis.
  Ints result;
};

class EinsumEquation {
 public:
  static absl::StatusOr<EinsumEquation> Parse(std::string_view text, int operands);

  // Checks the operands' shapes, whose sizes may be unknown. The axes of ellipses broadcast.
  absl::StatusOr<EinsumAxes> Apply(std::span<const Shape> shapes) const;

 private:
  // A character for each label, and one dot for an ellipsis. The result's term is the last.
  std::vector<std::string> terms_;
};

}  // namespace tenon

#endif  // TENON_OPS_NN_EINSUM_EQUATION_H_
