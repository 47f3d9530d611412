// Where the time of many requests went.
#ifndef TENON_TOOLS_TENON_BENCH_PROFILE_SUMMARY_H_
#define TENON_TOOLS_TENON_BENCH_PROFILE_SUMMARY_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tenon/profile.h"
#include "tools/tenon/bench/json_object.h"

namespace tenon {

// Its reports give the mean of a request, and need at least one.
class ProfileSummary {
 public:
  // The profile of one request.
  void Add(const Profile& profile);

  std::string FormatText() const;
  JsonObject ToJson() const;

 private:
  struct Row {
    void Add(const Row& other);

    std::string op;
    std::string node;
    int64_t calls = 0;
    int64_t nanos = 0;
    double flops = 0;
  };

  // The slowest come first.
  std::vector<Row> ByNode() const;
  std::vector<Row> ByOp() const;

  std::string FormatTable(const char* heading, std::vector<Row> rows) const;
  std::vector<JsonObject> RowsToJson(const std::vector<Row>& rows, bool with_nodes) const;
  double Each(int64_t total) const { return static_cast<double>(total) / requests_; }

  std::map<uint32_t, Row> nodes_;  // By op key.
  int64_t requests_ = 0;
  int64_t nanos_ = 0;
  int64_t plan_hits_ = 0;
  int64_t plan_misses_ = 0;
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_PROFILE_SUMMARY_H_
