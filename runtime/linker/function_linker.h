// Linking one function: finding its segments, and laying out its frame.
#ifndef TENON_RUNTIME_LINKER_FUNCTION_LINKER_H_
#define TENON_RUNTIME_LINKER_FUNCTION_LINKER_H_

#include "runtime/linker/linker.h"

namespace tenon {

// `program` has its constants and nodes, and room for its functions.
LinkedFunction LinkFunction(const Function& function, LinkedProgram& program);

}  // namespace tenon

#endif  // TENON_RUNTIME_LINKER_FUNCTION_LINKER_H_
