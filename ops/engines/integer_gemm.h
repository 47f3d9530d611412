// The product of 8-bit matrices under every integer matmul and convolution:
//
//   C = (A - zero of its row) (B - zero of its column)
//
// It is exact in int32 arithmetic that wraps around, for any zero points.
#ifndef TENON_OPS_ENGINES_INTEGER_GEMM_H_
#define TENON_OPS_ENGINES_INTEGER_GEMM_H_

#include <cstddef>
#include <cstdint>
#include <limits>

#include "absl/functional/function_ref.h"
#include "ops/engines/batched_gemm.h"
#include "ops/engines/tiling.h"
#include "ops/simd/byte_gemm.h"
#include "ops/simd/integer_gemm.h"
#include "tenon/op_context.h"

namespace tenon {

inline constexpr TypeSet kByteTypes{DType::kInt8, DType::kUint8};

// A byte XORed with this, and read as unsigned, is its value plus this.
constexpr uint8_t FlipToUnsigned(DType dtype) { return dtype == DType::kInt8 ? 0x80 : 0; }

// Packs `groups` matrices that lie side by side in a row-major [k, n] one, each after the last.
//
// A packed matrix is its panels one after another. A panel is 16 columns (the last one, what is
// left), stored two rows at a time with the two elements of each column adjacent; an odd last row
// follows alone. Unsigned elements have their top bit flipped. There is no padding, and .tnb files
// hold this layout.
void PackIntegerPanels(DType dtype, const std::byte* source, int64_t k, int64_t n, int64_t groups,
                       std::byte* packed);

struct ZeroPoints {
  static constexpr int32_t kZero = 0;

  const int32_t* a = &kZero;
  int64_t rows_per_a = std::numeric_limits<int64_t>::max();
  const int32_t* b = &kZero;
  int64_t b_step = 0;  // 1 if each column has its own.
};

// `count` products of the same sizes. B's strides count elements, and do not matter if it is
// packed.
struct IntegerGemmSpec {
  DType a_type;
  DType b_type;
  int64_t count, m, k, n;
  int64_t b_row, b_column;
  bool b_is_packed;
  int64_t c_row;
};

// Make it in Prepare, and copy it into the kernel.
class IntegerGemm {
 public:
  struct Operands {
    const std::byte* b;
    ZeroPoints zeros;
    int32_t* c;
  };
  // Writes the k elements of a row of A, less `zero`, with the help of Widen.
  using RowReader = absl::FunctionRef<void(int64_t product, int64_t row, int zero, int16_t* to)>;

  IntegerGemm(const IntegerGemmSpec& spec, int threads);

  size_t scratch_bytes() const { return workers_ * worker_bytes_; }

  void Widen(const std::byte* from, int64_t count, int zero, int16_t* to) const {
    const uint8_t flip = FlipToUnsigned(spec_.a_type);
    kernels_.widen(reinterpret_cast<const uint8_t*>(from), count, flip,
                   static_cast<int16_t>(zero + flip), to);
  }

  void Run(const Parallelism& parallelism, absl::FunctionRef<Operands(int64_t product)> operands_of,
           RowReader read_row, std::byte* scratch) const;

 private:
  class Task;

  IntegerGemmSpec spec_;
  simd::IntegerKernels kernels_;
  simd::ByteKernel* multiply_bytes_;
  int workers_;
  // How threads share one product. One of the two is 1.
  int64_t row_parts_ = 1;
  int64_t column_parts_ = 1;
  int64_t block_rows_;
  int64_t a_stride_;
  // A worker's scratch holds rows of A, two rows like those of C, and then panels of B.
  int64_t a_bytes_;
  int64_t row_bytes_;
  int64_t worker_bytes_;
};

// Many such products of matrices that may lie any way round.
class BatchedIntegerGemm {
 public:
  BatchedIntegerGemm(const ProductLayout& layout, DType a_type, DType b_type, bool b_is_packed,
                     int threads);

  size_t scratch_bytes() const { return gemm_.scratch_bytes(); }

  void Run(const Parallelism& parallelism, const std::byte* a, const std::byte* b,
           const ZeroPoints& zeros, int32_t* c, std::byte* scratch) const;

 private:
  ProductLayout layout_;
  IntegerGemm gemm_;
};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_INTEGER_GEMM_H_
