#include "unit.h"

#include "base/buffer.h"
#include "base/file.h"
#include "course/bundle.h"
#include "course/cases.h"
#include "course/course.h"
#include "course/cut.h"
#include "course/mutant.h"
#include "course/variation.h"
#include "cxx/declared_arrays.h"

#include <stdlib.h>

static struct submission one_file(struct arena *arena, const char *text)
{
    struct source_file *file = ARENA_NEW(arena, struct source_file);
    *file = (struct source_file){"a.cu", bytes_of(text)};
    return (struct submission){.files = file, .file_count = 1};
}

static struct mutants mutants_of(struct arena *arena, const char *text, bool in_main)
{
    struct submission solution = one_file(arena, text);
    struct mutants mutants = mutants_of_solution(arena, &solution, (struct strings){0});
    mutants_add_mistakes(arena, in_main, &mutants);
    mutants_read_marks(arena, &mutants);
    return mutants;
}

static const char *labels_of(struct arena *arena, const char *text, bool in_main)
{
    struct mutants mutants = mutants_of(arena, text, in_main);
    struct strings labels = {0};
    for (size_t i = 0; i < mutants.count; i++)
        strings_add(arena, &labels, mutants.items[i].label);
    return strings_join(arena, labels, "; ");
}

static const char *planted(struct arena *arena, const char *text, const char *label)
{
    struct mutants mutants = mutants_of(arena, text, true);
    for (size_t i = 0; i < mutants.count; i++)
        if (strcmp(mutants.items[i].label, label) == 0)
            return mutant_plant(arena, &mutants, &mutants.items[i]).files[0].content.data;
    return NULL;
}

static void plants_each_usual_mistake(void **state)
{
    const char *kernel =
        "__global__ void __launch_bounds__(64) k(int *a, int n) {\n"
        "  if (threadIdx.y >= n % 2) { return; }\n"
        "  __syncthreads(); group.sync(); atomicAdd(a, 1);\n"
        "}\n"
        "int main() { k<<<(n + b - 1) / b, dim3(1, 2), 0>>>(a, 1); CHECK(cudaDeviceSynchronize()); }";
    assert_string_equal(
        labels_of(*state, kernel, true),
        "no guard; threadIdx.x for threadIdx.y; > for >=; / for %; no __syncthreads; no group.sync; "
        "plain atomicAdd; one block fewer; one block more; one thread fewer; one thread more; "
        "rounded down; % for /; no cudaDeviceSynchronize");
    assert_contains(planted(*state, kernel, "no guard"), "if (false) { return; }");
    assert_contains(planted(*state, kernel, "rounded down"), "<<<(n ) / b,");
    assert_contains(planted(*state, kernel, "one thread more"),
                    "size.x += 1; return size; }(dim3(1, 2)), 0>>>");
    assert_null(strstr(labels_of(*state, kernel, false), "one block"));
}

static void leaves_alone_what_is_no_operator(void **state)
{
    assert_string_equal(labels_of(*state,
                                  "#include <sys/time.h>\n#if A / B\n#endif\n// a / b\n"
                                  "template <class T> __device__ T f(T *p) { printf(\"%d < 1\", 1);\n"
                                  "  return g<T, 4>(*static_cast<const T *>(p)); }\n"
                                  "__device__ int table[2] = {1, 2};\n"
                                  "void host(int n) { for (int i = 0; i < n; i++) if (n) abort(); }",
                                  true),
                        "");
}

static void a_mark_needs_the_line_the_label_and_a_reason(void **state)
{
    struct mutants mutants = mutants_of(*state,
                                        "// harmless (% for /): above\r\n// and more\r\nint a = b / c;\r\n"
                                        "int d = b / c; /* harmless (% for /): beside */\r\n"
                                        "int e = b / c;\r\n"
                                        "int f = b / c; // harmless (% for /):\r\n"
                                        "int g = b / c; // harmless (/ for %): another mutant\r\n",
                                        true);
    assert_int_equal(mutants.count, 5);
    assert_string_equal(mutants.items[0].harmless, "above");
    assert_string_equal(mutants.items[1].harmless, "beside");
    for (size_t i = 2; i < mutants.count; i++)
        assert_null(mutants.items[i].harmless);
}

static const char *cut(struct arena *arena, const char *text)
{
    struct bytes starter;
    struct error error;
    return cut_marked(arena, one_file(arena, text).files, &starter, &error)
               ? starter.data
               : arena_strdup(arena, error.message);
}

