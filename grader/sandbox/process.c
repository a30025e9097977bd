// warpgrade's side of a child process: its pipes, its limits and how it ended.

#include "base/buffer.h"
#include "base/clock.h"
#include "base/file.h"
#include "sandbox/inside.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MEASURE_EVERY 0.025
#define MEASURE_CHILDREN_EVERY 0.1 // which means going through all of /proc
#define MEASURE_FILES_EVERY 0.1
// A longer gap between two looks means that warpgrade was suspended or held up, which is not the child's
// time.
#define LONGEST_GAP 1.0

enum slot {
    SLOT_REPLIES = PROCESS_STREAM_COUNT,
    SLOT_INPUT,
    SLOT_COUNT
};

struct process {
    struct arena *arena;
    const struct sandbox *sandbox;
    struct process_request request;
    pid_t owner, keeper, id;
    int descriptors[SLOT_COUNT];
    int wrapper_status; // under bubblewrap; else -1
    struct buffer captured[PROCESS_STREAM_COUNT], unsent_input;
    size_t output_size, first_file_bytes;
    double last_look, last_measure, last_file_measure;
    double idle_since; // in wall_seconds
    struct shortage_watch shortage;
    struct process_usage usage;
    bool ended;
    struct process_result result;
};

// Starting

static int sealed_input(struct bytes input)
{
    int file = memfd_create("input", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file >= 0 && (!descriptor_write(file, input.data, input.size) || lseek(file, 0, SEEK_SET) != 0 ||
                      fcntl(file, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) != 0))
        descriptor_close(&file);
    return file;
}

// Our end never blocks.
static bool open_pipe(int *reader, int *writer, const int *ours)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *reader = ends[0];
    *writer = ends[1];
    return fcntl(*ours, F_SETFL, O_NONBLOCK) == 0;
}

static bool open_descriptors(struct process *process, struct process_setup *setup)
{
    const struct process_request *request = &process->request;
    int *ours = process->descriptors, *theirs = setup->descriptors;
    if (request->relay_input ? !open_pipe(&theirs[0], &ours[SLOT_INPUT], &ours[SLOT_INPUT])
                             : (theirs[0] = sealed_input(request->input)) < 0)
        return false;
    bool wanted[] = {true, !request->merge_output, request->has_report};
    for (int stream = 0; stream < PROCESS_STREAM_COUNT; stream++)
        if (wanted[stream] && !open_pipe(&ours[stream], &theirs[stream + 1], &ours[stream]))
            return false;
    if (request->merge_output && (theirs[2] = fcntl(theirs[1], F_DUPFD_CLOEXEC, 0)) < 0)
        return false;
    if (request->channel > 0 && (theirs[SETUP_CHANNEL] = fcntl(request->channel, F_DUPFD_CLOEXEC, 0)) < 0)
        return false;
    if (!setup->sandbox || setup->sandbox->boundary != BOUNDARY_BUBBLEWRAP)
        return true;
    return (process->wrapper_status = memfd_create("status", MFD_CLOEXEC)) >= 0 &&
           (theirs[SETUP_STATUS] = fcntl(process->wrapper_status, F_DUPFD_CLOEXEC, 0)) >= 0 &&
           (!setup->filter || (theirs[SETUP_FILTER] = memfd_create("filter", MFD_CLOEXEC)) >= 0);
}

static bool read_reply(const struct process *process, void *reply, size_t size)
{
    ssize_t got;
    while ((got = read(process->descriptors[SLOT_REPLIES], reply, size)) < 0 && errno == EINTR)
        continue;
    return got == (ssize_t)size;
}

static void reap_keeper(const struct process *process)
{
    while (waitpid(process->keeper, NULL, 0) < 0 && errno == EINTR)
        continue;
}

static bool start_keeper(struct process *process, struct process_setup *setup, struct error *error)
{
    const char *name = process->request.arguments.items[0];
    int replies[2];
    if (!open_descriptors(process, setup) || pipe2(replies, O_CLOEXEC) != 0)
        return error_errno(error, "cannot start %s", name);
    process->descriptors[SLOT_REPLIES] = replies[0];
    process->keeper = fork();
    if (process->keeper == 0)
        keeper_main(setup, process->owner, replies[1]);
    descriptor_close(&replies[1]);
    if (process->keeper < 0)
        return error_errno(error, "cannot start %s", name);
    struct keeper_start start = {0};
    if (read_reply(process, &start, sizeof start) && start.process) {
        process->id = start.process;
        return true;
    }
    reap_keeper(process);
    return error_machine(error, "cannot start %s: %s", name,
                         start.failure[0] ? start.failure : "it was killed");
}

