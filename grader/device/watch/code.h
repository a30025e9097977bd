#ifndef WARPGRADE_DEVICE_WATCH_CODE_H
#define WARPGRADE_DEVICE_WATCH_CODE_H

// What the watchers learn from a function's instructions, which its events alone would not tell.

#include "device/exec/decode/block_layout.h"
#include "device/watch/state.h"

struct code {
    const struct ptx_body *body;
    const uint32_t *sites; // by instruction
    // The rest lasts only while the function is being marked.
    struct watch *watch;
    struct arena *scratch;
    struct block_layout layout;
    struct code_mark **marks;
};

// Why the watchers want to hear that a warp has reached an instruction.
struct code_mark {
    struct straight_run *run; // begins here
    uint32_t *barriers;       // the sites of those that lanes can skip on their way here
    size_t barrier_count;
    const char *overlapping[2]; // two extern __shared__ arrays, of which this is the second's first use
    uint32_t line_length;       // for the trace: the instructions from here that share the site
    uint32_t site;
};

struct code_mark *code_mark_at(struct code *code, uint32_t instruction);
// Whether the volatile loads at this site only fetch data, and so cannot be waiting for a flag.
bool code_reads_data(const struct watch *watch, uint32_t site);
// Whether all that is loaded at this site goes into the address of a store.
bool code_picks_slot(const struct watch *watch, uint32_t site);

enum {
    MOST_ARGUMENTS = 32, // that findings name
    MOST_TRACED = 16,
};

// In a set of arguments: the address may also come from memory or from a variable.
#define UNTRACED (UINT64_C(1) << MOST_ARGUMENTS)

// The accesses of one kind that a kernel makes at one site, in order.
struct site_accesses {
    uint64_t arguments[MOST_TRACED]; // a bit for each that the address may come from
    size_t count;                    // 0 for a site in a function that it calls
    bool follows_condition;
};

struct site_accesses code_accesses_at(const struct watch_launch *launch, uint32_t site,
                                      enum access_kind kind);

// skipped_barriers.c

void skipped_barriers_mark(struct code *code);
void skipped_barriers_note_join(struct watch_block *block, uint32_t warp, lane_mask mask,
                                const struct code_mark *join);
// When a barrier of the whole block opens.
void skipped_barriers_check(struct watch_block *block, const struct barrier_arrival *arrivals, size_t count);

#endif
