// The files of this family.
#ifndef TENON_OPS_MEDIA_MEDIA_OPS_H_
#define TENON_OPS_MEDIA_MEDIA_OPS_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterAudioFeatureOps(OpRegistry& ops);
void RegisterColorOps(OpRegistry& ops);
void RegisterCropAndResize(OpRegistry& ops);
void RegisterDecompositions(OpRegistry& ops);
void RegisterFftOps(OpRegistry& ops);
void RegisterImageDecodingOps(OpRegistry& ops);
void RegisterImageEncodingOps(OpRegistry& ops);
void RegisterLinearAlgebraOps(OpRegistry& ops);
void RegisterPatchOps(OpRegistry& ops);
void RegisterProjectiveTransform(OpRegistry& ops);
void RegisterRandomOps(OpRegistry& ops);
void RegisterResizeOps(OpRegistry& ops);
void RegisterScaleAndTranslate(OpRegistry& ops);
void RegisterSuppressionOps(OpRegistry& ops);
void RegisterWavOps(OpRegistry& ops);

}  // namespace tenon

#endif  // TENON_OPS_MEDIA_MEDIA_OPS_H_
