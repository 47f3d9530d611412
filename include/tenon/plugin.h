// Custom ops in a shared library. docs/embedding.md says how to build one.
//
//   TENON_PLUGIN(ops) {
//     ops.Add("ScaleRows", "float32, float32 -> float32", ScaleRows{});
//   }
#ifndef TENON_PLUGIN_H_
#define TENON_PLUGIN_H_

#include <span>
#include <string>

#include "absl/base/config.h"
#include "tenon/builtin_ops.h"
#include "tenon/op_registry.h"
#include "tenon/version.h"

namespace tenon {

// `ops`, with those of the plugins at `paths`. Of two ops with one name, the later counts. Plugins
// stay loaded for good. Thread-safe.
//
// A plugin calls the runtime that is in its host, so a program with the static runtime must export
// it: link tenon::plugin_host. One that does not, and a plugin that was built for another version
// of Tenon or Abseil, are kFailedPrecondition.
absl::StatusOr<OpRegistry> LoadPlugins(std::span<const std::string> paths,
                                       const OpRegistry& ops = BuiltinOps());

}  // namespace tenon

#define TENON_PLUGIN(ops)                                                       \
  extern "C" [[gnu::visibility("default")]] const char* TenonPluginBuiltFor() { \
    return TENON_INTERNAL_BUILT_FOR;                                            \
  }                                                                             \
  extern "C" [[gnu::visibility("default")]] void TenonPluginAddOps(::tenon::OpRegistry& ops)

#define TENON_INTERNAL_BUILT_FOR \
  "Tenon " TENON_VERSION " with Abseil " TENON_INTERNAL_QUOTE(ABSL_OPTION_INLINE_NAMESPACE_NAME)
#define TENON_INTERNAL_QUOTE(name) TENON_INTERNAL_QUOTE_AS_IS(name)
#define TENON_INTERNAL_QUOTE_AS_IS(name) #name

#endif  // TENON_PLUGIN_H_
