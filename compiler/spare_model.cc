#include "compiler/spare_model.h"

#include <filesystem>
#include <system_error>

namespace tenon {
namespace {

namespace fs = std::filesystem;

bool IsPartOfSavedModel(const fs::path& path) {
  std::error_code absent;
  for (fs::path part = fs::canonical(path, absent); part.has_relative_path();
       part = part.parent_path()) {
    for (const char* graph : {"saved_model.pb", "saved_model.pbtxt"}) {
      const fs::path name = part.filename();
      if ((name == graph || name == "variables" || name == "assets") &&
          fs::exists(part.parent_path() / graph, absent)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

absl::Status CheckOutputSparesModel(const std::string& output, const ModelSource& source) {
  std::error_code absent;
  if ((!source.text && fs::equivalent(output, source.path, absent)) || IsPartOfSavedModel(output)) {
    return InvalidArgument("the output ", output, " would overwrite the model");
  }
  return absl::OkStatus();
}

}  // namespace tenon
