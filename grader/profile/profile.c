#include "profile/profile.h"

#include "base/bytes.h"
#include "base/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>
#include <sys/param.h>

// The columns after the names: compute capability; multiprocessors; the threads, blocks and KiB of shared
// memory that each holds; the KiB that a block may opt in to; MiB of memory and of L2; KiB of L2 that can
// persist; bits of the bus; the two clocks in kHz; copy engines; and how many times slower doubles are than
// floats. Sizes and clocks are those of the SXM boards where there is a choice, and a B200's for the B100.
// clang-format off
#define PROFILES(X) \
    X(p100, "P100", "a",  "Tesla P100-SXM2-16GB", \
       60,  56, 2048, 32,  64,  48,  16276,   4,     0, 4096, 1480500,  715000, 5,  2) \
    X(v100, "V100", "a",  "Tesla V100-SXM2-16GB", \
       70,  80, 2048, 32,  96,  96,  16144,   6,     0, 4096, 1530000,  877000, 6,  2) \
    X(t4,   "T4",   "a",  "Tesla T4", \
       75,  40, 1024, 16,  64,  64,  14917,   4,     0,  256, 1590000, 5001000, 3, 32) \
    X(a100, "A100", "an", "NVIDIA A100-SXM4-40GB", \
       80, 108, 2048, 32, 164, 163,  40326,  40, 25600, 5120, 1410000, 1215000, 3,  2) \
    X(rtx3060, "RTX 3060", "an", "NVIDIA GeForce RTX 3060", \
       86,  28, 1536, 16, 100,  99,  12044, 2.25, 1584,  192, 1777000, 7501000, 2, 64) \
    X(l40s, "L40S", "an", "NVIDIA L40S", \
       89, 142, 1536, 24, 100,  99,  45468,  96, 67584,  384, 2520000, 9001000, 2, 64) \
    X(h100, "H100", "an", "NVIDIA H100 80GB HBM3", \
       90, 132, 2048, 32, 228, 227,  81079,  50, 32000, 5120, 1980000, 2619000, 3,  2) \
    X(h200, "H200", "an", "NVIDIA H200", \
       90, 132, 2048, 32, 228, 227, 143156,  60, 38400, 6016, 1980000, 3201000, 3,  2) \
    X(b100, "B100", "a",  "NVIDIA B100", \
      100, 148, 2048, 32, 228, 227, 182631, 126, 80960, 7680, 1965000, 3996000, 4,  2)
// clang-format on

#define X(id, display, a, device, cc, count, threads, blocks, shared, optin, memory, l2, kept, bus, clock, \
          memory_clock, engines, ratio)                                                                    \
    {.name = #id,                                                                                          \
     .display_name = display,                                                                              \
     .article = a,                                                                                         \
     .device_name = device,                                                                                \
     .architecture = cc,                                                                                   \
     .multiprocessors = count,                                                                             \
     .threads_per_multiprocessor = threads,                                                                \
     .blocks_per_multiprocessor = blocks,                                                                  \
     .shared_per_multiprocessor = shared * KIB,                                                            \
     .shared_per_block_optin = optin * KIB,                                                                \
     .shared_reserved_per_block = cc >= 80 ? KIB : 0,                                                      \
     .memory_bytes = (uint64_t)memory * MIB,                                                               \
     .l2_bytes = (uint32_t)(l2 * MIB),                                                                     \
     .persisting_l2_bytes = kept * KIB,                                                                    \
     .memory_bus_bits = bus,                                                                               \
     .clock_khz = clock,                                                                                   \
     .memory_clock_khz = memory_clock,                                                                     \
     .copy_engines = engines,                                                                              \
     .single_to_double_ratio = ratio},
static const struct profile profiles[] = {PROFILES(X)};
#undef X

const struct profile *profile_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        if (strcasecmp(profiles[i].name, name ? name : PROFILE_DEFAULT) == 0)
            return &profiles[i];
    return NULL;
}

