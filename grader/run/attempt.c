// Watching a run: its output, and the clocks.
//
// The program's own time is the processor time that it uses, and the time in which neither it nor the device
// has anything to do, as in a sleep or a deadlock. Waiting for the device or for a free core is not its own.

#include "run/attempt.h"

#include "base/clock.h"
#include "base/file.h"
#include "protocol/report.h"

#include <math.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#define LOOK_EVERY 0.025
#define LONGEST_GAP 0.5       // a longer one means that warpgrade was suspended
#define GPU_START_SECONDS 2.0 // the driver's start, which runs in the program's process
#define SLOWEST_INSTRUCTIONS_PER_SECOND 25e6
#define LAST_TRY_PATIENCE 6 // times the wall limit
#define SECONDS_BEFORE_BAR 1.0
#define LAST_WORDS_SECONDS 0.5
#define DEVICE_WIND_UP_SECONDS 1.0

static void clear_bar(struct attempt *attempt)
{
    if (attempt->bar.drawn > 0)
        progress_bar_clear(&attempt->bar);
}

static void relay(struct attempt *attempt, int descriptor, struct bytes data)
{
    if (!attempt->request->relay_output)
        return;
    double start = clock_seconds();
    if (data.size && isatty(descriptor)) {
        clear_bar(attempt);
        attempt->is_in_mid_line = data.data[data.size - 1] != '\n';
    }
    descriptor_write(descriptor, data.data, data.size);
    attempt->relay_seconds += clock_seconds() - start;
}

void attempt_receive_from_device(void *context, enum process_stream stream, struct bytes data)
{
    struct attempt *attempt = context;
    if (stream == PROCESS_REPORT)
        report_reader_feed(attempt->reader, data);
    else if (stream == PROCESS_STDERR && attempt->device_errors.size < KIB)
        buffer_add(&attempt->device_errors, data.data, data.size);
}

static void receive_from_program(void *context, enum process_stream stream, struct bytes data)
{
    struct attempt *attempt = context;
    if (stream == PROCESS_REPORT) {
        report_reader_feed(attempt->reader, data);
    } else if (!attempt->printed_too_much) {
        if (stream == PROCESS_STDERR)
            buffer_add(&attempt->errors, data.data, data.size);
        else
            data = transcript_add(&attempt->transcript, data);
        relay(attempt, stream == PROCESS_STDERR ? STDERR_FILENO : STDOUT_FILENO, data);
        attempt->printed_too_much =
            attempt->transcript.text.size + attempt->errors.size > attempt->request->limits.output_bytes;
    }
}

struct strings attempt_libraries(const struct attempt *attempt)
{
    struct strings libraries = {0};
    strings_add(attempt->arena, &libraries, sandbox_library_folder(attempt->sandbox));
    strings_extend(attempt->arena, &libraries, attempt->request->program->library_path);
    if (attempt->libraries)
        strings_add(attempt->arena, &libraries, attempt->libraries);
    return libraries;
}

static double seconds_with(const struct run_limits *limits, size_t memory_bytes)
{
    return limits->seconds + floor(limits->seconds_per_gib * (double)memory_bytes / GIB);
}

void attempt_describe_program(struct attempt *attempt)
{
    struct arena *arena = attempt->arena;
    const struct run_request *request = attempt->request;
    struct process_request *program = &attempt->program_request;
    *program = (struct process_request){
        .folder = attempt->folder,
        .limits = {.wall_seconds = ATTEMPT_NEVER,
                   .cpu_seconds =
                       seconds_with(&request->limits, request->limits.memory_bytes) + GPU_START_SECONDS + 5,
                   .memory_bytes = request->limits.memory_bytes,
                   .output_bytes = 32 * request->limits.output_bytes, // with the marks
                   .file_bytes = RUN_FILE_BYTES + request->written_paths.count * RUN_CAPTURE_BYTES},
        .input = request->input,
        .relay_input = request->relay_input,
        .receive = receive_from_program,
        .context = attempt,
    };
    // By a name that is the same on every run, since programs print it.
    strings_add(arena, &program->arguments, arena_printf(arena, "../%s", path_name(attempt->executable)));
    strings_extend(arena, &program->arguments, request->arguments);

    struct strings libraries = attempt_libraries(attempt);
    strings_add(arena, &program->readable, attempt->executable);
    strings_extend(arena, &program->readable, libraries);
    strings_extend(arena, &program->readable, attempt->toolkit->folders);
    const char *variables[] = {
        arena_printf(arena, "LD_LIBRARY_PATH=%s", strings_join(arena, libraries, ":")),
        arena_printf(arena, PROTOCOL_CUDART_VARIABLE "=%d", attempt->toolkit->cudart_version),
        // Waiting threads would otherwise spin away the program's time, the more so on a loaded machine.
        "OMP_WAIT_POLICY=passive",
    };
    strings_extend(arena, &program->environment, (struct strings){variables, COUNT_OF(variables)});
    if (request->relay_output && isatty(STDOUT_FILENO))
        strings_add(arena, &program->environment, PROTOCOL_TERMINAL_VARIABLE "=1");
}

