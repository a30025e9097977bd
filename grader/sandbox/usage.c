// What running processes use, read from /proc and from their folders.

#include "base/file.h"
#include "sandbox/inside.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// Each entry counts as at least this, so that a flood of empty files meets the limit too.
#define ENTRY_BYTES (32 * KIB)

enum {
    DEEPEST_FOLDER = 64
};

// Numbered as in proc(5).
enum field {
    FIELD_PARENT = 4,
    FIELD_SESSION = 6,
    FIELD_USER_TIME = 14,
    FIELD_LAST_TIME = 17,
    FIELD_THREADS = 20,
    FIELD_RESIDENT = 24,
    FIELD_COUNT
};

struct task {
    pid_t id;
    char state;
    long long fields[FIELD_COUNT];
};

static bool read_task(const char *folder, pid_t id, struct task *task)
{
    char text[1024];
    snprintf(text, sizeof text, "%s/%d/stat", folder, id);
    AUTO_CLOSE int file = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? -1 : read(file, text, sizeof text - 1);
    if (size <= 0)
        return false;
    text[size] = '\0';
    // The name before it is the process's own choice.
    char *at = strrchr(text, ')');
    if (!at || strlen(at) < 4)
        return false;
    *task = (struct task){.id = id, .state = at[2]};
    at += 3;
    for (int field = FIELD_PARENT; field < FIELD_COUNT; field++)
        task->fields[field] = strtoll(at, &at, 10);
    return true;
}

static bool next_task(DIR *listing, const char *folder, struct task *task)
{
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        if (id > 0 && read_task(folder, id, task))
            return true;
    }
    if (listing)
        closedir(listing);
    return false;
}

static bool is_busy(const struct task *task)
{
    return task->state == 'R' || task->state == 'D';
}

static double seconds_of(const struct task *task)
{
    long long ticks = 0;
    for (int field = FIELD_USER_TIME; field <= FIELD_LAST_TIME; field++)
        ticks += task->fields[field];
    return (double)ticks / (double)sysconf(_SC_CLK_TCK);
}

static void add_process(struct process_usage *usage, const struct task *process)
{
    char folder[64];
    snprintf(folder, sizeof folder, "/proc/%d/task", process->id);
    struct task first;
    bool has_others = process->fields[FIELD_THREADS] > 1 && read_task(folder, process->id, &first);
    usage->cpu_seconds += seconds_of(process);
    usage->first_thread_seconds += seconds_of(has_others ? &first : process);
    usage->threads += (unsigned)process->fields[FIELD_THREADS];
    long long pages = process->fields[FIELD_RESIDENT];
    bool busy = is_busy(process);
    // The first thread may sleep while others work, or may have ended and so show no memory.
    if (process->fields[FIELD_THREADS] > 1 && !busy) {
        DIR *listing = opendir(folder);
        for (struct task thread; next_task(listing, folder, &thread);) {
            busy = busy || is_busy(&thread);
            pages = thread.fields[FIELD_RESIDENT] > pages ? thread.fields[FIELD_RESIDENT] : pages;
        }
    }
    usage->busy = usage->busy || busy;
    usage->suspended = usage->suspended || process->state == 'T';
    usage->memory_bytes += (size_t)pages * (size_t)sysconf(_SC_PAGESIZE);
}

struct process_usage usage_of_process(pid_t process)
{
    struct process_usage usage = {0};
    struct task task;
    if (read_task("/proc", process, &task))
        add_process(&usage, &task);
    else
        usage.busy = true; // not being able to look must not pass for its sleep
    return usage;
}

struct process_usage usage_of_session(pid_t leader)
{
    struct process_usage usage = {0};
    DIR *listing = opendir("/proc");
    if (!listing)
        return (struct process_usage){.busy = true};
    for (const struct dirent *entry; (entry = readdir(listing));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        struct task task;
        if (id > 0 && getsid(id) == leader && read_task("/proc", id, &task))
            add_process(&usage, &task);
    }
    closedir(listing);
    return usage;
}

pid_t usage_child_of(pid_t parent)
{
    pid_t child = 0;
    DIR *listing = parent > 0 ? opendir("/proc") : NULL;
    for (struct task task; next_task(listing, "/proc", &task);)
        if (task.fields[FIELD_PARENT] == parent)
            child = task.id;
    return child;
}

void usage_kill_children(void)
{
    DIR *listing = opendir("/proc");
    for (struct task task; next_task(listing, "/proc", &task);)
        if (task.fields[FIELD_PARENT] == getpid())
            kill(task.id, SIGKILL);
}

size_t usage_threads_of_user(void)
{
    size_t count = 0;
    DIR *listing = opendir("/proc");
    for (struct task task; next_task(listing, "/proc", &task);) {
        char path[64];
        struct stat status;
        snprintf(path, sizeof path, "/proc/%d", task.id);
        if (stat(path, &status) == 0 && status.st_uid == getuid())
            count += (size_t)task.fields[FIELD_THREADS];
    }
    return count;
}

static size_t room_of(const struct stat *status)
{
    size_t bytes = (size_t)status->st_blocks * 512;
    return bytes > ENTRY_BYTES ? bytes : ENTRY_BYTES;
}

// A folder that is too deep, or closed to us, could hide any amount.
static size_t measure(int parent, const char *name, size_t limit, int depth)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return 0;
    if (!S_ISDIR(status.st_mode))
        return room_of(&status);
    bool closed = (status.st_mode & S_IWUSR) && (status.st_mode & S_IXUSR) && !(status.st_mode & S_IRUSR);
    if (depth == DEEPEST_FOLDER || closed)
        return limit + 1;
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder) {
        descriptor_close(&descriptor);
        return ENTRY_BYTES;
    }
    size_t total = ENTRY_BYTES;
    for (const struct dirent *entry; total <= limit && (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            total += measure(dirfd(folder), entry->d_name, limit - total, depth + 1);
    closedir(folder);
    return total;
}

size_t usage_of_folder(const char *path, size_t limit)
{
    return measure(AT_FDCWD, path, limit, 0);
}

size_t usage_of_unnamed_files(pid_t process, size_t limit)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd", process);
    DIR *listing = opendir(path);
    if (!listing)
        return 0;
    size_t total = 0;
    struct stat status;
    for (const struct dirent *entry; total <= limit && (entry = readdir(listing));)
        if (strcmp(entry->d_name, "0") != 0 && fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 &&
            S_ISREG(status.st_mode) && status.st_nlink == 0)
            total += room_of(&status);
    closedir(listing);
    return total;
}
