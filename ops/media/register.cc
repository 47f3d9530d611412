#include "ops/families.h"
#include "ops/media/media_ops.h"

namespace tenon {

void RegisterMediaOps(OpRegistry& ops) {
  RegisterAudioFeatureOps(ops);
  RegisterColorOps(ops);
  RegisterCropAndResize(ops);
  RegisterDecompositions(ops);
  RegisterFftOps(ops);
  RegisterProjectiveTransform(ops);
  RegisterScaleAndTranslate(ops);
#ifndef TENON_NO_IMAGE_CODECS
  RegisterImageDecodingOps(ops);
  RegisterImageEncodingOps(ops);
#endif
  RegisterLinearAlgebraOps(ops);
  RegisterPatchOps(ops);
  RegisterRandomOps(ops);
  RegisterResizeOps(ops);
  RegisterSuppressionOps(ops);
  RegisterWavOps(ops);
}

}  // namespace tenon
