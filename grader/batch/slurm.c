// The records in the output folder say what is done; squeue only says whether to wait for more. So a task may
// be lost in any way at all: whatever lacks a record when the array has left the queue is submitted again.

#include "batch/slurm.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/progress_bar.h"
#include "base/shell.h"
#include "base/text.h"
#include "batch/jobs.h"
#include "sandbox/sandbox.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FOLDER "state/slurm"
#define JOB_FILE FOLDER "/job.json"

enum {
    JOBS_PER_TASK = 25,
    MOST_TASKS = 16,
    MOST_FRUITLESS_ROUNDS = 3,
    TOOL_SECONDS = 120,
    SECONDS_WITHOUT_ANSWER = 600,
    LONGEST_PAUSE = 15, // seconds between questions to the controller, which a whole cluster shares
    LOG_TAIL = 800,
};

static volatile sig_atomic_t interrupted;

struct dispatcher {
    struct arena *arena;
    const struct slurm_request *request;
    struct plan_jobs jobs;
    bool *done;
    size_t task_count;
    const char *work;         // a hash of all that the tasks are to do
    const char *id, *cluster; // of the array in the queue; NULL if there is none, or only one cluster
    const char *reason;       // why its tasks wait, as last told; NULL while one runs
    struct progress_bar bar;
};

struct plan_jobs slurm_share(struct arena *arena, struct plan_jobs jobs, struct shard task)
{
    struct plan_jobs share = {0};
    for (size_t i = task.number - 1; i < jobs.count; i += task.count)
        *ARENA_PUSH(arena, share.items, share.count) = jobs.items[i];
    return share;
}

static void note_interrupt(int number)
{
    interrupted = number;
}

// `said` is its output, or with a failure its complaint.
static bool run_tool(struct arena *arena, struct strings arguments, const char **said)
{
    struct process_request request = {.arguments = arguments, .limits.wall_seconds = TOOL_SECONDS};
    // These would hide some of the user's own jobs from us.
    static const char *const filters[] = {"SQUEUE_STATES",  "SQUEUE_PARTITION", "SQUEUE_NAMES",
                                          "SQUEUE_ACCOUNT", "SQUEUE_USERS",     "SQUEUE_QOS"};
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        strings_add(arena, &request.environment, filters[i]);
    struct process_result result;
    struct error error;
    if (!process_run_trusted(arena, &request, &result, &error)) {
        *said = arena_strdup(arena, error.message);
        return false;
    }
    struct bytes text = result.succeeded ? result.output : result.errors;
    while (text.size && text.data[text.size - 1] == '\n')
        text.size--;
    *said = text.size || result.succeeded ? text_printable(arena, text)
                                          : process_describe_end(arena, &request, &result);
    return result.succeeded;
}

static struct strings command_about_job(struct arena *arena, const struct dispatcher *dispatcher,
                                        const char *tool)
{
    struct strings arguments = {0};
    strings_add(arena, &arguments, tool);
    if (dispatcher->cluster)
        strings_add(arena, &arguments, arena_printf(arena, "--clusters=%s", dispatcher->cluster));
    return arguments;
}

static void forget_job(struct dispatcher *dispatcher)
{
    dispatcher->id = NULL;
    unlink(store_path(dispatcher->arena, dispatcher->request->store, JOB_FILE));
}

static void cancel_job(struct dispatcher *dispatcher)
{
    struct strings arguments = command_about_job(dispatcher->arena, dispatcher, "scancel");
    const char *said;
    strings_add(dispatcher->arena, &arguments, dispatcher->id);
    progress_bar_clear(&dispatcher->bar);
    if (run_tool(dispatcher->arena, arguments, &said))
        fprintf(stderr, "Cancelled Slurm job %s.\n", dispatcher->id);
    forget_job(dispatcher);
}

enum queue_state {
    QUEUE_HAS_JOB,
    QUEUE_LACKS_JOB,
    QUEUE_SILENT
};

