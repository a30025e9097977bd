// The process between warpgrade and each child; see inside.h.

#include "base/file.h"
#include "sandbox/inside.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void keeper_close_from(int first, int kept, int also_kept)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder) {
        for (long descriptor = first, end = sysconf(_SC_OPEN_MAX); descriptor < end; descriptor++)
            if (descriptor != kept && descriptor != also_kept)
                close((int)descriptor);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int descriptor = entry->d_name[0] == '.' ? -1 : (int)strtol(entry->d_name, NULL, 10);
        if (descriptor >= first && descriptor != kept && descriptor != also_kept &&
            descriptor != dirfd(folder))
            close(descriptor);
    }
    closedir(folder);
}

// The new name lets it outlive `pkill -9 warpgrade` and clean up.
void keeper_detach(const char *name)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, name);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
}

static bool place_descriptors(const struct process_setup *setup, int *failures)
{
    int moved[SETUP_DESCRIPTORS];
    if ((*failures = fcntl(*failures, F_DUPFD_CLOEXEC, SETUP_DESCRIPTORS)) < 0)
        return false;
    for (int i = 0; i < SETUP_DESCRIPTORS; i++) {
        moved[i] = setup->descriptors[i] < 0 ? -1 : fcntl(setup->descriptors[i], F_DUPFD, SETUP_DESCRIPTORS);
        if (moved[i] < 0 && setup->descriptors[i] >= 0)
            return false;
    }
    for (int i = 0; i < SETUP_DESCRIPTORS; i++) {
        if (moved[i] < 0)
            close(i);
        else if (dup2(moved[i], i) < 0)
            return false;
    }
    keeper_close_from(SETUP_DESCRIPTORS, *failures, -1);
    return true;
}

static bool become_program(const struct process_setup *setup, int *failures, struct error *error)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!place_descriptors(setup, failures))
        return error_errno(error, "cannot pass descriptors");
    if (setup->request->folder && chdir(setup->request->folder) != 0)
        return error_errno(error, "cannot enter %s", setup->request->folder);
    if (setup->sandbox && !confine_self(setup, error))
        return false;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execve(setup->program, (char *const *)setup->arguments.items, (char *const *)setup->environment.items);
    return error_machine(error, "%s", strerror(errno));
}

// The pipe closes on exec, so anything read from it is a failure.
static struct keeper_start start_process(const struct process_setup *setup)
{
    struct keeper_start start = {0};
    int failures[2];
    pid_t process = pipe2(failures, O_CLOEXEC) == 0 ? fork() : -1;
    if (process < 0) {
        snprintf(start.failure, sizeof start.failure, "%s", strerror(errno));
        return start;
    }
    if (process == 0) {
        struct error error;
        become_program(setup, &failures[1], &error);
        descriptor_write(failures[1], error.message, strlen(error.message));
        _exit(127);
    }
    close(failures[1]);
    if (read(failures[0], start.failure, sizeof start.failure - 1) == 0)
        start.process = process;
    else
        waitpid(process, NULL, 0);
    return start;
}

// Leaves the process unreaped, so that its id still names its group.
static void wait_for_end(pid_t process)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    for (;;) {
        siginfo_t ended = {0};
        if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid == process)
            return;
        if (ended.si_pid)
            waitpid(ended.si_pid, NULL, 0);
        else if (sigwaitinfo(&awaited, NULL) == SIGTERM)
            return;
    }
}

// Confined processes cannot leave their group. A trusted tool's children can, and fall to the keeper.
static int kill_and_reap(pid_t process, bool may_have_strays)
{
    int status = 0;
    kill(-process, SIGKILL);
    waitpid(process, &status, 0);
    for (pid_t reaped; (reaped = waitpid(-1, NULL, may_have_strays ? WNOHANG : 0)) >= 0;) {
        if (reaped == 0) {
            usage_kill_children();
            nanosleep(&(struct timespec){0, 1000000}, NULL);
        }
    }
    return status;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

_Noreturn void keeper_main(struct process_setup *setup, pid_t parent, int replies)
{
    keeper_detach("wg-keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        _exit(0);
    struct keeper_start start = start_process(setup);
    keeper_close_from(0, replies, setup->sandbox ? setup->sandbox->lifeline : -1);
    descriptor_write(replies, &start, sizeof start);
    if (!start.process)
        _exit(0);
    // A Landlock rule for /proc/self lasts only while the kernel remembers that folder.
    char pinned[64];
    snprintf(pinned, sizeof pinned, "/proc/%d/task", start.process);
    open(pinned, O_PATH | O_CLOEXEC);

    wait_for_end(start.process);
    struct keeper_end end = {.status = kill_and_reap(start.process, !setup->filter)};
    struct rusage theirs, own;
    getrusage(RUSAGE_CHILDREN, &theirs);
    getrusage(RUSAGE_SELF, &own);
    end.cpu_seconds = seconds_of(theirs.ru_utime) + seconds_of(theirs.ru_stime);
    // The peak includes the time before exec, when the process was a copy of warpgrade.
    if ((size_t)theirs.ru_maxrss > (size_t)own.ru_maxrss + 4 * MIB / KIB)
        end.memory_bytes = (size_t)theirs.ru_maxrss * KIB;
    descriptor_write(replies, &end, sizeof end);
    _exit(0);
}
