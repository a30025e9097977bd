#include "rubric_rig.h"

#include "check/judgement.h"

#include <math.h>

#define EXPECT_ALL(cases, seen, solution)        \
    for (size_t i = 0; i < COUNT_OF(cases); i++) \
    rig_expect(*state, (cases)[i][0], rig_judge(*state, (cases)[i][0], seen, solution), (cases)[i][1])

static void launches(void **state)
{
    struct observation seen = {0};
    rig_launch(*state, &seen, "lab::scale<float>", 4, 100)->shared_bytes = 400;
    rig_launch(*state, &seen, "twice", 1, 32)->stream = 1;
    rig_launch(*state, &seen, "twice", 1, 64)->stream = 2;
    struct launch *refused = rig_launch(*state, &seen, "big", 1, 2048);
    refused->error = "cudaErrorInvalidValue";
    refused->refusal = "the limit is 1024";
    *rig_launch(*state, &seen, "", 1, 1) =
        (struct launch){.kernel = "image", .grid = {60, 34, 1}, .block = {32, 32, 1}};
    static const char *const cases[][2] = {
        {"launch: {kernel: scale, grid: 4, block: [100, 1], shared_bytes: 400, count: 1}", NULL},
        {"launch: {kernel: scale, grid: 100, block: 4}", "swapped"},
        {"launch: {kernel: scale, shared_bytes: 512..}", "at least 512"},
        {"launch: {kernel: Scale}", "no kernel named Scale"},
        {"launch: {kernel: scale, assert: [threads == 400, idle_lanes == 28, warps_per_block == 4, warps == "
         "16]}",
         NULL},
        {"launch: {kernel: scale, assert: block.x % 32 == 0}",
         "has 100 threads along x in a block; the task asks for a multiple of 32"},
        {"launch: {kernel: scale, assert: threads < 3 * 32}",
         "400 threads in all; the task asks for less than 96"},
        {"launch: {kernel: scale, assert: 128 <= block.x <= 256}", "asks for at least 128"},
        {"launch: {kernel: scale, assert: 1 / stream > 0}", "with 0 as the number of its stream is not one"},
        {"launch: {kernel: scale, covers: 301, tight: true}", NULL},
        {"launch: {kernel: scale, covers: 300, tight: true}", "3 would cover 300"},
        {"launch: {kernel: scale, covers: 401}", "too few"},
        {"launch: {kernel: image, covers: [1920, 1080], tight: yes}", NULL},
        {"launch: {kernel: image, covers: [1920, 1089]}", "along y"},
        {"launch: {kernel: twice, block: 32}", "<<<1, 64>>>"},
        {"launch: {kernel: twice, count: [2, 3], streams: 2}", NULL},
        {"launch: {kernel: twice, count: '< 2'}", "2 times"},
        {"launch: {kernel: twice, streams: {min: 3}}", "2 streams"},
        {"launch: {count: 4}", NULL},
        {"launch: {kernel: other, count: 0}", NULL},
        {"launch: {kernel: big, block: 2048}", "the limit is 1024"},
        {"launch: {kernel: big, block: 2048, error: true}", NULL},
        {"launch: {kernel: big, error: cudaErrorInvalidConfiguration}", NULL},
        {"launch: {kernel: scale, error: true}", "was accepted"},
        {"launch: {error: false}", "the limit is 1024"},
    };
    EXPECT_ALL(cases, &seen, NULL);
}

