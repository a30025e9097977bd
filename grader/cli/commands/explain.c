#include "base/file.h"
#include "cli/answers.h"
#include "cli/explain_page.h"
#include "cli/learner.h"
#include "cli/one_program.h"

#include <stdio.h>

static bool names_exercise(const struct invocation *invocation)
{
    return flag_given(invocation, "--exercise") || flag_given(invocation, "--rubric");
}

// A program that is given arguments or flags of its own is not run as a rubric would run it.
static bool may_be_answer(const struct invocation *invocation)
{
    static const char *const own_flags[] = {"--alone", "--file",     "--nvcc-flag",
                                            "-arch",   "--schedule", "--build"};
    bool stands_alone = invocation->passed_on.count || invocation->operands.count > 1 ||
                        folder_exists(invocation->operands.items[0]);
    for (size_t i = 0; i < COUNT_OF(own_flags); i++)
        stands_alone |= flag_given(invocation, own_flags[i]);
    return !stands_alone || names_exercise(invocation);
}

// So that the page has the numbers that `check` last showed.
static void take_last_seed(struct arena *arena, struct settings *settings, const char *exercise)
{
    const struct progress *progress = progress_read(arena, settings->course, NULL);
    struct in_hand last = progress ? progress_in_hand(arena, progress) : (struct in_hand){0};
    if (!settings->seed_given && last.is_graded && last.exercise && strcmp(last.exercise, exercise) == 0)
        settings->seed = last.seed;
}

// The outcome has no text if the file answers no exercise, or fails no check that students may see.
static bool explain_answer(struct invocation *invocation, struct page_outcome *outcome, struct error *error)
{
    struct arena *arena = invocation->arena;
    struct answers answers;
    const char *mistakes = NULL;
    struct machine machine;
    if (!answers_find(arena, invocation, &answers, &mistakes, names_exercise(invocation) ? error : NULL))
        return mistakes ? grading_accept_rubric(NULL, mistakes, error) : !names_exercise(invocation);
    invocation->settings.secrets = answers_secrets(arena, answers);
    take_last_seed(arena, &invocation->settings, answers.items[0].rubric->name);
    if (!settings_open_machine(arena, &invocation->settings, &machine, error))
        return false;
    *outcome = explain_page_of_answer(arena, invocation, &machine, &answers.items[0]);
    // A program may share its name with an exercise by chance, and then not fit that exercise's harness.
    if (outcome->status == EXIT_FAILED && !names_exercise(invocation))
        outcome->text = NULL;
    return true;
}

static enum exit_status run_explain(struct invocation *invocation, struct error *error)
{
    struct page_outcome outcome = {0};
    invocation->settings.device = DEVICE_CPU;
    if (!learner_complete_operands(invocation, "explain", error) ||
        (may_be_answer(invocation) && !explain_answer(invocation, &outcome, error)))
        return error->status;
    if (!outcome.text)
        outcome = explain_page_of_program(invocation);
    fputs(outcome.text, outcome.is_written ? stdout : stderr);
    return outcome.status;
}

static const struct flag flags[] = {
    {"--out", "PAGE", "where to write it (default: FILE's name, ending in .explain.html)", 'o'},
    {"--launch", "N", "the launch to show, from 0 (default: the one that went wrong, or else the main one)",
     0},
    {"--block", "N|X,Y,Z", "the block to keep in full", 0},
    {"--warp", "N", "the warp of that block to keep in full", 0},
    {"--exercise", "NAME", "show the failing run of this exercise, whatever the file's name", 0},
    {"--rubric", "FILE", "show the failing run of this rubric", 0},
    {"--alone", NULL, "run the program as it stands, even if it is named after an exercise", 0},
    ONE_PROGRAM_FLAGS,
    {0},
};

const struct command command_explain = {
    .name = "explain",
    .order = 18,
    .summary = "write a page that shows a kernel's threads at work",
    .operands = "[FILE...] [-- ARGS]",
    .most_operands = SIZE_MAX,
    .passes_on = true,
    .description = "Runs the program on the CPU device, and writes one offline page that shows a launch: its "
                   "threads, what each "
                   "line costs, which lane touches which memory, and a warp's steps. For an exercise it "
                   "shows the first run that "
                   "fails, on the inputs of its last check. With no file, it takes the exercise in hand.\n"
                   "Exit status: 0 once the page is written; 1 if the program does not compile.",
    .example = "warpgrade explain transpose.cu\nwarpgrade explain reduce.cu --block 3 --warp 1 --out "
               "reduce.html -- 4096",
    .common_flags = FLAGS_COURSE | FLAGS_MACHINE | FLAGS_SEED,
    .flags = flags,
    .run = run_explain,
};
