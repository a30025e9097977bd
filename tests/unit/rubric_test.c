#include "rubric_rig.h"

#include "base/file.h"
#include "base/text.h"
#include "check/kinds/output.h"
#include "rubric/reader.h"

static const char *mistakes_in(struct arena *arena, const char *text)
{
    const char *mistakes;
    if (rig_parse(arena, text, &mistakes))
        fail_msg("no mistake in:\n%s", text);
    return mistakes;
}

static void all_mistakes_come_at_once(void **state)
{
    const char *text = "version: 1\n"
                       "limts: {time: 5s}\n"
                       "checks:\n"
                       "  - name: é\n"
                       "    pionts: 2\n"
                       "    launch: {kernel: é, assert: blok.x > 1}\n"
                       "  - name: b\n"
                       "    exit: 0\n"
                       "    exit: 1\n";
    assert_string_equal(
        mistakes_in(*state, text), RIG_RUBRIC
        ":2:1: unknown key \"limts\" in `rubric`; did you mean \"limits\"?\n"
        "    2 | limts: {time: 5s}\n"
        "      | ^\n" RIG_RUBRIC ":5:5: unknown key \"pionts\" in `check`; did you mean \"points\"?\n"
        "    5 |     pionts: 2\n"
        "      |     ^\n" RIG_RUBRIC ":6:33: unknown variable \"blok.x\"; did you mean \"block.x\"?\n"
        "    6 |     launch: {kernel: é, assert: blok.x > 1}\n"
        "      |                                 ^\n" RIG_RUBRIC
        ":9:5: duplicate key \"exit\": it is already on line 8; remove one of them\n"
        "    9 |     exit: 1\n"
        "      |     ^\n");
}

