#include "tools/tenon/flag_values.h"

#include <cmath>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "api/batching_setting.h"

namespace tenon::flag {
namespace {

absl::Status Expected(const char* what, const std::string& text) {
  return InvalidArgument("expected ", what, ", but got '", text, "'");
}

std::optional<double> FiniteNumber(const std::string& text) {
  double number = 0;
  if (absl::SimpleAtod(text, &number) && std::isfinite(number)) return number;
  return std::nullopt;
}

template <typename Kind>
absl::StatusOr<Kind> Concurrency(const std::string& text) {
  if (const int count = Count(text).value_or(0); count >= 1 && count <= 65536) return Kind{count};
  return Expected("a whole number from 1 to 65536", text);
}

}  // namespace

absl::StatusOr<std::string> AnyText(const std::string& text) { return text; }

absl::StatusOr<std::string> InputPath(const std::string& text) {
  if (text.empty()) return Expected("a file name", text);
  return text;
}

absl::StatusOr<std::string> OutputPath(const std::string& text) {
  if (text == "-") return Expected("a file name (standard output is /dev/stdout)", text);
  return InputPath(text);
}

absl::StatusOr<std::string> NpzPath(const std::string& text) {
  if (absl::EndsWithIgnoreCase(text, ".json") || absl::EndsWithIgnoreCase(text, ".npy")) {
    return Expected("a .npz (JSON goes to standard output)", text);
  }
  return OutputPath(text);
}

absl::StatusOr<std::string> Assignment(const std::string& text) {
  if (absl::StrContains(text, '=')) return text;
  return Expected("NAME=VALUE (a whole request's file goes after --inputs)", text);
}

absl::StatusOr<std::string> BatchingSetting(const std::string& text) {
  TENON_RETURN_IF_ERROR(ParseBatchingSetting(text).status());
  return text;
}

absl::StatusOr<int> Count(const std::string& text) {
  if (int count = 0; absl::SimpleAtoi(text, &count) && count >= 0) return count;
  return Expected("a whole number from 0 to 2147483647", text);
}

absl::StatusOr<double> Tolerance(const std::string& text) {
  if (const double tolerance = FiniteNumber(text).value_or(-1); tolerance >= 0) return tolerance;
  return Expected("a number of at least 0", text);
}

absl::StatusOr<bool> OptimizationLevel(const std::string& text) {
  TENON_ASSIGN_OR_RETURN(const int level, Count(text));
  return level > 0;
}

absl::StatusOr<absl::Duration> Time(const std::string& text) {
  if (const double seconds = FiniteNumber(text).value_or(0); seconds > 0) {
    return absl::Seconds(seconds);
  }
  if (absl::StatusOr<absl::Duration> time = TimeWithUnit(text); time.ok()) return time;
  return Expected("a number of seconds above 0, or a time such as 5ms", text);
}

absl::StatusOr<absl::Duration> TimeWithUnit(const std::string& text) {
  const std::string plain =
      absl::StrReplaceAll(absl::AsciiStrToLower(text), {{" ", ""}, {"µ", "u"}});
  if (absl::Duration time; absl::ParseDuration(plain, &time) && time > absl::ZeroDuration() &&
                           time < absl::InfiniteDuration()) {
    return time;
  }
  return Expected("a time with its unit, such as 5ms or 800us", text);
}

absl::StatusOr<Clients> ClientCount(const std::string& text) { return Concurrency<Clients>(text); }

absl::StatusOr<InFlight> InFlightCount(const std::string& text) {
  return Concurrency<InFlight>(text);
}

absl::StatusOr<Rate> RequestRate(const std::string& text) {
  if (const double rate = FiniteNumber(text).value_or(0); rate > 0 && rate <= 1e9) {
    return Rate{rate};
  }
  return Expected("a number above 0, and at most 1e9", text);
}

absl::StatusOr<MlirStage> Stage(const std::string& text) {
  if (text == "tf") return MlirStage::kTf;
  if (text == "tf_mlrt") return MlirStage::kTfMlrt;
  return Expected("tf or tf_mlrt", text);
}

absl::StatusOr<Priority> Lane(const std::string& text) {
  if (absl::EqualsIgnoreCase(text, "normal")) return Priority::kNormal;
  if (absl::EqualsIgnoreCase(text, "low")) return Priority::kLow;
  return Expected("normal or low", text);
}

}  // namespace tenon::flag
