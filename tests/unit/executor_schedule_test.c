// The order of blocks and warps, and what a launch that is still running knows of its end.
#include "executor_rig.h"

// Lane 0 of each warp appends `value` to a list that starts at out[1].
#define APPEND(value)                                                                            \
    "mov.u32 %r1, %laneid; setp.ne.u32 %p1, %r1, 0; @%p1 bra DONE; atom.add.u32 %r2, [%out], 1;" \
    "mad.wide.u32 %d1, %r2, 4, %out; mov.u32 %r3, " value "; st.u32 [%d1+4], %r3; DONE: "

static void run_in_order(enum schedule schedule, uint64_t seed, const char *text, uint32_t blocks,
                         uint32_t threads, uint64_t quantum)
{
    rig_settings = (struct executor_config){.schedule = schedule, .seed = seed};
    rig_open(text, blocks, threads);
    rig_settings = (struct executor_config){0};
    rig.config.resident_blocks = 8;
    assert_int_equal(rig_launch(quantum), LAUNCH_DONE);
}

static uint64_t hash_of_list(uint32_t count)
{
    uint64_t hash = 0, seen[RIG_WORDS / 64] = {0};
    assert_int_equal(rig.out[0], count);
    for (const uint32_t *item = rig.out + 1; item <= rig.out + count; item++) {
        assert_true(*item < count && !(seen[*item / 64] >> *item % 64 & 1));
        seen[*item / 64] |= UINT64_C(1) << *item % 64;
        hash = hash * 1000003 + *item;
    }
    return hash;
}

RIG_CASE(reverses_blocks_and_warps)
{
    run_in_order(SCHEDULE_REVERSED, 0, KERNEL(APPEND("%b")), 10, 1, 1000);
    assert_each(11, 10 - t);
    run_in_order(SCHEDULE_REVERSED, 0, KERNEL("bar.sync 0;" APPEND("%warpid")), 1, 320, 1000);
    assert_each(11, 10 - t);
}

RIG_CASE(shuffles_by_the_seed_and_by_nothing_else)
{
    const char *texts[] = {KERNEL(APPEND("%b")), KERNEL(APPEND("%warpid"))};
    for (uint32_t of_warps = 0; of_warps < 2; of_warps++) {
        uint32_t count = of_warps ? 31 : 1025;
        uint64_t hashes[4];
        for (uint64_t i = 0; i < COUNT_OF(hashes); i++) {
            run_in_order(i < 3 ? SCHEDULE_SHUFFLED : SCHEDULE_FORWARD, i / 2, texts[of_warps],
                         of_warps ? 1 : count, of_warps ? 32 * count : 1, i ? 1 : 5000);
            hashes[i] = hash_of_list(count);
        }
        assert_true(hashes[0] == hashes[1] && hashes[0] != hashes[2] && hashes[0] != hashes[3]);
    }
    for (uint32_t count = 1; count < 20; count++) {
        run_in_order(SCHEDULE_SHUFFLED, count, texts[0], count, 1, 1000);
        hash_of_list(count);
    }
}

// As in the scans of CUB, with more blocks than fit at once.
RIG_CASE(blocks_that_wait_for_the_one_before_finish_in_any_schedule)
{
    const char *text =
        KERNEL("mad.wide.u32 %d1, %b, 4, %out; mov.u32 %r1, 0; setp.eq.u32 %p1, %b, 0; @%p1 bra GO;"
               "WAIT: ld.volatile.u32 %r1, [%d1+-4]; setp.eq.u32 %p2, %r1, 0; @%p2 bra WAIT;"
               "GO: add.u32 %r2, %r1, 1; red.add.u32 [%d1], %r2;");
    for (uint64_t seed = 0; seed < 4; seed++) {
        run_in_order(seed ? SCHEDULE_SHUFFLED : SCHEDULE_REVERSED, seed, text, 200, 1, 1000);
        assert_each(200, t + 1);
    }
}

static bool is_proven_endless(const char *text)
{
    rig_open(text, 2, 64);
    struct running_launch *launch = launch_start(rig.executor, &rig.config);
    assert_int_equal(launch_run(launch, 3 << 19), LAUNCH_RUNNING);
    rig.status = launch_status(launch);
    launch_free(launch);
    assert_int_equal(rig.status.blocks_done, 0);
    assert_true(rig.status.work_since_block >= 3 << 19);
    return rig.status.never_ends;
}

RIG_CASE(proves_a_loop_endless_when_its_exit_cannot_change)
{
    // No exit at all.
    assert_true(
        is_proven_endless(KERNEL("\n.loc 1 7 1\nL: add.u32 %r1, %r1, 1; st.u32 [%mine], %r1; bra L;")));
    assert_int_equal(rig_line(), 7);
    // A stride that halves and sticks at 0, around a branch on data and a barrier.
    assert_true(is_proven_endless(
        KERNEL("mov.u32 %r1, 32; L: ld.u32 %r2, [%mine]; setp.eq.u32 %p1, %r2, 77; @%p1 bra SKIP;"
               "add.u32 %r3, %r2, 2; st.u32 [%mine], %r3; SKIP: bar.sync 0;"
               "shr.s32 %r1, %r1, 1; setp.ge.s32 %p2, %r1, 0; @%p2 bra L;")));
    // A list that leads in a circle.
    assert_true(is_proven_endless(
        KERNEL("mov.u32 %r1, 0; L: mad.wide.u32 %d1, %r1, 4, %out; ld.u32 %r2, [%d1];"
               "sub.u32 %r3, 1, %r1; add.u32 %r1, %r3, %r2; setp.lt.u32 %p1, %r1, 9; @%p1 bra L;")));
}

