#include "tools/tenon/search_command.h"

#include <iostream>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "api/text.h"
#include "runtime/system/replace_file.h"
#include "tools/tenon/bench/load_generator.h"
#include "tools/tenon/bench/plot.h"
#include "tools/tenon/bench/report.h"
#include "tools/tenon/bench/search.h"
#include "tools/tenon/bench/tuning.h"
#include "tools/tenon/progress.h"

namespace tenon {
namespace {

// Each series is one way to batch, and is named by its flags.
class Searcher {
 public:
  Searcher(const BenchCommand& command, const Workload& workload)
      : command_(command),
        workload_(workload),
        target_(absl::ToDoubleMicroseconds(command.p99_target)) {}

  absl::Status Run() {
    Say(TableHeading());
    if (command_.tune) {
      TENON_ASSIGN_OR_RETURN(const int64_t largest_request, LargestRequest());
      Tune(largest_request);
    } else {
      all_.push_back(Measure(workload_.function, command_.runtime.batching));
      for (const Measurement& point : all_[0].points) {
        Say(TableRow(point) + (point.Meets(target_) ? "" : "  missed"));
      }
    }
    const Choice best = Best(all_, target_, goal());
    if (command_.json) PrintJson(best);
    if (best.point != nullptr) Conclude(best);
    if (!command_.plot.empty()) TENON_RETURN_IF_ERROR(Plot());
    return best.point != nullptr ? absl::OkStatus() : ExplainMiss();
  }

 private:
  bool has_fixed_load() const { return command_.tune && command_.load; }
  Goal goal() const {
    return has_fixed_load() && std::holds_alternative<Rate>(*command_.load) ? Goal::kLatency
                                                                            : Goal::kThroughput;
  }
  std::string TargetText() const { return absl::FormatDuration(command_.p99_target); }
  static std::string Label(const Series& series) {
    return series.name.empty() ? "the model as it is" : Legible(series.name);
  }

  void Say(const std::string& line) const {
    if (!command_.json) std::cout << line << '\n' << std::flush;
  }

  Series Measure(const LoadedFunction& function, const BatchingFlags& flags) {
    ModelService service(function.model, *function.signature, workload_.requests,
                         command_.runtime.request);
    LoadGenerator generator(service, machine_, command_.duration());
    const auto measure = [&](const Load& load) {
      const Progress progress("Measuring " + Describe(load));
      return generator.Measure(load);
    };
    if (has_fixed_load()) return {flags.ToString(), {measure(*command_.load)}};

    const Measurement saturated = measure(generator.SaturatingLoad());
    if (saturated.requests == 0) return {flags.ToString(), {saturated}};
    // A sweep is for its curve, and tuning only for where each curve ends.
    const double step = saturated.qps() / (command_.tune ? 2 : 8);
    const double first_rate = command_.load ? std::get<Rate>(*command_.load).per_second : step;
    return {flags.ToString(), Sweep(measure, {target_, first_rate, step, /*bisections=*/3})};
  }

  absl::StatusOr<int64_t> LargestRequest() const {
    TENON_ASSIGN_OR_RETURN(const ProgramFile file, workload_.file.Read());
    return LargestRequestOf(file.program);
  }

  void Tune(int64_t largest_request) {
    const LoadedFunction& given = workload_.function;
    RuntimeFlags runtime = command_.runtime;
    absl::Status last_refusal;
    for (const BatchingFlags& flags : BatchingCandidates(runtime.batching, largest_request, target_,
                                                         machine_.executor().Concurrency())) {
      runtime.batching = flags;
      const auto function =
          all_.empty() ? given : LoadFunction(workload_.file, given.signature->name, runtime);
      if (!function.ok()) {
        if (std::exchange(last_refusal, function.status()) != function.status()) {
          std::cerr << "Left out some settings: " << function.status().message() << '\n';
        }
        continue;
      }
      const Series& series = all_.emplace_back(Measure(*function, flags));
      const Measurement* best = Best({&series, 1}, target_, goal()).point;
      Say(best != nullptr ? TableRow(*best) + "  " + Label(series)
                          : TableRow(series.points[0]) + "  missed: " + Label(series));
    }
  }

  void Conclude(const Choice& best) const {
    Say(absl::StrFormat("\nWithin a p99 of %s: %.0f requests a second, at a p99 of %.1f us",
                        TargetText(), best.point->qps(), best.point->latencies->p99.count()));
    if (command_.tune) Say("Best: " + Label(*best.series));
  }

  void PrintJson(const Choice& best) const {
    const auto to_json = [](const Series& series, const Measurement& point) {
      return ToJson(point).Text("flags", series.name);
    };
    std::vector<JsonObject> points;
    for (const Series& series : all_) {
      for (const Measurement& point : series.points) points.push_back(to_json(series, point));
    }
    std::optional<JsonObject> winner;
    if (best.point != nullptr) winner = to_json(*best.series, *best.point);
    JsonObject json;
    json.Number("p99_target_us", target_.count()).Object("best", winner).List("points", points);
    std::cout << json.ToString() << '\n';
  }

  absl::Status Plot() const {
    std::vector<Series> labelled = all_;
    for (Series& series : labelled) {
      series.name = absl::StrReplaceAll(Label(series), {{"--batching ", ""}});
    }
    const std::string svg = PlotLatency(command_.model.path, labelled, target_);
    return ReplaceFile(command_.plot, [&](ByteSink write) { return write(svg); });
  }

  absl::Status ExplainMiss() const {
    const Measurement& lightest = all_[0].points[0];
    if (lightest.failures > 0) return Annotate(lightest.first_failure, "requests failed");
    return FailedPrecondition("nothing that was tried kept p99 within ", TargetText(),
                              "; give a longer --p99");
  }

  const BenchCommand& command_;
  const Workload& workload_;
  const Microseconds target_;
  Machine machine_;
  std::vector<Series> all_;
};

}  // namespace

absl::Status Search(const BenchCommand& command, const Workload& workload) {
  return Searcher(command, workload).Run();
}

}  // namespace tenon
