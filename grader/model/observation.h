#ifndef WARPGRADE_MODEL_OBSERVATION_H
#define WARPGRADE_MODEL_OBSERVATION_H

// What one run of one program did. Checks see nothing else, and never ask which device made it.
// Every string may hold a student's text.

#include "base/buffer.h"
#include "base/json.h"
#include "model/diagnostic.h"
#include "model/finding.h"
#include "model/metrics.h"

enum device_kind {
    DEVICE_AUTO,
    DEVICE_CPU,
    DEVICE_GPU,
    DEVICE_KIND_COUNT
};

enum outcome {
    OUTCOME_EXITED,
    OUTCOME_COMPILE_ERROR,
    OUTCOME_CRASH,
    OUTCOME_TIMEOUT,
    OUTCOME_OUTPUT_LIMIT,
    OUTCOME_MEMORY_LIMIT,
    OUTCOME_UNSUPPORTED, // our lack, not the student's fault
    OUTCOME_COUNT
};

struct launch {
    const char *kernel; // as written: no parameters, return type or anonymous namespace; "scale<float>"
    uint32_t grid[3], block[3];
    uint64_t shared_bytes; // dynamic
    uint64_t stream;       // 0 is the default stream; others count from 1 in order of creation
    const char *error;     // NULL, or the name of the error that refused it
    const char *refusal;   // then why, with the limit: "2048 threads in a block; the limit is 1024"
    const char *fault;     // NULL, or the name of the error that ended it while it ran
    bool replaced;         // the run's geometry took the place of the program's
    bool flushed;          // a call that waits for it followed
    uint32_t queued;       // launches that no such call had yet followed when this one was made, with it
    struct place place;
};

// Calls of one runtime function that agree in all of these fields.
struct call {
    const char *name;      // as a program spells it
    const char *direction; // of a copy: "HostToDevice" and so on, with Default resolved; else NULL
    uint64_t stream;
    const char *error;
    uint64_t count;
};

// One thread's call of printf.
struct print {
    uint32_t offset, size; // in device_text
    uint32_t launch;       // index in launches
    uint32_t thread;       // x + block.x * (y + block.y * z), so its warp is thread / 32
    uint64_t block;        // likewise
    uint32_t line;         // in the student's file; 0 if unknown
};

// What a kernel's argument pointed into, after its last launch. A large content, here or of a file, is
// mapped: see base/spool.h.
struct captured_buffer {
    const char *kernel;
    uint32_t argument;
    const char *result;  // or the name that warpgrade_result gave it
    uint64_t address;    // on the CPU device
    const char *problem; // why there is no content, or NULL
    struct bytes content;
};

struct written_file {
    const char *path;
    const char *problem; // why there is no content, or NULL
    struct bytes content;
};

struct timed_kernel {
    const char *kernel;
    uint64_t launches;
    double seconds; // of them all
};

struct observation {
    enum outcome outcome;
    const char *reason; // a sentence for any outcome but OUTCOME_EXITED: the signal, the limit, what we lack
    struct place place; // where it crashed or was spinning
    int exit_code, signal;
    struct diagnostic *diagnostics;
    size_t diagnostic_count;

    struct bytes stdout_text; // as a terminal would have had it
    struct bytes stderr_text;
    struct bytes host_text;      // stdout less the device's part
    struct bytes device_text;    // only from launches that a flushing call followed
    struct bytes all_text;       // those two, in stdout's order
    struct bytes unflushed_text; // printed by kernels but never flushed, where the device can tell
    struct bytes harness_text;   // from warpgrade_printf

    struct launch *launches;
    size_t launch_count;
    struct call *calls;
    size_t call_count;
    struct captured_buffer *buffers;
    size_t buffer_count;
    const char *input_problem; // why a secret input could not be filled, or NULL
    struct written_file *files;
    size_t file_count;

    struct strings discarded; // under `run`: files that the program wrote and nobody kept. Never stored

    // The inside view.
    struct print *prints;
    size_t print_count;
    struct finding *findings;
    size_t finding_count;
    struct kernel_metrics *metrics;
    size_t metric_count;
    uint64_t instructions; // warp instructions
    uint64_t work;         // the same, weighted by their cost as limits count them
    bool used_library;     // cuBLAS, cuRAND or cuFFT, whose work is no launch

    // Of a timed run, which is never stored.
    double gpu_seconds;         // from the first secret input to the result
    double host_seconds;        // a part of those
    const char *timing_problem; // or why there is no such span
    struct timed_kernel *kernel_times;
    size_t kernel_time_count;

    // NULL, or what this machine could not give the run. A check that then fails is ungraded.
    const char *shortage;
    bool met_wall_clock; // or a signal that others send too: it may end otherwise next time, so it is not
                         // cached
    double seconds;      // the program's own, as limits.time counts them
};

const char *outcome_name(enum outcome outcome);
const char *device_kind_name(enum device_kind kind);

// As `run --format json` and results show them.
json_t *launch_to_json(const struct launch *launch);
json_t *finding_to_json(const struct finding *finding);
json_t *diagnostics_to_json(const struct diagnostic *diagnostics, size_t count);
json_t *kernel_metrics_to_json(const struct kernel_metrics *metrics);
bool finding_from_json(struct arena *arena, const json_t *json, struct finding *finding);
void finding_threads_from_json(const json_t *json, struct finding *finding);
struct diagnostic diagnostic_from_json(struct arena *arena, const json_t *json);
void triple_from_json(const json_t *json, uint32_t triple[3]);

// A form with named fields that loses nothing, for the cache and for a handout's frozen results.
struct bytes observation_store(struct arena *arena, const struct observation *observation);
void observation_write(struct buffer *out, const struct observation *observation);
bool observation_load(struct arena *arena, struct bytes stored, struct observation *observation,
                      struct error *error);

#endif