static void each_mistake_says_what_to_do(void **state)
{
    static const char *const cases[][2] = {
        {"points: 1", "tests nothing"},
        {"exit: 0\nclean: true", "make two checks"},
        {"exit: 0\npoints: -1", "cannot be negative"},
        {"exit: 0\npoints: many", "expected a number"},
        {"exit: 0\npoints: 0", "would cost nothing"},
        {"exit: 0\nhidden: maybe", "true or false"},
        {"exit: 0\nneeds: [only]", "cycle"},
        {"exit: 0\nneeds: [onyl]", "did you mean \"only\""},
        {"exit: 300", "at most 255"},
        {"exit: no", "such as 0"},
        {"output: {from: device}\ntolerance: 1", "belongs in `output`"},
        {"output: {from: devise, lines: a}", "did you mean \"device\""},
        {"output: {from: device}", "say what to expect"},
        {"output: {lines: a, same_as: solution}", "not both"},
        {"output: {line: block 1, warp 2}", "a comma ends a value"},
        {"output:\n  line: {b} starts", "put text that starts with {"},
        {"output:\n  match: \"\\d+\"", "'single quotes'"},
        {"output:\n  match: '(a'", "bad pattern"},
        {"output:\n  forbid: #include", "starts with # in quotes"},
        {"output: {each: {i: 5..0}, line: '{i}'}", "no line at all"},
        {"output: {each: {i: 0..3}, line: '{6 / i}'}", "divides by zero"},
        {"output: {each: {i: 0..3 step 0}, line: '{i}'}", "step cannot be 0"},
        {"output: {each: {i: 0..3}, match: a}", "needs a `line`"},
        {"output: {from: host, lines: a, printed_by: lane == 0}", "from: device"},
        {"output: {path: ../out, lines: a}", "its own folder"},
        {"output: {file: data/im.txt}", "did you mean \"in.txt\""},
        {"launch: {assert: threads = 1}", "write =="},
        {"launch:\n  assert: [min(blocks, 2) > 1]", "holds a comma in quotes"},
        {"launch:\n  assert: !blocks", "starts with ! in quotes"},
        {"launch:\n  count: >= 2", "starts with > or | in quotes"},
        {"launch:\n  kernel: *", "starts with * or & in quotes"},
        {"launch: {kernel: k(int)}", "only the kernel's name"},
        {"launch: {grid:2}", "after the colon"},
        {"launch: {grid: [1, 2, 3, 4]}", "[x, y, z]"},
        {"launch: {count: 4..2}", "smaller end first"},
        {"launch: {tight: true}", "needs `covers`"},
        {"buffer: {kernel: add, type: float}", "needs `arg`"},
        {"buffer: {kernel: add, arg: out}", "no parameter \"out\""},
        {"buffer: {kernel: add, arg: 2, type: flaot}", "did you mean \"float\""},
        {"buffer: {kernel: add, arg: 2, tolerance: 1}", "needs the `type`"},
        {"calls: {cudaMaloc: 0}", "did you mean \"cudaMalloc\""},
        {"calls: {requir: [cudaFree]}", "did you mean \"require\""},
        {"calls: {cudaMemcpy: {direction: up}}", "HostToDevice"},
        {"clean: [shared-rase]", "did you mean \"shared-race\""},
        {"clean: no", "could never fail"},
        {"metrics: {assert: bank_conflict == 0}", "did you mean \"bank_conflicts\""},
        {"source: {}", "needs a pattern"},
        {"exit: 0\nrun: {args: ['{sead}']}", "did you mean \"seed\""},
        {"exit: 0\nrun: {profile: a200}", "did you mean \"a100\""},
        {"exit: 0\nrun: {block: 2048}", "the limit is 1024"},
        {"exit: 0\nrun: {harness: missing_file.cu}", "there is no file"},
        {"exit: 0\nrun: {files: {../x: {text: a}}}", "inside the program's own folder"},
        {"exit: 0\nrun: {limits: {time: 5 parsecs}}", "such as 5s"},
        {"exit: 0\nmatrix: {profle: [t4]}", "did you mean \"profile\""},
        {"exit: 0\nmatrix: {args: []}", "never run"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(mistakes_in(*state, rig_text(*state, cases[i][0])), cases[i][1]);
    assert_contains(mistakes_in(*state, "# nothing\n"), "is empty");
    assert_contains(mistakes_in(*state, "title: a\n"), "needs `checks`");
    assert_contains(mistakes_in(*state, "checks:\n\t- name: a\n"), "not tabs");
    assert_contains(mistakes_in(*state, "version:\u00a01\ntitle: a\n"), "no-break space");
    assert_contains(mistakes_in(*state, "version: 2\nchecks: [{name: a, exit: 0}]"), "only version 1");
    assert_contains(mistakes_in(*state, "checks: [{name: a, exit: 0}, {name: a, exit: 0}]"),
                    "duplicate name");
    assert_contains(mistakes_in(*state, "checks: [{name: a, exit: 0}]\n---\nchecks: []"), "second document");
    assert_contains(mistakes_in(*state, "checks: [{name: caf\xe9, exit: 0}]"), "save the rubric as UTF-8");
    const char *mistakes;
    assert_null(rubric_parse(*state, bytes_of(rig_text(*state, "output: {same_as: solution}")),
                             "tests/nothing.yaml", NULL, NULL, &mistakes));
    assert_contains(mistakes, "solutions/nothing.cu");
}

static const char *repeated(struct arena *arena, const char *text, size_t count)
{
    struct buffer out = {0};
    while (count-- > 0)
        buffer_add_string(&out, text);
    return buffer_take(&out, arena).data;
}

static void limits_are_named(void **state)
{
    struct arena *arena = *state;
    assert_contains(mistakes_in(arena, arena_printf(arena, "checks: %s", repeated(arena, "[", 100000))),
                    "limit of 32 levels");
    const char *bomb = "a0: &a0 [x, x]\n";
    for (int level = 1; level < 30; level++)
        bomb = arena_printf(arena, "%sa%d: &a%d [*a%d, *a%d, *a%d]\n", bomb, level, level, level - 1,
                            level - 1, level - 1);
    assert_contains(mistakes_in(arena, bomb), "with each alias written out");
    assert_contains(mistakes_in(arena, "checks: &a [*a]"), "no complete anchor");
    static const char *const cases[][2] = {
        {"output: {each: {i: 0..4000000000}, line: a}", "limit of 4000000 lines"},
        {"output: {each: {i: 0..99999, k: 0..99999}, line: a}", "limit of 4000000 lines"},
        {"output: {each: {i: 0..99999999999}, where: i < 0 and i + i + i + i + i + i + i + i + i + i < 0, "
         "line: a}",
         "steps"},
        {"exit: 0\nmatrix: {grid: 1..20, block: 1..20}", "limit of 256 rows"},
        {"buffer: {arg: 0, type: int, count: 2000000000, values: i}", "steps"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(mistakes_in(arena, rig_text(arena, cases[i][0])), cases[i][1]);
}

static const struct output_spec *output_of(const struct trial *trial)
{
    return trial->spec;
}

static const char *arguments_of(struct arena *arena, const struct trial *trial)
{
    return strings_join(arena, trial->run.arguments, "|");
}

static void traps_of_yaml_are_read_as_meant(void **state)
{
    const struct rubric *rubric =
        rig_rubric(*state, "seed: 7\n"
                           "checks:\n"
                           "  - name: no\n"
                           "    points: 010\n"
                           "    run: {args: [{seed}, {min(seed, 3)}, no, 010], defines: {N: 010}}\n"
                           "    output:\n"
                           "      match: \"\\bsum\\b\"\n"
                           "      lines:\n"
                           "        - no\n"
                           "        - 1.50\n"
                           "        - sum: 3\n"
                           "        - Result:\n");
    const struct trial *trial = rubric->checks->trials;
    assert_string_equal(rubric->checks->name, "no");
    assert_true(rubric->checks->points == 10);
    assert_string_equal(arguments_of(*state, trial), "7|3|no|010");
    assert_string_equal(trial->run.defines->value, "10");
    assert_string_equal(output_of(trial)->match.items->text, "\\bsum\\b");
    assert_string_equal(output_of(trial)->expected.data, "no\n1.50\nsum: 3\nResult:\n");
}

static void every_way_of_saving_reads_the_same(void **state)
{
    const char *crlf = "checks:\r\n- name: \xc3\xa9\r\n  output:\r\n    lines: |\r\n      a\r\n      b\r\n";
    struct buffer little = {0}, big = {0};
    buffer_add(&little, "\xff\xfe", 2);
    buffer_add(&big, "\xfe\xff", 2);
    for (const char *at = crlf; *at; at++) {
        char unit = *at == '\xc3' ? (at++, '\xe9') : *at;
        buffer_add(&little, (char[]){unit, 0}, 2);
        buffer_add(&big, (char[]){0, unit}, 2);
    }
    const struct bytes saved[] = {bytes_of(crlf), bytes_of(arena_printf(*state, "\xef\xbb\xbf%s", crlf)),
                                  bytes_of(arena_printf(*state, "# caf\xe9\n%s", crlf)),
                                  buffer_take(&little, *state), buffer_take(&big, *state)};
    for (size_t i = 0; i < COUNT_OF(saved); i++) {
        const char *mistakes = NULL;
        const struct rubric *rubric = rubric_parse(*state, saved[i], RIG_RUBRIC, NULL, NULL, &mistakes);
        assert_null(mistakes);
        assert_string_equal(rubric->checks->name, "\xc3\xa9");
        assert_string_equal(output_of(rubric->checks->trials)->expected.data, "a\nb\n");
    }
}

static void matrices_in_each_form(void **state)
{
    static const char *const cases[][2] = {
        {"matrix: {args: [1, 2 3, [4, 5]]}", "1;2|3;4|5;"},
        {"run: {matrix: {args: [[1], []]}}", "1;;"},
        {"matrix: [{args: [1]}, {args: \"'a b' c\"}]", "1;a b|c;"},
        {"run: {args: '{n} {m}'}\nmatrix: {n: 1..2, m: [x, y]}", "1|x;1|y;2|x;2|y;"},
        {"run: {args: '{N}'}\nmatrix: {defines: {N: [1, 2]}}", "1;2;"},
        {"run: {args: '{N + 1}'}\nmatrix: {constants: [{N: 1 << 4}, {N: 2}]}", "17;3;"},
        {"run: {args: '{block} {block.y}'}\nmatrix: {block: [32, [8, 4]]}", "32|1;32|4;"},
        {"run: {args: '{profile}'}\nmatrix: {profile: [T4, a100]}", "t4;a100;"},
        {"run: {args: '{seed}'}\nmatrix: {seed: [5, 6]}", "5;6;"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct check *check = rig_check(*state, arena_printf(*state, "exit: 0\n%s", cases[i][0]));
        const char *all = "";
        for (size_t k = 0; k < check->trial_count; k++)
            all = arena_printf(*state, "%s%s;", all, arguments_of(*state, &check->trials[k]));
        assert_string_equal(all, cases[i][1]);
    }
}

static void files_in_each_form(void **state)
{
    static const char *const cases[][2] = {
        {"data/in.txt", "in.txt=3 4\n;data/in.txt=3 4\n;"},
        {"[data]", "in.txt=3 4\n;data/in.txt=3 4\n;"},
        {"{input: data/in.txt}", "input=3 4\n;"},
        {"{input: {file: data/in.txt}}", "input=3 4\n;"},
        {"{a.txt: 1 2.5, b.txt: {text: x.txt}, c.txt: [1, 2]}", "a.txt=1 2.5;b.txt=x.txt;c.txt=1\n2\n;"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct run_spec *run =
            &rig_check(*state, arena_printf(*state, "exit: 0\nrun: {files: %s}", cases[i][0]))->trials->run;
        const char *all = "";
        for (size_t k = 0; k < run->file_count; k++)
            all = arena_printf(*state, "%s%s=%s;", all, run->files[k].name, run->files[k].content.data);
        assert_string_equal(all, cases[i][1]);
    }
}

static void a_checks_run_lies_over_the_default(void **state)
{
    const struct rubric *rubric =
        rig_rubric(*state, "limits: {time: 500ms, output: 2MB, instructions: 1_000k}\n"
                           "run: &all {args: a, defines: {B: 1, A: 1}, harness: vector_add.cu}\n"
                           "checks:\n"
                           "  - {name: a, exit: 0, run: {defines: [B=2], harness: none}}\n"
                           "  - {name: b, exit: 0, run: {<<: *all, args: b}}\n");
    const struct run_spec *first = &rubric->checks[0].trials->run, *second = &rubric->checks[1].trials->run;
    assert_string_equal(first->arguments.items[0], "a");
    assert_int_equal(first->define_count, 2);
    assert_string_equal(first->defines[1].value, "2");
    assert_null(first->harness);
    assert_true(first->limits.seconds == 0.5 && first->limits.output_bytes == 2 * MIB &&
                first->limits.instructions == 1000000);
    assert_string_equal(second->arguments.items[0], "b");
    assert_contains(second->harness->content.data, "a seed");
}

static void a_seed_changes_only_what_uses_it(void **state)
{
    const char *mistakes;
    const struct rubric *fixed = rig_rubric(*state, rig_text(*state, "exit: 0"));
    assert_ptr_equal(rubric_at_seed(*state, fixed, 5, &mistakes), fixed);
    const struct rubric *drawn = rig_rubric(*state, rig_text(*state, "exit: 0\nrun: {args: '{60 / seed}'}"));
    assert_string_equal(arguments_of(*state, rubric_at_seed(*state, drawn, 5, &mistakes)->checks->trials),
                        "12");
    assert_string_equal(arguments_of(*state, drawn->checks->trials), "0");
    assert_null(rubric_at_seed(*state, drawn, 0, &mistakes));
}

static void inputs_and_seeds_where_authors_put_them(void **state)
{
    assert_string_equal(rig_check(*state, "exit: 0\nrun: {stdin: data/in.txt}")->trials->run.input.data,
                        "3 4\n");
    assert_string_equal(rig_check(*state, "exit: 0\nrun: {stdin: 1.5}")->trials->run.input.data, "1.5");
    static const char *const harnesses[][2] = {
        {"int seed = {seed}; f({seed});", "int seed = 7; f(7);\n"},
        {"int seed = 1; Random random{seed};", "int seed = 1; Random random{seed};\n"},
        {"void f(int seed) { g({seed}); }", "void f(int seed) { g({seed}); }\n"},
    };
    for (size_t i = 0; i < COUNT_OF(harnesses); i++) {
        const char *keys = arena_printf(*state, "exit: 0\nrun:\n  harness: |\n    %s", harnesses[i][0]);
        const struct rubric *rubric =
            rig_rubric(*state, arena_printf(*state, "seed: 7\n%s", rig_text(*state, keys)));
        assert_string_equal(rubric->checks->trials->run.harness->content.data, harnesses[i][1]);
    }
}

static void a_handout_keeps_nothing_hidden(void **state)
{
    const char *mistakes;
    const struct rubric *whole = rubric_load(*state, RIG_RUBRIC, NULL, NULL, &mistakes);
    const char *text = rubric_handout(*state, whole, 42).data;
    assert_null(strstr(text, "7777"));
    assert_contains(text, "arg: 2");
    const struct rubric *handout = rig_rubric(*state, text);
    assert_true(handout->checks[2].deferred && handout->pins_seed);
    assert_string_equal(arguments_of(*state, handout->checks[1].trials), "70|42");
    assert_int_equal(whole->visible_file_count, 1);
    assert_string_equal(whole->visible_files->name, "harness/vector_add.cu");
    assert_int_equal(
        rig_rubric(*state, rig_text(*state, "exit: 0\nhidden: yes\nrun: {files: data}"))->visible_file_count,
        0);
}

static void the_schema_has_the_parsers_keys(void **state)
{
    const struct keys *tables[32] = {&rubric_keys,  &build_keys,   &limits_keys,    &check_keys,
                                     &run_keys,     &content_keys, &tolerance_keys, &range_keys,
                                     &pattern_keys, &input_keys};
    size_t table_count = 0;
    while (tables[table_count])
        table_count++;
    for (const struct check_kind *const *kind = check_kinds; *kind; kind++)
        if ((*kind)->keys)
            tables[table_count++] = (*kind)->keys;
    struct bytes text, page, other;
    assert_true(file_read(*state, "docs/rubric.schema.json", MIB, &text, NULL));
    assert_true(file_read(*state, "docs/rubrics.md", MIB, &page, NULL));
    assert_true(file_read(*state, "docs/evidence.md", MIB, &other, NULL));
    page = bytes_of(arena_printf(*state, "%s%s", page.data, other.data));
    const json_t *definitions = json_object_get(json_parse(*state, text), "definitions");
    for (size_t i = 0; i < table_count; i++) {
        const json_t *properties =
            json_object_get(json_object_get(definitions, tables[i]->name), "properties");
        size_t count = 0;
        for (const char *const *key = tables[i]->names; *key; key++, count++) {
            if (!json_object_get(properties, *key))
                fail_msg("the schema's %s lacks %s", tables[i]->name, *key);
            assert_contains(page.data, *key);
        }
        assert_int_equal(json_object_size(properties), count);
    }
    const json_t *kinds = json_object_get(json_object_get(definitions, "finding"), "enum");
    assert_int_equal(json_array_size(kinds), FINDING_KIND_COUNT + 1);
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        assert_string_equal(json_string_value(json_array_get(kinds, kind)), finding_kind_name(kind));
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        assert_contains(page.data, arena_printf(*state, "`%s`", metric_name(metric)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(all_mistakes_come_at_once),
        ARENA_TEST(each_mistake_says_what_to_do),
        ARENA_TEST(limits_are_named),
        ARENA_TEST(traps_of_yaml_are_read_as_meant),
        ARENA_TEST(every_way_of_saving_reads_the_same),
        ARENA_TEST(matrices_in_each_form),
        ARENA_TEST(files_in_each_form),
        ARENA_TEST(a_checks_run_lies_over_the_default),
        ARENA_TEST(a_seed_changes_only_what_uses_it),
        ARENA_TEST(inputs_and_seeds_where_authors_put_them),
        ARENA_TEST(a_handout_keeps_nothing_hidden),
        ARENA_TEST(the_schema_has_the_parsers_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
