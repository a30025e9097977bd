// How a run ended, and whose failure it was. The first cause that applies decides.

#include "base/text.h"
#include "run/attempt.h"

#include <signal.h>

static const struct {
    int number;
    const char *explanation;
} crashes[] = {
    {SIGSEGV,
     "it used memory that is not its own. The usual causes are an index out of range, a null or device "
     "pointer, and a local array too large for the stack"},
    {SIGBUS, "it used memory that is not its own"},
    {SIGABRT,
     "it aborted. The usual causes are a failed assert, an uncaught exception, and a write past the end "
     "of an array"},
    {SIGFPE, "it divided an integer by zero"},
    {SIGILL, "it reached code that cannot run. The usual cause is a function that ends without its return"},
    {SIGTRAP, "it reached code that cannot run. The usual cause is a function that ends without its return"},
};

static const enum outcome limit_outcomes[] = {
    [PROCESS_WALL_LIMIT] = OUTCOME_TIMEOUT,        [PROCESS_CPU_LIMIT] = OUTCOME_TIMEOUT,
    [PROCESS_MEMORY_LIMIT] = OUTCOME_MEMORY_LIMIT, [PROCESS_OUTPUT_LIMIT] = OUTCOME_OUTPUT_LIMIT,
    [PROCESS_FILE_LIMIT] = OUTCOME_OUTPUT_LIMIT,   [PROCESS_THREAD_LIMIT] = OUTCOME_MEMORY_LIMIT,
    [PROCESS_IDLE_LIMIT] = OUTCOME_TIMEOUT,
};

static bool conclude(struct ending *ending, enum outcome outcome, const char *reason)
{
    ending->outcome = outcome;
    ending->reason = reason;
    return true;
}

static const char *find_crash(int number)
{
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        if (crashes[i].number == number)
            return crashes[i].explanation;
    return NULL;
}

static const char *describe_crash(struct arena *arena, int number)
{
    const char *name = process_signal_name(arena, number), *explanation = find_crash(number);
    return explanation ? arena_printf(arena, "The program crashed in host code (%s): %s.", name, explanation)
                       : arena_printf(arena, "The program was ended by %s.", name);
}

static const char *describe_timeout(const struct attempt *attempt)
{
    double seconds = attempt_time_limit(attempt);
    if (attempt->deadline == DEADLINE_WALL)
        return arena_printf(
            attempt->arena,
            "The program and its kernels were still working at the wall-clock limit of %.0f s.",
            attempt_wall_limit(attempt));
    const char *advice = attempt->idle_seconds > seconds / 2
                             ? "It was asleep, or waiting for something that never came."
                         : attempt->device && !attempt->request->timed_on
                             ? "It was computing on the host. Look for a loop in host code "
                               "that goes round far more often than the task needs."
                             : "Look for a loop, in a kernel or in host code, that goes round "
                               "far more often than the task needs.";
    return arena_printf(attempt->arena, "The program ran past its time limit of %g s. %s", seconds, advice);
}

static bool met_a_limit(const struct attempt *attempt, struct ending *ending)
{
    struct arena *arena = attempt->arena;
    const struct process_result *program = process_result(attempt->program);
    const struct report_state *report = report_reader_state(attempt->reader);
    if (attempt->printed_too_much || program->limit == PROCESS_OUTPUT_LIMIT)
        return conclude(
            ending, OUTCOME_OUTPUT_LIMIT,
            arena_printf(
                arena,
                "The program printed more than the limit of %s. Look for a loop that prints without end.",
                process_describe_size(arena, attempt->request->limits.output_bytes)));
    if (program->limit && program->limit != PROCESS_CPU_LIMIT)
        return conclude(ending, limit_outcomes[program->limit],
                        arena_printf(arena, "The program %s.",
                                     process_describe_end(arena, &attempt->program_request, program)));
    if (attempt->deadline == DEADLINE_SLOW)
        return conclude(
            ending, OUTCOME_UNSUPPORTED,
            arena_printf(arena,
                         "The kernels were still finishing blocks after %.0f s. They are slow on the CPU "
                         "device, not endless: use a smaller size or fewer repeats, or a GPU.",
                         attempt->wall_seconds));
    if (attempt->deadline || program->limit) {
        // On a GPU the program spins while it waits, for its neighbours' kernels too.
        ending->may_be_load =
            attempt->had_company && (attempt->deadline == DEADLINE_WALL || !attempt->device);
        return conclude(ending, OUTCOME_TIMEOUT, describe_timeout(attempt));
    }
    // The device goes on with queued kernels after a crash, but the crash came first. SIGPIPE is how the
    // program follows a device that has stopped.
    bool crashed_first =
        program->signal && program->signal != SIGKILL && program->signal != SIGPIPE && !attempt->was_stopped;
    if (report->stopped && !(crashed_first && report->outcome == OUTCOME_TIMEOUT))
        return conclude(ending, report->outcome, report->reason);
    if (attempt->device && process_result(attempt->device)->limit == PROCESS_MEMORY_LIMIT)
        return conclude(
            ending, OUTCOME_MEMORY_LIMIT,
            arena_printf(arena, "The program's kernels needed more memory than the limit of %s allows.",
                         process_describe_size(arena, attempt->request->limits.device_memory_bytes)));
    return false;
}

static const char *first_line(struct arena *arena, const struct buffer *text)
{
    struct bytes rest = buffer_bytes(text), line;
    return bytes_next_line(&rest, &line) ? arena_printf(arena, ": %s", text_excerpt(arena, line, 300)) : "";
}

