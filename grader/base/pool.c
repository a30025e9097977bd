// Each worker has a socket pair. The parent sends a job's number; the worker answers with a size and that
// many bytes. The end of the stream means "stop" to a worker and "it died" to the parent. The stopping
// signals are blocked except while the parent waits, so `done` is never cut short.

#include "base/pool.h"

#include "base/file.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define READ_SIZE (64 * KIB)

static const int stopping_signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t caught_signal;

struct worker {
    pid_t pid; // 0 if there is none in this place
    int socket;
    struct arena *arena; // owns its temporary folder
    size_t job;
    struct buffer answer;
};

struct crew {
    const struct pool *pool;
    struct pool_outcome *outcomes; // NULL unless they are kept
    struct arena *keeper;
    struct worker *workers;
    struct pollfd *waits;
    size_t size, next_job, ended;
    sigset_t old_mask;
    struct sigaction old_actions[COUNT_OF(stopping_signals)];
};

static void note_signal(int number)
{
    caught_signal = number;
}

static void catch_signals(struct crew *crew)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(stopping_signals); i++)
        sigaddset(&blocked, stopping_signals[i]);
    sigprocmask(SIG_BLOCK, &blocked, &crew->old_mask);
    caught_signal = 0;
    for (size_t i = 0; i < COUNT_OF(stopping_signals); i++) {
        sigaction(stopping_signals[i], NULL, &crew->old_actions[i]);
        if (crew->old_actions[i].sa_handler != SIG_IGN) // as under nohup
            sigaction(stopping_signals[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
    }
}

static void restore_signals(const struct crew *crew)
{
    for (size_t i = 0; i < COUNT_OF(stopping_signals); i++)
        sigaction(stopping_signals[i], &crew->old_actions[i], NULL);
    sigprocmask(SIG_SETMASK, &crew->old_mask, NULL);
}

static bool send_all(int socket, const void *data, size_t size)
{
    for (size_t sent = 0; sent < size;) {
        ssize_t count = send(socket, (const char *)data + sent, size - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        sent += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static bool receive_job(int socket, uint64_t *job)
{
    ssize_t count;
    do
        count = recv(socket, job, sizeof *job, MSG_WAITALL);
    while (count < 0 && errno == EINTR);
    return count == sizeof *job;
}

static _Noreturn void serve(const struct pool *pool, int socket)
{
    for (uint64_t job; receive_job(socket, &job);) {
        struct arena *arena = arena_new();
        struct buffer output = {0};
        pool->work(pool->context, arena, job, &output);
        arena_free(arena);
        fflush(NULL);
        uint64_t size = output.size;
        if (!send_all(socket, &size, sizeof size) || !send_all(socket, output.data, output.size))
            _exit(EXIT_UNGRADED);
        buffer_free(&output);
    }
    _exit(0);
}

static _Noreturn void become_worker(const struct crew *crew, pid_t parent, const char *folder, int socket)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent || setenv("TMPDIR", folder, 1) != 0)
        _exit(EXIT_UNGRADED);
    for (size_t i = 0; i < crew->size; i++)
        if (crew->workers[i].pid)
            close(crew->workers[i].socket);
    restore_signals(crew);
    serve(crew->pool, socket);
}

static bool start_worker(struct crew *crew, struct worker *worker, struct error *error)
{
    struct arena *arena = arena_new();
    const char *folder = folder_temporary(arena, "worker", error);
    int sockets[2];
    if (!folder || (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0 &&
                    !error_errno(error, "cannot start a worker"))) {
        arena_free(arena);
        return false;
    }
    fflush(NULL);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        close(sockets[0]);
        become_worker(crew, parent, folder, sockets[1]);
    }
    if (pid < 0) {
        error_errno(error, "cannot start a worker");
        close(sockets[0]);
        arena_free(arena);
    } else {
        *worker = (struct worker){.pid = pid, .socket = sockets[0], .arena = arena};
    }
    close(sockets[1]);
    return pid > 0;
}

// Returns its wait status.
static int stop_worker(struct worker *worker)
{
    int status = 0;
    kill(worker->pid, SIGKILL);
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close(worker->socket);
    arena_free(worker->arena);
    buffer_free(&worker->answer);
    worker->pid = 0;
    return status;
}

// A send fails only if the worker is dead, which the next wait reports.
static void give_next_job(struct crew *crew, struct worker *worker)
{
    uint64_t job = worker->job = crew->next_job++;
    buffer_free(&worker->answer);
    send_all(worker->socket, &job, sizeof job);
}

// A machine that is short of processes goes on with the workers that it has.
static bool fill_places(struct crew *crew, struct error *error)
{
    for (size_t i = 0; i < crew->size && crew->next_job < crew->pool->job_count; i++) {
        if (crew->workers[i].pid)
            continue;
        if (!start_worker(crew, &crew->workers[i], error))
            return crew->next_job > crew->ended;
        give_next_job(crew, &crew->workers[i]);
    }
    return true;
}

static const char *describe_death(struct arena *arena, int status)
{
    if (WIFSIGNALED(status))
        return arena_printf(arena, "its worker ended with signal %d (%s)", WTERMSIG(status),
                            strsignal(WTERMSIG(status)));
    return arena_printf(arena, "its worker exited with status %d", WEXITSTATUS(status));
}

static bool answer_is_whole(const struct buffer *answer)
{
    uint64_t size;
    if (answer->size < sizeof size)
        return false;
    memcpy(&size, answer->data, sizeof size);
    return answer->size - sizeof size >= size;
}

static bool hear_from(struct crew *crew, struct worker *worker, struct error *error)
{
    ssize_t count = read(worker->socket, buffer_reserve(&worker->answer, READ_SIZE), READ_SIZE);
    if (count < 0 && errno == EINTR)
        return true;
    if (count > 0) {
        buffer_resize(&worker->answer, worker->answer.size + (size_t)count);
        if (!answer_is_whole(&worker->answer))
            return true;
    }
    struct arena *arena = crew->outcomes ? crew->keeper : arena_new();
    struct pool_outcome outcome = {.job = worker->job, .output = bytes_of("")};
    if (count > 0) {
        struct bytes answer = buffer_take(&worker->answer, arena);
        outcome.output = (struct bytes){answer.data + sizeof(uint64_t), answer.size - sizeof(uint64_t)};
        if (crew->next_job < crew->pool->job_count)
            give_next_job(crew, worker);
        else
            stop_worker(worker);
    } else {
        outcome.death = describe_death(arena, stop_worker(worker));
    }
    crew->ended++;
    bool going_on = !crew->pool->done || crew->pool->done(crew->pool->context, arena, &outcome, error);
    if (crew->outcomes)
        crew->outcomes[outcome.job] = outcome;
    else
        arena_free(arena);
    return going_on;
}

// ppoll delivers no signal when a descriptor is ready, and Ctrl-C makes them ready by ending the workers.
static bool interrupted(const struct crew *crew)
{
    sigset_t blocked;
    sigprocmask(SIG_SETMASK, &crew->old_mask, &blocked);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    return caught_signal != 0;
}

static bool wait_for_workers(struct crew *crew, struct error *error)
{
    for (size_t i = 0; i < crew->size; i++)
        crew->waits[i] = (struct pollfd){crew->workers[i].pid ? crew->workers[i].socket : -1, POLLIN, 0};
    int ready = ppoll(crew->waits, crew->size, &(struct timespec){.tv_sec = 1}, &crew->old_mask);
    if (ready < 0 && errno != EINTR)
        return error_errno(error, "cannot wait for the workers");
    if (interrupted(crew))
        return error_machine(error, "interrupted");
    if (ready == 0 && crew->pool->tick)
        crew->pool->tick(crew->pool->context);
    for (size_t i = 0; ready > 0 && i < crew->size; i++)
        if (crew->waits[i].revents && !hear_from(crew, &crew->workers[i], error))
            return false;
    return true;
}

static bool run_crew(struct crew crew, struct error *error)
{
    const struct pool *pool = crew.pool;
    struct arena *arena = arena_new();
    crew.size = (size_t)(pool->workers > 0 ? pool->workers : pool_cores());
    if (crew.size > pool->job_count)
        crew.size = pool->job_count;
    crew.workers = ARENA_ARRAY(arena, struct worker, crew.size);
    crew.waits = ARENA_ARRAY(arena, struct pollfd, crew.size);
    catch_signals(&crew);
    bool going_on = true;
    while (going_on && crew.ended < pool->job_count)
        going_on = fill_places(&crew, error) && wait_for_workers(&crew, error);
    for (size_t i = 0; i < crew.size; i++)
        if (crew.workers[i].pid)
            stop_worker(&crew.workers[i]);
    restore_signals(&crew);
    arena_free(arena);
    return going_on;
}

bool pool_run(const struct pool *pool, struct error *error)
{
    return run_crew((struct crew){.pool = pool}, error);
}

struct pool_outcome *pool_collect(struct arena *arena, const struct pool *pool, struct error *error)
{
    struct pool_outcome *outcomes = ARENA_ARRAY(arena, struct pool_outcome, pool->job_count);
    return run_crew((struct crew){.pool = pool, .keeper = arena, .outcomes = outcomes}, error) ? outcomes
                                                                                               : NULL;
}

// Whole cores allowed by a container's quota, rounded up; 0 without one.
static long quota_cores(void)
{
    struct arena *arena = arena_new();
    struct bytes text;
    long cores = 0;
    if (file_read(arena, "/sys/fs/cgroup/cpu.max", KIB, &text, NULL)) {
        char *rest;
        long quota = strtol(text.data, &rest, 10), period = strtol(rest, NULL, 10);
        if (quota > 0 && period > 0)
            cores = (quota + period - 1) / period;
    }
    arena_free(arena);
    return cores;
}

int pool_cores(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                     : sysconf(_SC_NPROCESSORS_ONLN);
    long quota = quota_cores();
    if (quota > 0 && quota < cores)
        cores = quota;
    return cores > 0 ? (int)cores : 1;
}
