#ifndef WARPGRADE_TESTS_EXECUTOR_RIG_H
#define WARPGRADE_TESTS_EXECUTOR_RIG_H

// Runs hand-written PTX, with watchers that only record what they are told. Include it once in a program.

#include "unit.h"

#include "base/buffer.h"
#include "device/watch/child_launch.h"

#include <stdlib.h>

enum {
    RIG_WORDS = 4096,
    RIG_BUDGET = 8000000, // instructions
    RIG_ORIGIN = 77,
};

// A kernel `k` in which %out is the buffer, %t the thread's x, %b the block's x, and %mine is &out[t].
#define KERNEL(body) MODULE("", body)
#define MODULE(declarations, body)                                                                    \
    ".version 8.0\n.target sm_90\n.address_size 64\n.file 1 \"a.cu\"\n" declarations                  \
    ".visible .entry k(.param .u64 out) {\n"                                                          \
    ".reg .pred %p<9>; .reg .b16 %h<9>; .reg .b32 %r<20>, %t, %b; .reg .b64 %d<9>, %out, %mine;\n"    \
    "ld.param.u64 %out, [out]; mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mad.wide.u32 %mine, %t, 4, " \
    "%out;\n" body "\n}\n"

static struct rig {
    struct arena *arena;
    struct device_memory *memory;
    struct site_table *sites;
    struct executor *executor;
    struct allocation *buffer;
    uint32_t *out;
    struct launch_config config;
    struct launch_status status;
    struct buffer printed;

    struct allocation *undefined; // loads from it are undefined
    struct bad_access bad;
    struct access last_load;
    uint64_t last_offsets[WARP_LANES];
    struct launch_counts counts;
    bool writes_known;
    size_t written_count;
    unsigned bad_count, barriers, divergences, deadlocks[DEADLOCK_SPIN + 1], open_blocks;
    lane_mask uses[USE_PRINT + 1], unnamed;
    struct taint stored;
} rig;

static bool rig_watched;
static struct executor_config rig_settings; // a test may choose the schedule and the seed

#define UNUSED __attribute__((unused))

struct watch_launch *watch_launch_begin(UNUSED struct watch *watch, const struct watch_launch_info *info)
{
    rig.writes_known = info->writes_known;
    rig.written_count = info->written_count;
    return (struct watch_launch *)&rig;
}

struct watch_block *watch_block_begin(UNUSED struct watch_launch *launch, UNUSED uint64_t number)
{
    static struct block_gate closed; // so every load is reported
    rig.open_blocks++;
    return (struct watch_block *)&closed;
}

void watch_block_end(UNUSED struct watch_block *block)
{
    rig.open_blocks--;
}

void watch_launch_end(UNUSED struct watch_launch *launch, UNUSED const struct launch_status *status)
{
    assert_int_equal(rig.open_blocks, 0);
}

bool watch_load(UNUSED struct watch_block *block, const struct access *access, struct taint *loaded)
{
    rig.last_load = *access;
    EACH_LANE_IN(lane, access->mask)
    rig.last_offsets[lane] = access_offset(access, lane);
    for (uint32_t i = 0; i < access->elements; i++)
        loaded[i] = (struct taint){access->mask, 0, RIG_ORIGIN};
    return access->allocation && access->allocation == rig.undefined;
}

void watch_store(UNUSED struct watch_block *block, const struct access *access)
{
    rig.stored = access->taint ? access->taint[0] : (struct taint){0};
}

bool watch_atomic(UNUSED struct watch_block *block, UNUSED const struct access *access,
                  UNUSED struct taint *loaded)
{
    return false;
}

void watch_bad_access(UNUSED struct watch_block *block, const struct bad_access *access)
{
    rig.bad = *access;
    rig.bad_count++;
}

void watch_undefined_use(UNUSED struct watch_block *block, UNUSED uint32_t warp, UNUSED uint32_t site,
                         enum undefined_use use, const struct taint *taint)
{
    assert_int_equal(taint->origin, RIG_ORIGIN);
    rig.uses[use] |= taint->undefined;
}

uint32_t watch_unset_read(UNUSED struct watch_block *block, UNUSED enum unset_kind kind,
                          UNUSED uint32_t thread, UNUSED uint32_t site)
{
    return RIG_ORIGIN;
}

