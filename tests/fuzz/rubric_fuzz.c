// A rubric; then, after the first NUL, output to judge by it.

#include "check/judge.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// No folder of this name exists, so there is nowhere to look for the files that a rubric names.
static const char path[] = "/nonexistent/rubrics/fuzz.yaml";

static void judge_all(struct arena *arena, const struct rubric *rubric, struct bytes text)
{
    struct launch launch = {.kernel = "k", .grid = {2, 1, 1}, .block = {40, 1, 1}, .flushed = true};
    struct print print = {.size = (uint32_t)text.size, .thread = 33};
    struct captured_buffer buffer = {.kernel = "k", .content = text};
    struct written_file written = {.path = "out", .content = text};
    struct kernel_metrics metrics = {.kernel = "k"};
    struct observation seen = {.device_text = text,
                               .all_text = text,
                               .launches = &launch,
                               .launch_count = 1,
                               .prints = &print,
                               .print_count = text.size > 0,
                               .buffers = &buffer,
                               .buffer_count = 1,
                               .files = &written,
                               .file_count = 1,
                               .metrics = &metrics,
                               .metric_count = 1};
    struct source_file file = {"fuzz.cu", text};
    struct submission submission = {.files = &file, .file_count = 1};
    for (size_t i = 0; i < rubric->check_count; i++) {
        const struct trial *trial = rubric->checks[i].trials;
        if (!trial)
            continue;
        struct evidence evidence = {rubric, &submission, rubric->checks[i].kind, trial,
                                    &seen,  NULL,        &trial->run.exit,       .inside = &seen};
        struct judgement judgement = judge_trial(arena, &evidence);
        if (judgement.verdict != VERDICT_PASSED && !judgement.why.message)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct bytes whole = arena_bytes(arena, data, size), text = bytes_of(whole.data);
    const char *mistakes = NULL;
    const struct rubric *rubric = rubric_parse(arena, text, path, NULL, NULL, &mistakes);
    if (!rubric && !(mistakes && *mistakes))
        abort();
    if (rubric) {
        size_t start = text.size + (text.size < size);
        judge_all(arena, rubric, (struct bytes){whole.data + start, size - start});
        rubric_handout(arena, rubric, 1);
        rubric_at_seed(arena, rubric, 0, &mistakes);
    }
    arena_free(arena);
    return 0;
}
