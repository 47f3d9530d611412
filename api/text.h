// Putting users' text, which may be any bytes, into what we write.
#ifndef TENON_API_TEXT_H_
#define TENON_API_TEXT_H_

#include <string>
#include <string_view>

namespace tenon {

bool IsUtf8(std::string_view text);

// `text` itself if it is UTF-8 that a terminal or XML can show, and otherwise with C's escapes.
std::string Legible(std::string_view text);

// With its quotes. Text that is not UTF-8 is made Legible first.
std::string JsonString(std::string_view text);

}  // namespace tenon

#endif  // TENON_API_TEXT_H_