static size_t folder_bytes(const struct process *process, size_t limit)
{
    size_t total = usage_of_folder(process->request.folder, limit);
    for (size_t i = 0; i < process->request.writable.count && total <= limit; i++)
        if (!path_is_under(process->request.writable.items[i], process->request.folder))
            total += usage_of_folder(process->request.writable.items[i], limit - total);
    return total;
}

static void release(struct process *process)
{
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        descriptor_close(&process->descriptors[slot]);
    descriptor_close(&process->wrapper_status);
    buffer_free(&process->unsent_input);
    process->ended = true;
    if (process->sandbox)
        turns_leave(process->sandbox);
}

static void stop_with_arena(void *object)
{
    struct process *process = object;
    process->request.receive = NULL;
    if (process->owner == getpid())
        process_stop(process);
}

struct process *process_start(struct arena *arena, const struct sandbox *sandbox,
                              const struct process_request *request, struct error *error)
{
    struct process *process = ARENA_NEW(arena, struct process);
    *process = (struct process){
        .arena = arena, .sandbox = sandbox, .request = *request, .owner = getpid(), .wrapper_status = -1};
    process->request.limits = setup_limits(request->limits, !sandbox);
    struct process_setup setup = {.arena = arena_new(), .sandbox = sandbox, .request = &process->request};
    memset(process->descriptors, -1, sizeof process->descriptors);
    memset(setup.descriptors, -1, sizeof setup.descriptors);
    if (sandbox)
        turns_enter(sandbox);
    bool prepared = setup_make(&setup, error);
    if (prepared && sandbox) {
        process->first_file_bytes = folder_bytes(process, 64 * GIB);
        shortage_begin(&process->shortage, request->folder);
    }
    bool started = prepared && start_keeper(process, &setup, error);
    for (int i = 0; i < SETUP_DESCRIPTORS; i++)
        descriptor_close(&setup.descriptors[i]);
    arena_free(setup.arena);
    if (!started) {
        release(process);
        return NULL;
    }
    process->usage.busy = true;
    process->last_look = process->last_measure = process->last_file_measure = clock_seconds();
    arena_defer(arena, stop_with_arena, process);
    return process;
}

// Output and input

static void meet_limit(struct process *process, enum process_limit limit)
{
    if (!process->result.limit)
        process->result.limit = limit;
}

// False when there is nothing more for now.
static bool take_output(struct process *process, enum process_stream stream)
{
    char data[64 * KIB];
    if (process->descriptors[stream] < 0)
        return false;
    ssize_t got = read(process->descriptors[stream], data, sizeof data);
    if (got == 0)
        descriptor_close(&process->descriptors[stream]);
    if (got <= 0)
        return got < 0 && errno == EINTR;
    size_t size = (size_t)got, room = process->request.limits.output_bytes - process->output_size;
    if (stream != PROCESS_REPORT) {
        if (size > room) {
            meet_limit(process, PROCESS_OUTPUT_LIMIT);
            size = room;
        }
        process->output_size += size;
    }
    if (process->request.receive && size)
        process->request.receive(process->request.context, stream, (struct bytes){data, size});
    else if (stream != PROCESS_REPORT)
        buffer_add(&process->captured[stream], data, size);
    return size == (size_t)got;
}

// Writes without the SIGPIPE that would end warpgrade when the child has closed its stdin.
static ssize_t write_quietly(int descriptor, const void *data, size_t size)
{
    struct sigaction before;
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    ssize_t wrote = write(descriptor, data, size);
    int cause = errno;
    sigaction(SIGPIPE, &before, NULL);
    errno = cause;
    return wrote;
}

// A pipe takes up to PIPE_BUF bytes whole or not at all.
static void relay_input(struct process *process)
{
    struct buffer *unsent = &process->unsent_input;
    ssize_t moved;
    if (unsent->size == 0) {
        moved = read(STDIN_FILENO, buffer_reserve(unsent, PIPE_BUF), PIPE_BUF);
        buffer_resize(unsent, moved > 0 ? (size_t)moved : 0);
    } else if ((moved = write_quietly(process->descriptors[SLOT_INPUT], unsent->data, unsent->size)) > 0) {
        buffer_resize(unsent, 0);
    }
    if (moved == 0 || (moved < 0 && errno != EINTR && errno != EAGAIN))
        descriptor_close(&process->descriptors[SLOT_INPUT]);
}