static void calls_in_each_form(void **state)
{
    struct observation *seen = rig_printed(*state, "");
    struct call calls[] = {
        {"cudaMalloc", NULL, 0, NULL, 3},
        {"cudaHostAlloc", NULL, 0, NULL, 1},
        {"cudaMemcpy", "HostToDevice", 0, NULL, 2},
        {"cudaMemcpyAsync", "DeviceToHost", 1, NULL, 1},
        {"cudaMemcpyAsync", "DeviceToHost", 2, NULL, 1},
        {"cudaStreamSynchronize", NULL, 3, NULL, 1},
        {"cudaMemset", NULL, 0, "cudaErrorInvalidValue", 1},
        {"cudaGetLastError", NULL, 0, "cudaErrorInvalidValue", 1},
    };
    seen->calls = calls;
    seen->call_count = COUNT_OF(calls);
    static const char *const cases[][2] = {
        {"calls: [cudaMalloc, cudaMallocHost, cudaGetLastError]", NULL},
        {"calls: cudaFree", "never calls cudaFree"},
        {"calls: {cudaMalloc: 3, cudaMemcpy: 1..2, cudaFree: 0, cudaMallocManaged: false}", NULL},
        {"calls: {cudaMalloc: '>= 4'}", "3 times; the task asks for at least 4"},
        {"calls: {cudaMalloc: {min: 1, max: 2}}", "1 to 2"},
        {"calls: {cudaMallocManaged|cudaMalloc: 3, cudaFree or cudaMemcpy*: 4}", NULL},
        {"calls: {require: [[cudaFree, cudaMalloc]], forbid: cudaDeviceReset}", NULL},
        {"calls: {any_of: [cudaFree, cudaDeviceReset]}", "cudaFree or cudaDeviceReset"},
        {"calls: {forbid: [cudaMalloc]}", "does not allow"},
        {"calls: {forbid: [cudaMemset]}", "does not allow"},
        {"calls: {forbid: [{name: cudaMemcpy, direction: d2h}]}", NULL},
        {"calls: [cudaMemset]", "failed with cudaErrorInvalidValue"},
        {"calls: {cudaMemcpy: {direction: cudaMemcpyHostToDevice, count: 2}}", NULL},
        {"calls: {cudaMemcpy: {host_to_device: 2, DeviceToHost: 1}}", "cudaMemcpyDeviceToHost"},
        {"calls: [{name: cudaMemcpyAsync, streams: 2}, {cudaMalloc: 3}, {direction: to_host, min: 2}]", NULL},
        {"calls: {made: cudaMalloc, not_made: [cudaFree], streams: 2}", NULL},
        {"calls: {streams: 3..}", "2 streams"},
    };
    EXPECT_ALL(cases, seen, NULL);
}

static struct observation *holding(struct arena *arena, const void *data, size_t size)
{
    struct observation *seen = rig_printed(arena, "");
    *ARENA_PUSH(arena, seen->buffers, seen->buffer_count) =
        (struct captured_buffer){.kernel = "k", .argument = 1, .content = arena_bytes(arena, data, size)};
    return seen;
}

#define HOLDING(type, ...) holding(*state, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static void expect_buffer(void **state, const char *keys, const struct observation *seen,
                          const struct observation *solution, const char *expected)
{
    keys = arena_printf(*state, "buffer: {kernel: k, arg: 1, %s}", keys);
    rig_expect(*state, keys, rig_judge(*state, keys, seen, solution), expected);
}

