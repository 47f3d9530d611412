#include <snappy.h>

#include <bit>
#include <map>

#include "checkpoint/bundle.pb.h"
#include "compiler/checkpoint/slices.h"
#include "tests/graph/bundles.h"
#include "tests/support/testing.h"

namespace tenon::compiler {
namespace {

using absl::StatusCode;
using namespace std::string_literals;

// Writes int32 tensors.
struct Writer {
  proto::BundleEntry& Declare(const std::string& key, const Shape& shape) {
    proto::BundleEntry& entry = entries[key];
    entry.set_dtype(proto::DT_INT32);
    for (const int64_t size : shape) entry.mutable_shape()->add_dim()->set_size(size);
    return entry;
  }

  void Add(const std::string& key, const Tensor& tensor) {
    const std::string_view bytes(tensor.data<char>(), tensor.num_bytes());
    proto::BundleEntry& entry = Declare(key, tensor.shape());
    entry.set_offset(std::ssize(data));
    entry.set_size(std::ssize(bytes));
    entry.set_crc32c(Checksum().Add(bytes).masked());
    data += bytes;
  }

  void AddSlice(const std::string& name, const Box& box, const Tensor& values) {
    proto::BundleEntry::Slice& slice = *entries[name].add_slices();
    for (int axis = 0; axis < box.sizes.rank(); ++axis) {
      slice.add_extent()->set_start(box.starts[axis]);
      slice.mutable_extent(axis)->set_length(box.sizes[axis]);
    }
    Add(SliceKey(name, box.starts, Ints(box.sizes.begin(), box.sizes.end())), values);
  }

  std::string Index(bool compress = false) const {
    proto::BundleHeader header;
    header.set_num_shards(1);
    std::string block = BlockEntry("", header.SerializeAsString());
    for (const auto& [key, entry] : entries) block += BlockEntry(key, entry.SerializeAsString());
    block += BlockEnd();
    if (!compress) return IndexOf(block + '\0');
    std::string compressed;
    snappy::Compress(block.data(), block.size(), &compressed);
    return IndexOf(compressed + '\1');
  }

  absl::StatusOr<Tensor> Read(const std::string& name, std::string_view slice = {}) const {
    return OpenInMemory(Index(), data).value().Read(name, slice);
  }

