#include "fuzz/support/mutate_text.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "fuzz/support/dice.h"

namespace tenon::fuzz {
namespace {

struct Piece {
  size_t start;
  size_t size;
};

// The pieces that start after a character of `openers`, and stop before one of `closers`.
std::vector<Piece> Between(const std::string& text, const char* openers, const char* closers) {
  std::vector<Piece> pieces;
  for (size_t at = text.find_first_of(openers); at != std::string::npos;
       at = text.find_first_of(openers, at + 1)) {
    const size_t end = text.find_first_of(closers, at + 1);
    if (end != std::string::npos && end > at + 1) pieces.push_back({at + 1, end - at - 1});
  }
  return pieces;
}

std::vector<Piece> Numbers(const std::string& text) {
  std::vector<Piece> numbers = Between(text, " <[x-", " ,]>x\n");
  std::erase_if(numbers, [&](Piece piece) { return !absl::ascii_isdigit(text[piece.start]); });
  return numbers;
}

std::string OtherNumber(const std::string& old, Dice& dice) {
  int64_t number = 0;
  if (!absl::SimpleAtoi(old, &number)) return dice.OneOf({"0.0", "-1.0", "1.0e38", "0x7FC00000"});
  dice.Change(number);
  return dice.OneIn(12) ? "?" : std::to_string(number);
}

std::string OtherType(const std::string& old, Dice& dice) {
  const size_t last_size = old.rfind('x') + 1;
  const std::string element = old.substr(last_size);
  if (dice.OneIn(3)) {
    return old.substr(0, last_size) +
           dice.OneOf({"i1", "i4", "i8", "ui8", "i32", "i64", "ui64", "index", "f16", "bf16", "f32",
                       "f64", "complex<f32>", "!tf_type.string", "!tf_type.variant",
                       "!tf_type.resource"});
  }
  return dice.OneIn(2) ? dice.OneOf({"", "*x", "?x", "0x"}) + element
                       : dice.OneOf({"?x", "0x", "1x", "2x"}) + old;
}

// What MLIR allows, and no exporter writes.
std::string OddType(Dice& dice) {
  return dice.OneOf({"i32",
                     "index",
                     "none",
                     "tuple<>",
                     "tuple<tensor<f32>, tensor<f32>>",
                     "vector<2xi32>",
                     "memref<*xf32>",
                     "!tf_type.string",
                     "!tf_executor.control",
                     "!mlrt.future",
                     "tensor<2xi0>",
                     "tensor<2xi128>",
                     "tensor<f80>",
                     "tensor<2xcomplex<i8>>",
                     "tensor<?x?xf32, #tf_type.names<0, 70000>>",
                     "tensor<4611686018427387904x2xi32>",
                     "tensor<!tf_type.resource<i32>>",
                     "tensor<!tf_type.variant<tensor<*xi4>>>",
                     "tensor<*x!quant.uniform<i8:f32:3, {1.0, 2.0}>>",
                     "tensor<2x!quant.uniform<u4:f16, 1.0:3>>"});
}

std::string OddValue(Dice& dice) {
  if (dice.OneIn(8)) return OddType(dice);
  if (dice.OneIn(6)) return "dense<1> : " + OddType(dice);
  return dice.OneOf({"unit",
                     "true",
                     "-1",
                     "1.5",
                     "1 : i0",
                     "-1 : i128",
                     "1.0 : f80",
                     "\"\"",
                     "@main",
                     "@a::@b",
                     "[]",
                     "[[]]",
                     "[unit]",
                     "[@main]",
                     "[-1, 99]",
                     "{}",
                     "array<i1: true>",
                     "array<i32: -1, 9>",
                     "array<i64>",
                     "array<f32: 1.0>",
                     "#tf_type.shape<*>",
                     "dense<> : tensor<0xi64>",
                     "dense<1.0> : tensor<2xf32>",
                     "dense<\"a\"> : tensor<2xi64>",
                     "dense<\"a\"> : tensor<2x!tf_type.string>",
                     "sparse<> : tensor<2xi64>",
                     "dense_resource<a> : tensor<2xi64>"});
}

// Replaces a whole type everywhere, or gives an attribute a value of any kind.
void MakeOdd(std::string& text, Dice& dice) {
  const bool changes_type = dice.OneIn(2);
  const std::vector<Piece> pieces =
      changes_type ? Between(text, "<", "<>") : Between(text, "=", ",}\n");
  if (pieces.empty()) return;
  const Piece piece = dice.Pick(pieces);
  if (changes_type) {
    const std::string old = "tensor<" + text.substr(piece.start, piece.size) + ">";
    text = absl::StrReplaceAll(text, {{old, OddType(dice)}});
  } else {
    // The old value may have commas, so it stays, under another name.
    text.insert(piece.start, " " + OddValue(dice) + ", tf.old =");
  }
}

void MutateOnce(std::string& text, Dice& dice) {
  enum Kind : uint8_t { kNumber, kType, kName, kString, kValue, kItem, kLine };
  const Kind kind =
      dice.OneOf({kNumber, kNumber, kNumber, kType, kType, kName, kString, kValue, kItem, kLine});
  const std::vector<Piece> pieces = kind == kNumber   ? Numbers(text)
                                    : kind == kType   ? Between(text, "<", "<>")
                                    : kind == kName   ? Between(text, "%@", " ,():\n")
                                    : kind == kString ? Between(text, "\"", "\" ,({")
                                    : kind == kValue  ? Between(text, "=", ",}\n")
                                    : kind == kItem   ? Between(text, "[({,", ",])}")
                                                      : Between(text, "\n", "\n");
  if (pieces.empty()) return;
  const Piece piece = dice.Pick(pieces);
  const Piece sibling = dice.Pick(pieces);
  const std::string old = text.substr(piece.start, piece.size);
  std::string fresh = text.substr(sibling.start, sibling.size);
  if (kind == kNumber) fresh = OtherNumber(old, dice);
  if (kind == kType && !dice.OneIn(4)) fresh = OtherType(old, dice);
  if (kind == kItem || kind == kLine) {
    if (dice.OneIn(2)) {
      text.erase(piece.start, piece.size + (text[piece.start + piece.size] == ',' ? 1 : 0));
      return;
    }
    fresh = old + (kind == kItem ? "," : "\n") + (dice.OneIn(2) ? old : fresh);
  }
  // A type is spelled at each use, and a size in each type that has it.
  if ((kind == kType && !dice.OneIn(8)) || (kind == kNumber && dice.OneIn(2))) {
    const char before = text[piece.start - 1];
    const char after = text[piece.start + piece.size];
    text = absl::StrReplaceAll(text, {{before + old + after, before + fresh + after}});
  } else {
    text.replace(piece.start, piece.size, fresh);
  }
}

}  // namespace

size_t MutateText(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  Dice dice(seed);
  std::string text(data, data + size);
  const bool is_binary =
      std::ranges::any_of(text, [](char c) { return static_cast<uint8_t>(c) < '\t'; });
  if (is_binary || size == 0 || dice.OneIn(8)) return LLVMFuzzerMutate(data, size, max_size);
  const bool is_mlir = text.find("func.func") != std::string::npos;
  (is_mlir && dice.OneIn(4) ? MakeOdd : MutateOnce)(text, dice);
  if (text.size() > max_size) return size;
  std::ranges::copy(text, data);
  return text.size();
}

}  // namespace tenon::fuzz
