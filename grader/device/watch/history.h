#ifndef WARPGRADE_DEVICE_WATCH_HISTORY_H
#define WARPGRADE_DEVICE_WATCH_HISTORY_H

// Who touched each piece of memory last.
//
// A visit is what the accesses by one line of one block have in common, between two synchronisations. Visits
// are numbered in order. Memory is shadowed in cells of the narrowest access that it has seen, and a cell
// holds marks: a visit's number and a thread, in 32 bits. Since numbers only grow, a few comparisons clear
// most marks without a look at their visits, for 16 cells at a time. When numbers run out, the older half of
// the visits is forgotten and all marks move down.
//
// Global memory has one history, and the shared memory of each running block has its own.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint32_t mark; // 0 is nobody

enum {
    MARK_THREAD_BITS = 10,
    MARK_THREAD = (1 << MARK_THREAD_BITS) - 1,
    MARK_LANE = 31,
    MARK_WARPS = (MARK_THREAD + 1) / (MARK_LANE + 1),
    MARK_VISITS = 1 << (32 - MARK_THREAD_BITS),
    VISIT_CACHE_SIZE = 64,
    PLANE_MARGIN = 16, // cells before and after a plane, for the idle lanes of a half warp
};

enum visit_flag {
    VISIT_WRITES = 1 << 0,
    VISIT_STRONG = 1 << 1, // an atomic, or a load or store with a memory order
    VISIT_VOLATILE = 1 << 2,
    VISIT_FENCED = 1 << 3,      // a store that follows a fence, so it may raise a flag or open a lock
    VISIT_UNIFORM = 1 << 4,     // all its lanes use one address, as for a flag; noted only where it matters
    VISIT_ECHO = 1 << 5,        // a store that another lane of the warp has just made too
    VISIT_BLOCK_SCOPE = 1 << 6, // atomic only among the threads of its block
    VISIT_BOUND = 1 << 7,       // atomicMin and its kin
    VISIT_SWAP = 1 << 8,        // atomicCAS or atomicExch
    VISIT_POLLS = 1 << 9,       // learns what other threads have done: volatile or strong, with a used result
    VISIT_TRANSFER = 1 << 10,   // a copy or a memset; `site` is then its call
    VISIT_FENCED_FAR = 1 << 11, // the fence before it reaches other blocks too
    VISIT_DATA = 1 << 12,       // a volatile load that no thread waits on, so it is no flag's
};

struct visit {
    uint64_t time;
    uint32_t operation;
    uint32_t block;
    uint32_t site;
    uint32_t flags;
};

// One write is enough to remember. Reads do not race with each other, nor do atomics, so of each a cell keeps
// two: the first that is still unordered, and the latest by another thread.
enum plane {
    PLANE_WRITE,
    PLANE_READ,
    PLANE_OTHER_READ,
    PLANE_ATOMIC,
    PLANE_OTHER_ATOMIC,
    PLANE_COUNT
};

struct cells {
    mark *planes[PLANE_COUNT]; // each made when it is first needed
    mark newest[PLANE_COUNT];  // no visit in the plane is later
    uint32_t width;            // bytes for each cell; 0 before the first access
    uint32_t shift;            // its logarithm
    uint64_t size;             // of the memory
    struct cells *previous, *next;
};

// What is known to be ordered before the running block's next access.
struct horizon {
    mark settled;      // all marks below this
    mark own_from;     // marks from here on are the block's own,
    mark barrier_from; // and those of them below this came before its last barrier,
    mark warp_from;    // or, if they are this warp's, before its last __syncwarp
};

struct history {
    struct horizon horizon;
    mark warp_from[MARK_WARPS]; // for the horizon of each
    mark fresh_from;            // visits below this came before a synchronisation, and take no more accesses
    mark oldest;                // of visits[0]; lower marks are forgotten
    mark next;
    uint64_t dropped; // how far the numbers have moved down
    struct visit *visits;
    size_t capacity;
    struct cells *members;
    bool keeps_planes;     // even those whose marks are all forgotten
    uint64_t spare_bytes;  // for more planes
    uint64_t reclaimed_at; // the position of `oldest` when stale planes were last freed
    struct {
        uint64_t key;
        mark visit;
    } cache[VISIT_CACHE_SIZE];
};

void history_init(struct history *history, uint64_t plane_bytes);
void history_destroy(struct history *history);
// The mark of thread 0 in a new visit. Marks taken earlier may have moved when it returns.
mark history_add(struct history *history, const struct visit *visit);
// A name for the next visit that survives the moving of marks, and its mark later on.
uint64_t history_position(const struct history *history);
mark history_mark_at(const struct history *history, uint64_t position);
// Gives the visits from that position on to another operation.
void history_reassign(struct history *history, uint64_t position, uint32_t operation);

void cells_init(struct cells *cells, struct history *history, uint64_t size);
void cells_destroy(struct cells *cells, struct history *history);
// Makes the cells no wider than `width`, and makes that plane and any partner. False without memory.
bool cells_prepare(struct cells *cells, struct history *history, uint32_t width, enum plane plane);

static inline uint64_t history_key(uint32_t site, uint32_t flags)
{
    return (uint64_t)site << 32 | flags;
}

static inline size_t history_slot(uint32_t site, uint32_t flags)
{
    return (site * 2 + (flags & VISIT_WRITES) + (flags >> 1) * 5) % VISIT_CACHE_SIZE;
}

// The running block's current visit for such an access, or 0.
static inline mark history_find(const struct history *history, uint32_t site, uint32_t flags)
{
    size_t slot = history_slot(site, flags);
    bool found = history->cache[slot].key == history_key(site, flags) &&
                 history->cache[slot].visit >= history->fresh_from;
    return found ? history->cache[slot].visit : 0;
}

static inline const struct visit *history_visit(const struct history *history, mark who)
{
    return &history->visits[(who - history->oldest) >> MARK_THREAD_BITS];
}

// Everything so far is ordered before everything to come.
static inline void history_forget(struct history *history)
{
    history->oldest = history->fresh_from = history->next;
    history->horizon = (struct horizon){history->next, history->next, history->next, 0};
}

static inline struct horizon history_horizon(const struct history *history, uint32_t warp)
{
    struct horizon horizon = history->horizon;
    horizon.warp_from = history->warp_from[warp];
    return horizon;
}

// True only if `earlier` is ordered before an access by `me`. False says nothing.
static inline bool horizon_clears(struct horizon horizon, mark earlier, mark me)
{
    mark telling_bits = earlier < horizon.warp_from ? MARK_THREAD & ~MARK_LANE : MARK_THREAD;
    bool in_order = (earlier < horizon.barrier_from) | (((earlier ^ me) & telling_bits) == 0);
    return (earlier < horizon.settled) | ((earlier >= horizon.own_from) & in_order);
}

// Adds a read or an atomic to the two that a cell keeps.
static inline void horizon_remember(struct horizon horizon, mark *first, mark *other, mark me)
{
    *(horizon_clears(horizon, *first, me) ? first : other) = me;
}

#endif
