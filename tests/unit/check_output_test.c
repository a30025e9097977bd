#include "rubric_rig.h"

#include "check/judgement.h"
#include "check/lines.h"

#include <stdlib.h>

static void text_against_each_key(void **state)
{
    // Keys, what was printed, and the feedback.
    static const char *const cases[][3] = {
        {"lines: [a, b]", "b\na", NULL},
        {"lines: [a, b]", "a\nb\nb\n", "printed too often"},
        {"lines: [a, a]", "a\n", "1 missing line"},
        {"lines: [a, b]", "a\nc\n", "- b\n+ c\n"},
        {"lines: [t 1 is 5, t 2 is 6]", "t 2 is 0\nt 1 is 9\n",
         "- t 1 is 5\n+ t 1 is 9\n- t 2 is 6\n+ t 2 is 0\n"},
        {"lines: [x=0 0.00 0.0e+00 (0)]", "x=-0 -0.00 -0.0e+00 (-0)\n", NULL},
        {"lines: [-0.0]", "0.0\n", NULL},
        {"lines: [0.01]", "-0.01\n", "+ -0.01"},
        {"lines: [50]", "5-0\n", "+ 5-0"},
        {"lines: [n 3]", "n %zu\n", "has no %zu"},
        {"match: '^took \\d+\\.\\d+ (ms|s)$'", "took ages\n",
         "with \"took <number> ms\" or \"took <number> s\""},
        {"lines: [a, b]", "", "is empty"},
        {"lines: [a, b], order: exact", "b\na\n", "wrong order"},
        {"lines: [a, b], order: exact, extra: ignore", "x\na\ny\nb\n", NULL},
        {"lines: [a, b], order: exact, extra: ignore", "b\nx\na\n", "wrong order"},
        {"lines: [a], extra: ignore", "a\nx\na\n", "printed too often"},
        {"lines: [a b]", "\n  a \t b\r\n\n", NULL},
        {"lines: [a b], whitespace: exact", "a  b\n", "capitals, spaces or punctuation"},
        {"lines: [a b], whitespace: exact", "a b\n\n", "1 extra line"},
        {"lines: [thread 0, thread 1]", "thread 0thread 1", "End each one with \\n"},
        {"line: hello, count: 3", "hello\nhello\nhello\n", NULL},
        {"line: hello, count: 3", "hello\nhello\n", "1 missing line"},
        {"each: {i: 1..3, k: i..3 step 2}, line: '{i}{k}'", "11\n13\n22\n33\n", NULL},
        {"each: {i: 0..9}, where: [i % 3 == 0, i > 0], line: '{i}'", "9\n3\n6\n", NULL},
        {"lines: head, each: {w: [x, 0.50]}, line: ['{w}', '{w}!'], order: exact",
         "head\nx\nx!\n0.50\n0.50!\n", NULL},
        {"file: data/in.txt", "3 4", NULL},
        {"match: '^t\\d$', count: 2", "t1\nother\nt2\n", NULL},
        {"match: '^t\\d$', count: 2", "t1\n", "exactly 2"},
        {"match: '^t\\d$', extra: fail", "t1\nother\n", "+ other"},
        {"match: 'a\\nb', count: 1", "x\na\nb\n", NULL},
        {"match: '^took', lines: [a]", "a\ntook 5\n", NULL},
        {"match: ok", "\xff\xfe ok\n", NULL},
        {"count: 2..3", "a\n", "2 to 3"},
        {"forbid: err", "fine\n", NULL},
        {"forbid: {pattern: err, message: No errors please.}", "an error\n", "No errors please."},
        {"lines: [sum 5], ignore: ['^Time.*', '\\(.* ms\\)']", "Time 3\nsum 5 (1.5 ms)\n", NULL},
        {"lines: [sum 5], ignore: '\\(.* ms\\)'", "sum 6 (1.5 ms)\n", "+ sum 6 (1.5 ms)"},
        {"lines: [a], ignore: 'error.*', forbid: error", "a\nerror 1\n", "must have no line"},
        {"lines: [abc], ignore: 'x*'", "xaxxbc\n", NULL},
        {"lines: [x 1.0], tolerance: {abs: 0.1}", "x 1.1\n", NULL},
        {"lines: [x 1.0], tolerance: {abs: 0.1}", "x 1.11\n", "- x 1.0"},
        {"lines: [x 1000], tolerance: {rel: 1e-3}", "x 1.0009e+03\n", NULL},
        {"lines: [x 1.0], tolerance: {abs: 1e300}", "x nan\n", "+ x nan"},
        {"lines: [x 1.0], tolerance: {rel: 1e300}", "x -inf\n", "+ x -inf"},
        {"lines: [x nan], tolerance: {abs: 1}", "x -nan\n", NULL},
        {"lines: [float4 0.0], tolerance: {abs: 1}", "float3 0.0\n", "missing"},
        {"lines: ['[10.000]'], tolerance: {abs: 0.01}", "[ 9.999]\n", NULL},
        {"lines: [1.00 5, 1.01 9], tolerance: {abs: 0.05}", "0.99 9\n1.02 5\n", NULL},
        {"lines: [9.99, 10.5], tolerance: {abs: 0.1}", "10.45\n10.01\n", NULL},
        {"lines: [1.0, 2.0], tolerance: {abs: 0.1}", "1.0\n1.05\n", "- 2.0"},
        {"lines: [1.0], tolerance: {abs: 0.1}, extra: ignore", "1.01\n7\n1.01\n", "printed too often"},
        {"match: '^(a+)+$'", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!\n", "?match limit"},
        {"forbid: '^(a+)+$'", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!\n", "?match limit"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *keys = arena_printf(*state, "output: {%s}", cases[i][0]);
        rig_expect(*state, keys, rig_judge(*state, keys, rig_printed(*state, cases[i][1]), NULL),
                   cases[i][2]);
    }
}

static void causes_come_before_diffs(void **state)
{
    const char *keys = "output: {from: device, lines: a}";
    struct observation *seen = rig_printed(*state, "");
    seen->host_text = bytes_of("a\n");
    rig_expect(*state, "host", rig_judge(*state, keys, seen, NULL), "printed by the host");
    seen = rig_printed(*state, "");
    seen->launches->flushed = false;
    rig_expect(*state, "lost", rig_judge(*state, keys, seen, NULL), "cudaDeviceSynchronize");
    seen->launches->error = "cudaErrorInvalidValue";
    seen->launches->refusal = "the limit is 1024";
    rig_expect(*state, "refused", rig_judge(*state, keys, seen, NULL), "the limit is 1024");
    seen = rig_printed(*state, "b\n");
    struct finding findings[] = {
        {.kind = FINDING_LEAK, .message = "a leak"},
        {.kind = FINDING_SHARED_RACE, .message = "a race", .place = {"answer.cu", 9, ""}}};
    seen->findings = findings;
    seen->finding_count = 2;
    struct judgement judgement = rig_judge(*state, keys, seen, NULL);
    assert_string_equal(judgement.why.message, "a race");
    assert_int_equal(judgement.why.place.line, 9);
    assert_int_equal(judgement.why.difference_count, 2);
    seen->device_text = bytes_of("a\n");
    rig_expect(*state, "a finding alone costs nothing", rig_judge(*state, keys, seen, NULL), NULL);
}

static void a_note_without_a_newline_spoils_no_line_of_a_harness(void **state)
{
    // What the student's source prints, the expected line, and the output.
    static const struct {
        const char *source, *expected, *printed;
        bool passes;
    } cases[] = {
        {"printf(\"adding... \");", "c 7", "adding... c 7\n", true},
        {"printf(\"adding... \");", "3 4", "adding... adding... 3 4\n", true},
        {"printf(\"n = %d, \", n);", "3 4", "n = 12, 3 4\n", true},
        {"printf(\"%d \", i);", "c 7", "0 1 2 c 7\n", true},
        {"std::cout << \"n=\" << n;", "c 7", "n=12c 7\n", true},
        {"putchar('.');", "c 7", "...c 7\n", true},
        {"printf(\"adding... \");", "3 4", "adding... 1 3 4\n", false},
        {"char sign = '-';", "3 4", "-3 4\n", false},
        {"printf(\"%s\", word);", "right", "not right\n", false},
        {"printf(\"%d \", i);", "4", "1 3 4\n", false},
        {"printf(\"adding... \");", "right", "adding... not right\n", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *keys = arena_printf(
            *state, "output: {lines: %s, extra: ignore}\nrun: {harness: vector_add.cu}", cases[i].expected);
        rig_expect(
            *state, cases[i].printed,
            rig_judge_source(*state, keys, rig_printed(*state, cases[i].printed), NULL, cases[i].source),
            cases[i].passes ? NULL : "missing");
    }
}

static void a_large_file_is_compared_by_words(void **state)
{
    static const char *const cases[][3] = {
        {"", "a  1.0,2\r\nb -0\n", NULL},          {"", "b 0\na 1.0,2", NULL},
        {", order: exact", "b 0\na 1.0,2", "- a"}, {"", "a 1.0,2 b 0\n", "line 1"},
        {"", "a 1.0,2\n", "the end of the file"},  {"", "a 1.0,2\nb 0\nc\n", "+ c"},
        {"", "a 1.01,2\nb 0\n", "+ 1.01,"},        {", tolerance: 0.1", "a 1.01,2\nb 0\n", NULL},
    };
    char *text = arena_alloc(*state, CHECK_LARGE_BYTES + 1);
    memset(text, ' ', CHECK_LARGE_BYTES + 1);
    struct written_file file = {.path = "out", .content = {text, CHECK_LARGE_BYTES + 1}},
                        reference = {.path = "out", .content = bytes_of("a 1.0,2\nb 0\n")};
    struct observation *seen = rig_printed(*state, ""), *solution = rig_printed(*state, "");
    seen->files = &file;
    solution->files = &reference;
    seen->file_count = solution->file_count = 1;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        memset(text, ' ', 100);
        memcpy(text, cases[i][1], strlen(cases[i][1]));
        const char *keys = arena_printf(*state, "output: {path: out, same_as: solution%s}", cases[i][0]);
        rig_expect(*state, cases[i][1], rig_judge(*state, keys, seen, solution), cases[i][2]);
    }
}

static void silence_on_both_sides_is_no_evidence(void **state)
{
    struct observation *silent = rig_printed(*state, "");
    rig_expect(*state, "same", rig_judge(*state, "output: {same_as: solution}", silent, silent),
               "?prints nothing");
    rig_expect(*state, "asked", rig_judge(*state, "output: {lines: []}", silent, NULL), NULL);
}

static void a_long_line_shows_where_it_differs(void **state)
{
    char same[1000];
    memset(same, 'x', sizeof same);
    struct observation *seen = rig_printed(*state, arena_printf(*state, "%.1000s got\n", same));
    struct observation *solution = rig_printed(*state, arena_printf(*state, "%.1000s wanted\n", same));
    rig_expect(*state, "long", rig_judge(*state, "output: {same_as: solution}", seen, solution),
               "x wanted\n+ ...x");
}

static void written_files(void **state)
{
    struct written_file file = {.path = "out", .content = {"P\0\1\2", 4}},
                        reference = {.path = "out", .content = {"P\0\2\1", 4}};
    struct observation *seen = rig_printed(*state, ""), *solution = rig_printed(*state, "");
    seen->files = &file;
    solution->files = &reference;
    seen->file_count = solution->file_count = 1;
    const char *keys = "output: {path: out, same_as: solution}";
    rig_expect(*state, "binary", rig_judge(*state, keys, seen, solution), "byte 2");
    rig_expect(*state, "near",
               rig_judge(*state, "output: {path: out, same_as: solution, tolerance: 1}", seen, solution),
               NULL);
    file.content = (struct bytes){"P#mine\n\0\2\1", 10};
    rig_expect(*state, "comment",
               rig_judge(*state, "output: {path: out, same_as: solution, ignore: '#.*\\n'}", seen, solution),
               NULL);
    file.problem = "the program did not write it";
    rig_expect(*state, "absent", rig_judge(*state, keys, seen, solution), "did not write it");
    reference.problem = file.problem;
    rig_expect(*state, "no reference", rig_judge(*state, keys, seen, solution), "?The solution gives no out");
}

// Each thread prints two bytes of the text.
static struct observation *printed_by(struct arena *arena, const char *text, const uint32_t *threads)
{
    struct observation *seen = rig_printed(arena, text);
    for (uint32_t i = 0; 2 * i < strlen(text); i++)
        *ARENA_PUSH(arena, seen->prints, seen->print_count) =
            (struct print){2 * i, 2, 0, threads[i] % 64, threads[i] / 64, 0};
    return seen;
}

static void who_printed(void **state)
{
    const char *own = "output: {each: {w: 0..1}, line: '{w}', printed_by: global_thread == 32 * w}";
    rig_expect(*state, "own", rig_judge(*state, own, printed_by(*state, "1\n0\n", (uint32_t[]){32, 0}), NULL),
               NULL);
    struct judgement loop = rig_judge(*state, own, printed_by(*state, "0\n1\n", (uint32_t[]){0, 0}), NULL);
    rig_expect(*state, "loop", loop, "should come from thread 32 of block 0");
    assert_int_equal(loop.why.row_count, 4);
    assert_true(loop.why.rows[1].expected == 1 && loop.why.rows[1].printed == 0 &&
                loop.why.rows[2].expected == 0);

    const char *alike = "output: {each: {b: 0..1}, line: x, printed_by: block == b}";
    rig_expect(*state, "alike",
               rig_judge(*state, alike, printed_by(*state, "x\nx\n", (uint32_t[]){64, 0}), NULL), NULL);
    rig_expect(*state, "twice",
               rig_judge(*state, alike, printed_by(*state, "x\nx\n", (uint32_t[]){0, 0}), NULL),
               "wrong thread");
    const char *pieces = "output: {lines: abc, printed_by: lane == 0}";
    rig_expect(*state, "pieces",
               rig_judge(*state, pieces, printed_by(*state, "abc\n", (uint32_t[]){0, 1}), NULL), "lane is 1");
    struct observation *host = rig_printed(*state, "");
    host->all_text = host->host_text = bytes_of("abc\n");
    rig_expect(*state, "host",
               rig_judge(*state, "output: {from: all, lines: abc, printed_by: lane == 0}", host, NULL),
               "by the host");
}

enum {
    SMALL = 7
};

static size_t most_pairs(int wanted[SMALL][2], int got[SMALL][2], size_t next, unsigned taken)
{
    size_t best = next == SMALL ? 0 : most_pairs(wanted, got, next + 1, taken);
    for (size_t i = 0; next < SMALL && i < SMALL; i++) {
        if (taken >> i & 1 || abs(wanted[next][0] - got[i][0]) > 1 || abs(wanted[next][1] - got[i][1]) > 1)
            continue;
        size_t pairs = 1 + most_pairs(wanted, got, next + 1, taken | 1U << i);
        best = pairs > best ? pairs : best;
    }
    return best;
}

static void tolerance_pairs_as_many_as_brute_force(void **state)
{
    struct output_spec spec = {.tolerance = {true, 1, 0}};
    unsigned random = 1;
    for (int round = 0; round < 1500; round++) {
        int points[2][SMALL][2];
        struct lines sides[2];
        for (int side = 0; side < 2; side++) {
            struct buffer text = {0};
            for (size_t i = 0; i < SMALL; i++) {
                points[side][i][0] = rand_r(&random) % 5;
                points[side][i][1] = rand_r(&random) % 4;
                buffer_printf(&text, "at %d, %d\n", points[side][i][0], points[side][i][1]);
            }
            sides[side] = lines_split(*state, buffer_take(&text, *state), &spec, NULL);
        }
        assert_int_equal(SMALL - lines_pair(*state, &sides[0], &sides[1], &spec).missing,
                         most_pairs(points[0], points[1], 0, 0));
    }
}

// Anything quadratic would not end.
static void a_million_lines(void **state)
{
    struct buffer text = {0};
    for (int i = 0; i < 1000000; i++) {
        int cell = (int)(i * 7919LL % 1000000);
        buffer_printf(&text, "c %d %d = 2.0\n", cell / 1000, cell % 1000);
    }
    struct observation *seen = rig_printed(*state, buffer_take(&text, *state).data);
    static const char *const cases[][2] = {
        {"= 2.0'", NULL},
        {"= 2.001', tolerance: 0.01", NULL},
        {"= 3', tolerance: 0.01", "1000000 missing lines"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct arena *arena = arena_new();
        const char *keys =
            arena_printf(arena, "output: {each: {y: 0..999, x: 0..999}, line: 'c {y} {x} %s}", cases[i][0]);
        rig_expect(arena, keys, rig_judge(arena, keys, seen, NULL), cases[i][1]);
        arena_free(arena);
    }
}

static void a_pattern_cannot_stall_on_one_long_line(void **state)
{
    char *digits = memset(arena_alloc(*state, MIB + 4), '1', MIB);
    memcpy(digits + MIB, "x s", 4);
    rig_expect(
        *state, "quadratic",
        rig_judge(*state, "output: {lines: a, ignore: '[0-9.]+ s'}", rig_printed(*state, digits), NULL),
        "?match limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(text_against_each_key),
        ARENA_TEST(causes_come_before_diffs),
        ARENA_TEST(a_long_line_shows_where_it_differs),
        ARENA_TEST(silence_on_both_sides_is_no_evidence),
        ARENA_TEST(written_files),
        ARENA_TEST(a_large_file_is_compared_by_words),
        ARENA_TEST(a_note_without_a_newline_spoils_no_line_of_a_harness),
        ARENA_TEST(who_printed),
        ARENA_TEST(tolerance_pairs_as_many_as_brute_force),
        ARENA_TEST(a_million_lines),
        ARENA_TEST(a_pattern_cannot_stall_on_one_long_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
