#include "base/file.h"
#include "base/install.h"
#include "base/pool.h"
#include "base/text.h"
#include "batch/adjust.h"
#include "batch/jobs.h"
#include "batch/publish.h"
#include "batch/slurm.h"
#include "batch/table.h"
#include "cli/marking.h"
#include "rubric/rubric.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_WORKERS = 1024,
    MOST_SHARDS = 100000,
    MOST_TASKS = 1000,
};

struct batch {
    struct invocation *invocation;
    struct arena *arena;
    struct plan_request request;
    struct moment due;
    long long workers, task_count;
    bool through_slurm, adds_shard;
    struct machine machine;
    struct store store;
    struct class_plan plan;
    struct class_plan *earlier; // of the last run on this folder; may be NULL
};

static bool read_shard(const struct invocation *invocation, const char *flag, struct shard *shard,
                       struct error *error)
{
    const char *text = flag_given(invocation, flag) ? flag_value(invocation, flag) : "1/1";
    char *rest;
    long number = strtol(text, &rest, 10), count = *rest == '/' ? strtol(rest + 1, &rest, 10) : 0;
    *shard = (struct shard){(size_t)number, (size_t)count};
    if (*rest || number < 1 || number > count || count > MOST_SHARDS)
        return error_usage(error, "%s takes I/N, with I from 1 to N, such as 2/4; not '%s'", flag, text);
    return true;
}

static bool check_slurm_flags(const struct batch *batch, struct error *error)
{
    const struct invocation *invocation = batch->invocation;
    if (!batch->through_slurm && (invocation->passed_on.count || flag_given(invocation, "--tasks")))
        return error_usage(error, "--tasks, and sbatch's options after --, need --slurm");
    if (batch->through_slurm && flag_given(invocation, "--shard"))
        return error_usage(error, "--slurm makes the shards itself; say how many with --tasks N");
    for (size_t i = 0; i < invocation->passed_on.count; i++)
        if (starts_with(invocation->passed_on.items[i], "--array") ||
            starts_with(invocation->passed_on.items[i], "-a"))
            return error_usage(error, "--slurm makes the array itself; give its size with --tasks N");
    if (batch->through_slurm && !path_find_program(batch->arena, "sbatch"))
        return error_machine(
            error, "--slurm needs sbatch, which is not on PATH; run this on the cluster's login node");
    return true;
}

// Without a plugin that binds tasks to cores, a task sees all of its node's.
static int default_workers(void)
{
    const char *granted = getenv("SLURM_CPUS_ON_NODE");
    long cores = pool_cores(), limit = granted ? strtol(granted, NULL, 10) : 0;
    return (int)(limit > 0 && limit < cores ? limit : cores);
}

static bool read_late_policy(const struct invocation *invocation, struct plan_request *request,
                             struct error *error)
{
    const char *penalty = flag_value(invocation, "--late-penalty"),
               *grace = flag_value(invocation, "--grace");
    double percent = 0;
    if (penalty && !(ends_with(penalty, "%") &&
                     table_number(arena_strndup(invocation->arena, penalty, strlen(penalty) - 1), &percent) &&
                     percent >= 0 && percent <= 100))
        return error_usage(error,
                           "--late-penalty takes a share of the maximum score for each day, from 0%% to "
                           "100%%, such as 10%%; not '%s'",
                           penalty);
    request->late_penalty = percent / 100;
    if (grace && !duration_parse(grace, &request->grace))
        return error_usage(error, "--grace takes a length of time such as 15m, 2h or 1d, not '%s'", grace);
    return true;
}

static bool read_flags(struct batch *batch, struct error *error)
{
    struct invocation *invocation = batch->invocation;
    const char *due = flag_value(invocation, "--due");
    batch->through_slurm = flag_given(invocation, "--slurm");
    batch->workers = default_workers();
    if (!marking_check_flags(invocation, error) || !check_slurm_flags(batch, error) ||
        !flag_number(invocation, "--jobs", 1, MOST_WORKERS, &batch->workers, error) ||
        !flag_number(invocation, "--tasks", 1, MOST_TASKS, &batch->task_count, error))
        return false;
    if (due && !moment_parse(due, &batch->due))
        return error_usage(
            error, "--due takes a time such as '2026-03-01 23:59' or 2026-03-01T23:59+01:00, not '%s'", due);
    batch->request = (struct plan_request){
        .settings = &invocation->settings,
        .download = {invocation->operands.items[0], rubric_names(batch->arena, invocation->settings.course),
                     flag_values(invocation, "--ignore"), .workers = (int)batch->workers},
        .exercises = flag_values(invocation, "--exercise"),
        .roster = flag_value(invocation, "--roster"),
        .gradebook = flag_value(invocation, "--gradebook"),
        .extensions = flag_value(invocation, "--extensions"),
        .due = due ? &batch->due : NULL,
    };
    return read_late_policy(invocation, &batch->request, error) &&
           read_shard(invocation, "--shard", &batch->request.shard, error);
}

