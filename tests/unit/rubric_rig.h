#ifndef WARPGRADE_TESTS_RUBRIC_RIG_H
#define WARPGRADE_TESTS_RUBRIC_RIG_H

// Rubrics from text, as if they lay in the fixtures' course, and verdicts on made-up observations.

#include "unit.h"

#include "check/judge.h"

#define RIG_RUBRIC "tests/fixtures/rubrics/rubrics/vector_add.yaml"

static inline struct rubric *rig_parse(struct arena *arena, const char *text, const char **mistakes)
{
    *mistakes = NULL;
    return rubric_parse(arena, bytes_of(text), RIG_RUBRIC, NULL, NULL, mistakes);
}

static inline struct rubric *rig_rubric(struct arena *arena, const char *text)
{
    const char *mistakes;
    struct rubric *rubric = rig_parse(arena, text, &mistakes);
    if (!rubric)
        fail_msg("%s\n%s", text, mistakes);
    return rubric;
}

// A rubric of one check, with these keys.
static inline const char *rig_text(struct arena *arena, const char *keys)
{
    struct buffer text = {0};
    buffer_add_string(&text, "checks:\n  - name: only\n");
    for (struct bytes rest = bytes_of(keys), line; bytes_next_line(&rest, &line);)
        buffer_printf(&text, "    %.*s\n", (int)line.size, line.data);
    return buffer_take(&text, arena).data;
}

static inline const struct check *rig_check(struct arena *arena, const char *keys)
{
    return rig_rubric(arena, rig_text(arena, keys))->checks;
}

static inline struct launch *rig_launch(struct arena *arena, struct observation *seen, const char *kernel,
                                        uint32_t grid, uint32_t block)
{
    struct launch *launch = ARENA_PUSH(arena, seen->launches, seen->launch_count);
    *launch =
        (struct launch){.kernel = kernel, .grid = {grid, 1, 1}, .block = {block, 1, 1}, .flushed = true};
    return launch;
}

// A run of k<<<2, 64>>> that printed this.
static inline struct observation *rig_printed(struct arena *arena, const char *text)
{
    struct observation *seen = ARENA_NEW(arena, struct observation);
    seen->stdout_text = seen->all_text = seen->device_text = bytes_of(text);
    rig_launch(arena, seen, "k", 2, 64);
    return seen;
}

static inline struct judgement rig_judge_source(struct arena *arena, const char *keys,
                                                const struct observation *seen,
                                                const struct observation *solution, const char *source)
{
    const struct rubric *rubric = rig_rubric(arena, rig_text(arena, keys));
    struct source_file file = {"answer.cu", bytes_of(source)};
    struct submission submission = {.files = &file, .file_count = 1};
    const struct trial *trial = rubric->checks->trials;
    struct evidence evidence = {rubric, &submission, rubric->checks->kind, trial,
                                seen,   solution,    &trial->run.exit,     .inside = seen};
    return judge_trial(arena, &evidence);
}

static inline struct judgement rig_judge(struct arena *arena, const char *keys,
                                         const struct observation *seen, const struct observation *solution)
{
    return rig_judge_source(arena, keys, seen, solution, "");
}

// `expected` is NULL for a pass, and otherwise part of the feedback, after a "?" if it is to be ungraded.
static inline void rig_expect(struct arena *arena, const char *what, struct judgement judgement,
                              const char *expected)
{
    struct buffer text = {0};
    buffer_printf(&text, "%s\n%s\n", judgement.why.message ? judgement.why.message : "",
                  judgement.why.remedy ? judgement.why.remedy : "");
    for (size_t i = 0; i < judgement.why.difference_count; i++)
        buffer_printf(&text, "%c %s\n", judgement.why.differences[i].sign, judgement.why.differences[i].text);
    const char *feedback = buffer_take(&text, arena).data;
    enum verdict verdict = !expected ? VERDICT_PASSED : *expected == '?' ? VERDICT_UNGRADED : VERDICT_FAILED;
    if (judgement.verdict != verdict || (expected && !strstr(feedback, expected + (*expected == '?'))))
        fail_msg("%s\nshould be %s (%s), but is %s:\n%s", what, verdict_name(verdict),
                 expected ? expected : "", verdict_name(judgement.verdict), feedback);
}

#endif
