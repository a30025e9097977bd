#ifndef WARPGRADE_EXPLAIN_EXPLAIN_H
#define WARPGRADE_EXPLAIN_EXPLAIN_H

// One page that shows a run. The program runs twice: once to learn what went wrong, and once to trace that
// launch.

#include "explain/writer.h"
#include "model/trace.h"

// What the user asked to see. Each is NULL, or else as they wrote it; a block may be "x,y,z".
struct explain_choice {
    const char *launch, *block, *warp;
};

struct explain_request {
    const char *title; // "saxpy.cu"
    const char *gpu;   // that the CPU device acts as: "L40S"
    struct explain_choice choice;
    const struct failed_run *failure; // NULL for a run that no check has judged
    void *context;
    // On the CPU device, with findings and metrics. `trace` may be NULL.
    bool (*run)(void *context, struct trace_request *trace, struct observation *seen,
                const struct program **program, struct error *error);
};

// All that the page is made from.
struct explained_run {
    const struct explain_request *request;
    const struct program *program;
    struct observation seen; // it may be of a program that did not compile
    struct element_writer writer;
    const struct launch *launch; // NULL if there was none
    struct trace_request trace;
    bool has_thread; // to open on, in the first chosen block
    uint32_t thread;
};

bool explain_run(struct arena *arena, const struct explain_request *request, struct explained_run *run,
                 struct error *error);
// page.c
#define EXPLAIN_PAGE_BYTES 5000000
struct bytes explain_page(struct arena *arena, const struct explained_run *run);

static inline uint64_t number_in(const uint32_t index[3], const uint32_t size[3])
{
    return index[0] + size[0] * (index[1] + (uint64_t)size[1] * index[2]);
}

#endif