// Of the reasons in squeue(1), those that no amount of waiting removes.
static bool is_hopeless(const char *reason)
{
    static const char *const reasons[] = {"PartitionTimeLimit", "PartitionConfig",
                                          "BadConstraints",     "DependencyNeverSatisfied",
                                          "InvalidAccount",     "InvalidQOS",
                                          "AccountNotAllowed",  "QOSNotAllowed",
                                          "MaxMemPerLimit",     NULL};
    // A limit on one job or one node, such as QOSMaxCpuPerJobLimit, and not on how much runs at once.
    return strings_contain((struct strings){(const char **)reasons, COUNT_OF(reasons) - 1}, reason) ||
           starts_with(reason, "QOSMin") ||
           ((starts_with(reason, "QOSMax") || starts_with(reason, "AssocMax")) &&
            (strstr(reason, "PerJob") || strstr(reason, "PerNode")));
}

// Each line is "task ID STATE REASON".
static void note_reason(struct dispatcher *dispatcher, const char *listing)
{
    const char *reason = NULL;
    bool all_wait = true;
    for (struct bytes rest = bytes_of(listing), line; bytes_next_line(&rest, &line);) {
        const char *state = memmem(line.data, line.size, " PENDING ", strlen(" PENDING "));
        all_wait &= state || !starts_with(line.data, "task ");
        reason = state ? state + strlen(" PENDING ") : reason;
    }
    struct bytes now = {reason, all_wait && reason ? strcspn(reason, "\n") : 0};
    if (bytes_equal(now, bytes_of(dispatcher->reason)) || bytes_equal(now, bytes_of("None")))
        return;
    dispatcher->reason = now.size ? arena_strndup(dispatcher->arena, now.data, now.size) : NULL;
    progress_bar_clear(&dispatcher->bar);
    if (dispatcher->reason)
        fprintf(stderr, "Slurm job %s is waiting, for the reason %s.\n", dispatcher->id, dispatcher->reason);
}

static enum queue_state ask_queue(struct dispatcher *dispatcher, struct error *error)
{
    struct arena *arena = arena_new();
    struct strings arguments = command_about_job(arena, dispatcher, "squeue");
    const char *said, *more[] = {"--noheader", "--format=task %i %T %r", "--jobs", dispatcher->id};
    strings_extend(arena, &arguments, (struct strings){more, COUNT_OF(more)});
    enum queue_state state = QUEUE_SILENT;
    if (run_tool(arena, arguments, &said))
        state =
            strstr(said, arena_printf(arena, "task %s_", dispatcher->id)) ? QUEUE_HAS_JOB : QUEUE_LACKS_JOB;
    else if (strstr(said, "Invalid job id"))
        state = QUEUE_LACKS_JOB;
    else
        error_machine(error, "squeue does not answer: %s", said);
    if (state == QUEUE_HAS_JOB)
        note_reason(dispatcher, said);
    arena_free(arena);
    return state;
}

// Returns how many jobs still lack a record. A listing also makes NFS notice files that other machines made.
static size_t count_records(struct dispatcher *dispatcher)
{
    struct arena *arena = arena_new();
    struct strings names;
    folder_list(arena, store_path(arena, dispatcher->request->store, store_record_name(arena, "")), &names,
                NULL);
    size_t lacking = 0, rows = 0, at = 0;
    for (size_t i = 0; i < dispatcher->jobs.count; i++) {
        const struct plan_job *job = &dispatcher->jobs.items[i];
        while (at < names.count && strcmp(names.items[at], job->record) < 0)
            at++;
        if (!dispatcher->done[i] && at < names.count && strcmp(names.items[at], job->record) == 0) {
            dispatcher->done[i] = true;
            rows += job->student_count;
        }
        lacking += !dispatcher->done[i];
    }
    if (rows && dispatcher->id)
        progress_bar_advance(&dispatcher->bar, rows, arena_printf(arena, "Slurm job %s", dispatcher->id));
    else
        dispatcher->bar.done += rows;
    progress_bar_draw(&dispatcher->bar);
    arena_free(arena);
    return lacking;
}

static bool wait_for_job(struct dispatcher *dispatcher, struct error *error)
{
    double started = clock_seconds(), asked = 0, answered = started;
    while (!interrupted) {
        bool finished = count_records(dispatcher) == 0;
        double now = clock_seconds(), pause = (now - started) / 10;
        if (finished || now - asked >= (pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE)) {
            enum queue_state state = ask_queue(dispatcher, error);
            if (state == QUEUE_LACKS_JOB || (state == QUEUE_SILENT && finished)) {
                count_records(dispatcher);
                forget_job(dispatcher);
                return true;
            }
            if (state == QUEUE_HAS_JOB && dispatcher->reason && is_hopeless(dispatcher->reason)) {
                cancel_job(dispatcher);
                return error_machine(
                    error,
                    "Slurm can never start the job, for the reason %s. Change sbatch's options after --",
                    dispatcher->reason);
            }
            asked = now;
            answered = state == QUEUE_SILENT ? answered : now;
            if (now - answered > SECONDS_WITHOUT_ANSWER)
                return false;
        }
        sleep(1);
    }
    cancel_job(dispatcher);
    return error_machine(error, "interrupted");
}

