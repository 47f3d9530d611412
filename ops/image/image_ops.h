// The files of this family.
#ifndef TENON_OPS_IMAGE_IMAGE_OPS_H_
#define TENON_OPS_IMAGE_IMAGE_OPS_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterColorOps(OpRegistry& ops);
void RegisterCropAndResize(OpRegistry& ops);
void RegisterImageDecodingOps(OpRegistry& ops);
void RegisterImageEncodingOps(OpRegistry& ops);
void RegisterPatchOps(OpRegistry& ops);
void RegisterProjectiveTransform(OpRegistry& ops);
void RegisterResizeOps(OpRegistry& ops);
void RegisterScaleAndTranslate(OpRegistry& ops);
void RegisterSuppressionOps(OpRegistry& ops);

}  // namespace tenon

#endif  // TENON_OPS_IMAGE_IMAGE_OPS_H_
