// How the nodes of a model name a resource that they share.
#ifndef TENON_OPS_STATE_RESOURCE_KEY_H_
#define TENON_OPS_STATE_RESOURCE_KEY_H_

#include <string>
#include <string_view>

#include "tenon/status.h"

namespace tenon {

// The key for InitContext::DeclareResource. Without a shared name, a node has its own resource.
inline std::string ResourceKey(std::string_view kind, std::string_view container,
                               std::string_view shared_name) {
  if (shared_name.empty()) return {};
  return Cat(kind, ' ', container.empty() ? "localhost" : container, ' ', shared_name);
}

}  // namespace tenon

#endif  // TENON_OPS_STATE_RESOURCE_KEY_H_
