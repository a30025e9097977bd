#ifndef WARPGRADE_CLI_ONE_PROGRAM_H
#define WARPGRADE_CLI_ONE_PROGRAM_H

// A program that the user names on the command line, to be run with no rubric.

#include "cli/command.h"

// For the flags of a command that takes one.
// clang-format off
#define ONE_PROGRAM_FLAGS                                                                            \
    {"--file", "FILE", "copy a file into the program's folder; may be repeated", 0},                 \
    {"--nvcc-flag", "FLAG", "pass a flag to nvcc, such as -DN=64; may be repeated", 0},              \
    {"--build", "COMMAND", "how to build a folder (default: its Makefile or CMakeLists.txt)", 0},    \
    {"--program", "PATH", "which of the programs that a folder's build makes to run", 0},            \
    {"-arch", "sm_NN", "use the profile of a GPU with this architecture", 0},                        \
    {"--instructions", "N", "the limit on warp instructions, on the CPU device", 0},                 \
    {"--schedule", "ORDER", "run blocks and warps forward, reversed or shuffled, on the CPU device", 0}, \
    {"--seed", "N", "the seed of a shuffled order and of warpgrade_input (default 0)", 0}
// clang-format on

struct one_program {
    struct arena *arena;
    struct machine machine;
    const struct gpu *gpu; // the one that the flags allow, or NULL
    struct submission submission;
    struct compile_request compile;
    struct run_request run;
    struct program *compiled; // for the latest run
    bool is_timed;            // on a GPU, its kernels are run and timed by the device's process
    struct strings notes;
};

// Reads the operands and those flags, and opens the machine. `program` must then stay where it is.
bool one_program_open(struct invocation *invocation, struct one_program *program, struct error *error);
// Compiles and runs it on this GPU, or with NULL on the CPU device. False only when we failed.
bool one_program_observe(struct one_program *program, const struct gpu *gpu, struct observation *observation,
                         struct error *error);

#endif
