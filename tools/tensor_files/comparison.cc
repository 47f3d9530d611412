#include "tools/tensor_files/comparison.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <limits>
#include <sstream>
#include <vector>

#include "tools/tensor_files/json_output.h"
#include "tools/tensor_files/json_tensor.h"
#include "tools/tensor_files/numbers.h"
#include "tools/tensor_files/request.h"

namespace tenon {
namespace {

constexpr long double kInfinity = std::numeric_limits<long double>::infinity();

bool IsRounded(DType dtype) { return (kFloatTypes | kComplexTypes).contains(dtype); }

// Between floats, the least tolerance under which they match. Between others, zero if they do.
long double Difference(const Tensor& got, const Tensor& wanted, int64_t index) {
  if (got.dtype() == DType::kString) {
    return got.data<std::string_view>()[index] == wanted.data<std::string_view>()[index] ? 0 : 1;
  }
  if (got.dtype() == DType::kBool) {
    return got.data<bool>()[index] == wanted.data<bool>()[index] ? 0 : 1;
  }
  const Number x = GetNumber(got, index);
  const Number y = GetNumber(wanted, index);
  const auto is_nan = [](Number z) { return std::isnan(z.real()) || std::isnan(z.imag()); };
  if (x == y || (is_nan(x) && is_nan(y))) return 0;
  const long double difference = std::abs(x - y) / (IsRounded(got.dtype()) ? 1 + std::abs(y) : 1);
  return std::isnan(difference) ? kInfinity : difference;
}

std::string Spell(const Tensor& tensor, int64_t index) {
  constexpr size_t kShown = 60;
  std::ostringstream out;
  PrintJsonElement(tensor, index, out);
  return out.view().size() > kShown ? Cat(out.view().substr(0, kShown), "...") : out.str();
}

struct Verdict {
  bool matches;
  long double worst;
  std::string text;
};

Verdict Compare(const Tensor& got, const Tensor& wanted, double tolerance) {
  const int64_t count = got.num_elements();
  // numpy makes an empty list float64, whatever it was meant to hold.
  const bool is_comparable =
      count == 0 || got.dtype() == wanted.dtype() ||
      (kNumberTypes.contains(got.dtype()) && kNumberTypes.contains(wanted.dtype()));
  if (!is_comparable || got.shape() != wanted.shape()) {
    return {false, kInfinity, Cat("got ", got, ", but expected ", wanted)};
  }
  if (!IsRounded(got.dtype())) tolerance = 0;
  long double worst = 0;
  int64_t worst_index = 0;
  int64_t misses = 0;
  for (int64_t i = 0; i < count; ++i) {
    const long double difference = Difference(got, wanted, i);
    if (difference > tolerance) ++misses;
    if (difference > worst) std::tie(worst, worst_index) = std::pair(difference, i);
  }
  if (worst == 0) return {true, 0, "equal"};
  const std::string place = got.rank() == 0 ? "" : Cat(" at ", PlaceOf(worst_index, got.shape()));
  return {misses == 0, worst,
          Cat(misses == 0 ? "matches" : Cat(misses, " of ", count, " values differ"),
              kNumberTypes.contains(got.dtype())
                  ? Cat("; the worst difference is ", std::setprecision(3), worst)
                  : "; the first is",
              place, ": got ", Spell(got, worst_index), ", expected ", Spell(wanted, worst_index))};
}

// For each output, what is expected of it, or null.
absl::StatusOr<std::vector<const Tensor*>> Pair(std::span<const NamedTensor> outputs,
                                                std::span<const NamedTensor> expected) {
  std::string names;
  for (const NamedTensor& output : outputs) names += Cat(names.empty() ? "" : ", ", output.name);
  if (expected.empty() && !outputs.empty()) {
    return InvalidArgument("nothing is expected; the outputs are ", names);
  }
  std::vector<const Tensor*> wanted(outputs.size());
  for (const auto& [name, tensor] : expected) {
    size_t position = std::ranges::find(outputs, name, &NamedTensor::name) - outputs.begin();
    if (position == outputs.size()) position = PositionNamedBy(name).value_or(position);
    if (position >= outputs.size()) {
      return InvalidArgument("there is no output ", std::quoted(name),
                             outputs.empty() ? "" : "; the outputs are ", names);
    }
    if (std::exchange(wanted[position], &tensor) != nullptr) {
      return InvalidArgument("output ", std::quoted(outputs[position].name), " is expected twice");
    }
  }
  return wanted;
}

}  // namespace

absl::Status CompareOutputs(std::span<const NamedTensor> outputs,
                            std::span<const NamedTensor> expected, double tolerance,
                            std::ostream& out) {
  TENON_ASSIGN_OR_RETURN(const std::vector<const Tensor*> wanted, Pair(outputs, expected));
  absl::Status status;
  long double worst = 0;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto& [name, tensor] = outputs[i];
    const Verdict verdict = wanted[i] == nullptr ? Verdict{true, 0, "not checked"}
                                                 : Compare(tensor, *wanted[i], tolerance);
    out << name << ": " << verdict.text << '\n';
    if (verdict.matches || verdict.worst <= worst) continue;
    worst = verdict.worst;
    status =
        FailedPrecondition("output ", std::quoted(name), " is not as expected: ", verdict.text);
  }
  return status;
}

}  // namespace tenon
