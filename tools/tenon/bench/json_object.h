// Building the JSON of reports.
#ifndef TENON_TOOLS_TENON_BENCH_JSON_OBJECT_H_
#define TENON_TOOLS_TENON_BENCH_JSON_OBJECT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tenon {

class JsonObject {
 public:
  JsonObject& Count(std::string_view key, int64_t value);
  // Null if there is none.
  JsonObject& Number(std::string_view key, std::optional<double> value, int decimals = 3);
  JsonObject& Text(std::string_view key, std::string_view text);
  JsonObject& Object(std::string_view key, const std::optional<JsonObject>& object);
  JsonObject& List(std::string_view key, const std::vector<JsonObject>& objects);

  // On one line.
  std::string ToString() const { return '{' + members_ + '}'; }

 private:
  JsonObject& Add(std::string_view key, const std::string& json);

  std::string members_;
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_JSON_OBJECT_H_
