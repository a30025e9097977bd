#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "cli/answers.h"
#include "course/progress.h"

#include <stdio.h>
#include <unistd.h>

enum {
    WATCH_MICROSECONDS = 100000
};

static void record_progress(const struct invocation *invocation, const struct result *results, size_t count)
{
    struct error error = {0};
    for (size_t i = 0; i < count && !flag_given(invocation, "--rubric"); i++)
        if (!progress_record(invocation->settings.course, &results[i], &error)) {
            fprintf(stderr, "warpgrade: warning: your progress was not saved: %s\n",
                    text_printable(invocation->arena, bytes_of(error.message)));
            return;
        }
}

static enum exit_status grade(struct arena *arena, const struct invocation *invocation,
                              const struct machine *machine, struct answers answers, struct error *error)
{
    struct result *results = grading_grade(arena, machine, error->message, answers);
    record_progress(invocation, results, answers.count);
    // Why the machine could not be opened is in the results now, so an error after this is a report's.
    struct error unwritten = {0};
    enum exit_status status = grading_report(
        arena, invocation, (struct report){.results = results, .count = answers.count}, &unwritten);
    if (unwritten.message[0])
        *error = unwritten;
    return flag_given(invocation, "--exit-zero") && !unwritten.message[0] ? EXIT_PASSED : status;
}

// Names the files' state, or what is wrong with them.
static const char *look(struct arena *arena, const struct invocation *invocation, struct answers *answers,
                        const char **problem)
{
    struct error error = {0};
    const char *mistakes = NULL;
    *problem = NULL;
    if (!answers_find(arena, invocation, answers, &mistakes, &error))
        *problem =
            mistakes ? mistakes : arena_printf(arena, "%s\n", text_printable(arena, bytes_of(error.message)));
    struct hash hash;
    hash_start(&hash);
    hash_string(&hash, *problem);
    for (size_t i = 0; !*problem && i < answers->count; i++) {
        hash_string(&hash, answers->items[i].rubric->hash);
        hash_string(&hash, submission_hash(arena, &answers->items[i].submission));
    }
    return hash_finish(&hash, arena);
}

// It looks at the content, which works on any file system and however an editor saves. A state counts once it
// has been seen twice, so that half a save is never graded.
_Noreturn static void watch(const struct invocation *invocation, const struct machine *machine)
{
    char graded[80] = "", seen[80] = "";
    for (;; usleep(WATCH_MICROSECONDS)) {
        struct arena *arena = arena_new();
        struct answers answers;
        const char *problem, *state = look(arena, invocation, &answers, &problem);
        if (strcmp(state, seen) == 0 && strcmp(state, graded) != 0) {
            if (report_style_for(STDOUT_FILENO).colour)
                fputs("\x1b[H\x1b[2J", stdout);
            fflush(stdout);
            struct error error = {0};
            if (problem)
                fputs(problem, stderr);
            else
                grade(arena, invocation, machine, answers, &error);
            fprintf(stderr, "%s\nWatching for changes. Ctrl-C stops.\n",
                    text_printable(arena, bytes_of(error.message)));
            snprintf(graded, sizeof graded, "%s", state);
        }
        snprintf(seen, sizeof seen, "%s", state);
        arena_free(arena);
    }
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
    if (!answers_find(arena, invocation, &answers, &mistakes, error)) {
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
    if (opened && flag_given(invocation, "--watch"))
        watch(invocation, &machine);
    return grade(arena, invocation, opened ? &machine : NULL, answers, error);
}

static const struct flag flags[] = {
    {"--rubric", "FILE", "grade by this rubric, whatever the file's name", 0},
    {"--exercise", "NAME", "grade a file as this exercise; in a folder, look for it (may be repeated)", 0},
    {"--watch", NULL, "grade again each time a file is saved", 0},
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
    .operands = "FILE...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .description =
        "Compiles each file, runs it, and grades it by the rubric that has the file's name. For a folder, "
        "it grades the answers in it.",
    .example = "warpgrade check warp_starts.cu\nwarpgrade check --watch warp_starts.cu\n"
               "warpgrade check lab1.cu --rubric lab1.yaml --report junit=report.xml",
    .common_flags = FLAGS_COURSE | FLAGS_MACHINE | FLAGS_SEED,
    .flags = flags,
    .run = run_check,
};