double attempt_own_seconds(const struct attempt *attempt)
{
    return process_usage(attempt->program).cpu_seconds + attempt->idle_seconds;
}

double attempt_time_limit(const struct attempt *attempt)
{
    return seconds_with(&attempt->request->limits, attempt->peak_bytes);
}

static double time_allowed(const struct attempt *attempt)
{
    return attempt_time_limit(attempt) + (attempt->request->gpu ? GPU_START_SECONDS : 0);
}

double attempt_wall_limit(const struct attempt *attempt)
{
    double kernels = (double)attempt->request->limits.instructions / SLOWEST_INSTRUCTIONS_PER_SECOND;
    return 2 * time_allowed(attempt) + 5 + (attempt->device && !attempt->request->timed_on ? kernels : 0);
}

static struct process_usage device_usage(const struct attempt *attempt)
{
    return attempt->device ? process_usage(attempt->device) : (struct process_usage){0};
}

// The device's other threads only take work off its first, so they must not bring a limit nearer.
static double work_seconds(const struct attempt *attempt)
{
    return attempt_own_seconds(attempt) + device_usage(attempt).first_thread_seconds;
}

// A run that is already alone would gain nothing from another try. What slows it then is outside warpgrade,
// so it is given the wall limit's worth of work, within reason.
static enum deadline deadline_met(const struct attempt *attempt)
{
    double limit = attempt_wall_limit(attempt);
    if (attempt_own_seconds(attempt) > time_allowed(attempt))
        return DEADLINE_TIME;
    double grace = (double)attempt->request->limits.instruction_cap / SLOWEST_INSTRUCTIONS_PER_SECOND;
    bool finishes_blocks =
        attempt->progress_seconds > 0 && attempt->wall_seconds - attempt->progress_seconds < limit / 2;
    limit += finishes_blocks ? grace : 0;
    if (attempt->wall_seconds <= limit)
        return DEADLINE_NONE;
    bool patient = attempt->is_last || !attempt->had_company;
    if (work_seconds(attempt) > limit)
        return finishes_blocks ? DEADLINE_SLOW : DEADLINE_WALL;
    return !patient || attempt->wall_seconds > LAST_TRY_PATIENCE * limit ? DEADLINE_STARVED : DEADLINE_NONE;
}

// The functions are looked for by name, which errs only towards yes.
bool attempt_may_raise(const struct attempt *attempt, int number)
{
    static const struct {
        const char *name;
        int number; // 0 is any
    } means[] = {{"raise", 0},        {"kill", 0},      {"sigqueue", 0},
                 {"timer_create", 0}, {"setitimer", 0}, {"alarm", SIGALRM}};
    struct bytes code = attempt->request->program->executable;
    for (size_t i = 0; i < COUNT_OF(means); i++)
        if ((!means[i].number || means[i].number == number) &&
            memmem(code.data, code.size, means[i].name, strlen(means[i].name)))
            return true;
    return false;
}

