#ifndef WARPGRADE_SANDBOX_INSIDE_H
#define WARPGRADE_SANDBOX_INSIDE_H

// What the files of this folder share.
//
//   warpgrade --forks--> keeper --forks--> the process, confined, leading a session of its own
//
// warpgrade reads the output and enforces the limits. The keeper only waits: when the process ends, when it
// is told to stop or when warpgrade dies, it kills the whole group, reaps it and sends back how it ended.

#include "sandbox/sandbox.h"

#include <linux/filter.h>
#include <sys/types.h>

#define STACK_BYTES (8 * MIB)

enum boundary {
    BOUNDARY_LANDLOCK,
    BOUNDARY_BUBBLEWRAP,
    BOUNDARY_USER,
    BOUNDARY_NONE,
};

enum path_access {
    ACCESS_NONE, // a secret
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_DEVICE,
    ACCESS_ANY, // for a second Landlock domain, where the first decides
};

// Of two grants that cover a file, the one with the longer path holds.
struct grant {
    const char *path;    // real
    const char *spelled; // as it was asked for, perhaps through links
    enum path_access access;
};

struct grants {
    struct grant *items;
    size_t count;
};

enum {
    FILTER_SPAWNS = 1,
    FILTER_GPU = 2,
    FILTER_DEBUGGER = 4,
    FILTER_DEBUGGED = 8, // talks to a debugger, or is one
    FILTER_KINDS = 16
};

// What a sandbox learns or counts after it has been opened.
struct sandbox_state {
    struct sock_fprog filters[FILTER_KINDS];
    pid_t worker; // whose count this is
    size_t running;
    bool alone;
};

struct sandbox {
    struct arena *arena;
    enum boundary boundary;
    bool proved, has_seccomp;
    const char *why_not;
    const char *root; // holds every sandbox_folder
    const char *library_folder, *own_program;
    const char *bubblewrap;
    struct grants grants; // the system's folders and the secrets
    int lifeline;         // the janitor removes `root` when nobody holds this any more
    int turns;            // locked by whoever has processes running
    struct sandbox_state *state;
};

enum {
    SETUP_REPORT = 3,
    SETUP_CHANNEL = 4,
    SETUP_FILTER = 5, // for bubblewrap to read
    SETUP_STATUS = 6, // for bubblewrap to write
    SETUP_DESCRIPTORS
};

// All that the keeper needs to start one process.
struct process_setup {
    struct arena *arena;
    const struct sandbox *sandbox; // NULL for a trusted tool
    const struct process_request *request;
    const char *program;
    struct strings arguments, environment;
    struct grants grants;
    const struct sock_fprog *filter; // NULL where the kernel has no seccomp
    uid_t user;                      // under BOUNDARY_USER
    bool is_nested;                  // in a debugger, with which it must still share sockets
    int descriptors[SETUP_DESCRIPTORS];
};

// The keeper sends one of each, in this order.
struct keeper_start {
    pid_t process; // 0 on failure
    char failure[500];
};

struct keeper_end {
    int status;
    double cpu_seconds;
    size_t memory_bytes; // the peak, or 0 if it cannot be told
};

// process_setup.c
struct process_limits setup_limits(struct process_limits asked, bool trusted);
bool setup_make(struct process_setup *setup, struct error *error);

// keeper.c
_Noreturn void keeper_main(struct process_setup *setup, pid_t parent, int replies);
// Closes every descriptor from `first` up, but for two.
void keeper_close_from(int first, int kept, int also_kept);
// Leaves warpgrade's session, signal handlers and name behind.
void keeper_detach(const char *name);

// confine.c: runs in the new process, just before exec.
bool confine_self(const struct process_setup *setup, struct error *error);

// grants.c
struct grants grants_standing(struct arena *arena, struct strings secrets);
void grants_add(struct arena *arena, struct grants *grants, const char *path, enum path_access access);
struct grants grants_for(struct arena *arena, const struct sandbox *sandbox,
                         const struct process_request *request);
// The one that holds for `path` among the first `count` of those, or NULL.
const struct grant *grants_covering(const struct grants *grants, size_t count, const char *path);

// narrow.c reads the names in /, joined by slashes, from this variable. It is set only under Landlock.
#define NARROW_TOPS_VARIABLE "WARPGRADE_TOPS"

// landlock.c
int landlock_version(void); // 0 if the kernel has none
bool landlock_enter(const struct process_setup *setup, struct error *error);

// bubblewrap.c
enum {
    BUBBLEWRAP_PID = 2 // the process's id inside
};
struct strings bubblewrap_command(struct process_setup *setup);
int bubblewrap_status(int status);
// Whether what it wrote to SETUP_STATUS shows that the program was started.
bool bubblewrap_got_through(int status_file);

// user.c
bool user_prepare(struct process_setup *setup, struct error *error);
bool user_enter(const struct process_setup *setup, struct error *error);

// masks.c
#define MASK_SIGN ".hidden-by-warpgrade" // a folder inside each mask
// Does nothing where root may not make mounts of its own.
bool masks_apply(const struct process_setup *setup, struct error *error);

// filter.c
bool filter_available(void);
const struct sock_fprog *filter_get(const struct sandbox *sandbox, unsigned kind, struct error *error);
// Fills in the one process that the filter lets signals reach. Only for a forked copy.
void filter_set_self(const struct sock_fprog *filter, pid_t self);

// usage.c
struct process_usage usage_of_process(pid_t process);
struct process_usage usage_of_session(pid_t leader);
// The room that a tree takes, or more than `limit` as soon as that is plain.
size_t usage_of_folder(const char *path, size_t limit);
// The same for the files that a process holds open but that have no name.
size_t usage_of_unnamed_files(pid_t process, size_t limit);
// A process whose parent is `parent`, or 0.
pid_t usage_child_of(pid_t parent);
void usage_kill_children(void);
size_t usage_threads_of_user(void);

// shortage.c
struct shortage_watch {
    unsigned long long kills, refusals; // the kernel's counts at the start
    bool was_full;
};
void shortage_begin(struct shortage_watch *watch, const char *folder);
void shortage_look(struct shortage_watch *watch, const char *folder);
const char *shortage_find(struct arena *arena, struct shortage_watch *watch,
                          const struct process_request *request, const struct process_result *result);

// turns.c
void turns_enter(const struct sandbox *sandbox);
void turns_leave(const struct sandbox *sandbox);

#endif
