// The types in which a program reads the features of tf.Examples.
#ifndef TENON_TOOLS_TENSOR_FILES_FEATURE_TYPES_H_
#define TENON_TOOLS_TENSOR_FILES_FEATURE_TYPES_H_

#include <functional>
#include <map>
#include <string>

#include "tenon/dtype.h"

namespace tenon {

struct Program;

// By key. It is kInvalid for a feature that is read in several types.
using FeatureTypes = std::map<std::string, DType, std::less<>>;

// Finding them out can mean reading a model again, so it waits until a request has an example. An
// empty one knows of no feature.
using LazyFeatureTypes = std::function<FeatureTypes()>;

// `program` is verified. Features whose keys are not constants are left out.
FeatureTypes FeatureTypesOf(const Program& program);

}  // namespace tenon

#endif  // TENON_TOOLS_TENSOR_FILES_FEATURE_TYPES_H_
