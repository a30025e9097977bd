#include "device/watch/metrics.h"

#include "device/watch/spread.h"
#include "model/metrics.h"

#include <stdlib.h>

enum {
    SECTOR_BYTES = 32,
    BANKS = 32,
    BANK_BYTES = 4,
    WORST_LINES = 3, // for each metric
};

enum tally {
    TALLY_LOADS,
    TALLY_LOAD_SECTORS,
    TALLY_LOAD_WASTE, // sectors beyond those that the bytes would fill
    TALLY_STORES,
    TALLY_STORE_SECTORS,
    TALLY_STORE_WASTE,
    TALLY_SHARED_LOADS,
    TALLY_SHARED_STORES,
    TALLY_BANK_CONFLICTS,
    TALLY_DIVERGENT_BRANCHES,
    TALLY_SHARED_ATOMICS,
    TALLY_GLOBAL_ATOMICS,
    TALLY_COUNT
};

struct kernel_counters {
    uint64_t (*lines)[TALLY_COUNT]; // by site
    size_t line_count;
    uint64_t launches, barriers;
    struct launch_facts worst;
    struct launch_counts totals;
    struct spread spread;
};

struct kernel_counters *metrics_new(void)
{
    return watch_allocate(1, sizeof(struct kernel_counters));
}

void metrics_free(struct kernel_counters *counters)
{
    if (counters)
        free(counters->lines);
    free(counters);
}

static uint64_t *line_of(struct kernel_counters *counters, uint32_t site)
{
    if (site >= counters->line_count) {
        size_t count = 2 * (size_t)site + 1;
        void *lines = watch_allocate(count, sizeof *counters->lines);
        if (counters->lines)
            memcpy(lines, counters->lines, counters->line_count * sizeof *counters->lines);
        free(counters->lines);
        counters->lines = lines;
        counters->line_count = count;
    }
    return counters->lines[site];
}

void metrics_launch(struct watched_kernel *kernel, const struct launch_facts *facts)
{
    struct launch_facts *worst = &kernel->counters->worst;
    worst->registers = MAX(worst->registers, facts->registers);
    worst->spill_bytes = MAX(worst->spill_bytes, facts->spill_bytes);
    worst->shared_bytes = MAX(worst->shared_bytes, facts->shared_bytes);
    if (kernel->counters->launches++ == 0 || facts->occupancy < worst->occupancy)
        worst->occupancy = facts->occupancy;
}

void metrics_totals(struct watched_kernel *kernel, const struct launch_counts *counts)
{
    struct launch_counts *totals = &kernel->counters->totals;
    totals->warp_instructions += counts->warp_instructions;
    totals->lane_instructions += counts->lane_instructions;
    totals->branches += counts->branches;
    totals->constant_loads += counts->constant_loads;
    totals->shuffles += counts->shuffles;
    totals->votes += counts->votes;
}

void metrics_end_launch(struct watch_launch *launch)
{
    spread_end_launch(launch, &launch->kernel->counters->spread);
}

void metrics_end_block(struct watch_block *block)
{
    spread_end_block(block);
}

void watch_constant_load(struct watch_block *block, const struct access *access)
{
    (void)block, (void)access;
}

void metrics_barrier(struct watched_kernel *kernel)
{
    kernel->counters->barriers++;
}

void metrics_divergent_branch(struct watched_kernel *kernel, uint32_t site)
{
    line_of(kernel->counters, site)[TALLY_DIVERGENT_BRANCHES]++;
}

// The different values of (base + offset) >> shift among these lanes.
static unsigned distinct_units(const struct access *access, lane_mask lanes, uint64_t base, unsigned shift,
                               uint64_t units[WARP_LANES])
{
    unsigned count = 0;
    uint64_t highest = 0;
    EACH_LANE_IN(lane, lanes)
    {
        uint64_t unit = (base + access_offset(access, lane)) >> shift;
        unsigned unseen = unit > highest ? 0 : count;
        while (unseen > 0 && units[unseen - 1] != unit)
            unseen--;
        if (unseen == 0)
            units[count++] = unit;
        highest = unit > highest ? unit : highest;
    }
    return count;
}

