// Nearly every op is spelled `name items {attributes} : types`, where an item is an operand, a
// value or `key = value`. So one parser reads them all, and tables say what differs.
#include "compiler/hlo/text/ops.h"

#include <optional>
#include <utility>

#include "compiler/hlo/text/attributes.h"
#include "compiler/hlo/text/short_types.h"
#include "mlir/IR/Builders.h"

namespace tenon::compiler::hlo {
namespace {

using llvm::StringRef;
using mlir::AsmParser;
using mlir::Attribute;
using mlir::failure;
using mlir::ParseResult;
using mlir::success;

// The attribute that a key stands for, in one op or in any. "0" and "1" are the first and second
// value without a key.
struct Alias {
  StringRef op;
  StringRef key;
  StringRef attribute;
};
constexpr Alias kAliases[] = {
    {"broadcast", "sizes", "broadcast_sizes"},
    {"compare", "0", "comparison_direction"},
    {"compare", "1", "compare_type"},
    {"composite", "0", "name"},
    {"cstr_require", "0", "error_message"},
    {"dynamic_iota", "dim", "iota_dimension"},
    {"dynamic_slice", "sizes", "slice_sizes"},
    {"fft", "length", "fft_length"},
    {"fft", "type", "fft_type"},
    {"iota", "dim", "iota_dimension"},
    {"reverse", "dims", "dimensions"},
    {"rng", "distribution", "rng_distribution"},
    {"rng_bit_generator", "algorithm", "rng_algorithm"},
    {"transpose", "dims", "permutation"},
    {"", "0", "value"},
    {"", "config", "einsum_config"},
    {"", "dim", "dimension"},
    {"", "dims", "broadcast_dimensions"},
    {"", "high", "edge_padding_high"},
    {"", "interior", "interior_padding"},
    {"", "lhs_dilate", "lhs_dilation"},
    {"", "low", "edge_padding_low"},
    {"", "pad", "padding"},
    {"", "reverse", "window_reversal"},
    {"", "rhs_dilate", "rhs_dilation"},
    {"", "stride", "window_strides"},
};

class OpParser {
 public:
  OpParser(mlir::OpAsmParser& parser, mlir::OperationState& state)
      : parser_(parser),
        builder_(parser.getBuilder()),
        state_(state),
        name_(state.name.stripDialect()) {}

  ParseResult Parse() {
    const StringRef dialect = state_.name.getDialectNamespace();
    if (name_ == "reduce") return ParseReduce();
    if (name_ == "while") return ParseWhile();
    if (name_ == "assuming") return ParseAssuming();
    if (name_ == "constant" && dialect != "index") return ParseConstant();
    if (name_ == "extract_slice") return ParseExtractSlice();
    if (name_ == "mesh") return ParseMesh();
    if (name_ == "sharding_constraint" || name_ == "reshard") return ParseResharding();
    if (name_ == "sharding_group" && parser_.parseOperand(operands_.emplace_back())) {
      return failure();
    }
    if (name_ == "optimization_barrier" && ParseAttributes()) return failure();
    if (name_ == "composite" && ParseItem()) return failure();
    if (mlir::StringAttr target; succeeded(parser_.parseOptionalSymbolName(target))) {
      state_.attributes.set("call_target_name", target);
    }
    if (succeeded(parser_.parseOptionalLParen())) {
      if (ParseItems() || parser_.parseRParen()) return failure();
      if (name_ == "optimization_barrier") return success();  // It is empty, and has no types.
    }
    return failure(ParseItems() || ParseAttributes() || ParseTypes());
  }

 private:
  using Operand = mlir::OpAsmParser::UnresolvedOperand;
  using Argument = mlir::OpAsmParser::Argument;

  ParseResult Error(const llvm::Twine& message) {
    return parser_.emitError(parser_.getNameLoc(), message);
  }