static struct pollfd input_wait(const struct process *process)
{
    if (process->descriptors[SLOT_INPUT] < 0 || process->unsent_input.size)
        return (struct pollfd){process->descriptors[SLOT_INPUT], POLLOUT, 0};
    // Reading the terminal from the background would suspend warpgrade.
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return (struct pollfd){foreground > 0 && foreground != getpgrp() ? -1 : STDIN_FILENO, POLLIN, 0};
}

// Limits

// Under bubblewrap, two processes of its own stand above the one that was asked for. 0 if there is none.
static pid_t program_id(const struct process *process)
{
    bool wrapped = process->sandbox && process->sandbox->boundary == BOUNDARY_BUBBLEWRAP;
    return wrapped ? usage_child_of(usage_child_of(process->id)) : process->id;
}

static bool has_too_many_files(const struct process *process, bool running)
{
    size_t limit = process->first_file_bytes + process->request.limits.file_bytes;
    size_t total = folder_bytes(process, limit);
    return total > limit ||
           (running && usage_of_unnamed_files(program_id(process), process->request.limits.memory_bytes) >
                           process->request.limits.memory_bytes);
}

static void judge_usage(struct process *process, double cpu_seconds, size_t memory_bytes)
{
    if (memory_bytes > process->request.limits.memory_bytes)
        meet_limit(process, PROCESS_MEMORY_LIMIT);
    if (cpu_seconds > process->request.limits.cpu_seconds)
        meet_limit(process, PROCESS_CPU_LIMIT);
}

static void measure(struct process *process, double now)
{
    process->last_measure = now;
    bool several = process->request.may_spawn || process->sandbox->boundary == BOUNDARY_BUBBLEWRAP ||
                   !process->sandbox->has_seccomp;
    double used = process->usage.cpu_seconds, most_idle = process->request.limits.idle_seconds;
    process->usage = several ? usage_of_session(process->id) : usage_of_process(process->id);
    if (process->usage.busy || process->usage.suspended || process->usage.cpu_seconds != used)
        process->idle_since = process->result.wall_seconds;
    if (most_idle > 0 && process->result.wall_seconds - process->idle_since > most_idle)
        meet_limit(process, PROCESS_IDLE_LIMIT);
    if (process->usage.threads > process->request.limits.threads)
        meet_limit(process, PROCESS_THREAD_LIMIT);
    judge_usage(process, process->usage.cpu_seconds, process->usage.memory_bytes);
    if (now - process->last_file_measure >= MEASURE_FILES_EVERY) {
        process->last_file_measure = now;
        shortage_look(&process->shortage, process->request.folder);
        if (has_too_many_files(process, true))
            meet_limit(process, PROCESS_FILE_LIMIT);
    }
}

static double advance_clock(struct process *process)
{
    double now = clock_seconds(), gap = now - process->last_look;
    process->result.wall_seconds += gap < LONGEST_GAP ? gap : LONGEST_GAP;
    process->last_look = now;
    return now;
}

static void check_limits(struct process *process)
{
    double now = advance_clock(process);
    double interval = process->request.may_spawn ? MEASURE_CHILDREN_EVERY : MEASURE_EVERY;
    if (process->sandbox && now - process->last_measure >= interval)
        measure(process, now);
    if (process->result.wall_seconds > process->request.limits.wall_seconds)
        meet_limit(process, PROCESS_WALL_LIMIT);
}

// Ending

