// Writing a small function in the tf dialect, for tests and benchmarks that compile one.
#ifndef TENON_TESTS_SUPPORT_GRAPH_TEXT_H_
#define TENON_TESTS_SUPPORT_GRAPH_TEXT_H_

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/status.h"

namespace tenon {

class GraphText {
 public:
  struct Value {
    std::string name;
    std::string type;
  };
  using Values = std::vector<Value>;

  // Types are spelled as inside "tensor<>": "?x8xf32".
  Value Input(std::string_view type) {
    Value input = NewValue(type);
    arguments_ += Cat(arguments_.empty() ? "" : ", ", input.name, ": ", input.type);
    return input;
  }

  // `elements` are spelled as inside "dense<>".
  Value Constant(std::string_view elements, std::string_view type) {
    return Op("Const", {}, Cat("value = dense<", elements, "> : tensor<", type, '>'), type);
  }
  Value Int(int64_t value) { return Constant(Cat(value), "i32"); }
  Value Float(double value) { return Constant(std::to_string(value), "f32"); }

  Value Op(std::string_view op, const Values& operands, std::string_view attributes = "",
           std::string_view type = "*xf32") {
    Value result = NewValue(type);
    body_ += Cat(result.name, " = \"tf.", op, "\"(", List(operands, &Value::name), ") {",
                 attributes, "} : (", List(operands, &Value::type), ") -> ", result.type, '\n');
    return result;
  }

  // An op without results.
  void Statement(std::string_view op, const Values& operands) {
    body_ += Cat("\"tf.", op, "\"(", List(operands, &Value::name), ") : (",
                 List(operands, &Value::type), ") -> ()\n");
  }

  // Each region has arguments like `carried`, and gives what it yields. The op's results are like
  // what the last one yields.
  Values WithRegions(std::string_view op, const Values& operands, const Values& carried,
                     const std::vector<std::function<Values(const Values&)>>& regions) {
    std::string outside = std::exchange(body_, {});
    Values results;
    for (const auto& region : regions) {
      body_ += body_.empty() ? "{\n^entry(" : ", {\n^entry(";
      const Values arguments = Renamed(carried);
      for (const Value& argument : arguments) {
        body_ += Cat(body_.back() == '(' ? "" : ", ", argument.name, ": ", argument.type);
      }
      body_ += "):\n";
      const Values yielded = region(arguments);
      Statement("Yield", yielded);
      body_ += '}';
      results = Renamed(yielded);
    }
    body_ = Cat(outside, List(results, &Value::name), " = \"tf.", op, "\"(",
                List(operands, &Value::name), ") (", body_, ") : (", List(operands, &Value::type),
                ") -> (", List(results, &Value::type), ")\n");
    return results;
  }

  // x[..., first : first + count]
  Value Columns(const Value& x, int64_t first, int64_t count) {
    return Op("StridedSlice",
              {x, Constant(Cat("[0, ", first, ']'), "2xi32"),
               Constant(Cat("[0, ", first + count, ']'), "2xi32"), Constant("1", "2xi32")},
              "ellipsis_mask = 1");
  }

  std::string Returning(const Values& results) const {
    const std::string types = List(results, &Value::type);
    return Cat("func.func @main(", arguments_, ") -> (", types, ") {\n", body_, "return ",
               List(results, &Value::name), " : ", types, "\n}\n");
  }

 private:
  Value NewValue(std::string_view type) { return {Cat('%', count_++), Cat("tensor<", type, '>')}; }

  Values Renamed(Values values) {
    for (Value& value : values) value.name = Cat('%', count_++);
    return values;
  }

  static std::string List(const Values& values, std::string Value::* field) {
    std::string list;
    for (const Value& value : values) list += Cat(list.empty() ? "" : ", ", value.*field);
    return list;
  }

  std::string arguments_;
  std::string body_;
  int count_ = 0;
};

}  // namespace tenon

#endif  // TENON_TESTS_SUPPORT_GRAPH_TEXT_H_
