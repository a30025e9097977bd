// Branches, calls, barriers and scheduling.
#include "executor_rig.h"

RIG_CASE(numbers_lanes_of_a_partial_three_dimensional_block)
{
    rig_open(KERNEL("mov.u32 %r1, %tid.y; mov.u32 %r2, %tid.z; mov.u32 %r3, %warpid; mov.u32 %r4, %laneid;"
                    "mad.lo.u32 %r5, %r3, 32, %r4; mad.wide.u32 %d1, %r5, 4, %out;"
                    "mad.lo.u32 %r6, %r2, 10, %r1; mad.lo.u32 %r7, %r6, 10, %t; st.u32 [%d1], %r7;"),
             1, 5);
    rig.config.block[1] = rig.config.block[2] = 3;
    assert_int_equal(rig_launch(1000), LAUNCH_DONE);
    assert_each(64, t < 45 ? t / 15 * 100 + t / 5 % 3 * 10 + t % 5 : 0);
}

RIG_CASE(runs_every_block_of_a_three_dimensional_grid_once)
{
    rig_open(KERNEL("mov.u32 %r1, %ctaid.y; mov.u32 %r2, %ctaid.z; mad.lo.u32 %r3, %r2, 3, %r1;"
                    "mad.lo.u32 %r4, %r3, 2, %b; mad.wide.u32 %d1, %r4, 4, %out; red.add.u32 [%d1], 1;"),
             2, 33);
    rig.config.grid[1] = 3;
    rig.config.grid[2] = 4;
    assert_int_equal(rig_launch(1), LAUNCH_DONE);
    assert_each(30, t < 24 ? 33 : 0);
}

RIG_CASE(lanes_meet_at_a_join_that_is_written_before_its_branches)
{
    rig_run(KERNEL("setp.lt.u32 %p1, %t, 5; @%p1 bra LOW; bra HIGH;"
                   "JOIN: activemask.b32 %r2; st.u32 [%mine], %r2; ret;"
                   "LOW: add.u32 %r1, %t, 1; bra JOIN; HIGH: add.u32 %r1, %t, 2; bra JOIN;"),
            1, 32);
    assert_each(32, ALL_LANES);
}

RIG_CASE(lanes_meet_after_a_loop_and_before_each_round)
{
    // Odd lanes take a short cut back to the top. The mask that each round starts with is and-ed up.
    rig_run(KERNEL("mov.u32 %r1, 0; mov.u32 %r2, -1; and.b32 %r3, %t, 1; setp.eq.u32 %p1, %r3, 1;"
                   "TOP: activemask.b32 %r4; and.b32 %r2, %r2, %r4; add.u32 %r1, %r1, 1;"
                   "setp.gt.u32 %p2, %r1, 5; @%p2 bra OUT; @%p1 bra TOP; add.u32 %r5, %r5, 1; bra TOP;"
                   "OUT: mov.u32 %r6, 0;"
                   "COUNT: add.u32 %r6, %r6, 1; setp.lt.u32 %p3, %r6, %t; @%p3 bra COUNT;"
                   "activemask.b32 %r7; and.b32 %r8, %r7, %r2; st.u32 [%mine], %r8;"),
            1, 32);
    assert_each(32, ALL_LANES);
}

RIG_CASE(runs_a_loop_with_two_ways_in)
{
    rig_run(KERNEL("mov.u32 %r1, 0; setp.lt.u32 %p1, %t, 7; @%p1 bra SECOND;"
                   "FIRST: add.u32 %r1, %r1, 10; SECOND: add.u32 %r1, %r1, 1;"
                   "setp.lt.u32 %p2, %r1, 30; @%p2 bra FIRST; st.u32 [%mine], %r1;"),
            1, 32);
    assert_each(32, t < 7 ? 34 : 33);
}

RIG_CASE(follows_a_jump_table_and_faults_outside_it)
{
    const char *text = KERNEL("T: .branchtargets A, B, A; shr.u32 %r1, %t, 2; brx.idx %r1, T;"
                              "A: mov.u32 %r2, 7; bra END; B: mov.u32 %r2, 9;"
                              "END: activemask.b32 %r3; xor.b32 %r4, %r2, %r3; st.u32 [%mine], %r4;");
    rig_run(text, 1, 12);
    assert_each(12, (t / 4 == 1 ? 9 : 7) ^ 0xfff);
    assert_int_equal(rig_try(text, 1, 13), LAUNCH_FAULTED);
    assert_int_equal(rig.status.place.thread[0], 12);
}

