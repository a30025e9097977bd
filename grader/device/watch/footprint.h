#ifndef WARPGRADE_DEVICE_WATCH_FOOTPRINT_H
#define WARPGRADE_DEVICE_WATCH_FOOTPRINT_H

// The memory that one request touches, as a GPU sees it: lines of 128 bytes, each of four sectors, and each
// with one 4-byte word in each of the 32 banks.

#include "device/watch/watch.h"

enum {
    LINE_BYTES = 128,
    SECTOR_BYTES = 32,
    WORD_BYTES = 4,
    SECTOR_WORDS = SECTOR_BYTES / WORD_BYTES,
};

struct footprint {
    unsigned count;
    uint64_t lines[2 * WARP_LANES]; // an address over LINE_BYTES. Registered memory may straddle two
    uint32_t words[2 * WARP_LANES]; // a bit for each that is touched
    unsigned sectors;
    unsigned passes; // the most words in one bank
};

// Of some lanes of an access.
void footprint_of(const struct access *access, lane_mask lanes, struct footprint *footprint);

// A bit for each sector that holds one of these words.
static inline unsigned sectors_of(uint32_t words)
{
    uint32_t nonzero = (((words & 0x7f7f7f7f) + 0x7f7f7f7f) | words) & 0x80808080;
    return nonzero * 0x00204081 >> 28;
}

static inline unsigned sector_count(unsigned sectors)
{
    return UINT64_C(0x4332322132212110) >> 4 * sectors & 7;
}

#endif