  void Set(StringRef key, Attribute value) {
    const Alias* alias = llvm::find_if(kAliases, [&](const Alias& candidate) {
      return candidate.key == key && (candidate.op.empty() || candidate.op == name_);
    });
    state_.attributes.set(alias == std::end(kAliases) ? key : alias->attribute, value);
  }

  ParseResult ParseAttributes() {
    mlir::NamedAttrList more;
    if (parser_.parseOptionalAttrDict(more)) return failure();
    for (const mlir::NamedAttribute item : more) {
      state_.attributes.set(item.getName(), item.getValue());
    }
    return success();
  }

  ParseResult ParseItems() {
    do {
      if (ParseItem()) return failure();
    } while (succeeded(parser_.parseOptionalComma()));
    return success();
  }

  // It may be absent.
  ParseResult ParseItem() {
    Operand operand;
    if (const auto read = parser_.parseOptionalOperand(operand); read.has_value()) {
      operands_.push_back(operand);
      if (failed(*read)) return failure();
      return succeeded(parser_.parseOptionalLSquare()) ? ParseSubscript() : success();
    }
    Attribute value;
    if (ParseOptionalValue(parser_, value)) return failure();
    const auto key = llvm::dyn_cast_if_present<mlir::StringAttr>(value);
    if (key && !key.empty() && succeeded(parser_.parseOptionalEqual())) return ParseKeyed(key);
    if (value) Set(std::to_string(values_without_key_++), value);
    return success();
  }

  ParseResult ParseKeyed(StringRef key) {
    if (key == "dim_numbers") return ParseLayouts(parser_, state_.attributes);
    if (key == "window") {
      mlir::NamedAttrList fields;
      if (parser_.parseLBrace() || ParseFields(parser_, fields)) return failure();
      for (const mlir::NamedAttribute field : fields) Set(field.getName(), field.getValue());
      return parser_.parseRBrace();
    }
    if (key == "format") return ParseFloatFormat();
    Attribute value;
    if (ParseValue(parser_, value)) return failure();
    if (key != "batching_dims" && key != "contracting_dims") {
      Set(key, value);
      return success();
    }
    const std::string axes = key.drop_back(1).str() + "ensions";
    Set("lhs_" + axes, std::exchange(value, nullptr));
    if (parser_.parseKeyword("x") || ParseValue(parser_, value)) return failure();
    Set("rhs_" + axes, value);
    return success();
  }

  ParseResult ParseFloatFormat() {
    StringRef format;
    int64_t exponent = 0;
    int64_t mantissa = 0;
    if (parser_.parseKeyword(&format)) return failure();
    if (!format.consume_front("e") || format.consumeInteger(10, exponent) ||
        !format.consume_front("m") || format.getAsInteger(10, mantissa)) {
      return Error("expected a format such as e5m10");
    }
    Set("exponent_bits", builder_.getI64IntegerAttr(exponent));
    Set("mantissa_bits", builder_.getI64IntegerAttr(mantissa));
    return success();
  }

  // What follows the "[" of `%x[1]`, `%x[%i, %j]` or `%x [0:4, 1:9:2]`.
  ParseResult ParseSubscript() {
    if (name_ == "extract") {
      return failure(parser_.parseOperandList(operands_) || parser_.parseRSquare());
    }
    if (name_ != "slice") {
      Attribute index;
      if (ParseValue(parser_, index)) return failure();
      Set("index", index);
      return parser_.parseRSquare();
    }
    llvm::SmallVector<int64_t> starts;
    llvm::SmallVector<int64_t> limits;
    llvm::SmallVector<int64_t> strides;
    while (failed(parser_.parseOptionalRSquare())) {
      if ((!starts.empty() && parser_.parseComma()) ||
          parser_.parseInteger(starts.emplace_back()) || parser_.parseColon() ||
          parser_.parseInteger(limits.emplace_back())) {
        return failure();
      }
      strides.push_back(1);
      if (succeeded(parser_.parseOptionalColon()) && parser_.parseInteger(strides.back())) {
        return failure();
      }
    }
    Set("start_indices", builder_.getDenseI64ArrayAttr(starts));
    Set("limit_indices", builder_.getDenseI64ArrayAttr(limits));
    Set("strides", builder_.getDenseI64ArrayAttr(strides));
    return success();
  }

