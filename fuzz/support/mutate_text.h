// Mutations that leave a source well formed more often than changed bytes would.
#ifndef TENON_FUZZ_SUPPORT_MUTATE_TEXT_H_
#define TENON_FUZZ_SUPPORT_MUTATE_TEXT_H_

#include <cstddef>
#include <cstdint>

namespace tenon::fuzz {

// A custom mutator for libFuzzer. It edits the numbers, names, types, list items and lines of text,
// and leaves binary data to libFuzzer.
size_t MutateText(uint8_t* data, size_t size, size_t max_size, unsigned seed);

}  // namespace tenon::fuzz

#endif  // TENON_FUZZ_SUPPORT_MUTATE_TEXT_H_