// The real path, even if its last parts do not exist yet.
static const char *future_path(struct arena *arena, const char *path)
{
    const char *real = path_real(arena, path), *folder = path_folder(arena, path);
    if (real || strcmp(folder, path) == 0)
        return real ? real : path;
    return *path_name(path) ? path_join(arena, future_path(arena, folder), path_name(path))
                            : future_path(arena, folder);
}

// The instructor's own files are secrets, and no part of the download even if they lie in its folder.
static bool fence_off(struct batch *batch, struct error *error)
{
    static const char *const flags[] = {"--out", "--roster", "--adjust", "--gradebook", "--extensions"};
    struct arena *arena = batch->arena;
    struct settings *settings = &batch->invocation->settings;
    struct strings *skipped = &batch->request.download.skipped;
    const char *download = future_path(arena, batch->request.download.path);
    const char *out = future_path(arena, flag_value(batch->invocation, "--out"));
    if (strcmp(download, out) == 0 || path_is_under(download, path_join(arena, out, "sources")) ||
        path_is_under(download, path_join(arena, out, "feedback")) ||
        path_is_under(download, path_join(arena, out, "state")))
        return error_usage(error,
                           "--out would write over the download; give the grades a folder of their own");
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flag_given(batch->invocation, flags[i]))
            strings_add(arena, skipped, future_path(arena, flag_value(batch->invocation, flags[i])));
    strings_extend(arena, &settings->secrets, *skipped);
    strings_add(arena, &settings->secrets, download);
    strings_add(arena, skipped, settings->course);
    return true;
}

static bool open_machine(struct batch *batch, struct error *error)
{
    if (!settings_open_machine(batch->arena, &batch->invocation->settings, &batch->machine, error))
        return false;
    batch->machine.jobs = 1;
    batch->machine.spares_gpu = true;
    // A worker that has a GPU leaves its core to a compile.
    if (!flag_given(batch->invocation, "--jobs"))
        batch->workers += (long long)batch->machine.timer_count;
    return true;
}

static bool grade_here(struct batch *batch, struct plan_jobs jobs, bool writes_feedback, struct error *error)
{
    struct plan_jobs pending =
        jobs_pending(batch->arena, &batch->store, jobs, batch->machine.toolkit.version);
    size_t rows = jobs_row_count(jobs), done = rows - jobs_row_count(pending);
    if (done)
        fprintf(stderr, "%zu of %zu submissions are graded already.\n", done, rows);
    batch->machine.settings.seed = batch->plan.seed;
    batch->machine.settings.seed_given = true;
    struct local_grading grading = {&batch->store,       &batch->plan,    &batch->machine,
                                    (int)batch->workers, writes_feedback, done};
    return jobs_run(&grading, pending, error);
}

static struct strings task_command(const struct batch *batch)
{
    static const char *const valued[] = {"--device", "--profile", "--nvcc", "--timeout", "--jobs"};
    static const char *const plain[] = {"--no-cache", "--unconfined"};
    struct arena *arena = batch->arena;
    const char *start[] = {install_program(arena),
                           "batch",
                           batch->plan.download,
                           "--out",
                           future_path(arena, batch->store.folder),
                           "--course",
                           batch->invocation->settings.course};
    struct strings command = {0};
    strings_extend(arena, &command, (struct strings){start, COUNT_OF(start)});
    for (size_t i = 0; i < COUNT_OF(valued); i++) {
        const char *value = flag_value(batch->invocation, valued[i]);
        if (value && strcmp(valued[i], "--nvcc") == 0 && strchr(value, '/'))
            value = path_join(arena, future_path(arena, "."), value);
        if (value)
            strings_extend(arena, &command, (struct strings){(const char *[]){valued[i], value}, 2});
    }
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (flag_given(batch->invocation, plain[i]))
            strings_add(arena, &command, plain[i]);
    return command;
}

