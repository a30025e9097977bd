#ifndef WARPGRADE_DEVICE_WATCH_STATE_H
#define WARPGRADE_DEVICE_WATCH_STATE_H

// What the watchers share. Nothing outside this folder includes it.
//
//   watch.c        lifetimes, and the events that go to several watchers
//   access_simd.c  the short way for loads and stores that plainly break no rule
//   defer.c        puts off the loads of shared memory that no store may ever follow
//   race.c         which pairs of accesses are races, from history.c, happens_before.c and tracks.c
//   undefined.c    which bytes hold a value, and garbage.c what became of those that do not
//   pending.c      asynchronous copies that their threads have not waited for
//   suspects.c     holds races and uninitialised reads until their cause is known
//   bounds.c, control.c   faults that the executor has already found
//   code.c         what a function's instructions tell, and skipped_barriers.c from that
//   buffers.c      what kernels leave out of a buffer, and the padding of its rows
//   rehearsal.c    private watchers for blocks that run on other threads
//   metrics.c      counts, with spread.c, footprint.c and estimate/

#include "base/buffer.h"
#include "base/map.h"
#include "device/watch/happens_before.h"
#include "device/watch/history.h"
#include "device/watch/setup.h"
#include "device/watch/trace.h"
#include "device/watch/tracks.h"
#include "device/watch/watch.h"

#include <sys/param.h>

// Which bytes have been given a value. Without `map`, either all have or none has.
struct definedness {
    uint64_t missing; // bytes
    uint64_t *map;
    uint64_t *carried;  // undefined bytes that were copied here from `origin`
    uint64_t *computed; // those of them that went through arithmetic
    uint32_t origin;
    bool host_writes; // unseen, so only pages that the host has never touched can lack a value
    uint8_t looks;    // for such pages
};

// Of an allocation, or of a block's shared memory.
struct shadow {
    struct shadow_gate gate;
    uint32_t read_only_in; // the operation whose loads cannot race
    uint32_t judged_in;    // the operation for which that and the gate were last decided
    bool is_rewritten;     // by a second launch
    bool has_padding;      // after each row
    struct definedness defined;
    struct cells cells;
    struct allocation *allocation;
    uint32_t last_row_in, last_byte_in; // the latest operations to get that far
    uint32_t writer;                    // the latest launch that may have written to it
};

// All launches of kernels with one name.
struct watched_kernel {
    const char *name;
    struct kernel_counters *counters;
};

typedef bool load_watcher(struct watch_block *block, const struct access *access, struct taint *loaded);
typedef void store_watcher(struct watch_block *block, const struct access *access);

struct watch {
    load_watcher *load;
    store_watcher *store;
    struct watch_config config;
    enum simd_level level;
    struct arena *arena;
    uint64_t time; // advances at each synchronisation
    struct history global;
    const struct watch_block *running; // whose horizon `global` holds
    bool has_block_atomics;
    struct tracks *tracks;
    struct trace *trace;
    struct caches *caches;
    struct knowledge *flags; // happens_before.c's
    uint64_t *polled_flags;  // a bit for each of those
    bool has_unset_managed, has_unnamed_lanes;
    struct map *code;             // by function
    unsigned char *volatile_uses; // by site
    size_t volatile_site_count;
    unsigned char *load_uses; // by site, in functions with atomics
    size_t load_site_count;
    struct suspects *suspects;
    struct garbage_origins *origins;
    struct watched_kernel **kernels;
    size_t kernel_count;
    struct {
        uint32_t serial; // 0 if it gave rise to a remark
        uint64_t position;
        bool had_one_track;
    } latest_launch;
};

enum {
    RACING_SITES = 32
};

struct racing_site {
    uint32_t site, count;
};

// The first store that a thread makes just as its namesake in an earlier block did.
struct repeated_store {
    const struct allocation *allocation;
    uint32_t site, size, thread;
    uint64_t offset;
    uint32_t first_block, last_block, block_count;
};

// The first access to the padding of a pitched buffer.
struct padding_access {
    const struct allocation *allocation;
    enum access_kind kind;
    uint32_t site, size, block, thread;
    uint64_t offset, count;
};

struct watch_launch {
    struct watch *watch;
    struct watch_launch_info info;
    struct launch_facts facts;
    struct watched_kernel *kernel;
    struct operation operation;
    struct stream_view view;
    uint64_t remarks_before;
    bool has_one_track;
    uint64_t settled; // the global history's position before which all is ordered before this launch
    struct releases *releases;
    struct racing_site racing[RACING_SITES];
    bool uses_flags;       // or locks, as far as can be told
    uint32_t garbage_site; // where an undefined value last served as an address
    bool diverged;         // at a barrier, which explains the races that follow
    uint32_t diverged_at;
    bool arrays_overlap;
    struct repeated_store repeated;
    struct padding_access padding;
    struct launch_spread *spread;
    struct launch_estimate *estimate;
    struct traced_launch *trace;
    struct watch_block *spare_blocks;
};

// Some lanes of a warp have passed the place where a branch round a barrier ends.
struct passed_join {
    const struct code_mark *join;
    uint32_t warp;
    lane_mask mask;
};

struct watch_block {
    struct block_gate gate;
    struct watch *watch;
    struct watch_launch *launch;
    struct deferred_load *deferred; // up to gate.next
    struct buffer deferred_offsets; // a row for each of those, filled if it has a scattered half
    bool defers;
    uint32_t eager_barriers; // for how many more the block will not defer
    uint32_t number;
    bool has_ordering;
    struct shadow shared;
    struct history shared_history;
    struct block_order order;
    struct passed_join joins[WARP_LANES]; // since the last barrier
    size_t join_count;
    struct pending_copies *pending; // NULL until it makes an asynchronous copy
    struct block_spread *spread;
    struct block_estimate *estimate;
    struct traced_block *trace;
    struct watch_block *next_spare;
};

static inline struct shadow *shadow_of(struct watch_block *block, const struct access *access)
{
    return access->allocation ? access->allocation->shadow : &block->shared;
}

static inline struct shadow *shadow_with_cells(struct cells *cells)
{
    return (struct shadow *)((char *)cells - offsetof(struct shadow, cells));
}

// Zeroed, or the process ends.
void *watch_allocate(size_t count, size_t size) __attribute__((returns_nonnull));

// Grows with each event that is or may become a finding.
uint64_t watch_remarks(const struct watch *watch);
// Those that have ended.
void watch_free_blocks(struct watch_launch *launch);

enum {
    MOST_DEFERRED = 4096
};

// At a barrier of the whole block, and when it begins.
void defer_restart(struct watch_block *block);
// The row for the load that is deferred next.
uint32_t *defer_next_offsets(struct watch_block *block);
void defer_catch_up(struct watch_block *block);

// Comes before anything that the deferred loads might race with or be ordered by.
static inline void defer_stop(struct watch_block *block)
{
    if (block->defers)
        defer_catch_up(block);
}

// The long way, which is right for every access.
bool watch_check_load(struct watch_block *block, const struct access *access, struct taint *loaded);
void watch_check_store(struct watch_block *block, const struct access *access);

SIMD_DECLARE(bool, watch_quick_load, (struct watch_block *, const struct access *, struct taint *));
SIMD_DECLARE(void, watch_record_shared_load, (struct watch_block *, const struct access *));
SIMD_DECLARE(void, watch_quick_store, (struct watch_block *, const struct access *));

#endif
