#ifndef WARPGRADE_PROFILE_PROFILE_H
#define WARPGRADE_PROFILE_PROFILE_H

// The GPUs that the CPU device can stand for. One table drives cudaGetDeviceProperties, the limits on a
// launch, and occupancy. This module needs only libc.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PROFILE_DEFAULT "l40s"

// The same on every profile.
enum {
    PROFILE_WARP_SIZE = 32,
    PROFILE_MAX_BLOCK_THREADS = 1024,
    PROFILE_MAX_BLOCK_XY = 1024,
    PROFILE_MAX_BLOCK_Z = 64,
    PROFILE_MAX_GRID_X = 2147483647,
    PROFILE_MAX_GRID_YZ = 65535,
    PROFILE_REGISTERS = 65536, // of a multiprocessor, and the most that a block may use
    PROFILE_MAX_THREAD_REGISTERS = 255,
    PROFILE_SHARED_PER_BLOCK = 49152, // unless the kernel opts in to more
    PROFILE_CONSTANT_BYTES = 65536,
};

struct profile {
    const char *name;         // "l40s"
    const char *display_name; // "L40S"
    const char *article;      // "an", as in "as an L40S"
    const char *device_name;  // cudaDeviceProp.name
    int architecture;         // 89 for compute capability 8.9
    uint32_t multiprocessors;
    uint32_t threads_per_multiprocessor;
    uint32_t blocks_per_multiprocessor;
    uint32_t shared_per_multiprocessor;
    uint32_t shared_per_block_optin;
    uint32_t shared_reserved_per_block; // the driver's own, on top of the kernel's
    uint64_t memory_bytes;
    uint32_t l2_bytes, persisting_l2_bytes;
    uint32_t memory_bus_bits;
    uint32_t clock_khz, memory_clock_khz;
    uint32_t copy_engines;
    uint32_t single_to_double_ratio;
};

// In any letter case. NULL if there is none; a NULL name gives the default.
const struct profile *profile_find(const char *name);
// Oldest first, and ended by NULL.
const char *const *profile_names(void);
size_t profile_count(void);

// What one multiprocessor does in a cycle: operations on floats, and its tensor cores' multiply-adds of
// halves.
uint32_t profile_float_lanes(const struct profile *profile);
uint32_t profile_tensor_products(const struct profile *profile);
// Its L1 cache is what the resident blocks' shared memory leaves.
uint32_t profile_l1_bytes(const struct profile *profile, uint64_t shared_bytes);
// Whether estimates for it have been compared with a real card.
bool profile_estimate_is_checked(const struct profile *profile);

// What a kernel needs. Zero means "not known" or "no demand".
struct kernel_needs {
    uint32_t registers; // for each thread
    uint32_t static_shared_bytes;
    uint32_t max_threads;         // __launch_bounds__
    uint32_t required_threads[3]; // .reqntid
    bool opted_in;                // to `max_dynamic_shared_bytes`, through cudaFuncSetAttribute
    uint32_t max_dynamic_shared_bytes;
};

enum launch_problem {
    LAUNCH_ACCEPTED,
    LAUNCH_EMPTY_GRID,
    LAUNCH_EMPTY_BLOCK,
    LAUNCH_BLOCK_TOO_LARGE,
    LAUNCH_GRID_TOO_LARGE,
    LAUNCH_OUTSIDE_BOUNDS, // those that the kernel declares
    LAUNCH_TOO_MUCH_SHARED,
    LAUNCH_TOO_MANY_REGISTERS,
};

struct launch_verdict {
    enum launch_problem problem;
    char reason[160]; // "2048 threads in a block; the limit is 1024"
};

// These limits are the same on every profile: only how much shared memory a kernel may opt in to differs.
struct launch_verdict profile_check_launch(const struct kernel_needs *kernel, const uint32_t grid[3],
                                           const uint32_t block[3], uint64_t dynamic_shared_bytes);
// The largest block that the kernel's registers and launch bounds allow.
uint32_t profile_max_block_threads(const struct kernel_needs *kernel);
uint32_t profile_max_dynamic_shared(const struct kernel_needs *kernel);

// How many such blocks one multiprocessor holds at once. `shared_bytes` is static plus dynamic.
uint32_t profile_resident_blocks(const struct profile *profile, uint32_t block_threads, uint32_t registers,
                                 uint64_t shared_bytes);
// The share of a multiprocessor's warps that those blocks fill, from 0 to 1.
double profile_occupancy(const struct profile *profile, uint32_t block_threads, uint32_t registers,
                         uint64_t shared_bytes);

#endif
