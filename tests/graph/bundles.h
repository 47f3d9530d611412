// Checkpoints in memory, for tests and fuzzing.
#ifndef TENON_TESTS_GRAPH_BUNDLES_H_
#define TENON_TESTS_GRAPH_BUNDLES_H_

#include <sstream>
#include <string>

#include "compiler/checkpoint/checkpoint.h"
#include "compiler/checkpoint/sorted_table.h"
#include "protozero/varint.hpp"

namespace tenon::compiler {

inline std::string Varint(uint64_t number) {
  std::string bytes;
  protozero::write_varint(std::back_inserter(bytes), number);
  return bytes;
}

inline std::string Fixed32(uint32_t number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

inline std::string BlockEntry(const std::string& key, const std::string& value) {
  return Varint(0) + Varint(key.size()) + Varint(value.size()) + key + value;
}

// What follows the entries of a block.
inline std::string BlockEnd() { return Fixed32(0) + Fixed32(1); }

// An index of one block, whose last byte says how it is compressed.
inline std::string IndexOf(const std::string& block) {
  const auto seal = [](const std::string& bytes) {
    return bytes + Fixed32(Checksum().Add(bytes).masked());
  };
  const std::string first = seal(block);
  const std::string list = BlockEntry("~", Varint(0) + Varint(block.size() - 1)) + BlockEnd();
  std::string footer = Varint(0) + Varint(0) + Varint(first.size()) + Varint(list.size());
  footer.resize(40);
  return first + seal(list + '\0') + footer + "\x57\xFB\x80\x8B\x24\x75\x47\xDB";
}

// Each shard is `data`.
inline absl::StatusOr<Checkpoint> OpenInMemory(const std::string& index, const std::string& data) {
  return Checkpoint::Open([index, data](const std::string& suffix) {
    return BundleFile{"variables" + suffix,
                      std::make_unique<std::istringstream>(suffix == ".index" ? index : data)};
  });
}

}  // namespace tenon::compiler

#endif  // TENON_TESTS_GRAPH_BUNDLES_H_
