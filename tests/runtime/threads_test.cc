// The crew, the default executor, and how many threads they may have.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <latch>

#include "runtime/system/machine.h"
#include "runtime/threads/crew.h"
#include "tests/support/testing.h"
#include "tests/support/thread_pool.h"

namespace tenon {
namespace {

TEST(Crew, DoesEveryItemOnceAndGivesEachWorkerItsOwnNumber) {
  ThreadPool pool(3);
  const std::shared_ptr<Crew> crew = Crew::Create(pool, 4);
  std::jthread owners[2];
  for (unsigned seed = 0; seed < 2; ++seed) {
    owners[seed] = std::jthread([&, seed] {
      std::mt19937 random(seed);
      for (int round = 0; round < 500; ++round) {
        std::vector<int> visits(2 + random() % 3000);
        std::vector<std::atomic<int>> inside(4);
        crew->ParallelFor({}, std::ssize(visits), 5000,
                          [&](int64_t begin, int64_t end, int worker) {
                            EXPECT_EQ(++inside.at(worker), 1);
                            for (int64_t i = begin; i < end; ++i) ++visits[i];
                            --inside[worker];
                          });
        ASSERT_THAT(visits, ::testing::Each(1));
      }
    });
  }
}

TEST(Crew, ThrowsOnItsOwnerWhatAHelperThrew) {
  ThreadPool pool(1);
  const std::shared_ptr<Crew> crew = Crew::Create(pool, 2);
  std::latch helper_came(1);
  const auto body = [&](int64_t, int64_t, int worker) {
    if (worker == 0) return helper_came.wait();
    helper_came.count_down();
    throw std::bad_alloc();
  };
  EXPECT_THROW(crew->ParallelFor({}, 2, 1e6, body), std::bad_alloc);
  EXPECT_NO_THROW(crew->ParallelFor({}, 2, 1e6, [](int64_t, int64_t, int) {}));
}

// Hangs unless every thread of the executor takes a task at once.
void OccupyEveryThread() {
  const int threads = DefaultExecutor().Concurrency();
  const auto all_here = std::make_shared<std::latch>(threads + 1);
  for (int i = 0; i < threads; ++i) DefaultExecutor().Post([=] { all_here->arrive_and_wait(); });
  all_here->arrive_and_wait();
}

TEST(DefaultExecutor, ReachesEveryCoreEvenInAForkedChild) {
#if defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "ThreadSanitizer cannot follow threads after a fork";
#endif
  EXPECT_EQ(DefaultExecutor().Concurrency(), AvailableCores());
  OccupyEveryThread();
  const pid_t child = fork();
  if (child == 0) {
    OccupyEveryThread();
    _exit(0);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

CgroupLimits LimitsOf(const std::vector<std::pair<std::string, std::string>>& files) {
  const std::filesystem::path root = ::testing::TempDir() + Cat("cgroups-", getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const CgroupLimits limits = ReadCgroupLimits(root);
  std::filesystem::remove_all(root);
  return limits;
}

TEST(Cgroups, Version2TakesTheTightestAncestor) {
  const CgroupLimits limits = LimitsOf({{"proc/self/cgroup", "0::/a/b\n"},
                                        {"sys/fs/cgroup/a/cpu.max", "150000 100000\n"},
                                        {"sys/fs/cgroup/a/b/cpu.max", "max 100000\n"},
                                        {"sys/fs/cgroup/a/memory.max", "max\n"},
                                        {"sys/fs/cgroup/a/b/memory.max", "4096\n"}});
  EXPECT_EQ(limits.cores, 1.5);
  EXPECT_EQ(limits.bytes, 4096);
}

TEST(Cgroups, Version1InAContainerSeesOnlyTheMountPoint) {
  const auto with_quota = [](const std::string& quota) {
    return LimitsOf({{"proc/self/cgroup", "4:cpu,cpuacct:/docker/abc\n"},
                     {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", quota},
                     {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}});
  };
  EXPECT_EQ(with_quota("300000\n").cores, 3);
  EXPECT_EQ(with_quota("-1\n").cores, std::nullopt);
}

}  // namespace
}  // namespace tenon
