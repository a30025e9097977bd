// Where the threads of a launch that does not end are.
#include "device/exec/warp.h"

static uint32_t group_site(const struct group *group)
{
    return group->op->site ? group->op->site : group->activation->site;
}

// The innermost loop around the group, in the student's own code.
static uint32_t loop_site(const struct group *group)
{
    const struct op *op = group->op;
    for (const struct activation *activation = group->activation;; activation = activation->caller) {
        const struct routine *routine = activation->routine;
        uint32_t position = (uint32_t)(op - routine->ops);
        for (uint32_t i = 0; i < routine->loop_count; i++)
            if (routine->loops[i].begin <= position && position < routine->loops[i].end &&
                routine->loops[i].site)
                return routine->loops[i].site;
        if (!activation->caller)
            return group_site(group);
        op = activation->call;
    }
}

static bool is_running(const struct group *group)
{
    return group->state == GROUP_READY || group->state == GROUP_PARKED;
}

// Ready lanes that only wait for the others to catch up are at a higher op than the ones that loop.
static const struct group *most_telling_group(const struct warp *warp)
{
    const struct group *best = warp->groups;
    for (const struct group *group = best + 1; group < warp->groups + warp->group_count; group++) {
        bool earlier = group->activation == best->activation
                           ? group->op < best->op
                           : group->activation->serial > best->activation->serial;
        if (is_running(group) != is_running(best) ? is_running(group) : earlier)
            best = group;
    }
    return best;
}

struct thread_place stuck_place_of_warp(const struct warp *warp)
{
    if (!warp->group_count)
        return warp_place(warp, 0, 0);
    const struct group *group = most_telling_group(warp);
    return warp_place(warp, lanes_first(group->mask), loop_site(group));
}

struct thread_place stuck_place(const struct warp *warp)
{
    const struct block *block = warp->block;
    bool waits = block->ready && !lanes_have(block->ready, warp->index);
    return stuck_place_of_warp(waits ? &block->warps[lanes_first(block->ready)] : warp);
}

struct waiter {
    const struct warp *warp;
    const struct group *group;
};

// The first group in `state`, or else the first that waits elsewhere than `unlike`.
static struct waiter find_waiter(const struct running_launch *launch, const struct block *block, int state,
                                 const struct group *unlike)
{
    for (const struct warp *warp = block->warps; warp < block->warps + launch->warp_count; warp++)
        for (const struct group *group = warp->groups; group < warp->groups + warp->group_count; group++)
            if (unlike ? group->op != unlike->op && !is_running(group) : (int)group->state == state)
                return (struct waiter){warp, group};
    return (struct waiter){0};
}

struct thread_place stuck_report(const struct running_launch *launch, const struct block *block)
{
    // In the order of blame: a spin keeps lanes from a warp's gathering, which keeps the warp from a barrier.
    static const struct {
        enum group_state state;
        enum deadlock_kind kind;
    } CAUSES[] = {{GROUP_READY, DEADLOCK_SPIN},
                  {GROUP_PARKED, DEADLOCK_SPIN},
                  {GROUP_GATHERING, DEADLOCK_WARP_SYNC},
                  {GROUP_AT_BARRIER, DEADLOCK_BARRIER}};
    for (size_t i = 0; i < COUNT_OF(CAUSES); i++) {
        struct waiter waiter = find_waiter(launch, block, CAUSES[i].state, NULL);
        if (!waiter.group)
            continue;
        uint32_t site = is_running(waiter.group) ? loop_site(waiter.group) : group_site(waiter.group);
        unsigned lane = lanes_first(waiter.group->mask);
        struct waiter other = find_waiter(launch, block, 0, waiter.group);
        if (block->watch)
            watch_deadlock(block->watch, CAUSES[i].kind, waiter.warp->index * WARP_LANES + lane, site,
                           other.group ? group_site(other.group) : 0);
        return warp_place(waiter.warp, lane, site);
    }
    return warp_place(block->warps, 0, 0);
}
