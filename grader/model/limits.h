#ifndef WARPGRADE_MODEL_LIMITS_H
#define WARPGRADE_MODEL_LIMITS_H

#include "base/bytes.h"

#include <stdint.h>

#define RUN_DEFAULT_SECONDS 10.0
// Without a limit on instructions, kernels get this many for each second of the time limit.
#define RUN_INSTRUCTIONS_PER_SECOND 100000000.0
// Where kernels that keep finishing blocks are stopped, under `run` and for a solution.
#define RUN_INSTRUCTION_CAP UINT64_C(60000000000)
// Under `run`, host code needs time to fill and check large arrays.
#define RUN_SECONDS_PER_GIB 10.0
#define RUN_DEFAULT_OUTPUT_BYTES (48 * MIB)
#define RUN_DEFAULT_MEMORY_BYTES (4 * GIB)
#define RUN_DEFAULT_DEVICE_MEMORY_BYTES (4 * GIB)
#define RUN_FILE_BYTES (512 * MIB) // all that the program writes, besides the files that checks read
#define RUN_CAPTURE_BYTES GIB      // one buffer or file that a check reads
#define RUN_CAPTURE_TOO_LARGE "it is larger than the limit of 1 GiB"
#define RUN_MOST_LAUNCHES 250000
#define RUN_MOST_PRINTS 3000000 // calls of printf in kernels

// Zero stands for the default.
struct run_limits {
    double seconds;
    double seconds_per_gib; // more, for the most memory that the program has had in use
    uint64_t instructions;
    // Unless 0, kernels may go on up to this many while they keep finishing blocks. A run that needs more is
    // ungraded.
    uint64_t instruction_cap;
    size_t output_bytes, memory_bytes, device_memory_bytes;
};

#endif