static void cuts_marked_regions(void **state)
{
    assert_string_equal(cut(*state,
                            "{\n  // BEGIN SOLUTION: round up.\n  return 7;\n  // STARTER: return 0;\n"
                            "  // END SOLUTION\n  // harmless (no guard): why\n  x; // harmless (a): b\n}\n"),
                        "{\n  // TODO: round up.\n  return 0;\n  x;\n}\n");
    assert_string_equal(cut(*state, "f(/* solution-begin */ 7 /* solution_end */);"),
                        "f(/* TODO: your code goes here. */);");
    const char *unmarked = "puts(\"// BEGIN SOLUTION\"); // begin solutions early\n";
    assert_string_equal(cut(*state, unmarked), unmarked);
    assert_contains(cut(*state, "\n// END SOLUTION\n"), "a.cu:2: END");
    assert_contains(cut(*state, "// BEGIN SOLUTION\n// BEGIN SOLUTION\n// END SOLUTION\n"), "a.cu:1: BEGIN");
}

static const char *pointers_of(struct arena *arena, const char *text, const char *kernel)
{
    struct submission solution = one_file(arena, text);
    struct kernel_arrays arrays = kernel_arrays_find(arena, &solution, kernel);
    struct buffer list = {0};
    for (const struct declared_array *array = arrays.pointers; array < arrays.pointers + arrays.pointer_count;
         array++)
        buffer_printf(&list, "%u %s*%u %s %s%s;", array->position, array->type ? array->type : "?",
                      array->element.lanes, array->name, array->may_read ? "r" : "",
                      array->may_write ? "w" : "");
    return buffer_take(&list, arena).data;
}

static void finds_what_a_kernel_reads_and_writes(void **state)
{
    assert_string_equal(
        pointers_of(*state,
                    "#define REAL double\nusing Real = REAL;\n__global__ void k(float *a, int n);\n"
                    "__global__ void k(float *a, const int *b, int n, Real *__restrict__ c,\n"
                    "  unsigned char d[], float4 *e, struct P *f, unsigned long long *g)\n"
                    "{ c[0] = a[q.a]; d[a[0] == *b]++; e[0].x += 1; f[0] = {}; atomicAdd(g, 1); }",
                    "lab::k"),
        "0 float*1 a r;1 int*1 b r;3 double*1 c w;4 uint8*1 d rw;5 float*4 e rw;6 ?*0 f w;7 uint64*1 g rw;");
    assert_string_equal(pointers_of(*state,
                                    "template <int N, typename T> __global__ void k(T *p) { *p = N; }",
                                    "k<4, unsigned int>"),
                        "0 unsigned*1 p w;");
}

static void finds_a_variables_type_and_columns(void **state)
{
    struct submission source =
        one_file(*state, "#define TILE 32\nconst int pad = 1;\n__constant__ double weights[5];\n"
                         "__global__ void other() { __shared__ char b[2]; }\n"
                         "template <int N> __global__ void k() {\n"
                         "  __shared__ unsigned int a[TILE][TILE + pad], b[2][N], count, c[2][3 * N]; }");
    static const struct {
        const char *name, *type;
        uint64_t columns;
        bool is_scalar;
    } rows[] = {{"a", "unsigned", 33, false},
                {"b", "unsigned", 8, false},
                {"count", "unsigned", 0, true},
                {"c", "unsigned", 0, false},
                {"weights", "double", 0, false}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct declared_array array = declared_array_find(*state, &source, "k<8>", rows[i].name);
        assert_string_equal(array.type, rows[i].type);
        assert_int_equal(array.columns, rows[i].columns);
        assert_int_equal(array.is_scalar, rows[i].is_scalar);
    }
    assert_null(declared_array_find(*state, &source, "k<8>", "missing").type);
}

static void rounds_only_the_arithmetic_that_rounds_to_nearest(void **state)
{
    struct bytes ptx = bytes_of("\tadd.f32 \ta, b, c;\n\tfma.rn.ftz.f64 \ta;\n\tfma.rm.f32 \ta;\n\tadd.s32 "
                                "\ta;\n\tmax.f32 \ta;\n\tcvt.rn.f32.s32 \ta;\n");
    struct program program = {.ptx = &ptx, .ptx_count = 1};
    assert_string_equal(rounding_apply(*state, &program, ROUNDING_UP).ptx[0].data,
                        "\tadd.rp.f32 \ta, b, c;\n\tfma.rp.ftz.f64 \ta;\n\tfma.rm.f32 \ta;\n\tadd.s32 "
                        "\ta;\n\tmax.f32 \ta;\n\tcvt.rn.f32.s32 \ta;\n");
}

static void splits_a_case_as_a_shell_would_and_expands_nothing(void **state)
{
    struct strings words = {0};
    assert_true(cases_split_words(*state, "  -n 4 'a b' \"it's\" c\\ d '' $HOME *", &words));
    assert_string_equal(strings_join(*state, words, "|"), "-n|4|a b|it's|c d||$HOME|*");
    assert_false(cases_split_words(*state, "'open", &words));
}