static void buffers(void **state)
{
    struct observation *floats = HOLDING(float, 1, 2, 0, 100);
    expect_buffer(state, "type: float", HOLDING(float, 1, 2, -0.0f, 100, 7), floats, NULL);
    expect_buffer(state, "type: float", HOLDING(float, 1, 2, 0, 100.001f), floats,
                  "- [3] = 100\n+ [3] = 100.000999");
    expect_buffer(state, "type: float, tolerance: {rel: 1e-4}", HOLDING(float, 1, 2, 0, 100.001f), floats,
                  NULL);
    expect_buffer(state, "type: float, tolerance: {abs: 1e30}", HOLDING(float, 1, NAN, 0, 100), floats,
                  "nan");
    expect_buffer(state, "type: float", HOLDING(float, 1, 2), floats, "has 8 bytes; the result needs 16");
    expect_buffer(state, "type: float, count: 2", HOLDING(float, 1, 2), floats, NULL);
    expect_buffer(state, "type: float, count: 9", floats, floats, "?too small");
    expect_buffer(state, "type: float, order: sorted", HOLDING(float, 100, 0, 1, 2), floats, NULL);
    expect_buffer(state, "type: float2, order: sorted", HOLDING(float, 100, 0, 1, 2), floats, "sorted");
    expect_buffer(state, "type: float, width: 2", HOLDING(float, 1, 2, 5, 100), floats, "row 1, column 0");
    expect_buffer(state, "type: float4", HOLDING(float, 1, 2, 5, 100), floats, "[0].z");
    expect_buffer(state, "type: float", HOLDING(uint32_t, 0xcdcdcdcd), HOLDING(float, 1),
                  "+ [0] was never written");
    expect_buffer(state, "type: int, unwritten: -9", HOLDING(int, -9), HOLDING(int, 1), "was never written");
    expect_buffer(state, "type: float, values: [0.1]", HOLDING(float, 0.1f), NULL, NULL);
    expect_buffer(state, "type: int8_t, count: 3, values: -i", HOLDING(int8_t, 0, -1, -2), NULL, NULL);
    expect_buffer(state, "type: half, values: [1, -2.5]", HOLDING(uint16_t, 0x3c00, 0xc100), NULL, NULL);
    expect_buffer(state, "type: half, values: [0.1, 1e-7, 1e9]", HOLDING(uint16_t, 0x2e66, 2, 0x7c00), NULL,
                  NULL);
    expect_buffer(state, "type: bfloat16, values: [0.1]", HOLDING(uint16_t, 0x3dcd), NULL, NULL);
    expect_buffer(state, "type: int2, order: sorted, values: [1, 4, 2, 3]", HOLDING(int, 2, 3, 1, 4), NULL,
                  NULL);
    expect_buffer(state, "type: int64, values: [9007199254740993]", HOLDING(int64_t, 9007199254740992), NULL,
                  "- [0] = 9007199254740993");
    expect_buffer(state, "type: uint64, values: [18446744073709551615, -2]",
                  HOLDING(uint64_t, UINT64_MAX, UINT64_MAX - 1), NULL, NULL);
    expect_buffer(state, "type: uint8, count: 2, values: 255 + i", HOLDING(uint8_t, 255, 0), NULL, NULL);
    expect_buffer(state, "type: int, values: [2.5], tolerance: 0.5", HOLDING(int, 3), NULL, NULL);
    expect_buffer(state, "type: int, unwritten: -9", HOLDING(int, -8, -4), HOLDING(int, 1, 5),
                  "filled it with -9");
    expect_buffer(state, "type: uint64", HOLDING(uint64_t, UINT64_MAX - 1), HOLDING(uint64_t, UINT64_MAX),
                  "18446744073709551614");
    expect_buffer(state, "type: int", rig_printed(*state, ""), floats, "no result");
    expect_buffer(state, "type: int", floats, rig_printed(*state, ""), "?solution gives nothing");
}

static void a_large_buffer_in_any_order(void **state)
{
    size_t count = CHECK_LARGE_BYTES / sizeof(double) + 1;
    struct observation *seen = HOLDING(char, 0), *solution = HOLDING(char, 0);
    double *got = ARENA_ARRAY(*state, double, count), *wanted = ARENA_ARRAY(*state, double, count);
    seen->buffers->content = (struct bytes){(char *)got, count * sizeof *got};
    solution->buffers->content = (struct bytes){(char *)wanted, count * sizeof *got};
    got[0] = wanted[count - 1] = 7;
    got[1] = -0.0;
    expect_buffer(state, "type: double, order: sorted", seen, solution, NULL);
    expect_buffer(state, "type: double", seen, solution, "2 of 8388609 values");
    got[1] = 7;
    expect_buffer(state, "type: double, order: sorted", seen, solution, "in any order");
}

static void findings_and_metrics(void **state)
{
    struct observation *seen = rig_printed(*state, ""), *solution = rig_printed(*state, "");
    struct finding findings[] = {{.kind = FINDING_LEAK, .message = "a leak"},
                                 {.kind = FINDING_GLOBAL_RACE, .advice = true, .message = "perhaps"}};
    struct worst_line worst = {METRIC_SECTORS_PER_LOAD, {"answer.cu", 7, ""}, 32};
    struct kernel_metrics metrics = {
        .kernel = "k",
        .values = {[METRIC_SECTORS_PER_LOAD] = 32, [METRIC_BRANCHES] = 4, [METRIC_DIVERGENT_BRANCHES] = 1},
        .worst_lines = &worst,
        .worst_line_count = 1};
    struct kernel_metrics reference = {.kernel = "k", .values[METRIC_BRANCHES] = 2};
    seen->findings = findings;
    seen->finding_count = COUNT_OF(findings);
    seen->metrics = &metrics;
    solution->metrics = &reference;
    seen->metric_count = solution->metric_count = 1;
    static const char *const cases[][2] = {
        {"clean: true", NULL},
        {"clean: [global-race]", NULL},
        {"clean: [all, leak]", "a leak"},
        {"metrics: {kernel: k, assert: divergent_branches / branches == 0.25}", NULL},
        {"metrics: {assert: [branches > 0, sectors_per_load <= 4]}",
         "the number of sectors per global load is 32; the task asks for at most 4"},
        {"metrics: {assert: sectors_per_store <= 4}", "never writes global memory"},
        {"metrics: {assert: branches <= 2 * solution.branches}", NULL},
        {"metrics: {kernel: other, assert: branches > 0}", "no kernel named other"},
    };
    EXPECT_ALL(cases, seen, solution);
    assert_int_equal(rig_judge(*state, cases[4][0], seen, NULL).why.place.line, 7);
}