// Whether each lane loads what its neighbour at this distance does.
static bool lanes_pair_up(const struct access *access, unsigned distance)
{
    EACH_LANE_IN(lane, access->mask)
    {
        if (lanes_have(access->mask, lane ^ distance) &&
            access_offset(access, lane) != access_offset(access, lane ^ distance))
            return false;
    }
    return true;
}

// Shared memory serves 128 bytes a pass, so 8-byte accesses go by half warps and 16-byte ones by quarters, or
// twice as many lanes when they load in pairs. Only lanes that are served together conflict.
static unsigned bank_conflicts(const struct access *access)
{
    unsigned width = MAX(access->size, BANK_BYTES), slots = BANKS * BANK_BYTES / width, group = slots;
    if (group < WARP_LANES && access->kind == ACCESS_LOAD &&
        (lanes_pair_up(access, 1) || lanes_pair_up(access, 2)))
        group *= 2;

    unsigned conflicts = 0;
    for (unsigned first = 0; first < WARP_LANES; first += group) {
        uint64_t units[WARP_LANES];
        lane_mask lanes = access->mask & ALL_LANES >> (WARP_LANES - group) << first;
        unsigned count = distinct_units(access, lanes, 0, (unsigned)__builtin_ctz(width), units);
        unsigned char depths[BANKS] = {0};
        unsigned passes = 1;
        for (unsigned i = 0; i < count; i++)
            passes += ++depths[units[i] & (slots - 1)] > passes;
        conflicts += passes - 1;
    }
    return conflicts;
}

void metrics_access(struct watch_block *block, const struct access *access)
{
    spread_access(block, access);
    uint64_t *line = line_of(block->launch->kernel->counters, access->site);
    bool loads = access->kind == ACCESS_LOAD;
    unsigned conflicts = access->allocation || access->kind == ACCESS_ATOMIC ? 0 : bank_conflicts(access);
    if (block->trace)
        trace_access(block->trace, access, conflicts);
    if (access->kind == ACCESS_ATOMIC) {
        line[access->allocation ? TALLY_GLOBAL_ATOMICS : TALLY_SHARED_ATOMICS] += lanes_count(access->mask);
    } else if (!access->allocation) {
        line[loads ? TALLY_SHARED_LOADS : TALLY_SHARED_STORES] += !access->continues;
        line[TALLY_BANK_CONFLICTS] += conflicts;
    } else {
        uint64_t units[WARP_LANES];
        unsigned sectors = distinct_units(access, access->mask, access->allocation->base,
                                          (unsigned)__builtin_ctz(SECTOR_BYTES), units);
        unsigned filled = (lanes_count(access->mask) * access->size + SECTOR_BYTES - 1) / SECTOR_BYTES;
        line[loads ? TALLY_LOADS : TALLY_STORES] += !access->continues;
        line[loads ? TALLY_LOAD_SECTORS : TALLY_STORE_SECTORS] += sectors;
        line[loads ? TALLY_LOAD_WASTE : TALLY_STORE_WASTE] += sectors > filled ? sectors - filled : 0;
    }
}