static bool write_script(const struct dispatcher *dispatcher, struct error *error)
{
    struct buffer script = {0};
    buffer_add_string(&script, "#!/bin/sh\nexec");
    for (size_t i = 0; i < dispatcher->request->task_command.count; i++)
        buffer_printf(&script, " %s",
                      shell_quote(dispatcher->arena, dispatcher->request->task_command.items[i]));
    buffer_printf(&script, " --task \"$SLURM_ARRAY_TASK_ID/%zu\"\n", dispatcher->task_count);
    return store_write(dispatcher->request->store, FOLDER "/task.sh", buffer_take(&script, dispatcher->arena),
                       error);
}

// "1,3": the tasks whose share is not all done.
static const char *unfinished_tasks(const struct dispatcher *dispatcher)
{
    struct strings numbers = {0};
    for (size_t task = 0; task < dispatcher->task_count; task++) {
        size_t i = task;
        while (i < dispatcher->jobs.count && dispatcher->done[i])
            i += dispatcher->task_count;
        if (i < dispatcher->jobs.count)
            strings_add(dispatcher->arena, &numbers, arena_printf(dispatcher->arena, "%zu", task + 1));
    }
    return strings_join(dispatcher->arena, numbers, ",");
}

// In sbatch's patterns a percent sign is written twice.
static const char *log_pattern(struct arena *arena, const char *folder)
{
    struct buffer pattern = {0};
    buffer_add_string(&pattern, "--output=");
    for (; *folder; folder++)
        buffer_add(&pattern, *folder == '%' ? "%%" : folder, *folder == '%' ? 2 : 1);
    buffer_add_string(&pattern, "/%A_%a.log");
    return buffer_take(&pattern, arena).data;
}

static bool submit(struct dispatcher *dispatcher, bool again, struct error *error)
{
    struct arena *arena = dispatcher->arena;
    const struct store *store = dispatcher->request->store;
    if (!write_script(dispatcher, error))
        return false;
    const char *folder = path_real(arena, store_path(arena, store, FOLDER)),
               *tasks = unfinished_tasks(dispatcher), *said;
    if (!folder)
        return error_errno(error, "cannot find %s", store_path(arena, store, FOLDER));
    const char *ours[] = {"sbatch", "--parsable", "--job-name=warpgrade", log_pattern(arena, folder)};
    struct strings arguments = {0};
    strings_extend(arena, &arguments, (struct strings){ours, COUNT_OF(ours)});
    strings_extend(arena, &arguments, dispatcher->request->sbatch_options);
    strings_add(arena, &arguments, arena_printf(arena, "--array=%s", tasks));
    strings_add(arena, &arguments, path_join(arena, folder, "task.sh"));
    if (!run_tool(arena, arguments, &said))
        return error_machine(error, "sbatch did not take the job: %s", said);
    // The last line is "ID" or "ID;CLUSTER". A site's plugins may print others before it.
    said = strrchr(said, '\n') ? strrchr(said, '\n') + 1 : said;
    size_t digits = strspn(said, "0123456789");
    if (digits == 0)
        return error_machine(error, "sbatch gave no job's number: %s", said);
    dispatcher->id = arena_strndup(arena, said, digits);
    dispatcher->cluster = said[digits] == ';' ? said + digits + 1 : NULL;
    progress_bar_clear(&dispatcher->bar);
    fprintf(stderr,
            again ? "Resubmitted what was lost as Slurm job %s, with tasks %s of %zu.\n"
                  : "Submitted Slurm job %s, with tasks %s of %zu.\n",
            dispatcher->id, tasks, dispatcher->task_count);
    json_t *job = json_pack("{s:s, s:s?, s:s}", "id", dispatcher->id, "cluster", dispatcher->cluster, "work",
                            dispatcher->work);
    if (store_write(store, JOB_FILE, json_format(arena, job, false), error))
        return true;
    cancel_job(dispatcher);
    return false;
}

