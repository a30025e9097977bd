#ifndef WARPGRADE_RUN_ATTEMPT_H
#define WARPGRADE_RUN_ATTEMPT_H

// One try at a run: what the files of this folder share.

#include "base/progress_bar.h"
#include "run/report_reader.h"
#include "run/transcript.h"
#include "sandbox/sandbox.h"

// Seconds for the sandbox's clocks, where ours decide.
#define ATTEMPT_NEVER 1e6

enum deadline {
    DEADLINE_NONE,
    DEADLINE_TIME,    // limits.seconds
    DEADLINE_WALL,    // it has had its share of the processor, and finishes no blocks
    DEADLINE_SLOW,    // its kernels still finish blocks
    DEADLINE_STARVED, // it has not had its share
};

struct attempt {
    struct arena *arena;
    const struct sandbox *sandbox;
    const struct toolkit *toolkit;
    const struct run_request *request; // with its limits filled in
    bool is_last;                      // there will be no other try
    bool prints_much;                  // an earlier try outgrew the GPU's usual printf buffer

    const char *job;        // holds the next three
    const char *executable; // which the program cannot change
    const char *libraries;  // the project's shared ones; NULL if it has none
    const char *folder;     // where it works

    struct process_request program_request;
    struct process *program, *device; // there is no device on a GPU
    struct report_reader *reader;
    struct transcript transcript;
    struct buffer errors, device_errors;

    bool printed_too_much;
    bool device_ended_first;
    bool was_stopped;       // the program was still running when the run failed
    bool had_company;       // other workers' processes ran beside it
    enum deadline deadline; // the one that it met
    double wall_seconds, idle_seconds, relay_seconds;
    size_t peak_bytes; // of the program
    struct launch_progress progress;
    double progress_seconds; // wall_seconds when a block was last seen to finish
    struct progress_bar bar;
    bool is_in_mid_line; // of relayed output, which a bar would wipe
};

// attempt.c
// Prepares the request for the student's process, for the device's part to add to.
void attempt_describe_program(struct attempt *attempt);
struct strings attempt_libraries(const struct attempt *attempt);
void attempt_receive_from_device(void *context, enum process_stream stream, struct bytes data);
// Serves the processes until they have ended or have been stopped.
void attempt_watch(struct attempt *attempt);
double attempt_own_seconds(const struct attempt *attempt);
double attempt_time_limit(const struct attempt *attempt);
double attempt_wall_limit(const struct attempt *attempt);

// Whether the program has the means to send itself this signal.
bool attempt_may_raise(const struct attempt *attempt, int number);

// workspace.c
bool workspace_prepare(struct attempt *attempt, struct error *error);
bool workspace_collect(const struct attempt *attempt, struct observation *observation, struct error *error);

// cpu_run.c
bool cpu_run_start(struct attempt *attempt, struct error *error);

// gpu_run.c
bool gpu_run_start(struct attempt *attempt, struct error *error);
// Adds what the program needs on a GPU. Without `report`, the recorder only changes what it is told to.
void gpu_run_describe(const struct attempt *attempt, bool report, struct process_request *request);

// gpu.c
// Lets a process use one GPU, or all if NULL, and find `libraries` and the driver's.
void gpu_grant(struct arena *arena, const struct gpu *gpu, struct strings libraries,
               struct process_request *request);
// False, with the reason, if a fresh process of our own cannot run a kernel on it.
bool gpu_works(struct arena *arena, const struct sandbox *sandbox, const struct toolkit *toolkit,
               enum gpu_use use, const struct gpu *gpu, struct error *error);

// sanitizer.c
bool sanitizer_add_findings(const struct attempt *finished, struct observation *observation,
                            struct error *error);

// ending.c
struct ending {
    enum outcome outcome;
    const char *reason;
    bool may_be_load; // worth another try
};

// False if the failure was ours.
bool ending_find(const struct attempt *attempt, struct ending *ending, struct error *error);

#endif