static void finish(struct process *process)
{
    struct process_result *result = &process->result;
    struct keeper_end end = {.status = W_EXITCODE(0, SIGKILL)};
    result->lost = !read_reply(process, &end, sizeof end);
    if (result->lost)
        kill(-process->id, SIGKILL);
    reap_keeper(process);
    advance_clock(process);
    for (int stream = 0; stream < PROCESS_STREAM_COUNT; stream++)
        while (take_output(process, stream))
            continue;
    if (process->wrapper_status >= 0) {
        result->lost =
            result->lost || (WIFEXITED(end.status) && !bubblewrap_got_through(process->wrapper_status));
        end.status = bubblewrap_status(end.status);
    }
    result->exit_code = WIFEXITED(end.status) ? WEXITSTATUS(end.status) : -1;
    result->signal = WIFSIGNALED(end.status) ? WTERMSIG(end.status) : 0;
    result->stopped = result->stopped && result->signal == SIGKILL;
    result->cpu_seconds =
        end.cpu_seconds > process->usage.cpu_seconds ? end.cpu_seconds : process->usage.cpu_seconds;
    // Judged once more, so that the result does not depend on when we last happened to look.
    if (process->sandbox) {
        judge_usage(process, result->cpu_seconds, end.memory_bytes);
        if (result->signal == SIGXFSZ || has_too_many_files(process, false))
            meet_limit(process, PROCESS_FILE_LIMIT);
        result->shortage = shortage_find(process->arena, &process->shortage, &process->request, result);
    }
    result->succeeded = result->exit_code == 0 && !result->limit;
    result->output = buffer_take(&process->captured[PROCESS_STDOUT], process->arena);
    result->errors = buffer_take(&process->captured[PROCESS_STDERR], process->arena);
    process->usage = (struct process_usage){.cpu_seconds = result->cpu_seconds};
    release(process);
}

void process_stop(struct process *process)
{
    if (process->ended)
        return;
    process->result.stopped = !process->result.limit;
    kill(process->keeper, SIGTERM);
    finish(process);
}

void process_signal(const struct process *process, int number)
{
    struct pollfd ending = {process->descriptors[SLOT_REPLIES], POLLIN, 0};
    pid_t id = process->ended || poll(&ending, 1, 0) != 0 ? 0 : program_id(process);
    if (id > 0)
        kill(id, number);
}

// Waiting

static void serve_one(struct process *process, const struct pollfd *waits)
{
    for (int stream = 0; stream < PROCESS_STREAM_COUNT; stream++)
        if (waits[stream].revents)
            take_output(process, stream);
    if (waits[SLOT_INPUT].revents)
        relay_input(process);
    if (waits[SLOT_REPLIES].revents) {
        finish(process);
        return;
    }
    check_limits(process);
    if (process->result.limit)
        process_stop(process);
}

// poll refuses more entries than `ulimit -n`, even unused ones.
static void poll_used(struct pollfd *waits, struct pollfd *used, size_t count, double seconds)
{
    size_t used_count = 0;
    for (size_t i = 0; i < count; i++)
        if (waits[i].fd >= 0)
            used[used_count++] = waits[i];
    poll(used, used_count, (int)(1000 * seconds));
    for (size_t i = 0; i < count; i++)
        if (waits[i].fd >= 0)
            waits[i] = *used++;
}

void process_serve(struct process *const *processes, size_t count, double seconds)
{
    struct buffer room = {0};
    struct pollfd *waits = (struct pollfd *)buffer_reserve(&room, 2 * count * SLOT_COUNT * sizeof *waits);
    for (size_t i = 0; i < count; i++) {
        bool running = processes[i] && !processes[i]->ended;
        for (int slot = 0; slot < SLOT_COUNT; slot++)
            waits[i * SLOT_COUNT + slot] =
                (struct pollfd){running ? processes[i]->descriptors[slot] : -1, POLLIN, 0};
        if (running)
            waits[i * SLOT_COUNT + SLOT_INPUT] = input_wait(processes[i]);
    }
    poll_used(waits, waits + count * SLOT_COUNT, count * SLOT_COUNT,
              seconds < MEASURE_EVERY ? seconds : MEASURE_EVERY);
    for (size_t i = 0; i < count; i++)
        if (processes[i] && !processes[i]->ended)
            serve_one(processes[i], &waits[i * SLOT_COUNT]);
    buffer_free(&room);
}

size_t process_wait_any(struct process *const *processes, size_t count)
{
    for (;;) {
        bool any = false;
        for (size_t i = 0; i < count; i++) {
            if (processes[i] && processes[i]->ended)
                return i;
            any = any || processes[i];
        }
        if (!any)
            return count;
        process_serve(processes, count, MEASURE_EVERY);
    }
}

const struct process_result *process_result(const struct process *process)
{
    return process->ended ? &process->result : NULL;
}

struct process_usage process_usage(const struct process *process)
{
    return process->usage;
}
