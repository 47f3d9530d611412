#include "tools/tensor_files/npz.h"

#include <zip.h>

#include <array>
#include <cstdint>
#include <iomanip>
#include <memory>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "tools/tensor_files/budget.h"
#include "tools/tensor_files/npy.h"

namespace tenon {
namespace {

constexpr std::string_view kSuffix = ".npy";
constexpr std::string_view kEntrySignature = "PK\3\4";
// An end record alone. libzip takes an archive without entries for one to delete.
constexpr std::array<char, 22> kEmptyArchive = {'P', 'K', 5, 6};
// Deflate's best: 258 bytes in 2 bits.
constexpr uint64_t kMaxCompressionRatio = 1032;

template <auto kFunction>
struct Call {
  void operator()(auto* pointer) const { kFunction(pointer); }
};
using Archive = std::unique_ptr<zip_t, Call<zip_discard>>;
using Entry = std::unique_ptr<zip_file_t, Call<zip_fclose>>;
using Source = std::unique_ptr<zip_source_t, Call<zip_source_free>>;

absl::Status ReadError(zip_error_t* error) {
  return DataLoss("cannot read the .npz: ", zip_error_strerror(error));
}

absl::Status WriteError(zip_error_t* error) {
  return InvalidArgument("cannot make the .npz: ", zip_error_strerror(error));
}

absl::StatusOr<Source> MemorySource(std::string_view bytes) {
  Source source(zip_source_buffer_create(bytes.data(), bytes.size(), /*freep=*/0, nullptr));
  if (!source) return ResourceExhausted("out of memory");
  return source;
}

absl::StatusOr<Archive> Open(const Source& source, int flags) {
  zip_error_t error;
  zip_error_init(&error);
  const absl::Cleanup free_error = [&error] { zip_error_fini(&error); };
  Archive archive(zip_open_from_source(source.get(), flags, &error));
  if (!archive) return ReadError(&error);
  zip_source_keep(source.get());  // The archive took our reference.
  return archive;
}

absl::StatusOr<Tensor> ReadEntry(zip_t* archive, const zip_stat_t& stat, size_t archive_size) {
  if (stat.size / kMaxCompressionRatio > archive_size) {
    return DataLoss("it claims ", stat.size, " bytes, which the archive cannot hold");
  }
  const Entry entry(zip_fopen_index(archive, stat.index, 0));
  if (!entry) return ReadError(zip_get_error(archive));
  // Asking for one byte more takes libzip to the entry's end, where it compares the checksum.
  const int64_t room = static_cast<int64_t>(stat.size) + 1;
  TENON_ASSIGN_OR_RETURN(Tensor bytes, Tensor::Allocate(DType::kUint8, {room}, MachineBudget()));
  int64_t size = 0;
  while (size < room) {
    const int64_t count = zip_fread(entry.get(), bytes.mutable_data() + size, room - size);
    if (count < 0) return ReadError(zip_file_get_error(entry.get()));
    if (count == 0) break;
    size += count;
  }
  if (size == room) return DataLoss("it is longer than the archive says");
  return ParseNpy({bytes.data<char>(), static_cast<size_t>(size)});
}

// `file` must stay where it is until the archive is closed.
absl::Status AddEntry(zip_t* archive, const std::string& name, NpyFile& file) {
  if (name.find('\0') != std::string::npos || name.size() + kSuffix.size() > UINT16_MAX) {
    return InvalidArgument("a zip archive cannot hold this name");
  }
  const zip_buffer_fragment_t parts[] = {
      {reinterpret_cast<uint8_t*>(file.header.data()), file.header.size()},
      {file.elements.mutable_data<uint8_t>(), file.elements.num_bytes()}};
  Source source(zip_source_buffer_fragment(archive, parts, std::size(parts), /*freep=*/0));
  if (!source) return WriteError(zip_get_error(archive));
  const int64_t index =
      zip_file_add(archive, Cat(name, kSuffix).c_str(), source.get(), ZIP_FL_ENC_GUESS);
  if (index < 0) return WriteError(zip_get_error(archive));
  zip_source_keep(source.get());  // The archive took our reference.
  constexpr uint16_t kFirstDosDate = 1 << 5 | 1;
  if (zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) < 0 ||
      zip_file_set_dostime(archive, index, 0, kFirstDosDate, 0) < 0) {
    return WriteError(zip_get_error(archive));
  }
  return absl::OkStatus();
}

absl::Status Drain(zip_source_t* source, ByteSink write) {
  if (zip_source_open(source) < 0) return WriteError(zip_source_error(source));
  const absl::Cleanup close_source = [source] { zip_source_close(source); };
  std::array<char, 1 << 16> block;
  while (const int64_t size = zip_source_read(source, block.data(), block.size())) {
    if (size < 0) return WriteError(zip_source_error(source));
    TENON_RETURN_IF_ERROR(write({block.data(), static_cast<size_t>(size)}));
  }
  return absl::OkStatus();
}

}  // namespace

bool LooksLikeNpz(std::string_view bytes) {
  return bytes.starts_with(kEntrySignature) || bytes.starts_with(kEmptyArchive.data());
}

absl::StatusOr<std::vector<NamedTensor>> ParseNpz(std::string_view bytes) {
  TENON_ASSIGN_OR_RETURN(const Source source, MemorySource(bytes));
  TENON_ASSIGN_OR_RETURN(const Archive archive, Open(source, ZIP_RDONLY));
  std::vector<NamedTensor> tensors;
  for (int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    zip_stat_t stat;
    if (zip_stat_index(archive.get(), index, 0, &stat) < 0) {
      return ReadError(zip_get_error(archive.get()));
    }
    std::string_view name = stat.name;
    if (name.ends_with('/')) continue;  // A folder.
    if (name.ends_with(kSuffix)) name.remove_suffix(kSuffix.size());
    absl::StatusOr<Tensor> tensor = ReadEntry(archive.get(), stat, bytes.size());
    if (!tensor.ok()) return Annotate(tensor.status(), "array ", std::quoted(name));
    tensors.push_back({std::string(name), *std::move(tensor)});
  }
  return tensors;
}

absl::Status WriteNpz(std::span<const NamedTensor> tensors, ByteSink write) {
  if (tensors.empty()) return write({kEmptyArchive.data(), kEmptyArchive.size()});
  std::vector<NpyFile> files(tensors.size());
  // libzip seeks in what it writes, so the archive is made in memory.
  TENON_ASSIGN_OR_RETURN(const Source memory, MemorySource({}));
  TENON_ASSIGN_OR_RETURN(Archive archive, Open(memory, ZIP_TRUNCATE));
  for (size_t i = 0; i < tensors.size(); ++i) {
    const auto add = [&] {
      TENON_ASSIGN_OR_RETURN(files[i], EncodeNpy(tensors[i].tensor));
      return AddEntry(archive.get(), tensors[i].name, files[i]);
    };
    if (const absl::Status status = add(); !status.ok()) {
      return Annotate(status, "output ", std::quoted(tensors[i].name));
    }
  }
  zip_t* const closing = archive.release();
  if (zip_close(closing) < 0) {
    archive.reset(closing);  // Only a successful close frees it.
    return WriteError(zip_get_error(closing));
  }
  return Drain(memory.get(), write);
}

}  // namespace tenon
