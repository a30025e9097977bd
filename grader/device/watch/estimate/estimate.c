#include "device/watch/estimate/estimate.h"

#include "device/watch/estimate/caches.h"
#include "profile/profile.h"

#include <math.h>

enum {
    ATOMIC_UNITS = 64,                   // atomic_in_runs<32>. A hash of the address chooses one
    ATOMIC_UNIT_LINES = 4,               // atomic_random<int, 256>
    ATOMIC_QUEUES = ATOMIC_UNITS + 1024, // the rest are for single addresses
    ROUNDS = 64,
};

struct multiprocessor {
    struct costs costs; // its latency is the sum of its blocks' times
    double longest_block;
    uint64_t blocks;
};

struct launch_estimate {
    struct arena *arena;
    struct kernel_estimate *kernel;
    const struct profile *profile;
    uint32_t warps, resident_blocks, l1_lines;
    double filling_warps; // in a block: how many bring in lines of their own, to judge by the last
    double dirty_bytes;
    double *atomic_queues; // in the current wave of blocks
    double atomic_cycles;  // of the earlier waves
    uint64_t ended_blocks;
    struct multiprocessor *multiprocessors;
    uint32_t used_multiprocessors;
};

struct warp_estimate {
    double time;
    const struct planned_access *next, *end;
    const struct planned_access *current;
    uint64_t rounds[2]; // of this run, that have had to wait for the L2 cache, and for DRAM
    struct requester requester;
};

struct block_estimate {
    struct costs costs;
    struct warp_estimate warps[WARP_LANES];
};

static const struct planned_access UNPLANNED = {.is_awaited = true, .width = 1};

static void add_costs(struct costs *restrict to, const struct costs *restrict costs)
{
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        to->of[resource] += costs->of[resource];
}

static struct costs *site_costs(struct kernel_estimate *kernel, uint32_t site)
{
    while (kernel->site_count <= site)
        (void)ARENA_PUSH(kernel->arena, kernel->by_site, kernel->site_count);
    return &kernel->by_site[site];
}

// Who pays for an access. Most use only two resources, so each is paid for by itself.
struct payer {
    struct costs *block, *site;
    struct warp_estimate *warp;
};

static struct payer payer_of(struct watch_block *block, const struct access *access)
{
    return (struct payer){&block->estimate->costs, site_costs(block->launch->estimate->kernel, access->site),
                          &block->estimate->warps[access->warp]};
}

static inline void pay(struct payer payer, enum resource resource, double amount)
{
    payer.block->of[resource] += amount;
    payer.site->of[resource] += amount;
    if (resource == RESOURCE_LATENCY)
        payer.warp->time += amount;
}

static inline void pay_for_traffic(struct payer payer, const struct traffic *traffic)
{
    pay(payer, RESOURCE_L2, traffic->l2);
    pay(payer, RESOURCE_MEMORY, traffic->memory);
}

// Launches and blocks

void estimate_begin_launch(struct watch_launch *launch, struct kernel_estimate *kernel)
{
    struct watch *watch = launch->watch;
    const struct profile *profile = watch->config.profile;
    const uint32_t *block = launch->operation.block, *grid = launch->operation.grid;
    uint32_t threads = block[0] * block[1] * block[2];
    uint64_t blocks = (uint64_t)grid[0] * grid[1] * grid[2];
    uint32_t resident = MAX(
        profile_resident_blocks(profile, threads, launch->facts.registers, launch->facts.shared_bytes), 1);
    resident = (uint32_t)MIN(resident, howmany(blocks, profile->multiprocessors));
    struct arena *arena = arena_new();
    struct launch_estimate *estimate = launch->estimate = ARENA_NEW(arena, struct launch_estimate);
    *estimate = (struct launch_estimate){
        .arena = arena,
        .kernel = kernel,
        .profile = profile,
        .warps = howmany(threads, WARP_LANES),
        .resident_blocks = resident,
        .l1_lines = profile_l1_bytes(profile, (uint64_t)resident * launch->facts.shared_bytes) / LINE_BYTES,
        .filling_warps = 1,
        .used_multiprocessors = (uint32_t)MIN(blocks, profile->multiprocessors),
    };
    estimate->multiprocessors = ARENA_ARRAY(arena, struct multiprocessor, estimate->used_multiprocessors);
    if (!watch->caches)
        watch->caches = caches_new(profile);
    caches_clear(watch->caches);
}