static void follow_progress(struct attempt *attempt)
{
    struct launch_progress now = report_reader_state(attempt->reader)->progress, before = attempt->progress;
    bool is_new = now.launch != before.launch || now.blocks != before.blocks;
    if (!is_new && now.blocks_done == before.blocks_done)
        return;
    attempt->progress = now;
    if (now.blocks_done || before.blocks)
        attempt->progress_seconds = attempt->wall_seconds;
    if (!attempt->request->shows_progress)
        return;
    if (is_new) {
        clear_bar(attempt);
        attempt->bar = progress_bar_new(now.blocks_done, now.blocks, " blocks");
    }
    attempt->bar.done = now.blocks_done;
    if (!attempt->is_in_mid_line && clock_seconds() - attempt->bar.started > SECONDS_BEFORE_BAR)
        progress_bar_draw(&attempt->bar);
}

struct clocks {
    double last_look, cpu_seconds;
    bool at_keyboard; // then an idle program may be waiting for its user
};

static void advance_clocks(struct attempt *attempt, struct clocks *clocks)
{
    double now = clock_seconds() - attempt->relay_seconds, gap = now - clocks->last_look;
    if (gap < 2 * LOOK_EVERY)
        return;
    struct process_usage program = process_usage(attempt->program), device = device_usage(attempt);
    attempt->peak_bytes = MAX(attempt->peak_bytes, program.memory_bytes);
    double used = program.cpu_seconds + device.cpu_seconds - clocks->cpu_seconds;
    bool busy = program.busy || device.busy || process_result(attempt->program) || device.suspended ||
                (program.suspended && !attempt_may_raise(attempt, SIGSTOP));
    if (!busy)
        clear_bar(attempt);
    *clocks = (struct clocks){now, clocks->cpu_seconds + used, clocks->at_keyboard};
    gap = gap < LONGEST_GAP ? gap : LONGEST_GAP;
    if (busy || !clocks->at_keyboard)
        attempt->wall_seconds += gap;
    if (!busy && !clocks->at_keyboard && used <= 0)
        attempt->idle_seconds += gap;
    attempt->had_company = attempt->had_company || sandbox_has_company(attempt->sandbox);
}

static bool is_running(const struct process *process)
{
    return process && !process_result(process);
}

static void serve(struct attempt *attempt)
{
    process_serve((struct process *[]){attempt->program, attempt->device}, 2, LOOK_EVERY);
}

static void serve_while_running(struct attempt *attempt, const struct process *process, double seconds)
{
    for (double end = clock_seconds() + seconds; is_running(process) && clock_seconds() < end;)
        serve(attempt);
}

static void serve_until_end(struct attempt *attempt, struct process *process, double seconds)
{
    serve_while_running(attempt, process, seconds);
    if (process)
        process_stop(process);
}

static bool has_failed(struct attempt *attempt)
{
    const struct report_state *report = report_reader_state(attempt->reader);
    const struct process_result *program = process_result(attempt->program);
    if (!program && attempt->device && !is_running(attempt->device) && !report->ended)
        attempt->device_ended_first = true;
    return attempt->deadline || attempt->printed_too_much || attempt->device_ended_first || report->stopped ||
           report->damage || (program && program->limit);
}

void attempt_watch(struct attempt *attempt)
{
    struct clocks clocks = {clock_seconds(), 0, attempt->request->relay_input && isatty(STDIN_FILENO)};
    bool failed = false;
    while (!failed && (is_running(attempt->program) || is_running(attempt->device))) {
        serve(attempt);
        advance_clocks(attempt, &clocks);
        follow_progress(attempt);
        attempt->deadline = deadline_met(attempt);
        failed = has_failed(attempt);
    }
    clear_bar(attempt);
    attempt->was_stopped = is_running(attempt->program);
    // On this signal our library in the program flushes stdout and says where it was.
    if (!attempt->printed_too_much)
        process_signal(attempt->program, SIGXCPU);
    serve_until_end(attempt, attempt->program, attempt->printed_too_much ? 0 : LAST_WORDS_SECONDS);
    if (attempt->deadline && attempt->device) {
        serve_while_running(attempt, attempt->device, DEVICE_WIND_UP_SECONDS);
        // Races are held back until their launch ends, and this one may never.
        process_signal(attempt->device, SIGUSR1);
    }
    serve_until_end(attempt, attempt->device, DEVICE_WIND_UP_SECONDS);
    relay(attempt, STDOUT_FILENO, transcript_end(&attempt->transcript));
}
