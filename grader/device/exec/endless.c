// Proof that a warp is in a loop which it cannot leave.
//
// A loop's steering is every register that its exits depend on, through data or through branches. If a warp
// runs, and comes back to the same ops with the steering of all loops around them unchanged, it will do so
// for ever, whatever else it computes or stores on the way.
#include "device/exec/ops/branch.h"

enum {
    LONGEST_LOOP = 4096, // ops; the analysis is quadratic
    LONGEST_CYCLE = 64,  // samples
};

struct steering {
    enum dependence dependence; // the worst of its ops
    struct row_extent *rows;
    size_t row_count;
};

// Positions count from `ops`, the start of the outermost loop.
struct slicer {
    struct arena *arena;
    const struct routine *routine;
    const struct op *ops;
    uint32_t count;
    bool needed[LONGEST_LOOP], starts_run[LONGEST_LOOP + 1];
    uint32_t pending[LONGEST_LOOP], pending_count;
    struct steering *steering;
};

static void need(struct slicer *slicer, uint32_t position)
{
    if (!slicer->needed[position])
        slicer->pending[slicer->pending_count++] = position;
    slicer->needed[position] = true;
}

// Short-lived registers share rows, so a write in the same straight run must be found first.
static void need_source(struct slicer *slicer, uint32_t reader, uint32_t row)
{
    for (uint32_t at = reader; !slicer->starts_run[at]; at--) {
        if (flow_writes(slicer->ops[at - 1].flow, row)) {
            need(slicer, at - 1);
            return;
        }
    }
    struct steering *steering = slicer->steering;
    for (size_t i = 0; i < steering->row_count; i++)
        if (steering->rows[i].row == row)
            return;
    const struct routine *routine = slicer->routine;
    for (size_t i = 0; i < routine->row_count; i++)
        if (row - routine->rows[i].row < routine->rows[i].bytes)
            *ARENA_PUSH(slicer->arena, steering->rows, steering->row_count) =
                (struct row_extent){row, routine->rows[i].bytes - (row - routine->rows[i].row)};
    for (uint32_t at = 0; at < slicer->count; at++)
        if (flow_writes(slicer->ops[at].flow, row))
            need(slicer, at);
}

// Whether an op runs, and how often, is decided by the branches that jump over it in either direction.
static void need_branches_over(struct slicer *slicer, uint32_t position)
{
    const struct op *needed = slicer->ops + position;
    for (uint32_t at = 0; at < slicer->count; at++) {
        const struct op *op = slicer->ops + at;
        if (branch_has_target(op) && (op < needed ? branch_target(op) > needed : branch_target(op) <= needed))
            need(slicer, at);
    }
}

static void need_exits(struct slicer *slicer, const struct loop_range *loop)
{
    const struct op *begin = slicer->routine->ops + loop->begin, *end = slicer->routine->ops + loop->end;
    for (const struct op *op = begin; op < end; op++) {
        bool jumps_out = branch_has_target(op) && (branch_target(op) < begin || branch_target(op) >= end);
        if (jumps_out || op + 1 == end || branch_goes_elsewhere(op))
            need(slicer, (uint32_t)(op - slicer->ops));
    }
}

static void find_runs(struct slicer *slicer)
{
    slicer->starts_run[0] = true;
    for (uint32_t at = 0; at < slicer->count; at++) {
        if (!branch_has_target(&slicer->ops[at]))
            continue;
        size_t target = (size_t)(branch_target(&slicer->ops[at]) - slicer->ops);
        if (target < slicer->count)
            slicer->starts_run[target] = true;
    }
}

static bool holds(const struct loop_range *loop, uint32_t position)
{
    return loop->begin <= position && position < loop->end;
}

