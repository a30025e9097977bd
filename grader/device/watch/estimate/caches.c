#include "device/watch/estimate/caches.h"

#include "device/watch/state.h"
#include "profile/profile.h"

#include <stdlib.h>

// Each table has one place for a line, and more places than the cache has room.
enum {
    L1_PLACES = 1 << 12,
    L2_PLACES = 1 << 20,
    ROW_PLACES = 1 << 12,
    MISS_PLACES = 1 << 16,
    ROW_LINES = 32,
    BURST_BYTES = 64, // what DRAM reads or writes at once
};

struct l1_line {
    uint32_t tag, filled_at;
    uint16_t warp;
    uint8_t sectors;
};

struct l2_line {
    uint32_t tag, filled_at;
    uint32_t written; // words
    uint8_t sectors;  // that were read from DRAM
};

struct l1_cache {
    uint32_t fills;
    struct l1_line lines[L1_PLACES];
};

struct caches {
    struct l1_cache *l1;
    uint32_t multiprocessors;
    uint32_t l2_fills, l2_room;
    uint32_t rows[ROW_PLACES];
    uint32_t launches;
    uint32_t misses[MISS_PLACES]; // see is_missed_in_step
    struct l2_line l2[L2_PLACES];
};

struct caches *caches_new(const struct profile *profile)
{
    struct caches *caches = watch_allocate(1, sizeof *caches);
    caches->multiprocessors = profile->multiprocessors;
    caches->l1 = watch_allocate(profile->multiprocessors, sizeof *caches->l1);
    caches->l2_room = (uint32_t)(profile->l2_bytes * L2_SHARE_FOR_READS / LINE_BYTES);
    return caches;
}

void caches_free(struct caches *caches)
{
    if (caches)
        free(caches->l1);
    free(caches);
}

void caches_clear(struct caches *caches)
{
    caches->launches++;
    caches->l2_fills += caches->l2_room;
    for (uint32_t i = 0; i < caches->multiprocessors; i++)
        caches->l1[i].fills += L1_PLACES;
    memset(caches->rows, 0, sizeof caches->rows);
}

// Neighbouring lines stay neighbours in runs of 64, which suits this machine's own caches.
static uint32_t tag_of(uint64_t line)
{
    return (uint32_t)((line >> 6) * GOLDEN_RATIO >> 32) + (line & 63);
}

static unsigned bursts_of(unsigned sectors)
{
    return ((sectors & 3) != 0) + (sectors > 3);
}

static struct l2_line *l2_line_at(struct caches *caches, uint64_t line, struct traffic *traffic)
{
    uint32_t tag = tag_of(line);
    struct l2_line *kept = &caches->l2[tag % L2_PLACES];
    if (kept->tag == tag && caches->l2_fills - kept->filled_at < caches->l2_room)
        return kept;
    *kept = (struct l2_line){.tag = tag, .filled_at = ++caches->l2_fills};
    uint32_t row = tag_of(line / ROW_LINES);
    traffic->memory += caches->rows[row % ROW_PLACES] == row ? 0 : MEMORY_ROW_BYTES;
    caches->rows[row % ROW_PLACES] = row;
    return kept;
}

static enum level read_l2(struct caches *caches, uint64_t line, unsigned sectors, struct traffic *traffic)
{
    struct l2_line *kept = l2_line_at(caches, line, traffic);
    unsigned missing = sectors & ~(kept->sectors | sectors_of(kept->written));
    kept->sectors |= (missing & 3 ? 3 : 0) | (missing & 12 ? 12 : 0);
    traffic->memory += BURST_BYTES * bursts_of(missing);
    return missing ? LEVEL_MEMORY : LEVEL_L2;
}

// Tells this load of this block from all others.
static uint32_t moment_of(const struct caches *caches, const struct requester *requester)
{
    uint64_t block = requester->block + (caches->launches << 24);
    return (uint32_t)((block << 32 | requester->loads) * GOLDEN_RATIO >> 32);
}

// Whether another warp of the block missed this line with its load of the same number. On a GPU the two run
// side by side, so one fetch serves both, however long ago the other ran here.
static bool is_missed_in_step(struct caches *caches, const struct requester *requester, uint32_t tag)
{
    uint32_t miss = moment_of(caches, requester) + tag, *place = &caches->misses[miss % MISS_PLACES];
    bool is_known = *place == miss;
    *place = miss;
    return is_known;
}

