// Choosing a signature by its name.
#ifndef TENON_API_FIND_SIGNATURE_H_
#define TENON_API_FIND_SIGNATURE_H_

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "absl/strings/str_join.h"
#include "tenon/status.h"

namespace tenon {

// See Model::FindSignature. `Named` is a Signature or an EntryPoint.
template <typename Named>
absl::StatusOr<Named*> FindSignatureIn(std::span<Named> all, std::string_view name) {
  for (std::string_view wanted :
       {name.empty() ? "serving_default" : name, name.empty() ? "main" : name}) {
    const auto found = std::ranges::find(all, wanted, &Named::name);
    if (found != all.end()) return &*found;
  }
  if (name.empty() && all.size() == 1) return all.data();
  if (all.empty()) return NotFound("the model has no public function");
  const std::string choices =
      absl::StrJoin(all, ", ", [](std::string* out, const Named& named) { *out += named.name; });
  if (name.empty()) return NotFound("the model has no default function; choose one of ", choices);
  return NotFound("the model has no function \"", name, "\"; it has ", choices);
}

}  // namespace tenon

#endif  // TENON_API_FIND_SIGNATURE_H_
