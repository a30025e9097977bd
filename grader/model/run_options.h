#ifndef WARPGRADE_MODEL_RUN_OPTIONS_H
#define WARPGRADE_MODEL_RUN_OPTIONS_H

// What a rubric asks of a run, besides its arguments, files and limits.

#include "model/element_type.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hash;

// A grid or block of zeros is left as the program gave it.
struct geometry {
    const char *kernel; // NULL replaces nothing; "*" is any kernel
    uint32_t grid[3], block[3];
};

struct buffer_request {
    const char *kernel;
    uint32_t argument;
    const char *result; // a name given to warpgrade_result, or NULL; with one, the kernel is ""
};

// What a kernel's argument points into gets seeded values just before the kernel's first launch.
struct secret_input {
    const char *kernel;
    uint32_t argument;
    struct element_type type;
    double least, most;
};

// The order of blocks and warps on the CPU device.
enum schedule {
    SCHEDULE_FORWARD,
    SCHEDULE_REVERSED,
    SCHEDULE_SHUFFLED,
};

enum kernel_mode {
    KERNELS_RUN,
    KERNELS_IDLE, // launches are checked and recorded, and do nothing
    KERNELS_ZERO, // on the CPU device: each launch leaves zeros in all that its arguments point into
};

// All zeros is the program as it stands.
struct run_options {
    const struct secret_input *inputs;
    size_t input_count;
    uint32_t seed; // of secret inputs, warpgrade_input's values and a shuffled schedule
    enum schedule schedule;
    enum kernel_mode kernels;
};

const char *schedule_name(enum schedule schedule);
const char *kernel_mode_name(enum kernel_mode mode);
// False, leaving it alone, for NULL or an unknown name.
bool schedule_parse(const char *name, enum schedule *schedule);
bool kernel_mode_parse(const char *name, enum kernel_mode *mode);
// Adds nothing for all zeros, so the keys in earlier handouts still hold.
void run_options_hash(struct hash *hash, const struct run_options *options);

#endif