static inline bool l1_has_line(const struct l1_cache *cache, const struct requester *requester, uint32_t tag)
{
    const struct l1_line *kept = &cache->lines[tag % L1_PLACES];
    uint32_t room = kept->warp == requester->warp ? requester->own_lines : requester->all_lines;
    return kept->tag == tag && cache->fills - kept->filled_at < room;
}

// The sectors that the L1 cache lacked, and now has.
static unsigned read_l1(struct caches *caches, struct requester *requester, uint64_t line, unsigned sectors)
{
    struct l1_cache *cache = &caches->l1[requester->multiprocessor];
    uint32_t tag = tag_of(line);
    struct l1_line *kept = &cache->lines[tag % L1_PLACES];
    bool is_new = !l1_has_line(cache, requester, tag);
    if (is_new)
        *kept = (struct l1_line){tag, ++cache->fills, requester->warp, 0};
    unsigned missing = sectors & ~kept->sectors;
    kept->sectors |= (uint8_t)sectors;
    if (!missing || is_missed_in_step(caches, requester, tag))
        return 0;
    requester->fills += is_new;
    return missing;
}

// Hits change nothing, so this passes over them quickly.
static unsigned first_miss(const struct l1_cache *cache, struct requester requester,
                           const struct footprint *footprint)
{
    unsigned i = 0;
    for (; i < footprint->count; i++) {
        uint32_t tag = tag_of(footprint->lines[i]);
        if (!l1_has_line(cache, &requester, tag) ||
            sectors_of(footprint->words[i]) & ~cache->lines[tag % L1_PLACES].sectors)
            break;
    }
    return i;
}

// The tables are larger than this machine's own caches. Inlined, since gcc drops a call that only prefetches.
__attribute__((always_inline)) static inline void prefetch(const struct caches *caches,
                                                           const struct requester *requester, uint64_t line)
{
    uint32_t tag = tag_of(line);
    __builtin_prefetch(&caches->l2[tag % L2_PLACES]);
    if (!requester)
        return;
    __builtin_prefetch(&caches->l1[requester->multiprocessor].lines[tag % L1_PLACES]);
    __builtin_prefetch(&caches->misses[(moment_of(caches, requester) + tag) % MISS_PLACES]);
}

enum level caches_load(struct caches *caches, struct requester *requester, const struct footprint *footprint,
                       struct traffic *traffic)
{
    enum level farthest = LEVEL_L1;
    unsigned i = 0;
    if (requester) {
        requester->loads++;
        i = first_miss(&caches->l1[requester->multiprocessor], *requester, footprint);
    }
    for (unsigned next = i; next < footprint->count; next++)
        prefetch(caches, requester, footprint->lines[next]);
    for (; i < footprint->count; i++) {
        unsigned sectors = sectors_of(footprint->words[i]);
        if (requester && !(sectors = read_l1(caches, requester, footprint->lines[i], sectors)))
            continue;
        traffic->l1 += L1_FILL_SECTOR * sector_count(sectors);
        traffic->l2 += L2_READ_LINE + L2_READ_SECTOR * sector_count(sectors);
        enum level level = read_l2(caches, footprint->lines[i], sectors, traffic);
        farthest = MAX(farthest, level);
    }
    return farthest;
}

// DRAM takes whole sectors, so one that is written only in part must be read first.
static double bytes_to_write_back(const struct l2_line *line)
{
    unsigned written = sectors_of(line->written), in_part = written & sectors_of(~line->written);
    return BURST_BYTES * (bursts_of(written) + bursts_of(in_part & ~line->sectors));
}

double caches_store(struct caches *caches, const struct footprint *footprint, struct traffic *traffic)
{
    double bytes = 0;
    for (unsigned i = 1; i < footprint->count; i++)
        prefetch(caches, NULL, footprint->lines[i]);
    for (unsigned i = 0; i < footprint->count; i++) {
        struct l2_line *kept = l2_line_at(caches, footprint->lines[i], traffic);
        bytes -= bytes_to_write_back(kept);
        kept->written |= footprint->words[i];
        bytes += bytes_to_write_back(kept);
    }
    traffic->l2 += L2_WRITE_LINE * footprint->count + L2_WRITE_SECTOR * footprint->sectors;
    traffic->memory += bytes;
    return bytes;
}
