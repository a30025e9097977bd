#include "base/text.h"
#include "cli/answers.h"
#include "cli/learner.h"
#include "cli/watch.h"
#include "explain/writer.h"

#include <stdio.h>

// Whether a learner reads the grade of one of the course's exercises.
static bool is_for_learner(const struct invocation *invocation, struct answers answers)
{
    const char *format = flag_value(invocation, "--format");
    return answers.count == 1 && !flag_given(invocation, "--rubric") &&
           (!format || strcmp(format, "text") == 0);
}

// The context says whether any run that failed has a launch to show.
static void inspect_failure(void *context, struct arena *arena, const struct failed_run *run)
{
    for (size_t target = 0; run->job && target < TARGET_COUNT; target++) {
        const struct observation *seen = run->job->submission[target].observation;
        *(bool *)context |= seen && seen->launch_count;
    }
    writer_tell(arena, run);
}

static void name_next_step(struct arena *arena, const struct invocation *invocation,
                           const struct answer *answer)
{
    const char *course = invocation->settings.course, *flag = course_flag(arena, course);
    const struct exercise *next = learner_next(arena, course, answer->rubric->name);
    putchar('\n');
    if (answer->rubric->solution.file_count)
        printf("Compare: warpgrade solution %s%s\n", course_word(arena, answer->rubric->name), flag);
    if (next)
        printf("Next:    warpgrade start %s%s\n", course_word(arena, next->name), flag);
    else
        puts("That was the last exercise left to pass.");
}

static enum exit_status grade(struct arena *arena, const struct invocation *invocation,
                              const struct machine *machine, struct answers answers, struct error *error)
{
    struct result *results = grading_grade(arena, machine, error->message, answers);
    learner_record(arena, invocation, results, answers.count);
    // Why the machine could not be opened is in the results now, so an error after this is a report's.
    struct error unwritten = {0};
    enum exit_status status = grading_report(
        arena, invocation, (struct report){.results = results, .count = answers.count}, &unwritten);
    if (unwritten.message[0])
        *error = unwritten;
    if (status == EXIT_PASSED && is_for_learner(invocation, answers))
        name_next_step(arena, invocation, answers.items);
    if (status == EXIT_FAILED && is_for_learner(invocation, answers) && machine &&
        *(bool *)machine->inspect_context)
        printf("\nSee its threads at work: warpgrade explain%s\n",
               course_flag(arena, invocation->settings.course));
    return flag_given(invocation, "--exit-zero") && !unwritten.message[0] ? EXIT_PASSED : status;
}

static enum exit_status run_check(struct invocation *invocation, struct error *error)
{
    struct arena *arena = invocation->arena;
    struct answers answers;
    const char *mistakes = NULL;
    long long mebibytes = 0;
    if (!grading_check_flags(invocation, error) ||
        !flag_number(invocation, "--memory", 16, INT32_MAX, &mebibytes, error))
        return EXIT_USAGE;
    if (!learner_complete_operands(invocation, "check", error) ||
        !answers_find(arena, invocation, &answers, &mistakes, error)) {
        if (mistakes)
            grading_accept_rubric(NULL, mistakes, error);
        return error->status;
    }
    invocation->settings.secrets = answers_secrets(arena, answers);
    invocation->settings.most_memory = (size_t)mebibytes * MIB;
    invocation->settings.no_findings = flag_given(invocation, "--no-findings");
    struct machine machine;
    bool opened = grading_open_machine(invocation, &machine, error);
    // A script that asked for a report gets one that says "ungraded".
    if (!opened && !flag_given(invocation, "--format") && !flag_given(invocation, "--report"))
        return error->status;
    machine.inspect_failure = invocation->settings.no_findings ? NULL : inspect_failure;
    bool has_launch = false;
    machine.inspect_context = &has_launch;
    if (opened && flag_given(invocation, "--watch")) {
        watch_answers(invocation, &machine);
        return EXIT_PASSED;
    }
    return grade(arena, invocation, opened ? &machine : NULL, answers, error);
}

static const struct flag flags[] = {
    {"--rubric", "FILE", "grade by this rubric, whatever the file's name", 0},
    {"--exercise", "NAME", "grade a file as this exercise; in a folder, look for it (may be repeated)", 0},
    {"--watch", NULL, "grade again each time a file is saved; keys give a hint, a page, or the next exercise",
     0},
    {"--exit-zero", NULL, "exit with 0 once the reports are written, whatever the grade", 0},
    {"--no-findings", NULL, "look for races and memory errors only where a check needs it", 0},
    {"--memory", "MIB", "a cap on each run's memory, and on its device memory, for a small machine", 0},
    GRADING_FLAGS,
    {0},
};

const struct command command_check = {
    .name = "check",
    .order = 14,
    .summary = "grade files against their rubrics",
    .operands = "[FILE...]",
    .most_operands = SIZE_MAX,
    .description =
        "Compiles each file, runs it, and grades it by the rubric that has the file's name. For a folder, "
        "it grades the answers in it. With no file, it grades the exercise in hand: the one last started or "
        "checked.",
    .example = "warpgrade check warp_starts.cu\nwarpgrade check --watch warp_starts.cu\n"
               "warpgrade check lab1.cu --rubric lab1.yaml --report junit=report.xml",
    .common_flags = FLAGS_COURSE | FLAGS_MACHINE | FLAGS_SEED,
    .flags = flags,
    .run = run_check,
};
