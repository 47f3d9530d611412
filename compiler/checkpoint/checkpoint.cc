#include "compiler/checkpoint/checkpoint.h"

#include <algorithm>
#include <sstream>

#include "checkpoint/bundle.pb.h"
#include "compiler/checkpoint/slices.h"
#include "compiler/checkpoint/sorted_table.h"
#include "compiler/graph/protos.h"
#include "llvm/Support/FormatVariadic.h"

namespace tenon::compiler {
namespace {

constexpr int kMaxSlices = 10'000;  // Each pair is checked for an overlap.
constexpr int64_t kPieceSize = 1 << 20;

absl::Status Damaged(const BundleFile& file, std::string_view name) {
  return DataLoss(file.name, " is damaged: \"", name, "\" fails its checksum");
}

// Reads `size` bytes in pieces, each checked while it is in the cache. With `advances` false they
// overwrite one another.
uint32_t ReadChecked(std::istream& stream, int64_t size, char* out, bool advances) {
  Checksum checksum;
  for (int64_t done = 0; done < size; done += kPieceSize) {
    char* piece = advances ? out + done : out;
    stream.read(piece, std::min(kPieceSize, size - done));
    checksum.Add({piece, static_cast<size_t>(stream.gcount())});
  }
  return checksum.masked();
}

// The lengths come first, then a checksum of them, then the text. False if the bytes are damaged.
bool SplitStrings(std::string_view bytes, uint32_t expected_checksum, Tensor& tensor) {
  Checksum checksum;
  std::vector<uint64_t> lengths(tensor.num_elements());
  for (uint64_t& length : lengths) {
    const std::optional<uint64_t> taken = TakeVarint(bytes);
    if (!taken) return false;
    length = *taken;
    // The checksum is of each length as a little-endian integer, not of its varint.
    checksum.Add({reinterpret_cast<const char*>(&length), length > UINT32_MAX ? 8U : 4U});
  }
  if (checksum.Add(bytes).masked() != expected_checksum || !TakeFixed32(bytes)) return false;
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] > bytes.size()) return false;
    tensor.mutable_data<std::string_view>()[i] = bytes.substr(0, lengths[i]);
    bytes.remove_prefix(lengths[i]);
  }
  return bytes.empty();
}

struct Piece {
  std::string key;
  Box box;
};

// The stored slices that meet `wanted`. They must hold each of its elements once.
absl::StatusOr<std::vector<Piece>> PiecesOf(const std::string& name,
                                            const proto::BundleEntry& entry, const Shape& shape,
                                            const Box& wanted) {
  if (entry.slices().empty()) return std::vector<Piece>{{name, Box::Whole(shape)}};
  if (entry.slices_size() > kMaxSlices) {
    return InvalidArgument("it has more than ", kMaxSlices, " slices");
  }
  std::vector<Piece> pieces;
  int64_t missing = wanted.sizes.num_elements();
  for (const proto::BundleEntry::Slice& slice : entry.slices()) {
    Ints starts;
    Ints lengths;
    for (const auto& extent : slice.extent()) {
      starts.push_back(extent.start());
      lengths.push_back(extent.length());
    }
    const std::optional<Box> box = Box::Within(shape, starts, lengths);
    if (!box) return DataLoss("one of its slices lies outside its shape, ", shape);
    const std::optional<Box> shared = Overlap(*box, wanted);
    if (!shared) continue;
    if (std::ranges::any_of(pieces, [&](const Piece& p) { return !!Overlap(p.box, *shared); })) {
      return DataLoss("its slices overlap");
    }
    pieces.push_back({SliceKey(name, starts, lengths), *box});
    missing -= shared->sizes.num_elements();
  }
  if (missing != 0) return InvalidArgument("its slices do not cover the part that is restored");
  return pieces;
}

}  // namespace

absl::StatusOr<Checkpoint> Checkpoint::Open(Opener opener) {
  TENON_ASSIGN_OR_RETURN(const BundleFile index, opener(".index"));
  std::ostringstream bytes;
  bytes << index.stream->seekg(0).rdbuf();
  auto entries = ReadSortedTable(bytes.view());
  if (!entries.ok()) return Annotate(entries.status(), index.name);
  proto::BundleHeader header;
  if (!header.ParseFromString((*entries)[""]) || header.num_shards() < 1) {
    return DataLoss(index.name, " has no header");
  }
  if (header.endianness() != 0) return Unimplemented(index.name, " is big-endian");
  entries->erase("");
  Checkpoint checkpoint;
  checkpoint.opener_ = std::move(opener);
  checkpoint.name_ = index.name;
  checkpoint.num_shards_ = header.num_shards();
  checkpoint.entries_ = *std::move(entries);
  return checkpoint;
}

std::vector<std::string> Checkpoint::Names() const {
  std::vector<std::string> names;
  for (const auto& [key, entry] : entries_) {
    if (!key.starts_with('\0')) names.push_back(key);
  }
  return names;
}

