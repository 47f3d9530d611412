// `tenon bench --sweep` and `--tune`.
#ifndef TENON_TOOLS_TENON_SEARCH_COMMAND_H_
#define TENON_TOOLS_TENON_SEARCH_COMMAND_H_

#include "tools/tenon/commands.h"
#include "tools/tenon/workload.h"

namespace tenon {

absl::Status Search(const BenchCommand& command, const Workload& workload);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_SEARCH_COMMAND_H_
