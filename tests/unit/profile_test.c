#include "base/bytes.h"
#include "profile/profile.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// From the programming guide's table of compute capabilities.
static void the_limits_are_nvidias(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        int architecture;
        uint32_t warps, blocks, shared_kib;
    } known[] = {
        {"p100", 60, 64, 32, 64},  {"v100", 70, 64, 32, 96},     {"t4", 75, 32, 16, 64},
        {"a100", 80, 64, 32, 164}, {"rtx3060", 86, 48, 16, 100}, {"l40s", 89, 48, 24, 100},
        {"h100", 90, 64, 32, 228}, {"h200", 90, 64, 32, 228},    {"b100", 100, 64, 32, 228},
    };
    assert_int_equal(profile_count(), COUNT_OF(known));
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        const struct profile *profile = profile_find(profile_names()[i]);
        assert_string_equal(profile->name, known[i].name);
        assert_int_equal(profile->architecture, known[i].architecture);
        assert_int_equal(profile->threads_per_multiprocessor, 32 * known[i].warps);
        assert_int_equal(profile->blocks_per_multiprocessor, known[i].blocks);
        assert_int_equal(profile->shared_per_multiprocessor, known[i].shared_kib * KIB);
    }
    assert_ptr_equal(profile_find(NULL), profile_find("L40S"));
    assert_null(profile_find("h10"));
}

static void a_refusal_names_the_limit(void **state)
{
    (void)state;
    static const struct {
        struct kernel_needs kernel;
        uint32_t block[3];
        const char *reason;
    } cases[] = {
        {{.registers = 64}, {1024, 1, 1}, ""},
        {{0}, {2048, 1, 1}, "2048 threads in a block; the limit is 1024"},
        {{0}, {65536, 65536, 1}, "65536 x 65536 = 4294967296 threads in a block; the limit is 1024"},
        {{.registers = 65},
         {1024, 1, 1},
         "1024 threads in a block with 65 registers each; the registers suffice for 896"},
        {{.required_threads = {8, 8, 1}},
         {64, 1, 1},
         "blocks of 64 x 1 x 1 threads; the kernel requires 8 x 8 x 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct launch_verdict verdict =
            profile_check_launch(&cases[i].kernel, (uint32_t[]){1, 1, 1}, cases[i].block, 0);
        assert_string_equal(verdict.reason, cases[i].reason);
        assert_int_equal(verdict.problem == LAUNCH_ACCEPTED, !*cases[i].reason);
    }
}

static void occupancy_counts_whole_blocks(void **state)
{
    (void)state;
    assert_float_equal(profile_occupancy(profile_find("l40s"), 1024, 16, 0), 2.0 / 3, 1e-6);
    assert_float_equal(profile_occupancy(profile_find("a100"), 1024, 16, 0), 1, 1e-6);
    assert_float_equal(profile_occupancy(profile_find("a100"), 1, 16, 0), 0.5, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_limits_are_nvidias),
        cmocka_unit_test(a_refusal_names_the_limit),
        cmocka_unit_test(occupancy_counts_whole_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
