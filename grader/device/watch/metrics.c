#include "device/watch/metrics.h"

#include "device/watch/estimate/estimate.h"
#include "device/watch/spread.h"
#include "model/metrics.h"

#include <math.h>

enum {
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
    struct kernel_estimate estimate;
    struct arena *arena;
};

struct kernel_counters *metrics_new(struct arena *arena)
{
    struct kernel_counters *counters = ARENA_NEW(arena, struct kernel_counters);
    counters->arena = counters->estimate.arena = arena;
    return counters;
}

static uint64_t *line_of(struct kernel_counters *counters, uint32_t site)
{
    while (counters->line_count <= site)
        (void)ARENA_PUSH(counters->arena, counters->lines, counters->line_count);
    return counters->lines[site];
}

void metrics_begin_launch(struct watch_launch *launch)
{
    const struct watched_kernel *kernel = launch->kernel;
    const struct launch_facts *facts = &launch->facts;
    estimate_begin_launch(launch, &kernel->counters->estimate);
    struct launch_facts *worst = &kernel->counters->worst;
    worst->registers = MAX(worst->registers, facts->registers);
    worst->spill_bytes = MAX(worst->spill_bytes, facts->spill_bytes);
    worst->shared_bytes = MAX(worst->shared_bytes, facts->shared_bytes);
    if (kernel->counters->launches++ == 0 || facts->occupancy < worst->occupancy)
        worst->occupancy = facts->occupancy;
}

void metrics_totals(struct watched_kernel *kernel, const struct launch_counts *counts)
{
    launch_counts_add(&kernel->counters->totals, counts);
}

void metrics_end_launch(struct watch_launch *launch)
{
    spread_end_launch(launch, &launch->kernel->counters->spread);
    estimate_end_launch(launch);
}

void metrics_begin_block(struct watch_block *block)
{
    estimate_begin_block(block);
}

void metrics_end_block(struct watch_block *block)
{
    spread_end_block(block);
    estimate_end_block(block);
}

void watch_constant_load(struct watch_block *block, const struct access *access)
{
    if (block->estimate)
        estimate_constant_load(block, access);
}

void metrics_barrier(struct watch_block *block, const struct barrier_arrival *arrivals, size_t count)
{
    block->launch->kernel->counters->barriers++;
    estimate_barrier(block, arrivals, count);
}

void metrics_divergent_branch(struct watched_kernel *kernel, uint32_t site)
{
    line_of(kernel->counters, site)[TALLY_DIVERGENT_BRANCHES]++;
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
static unsigned bank_conflicts(const struct access *access, const struct footprint *whole)
{
    if (access->size <= WORD_BYTES || whole->passes == 1)
        return whole->passes - 1;
    unsigned group = LINE_BYTES / access->size, conflicts = 0;
    if (access->kind == ACCESS_LOAD && (lanes_pair_up(access, 1) || lanes_pair_up(access, 2)))
        group *= 2;
    for (unsigned first = 0; first < WARP_LANES; first += group) {
        struct footprint part;
        footprint_of(access, access->mask & ALL_LANES >> (WARP_LANES - group) << first, &part);
        conflicts += part.passes - 1;
    }
    return conflicts;
}

void metrics_access(struct watch_block *block, const struct access *access)
{
    struct footprint footprint;
    footprint_of(access, access->mask, &footprint);
    uint64_t *line = line_of(block->launch->kernel->counters, access->site);
    bool loads = access->kind == ACCESS_LOAD;
    unsigned conflicts =
        access->allocation || access->kind == ACCESS_ATOMIC ? 0 : bank_conflicts(access, &footprint);
    spread_access(block, access);
    estimate_access(block, access, &footprint, conflicts);
    if (block->trace)
        trace_access(block->trace, access, conflicts);
    if (access->kind == ACCESS_ATOMIC) {
        line[access->allocation ? TALLY_GLOBAL_ATOMICS : TALLY_SHARED_ATOMICS] += lanes_count(access->mask);
    } else if (!access->allocation) {
        line[loads ? TALLY_SHARED_LOADS : TALLY_SHARED_STORES] += !access->continues;
        line[TALLY_BANK_CONFLICTS] += conflicts;
    } else {
        unsigned sectors = footprint.sectors;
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

// To the nanosecond, so that the last bits of a maths library do not show.
static double rounded(double microseconds)
{
    return round(microseconds * 1000) / 1000;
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
        [METRIC_TENSOR_PRODUCTS] = (double)totals->tensor_products,
        [METRIC_IDLE_LANES] = ratio(lane_slots - totals->lane_instructions, lane_slots),
        [METRIC_ESTIMATED_US] = rounded(counters->estimate.microseconds),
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

static json_t *line_times_to_json(struct kernel_estimate *estimate, struct finding_log *log)
{
    double *times = estimate_site_times(estimate);
    json_t *list = json_array();
    while (json_array_size(list) < MOST_LINE_TIMES) {
        uint32_t most = 0;
        for (uint32_t site = 1; site < estimate->site_count; site++)
            most = rounded(times[site]) > 0 && (!most || times[site] > times[most]) ? site : most;
        if (!most)
            break;
        json_array_append_new(list, json_pack("{s:o, s:o}", "place",
                                              finding_log_place(log, (struct code_location){.site = most}),
                                              "estimated_us", json_quantity(rounded(times[most]))));
        times[most] = 0;
    }
    return list;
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
                     json_pack("{s:o, s:o, s:o, s:s, s:o}", "kernel", json_text(kernel->name), "values",
                               values_to_json(kernel->counters), "worst_lines", worst_lines, "bound_by",
                               bound_name(estimate_bound(&kernel->counters->estimate)), "line_times",
                               line_times_to_json(&kernel->counters->estimate, log)));
}
