#ifndef WARPGRADE_MODEL_FINDING_H
#define WARPGRADE_MODEL_FINDING_H

#include "model/place.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// Add a new kind at the end: files of version 1 store a kind as its number.
#define FINDING_KINDS(X)                        \
    X(OUT_OF_BOUNDS, "out-of-bounds")           \
    X(MISALIGNED, "misaligned")                 \
    X(HOST_POINTER, "host-pointer")             \
    X(DEVICE_POINTER, "device-pointer")         \
    X(USE_AFTER_FREE, "use-after-free")         \
    X(UNINITIALIZED, "uninitialized")           \
    X(SHARED_RACE, "shared-race")               \
    X(GLOBAL_RACE, "global-race")               \
    X(BARRIER_DIVERGENCE, "barrier-divergence") \
    X(DEADLOCK, "deadlock")                     \
    X(BAD_LAUNCH, "bad-launch")                 \
    X(BAD_COPY, "bad-copy")                     \
    X(MISSING_SYNC, "missing-sync")             \
    X(LEAK, "leak")                             \
    X(ASSERT, "assert")                         \
    X(WARP_MASK, "warp-mask")                   \
    X(IGNORED_ERROR, "ignored-error")           \
    X(SHARED_OVERLAP, "shared-overlap")

enum finding_kind {
#define X(constant, name) FINDING_##constant,
    FINDING_KINDS(X)
#undef X
    FINDING_KIND_COUNT
};

static inline const char *finding_kind_name(enum finding_kind kind)
{
#define X(constant, name) name,
    static const char *const names[] = {FINDING_KINDS(X)};
#undef X
    return names[kind];
}

static inline bool finding_kind_parse(const char *name, enum finding_kind *kind)
{
    for (*kind = 0; name && *kind < FINDING_KIND_COUNT; ++*kind)
        if (strcmp(name, finding_kind_name(*kind)) == 0)
            return true;
    return false;
}

struct finding {
    enum finding_kind kind;
    bool advice; // may be harmless, so it costs nothing
    struct place place;
    const char *message; // the facts
    const char *remedy;
    struct place other; // the other access of a race, the allocation, the free
    const char *other_label;
    const char *kernel; // NULL on the host
    uint32_t block[3], thread[3];
    uint64_t count;
    uint32_t launch;       // from 1, or 0 on the host
    bool has_other_thread; // of a race within that launch
    uint32_t other_block[3], other_thread[3];
};

#endif