const char *const *profile_names(void)
{
#define X(id, ...) #id,
    static const char *const names[] = {PROFILES(X) NULL};
#undef X
    return names;
}

size_t profile_count(void)
{
    return COUNT_OF(profiles);
}

uint32_t profile_float_lanes(const struct profile *profile)
{
    return profile->architecture >= 86 ? 128 : 64;
}

// From Hopper on, mma reaches only half of what the tensor cores can do.
uint32_t profile_tensor_products(const struct profile *profile)
{
    return profile->architecture == 80 || profile->architecture >= 90 ? 1024 : 512;
}

uint32_t profile_l1_bytes(const struct profile *profile, uint64_t shared_bytes)
{
    return (uint32_t)(28 * KIB + profile->shared_per_multiprocessor -
                      MIN(shared_bytes, profile->shared_per_multiprocessor));
}

bool profile_estimate_is_checked(const struct profile *profile)
{
    return profile->architecture == 90;
}

static uint32_t warps_of(uint32_t threads)
{
    return howmany((uint64_t)threads, PROFILE_WARP_SIZE);
}

// Registers go to warps in units of 256, from a file that is split evenly among the schedulers.
static uint32_t warps_by_registers(uint32_t registers, uint32_t schedulers)
{
    if (registers == 0)
        return UINT32_MAX / PROFILE_WARP_SIZE;
    return PROFILE_REGISTERS / schedulers / roundup((uint64_t)registers * PROFILE_WARP_SIZE, 256) *
           schedulers;
}

// The P100 has two schedulers, but refuses a block that would not fit the other chips of its family.
static uint32_t block_threads_by_registers(uint32_t registers)
{
    return MIN(warps_by_registers(registers, 4) * PROFILE_WARP_SIZE, PROFILE_MAX_BLOCK_THREADS);
}

uint32_t profile_max_block_threads(const struct kernel_needs *kernel)
{
    uint32_t most = block_threads_by_registers(kernel->registers);
    return kernel->max_threads ? MIN(most, kernel->max_threads) : most;
}

uint32_t profile_max_dynamic_shared(const struct kernel_needs *kernel)
{
    if (kernel->opted_in)
        return kernel->max_dynamic_shared_bytes;
    return PROFILE_SHARED_PER_BLOCK - MIN(kernel->static_shared_bytes, PROFILE_SHARED_PER_BLOCK);
}

uint32_t profile_resident_blocks(const struct profile *profile, uint32_t block_threads, uint32_t registers,
                                 uint64_t shared_bytes)
{
    if (block_threads == 0 || block_threads > block_threads_by_registers(registers) ||
        shared_bytes > profile->shared_per_block_optin)
        return 0;
    uint32_t warps = MIN(profile->threads_per_multiprocessor / PROFILE_WARP_SIZE,
                         warps_by_registers(registers, profile->architecture == 60 ? 2 : 4));
    uint32_t blocks = MIN(profile->blocks_per_multiprocessor, warps / warps_of(block_threads));
    uint64_t shared =
        roundup(shared_bytes + profile->shared_reserved_per_block, profile->architecture >= 80 ? 128 : 256);
    return shared ? MIN(blocks, profile->shared_per_multiprocessor / shared) : blocks;
}

double profile_occupancy(const struct profile *profile, uint32_t block_threads, uint32_t registers,
                         uint64_t shared_bytes)
{
    uint32_t blocks = profile_resident_blocks(profile, block_threads, registers, shared_bytes);
    return (double)blocks * warps_of(block_threads) * PROFILE_WARP_SIZE / profile->threads_per_multiprocessor;
}

PRINTF_LIKE(2) static struct launch_verdict refuse(enum launch_problem problem, const char *format, ...)
{
    struct launch_verdict verdict = {.problem = problem};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verdict.reason, sizeof verdict.reason, format, arguments);
    va_end(arguments);
    return verdict;
}

