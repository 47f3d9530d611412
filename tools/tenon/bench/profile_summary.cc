#include "tools/tenon/bench/profile_summary.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "absl/strings/str_format.h"
#include "api/text.h"

namespace tenon {
namespace {

std::optional<double> Gigaflops(double flops, int64_t nanos) {
  return flops > 0 && nanos > 0 ? std::optional(flops / nanos) : std::nullopt;
}

}  // namespace

void ProfileSummary::Row::Add(const Row& other) {
  calls += other.calls;
  nanos += other.nanos;
  flops += other.flops;
}

void ProfileSummary::Add(const Profile& profile) {
  ++requests_;
  plan_hits_ += profile.plan_hits;
  plan_misses_ += profile.plan_misses;
  for (const Profile::Event& event : profile.events) {
    Row& row = nodes_[event.op_key];
    if (row.calls == 0) row = {std::string(event.op), std::string(event.node)};
    row.Add({.calls = 1, .nanos = event.nanos, .flops = event.flops});
    nanos_ += event.nanos;
  }
}

std::vector<ProfileSummary::Row> ProfileSummary::ByNode() const {
  std::vector<Row> rows;
  rows.reserve(nodes_.size());
  for (const auto& [key, row] : nodes_) rows.push_back(row);
  std::ranges::sort(rows, std::greater(), &Row::nanos);
  return rows;
}

std::vector<ProfileSummary::Row> ProfileSummary::ByOp() const {
  std::vector<Row> rows;
  for (const auto& [key, node] : nodes_) {
    const auto row = std::ranges::find(rows, node.op, &Row::op);
    (row == rows.end() ? rows.emplace_back(Row{node.op}) : *row).Add(node);
  }
  std::ranges::sort(rows, std::greater(), &Row::nanos);
  return rows;
}

std::string ProfileSummary::FormatTable(const char* heading, std::vector<Row> rows) const {
  constexpr size_t kShown = 30;
  if (rows.size() > kShown) {
    Row rest{absl::StrFormat("%d others", rows.size() - kShown)};
    for (; rows.size() > kShown; rows.pop_back()) rest.Add(rows.back());
    rows.push_back(rest);
  }
  std::string text =
      absl::StrFormat("\n%12s%8s%9s%9s  %s\n", "us", "share", "calls", "GFLOP/s", heading);
  for (const Row& row : rows) {
    const std::optional<double> speed = Gigaflops(row.flops, row.nanos);
    absl::StrAppendFormat(&text, "%12.3f%7.1f%%%9.4g%9s  %s\n", Each(row.nanos) / 1e3,
                          100.0 * row.nanos / std::max<int64_t>(nanos_, 1), Each(row.calls),
                          speed ? absl::StrFormat("%.1f", *speed) : "-",
                          Legible(row.node.empty() ? row.op : row.node + " (" + row.op + ")"));
  }
  return text;
}

std::string ProfileSummary::FormatText() const {
  return absl::StrFormat(
             "\nThe mean of %d profiled requests: %.3f us in nodes, %.4g plan hits, %.4g plan "
             "misses\n",
             requests_, Each(nanos_) / 1e3, Each(plan_hits_), Each(plan_misses_)) +
         FormatTable("node", ByNode()) + FormatTable("op", ByOp());
}

std::vector<JsonObject> ProfileSummary::RowsToJson(const std::vector<Row>& rows,
                                                   bool with_nodes) const {
  std::vector<JsonObject> list;
  for (const Row& row : rows) {
    JsonObject& json = list.emplace_back();
    if (with_nodes) json.Text("node", row.node);
    json.Text("op", row.op)
        .Number("us", Each(row.nanos) / 1e3)
        .Number("calls", Each(row.calls))
        .Number("gflops", Gigaflops(row.flops, row.nanos));
  }
  return list;
}

JsonObject ProfileSummary::ToJson() const {
  return JsonObject()
      .Count("requests", requests_)
      .Number("plan_hits", Each(plan_hits_))
      .Number("plan_misses", Each(plan_misses_))
      .List("nodes", RowsToJson(ByNode(), /*with_nodes=*/true))
      .List("ops", RowsToJson(ByOp(), /*with_nodes=*/false));
}

}  // namespace tenon