static bool check_device(const struct attempt *attempt, struct ending *ending, struct error *error)
{
    const struct report_state *report = report_reader_state(attempt->reader);
    const struct process_result *device = process_result(attempt->device);
    if (report->damage)
        return error_machine(error, "the CPU device's report cannot be read: %s. This is a bug in warpgrade",
                             report->damage);
    bool was_interrupted = report->ended && device->exit_code == EXIT_UNGRADED;
    if (report->ended && !was_interrupted)
        return true;
    ending->may_be_load = was_interrupted || (device->signal && !find_crash(device->signal));
    return error_machine(
        error, "%s %s%s. %s",
        attempt->request->timed_on ? "the process that times kernels" : "the CPU device",
        process_describe_end(attempt->arena, &(struct process_request){0}, device),
        first_line(attempt->arena, &attempt->device_errors),
        device->shortage      ? arena_printf(attempt->arena, "This machine is short: %s", device->shortage)
        : ending->may_be_load ? "The signal came from outside warpgrade, or this machine is out of memory"
                              : "This is a bug in warpgrade");
}

// What the recorder says is the student's word, so it only ever leads to a test of our own.
static bool check_gpu(const struct attempt *attempt, struct ending *ending, struct error *error)
{
    const struct report_state *report = report_reader_state(attempt->reader);
    bool suspect = report->gpu_error || (!report->started && !report->damage);
    ending->may_be_load = ending->may_be_load || suspect;
    if (!suspect && ending->outcome != OUTCOME_TIMEOUT)
        return true;
    return gpu_works(attempt->arena, attempt->sandbox, attempt->toolkit, GPU_FOR_PROGRAMS,
                     attempt->request->gpu, error);
}

// Any program can end as the loader does when it fails. So the loader is asked again, in the mode in which it
// only lists what it finds. That runs nothing of the program's own.
static bool check_libraries(const struct attempt *attempt, struct error *error)
{
    struct arena *arena = attempt->arena;
    const struct process_result *program = process_result(attempt->program);
    const char *said = buffer_bytes(&attempt->errors).data;
    if (!(program->exit_code == 127 && strstr(said, "error while loading shared")) &&
        !strstr(said, "not found (required by"))
        return true;
    struct process_request request = attempt->program_request;
    const char *words[] = {"/bin/sh", "-c", "LD_TRACE_LOADED_OBJECTS=1 exec \"$0\"", attempt->executable};
    request.arguments = (struct strings){words, COUNT_OF(words)};
    request.limits = (struct process_limits){.wall_seconds = 20, .output_bytes = MIB};
    request.relay_input = request.has_report = false;
    request.merge_output = true;
    request.channel = 0;
    request.receive = NULL;
    struct process_result listed;
    if (!process_run(arena, attempt->sandbox, &request, &listed, error))
        return false;
    return !strstr(listed.output.data, "not found") ||
           error_machine(error, "the program's libraries cannot be loaded%s",
                         first_line(arena, &attempt->errors));
}

// The kernel sends SIGKILL when the machine is out of memory, and people and daemons send much else.
static bool may_be_from_outside(int number)
{
    return number && !find_crash(number) && number != SIGPIPE && number != SIGXFSZ;
}

static bool check_interference(const struct attempt *attempt, struct ending *ending, struct error *error)
{
    const struct process_result *program = process_result(attempt->program);
    if (attempt->deadline == DEADLINE_STARVED) {
        ending->may_be_load = attempt->had_company;
        return error_machine(error,
                             "this machine is too busy: the run did not get its share of a processor in %.0f "
                             "s. Try again when it has less to do",
                             attempt->wall_seconds);
    }
    if (attempt->was_stopped || program->limit || !may_be_from_outside(program->signal) ||
        attempt_may_raise(attempt, program->signal))
        return true;
    ending->may_be_load = true;
    return error_machine(error, "the program was ended by %s from outside warpgrade%s%s",
                         process_signal_name(attempt->arena, program->signal),
                         program->shortage ? ". This machine is short: " : "",
                         program->shortage ? program->shortage : "");
}

static void judge_program(const struct attempt *attempt, struct ending *ending)
{
    const struct process_result *program = process_result(attempt->program);
    const struct report_state *report = report_reader_state(attempt->reader);
    bool cut = report_reader_is_cut(attempt->reader) && !program->signal;
    if (!attempt->device && (report->damage || cut)) {
        conclude(ending, OUTCOME_CRASH,
                 "The program damaged the record of its run, which is kept on descriptor 3.");
    } else if (program->signal == SIGABRT && attempt->request->options.input_count) {
        // Its own test of its result cannot hold for secret inputs, and may be an assert.
        conclude(ending, OUTCOME_EXITED, NULL);
    } else if (program->signal) {
        ending->may_be_load = may_be_from_outside(program->signal);
        conclude(ending, OUTCOME_CRASH, describe_crash(attempt->arena, program->signal));
    }
}

bool ending_find(const struct attempt *attempt, struct ending *ending, struct error *error)
{
    *ending = (struct ending){OUTCOME_EXITED, NULL, false};
    if (process_result(attempt->program)->lost ||
        (attempt->device && process_result(attempt->device)->lost)) {
        ending->may_be_load = true;
        return error_machine(error, "the run could not start, or was killed from outside warpgrade%s",
                             first_line(attempt->arena, attempt->device_errors.size ? &attempt->device_errors
                                                                                    : &attempt->errors));
    }
    if (!check_libraries(attempt, error) || !check_interference(attempt, ending, error))
        return false;
    if (!met_a_limit(attempt, ending)) {
        if (attempt->device && !check_device(attempt, ending, error))
            return false;
        judge_program(attempt, ending);
    }
    if (attempt->request->timed_on && ending->outcome == OUTCOME_TIMEOUT)
        return gpu_works(attempt->arena, attempt->sandbox, attempt->toolkit, GPU_FOR_TIMING,
                         attempt->request->timed_on, error);
    return attempt->device || check_gpu(attempt, ending, error);
}