RIG_CASE(a_comparison_that_only_steers_a_branch_keeps_its_meaning)
{
#define UNLESS(relation, bit) \
    "{ .reg .pred q; setp." relation " q, %r1, 2; @q bra SKIP; or.b32 %r2, %r2, " #bit "; SKIP: }"
    rig_run(KERNEL("add.s32 %r1, %t, %b; sub.s32 %r1, %r1, 3; mov.u32 %r2, 0;" UNLESS("eq.b32", 1)
                       UNLESS("ne.s32", 2) UNLESS("lt.s32", 4) UNLESS("le.s32", 8) UNLESS("gt.u32", 16)
                           UNLESS("ge.u32", 32) "st.u32 [%mine], %r2;"),
            1, 32);
    assert_each(32, (t != 5) | (t == 5) << 1 | (t >= 5) << 2 | (t > 5) << 3 | (t - 3 <= 2) << 4 |
                        (t - 3 < 2) << 5);
}

RIG_CASE(guards_keep_the_other_lanes_as_they_were)
{
    rig_run(KERNEL("mov.u32 %r1, 1; setp.lt.u32 %p1, %t, 9; setp.gt.u32 %p2, %t, 99; setp.eq.u32 %p3, %t, 30;"
                   "@%p1 add.u32 %r1, %r1, 2; @!%p1 add.u32 %r1, %r1, 4; @%p2 trap; @%p3 exit;"
                   "st.u32 [%mine], %r1;"),
            1, 32);
    assert_each(32, t == 30 ? 0 : t < 9 ? 3 : 5);
}

#define TRIANGLE                                                                                             \
    ".func (.param .b32 result) triangle(.param .b32 n) { .reg .b32 %r<5>; .reg .pred %p;"                   \
    "ld.param.u32 %r1, [n]; st.param.b32 [result], 0; setp.eq.u32 %p, %r1, 0; @%p ret; sub.u32 %r2, %r1, 1;" \
    "{ .param .b32 a; .param .b32 b; st.param.b32 [a], %r2; call (b), triangle, (a); ld.param.b32 %r3, "     \
    "[b]; }"                                                                                                 \
    "add.u32 %r4, %r3, %r1; st.param.b32 [result], %r4; ret; }\n"
#define CALL(target, argument, rest)                                                       \
    "{ .param .b32 a; .param .b32 b; P: .callprototype (.param .b32 _) _ (.param .b32 _);" \
    "st.param.b32 [a], " argument "; call (b), " target ", (a)" rest "; ld.param.b32 %r1, [b]; }"

RIG_CASE(recurses_to_a_depth_for_each_lane_and_meets_again)
{
    rig_run(MODULE(TRIANGLE, CALL("triangle", "%t", "") "activemask.b32 %r2; and.b32 %r3, %r1, %r2;"
                                                        "st.u32 [%mine], %r3;"),
            2, 64);
    assert_each(64, t * (t + 1) / 2);
}

RIG_CASE(endless_recursion_faults)
{
    assert_int_equal(rig_try(MODULE(TRIANGLE, CALL("triangle", "-1", "")), 1, 2), LAUNCH_FAULTED);
    assert_int_equal(rig.status.cuda_error, FAULT_ILLEGAL_ADDRESS);
}

RIG_CASE(calls_through_a_table_of_pointers_into_another_module)
{
    rig_open(MODULE(TRIANGLE ".extern .func (.param .b32 r) scale(.param .b32 n);\n"
                             ".global .u64 table[2] = {triangle, scale};\n",
                    "and.b32 %r2, %t, 1; mov.u64 %d1, table; mad.wide.u32 %d2, %r2, 8, %d1;"
                    "ld.global.u64 %d3, [%d2];" CALL("%d3", "%t", ", P") "st.u32 [%mine], %r1;"),
             1, 32);
    rig_load(".visible .global .u32 factor = 1000;"
             ".visible .func (.param .b32 r) scale(.param .b32 n) { .reg .b32 %r<4>; ld.param.u32 %r1, [n];"
             "ld.global.u32 %r2, [factor]; mul.lo.u32 %r3, %r1, %r2; st.param.b32 [r], %r3; }");
    assert_int_equal(rig_launch(1000), LAUNCH_DONE);
    assert_each(32, t % 2 ? t * 1000 : t * (t + 1) / 2);
}

