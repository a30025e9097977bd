#ifndef WARPGRADE_RUN_SECOND_LOOK_H
#define WARPGRADE_RUN_SECOND_LOOK_H

// Only the CPU device sees inside a kernel, so a GPU's failure is explained by running the program there too.

#include "model/observation.h"

enum second_look {
    SECOND_LOOK_ASTRAY,  // it took another path, so it tells nothing about the GPU's run
    SECOND_LOOK_PARTIAL, // its findings hold, but the program was too big for it or needs what it lacks
    SECOND_LOOK_WHOLE,
};

static inline bool second_look_is_possible(const struct observation *on_gpu)
{
    return on_gpu->outcome != OUTCOME_COMPILE_ERROR;
}

static inline enum second_look second_look_compare(const struct observation *on_gpu,
                                                   const struct observation *on_cpu)
{
    const struct launch *a = on_gpu->launches, *b = on_cpu->launches;
    bool start_alike = on_gpu->launch_count && on_cpu->launch_count
                           ? memcmp(a->block, b->block, sizeof a->block) == 0
                           : on_gpu->launch_count == on_cpu->launch_count;
    if (!start_alike)
        return SECOND_LOOK_ASTRAY;
    return on_cpu->outcome == OUTCOME_EXITED || on_cpu->outcome == on_gpu->outcome ? SECOND_LOOK_WHOLE
                                                                                   : SECOND_LOOK_PARTIAL;
}

#endif
