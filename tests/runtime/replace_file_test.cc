#include "runtime/system/replace_file.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>

#include "tests/support/testing.h"

namespace tenon {
namespace {

namespace fs = std::filesystem;

class ReplaceFileTest : public testing::Test {
 protected:
  ReplaceFileTest() {
    fs::create_directory(folder_);
    std::ofstream(file_) << "old";
  }
  void TearDown() override { fs::remove_all(folder_); }

  std::string Contents() const {
    std::ifstream in(file_);
    return {std::istreambuf_iterator<char>(in), {}};
  }

  const fs::path folder_ = Cat(testing::TempDir(), "replace_file_", getpid());
  const fs::path file_ = folder_ / "file";
};

absl::Status WriteNew(ByteSink write) { return write("new"); }

TEST_F(ReplaceFileTest, AFailureLeavesNoTrace) {
  const absl::Status status = ReplaceFile(file_, [](ByteSink write) {
    TENON_RETURN_IF_ERROR(write("half"));
    return Cancelled("stopped");
  });
  EXPECT_EQ(status, Cancelled("stopped"));
  EXPECT_EQ(Contents(), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder_), {}), 1);
}

TEST_F(ReplaceFileTest, FollowsALinkAndKeepsPermissions) {
  constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(file_, kPrivate);
  fs::create_symlink("file", folder_ / "link");
  ASSERT_OK(ReplaceFile(folder_ / "link", WriteNew));
  EXPECT_EQ(Contents(), "new");
  EXPECT_TRUE(fs::is_symlink(folder_ / "link"));
  EXPECT_EQ(fs::status(file_).permissions(), kPrivate);
}

TEST_F(ReplaceFileTest, NamesThePathThatItCannotWrite) {
  EXPECT_TRUE(FailsWith(ReplaceFile(folder_ / "absent/file", WriteNew), absl::StatusCode::kNotFound,
                        "absent/file"));
}

}  // namespace
}  // namespace tenon