uint32_t watch_absent_lane(UNUSED struct watch_block *block, UNUSED uint32_t thread,
                           UNUSED uint32_t source_lane, UNUSED uint32_t site)
{
    return RIG_ORIGIN;
}

void watch_unnamed_lanes(UNUSED struct watch_block *block, UNUSED uint32_t warp, lane_mask lanes,
                         UNUSED lane_mask named, UNUSED uint32_t site)
{
    rig.unnamed |= lanes;
}

struct code_mark *const *watch_mark_code(UNUSED struct watch *watch, UNUSED const struct ptx_body *body,
                                         UNUSED const uint32_t *sites)
{
    return NULL;
}

void watch_reached(UNUSED struct watch_block *block, UNUSED uint32_t warp, UNUSED lane_mask mask,
                   UNUSED struct code_mark *code_mark)
{
}

void watch_copy_begun(UNUSED struct watch_block *block, UNUSED uint32_t warp, UNUSED unsigned lane,
                      UNUSED uint32_t offset, UNUSED uint32_t size)
{
}

void watch_copies_committed(UNUSED struct watch_block *block, UNUSED uint32_t warp, UNUSED lane_mask mask)
{
}

void watch_copies_awaited(UNUSED struct watch_block *block, UNUSED uint32_t warp, UNUSED lane_mask mask,
                          UNUSED uint32_t least_age)
{
}

void watch_constant_load(UNUSED struct watch_block *block, UNUSED const struct access *access)
{
}

void watch_refused_child(UNUSED struct watch_block *block, UNUSED uint32_t thread, UNUSED uint32_t site,
                         UNUSED const char *reason)
{
}

void watch_copy(UNUSED struct watch *watch, UNUSED uint64_t stream, UNUSED uint32_t call,
                UNUSED struct watch_range to, UNUSED struct watch_range from, UNUSED uint64_t size)
{
}

void watch_barrier(UNUSED struct watch_block *block, UNUSED const struct barrier_arrival *arrivals,
                   UNUSED size_t count, UNUSED bool whole_block)
{
    rig.barriers++;
}

void watch_divergent_branch(UNUSED struct watch_block *block, UNUSED uint32_t warp, UNUSED uint32_t site,
                            UNUSED lane_mask taken, UNUSED lane_mask not_taken)
{
    rig.divergences++;
}

void watch_launch_counts(UNUSED struct watch_launch *launch, const struct launch_counts *counts)
{
    rig.counts = *counts;
}

void watch_deadlock(UNUSED struct watch_block *block, enum deadlock_kind kind, UNUSED uint32_t thread,
                    UNUSED uint32_t site, UNUSED uint32_t other_site)
{
    rig.deadlocks[kind]++;
}

void watch_warp_sync(UNUSED struct watch_block *block, UNUSED uint32_t warp, UNUSED lane_mask mask,
                     UNUSED uint32_t site, UNUSED bool orders_memory)
{
}

void watch_fence(UNUSED struct watch_block *block, UNUSED uint32_t warp, UNUSED lane_mask mask,
                 UNUSED enum access_order order, UNUSED enum access_scope scope)
{
}

void watch_assert(UNUSED struct watch_block *block, UNUSED uint32_t thread, UNUSED uint32_t site,
                  UNUSED const char *expression)
{
}

void watch_allocated(UNUSED struct watch *watch, UNUSED struct allocation *allocation, UNUSED bool defined)
{
}

void watch_released(UNUSED struct watch *watch, UNUSED struct allocation *allocation)
{
}

// These watchers record everything, so they keep a launch on one thread and get none of the calls after this.
bool watch_measures(UNUSED const struct watch *watch)
{
    return true;
}

bool watch_repeat_launch(UNUSED struct watch_launch *launch)
{
    abort();
}

struct watch_launch *watch_rehearsal_begin(UNUSED const struct watch_launch *real)
{
    abort();
}

bool watch_rehearsal_is_clean(UNUSED const struct watch_launch *rehearsal,
                              UNUSED const struct watch_launch *real)
{
    abort();
}

void watch_rehearsal_end(UNUSED struct watch_launch *rehearsal)
{
    abort();
}

bool watch_ignores_loads(UNUSED const struct watch_launch *launch, UNUSED const struct allocation *allocation)
{
    abort();
}