  ParseResult Resolve(mlir::TypeRange operands, mlir::TypeRange results) {
    llvm::append_range(state_.types, results);
    return parser_.resolveOperands(operands_, operands, parser_.getNameLoc(), state_.operands);
  }

  ParseResult ParseTypes() {
    llvm::SmallVector<mlir::Type> types;
    llvm::SmallVector<mlir::Type> results;
    if (parser_.parseOptionalColonTypeList(types)) return failure();
    if (types.size() == 1) {
      if (const auto function = llvm::dyn_cast<mlir::FunctionType>(types[0])) {
        return Resolve(function.getInputs(), function.getResults());
      }
    }
    if (succeeded(parser_.parseOptionalKeyword("to"))
            ? parser_.parseType(results.emplace_back())
            : parser_.parseOptionalArrowTypeList(results)) {
      return failure();
    }
    if (!results.empty()) return Resolve(types, results);
    const auto whole = ExpandShortTypes(builder_, name_, operands_.size(), types);
    if (!whole.ok()) return Error(std::string(whole.status().message()));
    return Resolve(whole->getInputs(), whole->getResults());
  }

  // `%x[offsets] [sizes] [strides]`, each of which is a number or an operand.
  ParseResult ParseExtractSlice() {
    if (parser_.parseOperand(operands_.emplace_back())) return failure();
    for (const char* name : {"static_offsets", "static_sizes", "static_strides"}) {
      llvm::SmallVector<int64_t> numbers;
      const auto parse_entry = [&]() -> ParseResult {
        const auto read = parser_.parseOptionalInteger(numbers.emplace_back());
        if (read.has_value()) return *read;
        numbers.back() = mlir::ShapedType::kDynamic;
        return parser_.parseOperand(operands_.emplace_back());
      };
      if (parser_.parseCommaSeparatedList(AsmParser::Delimiter::Square, parse_entry)) {
        return failure();
      }
      Set(name, builder_.getDenseI64ArrayAttr(numbers));
    }
    llvm::SmallVector<mlir::Type> types(operands_.size(), builder_.getIndexType());
    mlir::Type result;
    return failure(ParseAttributes() || parser_.parseColonType(types.front()) ||
                   parser_.parseKeywordType("to", result) ||
                   Resolve(types, llvm::ArrayRef(result)));
  }

  ParseResult ParseMesh() {
    mlir::StringAttr name;
    return failure(parser_.parseSymbolName(name) || parser_.parseEqual() || SkipSharding(parser_) ||
                   ParseAttributes());
  }

  ParseResult ParseResharding() {
    return failure(parser_.parseOperand(operands_.emplace_back()) || SkipSharding(parser_) ||
                   ParseAttributes() || ParseTypes());
  }

  ParseResult ParseConstant() {
    // A quantized constant has another type than its value, so it is printed almost generically.
    if (succeeded(parser_.parseOptionalLParen())) {
      return failure(parser_.parseRParen() ||
                     (succeeded(parser_.parseOptionalLess()) &&
                      (ParseAttributes() || parser_.parseGreater())) ||
                     ParseAttributes() || ParseTypes());
    }
    mlir::TypedAttr value;
    if (ParseAttributes() || ParseElements(parser_, value)) return failure();
    Set("value", value);
    state_.addTypes(value.getType());
    return success();
  }

