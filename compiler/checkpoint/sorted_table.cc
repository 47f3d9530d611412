#include "compiler/checkpoint/sorted_table.h"

#include <isa-l/crc.h>
#include <snappy.h>

#include <algorithm>
#include <bit>

#include "absl/functional/function_ref.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/LEB128.h"

namespace tenon::compiler {
namespace {

constexpr size_t kFooterSize = 48;
constexpr std::string_view kMagic = "\x57\xFB\x80\x8B\x24\x75\x47\xDB";
constexpr size_t kTrailerSize = 5;  // A block's compression, and its checksum.
constexpr char kRaw = 0;
constexpr char kSnappy = 1;
// Snappy shrinks bytes about 21 times at most, and 16 entries in a row share their keys' starts.
constexpr size_t kMaxGrowth = 512;

class TableReader {
 public:
  using Visitor = absl::FunctionRef<absl::Status(const std::string&, std::string_view)>;

  explicit TableReader(std::string_view file) : file_(file), budget_(file.size() * kMaxGrowth) {}

  // Visits the entries of the block whose handle `handle` starts with.
  absl::Status ReadBlock(std::string_view handle, Visitor visit) {
    const std::optional<uint64_t> offset = TakeVarint(handle);
    const std::optional<uint64_t> size = TakeVarint(handle);
    if (!offset || !size || *offset > file_.size() || *size > file_.size() ||
        *offset + *size + kTrailerSize > file_.size()) {
      return DataLoss("a block lies outside the file");
    }
    std::string_view block = file_.substr(*offset, *size + 1);
    std::string_view stored_checksum = file_.substr(*offset + *size + 1);
    if (TakeFixed32(stored_checksum) != Checksum().Add(block).masked()) {
      return DataLoss("the block at byte ", *offset, " fails its checksum");
    }
    const char compression = block.back();
    block.remove_suffix(1);
    TENON_RETURN_IF_ERROR(Spend(block.size()));
    if (compression == kRaw) return ReadEntries(block, visit);
    size_t full_size = 0;
    std::string expanded;
    if (compression != kSnappy ||
        !snappy::GetUncompressedLength(block.data(), block.size(), &full_size) ||
        !Spend(full_size).ok() || !snappy::Uncompress(block.data(), block.size(), &expanded)) {
      return DataLoss("the block at byte ", *offset, " cannot be decompressed");
    }
    return ReadEntries(expanded, visit);
  }

 private:
  absl::Status Spend(size_t bytes) {
    if (bytes > budget_) return DataLoss("it describes far more than it holds");
    budget_ -= bytes;
    return absl::OkStatus();
  }

  absl::Status ReadEntries(std::string_view block, Visitor visit) {
    // The block ends with offsets for searching, and their count.
    std::string_view tail = block.substr(block.size() - std::min(block.size(), sizeof(uint32_t)));
    const std::optional<uint32_t> offsets = TakeFixed32(tail);
    if (!offsets || *offsets >= block.size() / sizeof(uint32_t)) return DataLoss("a block is cut");
    block.remove_suffix((size_t{*offsets} + 1) * sizeof(uint32_t));
    for (std::string key; !block.empty();) {
      const std::optional<uint64_t> shared = TakeVarint(block);
      const std::optional<uint64_t> added = TakeVarint(block);
      const std::optional<uint64_t> value_size = TakeVarint(block);
      if (!shared || !added || !value_size || *shared > key.size() || *added > block.size() ||
          *value_size > block.size() - *added) {
        return DataLoss("an entry is cut");
      }
      TENON_RETURN_IF_ERROR(Spend(*shared));
      key.resize(*shared);
      key += block.substr(0, *added);
      TENON_RETURN_IF_ERROR(visit(key, block.substr(*added, *value_size)));
      block.remove_prefix(*added + *value_size);
    }
    return absl::OkStatus();
  }

  std::string_view file_;
  size_t budget_;
};

}  // namespace

Checksum& Checksum::Add(std::string_view bytes) {
  constexpr size_t kMaxPiece = size_t{1} << 30;  // ISA-L takes an int, and does not write.
  while (!bytes.empty()) {
    const size_t size = std::min(bytes.size(), kMaxPiece);
    state_ = crc32_iscsi(reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data())),
                         static_cast<int>(size), state_);
    bytes.remove_prefix(size);
  }
  return *this;
}

uint32_t Checksum::masked() const { return std::rotr(~state_, 15) + 0xA282EAD8; }

std::optional<uint64_t> TakeVarint(std::string_view& bytes) {
  const auto* first = reinterpret_cast<const uint8_t*>(bytes.data());
  unsigned size = 0;
  const char* error = nullptr;
  // LLVM shifts past 64 bits for a number with more than ten bytes.
  const uint8_t* end = first + std::min<size_t>(bytes.size(), 10);
  const uint64_t value = llvm::decodeULEB128(first, &size, end, &error);
  if (error != nullptr) return std::nullopt;
  bytes.remove_prefix(size);
  return value;
}

std::optional<uint32_t> TakeFixed32(std::string_view& bytes) {
  if (bytes.size() < sizeof(uint32_t)) return std::nullopt;
  const uint32_t value = llvm::support::endian::read32le(bytes.data());
  bytes.remove_prefix(sizeof value);
  return value;
}

absl::StatusOr<std::map<std::string, std::string>> ReadSortedTable(std::string_view file) {
  if (file.size() < kFooterSize || !file.ends_with(kMagic)) {
    return DataLoss("it is cut short, or is not a checkpoint's index");
  }
  std::string_view footer = file.substr(file.size() - kFooterSize);
  // The handle of a block that TensorFlow leaves empty comes before that of the list of blocks.
  if (!TakeVarint(footer) || !TakeVarint(footer)) return DataLoss("its footer is damaged");
  std::map<std::string, std::string> entries;
  TableReader reader(file);
  TENON_RETURN_IF_ERROR(reader.ReadBlock(footer, [&](const std::string&, std::string_view handle) {
    return reader.ReadBlock(handle, [&](const std::string& key, std::string_view value) {
      if (entries.emplace(key, value).second) return absl::OkStatus();
      return DataLoss("it has a key twice");
    });
  }));
  return entries;
}

}  // namespace tenon::compiler
