#include "tools/tensor_files/input_file.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "runtime/lfs_pointer.h"
#include "tools/tensor_files/budget.h"
#include "tools/tensor_files/json_request.h"
#include "tools/tensor_files/json_tensor.h"
#include "tools/tensor_files/npy.h"
#include "tools/tensor_files/npz.h"

namespace tenon {
namespace {

absl::StatusOr<std::string> ReadBytes(const std::string& path) {
  const std::string failure = Cat("cannot read ", path);
  std::FILE* const file = path == "-" ? stdin : std::fopen(path.c_str(), "rb");
  if (file == nullptr) return absl::ErrnoToStatus(errno, failure);
  const absl::Cleanup close_file = [file] {
    if (file != stdin) std::fclose(file);
  };
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (const size_t size = std::fread(block.data(), 1, block.size(), file)) {
    // The file and its tensors have to fit together.
    if (bytes.size() > MachineBudget()->limit() / 2) {
      return ResourceExhausted(failure, ": it is over half of this machine's memory");
    }
    bytes.append(block.data(), size);
  }
  if (std::ferror(file) != 0) return absl::ErrnoToStatus(errno, failure);
  TENON_RETURN_IF_ERROR(RefuseLfsPointer(path, bytes));
  return bytes;
}

template <typename T>
absl::StatusOr<T> InFile(std::string_view name, absl::StatusOr<T> result) {
  if (!result.ok()) return Annotate(result.status(), name);
  return result;
}

absl::Status Add(const std::vector<NamedTensor>& tensors, RequestInputs& request) {
  for (const auto& [name, tensor] : tensors) {
    TENON_ASSIGN_OR_RETURN(const TensorSpec* input, request.Find(name));
    TENON_RETURN_IF_ERROR(request.Set(*input, tensor));
  }
  return absl::OkStatus();
}

absl::Status Add(const Tensor& tensor, RequestInputs& request) {
  TENON_ASSIGN_OR_RETURN(const TensorSpec* input, request.FindOnly());
  return request.Set(*input, tensor);
}

absl::Status Add(const JsonDocument& document, RequestInputs& request) {
  return AddJsonInputs(document.root(), request);
}

absl::StatusOr<Tensor> ParseValue(std::string_view value, const TensorSpec& input,
                                  const RequestInputs& request) {
  if (value.starts_with('@')) {
    const std::string path(value.substr(1));
    TENON_ASSIGN_OR_RETURN(const std::string bytes, ReadBytes(path));
    return InFile(path, ParseNpy(bytes));
  }
  const absl::StatusOr<JsonDocument> document = JsonDocument::Parse(value, "--input");
  if (document.ok()) return TensorFromJson(document->root(), input, request.feature_types());
  if (value.ends_with(".npy")) return InvalidArgument("a file needs an @, as in @", value);
  // The shell eats quotes.
  const size_t rank = input.shape ? input.shape->rank() : 1;
  return InvalidArgument(document.status().message(),
                         " VALUE is JSON or @FILE.npy, as in --input '", input.name, '=',
                         std::string(rank, '['), input.dtype == DType::kString ? R"("text")" : "1",
                         std::string(rank, ']'), '\'');
}

}  // namespace

absl::StatusOr<InputFile> InputFile::Read(const std::string& path) {
  const absl::StatusOr<std::string> bytes = ReadBytes(path);
  if (!bytes.ok() && path.find_first_of("={[") != std::string::npos) {
    return absl::Status(bytes.status().code(),
                        Cat(bytes.status().message(),
                            "; to give a value in place of a file, use --input NAME=VALUE"));
  }
  TENON_RETURN_IF_ERROR(bytes.status());
  return Parse(*bytes, path == "-" ? "<stdin>" : path);
}

absl::StatusOr<InputFile> InputFile::Parse(std::string_view bytes, std::string name) {
  Contents contents;
  if (LooksLikeNpz(bytes)) {
    TENON_ASSIGN_OR_RETURN(contents, InFile(name, ParseNpz(bytes)));
  } else if (LooksLikeNpy(bytes)) {
    TENON_ASSIGN_OR_RETURN(contents, InFile(name, ParseNpy(bytes)));
  } else if (name.ends_with(".npz") || name.ends_with(".npy")) {
    return InvalidArgument(name, ": this is neither a .npz nor a .npy file");
  } else {
    absl::StatusOr<JsonDocument> document = JsonDocument::Parse(bytes, name);
    if (!document.ok() && !absl::EndsWithIgnoreCase(name, ".json")) {
      return Annotate(document.status(), "a request is JSON, a .npz or a .npy");
    }
    TENON_ASSIGN_OR_RETURN(contents, std::move(document));
  }
  return InputFile(std::move(name), std::move(contents));
}

std::string_view InputFile::function() const {
  const auto* document = std::get_if<JsonDocument>(&contents_);
  return document != nullptr ? RequestedFunction(document->root()) : "";
}

absl::Status InputFile::AddTo(RequestInputs& request) const {
  const absl::Status status =
      std::visit([&](const auto& contents) { return Add(contents, request); }, contents_);
  return status.ok() ? status : Annotate(status, name_);
}

absl::StatusOr<std::vector<NamedTensor>> InputFile::Arrays() const {
  if (const auto* arrays = std::get_if<std::vector<NamedTensor>>(&contents_)) return *arrays;
  if (const auto* array = std::get_if<Tensor>(&contents_)) {
    return std::vector<NamedTensor>{{"arr_0", *array}};
  }
  return InvalidArgument(name_, ": this is JSON, not a .npz or a .npy file");
}

absl::Status AddAssignment(std::string_view assignment, RequestInputs& request) {
  // A name may hold an equals sign too.
  size_t split = assignment.find('=');
  for (const TensorSpec& input : request.signature().inputs) {
    if (assignment.starts_with(input.name + '=')) split = std::max(split, input.name.size());
  }
  if (split == std::string_view::npos) return InvalidArgument(assignment, " is not NAME=VALUE");
  TENON_ASSIGN_OR_RETURN(const TensorSpec* input, request.Find(assignment.substr(0, split)));
  return request.Set(*input, ParseValue(assignment.substr(split + 1), *input, request));
}

}  // namespace tenon