void estimate_begin_block(struct watch_block *block)
{
    const struct launch_estimate *launch = block->launch->estimate;
    if (!block->estimate)
        block->estimate = ARENA_NEW(launch->arena, struct block_estimate);
    block->estimate->costs = (struct costs){0};
    struct requester requester = {
        .multiprocessor = block->number % launch->used_multiprocessors,
        .block = (uint32_t)block->number,
        .own_lines = (uint32_t)(launch->l1_lines / (launch->resident_blocks * launch->filling_warps)),
        .all_lines = launch->l1_lines};
    for (uint32_t warp = 0; warp < launch->warps; warp++) {
        requester.warp = (uint16_t)(block->number / launch->used_multiprocessors * WARP_LANES + warp);
        block->estimate->warps[warp] = (struct warp_estimate){.current = &UNPLANNED, .requester = requester};
    }
}

// Only blocks that run at the same time can keep different units busy.
static void end_wave(struct launch_estimate *launch)
{
    double busiest = 0;
    for (size_t i = 0; launch->atomic_queues && i < ATOMIC_QUEUES; i++) {
        busiest = MAX(busiest, launch->atomic_queues[i]);
        launch->atomic_queues[i] = 0;
    }
    launch->atomic_cycles += busiest;
}

void estimate_end_block(struct watch_block *block)
{
    struct launch_estimate *launch = block->launch->estimate;
    const struct warp_estimate *warps = block->estimate->warps;
    double time = 0, fills = 0, most_fills = 1;
    for (uint32_t warp = 0; warp < launch->warps; warp++) {
        time = MAX(time, warps[warp].time + BLOCK_LATENCY);
        fills += warps[warp].requester.fills;
        most_fills = MAX(most_fills, warps[warp].requester.fills);
    }
    launch->filling_warps = MAX(fills / most_fills, 1);
    struct multiprocessor *multiprocessor = &launch->multiprocessors[warps->requester.multiprocessor];
    block->estimate->costs.of[RESOURCE_LATENCY] = time;
    add_costs(&multiprocessor->costs, &block->estimate->costs);
    multiprocessor->longest_block = MAX(multiprocessor->longest_block, time);
    multiprocessor->blocks++;
    if (++launch->ended_blocks % ((uint64_t)launch->resident_blocks * launch->used_multiprocessors) == 0)
        end_wave(launch);
}

// What warps do

void estimate_run(struct watch_block *block, uint32_t warp, struct straight_run *run)
{
    struct warp_estimate *estimate = &block->estimate->warps[warp];
    if (run->times++ == 0) {
        run->next = block->launch->estimate->kernel->runs;
        block->launch->estimate->kernel->runs = run;
    }
    add_costs(&block->estimate->costs, &run->costs);
    estimate->time += run->costs.of[RESOURCE_LATENCY];
    estimate->next = run->accesses;
    estimate->end = run->access_count ? run->accesses + run->access_count : run->accesses;
    estimate->current = &UNPLANNED;
    estimate->rounds[0] = estimate->rounds[1] = 0;
}

void estimate_barrier(struct watch_block *block, const struct barrier_arrival *arrivals, size_t count)
{
    struct warp_estimate *warps = block->estimate->warps;
    double latest = 0;
    for (size_t i = 0; i < count; i++)
        latest = MAX(latest, warps[arrivals[i].warp].time);
    double wait = BARRIER_LATENCY + BARRIER_WARP * (double)count;
    for (size_t i = 0; i < count; i++)
        warps[arrivals[i].warp].time = latest + wait;
    if (!count)
        return;
    struct costs costs = {
        {[RESOURCE_BARRIERS] = BARRIER_WARP * (double)count, [RESOURCE_LATENCY] = wait * (double)count}};
    add_costs(&block->estimate->costs, &costs);
    add_costs(site_costs(block->launch->estimate->kernel, arrivals->site), &costs);
}

