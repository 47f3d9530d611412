// Reading the files and flags that give a model its inputs.
#ifndef TENON_TOOLS_TENSOR_FILES_INPUT_FILE_H_
#define TENON_TOOLS_TENSOR_FILES_INPUT_FILE_H_

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tools/tensor_files/json.h"
#include "tools/tensor_files/named_tensor.h"
#include "tools/tensor_files/request.h"

namespace tenon {

// A .npz, a .npy or a JSON request, told apart by content. Errors name the file.
class InputFile {
 public:
  // The path "-" is standard input.
  static absl::StatusOr<InputFile> Read(const std::string& path);
  static absl::StatusOr<InputFile> Parse(std::string_view bytes, std::string name);

  // The function that the file asks for; empty if it does not say.
  std::string_view function() const;

  absl::Status AddTo(RequestInputs& request) const;

  // The arrays of a numpy file. That of a .npy is "arr_0".
  absl::StatusOr<std::vector<NamedTensor>> Arrays() const;

 private:
  using Contents = std::variant<std::vector<NamedTensor>, Tensor, JsonDocument>;

  InputFile(std::string name, Contents contents)
      : name_(std::move(name)), contents_(std::move(contents)) {}

  std::string name_;
  Contents contents_;
};

// Takes NAME=VALUE, where VALUE is JSON or @FILE.npy.
absl::Status AddAssignment(std::string_view assignment, RequestInputs& request);

}  // namespace tenon

#endif  // TENON_TOOLS_TENSOR_FILES_INPUT_FILE_H_
