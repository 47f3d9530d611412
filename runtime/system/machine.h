// How much of the machine this process may use.
#ifndef TENON_RUNTIME_SYSTEM_MACHINE_H_
#define TENON_RUNTIME_SYSTEM_MACHINE_H_

#include <cstddef>
#include <filesystem>
#include <optional>

namespace tenon {

struct CgroupLimits {
  std::optional<double> cores;
  std::optional<double> bytes;
};

// The tightest limits on this process's cgroups and their ancestors, in version 1 or 2.
// `root` is the file system's.
CgroupLimits ReadCgroupLimits(const std::filesystem::path& root = "/");

// The cores in the affinity mask, within the cgroup's quota.
int AvailableCores();

// Frees a new thread from the pinning of the one that started it.
void UseAvailableCores();

// Moves this thread to another of its cores, if it is on `core` and has another.
void StepOffCore(int core);

// The physical memory, within the cgroup's limit.
size_t AvailableMemory();

}  // namespace tenon

#endif  // TENON_RUNTIME_SYSTEM_MACHINE_H_
