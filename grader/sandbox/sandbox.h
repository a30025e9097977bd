#ifndef WARPGRADE_SANDBOX_SANDBOX_H
#define WARPGRADE_SANDBOX_SANDBOX_H

// Every child process starts here. Each has limits, no terminal and only the descriptors named below, and
// leaves nothing running when it ends, when its arena is freed, or when warpgrade dies.
//
// Code that forks workers of its own must wait for them by their ids, since this module has children too.

#include "base/arena.h"

// "landlock", "bubblewrap", "user" or "none" in this variable tries that file boundary and no other.
#define SANDBOX_BOUNDARY_VARIABLE "WARPGRADE_BOUNDARY"

struct sandbox;

// Finds the best file boundary that passes a test with a canary. `secrets` are files and folders that no
// confined process may read, even under a readable folder. They need not exist yet. Only a path that a
// request names inside a secret is let through. The sandbox lives as long as the arena, and forked workers
// may go on using it. NULL on failure.
struct sandbox *sandbox_open(struct arena *arena, struct strings secrets, struct error *error);
bool sandbox_has_boundary(const struct sandbox *sandbox);
// Without a boundary: why each kind failed and how to get one.
const char *sandbox_why_no_boundary(const struct sandbox *sandbox);
// Those in force: "landlock", "bubblewrap" or "user", then "seccomp" and "limits".
struct strings sandbox_layers(const struct sandbox *sandbox);
// install_library_folder(), or a copy of it that confined processes can reach. All of them may read it.
const char *sandbox_library_folder(const struct sandbox *sandbox);

// warpgrade itself, or a copy of it, that confined processes can start once it is among their `readable`.
const char *sandbox_own_program(const struct sandbox *sandbox);

// A private folder for one job, removed with the arena or when warpgrade dies. Processes that share files
// must work in the same one, or in folders under it. NULL on failure.
const char *sandbox_folder(struct arena *arena, const struct sandbox *sandbox, const char *purpose,
                           struct error *error);

// Waits until no process of this sandbox runs in any worker, and holds back those of the other workers until
// sandbox_end_alone. The caller must have none running.
void sandbox_begin_alone(const struct sandbox *sandbox);
void sandbox_end_alone(const struct sandbox *sandbox);
// Whether another worker has a process running now.
bool sandbox_has_company(const struct sandbox *sandbox);

// `INSTALL_DEVICE SANDBOX_NARROW_ARGUMENT PROGRAM ARGUMENT...` gives up a debugger's rights and becomes
// PROGRAM.
#define SANDBOX_NARROW_ARGUMENT "--narrow"
// Does that, if these are main's arguments. Otherwise it returns.
void sandbox_narrow_if_asked(int count, char **arguments);

// Zero stands for the default in docs/limits.md.
struct process_limits {
    double wall_seconds, cpu_seconds;
    double idle_seconds; // at a stretch, with nothing to do; zero sets no limit
    size_t memory_bytes; // resident, with its children
    size_t output_bytes; // stdout and stderr together
    size_t file_bytes;   // one file, and all that it adds to the writable folders
    unsigned threads;    // with its children's
};

enum process_stream {
    PROCESS_STDOUT,
    PROCESS_STDERR,
    PROCESS_REPORT, // descriptor 3
    PROCESS_STREAM_COUNT
};

struct process_request {
    struct strings arguments;   // the first is a path, or a name to find on the PATH that it will have
    struct strings environment; // "NAME=value". PATH, HOME, TMPDIR and LC_ALL get defaults
    const char *folder;         // where it starts, and may write: in a sandbox_folder
    struct strings readable;    // besides the system's programs, libraries and headers; may be missing
    struct strings writable;    // besides `folder`
    bool may_spawn;             // may start other processes
    bool uses_gpu;
    // A debugging tool, which may also read /proc and connect to Unix sockets. It must start its target
    // through SANDBOX_NARROW_ARGUMENT.
    bool is_debugger;
    struct process_limits limits;

    struct bytes input;
    bool relay_input;  // warpgrade's stdin in place of `input`
    bool merge_output; // stderr goes where stdout does
    bool has_report;   // descriptor 3 is a pipe to `receive`, with no limit of its own
    int channel;       // unless 0, becomes its descriptor 4; the caller still closes it
    // If set, gets the output as it comes, and the result holds none.
    void (*receive)(void *context, enum process_stream stream, struct bytes data);
    void *context;
};

enum process_limit {
    PROCESS_WITHIN_LIMITS,
    PROCESS_WALL_LIMIT,
    PROCESS_CPU_LIMIT,
    PROCESS_MEMORY_LIMIT,
    PROCESS_OUTPUT_LIMIT,
    PROCESS_FILE_LIMIT,
    PROCESS_THREAD_LIMIT,
    PROCESS_IDLE_LIMIT,
};

struct process_result {
    bool succeeded;           // exited with 0, within its limits
    int exit_code, signal;    // the code is -1 after a signal
    enum process_limit limit; // the one that ended it
    bool stopped;             // by process_stop
    bool lost;                // our failure: it was killed from outside, or bubblewrap could not start it
    // NULL, or what this machine could not give it: "`ulimit -v` is only 60000". A failure is then ours.
    const char *shortage;
    double cpu_seconds, wall_seconds;
    struct bytes output, errors; // stdout and stderr, up to the limit
};

struct process;

// NULL, with a machine error, if it could not be started. The request is copied, but not what it points to.
struct process *process_start(struct arena *arena, const struct sandbox *sandbox,
                              const struct process_request *request, struct error *error);
// Serves all of them until one has ended, and gives its index. NULL entries are skipped, so put NULL in the
// place of one that you have dealt with. Gives `count` if all are NULL.
size_t process_wait_any(struct process *const *processes, size_t count);
// Serves them for at most `seconds`, returning early when anything happens.
void process_serve(struct process *const *processes, size_t count, double seconds);
// NULL while it runs.
const struct process_result *process_result(const struct process *process);
// Kills it and its children, and waits until they are gone. Harmless if it has ended.
void process_stop(struct process *process);
// Sends a signal to the process alone.
void process_signal(const struct process *process, int number);

struct process_usage {
    double cpu_seconds;
    double first_thread_seconds; // the part of that which each process used on its first thread
    size_t memory_bytes;
    unsigned threads;
    bool busy;      // some thread is running or waiting for a core or a disk
    bool suspended; // by a signal
};

// As last measured, at most a few hundredths of a second ago while it is being served.
struct process_usage process_usage(const struct process *process);

// Starts it and waits. False only when we failed.
bool process_run(struct arena *arena, const struct sandbox *sandbox, const struct process_request *request,
                 struct process_result *result, struct error *error);

// The same for a trusted tool such as git, which is not confined. It gets warpgrade's environment, changed by
// the request's ("NAME" alone removes one), and any `folder` or NULL. Of the limits, only wall time and
// output apply.
bool process_run_trusted(struct arena *arena, const struct process_request *request,
                         struct process_result *result, struct error *error);

// "exited with status 1", "was ended by SIGSEGV", "ran past its limit of 60 s": to follow a tool's name.
const char *process_describe_end(struct arena *arena, const struct process_request *request,
                                 const struct process_result *result);
const char *process_describe_size(struct arena *arena, size_t bytes); // "64 MiB"
const char *process_signal_name(struct arena *arena, int number);     // "SIGSEGV"

#endif