// A guarded instruction may give no event, and a matrix's load gives several.
static const struct planned_access *plan_for(struct warp_estimate *warp, const struct access *access)
{
    for (const struct planned_access *plan = warp->next; !access->continues && plan != warp->end; plan++)
        if (plan->kind == access->kind &&
            (plan->space == PTX_GENERIC || (plan->space == PTX_SHARED) == !access->allocation)) {
            warp->next = plan + 1;
            return warp->current = plan;
        }
    return warp->current;
}

// The loads of a round wait together, for the slowest.
static double wait_for(struct warp_estimate *warp, const struct planned_access *plan, enum level level)
{
    if (level == LEVEL_L1 || !plan->is_awaited)
        return 0;
    uint64_t round = UINT64_C(1) << plan->round % ROUNDS;
    double wait = warp->rounds[0] & round ? 0 : LATENCY_L2 - LATENCY_L1;
    warp->rounds[0] |= round;
    if (level == LEVEL_MEMORY && !(warp->rounds[1] & round)) {
        warp->rounds[1] |= round;
        wait += LATENCY_MEMORY - LATENCY_L2;
    }
    return wait;
}

// The most lanes that are at one address, and the sum of that over the sectors of each line.
static unsigned count_clashes(const struct access *access, const struct footprint *footprint,
                              unsigned by_line[])
{
    uint8_t lanes[COUNT_OF(footprint->lines)][LINE_BYTES / WORD_BYTES],
        by_sector[COUNT_OF(footprint->lines)][LINE_BYTES / SECTOR_BYTES];
    memset(lanes, 0, footprint->count * sizeof *lanes);
    memset(by_sector, 0, footprint->count * sizeof *by_sector);
    memset(by_line, 0, footprint->count * sizeof *by_line);
    unsigned most = 0;
    EACH_LANE_IN(lane, access->mask)
    {
        uint64_t address = (access->allocation ? access->allocation->base : 0) + access_offset(access, lane);
        unsigned line = 0, word = address % LINE_BYTES / WORD_BYTES;
        while (footprint->lines[line] != address / LINE_BYTES)
            line++;
        uint8_t here = ++lanes[line][word], *in_sector = &by_sector[line][word / SECTOR_WORDS];
        by_line[line] += here > *in_sector;
        *in_sector = MAX(*in_sector, here);
        most = MAX(most, here);
    }
    return most;
}

static double shared_atomic_passes(const struct access *access, const struct footprint *footprint,
                                   enum atomic_style style)
{
    unsigned by_line[COUNT_OF(footprint->lines)], clashes = count_clashes(access, footprint, by_line);
    if (style == ATOMIC_FLOAT)
        return SHARED_RETRY_PASSES * footprint->passes + SHARED_RETRY_CLASH * (clashes - 1);
    bool is_combined =
        style == ATOMIC_COUNTING || (style == ATOMIC_COMBINED && clashes == lanes_count(access->mask));
    return footprint->passes + (is_combined ? 0 : clashes - 1);
}

static bool is_aligned_as_group(const struct access *access, const struct planned_access *plan)
{
    uint64_t bits = 0, lead = (uint64_t)plan->position * WORD_BYTES;
    for (unsigned half = 0; half < 2; half++) {
        lane_mask lanes = lanes_in_half(access->mask, half) << half * HALF_WARP_LANES;
        if (access->shapes[half] == SHAPE_CONTIGUOUS && lanes & (lanes - 1))
            return false;
        if (access->shapes[half] == SHAPE_UNIFORM) {
            bits |= access->first[half] - lead;
            continue;
        }
        EACH_LANE_IN(lane, lanes)
        bits |= access_offset(access, lane) - lead;
    }
    return !(bits & ((uint64_t)plan->width * WORD_BYTES - 1));
}

