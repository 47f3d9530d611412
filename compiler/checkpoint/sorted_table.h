// The sorted table, in LevelDB's format, that is a checkpoint's index.
#ifndef TENON_COMPILER_CHECKPOINT_SORTED_TABLE_H_
#define TENON_COMPILER_CHECKPOINT_SORTED_TABLE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "tenon/status.h"

namespace tenon::compiler {

// A running CRC-32C.
class Checksum {
 public:
  Checksum& Add(std::string_view bytes);
  // As TensorFlow's files store it.
  uint32_t masked() const;

 private:
  uint32_t state_ = ~uint32_t{0};
};

// Each takes a number off the front of `bytes`; nothing if there is none.
std::optional<uint64_t> TakeVarint(std::string_view& bytes);
std::optional<uint32_t> TakeFixed32(std::string_view& bytes);

// Verifies each block's checksum. Any fault is kDataLoss.
absl::StatusOr<std::map<std::string, std::string>> ReadSortedTable(std::string_view file);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_CHECKPOINT_SORTED_TABLE_H_