  std::map<std::string, proto::BundleEntry> entries;
  std::string data = "?";  // Tensors are not aligned.
};

// A block of the rank-3 tensor whose elements spell their own places.
Tensor Numbered(const Box& box) {
  std::vector<int32_t> values;
  for (int64_t i = 0; i < box.sizes[0]; ++i) {
    for (int64_t j = 0; j < box.sizes[1]; ++j) {
      for (int64_t k = 0; k < box.sizes[2]; ++k) {
        values.push_back(static_cast<int32_t>(100 * (box.starts[0] + i) + 10 * (box.starts[1] + j) +
                                              box.starts[2] + k));
      }
    }
  }
  return Tensor::FromValues<int32_t>(box.sizes, values).value();
}

TEST(CheckpointTest, TheChecksumIsMaskedCrc32c) {
  constexpr uint32_t kCheckValue = 0xE3069283;
  EXPECT_EQ(Checksum().Add("1234").Add("56789").masked(), std::rotr(kCheckValue, 15) + 0xA282EAD8);
}

TEST(CheckpointTest, SliceKeysAreOrderedCode) {
  EXPECT_EQ(SliceKey("p", {0, 0}, {70, kWholeAxis}), "\0p\0\1\1\2\x80\xC0\x46\x80\x7F"s);
  EXPECT_EQ(SliceKey("p", {63}, {8192}), "\0p\0\1\1\1\xBF\xE0\x20\0"s);
}

TEST(CheckpointTest, ReadsACompressedIndex) {
  Writer writer;
  writer.Add("v", Vector<int32_t>({1, 2, 3}));
  EXPECT_TRUE(Same(OpenInMemory(writer.Index(true), writer.data).value().Read("v").value(),
                   Vector<int32_t>({1, 2, 3})));
}

TEST(CheckpointTest, AnySliceIsReadFromAnyCuts) {
  std::mt19937 random(1);
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  for (int trial = 0; trial < 200; ++trial) {
    const Shape shape = {1 + below(6), 1 + below(6), 1 + below(6)};
    std::vector<Box> boxes = {Box::Whole(shape)};
    for (int cut = 0; cut < 4; ++cut) {
      Box& box = boxes[below(std::ssize(boxes))];
      const auto axis = static_cast<int>(below(3));
      Box rest = box;
      box.sizes[axis] = 1 + below(box.sizes[axis]);
      rest.starts[axis] += box.sizes[axis];
      rest.sizes[axis] -= box.sizes[axis];
      if (rest.sizes[axis] > 0) boxes.push_back(rest);
    }
    Writer writer;
    writer.Declare("cut", shape);
    for (const Box& box : boxes) writer.AddSlice("cut", box, Numbered(box));
    writer.Add("whole", Numbered(Box::Whole(shape)));

    Box wanted = Box::Whole(shape);
    std::string spec = Cat(shape[0], " ", shape[1], " ", shape[2], " -");
    for (const int axis : {1, 2}) {
      wanted.starts[axis] = below(shape[axis]);
      wanted.sizes[axis] = below(1 + shape[axis] - wanted.starts[axis]);
      spec += Cat(":", wanted.starts[axis], ",", wanted.sizes[axis]);
    }
    EXPECT_TRUE(Same(writer.Read("cut", spec).value(), Numbered(wanted))) << spec;
    EXPECT_TRUE(Same(writer.Read("whole", spec).value(), Numbered(wanted))) << spec;
  }
}

TEST(CheckpointTest, RefusesSlicesThatDoNotFit) {
  Writer writer;
  writer.Declare("v", {4});
  writer.AddSlice("v", {{0}, {2}}, Vector<int32_t>({1, 2}));
  EXPECT_TRUE(FailsWith(writer.Read("v"), StatusCode::kInvalidArgument, "do not cover"));
  EXPECT_TRUE(FailsWith(writer.Read("v", "5 0,2"), StatusCode::kInvalidArgument, "not a slice"));
  EXPECT_TRUE(FailsWith(writer.Read("v", "4 3,2"), StatusCode::kInvalidArgument, "not a slice"));
  writer.AddSlice("v", {{1}, {2}}, Vector<int32_t>({2, 3}));
  EXPECT_TRUE(FailsWith(writer.Read("v"), StatusCode::kDataLoss, "overlap"));
  EXPECT_TRUE(FailsWith(writer.Read("w"), StatusCode::kNotFound, "no tensor \"w\""));
}

TEST(CheckpointTest, RefusesAHugeTensorBeforeAllocatingIt) {
  Writer writer;
  writer.Declare("v", {int64_t{1} << 40}).set_size(int64_t{4} << 40);
  EXPECT_TRUE(FailsWith(writer.Read("v"), StatusCode::kDataLoss, "00000-of-00001 is cut short"));
}

TEST(CheckpointTest, NoChangedOrMissingByteGoesUnnoticed) {
  Writer writer;
  writer.data.clear();
  writer.Add("v", Vector<int32_t>({1, 2, 3}));
  const std::string index = writer.Index();
  for (size_t i = 0; i < writer.data.size(); ++i) {
    std::string changed = writer.data;
    changed[i] ^= 4;
    for (const std::string& data : {changed, writer.data.substr(0, i)}) {
      Checkpoint checkpoint = OpenInMemory(index, data).value();
      EXPECT_TRUE(FailsWith(checkpoint.Read("v"), StatusCode::kDataLoss, "variables.data"));
      EXPECT_TRUE(FailsWith(checkpoint.VerifyTheRest(), StatusCode::kDataLoss, "variables.data"));
    }
  }
  constexpr size_t kFooterSize = 48;
  for (size_t i = 0; i < index.size() - kFooterSize; ++i) {
    std::string changed = index;
    changed[i] ^= 4;
    for (const std::string& bytes : {changed, index.substr(0, i)}) {
      EXPECT_TRUE(FailsWith(OpenInMemory(bytes, ""), StatusCode::kDataLoss, "variables.index"));
    }
  }
}

}  // namespace
}  // namespace tenon::compiler
