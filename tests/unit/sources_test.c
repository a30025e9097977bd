#include "unit.h"

#include "compile/prune.h"
#include "compile/sources.h"
#include "cxx/file_kind.h"
#include "cxx/functions.h"

static void comments_and_strings_are_blanked(void **state)
{
    const char *source =
        "#include <a//b.h>\nint a = 1'000; // x\\\ny\nf(\"/*\\\"\", R\"-(\")-\", '\"'); /* z */ b";
    assert_string_equal(lexer_blank(*state, bytes_of(source)).data,
                        "#include <a//b.h>\nint a = 1'000;      \n \nf(\"    \", R      \", ' ');         b");
}

static void any_prefix_of_a_source_can_be_scanned(void **state)
{
    const char *source =
        "# 1 \"/h\"\nnamespace n { template <class T> T operator\"\"_x(T) { return R\"(a)\"; } } /* '\\";
    for (size_t size = 0; size <= strlen(source); size++) {
        struct bytes prefix = arena_bytes(*state, source, size);
        assert_int_equal(lexer_blank(*state, prefix).size, size);
        assert_true(prune_headers(*state, prefix, "a.cu", 1, true).size <= size);
    }
}

static void constants_are_rewritten_in_each_form(void **state)
{
    static const char *const cases[][2] = {
        {"#define N (1 << 13) // big\nint a[N];", "#define N 64 // big\nint a[N];"},
        {"#define N \\\n 8192\nN", "#define N 64\n\nN"},
        {"const int M = 1, N = f(1, 2), K = 3;", "const int M = 1, N = 64, K = 3;"},
        {"constexpr size_t N{8192};", "constexpr size_t N{ 64};"},
        {"enum { M = 1, N = 8192 };", "enum { M = 1, N = 64 };"},
        {"int main() { int N = 8192; N = 3; if (a) N = 4; }",
         "int main() { int N = 64; N = 3; if (a) N = 4; }"},
        {"const int N = 9; void f(int N = 1) { int N = 2; }",
         "const int N = 64; void f(int N = 1) { int N = 2; }"},
        {"// #define N 1\n#define N(x) x\nvoid f() { for (int N = 0;;) g(\"int N = 1;\"); }", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct source_file file = {"a.cu", bytes_of(cases[i][0])};
        assert_int_equal(constant_rewrite(*state, &file, 1, (struct definition){"N", "64"}),
                         cases[i][1] != NULL);
        assert_string_equal(file.content.data, cases[i][cases[i][1] != NULL]);
    }
}

static void functions_are_found_in_each_form(void **state)
{
    static const char *const cases[][2] = {
        {"void f(int a); MARK(1) __global__ void __launch_bounds__(64) k(int *a, int n = g(1)) { if (n) {} }",
         "kernel k(a,n)"},
        {"template <> __global__ void k<float>(float in[4]) {}", "kernel k(in)"},
        {"struct __align__(8) P { P(int a) : x(a), y{2} {} auto get(int i) const noexcept(true) -> int * {} "
         "};",
         "host P(a) host get(i)"},
        {"__device__ P operator+(P a, P b) { while (a) {} } __device__ int n; int f(int x) {}",
         "device (a,b) host f(x)"},
        {"int main(int c) { for (;;) {} each(a, [=] __device__(int i) { if (i) {} }); if (c) {} }",
         "host main(c) device (i)"},
        {"#define OPEN void g() {\nvoid f(int x) {\n#define CLOSE }\nh(); {} }", "host f(x)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct function_definitions found = functions_find(*state, bytes_of(cases[i][0]));
        struct strings described = {0};
        for (const struct function_definition *each = found.items; each < found.items + found.count; each++)
            strings_add(*state, &described,
                        arena_printf(*state, "%s %s(%s)",
                                     each->is_kernel   ? "kernel"
                                     : each->on_device ? "device"
                                                       : "host",
                                     each->name, strings_join(*state, each->parameters, ",")));
        assert_string_equal(strings_join(*state, described, " "), cases[i][1]);
    }
}

static void names_for_nvcc_are_harmless(void **state)
{
    assert_string_equal(sources_safe_name(*state, "lab/a-1.cu"), "lab/a-1.cu");
    assert_string_equal(sources_safe_name(*state, "-$(x) y.CU"), "_2d_24_28x_29_20y.CU.cu");
}

static void changed_names_find_their_exercise(void **state)
{
    (void)state;
    static const char *const near[] = {"Warp_Starts.CU", "warp starts.cu", "warp_starts.cu.txt",
                                       "-warp_starts.cu"};
    static const char *const copies[] = {
        "warp_starts (1).cu",    "warp_starts-2.cu",
        "warp_starts - Copy.cu", "warp_starts-1.cu.txt",
        "warp_starts.cu-1.txt",  "warp_starts-0b0d5c0e-93c1-4c0e-8d1c-3a3a3a3a3a3a.cu"};
    static const char *const others[] = {"warp_starts_2.cu", "warp_starts.txt", "warp_starts.cuh",
                                         "._warp_starts.cu", "warp_starts",     ".cu"};
    int exact = submission_name_match("a/warp_starts.cu", "warp_starts");
    for (size_t i = 0; i < COUNT_OF(near); i++)
        assert_int_equal(submission_name_match(near[i], "warp_starts"), exact - 1);
    for (size_t i = 0; i < COUNT_OF(copies); i++)
        assert_int_equal(submission_name_match(copies[i], "warp_starts"), exact - 2);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(submission_name_match(others[i], "warp_starts"), 0);
}

static void other_files_are_named_for_what_they_are(void **state)
{
    assert_contains(file_kind_refusal(*state, "a.cu", bytes_of("\xef\xbb\xbf \r\n")), "empty");
    assert_null(file_kind_refusal(*state, "a.cu", bytes_of("MZ_TYPE x;")));
}

static void pruning_keeps_what_a_name_can_reach(void **state)
{
    static const struct {
        bool stays;
        const char *line;
    } headers[] = {
        {true, "typedef int first;"},
        {true, "typedef long used_type;"},
        {true, "extern \"C\" { used_type used(int) __attribute__((x)); }"},
        {false, "used_type unused(int);"},
        {true, "template <class T> typename enable_if<is<T(int)>::value, T>::type used(T, T) { return 1; }"},
        {true, "enum { RED, GREEN };"},
        {false, "enum colour { BLUE };"},
        {true, "void (*handler(int))(int);"},
        {true, "template <class T> struct box { void open(); };"},
        {true, "template <class T> void box<T>::open() {}"},
        {true, "template <> struct box<int> : base {};"},
        {true, "template <class T> bool operator<(const box<T> &, int) { return 0; }"},
        {false, "struct crate {};"},
        {false, "inline bool operator==(crate, crate) { return 0; }"},
        {true, "template <class T> bool operator>(const T &, const T &);"},
        {true, "void *operator new(unsigned long);"},
        {true, "struct starter { starter(); };"},
        {true, "static starter runs_before_main;"},
        {true, "namespace n { using ::used; }"},
        {true, "using namespace n;"},
        {true, "constexpr int operator\"\"ms(unsigned long long) { return 0; }"},
        {false, "#pragma nv_exec_check_disable\ntemplate <class T, class U> using alias = pair<T, U>;"},
        {true, "#pragma GCC diagnostic pop"},
        {false, "extern int last;"},
    };
    struct strings lines = {0};
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        strings_add(*state, &lines, headers[i].line);
    const char *text = arena_printf(
        *state,
        "# 1 \"/tmp/" SOURCES_FOLDER "//\"\n"
        "# 1 \"/usr/include/h.h\"\n%s\n# 2 \"a.cu\"\nint mine;\nbox<int> b = used(GREEN, handler, 5ms);\n"
        "# 1 \"/usr/include/late.h\"\nextern int after_the_student;\n",
        strings_join(*state, lines, "\n"));
    struct bytes pruned = prune_headers(*state, bytes_of(text), "a.cu", 2, true);
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        if ((strstr(pruned.data, headers[i].line) != NULL) != headers[i].stays)
            fail_msg("%s: %s", headers[i].stays ? "dropped" : "kept", headers[i].line);
    assert_null(strstr(pruned.data, "nv_exec_check_disable"));
    assert_contains(pruned.data, "int mine;");
    assert_contains(pruned.data, "after_the_student");
    struct lexemes before = lexer_scan(*state, bytes_of(text), false),
                   after = lexer_scan(*state, pruned, false);
    assert_int_equal(before.items[before.count - 1].line, after.items[after.count - 1].line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(comments_and_strings_are_blanked),     ARENA_TEST(any_prefix_of_a_source_can_be_scanned),
        ARENA_TEST(constants_are_rewritten_in_each_form), ARENA_TEST(names_for_nvcc_are_harmless),
        ARENA_TEST(changed_names_find_their_exercise),    ARENA_TEST(other_files_are_named_for_what_they_are),
        ARENA_TEST(pruning_keeps_what_a_name_can_reach),  ARENA_TEST(functions_are_found_in_each_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
