#include "compiler/dialects/tf_executor.h"

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/IR/DialectImplementation.h"

// Generated code needs the headers above.
#include "dialects/tf_executor.dialect.cc.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/tf_executor.typedef.cc.inc"
#define GET_OP_CLASSES
#include "dialects/tf_executor.op.cc.inc"

namespace tenon::tf_executor {
namespace {

mlir::OperandRange DataOf(mlir::Region& contents) { return DataOperands(&contents.back().back()); }

// The syntax spells no result types: they are those of the terminator's operands.
template <typename Op>
mlir::ParseResult Finish(mlir::OpAsmParser& parser, mlir::OperationState& state) {
  mlir::Region& contents = *state.regions.front();
  Op::ensureTerminator(contents, parser.getBuilder(), state.location);
  llvm::append_range(state.types, DataOf(contents).getTypes());
  return parser.parseOptionalAttrDict(state.attributes);
}

void PrintContents(mlir::OpAsmPrinter& printer, mlir::Operation* op) {
  printer << ' ';
  printer.printRegion(op->getRegion(0));
  printer.printOptionalAttrDict(op->getAttrs());
}

template <typename Op>
mlir::LogicalResult VerifyOutputs(Op op) {
  const mlir::OperandRange data = DataOf(op.getContents());
  if (llvm::any_of(data.getTypes(), llvm::IsaPred<ControlType>)) {
    return op.emitOpError("ends with a control edge before a value");
  }
  if (data.size() == op.getOutputs().size()) return mlir::success();
  return op.emitOpError("needs one result for each value that it ends with");
}

}  // namespace

mlir::OperandRange DataOperands(mlir::Operation* op) {
  mlir::OperandRange values = op->getOperands();
  while (!values.empty() && llvm::isa<ControlType>(values.back().getType())) {
    values = values.drop_back();
  }
  return values;
}

void TfExecutorDialect::initialize() {
  addTypes<ControlType, TokenType>();
  addOperations<GraphOp, IslandOp, FetchOp, YieldOp, ControlTriggerOp, SwitchOp, SwitchNOp, MergeOp,
                EnterOp, ExitOp, LoopCondOp, SourceOp, SinkOp>();
  allowUnknownOperations();  // So that they are listed with the other unsupported ops.
}

mlir::ParseResult GraphOp::parse(mlir::OpAsmParser& parser, mlir::OperationState& result) {
  return mlir::failure(parser.parseRegion(*result.addRegion()) || Finish<GraphOp>(parser, result));
}

void GraphOp::print(mlir::OpAsmPrinter& p) { PrintContents(p, *this); }

mlir::LogicalResult GraphOp::verifyRegions() { return VerifyOutputs(*this); }

mlir::ParseResult IslandOp::parse(mlir::OpAsmParser& parser, mlir::OperationState& result) {
  const mlir::Type control = ControlType::get(parser.getContext());
  llvm::SmallVector<mlir::OpAsmParser::UnresolvedOperand> controls;
  if (parser.parseOperandList(controls, mlir::AsmParser::Delimiter::OptionalParen) ||
      parser.resolveOperands(controls, control, result.operands)) {
    return mlir::failure();
  }
  mlir::Region& contents = *result.addRegion();
  if (mlir::succeeded(parser.parseOptionalKeyword("wraps"))) {
    mlir::Block& block = contents.emplaceBlock();
    mlir::Operation* wrapped = parser.parseGenericOperation(&block, block.end());
    if (wrapped == nullptr) return mlir::failure();
    mlir::OpBuilder builder(parser.getContext());
    builder.setInsertionPointToEnd(&block);
    YieldOp::create(builder, wrapped->getLoc(), wrapped->getResults());
  } else if (parser.parseRegion(contents)) {
    return mlir::failure();
  }
  if (Finish<IslandOp>(parser, result)) return mlir::failure();
  result.addTypes(control);
  return mlir::success();
}

void IslandOp::print(mlir::OpAsmPrinter& p) {
  if (!getControls().empty()) p << '(' << getControls() << ')';
  PrintContents(p, *this);
}

mlir::LogicalResult IslandOp::verifyRegions() { return VerifyOutputs(*this); }

}  // namespace tenon::tf_executor
