// Barriers and the other ways in which threads meet, and kernels that hang or give up.
#include "base/text.h"
#include "device/watch/code.h"
#include "device/watch/metrics.h"
#include "device/watch/suspects.h"
#include "device/watch/words.h"

static const char *thread_words(struct arena *arena, const struct watch_block *block, uint32_t thread)
{
    return words_thread(arena, &block->launch->operation, block->number, thread);
}

static uint32_t first_thread(const struct barrier_arrival *arrival)
{
    return arrival->warp * WARP_LANES + lanes_first(arrival->mask);
}

// `inner` is at the earlier line, which is most often the one inside the branch or the loop.
static void report_divergence(struct watch_block *block, const struct barrier_arrival *inner,
                              const struct barrier_arrival *outer)
{
    struct log_entry entry = words_entry(block, FINDING_BARRIER_DIVERGENCE, inner->site, first_thread(inner));
    // The compiler may have copied one barrier.
    entry.advice = inner->site == outer->site && !(inner->statement && outer->statement);
    if ((!entry.advice && !suspects_blame_barrier(block->launch, inner->site)) ||
        finding_log_repeat(block->watch->config.log, &entry))
        return;

    struct arena *arena = arena_new();
    entry.other.site = outer->site;
    entry.other_label = "the others wait here";
    entry.message = words_sentence(
        arena, "%s waits at this barrier, while %s waits at %s.",
        thread_words(arena, block, first_thread(inner)), thread_words(arena, block, first_thread(outer)),
        inner->site == outer->site ? "another call of it" : "the one at line {other}");
    entry.remedy = REMEDY_FOR_BARRIER;
    finding_log_add(block->watch->config.log, &entry);
    arena_free(arena);
}

// nvcc unrolls loops that hold a barrier, even when threads go round them different numbers of times.
static bool is_same_barrier(const struct barrier_arrival *a, const struct barrier_arrival *b)
{
    return a->instruction == b->instruction || (a->statement && a->statement == b->statement);
}

static void check_divergence(struct watch_block *block, const struct barrier_arrival *arrivals, size_t count,
                             bool whole_block)
{
    const struct barrier_arrival *other = NULL;
    for (size_t i = 1; i < count; i++)
        if (!is_same_barrier(&arrivals[i], arrivals) && (!other || other->site == arrivals[0].site))
            other = &arrivals[i];
    // Producers and consumers meet at a counted barrier from different places by design.
    if (!other || !whole_block || (other->site == arrivals[0].site && !other->aligned))
        return;
    struct finding_log *log = block->watch->config.log;
    bool in_order = finding_log_line(log, arrivals[0].site) <= finding_log_line(log, other->site);
    report_divergence(block, in_order ? arrivals : other, in_order ? other : arrivals);
}

void watch_barrier(struct watch_block *block, const struct barrier_arrival *arrivals, size_t count,
                   bool whole_block)
{
    struct watch *watch = block->watch;
    if (block->trace)
        trace_barrier(block->trace, arrivals, count);
    if (watch->config.metrics)
        metrics_barrier(block, arrivals, count);
    if (!watch->config.findings)
        return;
    check_divergence(block, arrivals, count, whole_block);
    if (whole_block)
        skipped_barriers_check(block, arrivals, count);
    suspects_log(watch->suspects, LOG_AT_BARRIER);
    order_barrier(block, arrivals, count, whole_block);
}

void watch_warp_sync(struct watch_block *block, uint32_t warp, lane_mask mask, uint32_t site,
                     bool orders_memory)
{
    (void)site;
    if (block->watch->config.findings)
        order_warp_sync(block, warp, mask, orders_memory);
}

