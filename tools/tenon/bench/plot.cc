#include "tools/tenon/bench/plot.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "api/text.h"

namespace tenon {
namespace {

// In pixels. The legend goes below the axes.
constexpr double kWidth = 860;
constexpr double kLeft = 80;
constexpr double kRight = kWidth - 40;
constexpr double kTop = 50;
constexpr double kBottom = 420;
constexpr double kLegendTop = kBottom + 70;
constexpr double kLegendLine = 20;

// They stay apart for colour-blind readers. Further curves repeat them, dashed.
constexpr std::array kColors = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#000000"};

struct Point {
  double qps;
  double micros;
};

struct Curve {
  std::string name;
  std::vector<Point> points;
};

Curve CurveOf(std::string name, const Series& series, Microseconds Latencies::* latency) {
  Curve curve{std::move(name)};
  for (const Measurement& point : series.points) {
    if (point.latencies) curve.points.push_back({point.qps(), (*point.latencies.*latency).count()});
  }
  return curve;
}

std::vector<Curve> CurvesOf(std::span<const Series> all) {
  if (all.size() == 1) {
    return {CurveOf("p50", all[0], &Latencies::p50), CurveOf("p99", all[0], &Latencies::p99),
            CurveOf("p99.9", all[0], &Latencies::p999)};
  }
  std::vector<Curve> curves;
  for (const Series& series : all) curves.push_back(CurveOf(series.name, series, &Latencies::p99));
  return curves;
}

// The least of 1, 2 and 5 times a power of ten that is at least `value`.
double RoundStep(double value) {
  const double power = std::pow(10, std::floor(std::log10(value)));
  for (double factor : {1, 2, 5}) {
    if (factor * power >= value) return factor * power;
  }
  return 10 * power;
}

std::string FormatMicros(double micros) {
  if (micros >= 1e6) return absl::StrFormat("%g s", micros / 1e6);
  if (micros >= 1e3) return absl::StrFormat("%g ms", micros / 1e3);
  return absl::StrFormat("%g µs", micros);
}

// Throughput is linear from 0. Latency is logarithmic, over whole powers of ten.
class Chart {
 public:
  Chart(std::span<const Curve> curves, double target) {
    double most_qps = 1;
    double least_micros = target;
    double most_micros = target;
    for (const Curve& curve : curves) {
      for (const Point& point : curve.points) {
        most_qps = std::max(most_qps, point.qps);
        least_micros = std::min(least_micros, point.micros);
        most_micros = std::max(most_micros, point.micros);
      }
    }
    qps_step_ = RoundStep(most_qps / 8);
    qps_steps_ = static_cast<int>(std::ceil(most_qps / qps_step_));
    least_power_ = static_cast<int>(std::floor(Power(least_micros)));
    most_power_ = static_cast<int>(std::floor(Power(most_micros))) + 1;
  }

  void DrawAxes(std::string_view title, const char* latency_label) {
    constexpr char kGrid[] = R"(stroke="#ddd")";
    for (int step = 0; step <= qps_steps_; ++step) {
      const double x = X(step * qps_step_);
      Line(x, kTop, x, kBottom, kGrid);
      Text(x, kBottom + 20, "middle", absl::StrFormat("%.10g", step * qps_step_));
    }
    for (int power = least_power_; power <= most_power_; ++power) {
      const double micros = std::pow(10, power);
      Line(kLeft, Y(micros), kRight, Y(micros), kGrid);
      Text(kLeft - 8, Y(micros) + 4, "end", FormatMicros(micros));
    }
    Text((kLeft + kRight) / 2, kBottom + 44, "middle", "Requests served a second");
    Text(kLeft - 8, kTop - 20, "end", latency_label);
    Text((kLeft + kRight) / 2, kTop - 20, "middle", title);
  }

  void DrawTarget(double micros) {
    Line(kLeft, Y(micros), kRight, Y(micros), R"(stroke="#666" stroke-dasharray="2 4")");
    Text(kLeft + 8, Y(micros) - 6, "start", "p99 target: " + FormatMicros(micros));
  }

  void DrawCurve(const Curve& curve, size_t index) {
    const char* color = kColors[index % kColors.size()];
    const std::string style =
        absl::StrFormat(R"(stroke="%s" stroke-width="2"%s)", color,
                        index < kColors.size() ? "" : R"( stroke-dasharray="6 3")");
    for (size_t i = 0; i < curve.points.size(); ++i) {
      const Point& from = curve.points[i == 0 ? 0 : i - 1];
      const Point& to = curve.points[i];
      if (i > 0) Line(X(from.qps), Y(from.micros), X(to.qps), Y(to.micros), style);
      absl::StrAppendFormat(&body_, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"%s\"/>\n",
                            X(to.qps), Y(to.micros), color);
    }
    const double y = kLegendTop + index * kLegendLine;
    Line(kLeft, y - 4, kLeft + 28, y - 4, style);
    Text(kLeft + 36, y, "start", curve.name);
  }

  std::string Finish(double height) const {
    return absl::StrFormat(R"(<svg xmlns="http://www.w3.org/2000/svg" width="%1$g" height="%2$g" )"
                           R"(viewBox="0 0 %1$g %2$g" font-family="sans-serif" font-size="13">
<rect width="%1$g" height="%2$g" fill="white"/>
%3$s</svg>
)",
                           kWidth, height, body_);
  }

 private:
  static double Power(double micros) { return std::log10(std::max(micros, 1e-3)); }

  double X(double qps) const { return std::lerp(kLeft, kRight, qps / (qps_step_ * qps_steps_)); }
  double Y(double micros) const {
    return std::lerp(kBottom, kTop, (Power(micros) - least_power_) / (most_power_ - least_power_));
  }

  void Line(double x1, double y1, double x2, double y2, const std::string& style) {
    absl::StrAppendFormat(&body_, "<line x1=\"%.1f\" y1=\"%.1f\" x2=\"%.1f\" y2=\"%.1f\" %s/>\n",
                          x1, y1, x2, y2, style);
  }

  void Text(double x, double y, const char* anchor, std::string_view text) {
    absl::StrAppendFormat(
        &body_, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n", x, y, anchor,
        absl::StrReplaceAll(Legible(text), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}}));
  }

  double qps_step_;
  int qps_steps_;
  int least_power_;
  int most_power_;
  std::string body_;
};

}  // namespace

std::string PlotLatency(std::string_view title, std::span<const Series> all, Microseconds target) {
  const std::vector<Curve> curves = CurvesOf(all);
  Chart chart(curves, target.count());
  chart.DrawAxes(title, all.size() == 1 ? "Latency" : "p99");
  chart.DrawTarget(target.count());
  for (size_t i = 0; i < curves.size(); ++i) chart.DrawCurve(curves[i], i);
  return chart.Finish(kLegendTop + curves.size() * kLegendLine);
}

}  // namespace tenon
