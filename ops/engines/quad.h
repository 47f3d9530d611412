// Four by four elements, in the vectors that every CPU has.
#ifndef TENON_OPS_ENGINES_QUAD_H_
#define TENON_OPS_ENGINES_QUAD_H_

namespace tenon {

// Quad is one of the compiler's vector types, with four elements.
template <typename Quad>
[[gnu::always_inline]] inline void TransposeQuads(Quad (&rows)[4]) {
  const Quad low01 = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
  const Quad low23 = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
  const Quad high01 = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
  const Quad high23 = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
  rows[0] = __builtin_shufflevector(low01, low23, 0, 1, 4, 5);
  rows[1] = __builtin_shufflevector(low01, low23, 2, 3, 6, 7);
  rows[2] = __builtin_shufflevector(high01, high23, 0, 1, 4, 5);
  rows[3] = __builtin_shufflevector(high01, high23, 2, 3, 6, 7);
}

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_QUAD_H_