static double ratio(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

// The metrics that a single line has too.
static void add_line_values(const uint64_t tallies[TALLY_COUNT], double values[METRIC_COUNT])
{
    values[METRIC_GLOBAL_LOADS] = (double)tallies[TALLY_LOADS];
    values[METRIC_GLOBAL_STORES] = (double)tallies[TALLY_STORES];
    values[METRIC_SECTORS_PER_LOAD] = ratio(tallies[TALLY_LOAD_SECTORS], tallies[TALLY_LOADS]);
    values[METRIC_SECTORS_PER_STORE] = ratio(tallies[TALLY_STORE_SECTORS], tallies[TALLY_STORES]);
    values[METRIC_SHARED_LOADS] = (double)tallies[TALLY_SHARED_LOADS];
    values[METRIC_SHARED_STORES] = (double)tallies[TALLY_SHARED_STORES];
    values[METRIC_BANK_CONFLICTS] = (double)tallies[TALLY_BANK_CONFLICTS];
    values[METRIC_DIVERGENT_BRANCHES] = (double)tallies[TALLY_DIVERGENT_BRANCHES];
    values[METRIC_ATOMICS] = (double)(tallies[TALLY_SHARED_ATOMICS] + tallies[TALLY_GLOBAL_ATOMICS]);
    values[METRIC_GLOBAL_ATOMICS] = (double)tallies[TALLY_GLOBAL_ATOMICS];
}

static json_t *values_to_json(const struct kernel_counters *counters)
{
    const struct launch_counts *totals = &counters->totals;
    uint64_t lane_slots = totals->warp_instructions * WARP_LANES;
    double values[METRIC_COUNT] = {
        [METRIC_LAUNCHES] = (double)counters->launches,
        [METRIC_REGISTERS] = counters->worst.registers,
        [METRIC_SPILL_BYTES] = counters->worst.spill_bytes,
        [METRIC_SHARED_BYTES] = counters->worst.shared_bytes,
        [METRIC_OCCUPANCY] = counters->worst.occupancy,
        [METRIC_INSTRUCTIONS] = (double)totals->warp_instructions,
        [METRIC_CONSTANT_LOADS] = (double)totals->constant_loads,
        [METRIC_BRANCHES] = (double)totals->branches,
        [METRIC_BARRIERS] = (double)counters->barriers,
        [METRIC_SHUFFLES] = (double)totals->shuffles,
        [METRIC_VOTES] = (double)totals->votes,
        [METRIC_IDLE_LANES] = ratio(lane_slots - totals->lane_instructions, lane_slots),
        [METRIC_THREAD_ACCESSES] = (double)counters->spread.by_thread,
        [METRIC_THREAD_SHARE] = ratio(counters->spread.by_thread, counters->spread.accesses),
        [METRIC_BLOCK_SHARE] = ratio(counters->spread.by_block, counters->spread.accesses),
        [METRIC_WRITERS_PER_ELEMENT] = (double)counters->spread.writers,
    };
    uint64_t sums[TALLY_COUNT] = {0};
    for (size_t site = 0; site < counters->line_count; site++)
        for (size_t tally = 0; tally < TALLY_COUNT; tally++)
            sums[tally] += counters->lines[site][tally];
    add_line_values(sums, values);

    json_t *json = json_object();
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        json_object_set_new(json, metric_name(metric), json_quantity(values[metric]));
    return json;
}

// Lines rank by what they cost in all, not by their ratio.
static void add_worst_lines(json_t *list, const struct kernel_counters *counters, struct finding_log *log,
                            enum metric metric, enum tally cost)
{
    uint32_t worst[WORST_LINES + 1];
    size_t count = 0;
    for (uint32_t site = 1; site < counters->line_count; site++) {
        if (counters->lines[site][cost] == 0)
            continue;
        size_t place = count;
        for (; place > 0 && counters->lines[worst[place - 1]][cost] < counters->lines[site][cost]; place--)
            worst[place] = worst[place - 1];
        worst[place] = site;
        count += count < WORST_LINES;
    }
    for (size_t i = 0; i < count; i++) {
        double values[METRIC_COUNT] = {0};
        add_line_values(counters->lines[worst[i]], values);
        json_array_append_new(list,
                              json_pack("{s:s, s:o, s:o}", "metric", metric_name(metric), "place",
                                        finding_log_place(log, (struct code_location){.site = worst[i]}),
                                        "value", json_quantity(values[metric])));
    }
}

void metrics_send(const struct watched_kernel *kernel, struct finding_log *log)
{
    static const struct {
        enum metric metric;
        enum tally cost;
    } ranked[] = {
        {METRIC_SECTORS_PER_LOAD, TALLY_LOAD_WASTE},   {METRIC_SECTORS_PER_STORE, TALLY_STORE_WASTE},
        {METRIC_BANK_CONFLICTS, TALLY_BANK_CONFLICTS}, {METRIC_DIVERGENT_BRANCHES, TALLY_DIVERGENT_BRANCHES},
        {METRIC_GLOBAL_ATOMICS, TALLY_GLOBAL_ATOMICS},
    };
    json_t *worst_lines = json_array();
    for (size_t i = 0; i < COUNT_OF(ranked); i++)
        add_worst_lines(worst_lines, kernel->counters, log, ranked[i].metric, ranked[i].cost);
    finding_log_send(log, FRAME_METRICS,
                     json_pack("{s:o, s:o, s:o}", "kernel", json_text(kernel->name), "values",
                               values_to_json(kernel->counters), "worst_lines", worst_lines));
}
