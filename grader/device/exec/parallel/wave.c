#include "device/exec/parallel/wave.h"

#include "device/exec/parallel/crew.h"
#include "device/exec/parallel/rehearsal.h"

#include <stdatomic.h>
#include <sys/param.h>

// Amounts of work are in plain instructions, which take a few nanoseconds each.
enum {
    MOST_THREADS = 32,
    MOST_BLOCKS = 8192,
    LEAST_SHARE = 1 << 15,   // of a wave, for each thread: less is not worth waking it
    FIRST_SHARE = 1 << 17,   // it doubles with each wave that pays
    JOURNAL_SHARE = 1 << 19, // bytes for each thread, past which it no longer does
    // What an access that goes through a journal costs: without one, to note, and to replay.
    DIRECT_WORK = 10,
    NOTING_WORK = 40,
    REPLAY_WORK = 25,
    BLOCK_WORK = 40,
};

struct waves {
    struct crew *crew;
    struct member {
        struct journal journal;
        char gap[64]; // so that two threads share no line of the cache
    } members[MOST_THREADS];
    struct rehearsed_block blocks[MOST_BLOCKS];
};

struct wave {
    const struct running_launch *launch;
    struct waves *waves;
    unsigned threads;
    size_t count;
    atomic_size_t next;
};

static void free_journals(void *context)
{
    struct waves *waves = context;
    for (size_t i = 0; i < MOST_THREADS; i++)
        buffer_free(&waves->members[i].journal.entries);
}

static struct waves *waves_of(struct executor *executor)
{
    if (!executor->waves) {
        executor->waves = ARENA_NEW(executor->arena, struct waves);
        arena_defer(executor->arena, free_journals, executor->waves);
        executor->waves->crew = crew_new(executor->arena, MIN(executor->config.cores, MOST_THREADS));
    }
    return executor->waves;
}

static void rehearse(void *context, unsigned member)
{
    struct wave *wave = context;
    struct rehearsal *rehearsal = NULL;
    for (size_t i; (i = atomic_fetch_add_explicit(&wave->next, 1, memory_order_relaxed)) < wave->count;) {
        if (!rehearsal)
            rehearsal = rehearsal_new(wave->launch, &wave->waves->members[member].journal);
        rehearsal_run(rehearsal, &wave->waves->blocks[i]);
        if (!wave->waves->blocks[i].succeeded)
            atomic_store_explicit(&wave->next, wave->count, memory_order_relaxed);
    }
    rehearsal_free(rehearsal);
}

// False when too little is left, of the launch or before it must pause.
static bool plan(struct wave *wave, const struct running_launch *launch)
{
    uint64_t block_work = launch->work / launch->status.blocks_done + 1;
    uint64_t room = launch->pause_at > launch->work ? launch->pause_at - launch->work : 0;
    uint64_t most = MIN(MIN(launch->blocks.count - launch->blocks.started, room / block_work), MOST_BLOCKS);
    if (most < 2 || most * block_work < 2 * LEAST_SHARE)
        return false;
    wave->launch = launch;
    wave->waves = waves_of(launch->executor);
    wave->threads = (unsigned)MIN(MIN(crew_size(wave->waves->crew), most), most * block_work / LEAST_SHARE);
    uint64_t wanted = wave->threads * (((uint64_t)FIRST_SHARE << launch->pacing.doublings) / block_work + 1);
    wave->count = most < wanted + wanted / 2 ? most : wanted;

    struct block_sequence sequence = launch->blocks;
    for (size_t i = 0; i < wave->count; i++) {
        uint64_t number = sequence_next(&sequence);
        wave->waves->blocks[i] = (struct rehearsed_block){.number = number, .started = sequence.started};
    }
    for (unsigned i = 0; i < wave->threads; i++) {
        struct journal *journal = &wave->waves->members[i].journal;
        buffer_resize(&journal->entries, 0);
        journal->length = 0;
    }
    return wave->threads > 1;
}

static bool commit(struct running_launch *launch, const struct rehearsed_block *block)
{
    if (!block->succeeded || block->work >= launch->pause_at - launch->work ||
        !journal_is_current(block->span))
        return false;
    sequence_next(&launch->blocks);
    struct watch_block *watch = launch->watch ? watch_block_begin(launch->watch, block->number) : NULL;
    journal_replay(block->span, watch);
    if (watch)
        watch_block_end(watch);
    launch_counts_add(&launch->counts, &block->counts);
    launch->work += block->work;
    launch->status.blocks_done++;
    launch->executor->rehearsed_blocks++;
    return true;
}

// After a wave that did not pay, the launch goes on alone for some time, and twice as long after each more.
static void pace(struct running_launch *launch, const struct wave *wave, size_t committed, uint64_t work)
{
    struct pacing *pacing = &launch->pacing;
    uint64_t accesses = 0, bytes = 0;
    for (unsigned i = 0; i < wave->threads; i++) {
        accesses += wave->waves->members[i].journal.length;
        bytes += wave->waves->members[i].journal.entries.size;
    }
    uint64_t planned = launch->work / launch->status.blocks_done * wave->count;
    uint64_t rehearsing = (committed ? work * wave->count / committed : planned) + NOTING_WORK * accesses;
    uint64_t cost = rehearsing / MAX(wave->threads, 1) + REPLAY_WORK * accesses + BLOCK_WORK * committed;
    if (cost < work + DIRECT_WORK * accesses * committed / MAX(wave->count, 1)) {
        pacing->rest = 0;
        pacing->doublings += committed == wave->count && wave->count < MOST_BLOCKS / 2 &&
                             pacing->doublings < 8 && bytes < (uint64_t)JOURNAL_SHARE * wave->threads;
        return;
    }
    pacing->doublings = 0;
    pacing->rest = 2 * pacing->rest + 4 * FIRST_SHARE + 2 * cost;
    pacing->resume_at = launch->work + pacing->rest;
}

void waves_run(struct running_launch *launch)
{
    const struct executor *executor = launch->executor;
    if (executor->config.cores < 2 || launch->work < launch->pacing.resume_at ||
        executor->thread_bytes > THREAD_BYTES_LIMIT / 8 ||
        (launch->watch && watch_measures(executor->config.watch)))
        return;
    for (struct wave wave = {0}; launch->work >= launch->pacing.resume_at && plan(&wave, launch);) {
        atomic_store(&wave.next, 0);
        crew_run(wave.waves->crew, wave.threads, rehearse, &wave);
        uint64_t work = launch->work;
        size_t committed = 0;
        while (committed < wave.count && commit(launch, &wave.waves->blocks[committed]))
            committed++;
        pace(launch, &wave, committed, launch->work - work);
        if (committed < wave.count)
            return;
    }
}