static void finds_the_one_exercise_that_a_file_name_holds(void **state)
{
    const char *known[] = {"warp_ids", "warp_ids_2blocks", "stencil"};
    struct strings names = {known, COUNT_OF(known)};
    assert_string_equal(course_name_within(*state, names, "my-WarpIds.v2.cu"), "warp_ids");
    assert_string_equal(course_name_within(*state, names, "warp_ids_2blocks_final.cu"), "warp_ids_2blocks");
    assert_null(course_name_within(*state, names, "stencil_and_warp_ids.cu"));
    assert_null(course_name_within(*state, names, "main.cu"));
}

static struct variation vary(struct arena *arena, const char *first, const char *second, bool reads_clock)
{
    return variation_between(arena, &(struct output_samples){bytes_of(first), bytes_of(second),
                                                             .reads_clock = reads_clock,
                                                             .arithmetic = {24, .terms = 1, .depth = 1}});
}

static void masks_only_what_varies(void **state)
{
    const char *timed = "Kernel time: 0.250 ms, sum = 12.50\n";
    struct variation variation = vary(*state, timed, timed, true);
    assert_string_equal(strings_join(*state, variation.ignore, " "), "Kernel time:\\s*[-+.\\de]+");
    assert_true(variation.has_content && variation.tolerance.given && !variation.masks_results);
    assert_int_equal(vary(*state, timed, timed, false).ignore.count, 0);

    variation = vary(*state, "GPU (0): NVIDIA L40S\nx 1\n", "GPU (0): NVIDIA H100 80GB\nx 2\n", false);
    assert_string_equal(strings_join(*state, variation.ignore, " "),
                        "^\\s*GPU \\(\\d+\\):\\s*.* x\\s*[-+.\\de]+");
    assert_true(variation.masks_results && !variation.has_content);

    variation = vary(*state, "  [  7 12 3 ... 0 ]\nin: 1, -2.5, 3, 4\nok\n",
                     "  [ 31 12 4 ... 0 ]\nin: 5, 6.5, 3, 8\nok\n", false);
    assert_string_equal(strings_join(*state, variation.ignore, " "),
                        "^\\s*\\[\\s*-?\\d+(?:e?\\W+\\d+){3,} in:\\s*-?\\d+(?:e?\\W+\\d+){3,}");
    assert_true(variation.masks_results && variation.has_content);

    assert_int_equal(vary(*state, "a 1\nb 2\n", "b 2\na 1\n", false).ignore.count, 0);
    const char *pointers = "at 0x7f12a4000000, hash 0x1234abcd\n";
    assert_string_equal(strings_join(*state, vary(*state, pointers, pointers, false).ignore, " "),
                        "at\\s*0x[\\da-f]+");
    assert_false(vary(*state, "a\n", "a\nb\n", false).comparable);
    assert_false(vary(*state, "heads\n", "tails\n", false).comparable);
}

static void a_failed_bundle_leaves_nothing_behind(void **state)
{
    const char *folder = folder_temporary(*state, "test", NULL);
    struct bundle bundle = {0};
    struct source_file file = {"b/new.txt", bytes_of("new")}, clash = {"old.txt", bytes_of("new")};
    assert_true(file_create(path_join(*state, folder, "old.txt"), bytes_of("old"), 0600, NULL));
    assert_true(bundle_add(*state, &bundle, "a", file, NULL) &&
                bundle_add(*state, &bundle, ".", clash, NULL));
    assert_false(bundle_add(*state, &bundle, "..", file, NULL));
    assert_false(bundle_add(*state, &bundle, ".", (struct source_file){"old.txt", bytes_of("other")}, NULL));
    assert_false(bundle_write(*state, &bundle, folder, NULL));
    struct strings names;
    assert_true(folder_list(*state, folder, &names, NULL));
    assert_string_equal(strings_join(*state, names, " "), "old.txt");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(plants_each_usual_mistake),
        ARENA_TEST(leaves_alone_what_is_no_operator),
        ARENA_TEST(a_mark_needs_the_line_the_label_and_a_reason),
        ARENA_TEST(cuts_marked_regions),
        ARENA_TEST(finds_what_a_kernel_reads_and_writes),
        ARENA_TEST(finds_a_variables_type_and_columns),
        ARENA_TEST(rounds_only_the_arithmetic_that_rounds_to_nearest),
        ARENA_TEST(splits_a_case_as_a_shell_would_and_expands_nothing),
        ARENA_TEST(finds_the_one_exercise_that_a_file_name_holds),
        ARENA_TEST(masks_only_what_varies),
        ARENA_TEST(a_failed_bundle_leaves_nothing_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
