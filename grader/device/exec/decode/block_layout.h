#ifndef WARPGRADE_DEVICE_EXEC_DECODE_BLOCK_LAYOUT_H
#define WARPGRADE_DEVICE_EXEC_DECODE_BLOCK_LAYOUT_H

// The order in which a function's basic blocks are laid out.
//
// A warp always runs the lanes at the lowest op, so this order is what makes them meet again: a block comes
// after all that lead to it, and a loop is in one piece, with its exits after it. A loop that has several
// ways back, or that may spin, ends in a latch, where its lanes meet before they go round again.

#include "base/arena.h"
#include "device/ptx/module.h"

#define NO_BLOCK UINT32_MAX

// What a loop does, in any of its blocks.
enum {
    TRAIT_POLLS = 1 << 0, // reads memory in a way that another thread's write can change
    TRAIT_FENCES = 1 << 1,
    TRAIT_LOADS = 1 << 2,
    TRAIT_STORES = 1 << 3,
    TRAIT_READS_CLOCK = 1 << 4,
};

enum latch_kind {
    LATCH_NONE,
    LATCH_PLAIN,
    LATCH_POLLING, // spins if it read the same as in the round before
    LATCH_FENCING, // only reads and fences, so it is taken to spin
    LATCH_TIMING,  // waits for the clock
};

struct basic_block {
    uint32_t first, end;  // instructions; the last block is empty and stands for the end of the body
    uint32_t *successors; // a branch's targets, then the block that it falls into
    uint32_t successor_count;
    bool falls_through;
    uint32_t position; // among the steps
    // These concern the loop that it heads.
    bool is_header;
    enum latch_kind latch;
    uint32_t last_back_edge; // the block that it comes from
};

struct layout_step {
    uint32_t block;
    bool ends_loop; // the place for the latch of the loop that `block` heads
};

struct block_layout {
    struct basic_block *blocks;
    uint32_t block_count;
    uint32_t *block_of; // by instruction, and one past the last
    struct layout_step *steps;
    uint32_t step_count;
};

// `traits` has an entry for each instruction. False when there are unreasonably many edges.
bool layout_blocks(struct arena *arena, const struct ptx_body *body, const unsigned char *traits,
                   struct block_layout *layout);

// Whether it is a well-formed bra or brx.
bool layout_is_branch(const struct ptx_instruction *instruction);

#endif
