// The race watcher against the definition: every pair of accesses, byte by byte. Random programs run as long
// as the definition finds no race, when the watcher must be silent too, and end with one access that has one.
#include "unit.h"

#include "device/watch/setup.h"
#include "device/watch/watch.h"

#include <stdlib.h>

enum {
    BYTES = 1024,
    WARPS = 3,
    STEPS = 60,
    PROGRAMS = 1500,
};

// One lane's access.
struct touch {
    uint32_t block, thread, barriers, warp_syncs;
    uint64_t from, to;
    enum access_kind kind;
};

struct trial {
    uint64_t random;
    bool shared, with_warp_syncs;
    struct allocation allocation;
    struct watch_block *watched;
    uint32_t block, barriers, warp_syncs[WARPS];
    struct touch touches[(STEPS + 1) * WARP_LANES];
    size_t touch_count;
    bool found;
};

static uint32_t pick(struct trial *trial, uint32_t count)
{
    trial->random = trial->random * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (uint32_t)(trial->random >> 33) % count;
}

static bool is_race(const struct trial *trial, const struct touch *a, const struct touch *b)
{
    if (a->from >= b->to || b->from >= a->to || (a->kind == b->kind && a->kind != ACCESS_STORE))
        return false;
    if (a->block != b->block)
        return !trial->shared;
    bool warp_synced = a->thread / WARP_LANES == b->thread / WARP_LANES && a->warp_syncs != b->warp_syncs;
    return a->thread != b->thread && a->barriers == b->barriers && !warp_synced;
}

static void draw_access(struct trial *trial, struct access *access, uint64_t offsets[WARP_LANES])
{
    static const enum access_kind kinds[] = {ACCESS_LOAD, ACCESS_LOAD, ACCESS_STORE, ACCESS_STORE,
                                             ACCESS_ATOMIC};
    static const uint32_t sizes[] = {4, 4, 4, 4, 4, 8, 16, 2, 1};
    lane_mask masks[] = {ALL_LANES, 1u << pick(trial, 32), 0xffffu << pick(trial, 17),
                         pick(trial, INT32_MAX) | 1};
    *access = (struct access){
        .kind = kinds[pick(trial, COUNT_OF(kinds))],
        .warp = pick(trial, WARPS),
        .mask = masks[pick(trial, COUNT_OF(masks))],
        .size = sizes[pick(trial, trial->with_warp_syncs || trial->block ? COUNT_OF(sizes) : 5)],
        .elements = 1,
        .allocation = trial->shared ? NULL : &trial->allocation,
        .offsets = offsets,
        .result_unused = true};
    access->order = access->kind == ACCESS_ATOMIC ? ORDER_RELAXED : ORDER_PLAIN;
    access->scope = SCOPE_DEVICE;
    access->site = 1 + access->kind;
    uint32_t slots = BYTES / access->size;
    for (unsigned half = 0; half < 2; half++) {
        bool active = access->mask >> half * HALF_WARP_LANES & 0xffff;
        access->shapes[half] = active ? SHAPE_UNIFORM + pick(trial, 3) : SHAPE_NONE;
        // Half the time the threads use their own elements, which is what lets a program go on for long.
        uint32_t own = (access->warp * WARP_LANES + half * HALF_WARP_LANES) % (slots - HALF_WARP_LANES);
        access->first[half] =
            (uint64_t)(pick(trial, 2) ? own : pick(trial, slots - HALF_WARP_LANES)) * access->size;
    }
    EACH_LANE(lane)
    offsets[lane] = (uint64_t)pick(trial, slots) * access->size;
}

// Adds the access to the record unless it has a race, which it returns.
static bool has_race(struct trial *trial, const struct access *access)
{
    size_t count = trial->touch_count;
    EACH_LANE_IN(lane, access->mask)
    {
        uint64_t from = access_offset(access, lane);
        struct touch touch = {trial->block,
                              access->warp * WARP_LANES + lane,
                              trial->barriers,
                              trial->warp_syncs[access->warp],
                              from,
                              from + access->size,
                              access->kind};
        for (size_t i = 0; i < count; i++)
            if (is_race(trial, &trial->touches[i], &touch))
                return true;
        trial->touches[count++] = touch;
    }
    trial->touch_count = count;
    return false;
}

