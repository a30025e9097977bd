#include "device/watch/footprint.h"

#include <sys/param.h>

// Of one line.
static inline uint32_t words_between(uint64_t first, uint64_t last)
{
    return UINT32_MAX << first % LINE_BYTES / WORD_BYTES &
           UINT32_MAX >> (31 - last % LINE_BYTES / WORD_BYTES);
}

// `seen` has a bit for each line so far, by a hash, which spares most searches.
static inline void add_range(struct footprint *footprint, uint64_t *seen, uint64_t from, uint64_t to)
{
    for (uint64_t line = from / LINE_BYTES; from < to; from = ++line * LINE_BYTES) {
        uint64_t last = MIN(to - 1, from | (LINE_BYTES - 1));
        uint32_t words = words_between(from, last);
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
    for (unsigned i = 0; i < footprint->count; i++) {
        uint32_t carry = footprint->words[i];
#pragma GCC unroll 7
        for (unsigned place = 0; place < sizeof digits / sizeof *digits; place++) {
            digits[place] ^= carry;
            carry &= ~digits[place];
        }
    }
    unsigned most = 0;
    for (unsigned place = sizeof digits / sizeof *digits; place-- > 0;)
        if (leaders & digits[place]) {
            leaders &= digits[place];
            most |= 1u << place;
        }
    return most;
}

// The short way for lanes whose lines never go back, as with any stride. False if they do, or if one
// straddles two lines.
static bool add_rising(struct footprint *restrict footprint, const struct access *access, uint64_t base,
                       lane_mask lanes)
{
    if (base & (access->size - 1) || access->size > LINE_BYTES / 2)
        return false;
    const uint32_t first_words = (1u << howmany(access->size, WORD_BYTES)) - 1;
    const uint64_t *offsets = access->offsets;
    uint64_t line = (base + offsets[lanes_first(lanes)]) / LINE_BYTES;
    uint32_t words = 0;
    size_t at = 0;
    EACH_LANE_IN(lane, lanes)
    {
        uint64_t address = base + offsets[lane], next = address / LINE_BYTES;
        if (next < line)
            return false;
        at += next != line;
        words = (words & -(uint32_t)(next == line)) | first_words << address % LINE_BYTES / WORD_BYTES;
        footprint->lines[at] = line = next;
        footprint->words[at] = words;
    }
    footprint->count = (unsigned)at + 1;
    return true;
}

static void add_halves(struct footprint *restrict footprint, const struct access *access, uint64_t base,
                       lane_mask lanes)
{
    uint64_t seen = 0;
    footprint->count = 0;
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
}

// The short way for a whole warp whose halves are each uniform or contiguous, and each inside one line.
static bool add_whole_halves(struct footprint *restrict footprint, const struct access *access, uint64_t base)
{
    uint32_t words[2];
    for (unsigned half = 0; half < 2; half++) {
        uint64_t from = base + access->first[half];
        uint64_t last =
            from % LINE_BYTES - 1 +
            (uint64_t)access->size * (access->shapes[half] == SHAPE_UNIFORM ? 1 : HALF_WARP_LANES);
        if (access->shapes[half] == SHAPE_SCATTERED || last >= LINE_BYTES)
            return false;
        footprint->lines[half] = from / LINE_BYTES;
        words[half] = words_between(from, last);
    }
    bool is_one = footprint->lines[0] == footprint->lines[1];
    footprint->count = 2 - is_one;
    footprint->words[0] = is_one ? words[0] | words[1] : words[0];
    footprint->words[1] = words[1];
    footprint->sectors =
        sector_count(sectors_of(footprint->words[0])) + (is_one ? 0 : sector_count(sectors_of(words[1])));
    footprint->passes = 1 + (!is_one && words[0] & words[1]);
    return true;
}

void footprint_of(const struct access *access, lane_mask lanes, struct footprint *footprint)
{
    uint64_t base = access->allocation ? access->allocation->base : 0;
    if (lanes == ALL_LANES && add_whole_halves(footprint, access, base))
        return;
    bool is_scattered = lanes && access->shapes[0] == SHAPE_SCATTERED && access->shapes[1] == SHAPE_SCATTERED;
    if (!is_scattered || !add_rising(footprint, access, base, lanes))
        add_halves(footprint, access, base, lanes);
    uint32_t banks = 0, clashes = 0, in_all = UINT32_MAX;
    unsigned sectors = 0;
    for (unsigned i = 0; i < footprint->count; i++) {
        sectors += sector_count(sectors_of(footprint->words[i]));
        clashes |= banks & footprint->words[i];
        banks |= footprint->words[i];
        in_all &= footprint->words[i];
    }
    footprint->sectors = sectors;
    footprint->passes = !clashes ? 1 : in_all ? footprint->count : most_in_one_bank(footprint);
}
