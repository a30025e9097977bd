// Whether this machine gave a process what its request promises. A process that fails without it has not
// failed by its own fault.

#include "base/file.h"
#include "sandbox/inside.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

// A tool that cannot write deletes what it had begun, so a folder that was full is seen only nearly so.
#define LEAST_FREE_BYTES (16 * MIB)
#define QUOTA_TEST_BYTES MIB
// Address space that is mapped but never used: libraries, stacks and malloc's arenas.
#define SPARE_ADDRESSES GIB

enum {
    LEAST_FREE_INODES = 32,
    LEAST_OPEN_FILES = 256,
    SPARE_THREADS = 256,
};

// The number after `label` in a small file; 0 if there is none.
static unsigned long long number_in(const char *path, const char *label)
{
    struct arena *arena = arena_new();
    struct bytes text;
    const char *at = file_read(arena, path, 64 * KIB, &text, NULL) ? strstr(text.data, label) : NULL;
    unsigned long long number = at ? strtoull(at + strlen(label), NULL, 10) : 0;
    arena_free(arena);
    return number;
}

// A refusal is counted in our cgroup or in the one above it that set the limit.
static unsigned long long refused_processes(void)
{
    struct arena *arena = arena_new();
    struct bytes groups = {0}, line;
    unsigned long long total = 0;
    file_read(arena, "/proc/self/cgroup", 64 * KIB, &groups, NULL);
    while (bytes_next_line(&groups, &line)) {
        char *entry = arena_strndup(arena, line.data, line.size), *path = strchr(entry, '/');
        const char *root = starts_with(entry, "0::") ? "" : strstr(entry, ":pids:") ? "/pids" : NULL;
        for (char *end = entry + line.size; root && path && end; end = strrchr(path, '/')) {
            *end = '\0';
            total += number_in(arena_printf(arena, "/sys/fs/cgroup%s%s/pids.events", root, path), "max ");
        }
    }
    arena_free(arena);
    return total;
}

static unsigned long long killed_for_memory(void)
{
    return number_in("/proc/vmstat", "\noom_kill ");
}

void shortage_look(struct shortage_watch *watch, const char *folder)
{
    struct statvfs room;
    if (statvfs(folder, &room) != 0)
        return;
    bool is_root = geteuid() == 0;
    watch->was_full |=
        room.f_blocks && (is_root ? room.f_bfree : room.f_bavail) * room.f_frsize < LEAST_FREE_BYTES;
    watch->was_full |= room.f_files && (is_root ? room.f_ffree : room.f_favail) < LEAST_FREE_INODES;
}

void shortage_begin(struct shortage_watch *watch, const char *folder)
{
    *watch = (struct shortage_watch){.kills = killed_for_memory(), .refusals = refused_processes()};
    shortage_look(watch, folder);
}

// A quota shows only to one who writes.
static bool is_over_quota(const char *folder)
{
    AUTO_CLOSE int file = file_nameless(folder);
    return (file < 0 || fallocate(file, 0, 0, QUOTA_TEST_BYTES) != 0) && (errno == EDQUOT || errno == ENOSPC);
}

// Where the kernel promises no more memory than it has, malloc fails and nobody is killed.
static bool cannot_commit(size_t bytes)
{
    return number_in("/proc/sys/vm/overcommit_memory", "") == 2 &&
           number_in("/proc/meminfo", "CommitLimit:") <
               number_in("/proc/meminfo", "Committed_AS:") + bytes / KIB;
}

// `ulimit -u` counts all of the user's threads, and not root's. They are counted only if the whole machine
// has that many.
static rlim_t threads_needed(unsigned promised)
{
    struct rlimit limit;
    if (getuid() == 0 || getrlimit(RLIMIT_NPROC, &limit) != 0)
        return 0;
    rlim_t in_use =
        number_in("/proc/loadavg", "/") + SPARE_THREADS > limit.rlim_max ? usage_threads_of_user() : 0;
    return in_use + SPARE_THREADS > promised ? in_use + SPARE_THREADS : promised;
}

// Soft limits are raised for each process, so only hard ones count. A refused allocation or file leaves no
// trace; running out of time, or writing past the size of a file, ends in a signal.
static const char *low_ulimit(struct arena *arena, const struct process_request *request,
                              const struct process_result *result)
{
    const struct process_limits *limits = &request->limits;
    bool may_have_met_size = result->signal == SIGXFSZ || (request->may_spawn && result->exit_code != 0);
    const struct {
        int resource;
        char letter;
        rlim_t needed, unit; // the shell's
    } ulimits[] = {
        {RLIMIT_AS, 'v', limits->memory_bytes + SPARE_ADDRESSES, KIB},
        {RLIMIT_DATA, 'd', limits->memory_bytes, KIB},
        {RLIMIT_STACK, 's', STACK_BYTES, KIB},
        {RLIMIT_NOFILE, 'n', LEAST_OPEN_FILES, 1},
        {RLIMIT_NPROC, 'u', threads_needed(limits->threads), 1},
        {RLIMIT_FSIZE, 'f', may_have_met_size ? limits->file_bytes : 0, KIB},
        {RLIMIT_CPU, 't', result->exit_code == 0 || result->limit ? 0 : (rlim_t)(result->cpu_seconds + 1.5),
         1},
    };
    for (size_t i = 0; i < COUNT_OF(ulimits); i++) {
        struct rlimit limit;
        if (getrlimit(ulimits[i].resource, &limit) == 0 && limit.rlim_max < ulimits[i].needed)
            return arena_printf(arena, "`ulimit -%c` is only %llu", ulimits[i].letter,
                                (unsigned long long)(limit.rlim_max / ulimits[i].unit));
    }
    return NULL;
}

const char *shortage_find(struct arena *arena, struct shortage_watch *watch,
                          const struct process_request *request, const struct process_result *result)
{
    shortage_look(watch, request->folder);
    if (watch->was_full || is_over_quota(request->folder))
        return "the temporary folder is full; free it, or name another in TMPDIR";
    bool may_be_killed = result->signal == SIGKILL || (request->may_spawn && result->exit_code != 0);
    if ((may_be_killed && !result->stopped && !result->limit && killed_for_memory() > watch->kills) ||
        cannot_commit(request->limits.memory_bytes))
        return "it is out of memory";
    if (refused_processes() > watch->refusals)
        return "its cgroup allows no more processes or threads";
    return low_ulimit(arena, request, result);
}