// No store equals memory or another lane's, so none is excused.
static void perform(struct trial *trial, struct access access)
{
    static const unsigned char zeros[BYTES];
    unsigned char values[WARP_LANES * 16];
    struct taint taints[ACCESS_MAX_ELEMENTS];
    EACH_LANE(lane)
    memset(values + lane * access.size, (int)lane + 1, access.size);
    access.bytes = zeros;
    access.values = values;
    access.changed = access.mask;
    bool regular = access.shapes[0] != SHAPE_SCATTERED && access.shapes[1] != SHAPE_SCATTERED;
    if (access.kind == ACCESS_STORE)
        watch_store(trial->watched, &access);
    else if (access.kind == ACCESS_ATOMIC)
        watch_atomic(trial->watched, &access, taints);
    else if (!regular || !watch_takes_load(trial->watched, &access))
        watch_load(trial->watched, &access, taints);
}

static void barrier(struct trial *trial)
{
    watch_barrier(trial->watched, &(struct barrier_arrival){.mask = ALL_LANES, .waits = true}, 1, true);
    trial->barriers++;
}

// Shared memory is filled first, since loads of memory that is all defined take another way.
static void begin_block(struct trial *trial, struct watch_launch *launch)
{
    trial->watched = watch_block_begin(launch, trial->block);
    for (uint64_t at = 0; trial->shared && at < BYTES; at += 4 * WARP_LANES)
        perform(trial, (struct access){.kind = ACCESS_STORE,
                                       .site = 1,
                                       .mask = ALL_LANES,
                                       .size = 4,
                                       .elements = 1,
                                       .shapes = {SHAPE_CONTIGUOUS, SHAPE_CONTIGUOUS},
                                       .first = {at, at + 4 * HALF_WARP_LANES}});
    barrier(trial);
}

// Returns whether it ended with a race.
static bool run_program(struct trial *trial, struct watch_launch *launch, bool guilty)
{
    struct access access;
    uint64_t offsets[WARP_LANES];
    begin_block(trial, launch);
    for (uint32_t step = 0, steps = pick(trial, STEPS); step < steps; step++) {
        uint32_t choice = pick(trial, 40), warp = pick(trial, WARPS);
        if (choice == 0) {
            watch_block_end(trial->watched);
            trial->block++;
            begin_block(trial, launch);
        } else if (choice < 5) {
            barrier(trial);
        } else if (choice < 12 && trial->with_warp_syncs) {
            watch_warp_sync(trial->watched, warp, ALL_LANES, 1, true);
            trial->warp_syncs[warp]++;
        } else {
            draw_access(trial, &access, offsets);
            if (!has_race(trial, &access))
                perform(trial, access);
        }
    }
    bool raced = false;
    for (int tries = 0; guilty && !raced && tries < 20; tries++) {
        size_t count = trial->touch_count;
        draw_access(trial, &access, offsets);
        // A race of one lane is the hardest to see, and one with an atomic may be excused.
        access.mask &= -access.mask;
        access.shapes[access.mask < 1u << HALF_WARP_LANES] = SHAPE_NONE;
        raced = access.kind != ACCESS_ATOMIC && has_race(trial, &access);
        trial->touch_count = count;
    }
    if (raced)
        perform(trial, access);
    watch_block_end(trial->watched);
    return raced;
}

static void receive(void *context, enum frame_kind kind, struct bytes payload)
{
    (void)kind;
    ((struct trial *)context)->found |= strstr(payload.data, "-race") != NULL;
}

static struct launch_facts describe(void *context, void *tag)
{
    (void)context, (void)tag;
    return (struct launch_facts){.kernel = "random"};
}

