// Runs every recorded case at every vector level that this processor has, and compares its digest with the
// GPU's.
//
// With DIFFERENTIAL_DUMP naming the recorder's dump, it also shows the first operands on which each case
// differs.
#include "unit.h"

#include "../differential/harness.h"
#include "device/exec/executor.h"
#include "device/memory/memory.h"

#include <inttypes.h>
#include <stdlib.h>

#define RECORDING "tests/differential/recorded.txt"

enum {
    WORDS_SIZE = sizeof(uint64_t) * MOST_REGISTERS * CASE_THREADS,
    DIGEST_LENGTH = 8,
    DIFFERENCES_SHOWN = 4
};

static enum launch_state run_case(struct device_memory *memory, const char *text,
                                  const struct allocation *words)
{
    char *ptx;
    size_t size;
    FILE *stream = open_memstream(&ptx, &size);
    write_header(stream);
    write_kernel(stream, 0, text);
    fclose(stream);

    struct arena *arena = arena_new();
    struct site_table *sites = site_table_new(arena);
    struct executor *executor =
        executor_new(&(struct executor_config){.memory = memory, .sites = sites, .multiprocessors = 1});
    struct ptx_error error;
    if (!executor_load(executor, ptx, size, NULL, &error))
        fail_msg("%s: %s", text, error.message);
    struct running_launch *launch =
        launch_start(executor, &(struct launch_config){.kernel = executor_find_kernel(executor, 0, "case0"),
                                                       .grid = {CASE_THREADS / CASE_BLOCK, 1, 1},
                                                       .block = {CASE_BLOCK, 1, 1},
                                                       .parameters = &words->base});
    while (launch_run(launch, UINT32_MAX) == LAUNCH_RUNNING)
        continue;
    enum launch_state state = launch_status(launch).state;
    launch_free(launch);
    executor_free(executor);
    arena_free(arena);
    free(ptx);
    return state;
}

static void show_differences(const char *text, const struct case_registers *registers, const uint64_t *words,
                             FILE *dump)
{
    static uint64_t recorded[CASE_THREADS];
    for (unsigned result = 0; result < registers->count; result++) {
        if (!is_result(registers->names[result]))
            continue;
        assert_int_equal(fread(recorded, sizeof recorded, 1, dump), 1);
        unsigned differences = 0;
        for (unsigned thread = 0; thread < CASE_THREADS; thread++) {
            uint64_t ours = words[result * CASE_THREADS + thread];
            if (comparable(text, ours) == comparable(text, recorded[thread]) ||
                differences++ >= DIFFERENCES_SHOWN)
                continue;
            for (unsigned i = 0; i < registers->count; i++)
                if (is_source(registers->names[i]))
                    print_error("  %s=%" PRIx64, registers->names[i], words[i * CASE_THREADS + thread]);
            print_error("  %s=%" PRIx64 ", not %" PRIx64 "\n", registers->names[result], ours,
                        recorded[thread]);
        }
        if (differences)
            print_error("  %s differs in %u threads\n", registers->names[result], differences);
    }
}

static void compare_at_level(const char *level)
{
    setenv("WARPGRADE_SIMD", level, 1);
    FILE *recording = fopen(RECORDING, "r"),
         *dump = getenv("DIFFERENTIAL_DUMP") ? fopen(getenv("DIFFERENTIAL_DUMP"), "rb") : NULL;
    assert_non_null(recording);
    struct device_memory *memory = memory_new(64 * MIB);
    struct allocation *allocation = memory_allocate(memory, ALLOCATION_DEVICE, WORDS_SIZE);
    uint64_t *words = (uint64_t *)allocation->bytes;

    unsigned cases = 0, failures = 0;
    for (char line[1024]; fgets(line, sizeof line, recording); cases++) {
        line[strcspn(line, "\n")] = '\0';
        const char *text = line + DIGEST_LENGTH + 1;
        struct case_registers registers = registers_of(text);
        fill_words(&registers, words);
        if (run_case(memory, text, allocation) != LAUNCH_DONE ||
            digest_of(text, words) != strtoul(line, NULL, 16)) {
            print_error("differs: %s\n", text);
            failures++;
        }
        if (dump)
            show_differences(text, &registers, words, dump);
    }
    memory_destroy(memory);
    fclose(recording);
    if (dump)
        fclose(dump);
    assert_true(cases > 2000);
    assert_int_equal(failures, 0);
}

static void portable_code_matches_the_gpu(void **state)
{
    (void)state;
    compare_at_level("portable");
}

static void avx2_code_matches_the_gpu(void **state)
{
    (void)state;
    compare_at_level("avx2");
}

static void the_widest_code_matches_the_gpu(void **state)
{
    (void)state;
    compare_at_level("");
}

static void unknown_modifiers_types_and_operands_are_unsupported(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "add.later.s32 R0,r1,r2",
        "add.rn.s32 R0,r1,r2",
        "add.s32 R0,r1",
        "add.e4m3 S0,s1,s2",
        "mul.s32 R0,r1,r2",
        "mul.lo.hi.s32 R0,r1,r2",
        "fma.rn.oob.f16 S0,h1,h2,h3",
        "cvt.rs.f16.f32 S0,f1",
        "cvt.s32.f32 R0,f1",
        "mul.f32 t1,f1,f2; add.later.f32 R0,t1,f3",
        "vadd.u32.u32.u32.sat R0,r1,r2",
        "vmad.u32.u32.u32 R0,r1,r2,r3",
        "mma.sync.aligned.m16n8k8.row.col.later.f16.f16.f16.f16 {R0,R1},{i1,i2},{i3},{i4,i5}",
        "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {R0,R1},{i1,i2},{i3},{i4,i5}",
        "tex.2dms.v4.f32.s32 {R0,R1,R2,R3},[base,{r1,r2,r3,r4}]",
        "suld.p.1d.b32.trap {R0},[base,{r1}]",
    };
    struct device_memory *memory = memory_new(64 * MIB);
    struct allocation *words = memory_allocate(memory, ALLOCATION_DEVICE, WORDS_SIZE);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (run_case(memory, cases[i], words) != LAUNCH_UNSUPPORTED)
            fail_msg("%s was run", cases[i]);
    memory_destroy(memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unknown_modifiers_types_and_operands_are_unsupported),
        cmocka_unit_test(portable_code_matches_the_gpu),
        cmocka_unit_test(avx2_code_matches_the_gpu),
        cmocka_unit_test(the_widest_code_matches_the_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
