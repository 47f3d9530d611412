#include "tenon/trace.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_format.h"
#include "api/text.h"

namespace tenon {

std::string ChromeTrace(const Profile& profile) {
  int64_t origin = INT64_MAX;
  std::set<int> threads;
  for (const Profile::Event& event : profile.events) {
    origin = std::min(origin, event.start_nanos);
    threads.insert(event.thread);
  }

  // Threads count from 1 here, since Linux's thread 0 is the idle one.
  std::string json = R"({"displayTimeUnit": "ns", "traceEvents": [
{"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "tenon"}})";
  for (int thread : threads) {
    absl::StrAppendFormat(&json, R"(,
{"ph": "M", "pid": 1, "tid": %d, "name": "thread_name", "args": {"name": "%s"}})",
                          thread + 1,
                          thread == 0 ? "caller" : absl::StrFormat("helper %d", thread));
  }
  for (const Profile::Event& event : profile.events) {
    absl::StrAppendFormat(&json, R"(,
{"ph": "X", "pid": 1, "tid": %d, "ts": %.3f, "dur": %.3f, "name": %s, "args": {"node": %s)",
                          event.thread + 1, (event.start_nanos - origin) / 1e3, event.nanos / 1e3,
                          JsonString(event.op), JsonString(event.node));
    if (event.flops > 0 && event.nanos > 0) {
      absl::StrAppendFormat(&json, R"(, "GFLOP/s": %.3f)", event.flops / event.nanos);
    }
    json += "}}";
  }
  return json + "\n]}\n";
}

}  // namespace tenon