RIG_CASE(refuses_by_name_only_what_is_executed)
{
    const char *text = MODULE(".extern .func __cudaCDP2MemsetAsync();\n",
                              "setp.eq.u32 %p1, %t, 1; setp.eq.u32 %p2, %t, 32;\n.loc 1 9 1\n"
                              "@%p1 wgmma.fence.sync.aligned; @%p2 call __cudaCDP2MemsetAsync;");
    rig_run(text, 1, 1);
    assert_int_equal(rig_try(text, 1, 2), LAUNCH_UNSUPPORTED);
    assert_string_equal(rig.status.unsupported, "the instruction wgmma.fence.sync.aligned");
    assert_int_equal(rig_line(), 9);
    assert_int_equal(
        rig_try(MODULE(".extern .func __cudaCDP2MemsetAsync();", "call __cudaCDP2MemsetAsync;"), 1, 1),
        LAUNCH_UNSUPPORTED);
    assert_string_equal(rig.status.unsupported, "cudaMemsetAsync in a kernel");
}

RIG_CASE(a_barrier_does_not_wait_for_threads_that_have_exited)
{
    rig_run(KERNEL("setp.ge.u32 %p1, %t, 40; @%p1 bra END; st.u32 [%mine+1024], %t; bar.sync 0;"
                   "sub.u32 %r1, 39, %t; mad.wide.u32 %d1, %r1, 4, %out; ld.u32 %r2, [%d1+1024];"
                   "st.u32 [%mine], %r2; END: ret;"),
            1, 128);
    assert_each(40, 39 - t);
}

RIG_CASE(barriers_reduce_their_votes)
{
    rig_run(
        KERNEL("setp.lt.u32 %p1, %t, 45; bar.red.popc.u32 %r1, 0, %p1; bar.red.and.pred %p2, 0, %p1;"
               "bar.red.or.pred %p3, 1, 96, !%p1; @%p2 add.u32 %r1, %r1, 100; @%p3 add.u32 %r1, %r1, 1000;"
               "st.u32 [%mine], %r1;"),
        1, 70);
    assert_each(70, 1045);
}

RIG_CASE(a_named_barrier_joins_a_producer_and_a_consumer)
{
    rig_run(KERNEL("setp.ge.u32 %p1, %t, 64; @%p1 bra MAKE; setp.ge.u32 %p2, %t, 32; @%p2 ret;"
                   "bar.sync 3, 64; ld.u32 %r1, [%mine+256]; st.u32 [%mine], %r1; ret;"
                   "MAKE: st.u32 [%mine], %t; bar.arrive 3, 64;"),
            1, 96);
    assert_each(32, t + 64);
}

RIG_CASE(waits_at_different_barriers_deadlock)
{
    assert_int_equal(rig_try(KERNEL("shr.u32 %r1, %t, 5;\n.loc 1 4 1\nbar.sync %r1;"), 1, 64),
                     LAUNCH_DEADLOCKED);
    assert_int_equal(rig_line(), 4);
    assert_int_equal(rig.deadlocks[DEADLOCK_BARRIER], rig_watched);
    assert_int_equal(rig_try(KERNEL("setp.lt.u32 %p1, %t, 16; @%p1 bar.warp.sync -1; bar.sync 0;"), 1, 32),
                     LAUNCH_DEADLOCKED);
    assert_int_equal(rig.deadlocks[DEADLOCK_WARP_SYNC], rig_watched);
}

