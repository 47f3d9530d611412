// The vocabulary files from which InitializeTableFromTextFileV2 fills a table.
#ifndef TENON_COMPILER_IMPORT_TEXT_TABLE_H_
#define TENON_COMPILER_IMPORT_TEXT_TABLE_H_

#include <string_view>

#include "tenon/tensor.h"

namespace tenon::compiler {

// The op's attributes, with their defaults.
struct TextTableFormat {
  static constexpr int64_t kLineNumber = -1;
  static constexpr int64_t kWholeLine = -2;

  int64_t vocab_size = -1;  // The lines to read; -1 is all.
  char delimiter = '\t';
  int64_t offset = 0;  // Of line numbers.
};

// For each line, its field at `column`, or one of the two things above. As in TensorFlow, an empty
// line is an error, and a carriage return counts for nothing only at a line's end.
absl::StatusOr<Tensor> ReadColumn(std::string_view text, const TextTableFormat& format,
                                  int64_t column, DType dtype);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IMPORT_TEXT_TABLE_H_
