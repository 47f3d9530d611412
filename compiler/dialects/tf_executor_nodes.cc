// The syntax and the checks of tf_executor's control flow nodes.
#include "compiler/dialects/tf_executor.h"

namespace tenon::tf_executor {
namespace {

using Operands = llvm::SmallVector<mlir::OpAsmParser::UnresolvedOperand>;

// What a node's short form, which spells only the type of its data, stands for. Control edges
// follow on both sides.
struct Types {
  llvm::SmallVector<mlir::Type> takes;
  llvm::SmallVector<mlir::Type> gives;
};

mlir::Type ScalarType(mlir::Type neighbor, unsigned bits) {
  return mlir::RankedTensorType::get({}, mlir::IntegerType::get(neighbor.getContext(), bits));
}

Types PassesOn(mlir::Type data) { return {{data}, {data}}; }

// Parses `: type {attributes}`, where the type is a function's, or the short form.
mlir::ParseResult ParseTypes(mlir::OpAsmParser& parser, mlir::OperationState& state,
                             const Operands& operands,
                             llvm::function_ref<Types(mlir::Type)> expand) {
  mlir::Type spelled;
  if (parser.parseColonType(spelled)) return mlir::failure();
  Types types;
  if (const auto function = llvm::dyn_cast<mlir::FunctionType>(spelled)) {
    types = {llvm::to_vector(function.getInputs()), llvm::to_vector(function.getResults())};
  } else {
    const mlir::Type control = ControlType::get(parser.getContext());
    types = expand(spelled);
    if (types.takes.size() < operands.size()) types.takes.resize(operands.size(), control);
    if (!types.gives.empty()) types.gives.push_back(control);
  }
  state.addTypes(types.gives);
  return mlir::failure(
      parser.resolveOperands(operands, types.takes, parser.getNameLoc(), state.operands) ||
      parser.parseOptionalAttrDict(state.attributes));
}

mlir::ParseResult ParseNode(mlir::OpAsmParser& parser, mlir::OperationState& state,
                            llvm::function_ref<Types(mlir::Type)> expand) {
  Operands operands;
  return mlir::failure(parser.parseOperandList(operands) ||
                       ParseTypes(parser, state, operands, expand));
}

void PrintTypes(mlir::OpAsmPrinter& printer, mlir::Operation* op) {
  printer << " : ";
  printer.printFunctionalType(op);
  printer.printOptionalAttrDict(op->getDiscardableAttrDictionary().getValue());
}

void PrintNode(mlir::OpAsmPrinter& printer, mlir::Operation* op) {
  printer << ' ' << op->getOperands();
  PrintTypes(printer, op);
}

mlir::LogicalResult VerifyCounts(mlir::Operation* op, size_t takes, size_t gives) {
  const mlir::OperandRange data = DataOperands(op);
  if (data.size() == takes && op->getNumResults() == gives + 1 &&
      llvm::all_of(data.getTypes(), llvm::IsaPred<mlir::TensorType>)) {
    return mlir::success();
  }
  return op->emitOpError("must take ")
         << takes << " tensors and give " << gives << ", besides control edges";
}

}  // namespace

mlir::ParseResult SwitchOp::parse(mlir::OpAsmParser& parser, mlir::OperationState& result) {
  return ParseNode(parser, result, [](mlir::Type data) {
    return Types{{data, ScalarType(data, 1)}, {data, data}};
  });
}
void SwitchOp::print(mlir::OpAsmPrinter& p) { PrintNode(p, *this); }
mlir::LogicalResult SwitchOp::verify() { return VerifyCounts(*this, 2, 2); }

mlir::ParseResult SwitchNOp::parse(mlir::OpAsmParser& parser, mlir::OperationState& result) {
  Operands operands;
  uint16_t count = 0;
  if (parser.parseOperandList(operands) || parser.parseKeyword("of") ||
      parser.parseInteger(count) ||
      parser.parseOperandList(operands, mlir::AsmParser::Delimiter::OptionalParen)) {
    return mlir::failure();
  }
  return ParseTypes(parser, result, operands, [&](mlir::Type data) {
    return Types{{data, ScalarType(data, 32)}, llvm::SmallVector<mlir::Type>(count, data)};
  });
}
void SwitchNOp::print(mlir::OpAsmPrinter& p) {
  p << ' ' << getInputs() << " of " << getOutputs().size();
  PrintTypes(p, *this);
}
mlir::LogicalResult SwitchNOp::verify() {
  return VerifyCounts(*this, 2, std::max<size_t>(getOutputs().size(), 1));
}

mlir::ParseResult MergeOp::parse(mlir::OpAsmParser& parser, mlir::OperationState& result) {
  return ParseNode(parser, result, [](mlir::Type data) {
    return Types{{data, data}, {data, ScalarType(data, 32)}};
  });
}
void MergeOp::print(mlir::OpAsmPrinter& p) { PrintNode(p, *this); }
mlir::LogicalResult MergeOp::verify() {
  return VerifyCounts(*this, std::max<size_t>(DataOperands(*this).size(), 1), 2);
}

mlir::ParseResult EnterOp::parse(mlir::OpAsmParser& parser, mlir::OperationState& result) {
  Operands operands;
  std::string name;
  if (parser.parseOperandList(operands) || parser.parseKeyword("frame") ||
      parser.parseString(&name)) {
    return mlir::failure();
  }
  result.addAttribute("frame_name", parser.getBuilder().getStringAttr(name));
  if (int64_t ignored = 0; mlir::succeeded(parser.parseOptionalKeyword("parallel_iterations")) &&
                           parser.parseInteger(ignored)) {
    return mlir::failure();
  }
  const bool is_constant = mlir::succeeded(parser.parseOptionalKeyword("constant"));
  result.addAttribute("is_constant", parser.getBuilder().getBoolAttr(is_constant));
  return ParseTypes(parser, result, operands, PassesOn);
}
void EnterOp::print(mlir::OpAsmPrinter& p) {
  p << ' ' << getInputs() << " frame ";
  p.printString(getFrameName());
  if (getIsConstant()) p << " constant";
  PrintTypes(p, *this);
}
mlir::LogicalResult EnterOp::verify() { return VerifyCounts(*this, 1, 1); }

mlir::ParseResult ExitOp::parse(mlir::OpAsmParser& parser, mlir::OperationState& result) {
  return ParseNode(parser, result, PassesOn);
}
void ExitOp::print(mlir::OpAsmPrinter& p) { PrintNode(p, *this); }
mlir::LogicalResult ExitOp::verify() { return VerifyCounts(*this, 1, 1); }

mlir::ParseResult LoopCondOp::parse(mlir::OpAsmParser& parser, mlir::OperationState& result) {
  return ParseNode(parser, result, PassesOn);
}
void LoopCondOp::print(mlir::OpAsmPrinter& p) { PrintNode(p, *this); }
mlir::LogicalResult LoopCondOp::verify() { return VerifyCounts(*this, 1, 1); }

mlir::ParseResult SourceOp::parse(mlir::OpAsmParser& parser, mlir::OperationState& result) {
  return ParseTypes(parser, result, {}, [](mlir::Type data) {
    return Types{{}, {data, TokenType::get(data.getContext())}};
  });
}
void SourceOp::print(mlir::OpAsmPrinter& p) { PrintTypes(p, *this); }
mlir::LogicalResult SourceOp::verify() {
  if (getInputs().empty() && getToken().hasOneUse() &&
      llvm::isa<SinkOp>(*getToken().user_begin())) {
    return mlir::success();
  }
  return emitOpError("must have no operand, and give its token to one sink");
}

mlir::ParseResult SinkOp::parse(mlir::OpAsmParser& parser, mlir::OperationState& result) {
  Operands operands;
  if (parser.parseOperandList(operands, mlir::AsmParser::Delimiter::Square) ||
      parser.parseOperandList(operands)) {
    return mlir::failure();
  }
  return ParseTypes(parser, result, operands, [](mlir::Type data) {
    return Types{{TokenType::get(data.getContext()), data}, {}};
  });
}
void SinkOp::print(mlir::OpAsmPrinter& p) {
  p << " [" << getInputs().front() << "] " << getInputs().drop_front();
  PrintTypes(p, *this);
}
mlir::LogicalResult SinkOp::verify() {
  const mlir::OperandRange data = DataOperands(*this);
  if (data.size() == 2 && llvm::isa<TokenType>(data[0].getType()) &&
      data[0].getDefiningOp<SourceOp>() && llvm::isa<mlir::TensorType>(data[1].getType())) {
    return mlir::success();
  }
  return emitOpError("must take a source's token and one tensor, besides control edges");
}

}  // namespace tenon::tf_executor