RIG_CASE(shuffles_in_segments)
{
    rig_run(KERNEL("shfl.sync.down.b32 %r1|%p1, %t, 3, 0x181f, -1; shfl.sync.up.b32 %r2, %t, 2, 0x1000, -1;"
                   "shfl.sync.bfly.b32 %r3, %t, 5, 31, -1; shfl.sync.idx.b32 %r4, %t, 9, 0x181f, -1;"
                   "@%p1 add.u32 %r1, %r1, 128; mov.b32 %r5, {%r1, %r2, %r3, %r4}; st.u32 [%mine], %r5;"),
            1, 32);
    assert_each(32, (t % 8 < 5 ? t + 131 : t) | (t % 16 < 2 ? t : t - 2) << 8 | (t ^ 5) << 16 |
                        (t / 8 * 8 + 1) << 24);
}

RIG_CASE(a_shuffle_reads_zero_from_a_lane_that_is_not_there)
{
    rig_run(KERNEL("add.u32 %r1, %t, 100; shfl.sync.down.b32 %r2, %r1, 8, 31, -1; st.u32 [%mine], %r2;"), 1,
            16);
    assert_each(16, t < 8 ? t + 108 : 0);
}

RIG_CASE(lanes_at_different_shuffles_exchange_values)
{
    rig_run(KERNEL("setp.lt.u32 %p1, %t, 16; add.u32 %r2, %t, 100; @%p1 bra LOW;"
                   "shfl.sync.bfly.b32 %r1, %r2, 16, 31, -1; st.u32 [%mine], %r1; ret;"
                   "LOW: shfl.sync.bfly.b32 %r3, %t, 16, 31, -1; st.u32 [%mine], %r3;"),
            1, 32);
    assert_each(32, t < 16 ? t + 116 : t - 16);
}

RIG_CASE(votes_matches_and_reductions_keep_to_their_members)
{
#define HALVES "setp.lt.u32 %p1, %t, 16; selp.b32 %r9, 0xffff, 0xffff0000, %p1; rem.u32 %r8, %t, 3;"
    rig_run(
        KERNEL(HALVES "setp.eq.u32 %p2, %r8, 0; vote.sync.ballot.b32 %r1, %p2, %r9; st.u32 [%mine], %r1;"), 1,
        32);
    assert_each(32, 0x49249249 & (t < 16 ? 0xffff : 0xffff0000));
    rig_run(KERNEL(HALVES "match.any.sync.b32 %r1, %r8, -1; st.u32 [%mine], %r1;"), 1, 30);
    assert_each(30, 0x09249249 << t % 3);
    rig_run(KERNEL(HALVES "match.all.sync.b32 %r1|%p2, %r9, %r9; vote.sync.uni.pred %p3, %p1, -1;"
                          "@!%p3 st.u32 [%mine], %r1; @!%p2 trap;"),
            1, 32);
    assert_each(32, t < 16 ? 0xffff : 0xffff0000);
    rig_run(KERNEL(HALVES
                   "sub.s32 %r1, %t, 20; redux.sync.min.s32 %r2, %r1, %r9; redux.sync.add.u32 %r3, %t, %r9;"
                   "elect.sync %r4|%p2, %r9; @%p2 add.u32 %r3, %r3, %r4; mad.lo.s32 %r5, %r2, 1000, %r3;"
                   "st.u32 [%mine], %r5;"),
            1, 32);
    assert_each(32, t < 16 ? -20000 + 120 : -4000 + 376 + (t == 16) * 16);
}

#define LOCKED_COUNT                                                                                       \
    KERNEL("SPIN: red.add.u32 [%out+8], 1; atom.cas.b32 %r1, [%out], 0, 1; setp.ne.u32 %p1, %r1, 0; @%p1 " \
           "bra SPIN;"                                                                                     \
           "ld.u32 %r2, [%out+4]; mad.wide.u32 %d1, %r2, 4, %out; mad.lo.u32 %r4, %b, 100, %t;"            \
           "st.u32 [%d1+16], %r4; add.u32 %r3, %r2, 1; st.u32 [%out+4], %r3; atom.exch.b32 _, [%out], 0;")

