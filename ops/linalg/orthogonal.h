// Decompositions with orthogonal factors. Eigen has these too, but cannot be interrupted. All work
// is in float64.
#ifndef TENON_OPS_LINALG_ORTHOGONAL_H_
#define TENON_OPS_LINALG_ORTHOGONAL_H_

#include <optional>

#include "Eigen/Core"
#include "ops/engines/pacer.h"

namespace tenon {

// How many columns an orthogonal factor has: none, those that the product needs, or a whole basis.
enum class Basis : uint8_t { kNone, kThin, kFull };

struct QrFactors {
  Eigen::MatrixXd q;
  Eigen::MatrixXd r;
};
QrFactors FactorQr(Pacer& pacer, Eigen::MatrixXd matrix, Basis basis);

struct Eigensystem {
  Eigen::VectorXd values;  // Rising.
  Eigen::MatrixXd vectors;
};
// Of the symmetric matrix with this lower triangle, or nothing if they do not converge.
std::optional<Eigensystem> FindEigensystem(Pacer& pacer, Eigen::MatrixXd matrix, Basis basis);

struct SingularSystem {
  Eigen::VectorXd values;  // Falling.
  Eigen::MatrixXd left;
  Eigen::MatrixXd right;
};
// The matrix must be finite, and not empty.
SingularSystem FindSingularSystem(Pacer& pacer, Eigen::MatrixXd matrix, Basis basis);

}  // namespace tenon

#endif  // TENON_OPS_LINALG_ORTHOGONAL_H_
