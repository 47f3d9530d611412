// What a flag's text may be. Each refusal says what was expected.
#ifndef TENON_TOOLS_TENON_FLAG_VALUES_H_
#define TENON_TOOLS_TENON_FLAG_VALUES_H_

#include <string>

#include "absl/time/time.h"
#include "tenon/batching.h"
#include "tenon/compiler.h"
#include "tools/tenon/bench/measurement.h"

namespace tenon::flag {

absl::StatusOr<std::string> AnyText(const std::string& text);
absl::StatusOr<std::string> InputPath(const std::string& text);
absl::StatusOr<std::string> OutputPath(const std::string& text);
absl::StatusOr<std::string> NpzPath(const std::string& text);          // To write.
absl::StatusOr<std::string> Assignment(const std::string& text);       // NAME=VALUE.
absl::StatusOr<std::string> BatchingSetting(const std::string& text);  // The same, of an attribute.

absl::StatusOr<int> Count(const std::string& text);  // From 0.
absl::StatusOr<double> Tolerance(const std::string& text);
absl::StatusOr<bool> OptimizationLevel(const std::string& text);  // Whether to optimize.

// These are above 0 and finite. Only in the first may the unit be left out, for seconds.
absl::StatusOr<absl::Duration> Time(const std::string& text);
absl::StatusOr<absl::Duration> TimeWithUnit(const std::string& text);

absl::StatusOr<Clients> ClientCount(const std::string& text);
absl::StatusOr<InFlight> InFlightCount(const std::string& text);
absl::StatusOr<Rate> RequestRate(const std::string& text);

absl::StatusOr<MlirStage> Stage(const std::string& text);
absl::StatusOr<Priority> Lane(const std::string& text);

}  // namespace tenon::flag

#endif  // TENON_TOOLS_TENON_FLAG_VALUES_H_
