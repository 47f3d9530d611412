#include <algorithm>
#include <array>
#include <iostream>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_format.h"
#include "runtime/disassembler.h"
#include "tools/tenon/commands.h"
#include "tools/tenon/model_file.h"
#include "tools/tensor_files/request.h"

namespace tenon {
namespace {

std::string FormatBytes(size_t bytes) {
  if (bytes < 1024) return Cat(bytes, " B");
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return absl::StrFormat("%.1f %s", amount, kUnits[unit]);
}

size_t StoredBytes(const Tensor& tensor) {
  if (tensor.dtype() != DType::kString) return tensor.num_bytes();
  size_t bytes = 0;
  for (std::string_view text : tensor.values<std::string_view>()) bytes += text.size();
  return bytes;
}

void PrintSignatures(const Program& program, std::ostream& out) {
  for (const EntryPoint& entry : program.entry_points) {
    out << "\nSignature " << entry.name << '\n';
    for (const TensorSpec& input : entry.inputs) out << "  input   " << Describe(input) << '\n';
    for (const TensorSpec& output : entry.outputs) out << "  output  " << Describe(output) << '\n';
  }
}

void PrintOps(const Program& program, std::ostream& out) {
  std::map<std::string_view, int> count_of;
  for (const Node& node : program.nodes) ++count_of[node.op];
  std::vector<std::pair<std::string_view, int>> counts(count_of.begin(), count_of.end());
  std::ranges::stable_sort(counts, std::greater(), [](const auto& entry) { return entry.second; });
  out << "\nOps: " << program.nodes.size() << '\n';
  for (const auto& [op, count] : counts) out << absl::StrFormat("%8d  ", count) << op << '\n';
}

void PrintWeights(const Program& program, std::ostream& out) {
  constexpr size_t kShown = 10;
  struct Weight {
    size_t bytes;
    const Tensor* tensor;
  };
  std::vector<Weight> weights;
  size_t total = 0;
  for (const Tensor& constant : program.constants) {
    weights.push_back({StoredBytes(constant), &constant});
    total += weights.back().bytes;
  }
  std::ranges::stable_sort(weights, std::greater(), &Weight::bytes);
  out << "\nWeights: " << weights.size() << ", of " << FormatBytes(total) << " in all\n";
  for (size_t i = 0; i < std::min(weights.size(), kShown); ++i) {
    out << absl::StrFormat("%12s  ", FormatBytes(weights[i].bytes)) << *weights[i].tensor << '\n';
  }
  if (weights.size() > kShown) out << "  and " << weights.size() - kShown << " more, none larger\n";
}

}  // namespace

absl::Status Execute(const InspectCommand& command) {
  TENON_ASSIGN_OR_RETURN(const ProgramFile file, OpenProgram(command.model));
  std::cout << absl::StrFormat("Format version: %d\nFingerprint: %016x\nSize: %s\n",
                               file.format_version, file.fingerprint, FormatBytes(file.size));
  PrintSignatures(file.program, std::cout);
  PrintOps(file.program, std::cout);
  PrintWeights(file.program, std::cout);
  std::cout << "\nDisassembly:\n" << Disassemble(file.program);
  return absl::OkStatus();
}

}  // namespace tenon
