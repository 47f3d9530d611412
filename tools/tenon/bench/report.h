// What `tenon bench` prints of its measurements.
#ifndef TENON_TOOLS_TENON_BENCH_REPORT_H_
#define TENON_TOOLS_TENON_BENCH_REPORT_H_

#include <string>

#include "tools/tenon/bench/json_object.h"
#include "tools/tenon/bench/measurement.h"

namespace tenon {

// Such as "8 clients".
std::string Describe(const Load& load);

std::string FormatText(const Measurement& measurement);

// The latencies are null if no request succeeded.
JsonObject ToJson(const Measurement& measurement);

// A table of measurements. The lines have no end, so that a note can follow.
std::string TableHeading();
std::string TableRow(const Measurement& measurement);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_REPORT_H_
