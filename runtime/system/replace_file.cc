#include "runtime/system/replace_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <system_error>

#include "absl/cleanup/cleanup.h"

namespace tenon {
namespace {

using Producer = absl::FunctionRef<absl::Status(ByteSink)>;

absl::Status WriteError(const std::string& path, int number = errno) {
  return absl::ErrnoToStatus(number, Cat("cannot write ", path));
}

absl::Status WriteTo(int file, const std::string& path, Producer produce) {
  return produce([&](std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t written = write(file, bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) return WriteError(path);
      if (written > 0) bytes.remove_prefix(written);
    }
    return absl::OkStatus();
  });
}

absl::Status WriteInPlace(const std::string& path, Producer produce) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (file < 0) return WriteError(path);
  const absl::Cleanup close_file = [file] { close(file); };
  return WriteTo(file, path, produce);
}

}  // namespace

absl::Status ReplaceFile(const std::string& path, Producer produce) {
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) return WriteInPlace(path, produce);
  if (exists && access(path.c_str(), W_OK) != 0) return WriteError(path);

  std::error_code error;
  const std::filesystem::path target = std::filesystem::weakly_canonical(path, error);
  if (error) return WriteError(path, error.value());
  // Beside the target, because only a rename within one file system is atomic.
  const std::filesystem::path draft = target.parent_path() / Cat(".tenon-", std::random_device()());
  const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return WriteError(path);
  const absl::Cleanup close_file = [file] { close(file); };
  absl::Cleanup discard = [&draft] { unlink(draft.c_str()); };

  if (exists && fchmod(file, old.st_mode & ACCESSPERMS) != 0) return WriteError(path);
  TENON_RETURN_IF_ERROR(WriteTo(file, path, produce));
  if (fsync(file) != 0 || std::rename(draft.c_str(), target.c_str()) != 0) return WriteError(path);
  std::move(discard).Cancel();
  return absl::OkStatus();
}

}  // namespace tenon
