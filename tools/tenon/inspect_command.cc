#include <array>
#include <filesystem>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <string_view>

#include "absl/strings/str_format.h"
#include "api/text.h"
#include "compiler/compile_program.h"
#include "runtime/bytecode/disassembler.h"
#include "tenon/op_registry.h"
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

void PrintSignature(const EntryPoint& entry, std::ostream& out) {
  out << "\nSignature " << Legible(entry.name) << '\n';
  for (size_t i = 0; i < entry.inputs.size(); ++i) {
    const bool has_default = !entry.defaults.empty() && entry.defaults[i] >= 0;
    out << "  input   " << Describe(entry.inputs[i]) << (has_default ? ", with a default\n" : "\n");
  }
  for (const TensorSpec& output : entry.outputs) out << "  output  " << Describe(output) << '\n';
}

// For a source that does not compile. The error then lists all that is unsupported.
void PrintDeclaredSignatures(const ModelFlags& flags, std::ostream& out) {
  if (std::error_code absent; std::filesystem::is_fifo(flags.path, absent)) return;  // It is spent.
  const auto entries = ListSignatures(ModelSource::File(flags.path), flags.compile);
  if (!entries.ok()) return;
  for (const EntryPoint& entry : *entries) PrintSignature(entry, out);
  out << '\n' << std::flush;
}

void PrintSignatures(const Program& program, std::ostream& out) {
  for (const EntryPoint& entry : program.entry_points) {
    PrintSignature(entry, out);
    out << (entry.rows_independent ? "  Its rows are independent.\n"
                                   : "  Its rows are not known to be independent.\n");
  }
}

// What a node leaves out, or sets to the default, is not shown.
void PrintBatching(const Program& program, std::ostream& out) {
  const std::shared_ptr<const OpDef> op = BuiltinOps().Find("BatchFunction");
  for (const Node& node : program.nodes) {
    if (node.op != op->name()) continue;
    out << "\nBatchFunction " << Legible(node.name) << '\n';
    for (const AttributeDef& def : op->attributes()) {
      const AttributeValue* value = FindAttribute(node.attributes, def.name);
      if (value == nullptr || def.name == "f" || def.name.starts_with('_')) continue;
      if (def.required || ToString(*value) != ToString(def.default_value)) {
        out << "  " << def.name << " = " << ToString(*value) << '\n';
      }
    }
    const bool* independent =
        std::get_if<bool>(FindAttribute(node.attributes, "_rows_independent"));
    out << (independent != nullptr && *independent
                ? "  Its rows are independent, so batches need no padding.\n"
                : "  Its rows are not known to be independent.\n");
  }
}

void PrintOps(const Program& program, std::ostream& out) {
  std::map<std::string_view, int> count_of;
  for (const Node& node : program.nodes) ++count_of[node.op];
  std::multimap<int, std::string_view, std::greater<>> by_count;
  for (const auto& [op, count] : count_of) by_count.emplace(count, op);
  out << "\nOps: " << program.nodes.size() << '\n';
  for (const auto& [count, op] : by_count) out << absl::StrFormat("%8d  ", count) << op << '\n';
}

void PrintWeights(const Program& program, std::ostream& out) {
  constexpr size_t kShown = 10;
  std::multimap<size_t, const Tensor*, std::greater<>> by_size;
  size_t total = 0;
  for (const Tensor& constant : program.constants) {
    total += by_size.emplace(StoredBytes(constant), &constant)->first;
  }
  out << "\nWeights: " << by_size.size() << ", of " << FormatBytes(total) << " in all\n";
  size_t shown = 0;
  for (const auto& [bytes, weight] : by_size) {
    if (shown++ == kShown) break;
    out << absl::StrFormat("%12s  ", FormatBytes(bytes)) << *weight << '\n';
  }
  if (by_size.size() > kShown) out << "  and " << by_size.size() - kShown << " more, none larger\n";
}

}  // namespace

absl::Status Execute(const InspectCommand& command) {
  const absl::StatusOr<ModelFile> model =
      ModelFile::Open(command.model, ModelFile::Purpose::kInspect);
  if (!model.ok()) {
    PrintDeclaredSignatures(command.model, std::cout);
    return model.status();
  }
  TENON_ASSIGN_OR_RETURN(const ProgramFile file, model->Read());
  std::cout << absl::StrFormat("Format version: %d\nFingerprint: %016x\nSize: %s\n",
                               file.format_version, file.fingerprint, FormatBytes(file.size));
  PrintSignatures(file.program, std::cout);
  PrintBatching(file.program, std::cout);
  PrintOps(file.program, std::cout);
  PrintWeights(file.program, std::cout);
  std::cout << "\nDisassembly:\n" << Disassemble(file.program);
  return absl::OkStatus();
}

}  // namespace tenon