static struct launch_verdict check_geometry(const uint32_t grid[3], const uint32_t block[3])
{
    if (!grid[0] || !grid[1] || !grid[2])
        return refuse(LAUNCH_EMPTY_GRID, "0 blocks in the grid; a launch needs at least 1");
    if (!block[0] || !block[1] || !block[2])
        return refuse(LAUNCH_EMPTY_BLOCK, "0 threads in a block; a block needs at least 1");
    double threads = (double)block[0] * block[1] * block[2];
    if (threads > PROFILE_MAX_BLOCK_THREADS && threads == block[0])
        return refuse(LAUNCH_BLOCK_TOO_LARGE, "%u threads in a block; the limit is %d", block[0],
                      PROFILE_MAX_BLOCK_THREADS);
    if (threads > PROFILE_MAX_BLOCK_THREADS && block[2] == 1)
        return refuse(LAUNCH_BLOCK_TOO_LARGE, "%u x %u = %.0f threads in a block; the limit is %d", block[0],
                      block[1], threads, PROFILE_MAX_BLOCK_THREADS);
    if (threads > PROFILE_MAX_BLOCK_THREADS)
        return refuse(LAUNCH_BLOCK_TOO_LARGE, "%u x %u x %u = %.0f threads in a block; the limit is %d",
                      block[0], block[1], block[2], threads, PROFILE_MAX_BLOCK_THREADS);
    if (block[2] > PROFILE_MAX_BLOCK_Z)
        return refuse(LAUNCH_BLOCK_TOO_LARGE, "%u threads along a block's z; the limit is %d", block[2],
                      PROFILE_MAX_BLOCK_Z);
    for (int axis = 0; axis < 3; axis++) {
        uint32_t limit = axis == 0 ? PROFILE_MAX_GRID_X : PROFILE_MAX_GRID_YZ;
        if (grid[axis] > limit)
            return refuse(LAUNCH_GRID_TOO_LARGE, "%u blocks along the grid's %c; the limit is %u", grid[axis],
                          "xyz"[axis], limit);
    }
    return (struct launch_verdict){.problem = LAUNCH_ACCEPTED};
}

struct launch_verdict profile_check_launch(const struct kernel_needs *kernel, const uint32_t grid[3],
                                           const uint32_t block[3], uint64_t dynamic_shared_bytes)
{
    struct launch_verdict verdict = check_geometry(grid, block);
    if (verdict.problem != LAUNCH_ACCEPTED)
        return verdict;
    uint32_t threads = block[0] * block[1] * block[2];
    const uint32_t *required = kernel->required_threads;
    if (kernel->max_threads && threads > kernel->max_threads)
        return refuse(LAUNCH_OUTSIDE_BOUNDS, "%u threads in a block; the kernel's __launch_bounds__ allow %u",
                      threads, kernel->max_threads);
    if (required[0] && memcmp(required, block, 3 * sizeof *block) != 0)
        return refuse(LAUNCH_OUTSIDE_BOUNDS,
                      "blocks of %u x %u x %u threads; the kernel requires %u x %u x %u", block[0], block[1],
                      block[2], required[0], required[1], required[2]);
    uint32_t most_shared = profile_max_dynamic_shared(kernel);
    if (dynamic_shared_bytes > most_shared && kernel->static_shared_bytes && !kernel->opted_in)
        return refuse(LAUNCH_TOO_MUCH_SHARED,
                      "%" PRIu64 " bytes of dynamic shared memory beside %u static; the limit is %d in all",
                      dynamic_shared_bytes, kernel->static_shared_bytes, PROFILE_SHARED_PER_BLOCK);
    if (dynamic_shared_bytes > most_shared)
        return refuse(LAUNCH_TOO_MUCH_SHARED, "%" PRIu64 " bytes of dynamic shared memory; the limit is %u",
                      dynamic_shared_bytes, most_shared);
    if (threads > block_threads_by_registers(kernel->registers))
        return refuse(LAUNCH_TOO_MANY_REGISTERS,
                      "%u threads in a block with %u registers each; the registers suffice for %u", threads,
                      kernel->registers, block_threads_by_registers(kernel->registers));
    return verdict;
}
