// Everything that running a model's functions needs.
#ifndef TENON_RUNTIME_ENGINE_H_
#define TENON_RUNTIME_ENGINE_H_

#include <memory>

#include "absl/cleanup/cleanup.h"
#include "runtime/allocator.h"
#include "runtime/linker/linker.h"
#include "runtime/plans/workspace.h"
#include "runtime/threads/crew.h"
#include "tenon/executor.h"

namespace tenon {

// Immutable after loading, but for the resources, plan caches and workspaces, which are
// thread-safe.
struct Engine : std::enable_shared_from_this<Engine> {
  // Has the executor go on with a request. `task` keeps the engine alive. If this throws, the task
  // will not run.
  template <typename Task>
  void PostRequest(Task task) const {
    if (crew == nullptr) return executor->Post(std::move(task));
    crew->CountQueuedRequests(1);
    absl::Cleanup uncount = [this] { crew->CountQueuedRequests(-1); };
    executor->Post([this, task = std::move(task)]() mutable {
      crew->CountQueuedRequests(-1);
      task();
    });
    std::move(uncount).Cancel();
  }

  // A model's instances share all but the resources.
  std::shared_ptr<Allocator> allocator;
  Executor* executor = nullptr;
  size_t max_call_depth = 0;
  size_t request_memory_limit = SIZE_MAX;  // None while the initializers run.
  std::shared_ptr<Crew> crew;              // Null for one thread.
  std::shared_ptr<const LinkedProgram> program;
  std::shared_ptr<WorkspacePool> workspaces;
  ResourceTable resources;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_ENGINE_H_