static void pay_for_shared(struct payer payer, const struct access *access, const struct footprint *footprint,
                           const struct planned_access *plan, unsigned conflicts)
{
    // A wide access takes a pass for each 8 bytes of a lane, even when all lanes read the same.
    double passes = MAX(MAX(footprint->passes, conflicts + 1), access->size / 8);
    if (access->kind == ACCESS_ATOMIC) {
        passes = shared_atomic_passes(access, footprint, plan->style);
    } else if (plan->width > 1 && is_aligned_as_group(access, plan)) {
        passes = MAX(passes, plan->width / 2.0) / plan->width;
        pay(payer, RESOURCE_ISSUE, plan->position ? -0.25 : 0);
    }
    pay(payer, RESOURCE_SHARED, passes * L1_PASS);
    pay(payer, RESOURCE_LATENCY, MAX(passes - 1, 0));
}

static size_t spread_over(uint64_t number, size_t places)
{
    return (number * GOLDEN_RATIO >> 32) * places >> 32;
}

static void pay_for_global_atomic(struct payer payer, struct launch_estimate *launch,
                                  const struct access *access, const struct footprint *footprint,
                                  enum atomic_style style)
{
    unsigned by_line[COUNT_OF(footprint->lines)], clashes = count_clashes(access, footprint, by_line);
    if (!launch->atomic_queues)
        launch->atomic_queues = ARENA_ARRAY(launch->arena, double, ATOMIC_QUEUES);
    bool is_uniform = clashes == lanes_count(access->mask);
    bool is_combined = is_uniform && (style == ATOMIC_COMBINED || style == ATOMIC_COUNTING);
    double passes = 0;
    for (unsigned i = 0; i < footprint->count; i++) {
        double cycles = (is_combined ? 1 : by_line[i]) * ATOMIC_PASS;
        launch->atomic_queues[spread_over(footprint->lines[i] / ATOMIC_UNIT_LINES, ATOMIC_UNITS)] += cycles;
        pay(payer, RESOURCE_ATOMICS, cycles);
        passes += by_line[i];
    }
    if (is_uniform && style == ATOMIC_FLOAT) {
        uint64_t word = footprint->lines[0] * WARP_LANES + lanes_first(footprint->words[0]);
        launch->atomic_queues[ATOMIC_UNITS + spread_over(word, ATOMIC_QUEUES - ATOMIC_UNITS)] +=
            clashes * ATOMIC_FLOAT_PASS;
    }
    pay(payer, RESOURCE_L1, is_uniform && style != ATOMIC_FLOAT ? L1_STORE_LINE : passes);
}

void estimate_access(struct watch_block *block, const struct access *access,
                     const struct footprint *footprint, unsigned conflicts)
{
    struct launch_estimate *launch = block->launch->estimate;
    struct payer payer = payer_of(block, access);
    struct warp_estimate *warp = payer.warp;
    struct caches *caches = block->watch->caches;
    const struct planned_access *plan = plan_for(warp, access);
    struct traffic traffic = {0};
    if (!access->allocation) {
        pay_for_shared(payer, access, footprint, plan, conflicts);
    } else if (access->kind == ACCESS_LOAD) {
        double passes =
            MAX(MAX(footprint->passes, howmany(footprint->count, L1_LINES_AT_ONCE)), access->size / 8);
        enum level level =
            caches_load(caches, access->order == ORDER_PLAIN ? &warp->requester : NULL, footprint, &traffic);
        pay(payer, RESOURCE_L1, traffic.l1 + passes * L1_PASS);
        pay(payer, RESOURCE_LATENCY, passes - 1 + wait_for(warp, plan, level));
        if (level != LEVEL_L1)
            pay_for_traffic(payer, &traffic);
    } else if (access->kind == ACCESS_STORE) {
        launch->dirty_bytes += caches_store(caches, footprint, &traffic);
        double cycles = MAX(footprint->count * L1_STORE_LINE, footprint->passes);
        pay(payer, RESOURCE_L1, cycles);
        pay(payer, RESOURCE_LATENCY, cycles);
        pay_for_traffic(payer, &traffic);
    } else {
        pay(payer, RESOURCE_LATENCY, wait_for(warp, plan, caches_load(caches, NULL, footprint, &traffic)));
        traffic.l2 = 0; // the value is changed where it lies
        launch->dirty_bytes += caches_store(caches, footprint, &traffic);
        pay_for_traffic(payer, &traffic);
        pay_for_global_atomic(payer, launch, access, footprint, plan->style);
    }
}

