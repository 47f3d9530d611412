// A request's profile as a timeline.
#ifndef TENON_TRACE_H_
#define TENON_TRACE_H_

#include <string>

#include "tenon/profile.h"

namespace tenon {

// JSON in Chrome's Trace Event format, which Perfetto opens: a track for each thread, and a slice
// for each run of a node. Time starts at the first node. The profile's model must still be loaded.
std::string ChromeTrace(const Profile& profile);

}  // namespace tenon

#endif  // TENON_TRACE_H_
