#include "tools/tenon/output_files.h"

#include <filesystem>
#include <set>
#include <system_error>

#include "compiler/spare_model.h"

namespace tenon {

namespace fs = std::filesystem;

absl::Status CheckOutputs(const std::vector<std::string>& outputs, const ModelFlags& model,
                          std::vector<std::string> inputs) {
  inputs.insert(inputs.end(), model.plugins.begin(), model.plugins.end());
  std::set<fs::path> written;
  for (const std::string& output : outputs) {
    std::error_code absent;
    if (output.empty() || fs::is_other(output, absent)) continue;  // A device or a pipe.
    TENON_RETURN_IF_ERROR(CheckOutputSparesModel(output, ModelSource::File(model.path)));
    if (fs::is_directory(output, absent)) {
      return InvalidArgument("the output ", output, " is a folder; give a file's name");
    }
    if (const fs::path folder = fs::path(output).parent_path();
        !folder.empty() && fs::status(folder, absent).type() == fs::file_type::not_found) {
      return NotFound("cannot write ", output, ": there is no folder ", folder.string());
    }
    for (const std::string& input : inputs) {
      if (fs::equivalent(output, input, absent)) {
        return InvalidArgument("the output ", output, " would overwrite a file that is read");
      }
    }
    const fs::path real = fs::weakly_canonical(fs::absolute(output, absent), absent);
    if (!real.empty() && !written.insert(real).second) {
      return InvalidArgument(output, " is given for two outputs");
    }
  }
  return absl::OkStatus();
}

std::vector<std::string> PathsIn(const InputFlags& flags) {
  std::vector<std::string> paths;
  paths.reserve(flags.files.size() + flags.assignments.size());
  for (const std::string& file : flags.files) paths.push_back(file == "-" ? "/dev/stdin" : file);
  for (const std::string& assignment : flags.assignments) {
    const size_t mark = assignment.find("=@");
    if (mark != std::string::npos) paths.push_back(assignment.substr(mark + 2));
  }
  return paths;
}

}  // namespace tenon
