#include "device/watch/footprint.h"

#include <sys/param.h>

// `seen` has a bit for each line so far, by a hash, which spares most searches.
static inline void add_range(struct footprint *footprint, uint64_t *seen, uint64_t from, uint64_t to)
{
    for (uint64_t line = from / LINE_BYTES; from < to; from = ++line * LINE_BYTES) {
        uint64_t last = MIN(to - 1, from | (LINE_BYTES - 1));
        uint32_t words = UINT32_MAX << from % LINE_BYTES / WORD_BYTES &
                         UINT32_MAX >> (31 - last % LINE_BYTES / WORD_BYTES);
        uint64_t bit = UINT64_C(1) << (line * UINT64_C(0x9e3779b97f4a7c15) >> 58);
        unsigned after = *seen & bit ? footprint->count : 0;
        while (after && footprint->lines[after - 1] != line)
            after--;
        if (after) {
            footprint->words[after - 1] |= words;
        } else {
            *seen |= bit;
            footprint->lines[footprint->count] = line;
            footprint->words[footprint->count++] = words;
        }
    }
}

// Counts each bank's words in binary, a bit of each count in each of `digits`.
static unsigned most_in_one_bank(const struct footprint *footprint)
{
    uint32_t digits[7] = {0}, leaders = UINT32_MAX;
    for (unsigned i = 0; i < footprint->count; i++)
        for (uint32_t carry = footprint->words[i], *digit = digits; carry; digit++) {
            *digit ^= carry;
            carry &= ~*digit;
        }
    unsigned most = 0;
    for (unsigned place = sizeof digits / sizeof *digits; place-- > 0;)
        if (leaders & digits[place]) {
            leaders &= digits[place];
            most |= 1u << place;
        }
    return most;
}

void footprint_of(const struct access *access, lane_mask lanes, struct footprint *footprint)
{
    uint64_t base = access->allocation ? access->allocation->base : 0, seen = 0;
    footprint->count = footprint->sectors = 0;
    for (unsigned half = 0; half < 2; half++) {
        lane_mask these = lanes_in_half(lanes, half) << half * HALF_WARP_LANES;
        if (!these)
            continue;
        bool has_gaps = (these + (these & -these)) & these;
        if (access->shapes[half] == SHAPE_UNIFORM ||
            (access->shapes[half] == SHAPE_CONTIGUOUS && !has_gaps)) {
            add_range(footprint, &seen, base + access_offset(access, lanes_first(these)),
                      base + access_offset(access, lanes_last(these)) + access->size);
            continue;
        }
        EACH_LANE_IN(lane, these)
        {
            uint64_t from = base + access_offset(access, lane);
            add_range(footprint, &seen, from, from + access->size);
        }
    }
    uint32_t banks = 0, clashes = 0;
    for (unsigned i = 0; i < footprint->count; i++) {
        footprint->sectors += sector_count(sectors_of(footprint->words[i]));
        clashes |= banks & footprint->words[i];
        banks |= footprint->words[i];
    }
    footprint->passes = clashes ? most_in_one_bank(footprint) : 1;
}
