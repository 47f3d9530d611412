// Telling the compiler's caller what it chose, and how far it is.
#ifndef TENON_COMPILER_NOTICES_H_
#define TENON_COMPILER_NOTICES_H_

#include <span>
#include <string>
#include <string_view>

#include "tenon/compiler.h"

namespace tenon::compiler {

inline void Notify(const CompileOptions& options, std::string_view notice) {
  if (options.on_notice) options.on_notice(notice);
}

inline void Announce(const CompileOptions& options, std::string_view step) {
  if (options.on_progress) options.on_progress(step);
}

// The first few of `names`, for a message.
inline std::string ListOf(std::span<const std::string> names) {
  constexpr size_t kMaxShown = 20;
  std::string list = names.empty() ? "none" : names.front();
  for (size_t i = 1; i < names.size() && i < kMaxShown; ++i) list += ", " + names[i];
  return names.size() > kMaxShown ? Cat(list, " and ", names.size() - kMaxShown, " more") : list;
}

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_NOTICES_H_