RIG_CASE(never_takes_a_long_loop_for_an_endless_one)
{
    // The inner loop repeats itself exactly.
    assert_false(
        is_proven_endless(KERNEL("mov.u32 %r1, 0; OUTER: mov.u32 %r2, 0;"
                                 "INNER: add.u32 %r2, %r2, 1; setp.lt.u32 %p1, %r2, 500; @%p1 bra INNER;"
                                 "add.u32 %r1, %r1, 1; setp.lt.u32 %p2, %r1, 1000000; @%p2 bra OUTER;")));
    // The counter moves only on a rare branch.
    assert_false(
        is_proven_endless(KERNEL("mov.u32 %r1, 0; mov.u32 %r2, 0; L: add.u32 %r2, %r2, 1;"
                                 "setp.ne.u32 %p1, %r2, 100000000; @%p1 bra SKIP; add.u32 %r1, %r1, 1;"
                                 "SKIP: setp.eq.u32 %p2, %r1, 0; @%p2 bra L;")));
    // The counter is in memory.
    assert_false(is_proven_endless(KERNEL("L: ld.u32 %r1, [%mine]; add.u32 %r2, %r1, 1; st.u32 [%mine], %r2;"
                                          "setp.lt.u32 %p1, %r2, 100000000; @%p1 bra L;")));
    // The way out is a guarded exit.
    assert_false(
        is_proven_endless(KERNEL("L: add.u32 %r1, %r1, 1; setp.eq.u32 %p1, %r1, 0; @%p1 exit; bra L;")));
    // One warp waits at barriers for another's flag.
    assert_false(is_proven_endless(
        KERNEL("setp.lt.u32 %p1, %t, 32; @%p1 bra WAIT;"
               "COUNT: bar.sync 0; add.u32 %r1, %r1, 1; setp.ne.u32 %p2, %r1, 0; @%p2 bra COUNT;"
               "st.u32 [%out], 1; ret;"
               "WAIT: bar.sync 0; ld.u32 %r2, [%out]; setp.eq.u32 %p3, %r2, 0; @%p3 bra WAIT;")));
}

RIG_CASE(counts_finished_blocks_and_the_work_since)
{
    rig_open(KERNEL("st.u32 [%mine], %t;"), 1000, 32);
    struct running_launch *launch = launch_start(rig.executor, &rig.config);
    assert_int_equal(launch_run(launch, 600), LAUNCH_RUNNING);
    struct launch_status status = launch_status(launch);
    assert_true(launch_may_write(launch, rig.buffer));
    assert_false(launch_may_write(launch, memory_allocate(rig.memory, ALLOCATION_DEVICE, 4)));
    launch_free(launch);
    assert_int_equal(status.block_count, 1000);
    assert_in_range(status.blocks_done, 50, 200);
    assert_in_range(status.work_since_block, 0, 10);
}

RIG_CASE(tells_of_masks_that_leave_lanes_out_and_of_values_from_absent_lanes)
{
    rig_run(KERNEL("shfl.sync.down.b32 %r1, %t, 1, 31, 0xffff; st.u32 [%mine], %r1;"), 1, 32);
    assert_int_equal(rig.unnamed, rig_watched ? 0xffff0000 : 0);
    assert_int_equal(rig.stored.undefined, 0);
    // The others have yet to exit at the first shuffle, and are gone by the second.
    rig_run(KERNEL("setp.ge.u32 %p1, %t, 20; @%p1 bra END; shfl.sync.down.b32 %r1, %t, 2, 31, -1;"
                   "shfl.sync.down.b32 %r2, %r1, 1, 31, -1; st.u32 [%mine], %r2; END: ret;"),
            1, 32);
    assert_int_equal(rig.unnamed, 0);
    assert_int_equal(rig.stored.undefined, rig_watched ? 7 << 17 : 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(reverses_blocks_and_warps),
        RIG_TEST(shuffles_by_the_seed_and_by_nothing_else),
        RIG_TEST(blocks_that_wait_for_the_one_before_finish_in_any_schedule),
        RIG_TEST(proves_a_loop_endless_when_its_exit_cannot_change),
        RIG_TEST(never_takes_a_long_loop_for_an_endless_one),
        RIG_TEST(counts_finished_blocks_and_the_work_since),
        RIG_TEST(tells_of_masks_that_leave_lanes_out_and_of_values_from_absent_lanes),
    };
    return rig_main(tests, COUNT_OF(tests), true);
}
