// What `tenon bench` prints.
#ifndef TENON_TOOLS_TENON_BENCH_REPORT_H_
#define TENON_TOOLS_TENON_BENCH_REPORT_H_

#include <string>

#include "tools/tenon/bench/load_generator.h"

namespace tenon {

std::string FormatText(const Measurement& measurement);

// One object on one line. The latencies are null if no request succeeded.
std::string FormatJson(const Measurement& measurement);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_REPORT_H_