RIG_CASE(a_spin_lock_lets_every_lane_through_in_an_order_that_the_quantum_does_not_change)
{
    uint32_t order[124];
    rig_run(LOCKED_COUNT, 3, 40);
    assert_int_equal(rig.out[1], 120);
    memcpy(order, rig.out, sizeof order);
    rig_open(LOCKED_COUNT, 3, 40);
    assert_int_equal(rig_launch(1), LAUNCH_DONE);
    assert_memory_equal(order, rig.out, sizeof order);
}

RIG_CASE(a_spin_that_cannot_be_recognised_still_gives_way)
{
    rig_run(KERNEL("setp.eq.u32 %p1, %t, 0; @!%p1 bra SET;"
                   "WAIT: ld.u32 %r1, [%out]; setp.eq.u32 %p2, %r1, 0; @%p2 bra WAIT;"
                   "SET: st.u32 [%out], 1;"),
            1, 2);
    rig_run(KERNEL("setp.eq.u32 %p1, %b, 2; @%p1 st.u32 [%out], 1;"
                   "WAIT: ld.u32 %r1, [%out]; setp.eq.u32 %p2, %r1, 0; @%p2 bra WAIT;"),
            3, 1);
}

#define GRID_BARRIER                                                             \
    KERNEL(                                                                      \
        "setp.ne.u32 %p1, %t, 0; @%p1 bra JOIN; red.add.u32 [%out], 1;\n"        \
        ".loc 1 6 1\nWAIT: ld.volatile.u32 %r1, [%out]; mov.u32 %r2, %nctaid.x;" \
        "setp.lt.u32 %p2, %r1, %r2; @%p2 bra WAIT;\n.loc 1 7 1\nJOIN: bar.sync 0; red.add.u32 [%out+4], 1;")

RIG_CASE(blocks_that_wait_for_each_other_all_become_resident)
{
    rig_run(GRID_BARRIER, 300, 64);
    assert_int_equal(rig.out[1], 300 * 64);
    assert_true(rig.status.instructions < 100000);
}

RIG_CASE(a_wait_for_blocks_that_do_not_fit_stalls_at_its_line)
{
    rig_open(GRID_BARRIER, 9, 64);
    rig.config.resident_blocks = 8;
    assert_int_equal(rig_launch(1000), LAUNCH_STALLED);
    assert_int_equal(rig_line(), 6);
    assert_int_equal(rig.deadlocks[DEADLOCK_SPIN], rig_watched);
}

RIG_CASE(a_stalled_launch_goes_on_when_the_host_writes)
{
    rig_open(KERNEL("WAIT: ld.volatile.u32 %r1, [%out]; setp.eq.u32 %p1, %r1, 0; @%p1 bra WAIT;"), 1, 32);
    struct running_launch *launch = launch_start(rig.executor, &rig.config);
    assert_int_equal(launch_run(launch, 100000), LAUNCH_STALLED);
    assert_int_equal(launch_run(launch, 100000), LAUNCH_STALLED);
    rig.out[0] = 1;
    assert_int_equal(launch_run(launch, 100000), LAUNCH_DONE);
    launch_free(launch);
}

RIG_CASE(a_wait_that_gives_up_by_itself_is_no_stall)
{
    rig_run(
        KERNEL(
            "mov.u32 %r2, 0; WAIT: ld.volatile.u32 %r1, [%out]; add.u32 %r2, %r2, 1; add.u32 %r3, %r2, %r1;"
            "setp.lt.u32 %p1, %r3, 5000; @%p1 bra WAIT;"),
        2, 32);
}

RIG_CASE(an_endless_loop_is_placed_at_its_line)
{
    assert_int_equal(
        rig_try(KERNEL("setp.ne.u32 %p1, %t, 35; @%p1 bra END;\n.loc 1 12 1\n"
                       "TOP: add.u32 %r1, %r1, 1;\n.loc 1 11 1\nbra TOP;\n.loc 1 14 1\nEND: ret;"),
                1, 64),
        LAUNCH_RUNNING);
    assert_int_equal(rig_line(), 11);
    assert_int_equal(rig.status.place.thread[0], 35);
}