// The constant cache serves one address at a time. The straight run has paid the least already.
void estimate_constant_load(struct watch_block *block, const struct access *access)
{
    if (access->shapes[0] == SHAPE_UNIFORM && access->shapes[1] == SHAPE_UNIFORM &&
        access->first[0] == access->first[1])
        return;
    struct footprint footprint;
    footprint_of(access, access->mask, &footprint);
    unsigned words = 0;
    for (unsigned i = 0; i < footprint.count; i++)
        words += lanes_count(footprint.words[i]);
    double cycles = MAX(CONSTANT_ADDRESS * words - CONSTANT_INDEXED * (access->size > 8 ? 2 : 1), 0);
    struct payer payer = payer_of(block, access);
    pay(payer, RESOURCE_CONSTANT, cycles);
    pay(payer, RESOURCE_LATENCY, cycles);
}

// The time

// Resources in one group hold each other up no more than the busiest does.
enum group {
    GROUP_ARITHMETIC,
    GROUP_ON_CHIP,
    GROUP_LATENCY,
    GROUP_OFF_CHIP,
    GROUP_BLOCK_STARTS,
    GROUP_COUNT
};

static const struct {
    enum group group;
    enum bound bound;
} RESOURCES[RESOURCE_COUNT] = {
    [RESOURCE_ISSUE] = {GROUP_ARITHMETIC, BOUND_INSTRUCTIONS},
    [RESOURCE_FLOAT] = {GROUP_ARITHMETIC, BOUND_INSTRUCTIONS},
    [RESOURCE_INTEGER] = {GROUP_ARITHMETIC, BOUND_INSTRUCTIONS},
    [RESOURCE_DOUBLE] = {GROUP_ARITHMETIC, BOUND_DOUBLE},
    [RESOURCE_SPECIAL] = {GROUP_ARITHMETIC, BOUND_SPECIAL},
    [RESOURCE_TENSOR] = {GROUP_ARITHMETIC, BOUND_TENSOR},
    [RESOURCE_CONSTANT] = {GROUP_ARITHMETIC, BOUND_CONSTANT},
    [RESOURCE_BARRIERS] = {GROUP_ARITHMETIC, BOUND_BARRIERS},
    [RESOURCE_L1] = {GROUP_ON_CHIP, BOUND_CACHE},
    [RESOURCE_SHARED] = {GROUP_ON_CHIP, BOUND_SHARED},
    [RESOURCE_LATENCY] = {GROUP_LATENCY, BOUND_LATENCY},
    [RESOURCE_L2] = {GROUP_OFF_CHIP, BOUND_CACHE},
    [RESOURCE_MEMORY] = {GROUP_OFF_CHIP, BOUND_MEMORY},
    [RESOURCE_ATOMICS] = {GROUP_OFF_CHIP, BOUND_ATOMICS},
};

// The cycles that the launch would take if each resource were its only limit.
static struct costs least_cycles(const struct launch_estimate *launch, uint64_t *most_blocks)
{
    const struct profile *profile = launch->profile;
    struct costs least = {0}, total = {0};
    for (const struct multiprocessor *at = launch->multiprocessors;
         at < launch->multiprocessors + launch->used_multiprocessors; at++) {
        struct costs own = at->costs;
        add_costs(&total, &own);
        uint64_t waves = howmany(at->blocks, launch->resident_blocks);
        own.of[RESOURCE_LATENCY] =
            MAX(own.of[RESOURCE_LATENCY] / (double)MAX(at->blocks, 1) * (double)waves, at->longest_block);
        for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
            least.of[resource] = MAX(least.of[resource], own.of[resource]);
        *most_blocks = MAX(*most_blocks, at->blocks);
    }
    double bytes_per_cycle =
        MEMORY_EFFICIENCY * 2 * profile->memory_clock_khz * profile->memory_bus_bits / 8 / profile->clock_khz;
    double left_dirty = MIN(launch->dirty_bytes, L2_SHARE_LEFT_DIRTY * profile->l2_bytes);
    least.of[RESOURCE_L2] = total.of[RESOURCE_L2] / profile->multiprocessors;
    least.of[RESOURCE_MEMORY] = (total.of[RESOURCE_MEMORY] - left_dirty) / bytes_per_cycle;
    least.of[RESOURCE_ATOMICS] = launch->atomic_cycles;
    return least;
}

