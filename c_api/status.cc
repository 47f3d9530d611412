#include <algorithm>
#include <string>

#include "c_api/handles.h"

struct tenon_status {
  tenon_code code;
  const char* message;  // Owned, but for kOutOfMemory's.
};

namespace tenon::c_api {
namespace {

constexpr tenon_status kOutOfMemory = {TENON_RESOURCE_EXHAUSTED,
                                       "RESOURCE_EXHAUSTED: out of memory"};

static_assert(TENON_UNAUTHENTICATED == static_cast<int>(absl::StatusCode::kUnauthenticated));

}  // namespace

tenon_status* ToC(const absl::Status& status) noexcept {
  if (status.ok()) return nullptr;
  try {
    std::string text = Cat(absl::StatusCodeToString(status.code()), ": ", status.message());
    std::ranges::replace(text, '\0', ' ');  // A message may quote any bytes.
    auto message = std::make_unique<char[]>(text.size() + 1);
    std::ranges::copy(text, message.get());
    auto* result = new tenon_status{static_cast<tenon_code>(status.code()), nullptr};
    result->message = message.release();
    return result;
  } catch (const std::bad_alloc&) {
    return const_cast<tenon_status*>(&kOutOfMemory);
  }
}

}  // namespace tenon::c_api

const char* tenon_version() { return TENON_VERSION; }

tenon_code tenon_status_code(const tenon_status* status) {
  return status == nullptr ? TENON_OK : status->code;
}

const char* tenon_status_message(const tenon_status* status) {
  return status == nullptr ? "OK" : status->message;
}

void tenon_status_free(tenon_status* status) {
  if (status == nullptr || status == &tenon::c_api::kOutOfMemory) return;
  delete[] status->message;
  delete status;
}
