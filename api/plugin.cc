#include "tenon/plugin.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <string_view>

#include "runtime/catch_exceptions.h"

namespace tenon {

// It is exported if and only if the rest of the C++ API is.
extern const char kExportProbe = 0;

namespace {

// Whether a plugin's calls would reach this very copy of the runtime.
bool ShareRuntime() {
  // Python loads its modules so that other libraries cannot see them.
  if (Dl_info self; dladdr(&kExportProbe, &self) != 0) {
    dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL);
  }
  return dlsym(RTLD_DEFAULT, "_ZN5tenon12kExportProbeE") == &kExportProbe;
}

absl::Status BuiltForAnother(std::string_view evidence) {
  return FailedPrecondition("it was built for another version (", evidence,
                            "); rebuild it for " TENON_INTERNAL_BUILT_FOR);
}

absl::Status RefuseUnloadable(std::string_view reason) {
  // The loader can give up before a plugin gets to say what it was built for.
  const auto mentions = [&](const char* text) { return reason.find(text) != reason.npos; };
  if (mentions("N5tenon") || mentions("K5tenon") || mentions("4absl") || mentions("libabsl_") ||
      mentions("libtenon_")) {
    return BuiltForAnother(reason);
  }
  return InvalidArgument(reason);
}

struct Unload {
  void operator()(void* library) const { dlclose(library); }
};

absl::Status LoadPlugin(const std::string& path, OpRegistry& ops) {
  if (access(path.c_str(), R_OK) != 0) return absl::ErrnoToStatus(errno, "cannot read it");
  if (!ShareRuntime()) {
    return FailedPrecondition(
        "this program hides Tenon's C++ API, which plugins call; link tenon::plugin_host, or for "
        "the C API build Tenon with BUILD_SHARED_LIBS");
  }
  // A bare name would be looked for among the system's libraries.
  const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
  std::unique_ptr<void, Unload> library(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL));
  if (library == nullptr) return RefuseUnloadable(dlerror());

  const auto built_for =
      reinterpret_cast<const char* (*)()>(dlsym(library.get(), "TenonPluginBuiltFor"));
  const auto add_ops =
      reinterpret_cast<void (*)(OpRegistry&)>(dlsym(library.get(), "TenonPluginAddOps"));
  if (built_for == nullptr || add_ops == nullptr) {
    return InvalidArgument("it is a library without TENON_PLUGIN");
  }
  if (std::string_view(built_for()) != TENON_INTERNAL_BUILT_FOR) {
    return BuiltForAnother(built_for());
  }
  [[maybe_unused]] void* const kept = library.release();  // Tensors may come to refer to its code.
  add_ops(ops);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<OpRegistry> LoadPlugins(std::span<const std::string> paths, const OpRegistry& ops) {
  return CatchExceptions([&]() -> absl::StatusOr<OpRegistry> {
    OpRegistry all = ops;
    for (const std::string& path : paths) {
      const absl::Status status = CatchExceptions([&] { return LoadPlugin(path, all); });
      if (!status.ok()) return Annotate(status, "plugin ", path);
    }
    return all;
  });
}

}  // namespace tenon
