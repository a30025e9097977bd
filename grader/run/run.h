#ifndef WARPGRADE_RUN_RUN_H
#define WARPGRADE_RUN_RUN_H

#include "compile/compile.h"
#include "model/limits.h"
#include "model/observation.h"
#include "model/run_options.h"
#include "model/trace.h"

struct gpu {
    const char *name;
    int architecture;  // 90 for compute capability 9.0
    const char *id;    // its value for CUDA_VISIBLE_DEVICES
    uint32_t identity; // the same in every process, however that numbers the GPUs
};

enum gpu_use {
    GPU_FOR_PROGRAMS,
    GPU_FOR_TIMING, // which needs only the driver, and not the toolkit's runtime
};

// The oldest profile that runs code for this architecture, or else the newest.
const struct profile *gpu_profile_for(int architecture);
// The visible GPUs that really run code from this toolkit. With none, `why_none` says why and how to mend it.
size_t gpu_find(struct arena *arena, const struct sandbox *sandbox, const struct toolkit *toolkit,
                enum gpu_use use, struct gpu **gpus, const char **why_none);

struct run_request {
    const struct program *program; // one that did not compile gives OUTCOME_COMPILE_ERROR
    const struct gpu *gpu;         // NULL for the CPU device
    // With no `gpu`: the device's process runs the kernels on this one and times them. The program is linked
    // to the stand-in, and cannot reach the GPU.
    const struct gpu *timed_on;
    const char *driver_cache; // a sandbox folder where timed runs of this program alone keep its machine
                              // code; may be NULL
    const char *profile;
    struct run_limits limits;
    struct strings arguments;
    struct bytes input;
    const struct source_file *files; // copied into the program's folder
    size_t file_count;
    struct geometry replace;
    struct run_options options;
    int cores; // that the CPU device may use; 0 is 1
    const struct buffer_request *buffers;
    size_t buffer_count;
    struct strings written_paths; // read back afterwards
    struct trace_request *trace;  // for the CPU device to answer; may be NULL
    bool findings, metrics;
    bool zeroed;    // for `run`: fresh device memory is left as it comes, not filled with a pattern
    bool sanitizer; // on a GPU: findings from compute-sanitizer
    // For `run`: relay warpgrade's stdin to the program, and its stdout and stderr back as they come.
    bool relay_input, relay_output;
    bool shows_progress;       // for `run`: a bar on a terminal during a long launch
    bool lists_discarded;      // for `run`: name the files that it wrote, if they are not kept
    const char *keep_files_in; // for `run`: a folder that gets the new files that the program wrote
};

// A run that load may have failed is tried once more, alone.
// False only when we failed: a lost GPU, a crashed device, no room for a folder.
bool run_observe(struct arena *arena, const struct sandbox *sandbox, const struct toolkit *toolkit,
                 const struct run_request *request, struct observation *observation, struct error *error);

#endif
