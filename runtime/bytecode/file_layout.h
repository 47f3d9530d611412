// The frame around a .tnb's contents, shared by its writer and its reader.
#ifndef TENON_RUNTIME_BYTECODE_FILE_LAYOUT_H_
#define TENON_RUNTIME_BYTECODE_FILE_LAYOUT_H_

#include <array>
#include <bit>
#include <cstdint>

namespace tenon {

static_assert(std::endian::native == std::endian::little, "Weights are used as they are stored.");

// As in PNG's, the odd bytes expose a transfer that treated the file as text.
inline constexpr std::array<char, 8> kFileMagic = {'\x89', 'T', 'N', 'B', '\r', '\n', '\x1a', '\n'};

// The metadata follows, then the weights at the next multiple of 64 bytes, then the checksum.
// Every version keeps this header and the checksum, so a newer file is never taken for a damaged
// one.
struct FileHeader {
  std::array<char, 8> magic = kFileMagic;
  uint32_t format_version = 0;
  uint32_t metadata_size = 0;
  uint64_t file_size = 0;
};
static_assert(sizeof(FileHeader) == 24);

// XXH3 of everything before it.
using FileChecksum = uint64_t;

}  // namespace tenon

#endif  // TENON_RUNTIME_BYTECODE_FILE_LAYOUT_H_