static void sources(void **state)
{
    const char *source =
        "// atomicAdd in a comment\n"
        "const char *text = \"__syncthreads()\";\n"
        "#if 0\n__constant__ int unused;\n#endif\n"
        "__device__ int helper(int x) { return __popc(x); }\n"
        "template <class T> __global__ void __launch_bounds__(64) k(T *p) { __shared__ T s[4]; helper(1); }\n"
        "int main() { for (;;) {} }\n";
    static const char *const cases[][2] = {
        {"source: {require: [__shared__, '\\bfor\\b'], forbid: [atomicAdd, __syncthreads, __constant__]}",
         NULL},
        {"source: {require: atomicAdd}", "should use \"atomicAdd\""},
        {"source: {require: '\\batomic(Min|Max)\\s*\\('}", "\"atomicMin(\" or \"atomicMax(\""},
        {"source: {require: '(?<!x)atomic'}", "what this check is named for"},
        {"source: {forbid: '\\bfor\\b'}", "uses \"for\", which this task does not allow"},
        {"source: {function: k, require: __popc, forbid: '\\bfor\\b'}", NULL},
        {"source: {function: helper, require: {pattern: __shared__, message: Use a tile.}}", "Use a tile."},
        {"source: {function: absent, forbid: goto}", "no function named absent"},
    };
    struct observation crashed = {.outcome = OUTCOME_CRASH};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        rig_expect(*state, cases[i][0], rig_judge_source(*state, cases[i][0], &crashed, NULL, source),
                   cases[i][1]);
    assert_int_equal(rig_judge_source(*state, "source: {forbid: for}", &crashed, NULL, source).why.place.line,
                     8);
}

static void statuses(void **state)
{
    struct observation *seen = rig_printed(*state, "a\n");
    seen->exit_code = 3;
    static const char *const cases[][2] = {
        {"exit: 3", NULL},
        {"exit: [1, 3]", NULL},
        {"exit: nonzero", NULL},
        {"exit: {status: 1..4}", NULL},
        {"exit: 0", "status 3; it should exit with 0"},
        {"output: {lines: a}", "status 3"},
        {"output: {lines: a}\nrun: {exit: any}", NULL},
    };
    EXPECT_ALL(cases, seen, NULL);
}

static void nothing_passes_for_lack_of_evidence(void **state)
{
    static const char *const checks[] = {
        "clean: true",
        "output: {forbid: error}",
        "output: {lines: []}",
        "calls: {cudaMallocManaged: 0}",
        "launch: {count: 0}",
        "metrics: {assert: bank_conflicts == 0}",
        "exit: 0\nrun: {harness: vector_add.cu}",
        "exit: 0\nrun: {kernel: k, block: 32}",
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        rig_expect(*state, checks[i], rig_judge(*state, checks[i], &(struct observation){0}, NULL),
                   "never launched");
        for (enum outcome outcome = OUTCOME_CRASH; outcome <= OUTCOME_UNSUPPORTED; outcome++) {
            struct observation *seen = rig_printed(*state, "");
            seen->outcome = outcome;
            seen->reason = "It ended.";
            rig_expect(*state, checks[i], rig_judge(*state, checks[i], seen, NULL),
                       outcome == OUTCOME_UNSUPPORTED ? "?It ended." : "It ended.");
        }
    }
    // The harness launches add, so another kernel is no stand-in for it.
    struct observation *solution = rig_printed(*state, "a\n");
    solution->launches->kernel = "add";
    rig_expect(*state, "harness",
               rig_judge(*state, "output: {same_as: solution}\nrun: {harness: vector_add.cu}",
                         rig_printed(*state, "a\n"), solution),
               "no kernel named add");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(launches),
        ARENA_TEST(calls_in_each_form),
        ARENA_TEST(buffers),
        ARENA_TEST(a_large_buffer_in_any_order),
        ARENA_TEST(findings_and_metrics),
        ARENA_TEST(sources),
        ARENA_TEST(statuses),
        ARENA_TEST(nothing_passes_for_lack_of_evidence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
