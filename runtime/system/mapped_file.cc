#include "runtime/system/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "absl/cleanup/cleanup.h"

namespace tenon {

absl::StatusOr<Ref<MappedFile>> MappedFile::Open(const std::string& path) {
  auto file = MakeRef<MappedFile>();
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return absl::ErrnoToStatus(errno, "cannot read it");
  const absl::Cleanup close_descriptor = [descriptor] { close(descriptor); };
  struct stat facts{};
  if (fstat(descriptor, &facts) != 0) return absl::ErrnoToStatus(errno, "cannot read it");
  if (!S_ISREG(facts.st_mode)) return InvalidArgument("cannot map it, as it is not a plain file");
  if (facts.st_size == 0) return file;
  void* start = mmap(nullptr, facts.st_size, PROT_READ, MAP_SHARED, descriptor, 0);
  if (start == MAP_FAILED) return absl::ErrnoToStatus(errno, "cannot map it");
  file->start_ = start;
  file->size_ = facts.st_size;
  return file;
}

MappedFile::~MappedFile() {
  if (size_ > 0) munmap(start_, size_);
}

}  // namespace tenon
