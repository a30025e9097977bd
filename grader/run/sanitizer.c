// Findings on a GPU: the program runs once more under each of compute-sanitizer's tools.

#include "base/file.h"
#include "base/install.h"
#include "base/text.h"
#include "run/attempt.h"
#include "run/sanitizer_log.h"

#define LOG_LIMIT (8 * MIB)
#define SLOWDOWN 20

static const char *const tools[] = {"memcheck", "racecheck", "initcheck", "synccheck"};

struct check {
    struct attempt attempt;
    struct buffer log, said;
};

static void receive(void *context, enum process_stream stream, struct bytes data)
{
    struct check *check = context;
    if (stream == PROCESS_REPORT && check->log.size < LOG_LIMIT)
        buffer_add(&check->log, data.data, data.size);
    if (stream == PROCESS_STDERR && check->said.size < KIB)
        buffer_add(&check->said, data.data, data.size);
}

static const char *find_sanitizer(struct arena *arena, const struct toolkit *toolkit)
{
    const char *beside = path_join(arena, path_folder(arena, toolkit->nvcc), "compute-sanitizer");
    const char *found = file_exists(beside) ? beside : path_find_program(arena, "compute-sanitizer");
    return found ? path_real(arena, found) : NULL;
}

static struct process *start_check(struct check *check, const char *sanitizer, const char *tool,
                                   struct error *error)
{
    struct attempt *attempt = &check->attempt;
    struct arena *arena = attempt->arena;
    if (!workspace_prepare(attempt, error))
        return NULL;
    attempt_describe_program(attempt);
    struct process_request *request = &attempt->program_request;
    gpu_run_describe(attempt, false, request);
    struct strings program = request->arguments;
    const char *options[] = {sanitizer,    "--tool",        tool,
                             "--log-file", "/dev/fd/3",     "--target-processes",
                             "all",        "--print-limit", "1000"};
    const char *leaks[] = {"--leak-check", "full"};
    const char *narrow[] = {path_join(arena, sandbox_library_folder(attempt->sandbox), INSTALL_DEVICE),
                            SANDBOX_NARROW_ARGUMENT};
    request->arguments = (struct strings){0};
    strings_extend(arena, &request->arguments, (struct strings){options, COUNT_OF(options)});
    if (strcmp(tool, "memcheck") == 0)
        strings_extend(arena, &request->arguments, (struct strings){leaks, COUNT_OF(leaks)});
    strings_extend(arena, &request->arguments, (struct strings){narrow, COUNT_OF(narrow)});
    strings_extend(arena, &request->arguments, program);
    // What is on PATH is usually a script that starts ../compute-sanitizer/compute-sanitizer.
    const char *home = path_folder(arena, sanitizer);
    strings_add(arena, &request->readable, home);
    strings_add(arena, &request->readable, path_join(arena, path_folder(arena, home), "compute-sanitizer"));
    request->limits.wall_seconds = request->limits.cpu_seconds =
        SLOWDOWN * attempt->request->limits.seconds + 60;
    request->limits.memory_bytes *= 4;
    request->may_spawn = request->is_debugger = request->has_report = true;
    request->relay_input = false;
    request->receive = receive;
    request->context = check;
    return process_start(arena, attempt->sandbox, request, error);
}

static bool read_check(struct check *check, const char *tool, struct observation *observation,
                       struct error *error)
{
    struct arena *arena = check->attempt.arena;
    const struct process_result *result = process_result(check->attempt.program);
    const char *problem;
    if (sanitizer_log_read(arena, check->attempt.request->program, buffer_bytes(&check->log), observation,
                           &problem))
        return true;
    // After a fault of the program's, the other tools may well not finish.
    if (observation->finding_count)
        return true;
    return error_machine(
        error, "compute-sanitizer's %s could not check the run: %s. It %s. %s", tool, problem,
        process_describe_end(arena, &check->attempt.program_request, result),
        text_excerpt(arena, buffer_bytes(check->said.size ? &check->said : &check->log), 300));
}

// What the recorder has seen for itself.
static void add_launch_findings(struct arena *arena, struct observation *observation)
{
    bool told_of_refusal = false, told_of_text = observation->unflushed_text.size == 0, faulted = false;
    for (size_t i = 0; i < observation->launch_count; i++) {
        const struct launch *launch = &observation->launches[i];
        struct finding finding = {.place = launch->place, .kernel = launch->kernel, .count = 1};
        if (launch->error && !told_of_refusal && !faulted) {
            finding.kind = FINDING_BAD_LAUNCH;
            finding.message =
                arena_printf(arena, "%s never ran. Its launch was refused with %s: %s.", launch->kernel,
                             launch->error, launch->refusal ? launch->refusal : "no reason was given");
            told_of_refusal = true;
        } else if (!launch->error && !launch->flushed && !told_of_text) {
            finding.kind = FINDING_MISSING_SYNC;
            finding.message = "The program ended without waiting for a kernel that prints.";
            finding.remedy = "Wait for the kernel with cudaDeviceSynchronize() before main returns.";
            told_of_text = true;
        }
        if (finding.message)
            *ARENA_PUSH(arena, observation->findings, observation->finding_count) = finding;
        faulted = faulted || launch->fault;
    }
}

bool sanitizer_add_findings(const struct attempt *finished, struct observation *observation,
                            struct error *error)
{
    struct arena *arena = finished->arena;
    const char *sanitizer = find_sanitizer(arena, finished->toolkit);
    if (!sanitizer)
        return error_machine(
            error, "findings on a GPU need compute-sanitizer, which is neither beside nvcc nor on PATH");
    add_launch_findings(arena, observation);
    struct check *checks = ARENA_ARRAY(arena, struct check, COUNT_OF(tools));
    struct process *running[COUNT_OF(tools)] = {0};
    bool sound = true;
    for (size_t i = 0; i < COUNT_OF(tools) && sound; i++) {
        checks[i].attempt = (struct attempt){.arena = arena,
                                             .sandbox = finished->sandbox,
                                             .toolkit = finished->toolkit,
                                             .request = finished->request};
        running[i] = checks[i].attempt.program = start_check(&checks[i], sanitizer, tools[i], error);
        sound = running[i] != NULL;
    }
    for (size_t ended; (ended = process_wait_any(running, COUNT_OF(tools))) < COUNT_OF(tools);)
        running[ended] = NULL;
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        sound = sound && read_check(&checks[i], tools[i], observation, error);
        buffer_free(&checks[i].log);
        buffer_free(&checks[i].said);
        if (checks[i].attempt.job)
            folder_remove(checks[i].attempt.job);
    }
    return sound;
}
