#include "model/metrics.h"

#include <stdbool.h>

static const struct {
    const char *words, *advice;
} BOUND_WORDS[BOUND_COUNT] = {
    [BOUND_UNKNOWN] = {"nothing known", NULL},
    [BOUND_LAUNCH] = {"the cost of launching",
                      "Do more in each launch, or try a larger input to see what bounds the work itself."},
    [BOUND_BLOCK_STARTS] =
        {"the rate at which blocks start",
         "Use fewer blocks with more work in each: more threads, or several elements for each thread."},
    [BOUND_FEW_BLOCKS] = {"too few blocks",
                          "Most multiprocessors have no block to run, so split the work into more blocks."},
    [BOUND_LATENCY] = {"latency", "Warps mostly wait, so give each thread several independent loads or "
                                  "operations at a time, with fewer barriers and serial steps between them."},
    [BOUND_MEMORY] = {"memory bandwidth", "Only moving fewer bytes will help: use narrower types, or merge "
                                          "kernels so that data is read once."},
    [BOUND_CACHE] = {"cache traffic", "Make fewer requests: keep what is used again in registers or shared "
                                      "memory, or load several elements at once."},
    [BOUND_SHARED] = {"shared memory", "Use each value from shared memory several times once it is in a "
                                       "register, or exchange values with shuffles."},
    [BOUND_CONSTANT] = {"constant memory", "It serves one address at a time, so put a table that lanes index "
                                           "differently in shared or global memory."},
    [BOUND_ATOMICS] = {"atomics that wait for each other",
                       "Combine values within each warp or block first, and make one atomic for the result."},
    [BOUND_BARRIERS] = {"barriers",
                        "Do more between one __syncthreads() and the next, and use shuffles within a warp."},
    [BOUND_INSTRUCTIONS] =
        {"the number of instructions",
         "Do less arithmetic: move what does not change out of loops, and avoid / and % by a variable."},
    [BOUND_DOUBLE] = {"double precision",
                      "Use float where it is exact enough, and write its constants with an f, as in 0.5f."},
    [BOUND_SPECIAL] =
        {"special functions",
         "Make fewer divisions, roots, conversions and calls such as sinf: compute each once and keep it."},
    [BOUND_TENSOR] = {"the tensor cores", "They are already busy, so only fewer products will help."},
};

const char *metrics_bound_words(const struct kernel_metrics *metrics)
{
    return BOUND_WORDS[metrics->bound_by].words;
}

// A request takes at most 16 sectors if its lanes are side by side, and 4 if they use floats.
static bool is_scattered(const struct kernel_metrics *metrics)
{
    for (size_t i = 0; i < metrics->worst_line_count; i++) {
        const struct worst_line *line = &metrics->worst_lines[i];
        if ((line->metric == METRIC_SECTORS_PER_LOAD || line->metric == METRIC_SECTORS_PER_STORE) &&
            line->value >= 8 && metrics->values[line->metric] >= 8)
            return true;
    }
    return false;
}

const char *metrics_speed_advice(const struct kernel_metrics *metrics)
{
    const double *values = metrics->values;
    enum bound bound = metrics->bound_by;
    double shared_requests = values[METRIC_SHARED_LOADS] + values[METRIC_SHARED_STORES];
    if ((bound == BOUND_MEMORY || bound == BOUND_CACHE) && is_scattered(metrics))
        return "Its accesses are scattered, so let neighbouring threads use neighbouring elements.";
    if (bound == BOUND_SHARED && values[METRIC_BANK_CONFLICTS] > shared_requests / 2)
        return "Lanes wait for the same bank, so let neighbouring threads use neighbouring words, or pad "
               "each row by one element.";
    if ((bound == BOUND_SHARED || bound == BOUND_CACHE) &&
        values[METRIC_ATOMICS] > 32 * (shared_requests + values[METRIC_GLOBAL_LOADS]) / 2)
        return BOUND_WORDS[BOUND_ATOMICS].advice;
    if ((bound == BOUND_INSTRUCTIONS || bound == BOUND_LATENCY) && values[METRIC_IDLE_LANES] > 0.4)
        return "Many lanes are idle, so share the work among all threads of a warp, and let them take the "
               "same branches.";
    if (bound == BOUND_LATENCY && values[METRIC_OCCUPANCY] < 0.5)
        return "Few warps fit on a multiprocessor, so use larger blocks, fewer registers or less shared "
               "memory.";
    return BOUND_WORDS[bound].advice;
}
