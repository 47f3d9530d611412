// A checkpoint: two bytes that give the size of its index's one block, that block, and the data.
#include "fuzz/support/harness.h"
#include "tests/graph/bundles.h"

namespace tenon::fuzz {
namespace {

void ReadAll(const std::string& index, const std::string& data) {
  absl::StatusOr<compiler::Checkpoint> checkpoint = compiler::OpenInMemory(index, data);
  if (!Accepted(checkpoint.status())) return;
  Accepted(checkpoint->VerifyTheRest());
  for (const std::string& name : checkpoint->Names()) {
    for (const char* slice : {"", "4 1,2", "130 4 40,50:1,2"}) {
      const absl::StatusOr<Tensor> tensor = checkpoint->Read(name, slice);
      if (Accepted(tensor.status())) Inspect(*tensor);
    }
  }
}

}  // namespace
}  // namespace tenon::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(tenon::fuzz::TextOf(data, size));
  tenon::fuzz::ReadAll(bytes, "");
  const size_t block = size < 2 ? 0 : data[0] + 256 * data[1];
  if (block == 0 || 2 + block > size) return 0;
  // No mutation would get past the block's checksum, so that is made here.
  tenon::fuzz::ReadAll(tenon::compiler::IndexOf(bytes.substr(2, block)), bytes.substr(2 + block));
  return 0;
}