  ParseResult ParseAssuming() {
    llvm::SmallVector<mlir::Type> results;
    const mlir::Type witness = builder_.getI1Type();
    mlir::Region& body = *state_.addRegion();
    if (parser_.parseOperand(operands_.emplace_back()) ||
        parser_.parseOptionalArrowTypeList(results) || Resolve(llvm::ArrayRef(witness), results) ||
        parser_.parseRegion(body)) {
      return failure();
    }
    // A yield of nothing is not printed.
    const mlir::OperationState yield(state_.location, "shape.assuming_yield");
    mlir::Block& block = body.empty() ? body.emplaceBlock() : body.back();
    if (results.empty() && (block.empty() || block.back().getName() != yield.name)) {
      block.push_back(mlir::Operation::create(yield));
    }
    return ParseAttributes();
  }

  ParseResult ParseWhile() {
    llvm::SmallVector<Argument> arguments;
    llvm::SmallVector<mlir::Type> types;
    if (parser_.parseAssignmentList(arguments, operands_) ||
        parser_.parseOptionalColonTypeList(types) || Resolve(types, types) ||
        parser_.parseOptionalAttrDictWithKeyword(state_.attributes)) {
      return failure();
    }
    for (auto [argument, type] : llvm::zip(arguments, types)) argument.type = type;
    return failure(
        parser_.parseKeyword("cond") || parser_.parseRegion(*state_.addRegion(), arguments) ||
        parser_.parseKeyword("do") || parser_.parseRegion(*state_.addRegion(), arguments));
  }

  ParseResult ParseReduce() {
    llvm::SmallVector<Operand> initial;
    do {
      if (parser_.parseLParen() || parser_.parseOperand(operands_.emplace_back()) ||
          parser_.parseKeyword("init") || parser_.parseColon() ||
          parser_.parseOperand(initial.emplace_back()) || parser_.parseRParen()) {
        return failure();
      }
    } while (succeeded(parser_.parseOptionalComma()));
    operands_.append(initial);
    std::optional<mlir::OperationName> applied;
    if (succeeded(parser_.parseOptionalKeyword("applies"))) {
      applied = parser_.parseCustomOperationName();
      if (!applied) return failure();
    }
    if (parser_.parseKeyword("across") || ParseItem() || ParseAttributes() || ParseTypes()) {
      return failure();
    }
    return applied ? BuildReducer(*applied) : ParseReducer();
  }

  // Its arguments come in pairs, of an accumulator and an element.
  ParseResult ParseReducer() {
    llvm::SmallVector<Argument> accumulators;
    llvm::SmallVector<Argument> elements;
    if (parser_.parseKeyword("reducer")) return failure();
    while (succeeded(parser_.parseOptionalLParen())) {
      if (parser_.parseArgument(accumulators.emplace_back(), /*allowType=*/true) ||
          parser_.parseComma() ||
          parser_.parseArgument(elements.emplace_back(), /*allowType=*/true) ||
          parser_.parseRParen()) {
        return failure();
      }
    }
    accumulators.append(elements);
    return parser_.parseRegion(*state_.addRegion(), accumulators);
  }

  ParseResult BuildReducer(mlir::OperationName applied) {
    if (applied.isRegistered()) return Error("expected a StableHLO op after \"applies\"");
    const mlir::Type scalar = state_.operands.back().getType();
    const mlir::Location place = state_.location;
    mlir::OpBuilder builder(parser_.getContext());
    mlir::Block* body =
        builder.createBlock(state_.addRegion(), {}, {scalar, scalar}, {place, place});
    mlir::Operation* op =
        builder.create(place, applied.getIdentifier(), body->getArguments(), scalar);
    builder.create(place, builder.getStringAttr("stablehlo.return"), op->getResults());
    return success();
  }

  mlir::OpAsmParser& parser_;
  mlir::Builder& builder_;
  mlir::OperationState& state_;
  StringRef name_;
  llvm::SmallVector<Operand> operands_;
  int values_without_key_ = 0;
};

}  // namespace

ParseResult ParseOp(mlir::OpAsmParser& parser, mlir::OperationState& state) {
  return OpParser(parser, state).Parse();
}

}  // namespace tenon::compiler::hlo