static void take_over_job(struct dispatcher *dispatcher)
{
    struct arena *arena = dispatcher->arena;
    struct bytes text;
    if (!file_read(arena, store_path(arena, dispatcher->request->store, JOB_FILE), MIB, &text, NULL))
        return;
    const json_t *job = json_parse(arena, text);
    dispatcher->id = json_get_text(arena, job, "id");
    dispatcher->cluster = json_get_text(arena, job, "cluster");
    if (!dispatcher->id || ask_queue(dispatcher, NULL) == QUEUE_LACKS_JOB)
        forget_job(dispatcher);
    else if (!bytes_equal(json_get_bytes(arena, job, "work"), bytes_of(dispatcher->work)))
        cancel_job(dispatcher);
    else
        fprintf(stderr, "Waiting for Slurm job %s, which an earlier run submitted.\n", dispatcher->id);
}

static bool give_up(const struct dispatcher *dispatcher, const char *id, struct error *error)
{
    struct arena *arena = dispatcher->arena;
    const char *name =
        arena_printf(arena, FOLDER "/%s_%ld.log", id, strtol(unfinished_tasks(dispatcher), NULL, 10));
    const char *path = store_path(arena, dispatcher->request->store, name);
    struct bytes log;
    if (!file_read(arena, path, 16 * MIB, &log, NULL) || log.size == 0)
        return error_machine(
            error,
            "Slurm's tasks graded nothing %d times running, and left no log. The nodes must see "
            "warpgrade, the course and the output folder under the same paths",
            MOST_FRUITLESS_ROUNDS);
    size_t skipped = log.size > LOG_TAIL ? log.size - LOG_TAIL : 0;
    return error_machine(error, "Slurm's tasks graded nothing %d times running. %s ends:\n%s",
                         MOST_FRUITLESS_ROUNDS, path,
                         text_printable(arena, (struct bytes){log.data + skipped, log.size - skipped}));
}

static bool dispatch(struct dispatcher *dispatcher, struct error *error)
{
    size_t lacking = count_records(dispatcher);
    take_over_job(dispatcher);
    progress_bar_start(&dispatcher->bar, dispatcher->bar.done, jobs_row_count(dispatcher->jobs));
    for (int round = 0, fruitless = 0; lacking || dispatcher->id; round++) {
        if (!dispatcher->id && !submit(dispatcher, round > 0, error))
            return false;
        const char *id = dispatcher->id;
        if (!wait_for_job(dispatcher, error))
            return false;
        size_t before = lacking;
        lacking = count_records(dispatcher);
        fruitless = lacking && lacking == before ? fruitless + 1 : 0;
        if (fruitless == MOST_FRUITLESS_ROUNDS)
            return give_up(dispatcher, id, error);
    }
    return true;
}

bool slurm_run(const struct slurm_request *request, struct error *error)
{
    struct arena *arena = arena_new();
    struct dispatcher dispatcher = {arena, request, plan_list_jobs(arena, request->plan),
                                    .task_count = request->task_count};
    dispatcher.done = ARENA_ARRAY(arena, bool, dispatcher.jobs.count);
    if (dispatcher.task_count == 0) {
        size_t count = (jobs_row_count(dispatcher.jobs) + JOBS_PER_TASK - 1) / JOBS_PER_TASK;
        dispatcher.task_count = count < 2 ? 2 : count < MOST_TASKS ? count : MOST_TASKS;
    }
    struct hash hash;
    hash_start(&hash);
    hash_number(&hash, dispatcher.task_count);
    hash_strings(&hash, request->task_command);
    hash_strings(&hash, request->sbatch_options);
    for (size_t i = 0; i < dispatcher.jobs.count; i++)
        hash_string(&hash, dispatcher.jobs.items[i].record);
    dispatcher.work = hash_finish(&hash, arena);
    // Only Ctrl-C cancels the job. After a lost connection it goes on, and the next run takes it over.
    struct sigaction before;
    interrupted = 0;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interrupt}, &before);
    bool finished = dispatch(&dispatcher, error);
    sigaction(SIGINT, &before, NULL);
    progress_bar_clear(&dispatcher.bar);
    arena_free(arena);
    return finished;
}
