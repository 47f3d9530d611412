// Where RapidJSON writes text.
#ifndef TENON_API_STRING_SINK_H_
#define TENON_API_STRING_SINK_H_

#include <string>

namespace tenon {

// Stands in for RapidJSON 1.1's StringBuffer, which adds to a null pointer and so upsets UBSan.
struct StringSink {
  using Ch = char;

  void Put(char c) { text.push_back(c); }
  void Flush() {}

  std::string text;
};

}  // namespace tenon

#endif  // TENON_API_STRING_SINK_H_
