// Matching and replacing with RE2.
#include <algorithm>
#include <array>
#include <memory>
#include <string>

#include "ops/features/feature_ops.h"
#include "ops/features/text.h"
#include "ops/operand_shape.h"
#include "ops/scalar.h"
#include "re2/re2.h"
#include "runtime/allocator.h"

namespace tenon {
namespace {

using Regex = std::shared_ptr<const RE2>;

absl::StatusOr<Regex> Compile(std::string_view pattern) {
  auto regex = std::make_shared<const RE2>(std::string(pattern), RE2::Quiet);
  if (regex->ok()) return regex;
  return InvalidArgument("the pattern ", Quoted(pattern), " is invalid: ", regex->error());
}

// The pattern is an attribute, or else operand 1.
struct RegexOp {
  std::string pattern;
  Regex compiled;

  absl::Status CompileAttribute(const InitContext& c) {
    if (c.num_inputs() > 1) return absl::OkStatus();
    TENON_ASSIGN_OR_RETURN(compiled, Compile(pattern));
    return absl::OkStatus();
  }

  absl::Status InferShapes(PrepareContext& c) const { return ResultsLikeFirstOperand(c); }

  absl::StatusOr<Regex> RegexFor(const ComputeContext& c) const {
    if (compiled != nullptr) return compiled;
    TENON_ASSIGN_OR_RETURN(const auto text, ScalarOf<std::string_view>("pattern", c.input(1)));
    return Compile(text);
  }
};

struct FullMatch : RegexOp {
  absl::Status Init(InitContext& c) { return CompileAttribute(c); }

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Regex regex, RegexFor(c));
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, c.input(0).shape()));
    std::ranges::transform(c.input(0).values<std::string_view>(), result->mutable_data<bool>(),
                           [&](std::string_view text) {
                             return regex->Match({text.data(), text.size()}, 0, text.size(),
                                                 RE2::ANCHOR_BOTH, nullptr, 0);
                           });
    return absl::OkStatus();
  }
};

struct Replace : RegexOp {
  std::string rewrite;
  bool replace_global = true;

  // Deleting a class of characters, as most text models do with punctuation, needs no automaton
  // on ASCII text.
  bool deletes_class = false;
  std::array<bool, 128> is_kept = {};

  absl::Status Init(InitContext& c) {
    TENON_RETURN_IF_ERROR(CompileAttribute(c));
    deletes_class = compiled != nullptr && replace_global && rewrite.empty() &&
                    RE2::FullMatch(pattern, R"(\[(?:\[:\w+:\]|\\.|[^\[\]\\])+\]\+?)");
    for (int byte = 0; deletes_class && byte < std::ssize(is_kept); ++byte) {
      is_kept[byte] = !RE2::FullMatch(std::string(1, static_cast<char>(byte)), *compiled);
    }
    return absl::OkStatus();
  }

  absl::Status ReplaceAll(ComputeContext& c, const RE2& regex, const std::string& with) const {
    const int64_t references = std::ranges::count(with, '\\');
    Reservation buffer_room;
    return RewriteEach(c, [&](std::string_view text, std::string& out) {
      if (deletes_class && IsAscii(text)) {
        out.resize(text.size());
        char* end = out.data();
        for (const char byte : text) {
          *end = byte;
          end += is_kept[byte] ? 1 : 0;
        }
        out.resize(end - out.data());
        return absl::OkStatus();
      }
      const int64_t matches = replace_global ? std::ssize(text) + 1 : 1;
      const int64_t longest = AddSizes(MultiplySizes(matches, std::ssize(with)),
                                       MultiplySizes(references + 1, std::ssize(text)));
      TENON_RETURN_IF_ERROR(buffer_room.GrowTo(longest, c.allocator()));
      out = text;
      if (replace_global) {
        RE2::GlobalReplace(&out, regex, with);
      } else {
        RE2::Replace(&out, regex, with);
      }
      return absl::OkStatus();
    });
  }

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(const Regex regex, RegexFor(c));
    if (c.num_inputs() == 1) return ReplaceAll(c, *regex, rewrite);
    TENON_ASSIGN_OR_RETURN(const auto with, ScalarOf<std::string_view>("rewrite", c.input(2)));
    return ReplaceAll(c, *regex, std::string(with));
  }
};

}  // namespace

void RegisterRegexOps(OpRegistry& ops) {
  ops.Add("RegexFullMatch", "string, string -> bool", FullMatch{});
  ops.Add("StaticRegexFullMatch", "string -> bool", FullMatch{})
      .Attr("pattern", &RegexOp::pattern)
      .Required();
  ops.Add("RegexReplace", "string, string, string -> string", Replace{})
      .Attr("replace_global", &Replace::replace_global);
  ops.Add("StaticRegexReplace", "string -> string", Replace{})
      .Attr("pattern", &RegexOp::pattern)
      .Required()
      .Attr("rewrite", &Replace::rewrite)
      .Required()
      .Attr("replace_global", &Replace::replace_global);
}

}  // namespace tenon