static struct steering *find_steering(struct arena *arena, const struct routine *routine, uint32_t position)
{
    struct steering *steering = ARENA_NEW(arena, struct steering);
    struct loop_range outermost = {0};
    for (uint32_t i = 0; i < routine->loop_count; i++)
        outermost = holds(&routine->loops[i], position) ? routine->loops[i] : outermost;
    if (outermost.end - outermost.begin > LONGEST_LOOP) {
        steering->dependence = DEPENDS_ON_ANYTHING;
        return steering;
    }
    struct slicer slicer = {arena, routine, routine->ops + outermost.begin, outermost.end - outermost.begin,
                            .steering = steering};
    find_runs(&slicer);
    for (uint32_t i = 0; i < routine->loop_count; i++)
        if (holds(&routine->loops[i], position))
            need_exits(&slicer, &routine->loops[i]);
    while (slicer.pending_count) {
        uint32_t at = slicer.pending[--slicer.pending_count];
        const struct op_flow *flow = slicer.ops[at].flow;
        steering->dependence |= flow->dependence;
        for (uint32_t i = 0; i < flow->read_count; i++)
            need_source(&slicer, at, flow->rows[i]);
        need_branches_over(&slicer, at);
    }
    // After a barrier or a call, a load may rightly see what a thread that was far behind has written.
    for (uint32_t at = 0; steering->dependence & DEPENDS_ON_MEMORY && at < slicer.count; at++)
        if (slicer.ops[at].flow->kind == FLOW_CONTROL)
            steering->dependence |= slicer.ops[at].flow->dependence;
    return steering;
}

// NULL outside any loop.
static const struct steering *steering_at(struct arena *arena, struct routine *routine, const struct op *op)
{
    uint32_t position = (uint32_t)(op - routine->ops);
    for (uint32_t i = 0; i < routine->loop_count; i++) {
        struct loop_range *loop = &routine->loops[i];
        if (holds(loop, position))
            return loop->steering = loop->steering ? loop->steering : find_steering(arena, routine, position);
    }
    return NULL;
}

static uint64_t hash_group(const struct warp *warp, const struct group *group, enum dependence *dependence)
{
    uint64_t hash = hash_mix(group->mask, group->state);
    const struct op *op = group->op;
    for (const struct activation *activation = group->activation; activation;
         op = activation->call, activation = activation->caller) {
        const struct steering *steering = steering_at(warp->launch->executor->arena, activation->routine, op);
        hash = hash_mix(hash, (uintptr_t)op);
        if (!steering)
            continue;
        *dependence |= steering->dependence;
        for (size_t i = 0; i < steering->row_count && !(*dependence & DEPENDS_ON_ANYTHING); i++) {
            const uint32_t *words = (const uint32_t *)(activation->frame + steering->rows[i].row);
            for (size_t k = 0; k < steering->rows[i].bytes / sizeof *words; k++)
                hash = hash_mix(hash, words[k]);
        }
    }
    return hash;
}

void endless_sample(struct warp *warp)
{
    struct running_launch *launch = warp->launch;
    enum dependence dependence = 0;
    uint64_t hash = 0; // a sum, since the groups' order means nothing
    launch->samples_left--;
    for (uint32_t i = 0; i < warp->group_count; i++)
        hash += hash_group(warp, &warp->groups[i], &dependence);
    // With a fence, a plain load too may be waiting for another thread.
    bool others_may_write = dependence & DEPENDS_ON_MEMORY && launch->config.kernel->has_ordering;
    if (!warp->group_count || dependence & DEPENDS_ON_ANYTHING || others_may_write)
        return;
    hash = hash_mix(hash_mix(hash, warp->block->number), dependence & DEPENDS_ON_MEMORY ? launch->writes : 0);
    if (hash == warp->sample) {
        launch->status.never_ends = true;
        launch->endless_place = stuck_place_of_warp(warp);
        launch->samples_left = 0;
    }
    // Brent's way of finding a cycle of unknown length.
    warp->sample_count = warp->sample_count % (2 * LONGEST_CYCLE) + 1;
    if (!(warp->sample_count & (warp->sample_count - 1)))
        warp->sample = hash;
}