RIG_CASE(the_clock_counts_instructions_and_a_wait_on_it_is_cut_short)
{
    rig_run(KERNEL("mov.u32 %r1, %clock; add.u32 %r5, %b, 1; add.u32 %r6, %r5, 1; mov.u32 %r2, %clock;"
                   "sub.u32 %r3, %r2, %r1; st.u32 [%mine], %r3;"
                   "WAIT: mov.u64 %d1, %clock64; setp.lt.u64 %p1, %d1, 100000000; @%p1 bra WAIT;"),
            1, 1);
    assert_each(1, 3);
}

RIG_CASE(an_mbarrier_completes_its_phases)
{
    rig_run(
        KERNEL(
            ".shared .b64 gate; setp.eq.u32 %p1, %t, 0; @%p1 mbarrier.init.shared.b64 [gate], 64; bar.sync 0;"
            "mov.u32 %r3, 0; ROUND: red.add.u32 [%out+1024], 1; mbarrier.arrive.shared.b64 %d1, [gate];"
            "WAIT: mbarrier.test_wait.shared.b64 %p2, [gate], %d1; @!%p2 bra WAIT;"
            "add.u32 %r3, %r3, 1; setp.lt.u32 %p3, %r3, 3; @%p3 bra ROUND;"
            "ld.u32 %r1, [%out+1024]; st.u32 [%mine], %r1;"),
        1, 64);
    assert_each(64, 192);
}

RIG_CASE(counts_every_instruction_even_those_that_are_folded_away)
{
    rig_run(KERNEL("setp.lt.u32 %p1, %t, 8; @%p1 bra END; mov.u32 %r1, 5; END: ret;"), 2, 32);
    assert_int_equal(rig.status.instructions, 2 * 8);
    assert_int_equal(rig.counts.lane_instructions, rig_watched * 2 * (7 * 32 + 24));
    assert_int_equal(rig.divergences, rig_watched * 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(numbers_lanes_of_a_partial_three_dimensional_block),
        RIG_TEST(runs_every_block_of_a_three_dimensional_grid_once),
        RIG_TEST(lanes_meet_at_a_join_that_is_written_before_its_branches),
        RIG_TEST(lanes_meet_after_a_loop_and_before_each_round),
        RIG_TEST(runs_a_loop_with_two_ways_in),
        RIG_TEST(follows_a_jump_table_and_faults_outside_it),
        RIG_TEST(a_comparison_that_only_steers_a_branch_keeps_its_meaning),
        RIG_TEST(guards_keep_the_other_lanes_as_they_were),
        RIG_TEST(recurses_to_a_depth_for_each_lane_and_meets_again),
        RIG_TEST(endless_recursion_faults),
        RIG_TEST(calls_through_a_table_of_pointers_into_another_module),
        RIG_TEST(refuses_by_name_only_what_is_executed),
        RIG_TEST(a_barrier_does_not_wait_for_threads_that_have_exited),
        RIG_TEST(barriers_reduce_their_votes),
        RIG_TEST(a_named_barrier_joins_a_producer_and_a_consumer),
        RIG_TEST(waits_at_different_barriers_deadlock),
        RIG_TEST(shuffles_in_segments),
        RIG_TEST(a_shuffle_reads_zero_from_a_lane_that_is_not_there),
        RIG_TEST(lanes_at_different_shuffles_exchange_values),
        RIG_TEST(votes_matches_and_reductions_keep_to_their_members),
        RIG_TEST(a_spin_lock_lets_every_lane_through_in_an_order_that_the_quantum_does_not_change),
        RIG_TEST(a_spin_that_cannot_be_recognised_still_gives_way),
        RIG_TEST(blocks_that_wait_for_each_other_all_become_resident),
        RIG_TEST(a_wait_for_blocks_that_do_not_fit_stalls_at_its_line),
        RIG_TEST(a_stalled_launch_goes_on_when_the_host_writes),
        RIG_TEST(a_wait_that_gives_up_by_itself_is_no_stall),
        RIG_TEST(an_endless_loop_is_placed_at_its_line),
        RIG_TEST(the_clock_counts_instructions_and_a_wait_on_it_is_cut_short),
        RIG_TEST(an_mbarrier_completes_its_phases),
        RIG_TEST(counts_every_instruction_even_those_that_are_folded_away),
    };
    return rig_main(tests, COUNT_OF(tests), true);
}