static void try_programs(struct arena *arena, bool guilty)
{
    struct site_table *sites = site_table_new(arena);
    for (uint32_t line = 1; line <= 3; line++)
        assert_int_equal(site_intern(sites, "a.cu", line), line);
    struct trial *trial = ARENA_NEW(arena, struct trial);
    struct launch_config config = {.grid = {STEPS, 1, 1}, .block = {WARPS * WARP_LANES, 1, 1}};
    size_t races = 0;

    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        setenv("WARPGRADE_SIMD", (const char *[]){"portable", "avx2", "best"}[seed % 3], 1);
        // Two readers for each cell are enough for barriers, but __syncwarp can order just those two.
        *trial =
            (struct trial){.random = seed, .shared = seed % 2, .with_warp_syncs = !guilty && seed % 4 < 2};
        trial->allocation = (struct allocation){.size = BYTES, .kind = ALLOCATION_VARIABLE, .name = "data"};
        struct finding_log *log = finding_log_new(sites, true, receive, trial);
        struct watch *watch =
            watch_new(&(struct watch_config){.findings = true, .log = log, .describe_launch = describe});
        watch_allocated(watch, &trial->allocation, true);
        struct watch_launch *launch = watch_launch_begin(
            watch, &(struct watch_launch_info){
                       .config = &config, .shared_bytes = BYTES, .has_ordering = seed % 5 == 0});

        bool raced = run_program(trial, launch, guilty);
        watch_launch_end(launch, &(struct launch_status){.state = LAUNCH_DONE});
        watch_finish(watch);
        watch_free(watch);
        finding_log_free(log);
        if (trial->found != raced)
            fail_msg("program %d: %s", (int)seed, raced ? "a race was missed" : "a false alarm");
        races += raced;
    }
    assert_true(!guilty || races > PROGRAMS / 2);
}

static void ordered_accesses_raise_nothing(void **state)
{
    try_programs(*state, false);
}

static void one_unordered_access_is_found(void **state)
{
    try_programs(*state, true);
}

static void store_bytes(struct trial *trial, struct watch *watch, struct allocation *allocation)
{
    struct launch_config config = {.grid = {1, 1, 1}, .block = {WARP_LANES, 1, 1}};
    struct watch_launch *launch = watch_launch_begin(watch, &(struct watch_launch_info){.config = &config});
    trial->watched = watch_block_begin(launch, 0);
    perform(trial, (struct access){.kind = ACCESS_STORE,
                                   .site = 1,
                                   .mask = 1,
                                   .size = 1,
                                   .elements = 1,
                                   .allocation = allocation,
                                   .shapes = {SHAPE_UNIFORM}});
    watch_block_end(trial->watched);
    watch_launch_end(launch, &(struct launch_status){.state = LAUNCH_DONE});
}

static void marks_keep_to_their_budget(void **state)
{
    struct trial *trial = ARENA_NEW(*state, struct trial);
    struct finding_log *log = finding_log_new(site_table_new(*state), true, receive, trial);
    struct watch *watch = watch_new(&(struct watch_config){
        .findings = true, .memory_budget = 5 * MIB, .log = log, .describe_launch = describe});
    struct allocation buffers[] = {{.size = MIB}, {.size = MIB}, {.size = 2 * MIB}};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        watch_allocated(watch, &buffers[i], true);

    // A byte takes four in marks, so the second buffer fits only in the place of the first.
    store_bytes(trial, watch, &buffers[0]);
    store_bytes(trial, watch, &buffers[1]);
    assert_false(trial->found);
    store_bytes(trial, watch, &buffers[2]);
    assert_true(trial->found);
    assert_false(finding_log_has(log, FINDING_GLOBAL_RACE)); // it is only advice
    watch_free(watch);
    finding_log_free(log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(ordered_accesses_raise_nothing),
        ARENA_TEST(one_unordered_access_is_found),
        ARENA_TEST(marks_keep_to_their_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
