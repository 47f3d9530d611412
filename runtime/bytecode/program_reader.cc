#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "runtime/allocator.h"
#include "runtime/bytecode/file_layout.h"
#include "runtime/bytecode/program_decoder.h"
#include "runtime/bytecode/program_file.h"
#include "runtime/bytecode/verifier.h"
#include "runtime/lfs_pointer.h"
#include "runtime/system/mapped_file.h"

namespace tenon {
namespace {

constexpr char kCompileFirst[] = "; `tenon compile` makes a .tnb of a SavedModel";

absl::Status RefuseFolder(const std::string& path) {
  if (std::error_code absent; !std::filesystem::is_directory(path, absent)) return absl::OkStatus();
  return InvalidArgument(path, " is a folder, not a .tnb file", kCompileFirst);
}

absl::Status Damaged(const absl::Status& fault) {
  if (!absl::IsDataLoss(fault)) return fault;
  return DataLoss("the file is damaged (", fault.message(), "); copy or compile it again");
}

// `start` is the beginning of a file of `size` bytes.
absl::StatusOr<FileHeader> ReadHeader(std::string_view start, size_t size) {
  if (!LooksLikeProgram(start)) {
    TENON_RETURN_IF_ERROR(RefuseLfsPointer("this", start));
    return DataLoss("this is not a .tnb file, or its beginning is damaged", kCompileFirst);
  }
  FileHeader header;
  if (start.size() < sizeof header || size < sizeof header + sizeof(FileChecksum)) {
    return Damaged(DataLoss("it has only ", size, " bytes"));
  }
  std::memcpy(&header, start.data(), sizeof header);
  if (header.file_size != size) {
    return Damaged(DataLoss("it has ", size, " bytes instead of ", header.file_size));
  }
  return header;
}

// `File` is a Buffer or a MappedFile.
template <typename File>
absl::StatusOr<ProgramFile> Open(const Ref<File>& file, Allocator* allocator) {
  TENON_ASSIGN_OR_RETURN(
      const FileHeader header,
      ReadHeader({reinterpret_cast<const char*>(file->data()), file->size()}, file->size()));
  const std::span<const std::byte> body(file->data(), file->size() - sizeof(FileChecksum));
  FileChecksum checksum = 0;
  std::memcpy(&checksum, body.data() + body.size(), sizeof checksum);
  if (checksum != XXH3_64bits(body.data(), body.size())) {
    return Damaged(DataLoss("its checksum is wrong"));
  }
  if (header.format_version > kFormatVersion) {
    return FailedPrecondition("the file has format version ", header.format_version,
                              ", and this Tenon reads up to version ", kFormatVersion);
  }
  const size_t weights_start = AlignUp(sizeof header + header.metadata_size);
  if (header.format_version == 0 || weights_start > body.size()) {
    return Damaged(DataLoss("its header is impossible"));
  }
  absl::StatusOr<Program> program = DecodeProgram(body.subspan(sizeof header, header.metadata_size),
                                                  body.subspan(weights_start), file, allocator);
  if (!program.ok()) return Damaged(program.status());
  if (absl::Status fault = VerifyProgram(*program); !fault.ok()) return Damaged(fault);
  return ProgramFile{*std::move(program), header.format_version, checksum, file->size()};
}

absl::StatusOr<ProgramFile> ReadFrom(const std::string& path, Allocator* allocator) {
  std::error_code error;
  const size_t size = std::filesystem::file_size(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot read it");
  std::FILE* stream = std::fopen(path.c_str(), "rbe");
  if (stream == nullptr) return absl::ErrnoToStatus(errno, "cannot read it");
  const absl::Cleanup close = [stream] { std::fclose(stream); };

  // The header first, so that a large file of another kind is refused unread.
  char start[sizeof(FileHeader)];
  const size_t head = std::fread(start, 1, std::min(sizeof start, size), stream);
  TENON_RETURN_IF_ERROR(ReadHeader({start, head}, size).status());
  const Ref<Buffer> file = Buffer::AllocateLasting(size, allocator);
  if (!file) return Buffer::Refusal(size, allocator);
  std::memcpy(file->data(), start, head);
  if (std::fread(file->data() + head, 1, size - head, stream) != size - head) {
    return Damaged(DataLoss("it could not be read to its end"));
  }
  return Open(file, allocator);
}

}  // namespace

bool LooksLikeProgram(std::string_view bytes) {
  return bytes.starts_with(std::string_view(kFileMagic.data(), kFileMagic.size()));
}

absl::StatusOr<ProgramFile> ReadProgram(std::string_view bytes, Allocator* allocator) {
  TENON_RETURN_IF_ERROR(ReadHeader(bytes, bytes.size()).status());
  const Ref<Buffer> file = Buffer::AllocateLasting(bytes.size(), allocator);
  if (!file) return Buffer::Refusal(bytes.size(), allocator);
  std::memcpy(file->data(), bytes.data(), bytes.size());
  return Open(file, allocator);
}

absl::StatusOr<ProgramFile> MapProgramFile(const std::string& path, Allocator* allocator) {
  TENON_RETURN_IF_ERROR(RefuseFolder(path));
  const absl::StatusOr<Ref<MappedFile>> mapped = MappedFile::Open(path);
  absl::StatusOr<ProgramFile> file = mapped.ok() ? Open(*mapped, allocator) : mapped.status();
  if (!file.ok()) return Annotate(file.status(), path);
  return file;
}

absl::StatusOr<ProgramFile> ReadProgramFile(const std::string& path, Allocator* allocator) {
  TENON_RETURN_IF_ERROR(RefuseFolder(path));
  absl::StatusOr<ProgramFile> file = ReadFrom(path, allocator);
  if (!file.ok()) return Annotate(file.status(), path);
  return file;
}

}  // namespace tenon
