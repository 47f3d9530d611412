// Reading TensorFlow's checkpoints: an index, and shards of data.
#ifndef TENON_COMPILER_CHECKPOINT_CHECKPOINT_H_
#define TENON_COMPILER_CHECKPOINT_CHECKPOINT_H_

#include <functional>
#include <istream>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/tensor.h"

namespace tenon::proto {
class BundleEntry;
}  // namespace tenon::proto

namespace tenon::compiler {

struct BundleFile {
  std::string name;  // For messages.
  std::unique_ptr<std::istream> stream;
};

// Every error names its file. A cut or damaged one is kDataLoss.
class Checkpoint {
 public:
  // Opens the file whose name ends in `suffix`: ".index" or ".data-00000-of-00001".
  using Opener = std::function<absl::StatusOr<BundleFile>(const std::string& suffix)>;

  static absl::StatusOr<Checkpoint> Open(Opener opener);

  // In order, and without those of slices.
  std::vector<std::string> Names() const;

  // Reads straight into the result, and verifies its checksum. `slice` is as RestoreV2 takes it.
  absl::StatusOr<Tensor> Read(const std::string& name, std::string_view slice = {});

  // Verifies the numbers that Read has not, without keeping them.
  absl::Status VerifyTheRest();

  const std::string& name() const { return name_; }

 private:
  struct Shard {
    BundleFile file;
    int64_t size = 0;
  };

  absl::StatusOr<proto::BundleEntry> EntryOf(const std::string& key, std::string_view name) const;
  // Goes to the entry's data, which is known to be there afterwards.
  absl::StatusOr<BundleFile*> Seek(const proto::BundleEntry& entry, std::string_view name);
  absl::StatusOr<Tensor> ReadStored(const std::string& key, std::string_view name);

  Opener opener_;
  std::string name_;
  int num_shards_ = 0;
  std::map<std::string, std::string> entries_;
  std::set<std::string> verified_;
  int open_shard_id_ = -1;  // One at a time, since there can be more than a process may open.
  Shard open_shard_;
};

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_CHECKPOINT_CHECKPOINT_H_
