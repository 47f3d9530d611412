// A file's bytes, shared with other processes.
#ifndef TENON_RUNTIME_SYSTEM_MAPPED_FILE_H_
#define TENON_RUNTIME_SYSTEM_MAPPED_FILE_H_

#include <cstddef>
#include <string>

#include "tenon/object.h"
#include "tenon/status.h"

namespace tenon {

class MappedFile final : public Object {
 public:
  static absl::StatusOr<Ref<MappedFile>> Open(const std::string& path);
  ~MappedFile() override;

  const std::byte* data() const { return static_cast<const std::byte*>(start_); }
  size_t size() const { return size_; }

 private:
  void* start_ = nullptr;
  size_t size_ = 0;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_SYSTEM_MAPPED_FILE_H_
