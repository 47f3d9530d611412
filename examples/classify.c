// Loads a model and runs it once, from C.
//
//   tenon compile examples/classifier.mlir -o classifier.tnb
//   cc classify.c $(pkg-config --cflags --libs tenon) -o classify
//   ./classify classifier.tnb
#include <stdio.h>

#include "tenon/c_api.h"

int main(int argc, char** argv) {
  const float points[2][2] = {{2, 1}, {-0.5F, -3}};
  const int64_t shape[] = {2, 2};
  const tenon_tensor input = {TENON_FLOAT32, 2, shape, points, sizeof points};

  tenon_model* model = NULL;
  const tenon_signature* signature = NULL;
  tenon_outputs* outputs = NULL;
  tenon_tensor quadrants = {0};

  tenon_status* status = tenon_model_load(argc > 1 ? argv[1] : "classifier.tnb", NULL, &model);
  if (!status) status = tenon_model_find_signature(model, NULL, &signature);
  if (!status) status = tenon_outputs_create(&outputs);
  if (!status) status = tenon_model_run(model, signature, &input, 1, NULL, outputs);
  if (!status) status = tenon_outputs_get(outputs, 0, &quadrants);

  const int failed = status != NULL;
  if (failed) {
    fprintf(stderr, "%s\n", tenon_status_message(status));
  } else {
    const tenon_string* names = quadrants.data;
    for (int64_t i = 0; i < quadrants.shape[0]; ++i) {
      printf("%.*s\n", (int)names[i].size, names[i].data);
    }
  }
  tenon_status_free(status);
  tenon_outputs_free(outputs);
  tenon_model_free(model);
  return failed;
}