static bool grade_through_slurm(struct batch *batch, struct error *error)
{
    jobs_pending(batch->arena, &batch->store, plan_list_jobs(batch->arena, &batch->plan), NULL);
    struct slurm_request request = {&batch->store, &batch->plan, (size_t)batch->task_count,
                                    task_command(batch), batch->invocation->passed_on};
    return slurm_run(&request, error);
}

// One task of --slurm: it takes the plan from the output folder, and only adds records.
static bool run_task(struct batch *batch, struct error *error)
{
    struct shard task;
    if (!read_shard(batch->invocation, "--task", &task, error) ||
        !store_open(batch->arena, flag_value(batch->invocation, "--out"), STORE_TASK, &batch->store, error) ||
        !plan_load(batch->arena, &batch->store, &batch->plan, error))
        return false;
    if (strcmp(batch->plan.options, plan_options(batch->arena, &batch->invocation->settings)) != 0)
        return error_usage(error, "the batch in %s is for %s, which this task is not", batch->store.folder,
                           batch->plan.options);
    for (size_t e = 0; e < batch->plan.exercise_count; e++) {
        struct plan_exercise planned = batch->plan.exercises[e], *loaded = &batch->plan.exercises[e];
        if (!plan_load_rubric(batch->arena, batch->invocation->settings.course, planned.name, loaded, error))
            return false;
        if (strcmp(planned.rubric_hash, loaded->rubric_hash) != 0)
            return error_usage(
                error, "the rubric of %s has changed since the job was submitted; run the batch again",
                planned.name);
    }
    return open_machine(batch, error) &&
           grade_here(batch, slurm_share(batch->arena, plan_list_jobs(batch->arena, &batch->plan), task),
                      false, error);
}

// Shards that are run one after another into one folder add up.
static void follow_earlier_run(struct batch *batch)
{
    struct class_plan *earlier = batch->earlier, *plan = &batch->plan;
    bool same = !plan_difference(plan, earlier);
    for (size_t i = 0; same && i < plan->student_count; i++) {
        batch->adds_shard |= plan->students[i].covered && !earlier->students[i].covered;
        plan->students[i].covered |= earlier->students[i].covered;
    }
    if (earlier->seed != plan->seed)
        fprintf(stderr, "The seed was %u, so everything is graded again.\n", earlier->seed);
    if (earlier->late_penalty > 0 && !flag_given(batch->invocation, "--late-penalty"))
        plan_warn(batch->arena, plan, "The last run had --late-penalty %g%%, and this one has none.",
                  100 * earlier->late_penalty);
}

// A forgotten --adjust loses no marks.
static void keep_adjustments(struct batch *batch)
{
    struct adjustments held;
    struct error lost;
    if (!adjustments_load(batch->arena, &batch->store, batch->earlier, &held, &lost))
        fprintf(stderr, "%s.\n", text_printable(batch->arena, bytes_of(lost.message)));
    adjustments_attach(batch->arena, &batch->plan, held);
    size_t kept = held.count - batch->plan.waiting.count;
    if (kept && !flag_given(batch->invocation, "--adjust"))
        fprintf(stderr,
                "Keeping %zu adjustment%s from the last --adjust; a file with only the header drops them.\n",
                kept, text_plural(kept));
}

static bool make_plan(struct batch *batch, struct error *error)
{
    struct download_options *download = &batch->request.download;
    batch->earlier = ARENA_NEW(batch->arena, struct class_plan);
    if (!plan_load(batch->arena, &batch->store, batch->earlier, NULL))
        batch->earlier = NULL;
    download->encodings =
        plan_encodings(batch->arena, batch->earlier, flag_value(batch->invocation, "--encoding"));
    download->sandbox = batch->through_slurm
                            ? sandbox_open(batch->arena, batch->invocation->settings.secrets, error)
                            : batch->machine.sandbox;
    return download->sandbox &&
           plan_from_download(batch->arena, &batch->request, &batch->store, &batch->plan, error);
}

static void announce(const struct batch *batch)
{
    const struct class_plan *plan = &batch->plan;
    struct strings names = {0};
    for (size_t e = 0; e < plan->exercise_count; e++)
        strings_add(batch->arena, &names, plan->exercises[e].name);
    fprintf(stderr, "%zu student%s%s%s; grading %s with seed %u%s%s.\n", plan->student_count,
            text_plural(plan->student_count), plan->layout ? " from " : "", plan->layout ? plan->layout : "",
            strings_join(batch->arena, names, ", "), plan->seed, plan->due ? ", due " : "",
            plan->due ? plan->due : "");
}

