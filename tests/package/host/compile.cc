// Usage: compile MODEL OUT.tnb [PLUGIN]...
#include <iostream>
#include <string>
#include <vector>

#include "tenon/compiler.h"
#include "tenon/plugin.h"

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const auto ops = tenon::LoadPlugins(std::vector<std::string>(argv + 3, argv + argc));
  const absl::Status status =
      ops.ok() ? tenon::CompileToFile(tenon::ModelSource::File(argv[1]), argv[2], {.ops = &*ops})
               : ops.status();
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
