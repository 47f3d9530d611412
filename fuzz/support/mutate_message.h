// Mutations that leave a binary protobuf well formed, whatever its schema.
#ifndef TENON_FUZZ_SUPPORT_MUTATE_MESSAGE_H_
#define TENON_FUZZ_SUPPORT_MUTATE_MESSAGE_H_

#include <cstddef>
#include <cstdint>

namespace tenon::fuzz {

// A custom mutator for libFuzzer. It drops, repeats or changes a field at any depth, and mends the
// lengths around it. What is no message goes to MutateText.
size_t MutateMessage(uint8_t* data, size_t size, size_t max_size, unsigned seed);

}  // namespace tenon::fuzz

#endif  // TENON_FUZZ_SUPPORT_MUTATE_MESSAGE_H_