static double cube(double x)
{
    return x * x * x;
}

// The groups are blended by the cube root of the sum of their cubes, as copy<64> suggests.
static void add_time(const struct launch_estimate *launch)
{
    struct kernel_estimate *kernel = launch->kernel;
    uint64_t most_blocks = 0;
    struct costs least = least_cycles(launch, &most_blocks);
    double groups[GROUP_COUNT] = {[GROUP_BLOCK_STARTS] = BLOCK_START * (double)most_blocks}, sum = 0;
    enum resource busiest[GROUP_COUNT] = {0};
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
        if (least.of[resource] > groups[RESOURCES[resource].group]) {
            groups[RESOURCES[resource].group] = least.of[resource];
            busiest[RESOURCES[resource].group] = resource;
        }
    groups[GROUP_ON_CHIP] = least.of[RESOURCE_L1] + least.of[RESOURCE_SHARED];
    for (enum group group = 0; group < GROUP_COUNT; group++)
        sum += cube(groups[group]);
    double microseconds = cbrt(sum) * 1000 / launch->profile->clock_khz;
    kernel->microseconds += LAUNCH_US + microseconds;
    kernel->by_bound[BOUND_LAUNCH] += LAUNCH_US;

    bool has_few_blocks = 2 * launch->used_multiprocessors <= launch->profile->multiprocessors;
    for (enum group group = 0; group < GROUP_COUNT; group++) {
        if (groups[group] <= 0)
            continue;
        double part = microseconds * cube(groups[group]) / sum;
        enum bound bound = group == GROUP_BLOCK_STARTS ? BOUND_BLOCK_STARTS : RESOURCES[busiest[group]].bound;
        kernel->by_bound[has_few_blocks && group != GROUP_OFF_CHIP ? BOUND_FEW_BLOCKS : bound] += part;
        if (group == GROUP_ON_CHIP) {
            kernel->by_resource.of[RESOURCE_L1] += part * least.of[RESOURCE_L1] / groups[group];
            kernel->by_resource.of[RESOURCE_SHARED] += part * least.of[RESOURCE_SHARED] / groups[group];
        } else if (group != GROUP_BLOCK_STARTS) {
            kernel->by_resource.of[busiest[group]] += part;
        }
    }
}

void estimate_end_launch(struct watch_launch *launch)
{
    end_wave(launch->estimate);
    add_time(launch->estimate);
    arena_free(launch->estimate->arena);
    launch->estimate = NULL;
}

enum bound estimate_bound(const struct kernel_estimate *kernel)
{
    enum bound most = BOUND_LAUNCH;
    for (enum bound bound = 0; bound < BOUND_COUNT; bound++)
        most = kernel->by_bound[bound] > kernel->by_bound[most] ? bound : most;
    return most;
}

// A resource's part of the time goes to the lines in proportion to their use of it.
double *estimate_site_times(struct kernel_estimate *kernel)
{
    for (; kernel->runs; kernel->runs = kernel->runs->next)
        for (const struct line_costs *line = kernel->runs->lines;
             line < kernel->runs->lines + kernel->runs->line_count; line++)
            for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++)
                site_costs(kernel, line->site)->of[resource] +=
                    line->costs.of[resource] * (double)kernel->runs->times;
    double *times = ARENA_ARRAY(kernel->arena, double, kernel->site_count);
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        double total = 0;
        for (size_t site = 0; site < kernel->site_count; site++)
            total += MAX(kernel->by_site[site].of[resource], 0);
        for (size_t site = 0; total > 0 && site < kernel->site_count; site++)
            times[site] +=
                kernel->by_resource.of[resource] * MAX(kernel->by_site[site].of[resource], 0) / total;
    }
    return times;
}
