#include "tools/tenon/bench/batching_flags.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace tenon {
namespace {

std::string ShellWord(const std::string& text) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_=,.-/").find(c) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return text;
  return '\'' + absl::StrReplaceAll(text, {{"'", R"('\'')"}}) + '\'';
}

}  // namespace

absl::StatusOr<BatchingOptions> BatchingFlags::ToOptions(const std::string& function) const {
  BatchingOptions options{.enabled = !off, .assume_independent_rows = assume_independent_rows};
  if (whole) options.signatures = {function};
  TENON_ASSIGN_OR_RETURN(options.overrides, ParseBatchingSettings(settings));
  return options;
}

std::string BatchingFlags::ToString() const {
  std::vector<std::string> flags;
  if (off) flags.emplace_back("--no-batching");
  if (whole) flags.emplace_back("--batch-whole");
  if (assume_independent_rows) flags.emplace_back("--assume-independent-rows");
  for (const std::string& setting : settings) flags.push_back("--batching " + ShellWord(setting));
  return absl::StrJoin(flags, " ");
}

}  // namespace tenon