bool watch_finds_defined(UNUSED const struct access *access)
{
    abort();
}

void watch_rehearsed_barrier(UNUSED struct watch_block *block, UNUSED uint32_t count)
{
    abort();
}

static void rig_print(UNUSED void *context, UNUSED void *tag, UNUSED const struct thread_place *place,
                      const char *text, size_t size)
{
    buffer_add(&rig.printed, text, size);
}

static int rig_close(UNUSED void **state)
{
    executor_free(rig.executor);
    if (rig.memory)
        memory_destroy(rig.memory);
    buffer_free(&rig.printed);
    arena_free(rig.arena);
    rig = (struct rig){0};
    return 0;
}

static inline void rig_load(const char *text)
{
    struct ptx_error error;
    if (!executor_load(rig.executor, text, strlen(text), NULL, &error))
        fail_msg("%s", error.message);
    assert_true(executor_place_variables(rig.executor));
}

// Readies a launch of `k`, whose `rig.config` a test may still change.
static inline void rig_open(const char *text, uint32_t blocks, uint32_t threads)
{
    rig_close(NULL);
    rig.arena = arena_new();
    rig.memory = memory_new(64 * MIB);
    rig.sites = site_table_new(rig.arena);
    rig.executor = executor_new(&(struct executor_config){rig.memory,
                                                          rig.sites,
                                                          rig_watched ? (struct watch *)&rig : NULL,
                                                          4,
                                                          {.print = rig_print},
                                                          rig_settings.schedule,
                                                          rig_settings.seed,
                                                          rig_settings.cores});
    rig_load(text);
    rig.buffer = memory_allocate(rig.memory, ALLOCATION_DEVICE, RIG_WORDS * sizeof *rig.out);
    rig.out = memset(rig.buffer->bytes, 0, rig.buffer->size);
    rig.config = (struct launch_config){executor_find_kernel(rig.executor, 0, "k"),
                                        {blocks, 1, 1},
                                        {threads, 1, 1},
                                        .parameters = &rig.buffer->base};
    assert_non_null(rig.config.kernel);
}

static inline enum launch_state rig_launch(uint64_t quantum)
{
    struct running_launch *launch = launch_start(rig.executor, &rig.config);
    while (launch_run(launch, quantum) == LAUNCH_RUNNING && launch_status(launch).instructions < RIG_BUDGET)
        continue;
    rig.status = launch_status(launch);
    if (rig.status.state == LAUNCH_STALLED)
        launch_give_up(launch);
    launch_free(launch);
    return rig.status.state;
}

static inline enum launch_state rig_try(const char *text, uint32_t blocks, uint32_t threads)
{
    rig_open(text, blocks, threads);
    return rig_launch(1000);
}

static inline void rig_run(const char *text, uint32_t blocks, uint32_t threads)
{
    if (rig_try(text, blocks, threads) == LAUNCH_UNSUPPORTED)
        fail_msg("unsupported: %s", rig.status.unsupported);
    assert_int_equal(rig.status.state, LAUNCH_DONE);
}

static inline uint32_t rig_line(void)
{
    return site_lookup(rig.sites, rig.status.place.site).line;
}

// `expected` is an expression in `t`.
#define assert_each(count, expected)            \
    for (uint32_t t = 0; t < (count); t++)      \
        if (rig.out[t] != (uint32_t)(expected)) \
    fail_msg("out[%u] is %#x, not %#x", t, rig.out[t], (uint32_t)(expected))

#define RIG_TEST(function) cmocka_unit_test_teardown(function, rig_close)
#define RIG_CASE(name) static void name(UNUSED void **state)

// At every vector level that this processor has, watched and, if asked, not.
static inline int rig_main(const struct CMUnitTest *tests, size_t count, bool also_unwatched)
{
    static const char *const LEVELS[] = {"portable", "avx2", "best"};
    int failed = 0;
    for (size_t i = 0; i < COUNT_OF(LEVELS) * (1 + also_unwatched); i++) {
        const char *level = LEVELS[i % COUNT_OF(LEVELS)];
        rig_watched = i < COUNT_OF(LEVELS);
        setenv("WARPGRADE_SIMD", level, 1);
        failed += _cmocka_run_group_tests(level, tests, count, NULL, NULL);
    }
    return failed != 0;
}

#endif