static bool prepare(struct batch *batch, struct gradebook **gradebook, struct error *error)
{
    const char *download = batch->request.download.path;
    if (!path_real(batch->arena, download))
        return error_usage(error, "there is no folder or archive %s", download);
    // A login node needs no toolkit and no boundary, since nothing is graded there.
    if ((!batch->through_slurm && !open_machine(batch, error)) ||
        !store_open(batch->arena, flag_value(batch->invocation, "--out"),
                    batch->through_slurm ? STORE_DISPATCH : STORE_WRITE, &batch->store, error) ||
        !make_plan(batch, error))
        return false;
    announce(batch);
    if (batch->earlier)
        follow_earlier_run(batch);
    keep_adjustments(batch);
    return marking_apply(batch->invocation, &batch->store, &batch->plan, gradebook, error) &&
           store_set_seed(&batch->store, batch->plan.seed, error);
}

static enum exit_status run_batch(struct invocation *invocation, struct error *error)
{
    struct batch batch = {.invocation = invocation, .arena = invocation->arena};
    struct gradebook *gradebook = NULL;
    signal(SIGXFSZ, SIG_IGN); // a limit on files' size is a full disk, not a crash
    if (!read_flags(&batch, error) || !fence_off(&batch, error))
        return error->status;
    if (flag_given(invocation, "--task"))
        return run_task(&batch, error) ? EXIT_PASSED : error->status;
    if (!prepare(&batch, &gradebook, error))
        return error->status;
    if (batch.through_slurm ? grade_through_slurm(&batch, error)
                            : grade_here(&batch, plan_list_jobs(batch.arena, &batch.plan), true, error))
        return publish_batch(&batch.store, &batch.plan, gradebook, batch.adds_shard, error);
    error_machine(error, "%s\nWhat is graded so far is kept, and the same command goes on from there.",
                  arena_strdup(batch.arena, error->message));
    return EXIT_UNGRADED;
}

static const struct flag flags[] = {
    {"--out", "DIR", "the folder for grades, feedback and the class's page", 'o'},
    {"--exercise", "NAME", "grade only this exercise; may be repeated (default: all that anyone handed in)",
     0},
    {"--roster", "FILE", "the class list; whoever handed in nothing is missing", 0},
    {"--due", "TIME", "grade each student's latest attempt up to this time, such as '2026-03-01 23:59'", 0},
    {"--late-penalty", "PERCENT",
     "of the maximum score, for each day begun after --due; the best attempt then counts", 0},
    {"--grace", "LENGTH", "work that is no later than this, such as 15m, is on time", 0},
    {"--extensions", "FILE", "students' own deadlines: a CSV file of student, due and perhaps exercise", 0},
    {"--ignore", "PATTERN", "leave out these files of the download; may be repeated", 0},
    MARKING_FLAGS,
    {"--jobs", "N", "submissions to grade at once (default: one for each core)", 'j'},
    {"--shard", "I/N", "grade only part I of N, for `merge` to join", 0},
    {"--slurm", NULL, "grade in a Slurm job array; sbatch's options follow --", 0},
    {"--tasks", "N", "the size of that array (default: one task for 25 submissions, at most 16)", 0},
    {"--task", "I/N", "be one task of that array; --slurm passes this itself", 0},
    {0},
};

const struct command command_batch = {
    .name = "batch",
    .order = 50,
    .summary = "grade a class",
    .operands = "DIR_OR_ARCHIVE",
    .least_operands = 1,
    .most_operands = 1,
    .passes_on = true,
    .description = "Grades a download from " PLATFORM_NAMES
                   ", or a folder, archive or file for each student. Running it again goes on where it "
                   "stopped, and redoes only what has changed.",
    .example = "warpgrade batch submissions.zip --out graded\n"
               "warpgrade batch submissions.zip --out graded --roster class.csv --gradebook export.csv\n"
               "warpgrade batch submissions.zip --out graded --slurm -- --gres=gpu:1 --cpus-per-task=8",
    .common_flags = FLAGS_COURSE | FLAGS_MACHINE | FLAGS_SEED | FLAGS_STRICT,
    .flags = flags,
    .run = run_batch,
};