void watch_unnamed_lanes(struct watch_block *block, uint32_t warp, lane_mask lanes, lane_mask named,
                         uint32_t site)
{
    if (!block->watch->config.findings)
        return;
    uint32_t thread = warp * WARP_LANES + lanes_first(lanes);
    struct log_entry entry = words_entry(block, FINDING_WARP_MASK, site, thread);
    entry.count = lanes_count(lanes);
    block->watch->has_unnamed_lanes = true;
    if (finding_log_repeat(block->watch->config.log, &entry))
        return;
    struct arena *arena = block->watch->arena;
    entry.message = words_sentence(arena,
                                   "%s calls a warp function with the mask 0x%08x, which leaves out its own "
                                   "lane, %u. What happens then is undefined.",
                                   thread_words(arena, block, thread), named, lanes_first(lanes));
    entry.remedy = "The mask has a bit for each lane that makes the call. For a whole warp it is 0xffffffff, "
                   "with eight f's.";
    finding_log_add(block->watch->config.log, &entry);
}

void watch_fence(struct watch_block *block, uint32_t warp, lane_mask mask, enum access_order order,
                 enum access_scope scope)
{
    (void)mask;
    // Reading a flag acquires with or without a fence, as the CUDA guide's own examples assume.
    if (block->watch->config.findings && order != ORDER_ACQUIRE)
        order_fence(block, warp, scope);
}

void watch_divergent_branch(struct watch_block *block, uint32_t warp, uint32_t site, lane_mask taken,
                            lane_mask not_taken)
{
    (void)warp, (void)taken, (void)not_taken;
    if (block->trace)
        trace_divergent_branch(block->trace, site);
    if (block->watch->config.metrics)
        metrics_divergent_branch(block->launch->kernel, site);
}

// A fault that ends the launch comes after whatever led up to it.
static void report_last(struct watch_block *block, struct log_entry *entry, uint32_t thread, const char *deed)
{
    struct arena *arena = arena_new();
    suspects_log(block->watch->suspects, LOG_AT_LAUNCH_END);
    entry->message = words_sentence(arena, "%s %s", thread_words(arena, block, thread), deed);
    finding_log_add(block->watch->config.log, entry);
    arena_free(arena);
}

void watch_deadlock(struct watch_block *block, enum deadlock_kind kind, uint32_t thread, uint32_t site,
                    uint32_t other_site)
{
    static const struct {
        const char *deed, *remedy;
    } words[] = {
        [DEADLOCK_BARRIER] =
            {"waits for ever at this barrier, which other threads of its block never reach.",
             "All threads of a block must reach the same barrier. Move it out of the branch or loop "
             "that only some of them enter."},
        [DEADLOCK_WARP_SYNC] =
            {"waits for ever here, for lanes that its mask names but that never come.",
             "Every lane in the mask of a shuffle, a vote or __syncwarp must make the same call. "
             "Move it out of the branch, or name only the lanes that enter it."},
        [DEADLOCK_SPIN] =
            {"goes round this loop for ever, waiting for a change in memory that no thread will make.",
             "Check that every lock is released on every path, and that the flag is set. A block must "
             "not wait for another, which may only start when it has ended: use two launches."},
    };
    if (!block->watch->config.findings)
        return;
    struct log_entry entry = words_entry(block, FINDING_DEADLOCK, site, thread);
    entry.remedy = words[kind].remedy;
    if (other_site && other_site != site) {
        entry.other.site = other_site;
        entry.other_label = "another thread waits here";
    }
    report_last(block, &entry, thread, words[kind].deed);
}

void watch_assert(struct watch_block *block, uint32_t thread, uint32_t site, const char *expression)
{
    enum {
        LONGEST_EXPRESSION = 200
    };
    if (!block->watch->config.findings)
        return;
    struct log_entry entry = words_entry(block, FINDING_ASSERT, site, thread);
    if (finding_log_repeat(block->watch->config.log, &entry))
        return;
    struct arena *arena = arena_new();
    entry.remedy =
        "Find out why the condition is false for this thread. A failed assert stops the kernel, and every "
        "later CUDA call fails.";
    report_last(block, &entry, thread,
                arena_printf(arena, "fails assert(%s).",
                             text_excerpt(arena, bytes_of(expression), LONGEST_EXPRESSION)));
    arena_free(arena);
}
