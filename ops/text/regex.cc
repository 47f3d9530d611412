// Matching and replacing with RE2.
#include <unistr.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string>

#include "ops/engines/pacer.h"
#include "ops/operands.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/text/text.h"
#include "ops/text/text_ops.h"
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

// What RE2::GlobalReplace makes of `text`. That cannot be interrupted, although each of its
// searches may read all the rest of the text.
void ReplaceEveryMatch(Pacer& pacer, const RE2& regex, const std::string& with,
                       std::string_view text, std::string& out) {
  re2::StringPiece groups[10];  // A rewrite names them by one digit.
  const int count = 1 + RE2::MaxSubmatch(with);
  const bool has_groups = count <= 1 + regex.NumberOfCapturingGroups();
  const re2::StringPiece whole(text.empty() ? "" : text.data(), text.size());
  out.clear();
  size_t copied = 0;
  for (size_t from = 0, last_end = SIZE_MAX;
       has_groups && from <= text.size() &&
       regex.Match(whole, from, text.size(), RE2::UNANCHORED, groups, count);) {
    SpendOn(pacer, text.substr(from), 2);
    const size_t begin = groups[0].data() - whole.data();
    if (groups[0].empty() && begin == last_end) {
      if (from == text.size()) break;
      // No empty match directly follows another match, so the search moves on by one character.
      ucs4_t code = 0;
      from += std::max(
          1, u8_mbtoucr(&code, reinterpret_cast<const uint8_t*>(&text[from]), text.size() - from));
      continue;
    }
    out += text.substr(copied, begin - copied);
    regex.Rewrite(&out, with, groups, count);
    from = copied = last_end = begin + groups[0].size();
  }
  out += text.substr(copied);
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
    Pacer pacer(c);
    std::ranges::transform(c.input(0).values<std::string_view>(), result->mutable_data<bool>(),
                           [&](std::string_view text) {
                             SpendOn(pacer, text, 10);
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
    Pacer pacer(c);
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
      if (replace_global) {
        ReplaceEveryMatch(pacer, regex, with, text, out);
      } else {
        out = text;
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
