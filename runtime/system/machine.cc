#include "runtime/system/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"

namespace tenon {
namespace {

namespace fs = std::filesystem;

// The positive numbers that a file starts with. "max" and -1, which mean no limit, give none.
std::vector<double> ReadNumbers(const fs::path& path) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  std::vector<double> numbers;
  for (double number = 0; file >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

void Tighten(std::optional<double>& limit, double value) {
  limit = std::min(limit.value_or(value), value);
}

void TightenFrom(const fs::path& group, CgroupLimits& limits) {
  if (const auto max = ReadNumbers(group / "cpu.max"); max.size() == 2) {
    Tighten(limits.cores, max[0] / max[1]);
  }
  for (double quota : ReadNumbers(group / "cpu.cfs_quota_us")) {
    for (double period : ReadNumbers(group / "cpu.cfs_period_us")) {
      Tighten(limits.cores, quota / period);
    }
  }
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    for (double bytes : ReadNumbers(group / name)) Tighten(limits.bytes, bytes);
  }
}

const CgroupLimits& ProcessLimits() {
  static const CgroupLimits limits = ReadCgroupLimits();
  return limits;
}

// Each thread has a mask of its own. The main one's is what `taskset` and the like have set, unless
// the host has pinned that thread.
std::optional<cpu_set_t> ProcessMask() {
  cpu_set_t own;
  cpu_set_t main;
  if (sched_getaffinity(0, sizeof own, &own) != 0) return std::nullopt;
  if (sched_getaffinity(getpid(), sizeof main, &main) == 0) CPU_OR(&own, &own, &main);
  return own;
}

}  // namespace

CgroupLimits ReadCgroupLimits(const fs::path& root) {
  CgroupLimits limits;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // "ID:controllers:path". Version 2 names no controllers, and is mounted at the top.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    for (absl::string_view controller : absl::StrSplit(fields[1], ',')) {
      if (!controller.empty() && controller != "cpu" && controller != "memory") continue;
      // Every level counts, and a container may see only the mount point itself.
      fs::path group = root / "sys/fs/cgroup" / std::string(controller);
      TightenFrom(group, limits);
      for (const fs::path& level : fs::path(fields[2]).relative_path()) {
        TightenFrom(group /= level, limits);
      }
    }
  }
  return limits;
}

int AvailableCores() {
  const std::optional<cpu_set_t> mask = ProcessMask();
  const double allowed =
      mask ? CPU_COUNT(&*mask) : static_cast<double>(sysconf(_SC_NPROCESSORS_ONLN));
  const double quota = std::ceil(ProcessLimits().cores.value_or(allowed));
  return std::max(1, static_cast<int>(std::min(allowed, quota)));
}

void UseAvailableCores() {
  if (const auto mask = ProcessMask()) sched_setaffinity(0, sizeof *mask, &*mask);
}

void StepOffCore(int core) {
  cpu_set_t own;
  if (core < 0 || sched_getcpu() != core || sched_getaffinity(0, sizeof own, &own) != 0) return;
  cpu_set_t others = own;
  CPU_CLR(core, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) sched_setaffinity(0, sizeof own, &own);
}

size_t AvailableMemory() {
  const double physical = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  return static_cast<size_t>(std::min(physical, ProcessLimits().bytes.value_or(physical)));
}

}  // namespace tenon
