// Batching attributes as text, NAME=VALUE: how the tools, C and Python give them.
#ifndef TENON_API_BATCHING_SETTING_H_
#define TENON_API_BATCHING_SETTING_H_

#include <span>
#include <string>

#include "tenon/attribute.h"
#include "tenon/status.h"

namespace tenon {

// Reads VALUE as the type that BatchFunction's attribute NAME has. Loading refuses unknown names.
absl::StatusOr<Attribute> ParseBatchingSetting(const std::string& setting);

// The last of a name counts.
absl::StatusOr<Attributes> ParseBatchingSettings(std::span<const std::string> settings);

}  // namespace tenon

#endif  // TENON_API_BATCHING_SETTING_H_
