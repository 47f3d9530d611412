// Models of the common kinds, as MLIR. Each takes any number of rows.
#ifndef TENON_BENCH_SUPPORT_MODELS_H_
#define TENON_BENCH_SUPPORT_MODELS_H_

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "tenon/model.h"

namespace tenon {

// 256 features through layers of 512, 256 and 10.
std::string Mlp();
// 13 features and 12 embeddings of 32, joined and put through layers of 256, 64 and 1.
std::string Ranker();
// 32 steps of 64 features, with a state of 128.
std::string Lstm();
// 64 tokens of 128 features, with 4 heads and a feed-forward layer of 512.
std::string TransformerBlock();
// Four 3x3 convolutions on a 32x32 image, with pooling and a classifier.
std::string ConvNet();

// Compiled once for each `source`, and loaded anew.
absl::StatusOr<Model> LoadModel(std::string (*source)(), const LoadOptions& options = {});

std::vector<Tensor> RandomInputs(const Signature& signature, int64_t rows,
                                 std::minstd_rand& random);

}  // namespace tenon

#endif  // TENON_BENCH_SUPPORT_MODELS_H_