absl::StatusOr<Tensor> Checkpoint::Read(const std::string& name, std::string_view slice) {
  TENON_ASSIGN_OR_RETURN(const proto::BundleEntry entry, EntryOf(name, name));
  const Shape shape = ShapeOf(entry.shape()).value_or(Shape());
  const auto blame = [&](const absl::Status& status) {
    return Annotate(status, name_, ": \"", name, "\"");
  };
  const absl::StatusOr<Box> wanted = ParseSliceSpec(slice, shape);
  if (!wanted.ok()) return blame(wanted.status());
  const absl::StatusOr<std::vector<Piece>> pieces = PiecesOf(name, entry, shape, *wanted);
  if (!pieces.ok()) return blame(pieces.status());
  // Nothing is allocated until the files are known to hold that much.
  for (const Piece& piece : *pieces) {
    TENON_ASSIGN_OR_RETURN(const proto::BundleEntry stored, EntryOf(piece.key, name));
    if (stored.dtype() != entry.dtype() || ShapeOf(stored.shape()) != piece.box.sizes) {
      return blame(DataLoss("a slice has the wrong type or shape"));
    }
    TENON_RETURN_IF_ERROR(Seek(stored, name).status());
  }
  if (pieces->size() == 1 && pieces->front().box == *wanted) {
    return ReadStored(pieces->front().key, name);
  }
  if (!kDataTypes.contains(DTypeOf(entry.dtype()))) return ReadStored(name, name);
  TENON_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(DTypeOf(entry.dtype()), wanted->sizes));
  for (const Piece& piece : *pieces) {
    TENON_ASSIGN_OR_RETURN(const Tensor stored, ReadStored(piece.key, name));
    CopyOverlap(stored, piece.box, result, *wanted);
  }
  return result;
}

absl::Status Checkpoint::VerifyTheRest() {
  std::vector<char> piece(kPieceSize);
  for (const auto& [key, unparsed] : entries_) {
    if (verified_.contains(key)) continue;
    const std::string_view name = key.c_str() + (key.starts_with('\0') ? 1 : 0);
    TENON_ASSIGN_OR_RETURN(const proto::BundleEntry entry, EntryOf(key, name));
    const DType dtype = DTypeOf(entry.dtype());
    if (!entry.slices().empty() || !kDataTypes.contains(dtype)) continue;
    if (dtype == DType::kString) {
      TENON_RETURN_IF_ERROR(ReadStored(key, name).status());
      continue;
    }
    TENON_ASSIGN_OR_RETURN(const BundleFile* const file, Seek(entry, name));
    if (ReadChecked(*file->stream, entry.size(), piece.data(), false) != entry.crc32c()) {
      return Damaged(*file, name);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<proto::BundleEntry> Checkpoint::EntryOf(const std::string& key,
                                                       std::string_view name) const {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return NotFound(name_, " has no tensor \"", name, "\"");
  proto::BundleEntry entry;
  const PartialShape shape =
      entry.ParseFromString(found->second) ? ShapeOf(entry.shape()) : std::nullopt;
  if (shape && shape->IsValid()) return entry;
  return DataLoss(name_, " is damaged at the entry of \"", name, "\"");
}

absl::StatusOr<BundleFile*> Checkpoint::Seek(const proto::BundleEntry& entry,
                                             std::string_view name) {
  const DType dtype = DTypeOf(entry.dtype());
  const int64_t elements = ShapeOf(entry.shape()).value_or(Shape()).num_elements();
  const bool size_fits = dtype == DType::kString || !kDataTypes.contains(dtype)
                             ? entry.size() >= elements
                             : std::cmp_equal(entry.size(), elements * SizeOf(dtype));
  if (!size_fits || entry.offset() < 0 || entry.shard_id() < 0 || entry.shard_id() >= num_shards_) {
    return DataLoss(name_, " is damaged at the entry of \"", name, "\"");
  }
  if (open_shard_id_ != entry.shard_id()) {
    TENON_ASSIGN_OR_RETURN(open_shard_.file, opener_(llvm::formatv(".data-{0,0+5}-of-{1,0+5}",
                                                                   entry.shard_id(), num_shards_)));
    open_shard_.size = open_shard_.file.stream->seekg(0, std::ios::end).tellg();
    open_shard_id_ = entry.shard_id();
  }
  if (entry.offset() > open_shard_.size || entry.size() > open_shard_.size - entry.offset()) {
    return DataLoss(open_shard_.file.name, " is cut short: it has ", open_shard_.size,
                    " bytes, but \"", name, "\" has ", entry.size(), " from byte ", entry.offset());
  }
  open_shard_.file.stream->seekg(entry.offset());
  return &open_shard_.file;
}

absl::StatusOr<Tensor> Checkpoint::ReadStored(const std::string& key, std::string_view name) {
  TENON_ASSIGN_OR_RETURN(const proto::BundleEntry entry, EntryOf(key, name));
  const DType dtype = DTypeOf(entry.dtype());
  if (!kDataTypes.contains(dtype)) {
    return Unimplemented(name_, ": \"", name, "\" has the unsupported type ",
                         proto::DataType_Name(entry.dtype()));
  }
  TENON_ASSIGN_OR_RETURN(const BundleFile* const file, Seek(entry, name));
  TENON_ASSIGN_OR_RETURN(Tensor tensor,
                         Tensor::Allocate(dtype, ShapeOf(entry.shape()).value_or(Shape())));
  if (dtype == DType::kString) {
    TENON_ASSIGN_OR_RETURN(char* const text, tensor.AllocateText(entry.size()));
    const auto size = static_cast<size_t>(file->stream->read(text, entry.size()).gcount());
    if (!SplitStrings({text, size}, entry.crc32c(), tensor)) return Damaged(*file, name);
  } else if (ReadChecked(*file->stream, entry.size(), tensor.mutable_data<char>(), true) !=
                 entry.crc32c() ||
             !*file->stream) {
    return Damaged(*file, name);
  }
  if (dtype == DType::kBool) {
    for (uint8_t& byte : tensor.mutable_values<uint8_t>()) byte = byte == 0 ? 0 : 1;
  }
  verified_.insert(key);
  return tensor;
}

}  // namespace tenon::compiler
