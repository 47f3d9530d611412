// MLIR's attributes as Tenon's. For an op that the registry defines, see Attr in ops.h.
#ifndef TENON_COMPILER_IR_ATTRIBUTES_H_
#define TENON_COMPILER_IR_ATTRIBUTES_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"
#include "tenon/op_registry.h"

namespace tenon::compiler {

using FunctionResolver = absl::FunctionRef<FunctionId(mlir::FlatSymbolRefAttr)>;

// For callers that do not care which function an attribute names.
inline FunctionId AnyFunction(mlir::FlatSymbolRefAttr) { return {}; }

// Whether `def`, which may be null, has such an attribute.
bool Declares(const OpDef* def, std::string_view name);

// Those of `attributes`, which may be null, that `def` declares.
absl::StatusOr<Attributes> DecodeAttributes(const OpDef& def, mlir::DictionaryAttr attributes,
                                            FunctionResolver resolve = AnyFunction);

// A FunctionId has no spelling, and is left out.
mlir::DictionaryAttr EncodeAttributes(mlir::MLIRContext* context, const Attributes& attributes);

// The rank is unknown if `shape` is null, or is not a shape.
PartialShape DecodeShape(mlir::Attribute shape);
mlir::Attribute EncodeShape(mlir::MLIRContext* context, const PartialShape& shape);

// Reads the attributes of an op that has no definition to check them, in any of their spellings.
// One that is malformed, or absent without a default, reads as zero or empty.
class AttributeReader {
 public:
  // The first such fault goes into `status`, if that is given. An attribute may also be a field of
  // one of the dictionaries called `groups`. All three must outlive the reader.
  explicit AttributeReader(mlir::Operation* op, absl::Status* status = nullptr,
                           llvm::ArrayRef<llvm::StringLiteral> groups = {})
      : op_(op), status_(status), groups_(groups) {}

  // Null if it is absent.
  mlir::Attribute Find(llvm::StringRef name) const;

  int64_t Int(llvm::StringRef name, std::optional<int64_t> absent = std::nullopt) const;
  bool Flag(llvm::StringRef name, bool absent = false) const { return Int(name, absent) != 0; }
  double Float(llvm::StringRef name, std::optional<double> absent = std::nullopt) const;
  std::string Text(llvm::StringRef name, const char* absent = nullptr) const;

  // For these, absent means empty. A matrix of integers is read row by row.
  std::vector<int64_t> IntList(llvm::StringRef name) const;
  std::vector<std::string> TextList(llvm::StringRef name) const;
  // A serialized protobuf, as the integers in each of its fields from number 1 to `count`.
  std::vector<std::vector<int64_t>> IntFields(llvm::StringRef name, size_t count) const;

 private:
  void Refuse(llvm::StringRef name, std::string_view kind) const;

  mlir::Operation* op_;
  absl::Status* status_;
  llvm::ArrayRef<llvm::StringLiteral> groups_;
};

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_ATTRIBUTES_H_
