#include "ops/families.h"
#include "ops/image/image_ops.h"

namespace tenon {

void RegisterImageOps(OpRegistry& ops) {
  RegisterColorOps(ops);
  RegisterCropAndResize(ops);
  RegisterPatchOps(ops);
  RegisterProjectiveTransform(ops);
  RegisterResizeOps(ops);
  RegisterScaleAndTranslate(ops);
  RegisterSuppressionOps(ops);
#ifndef TENON_NO_IMAGE_CODECS
  RegisterImageDecodingOps(ops);
  RegisterImageEncodingOps(ops);
#endif
}

}  // namespace tenon
