// The shapes of variables that are written at run time.
#ifndef TENON_COMPILER_PASSES_SHAPES_VARIABLE_SHAPES_H_
#define TENON_COMPILER_PASSES_SHAPES_VARIABLE_SHAPES_H_

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "mlir/IR/BuiltinOps.h"
#include "tenon/shape.h"

namespace tenon::compiler {

// What holds for both.
PartialShape Join(const PartialShape& a, const PartialShape& b);

// An assignment may change a variable's shape, so its declared one proves nothing. What holds is
// what all of its assignments have in common.
class VariableShapes {
 public:
  explicit VariableShapes(mlir::ModuleOp module);

  void Assign(mlir::Value handle, const PartialShape& shape);
  PartialShape Read(mlir::Value handle);

  // Whether an assignment has belied an earlier Read, since this was last called.
  bool TakeRevised() { return std::exchange(revised_, false); }

 private:
  struct Variable {
    bool is_assigned = false;
    bool was_read = false;
    PartialShape shape;
  };

  // Null if the handle may be any variable's.
  Variable* Find(mlir::Value handle);

  // By container and name, and for an anonymous variable by its op.
  std::map<std::tuple<std::string, std::string, mlir::Operation*>, Variable> variables_;
  bool revised_ = false;
};

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_SHAPES_VARIABLE_SHAPES_H_
