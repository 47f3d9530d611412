// The C API: libtenon.so, or tenon::c in CMake. docs/embedding.md is the guide.
//
// A function that can fail returns a status, which is NULL for success and else the caller's to
// free. After a failure, a handle that the function would have made is NULL. The `free` functions
// accept NULL. Names and paths end with a NUL, and a NULL or empty signature name means the
// default.
#ifndef TENON_C_API_H_
#define TENON_C_API_H_

#include <stddef.h>
#include <stdint.h>

#include "tenon/version.h"

#ifdef __cplusplus
extern "C" {
#endif
// NOLINTBEGIN(modernize-use-using): this is C.

// The library's version. TENON_VERSION is the header's.
const char* tenon_version(void);

// --- Statuses ------------------------------------------------------------------------------------

// The numbers are Abseil's and gRPC's.
typedef enum tenon_code {
  TENON_OK = 0,
  TENON_CANCELLED = 1,
  TENON_UNKNOWN = 2,
  TENON_INVALID_ARGUMENT = 3,
  TENON_DEADLINE_EXCEEDED = 4,
  TENON_NOT_FOUND = 5,
  TENON_ALREADY_EXISTS = 6,
  TENON_PERMISSION_DENIED = 7,
  TENON_RESOURCE_EXHAUSTED = 8,
  TENON_FAILED_PRECONDITION = 9,
  TENON_ABORTED = 10,
  TENON_OUT_OF_RANGE = 11,
  TENON_UNIMPLEMENTED = 12,
  TENON_INTERNAL = 13,
  TENON_UNAVAILABLE = 14,
  TENON_DATA_LOSS = 15,
  TENON_UNAUTHENTICATED = 16
} tenon_code;

// Immutable.
typedef struct tenon_status tenon_status;

tenon_code tenon_status_code(const tenon_status* status);
// Such as "NOT_FOUND: cannot read model.tnb: No such file or directory". It lives as `status` does.
const char* tenon_status_message(const tenon_status* status);
void tenon_status_free(tenon_status* status);

// --- Tensors -------------------------------------------------------------------------------------

typedef enum tenon_dtype {
  TENON_BOOL = 1,  // One byte, which is 0 or 1.
  TENON_INT8 = 2,
  TENON_INT16 = 3,
  TENON_INT32 = 4,
  TENON_INT64 = 5,
  TENON_UINT8 = 6,
  TENON_UINT16 = 7,
  TENON_UINT32 = 8,
  TENON_UINT64 = 9,
  TENON_FLOAT16 = 10,
  TENON_BFLOAT16 = 11,
  TENON_FLOAT32 = 12,
  TENON_FLOAT64 = 13,
  TENON_COMPLEX64 = 14,
  TENON_COMPLEX128 = 15,
  TENON_STRING = 16,    // Each element is a tenon_string.
  TENON_RESOURCE = 17,  // A signature may name these two, but this API cannot pass them.
  TENON_VARIANT = 18
} tenon_dtype;

// Any bytes, with no NUL after them.
typedef struct tenon_string {
  const char* data;
  size_t size;
} tenon_string;

// A view of a dense, row-major array. It owns nothing.
typedef struct tenon_tensor {
  int32_t dtype;  // A tenon_dtype.
  int32_t rank;
  const int64_t* shape;
  const void* data;  // Aligned as its elements need.
  size_t num_bytes;  // Of `data`. It has to agree with the type and the shape.
} tenon_tensor;

// Owns the outputs of one request. Use it again, and the next request reuses their memory. It may
// outlive the model. One thread at a time may pass it to tenon_model_run.
typedef struct tenon_outputs tenon_outputs;

tenon_status* tenon_outputs_create(tenon_outputs** outputs);
tenon_status* tenon_outputs_count(const tenon_outputs* outputs, size_t* count);
// The view is good until `outputs` is run into or freed, and may be an input of that very run.
tenon_status* tenon_outputs_get(const tenon_outputs* outputs, size_t index, tenon_tensor* tensor);
void tenon_outputs_free(tenon_outputs* outputs);

// --- The host's threads --------------------------------------------------------------------------

typedef struct tenon_executor tenon_executor;
typedef struct tenon_task tenon_task;

// Has tenon_task_run(task) called exactly once, on another thread. It must be thread-safe.
typedef void (*tenon_post_function)(void* context, tenon_task* task);

// `concurrency` is how many tasks can run at once.
tenon_status* tenon_executor_create(tenon_post_function post, void* context, int concurrency,
                                    tenon_executor** executor);
// Only once its models are freed and its tasks have run.
void tenon_executor_free(tenon_executor* executor);
// Runs `task`, and frees it.
tenon_status* tenon_task_run(tenon_task* task);

// --- Loading -------------------------------------------------------------------------------------

// Makes a signature that gives only some outputs of another, and skips the work for the rest.
typedef struct tenon_selection {
  const char* signature;
  const char* const* outputs;
  size_t num_outputs;
  const char* name;  // Of the new signature. NULL means that it replaces the old one.
} tenon_selection;

// A request that loading runs until its plans and memory are ready. It changes no variable.
typedef struct tenon_warm_up {
  const char* signature;
  const tenon_tensor* inputs;
  size_t num_inputs;  // None means defaults, zeros and empty strings; unknown sizes are 1.
} tenon_warm_up;

// Option structs grow at their end. Start from the _INIT macro, which sets `struct_size` and leaves
// all else zero, the default. A library refuses an option that is newer than itself, if it is set.
typedef struct tenon_load_options {
  size_t struct_size;
  int32_t threads;      // The most on one request, its caller included. 0 means the executor's.
  int32_t map_file;     // Shares the weights between processes. The file must then not be written.
  size_t memory_limit;  // In bytes. 0 means 7/8 of the machine's or the cgroup's memory.
  tenon_executor* executor;  // NULL means Tenon's own threads.

  size_t request_memory_limit;         // For each one. 0 means half of the memory that is left.
  size_t max_call_depth;               // How deep calls, branches and loops may nest.
  int64_t initializer_timeout_micros;  // For all initializers, at load and for each new instance.
  size_t max_queued_requests;          // Of those that wait for the executor to start them.

  int32_t disable_batching;         // Makes each BatchFunction a plain call.
  int32_t assume_independent_rows;  // Of `batched_signatures`, where the compiler could not tell.
  const char* const* batching_settings;  // Such as "max_batch_size=32", for every BatchFunction.
  size_t num_batching_settings;
  const char* const* batched_signatures;  // To batch as a whole, though the model does not say so.
  size_t num_batched_signatures;

  const tenon_selection* selections;
  size_t num_selections;
  const tenon_warm_up* warm_ups;
  size_t num_warm_ups;
  const char* const* plugins;  // Paths. They need a Tenon that was built with BUILD_SHARED_LIBS.
  size_t num_plugins;
} tenon_load_options;
#define TENON_LOAD_OPTIONS_INIT {.struct_size = sizeof(tenon_load_options)}

// Thread-safe, but for tenon_model_free.
typedef struct tenon_model tenon_model;

// `options` may be NULL. Nothing that these are given is used after they return.
tenon_status* tenon_model_load(const char* path, const tenon_load_options* options,
                               tenon_model** model);
tenon_status* tenon_model_load_from_memory(const void* bytes, size_t size,
                                           const tenon_load_options* options, tenon_model** model);
// Requests from tenon_model_run_async may still be running, and will be answered.
void tenon_model_free(tenon_model* model);

// Makes a model that shares the weights and signatures of this one, but has its own variables,
// mutable tables, random streams and batch queues. They start as a new load would make them.
tenon_status* tenon_model_new_instance(const tenon_model* model, tenon_model** instance);
// Undoes what requests have done to the variables, mutable tables and random streams of `model`,
// and of no other instance. A request that runs meanwhile may see some before and some after. After
// a failure, nothing has changed.
tenon_status* tenon_model_reset(const tenon_model* model);
// From now on no request waits for its batch to fill.
tenon_status* tenon_model_shutdown(const tenon_model* model);
// What counts against `memory_limit` now.
tenon_status* tenon_model_memory_in_use(const tenon_model* model, size_t* bytes);
// The statistics of the batch queues in Prometheus's format, with `label` as the model's name.
tenon_status* tenon_model_batch_stats(const tenon_model* model, const char* label, char** text);
void tenon_text_free(char* text);

// --- Signatures ----------------------------------------------------------------------------------

// Immutable. It and all that it gives belong to the model.
typedef struct tenon_signature tenon_signature;

typedef struct tenon_signature_info {
  const char* name;
  size_t num_inputs;
  size_t num_outputs;
} tenon_signature_info;

typedef struct tenon_tensor_spec {
  const char* name;
  int32_t dtype;
  int32_t rank;          // -1 stands for any rank.
  const int64_t* shape;  // -1 stands for any size.
  int32_t has_default;   // Whether a request may leave this input out.
} tenon_tensor_spec;

// The default is "serving_default", else "main", else the only one.
tenon_status* tenon_model_find_signature(const tenon_model* model, const char* name,
                                         const tenon_signature** signature);
tenon_status* tenon_model_count_signatures(const tenon_model* model, size_t* count);
tenon_status* tenon_model_get_signature(const tenon_model* model, size_t index,
                                        const tenon_signature** signature);
tenon_status* tenon_signature_describe(const tenon_signature* signature,
                                       tenon_signature_info* info);
tenon_status* tenon_signature_input(const tenon_signature* signature, size_t index,
                                    tenon_tensor_spec* spec);
tenon_status* tenon_signature_output(const tenon_signature* signature, size_t index,
                                     tenon_tensor_spec* spec);
// A SavedModel's inputs and outputs are in order of name, not in the order that Keras or a Python
// function had them. These give the position of one.
tenon_status* tenon_signature_find_input(const tenon_signature* signature, const char* name,
                                         size_t* index);
tenon_status* tenon_signature_find_output(const tenon_signature* signature, const char* name,
                                          size_t* index);

// --- Running -------------------------------------------------------------------------------------

// Stops any number of requests, running or still to come. Thread-safe. It may be freed before them.
typedef struct tenon_canceller tenon_canceller;

tenon_status* tenon_canceller_create(tenon_canceller** canceller);
tenon_status* tenon_canceller_cancel(const tenon_canceller* canceller);
void tenon_canceller_free(tenon_canceller* canceller);

typedef struct tenon_run_options {
  size_t struct_size;
  int64_t timeout_micros;  // 0 means none, and below 0 that it has passed.
  const tenon_canceller* canceller;
  int32_t low_priority;       // Takes the batch queue's second lane, if it has one.
  int32_t start_on_executor;  // Else tenon_model_run_async starts on the calling thread.
  int32_t warm_up;            // First runs a batch of every allowed size.
  int32_t check_numerics;     // Fails at the first node that makes a NaN or an infinity. Slow.
} tenon_run_options;
#define TENON_RUN_OPTIONS_INIT {.struct_size = sizeof(tenon_run_options)}

// The inputs are in the signature's order. They are neither copied nor written. One that has a
// default is left out by giving {0} in its place. `options` may be NULL. After a failure, `outputs`
// is empty.
tenon_status* tenon_model_run(const tenon_model* model, const tenon_signature* signature,
                              const tenon_tensor* inputs, size_t num_inputs,
                              const tenon_run_options* options, tenon_outputs* outputs);

// One of `status` and `outputs` is NULL, and the other is the callback's to free. It should be
// brief.
typedef void (*tenon_callback)(void* context, tenon_status* status, tenon_outputs* outputs);

// Unless it returns a failure, it calls `done` exactly once: maybe before returning, and maybe on
// another thread. The inputs' elements and text must last until then; their shapes need not.
tenon_status* tenon_model_run_async(const tenon_model* model, const tenon_signature* signature,
                                    const tenon_tensor* inputs, size_t num_inputs,
                                    const tenon_run_options* options, tenon_callback done,
                                    void* context);

// --- Swapping under traffic ----------------------------------------------------------------------

// Holds the model that new requests should use. Thread-safe. The caller still frees its own
// handles.
typedef struct tenon_slot tenon_slot;

tenon_status* tenon_slot_create(const tenon_model* model, tenon_slot** slot);
// A new handle of the current model. Find the signature in it, run, and free it.
tenon_status* tenon_slot_get(const tenon_slot* slot, tenon_model** model);
// The old model is unloaded when its handles are freed and its requests answered.
tenon_status* tenon_slot_swap(tenon_slot* slot, const tenon_model* next);
void tenon_slot_free(tenon_slot* slot);

// NOLINTEND(modernize-use-using)
#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // TENON_C_API_H_
