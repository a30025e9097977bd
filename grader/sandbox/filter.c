// The system calls that confined processes may make. What is not listed fails as if the kernel lacked it,
// which makes libc fall back on older calls that are listed.

#include "base/file.h"
#include "sandbox/inside.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

// Stands for the process's own id until that is known. No real id is so large.
#define SELF 0x5e1f5e1f
#define ALLOW SCMP_ACT_ALLOW
#define REFUSE SCMP_ACT_ERRNO(EPERM)
#define PRETEND SCMP_ACT_ERRNO(0)
#define INT_BITS 0xffffffffU
#define NAMESPACES                                                                                \
    (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | \
     CLONE_NEWNET)
#define FILE_ATTRIBUTE_CALLS \
    "chmod fchmodat fchmodat2 chown lchown fchown fchownat utime utimes futimesat utimensat"
#define ANY_ARGUMENTS 0, 0, 0
#define IS(argument, value) argument, INT_BITS, value
#define IOCTL_FAMILY(letter) 1, 0xff00, (letter) << 8

static const struct rule {
    unsigned only_for, not_for; // FILTER_ flags
    uint32_t action;
    const char *calls;
    unsigned argument;
    uint64_t mask, value;
} rules[] = {
    {0, 0, ALLOW,
     "read write readv writev pread64 pwrite64 preadv pwritev lseek close close_range dup dup2 dup3 pipe "
     "pipe2 "
     "sendfile copy_file_range fsync fdatasync ftruncate fadvise64 flock creat "
     "stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat "
     "getdents getdents64 getcwd chdir fchdir umask mkdir mkdirat rmdir unlink unlinkat rename renameat "
     "renameat2 symlink symlinkat "
     "brk mmap munmap mremap mprotect madvise msync mincore mlock munlock memfd_create membarrier "
     "get_mempolicy set_mempolicy mbind "
     "futex set_robust_list set_tid_address rseq sched_yield sched_getaffinity sched_getparam "
     "sched_getscheduler sched_get_priority_max sched_get_priority_min getcpu getpriority "
     "poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd "
     "eventfd2 "
     "sendmsg recvmsg sendto recvfrom shutdown getsockopt getsockname "
     "rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack pause "
     "restart_syscall alarm getitimer setitimer timer_create timer_settime timer_gettime timer_delete "
     "timerfd_create timerfd_settime timerfd_gettime "
     "clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage getrlimit "
     "getpid gettid getppid getpgrp getpgid getsid getuid geteuid getgid getegid getresuid getresgid "
     "getgroups capget "
     "uname sysinfo getrandom arch_prctl execve wait4 waitid exit exit_group",
     ANY_ARGUMENTS},
    {0, 0, REFUSE, "ptrace process_vm_readv process_vm_writev setsid setpgid link linkat truncate",
     ANY_ARGUMENTS},
    // No file boundary covers these, and builds give up when they fail.
    {0, FILTER_SPAWNS, REFUSE, FILE_ATTRIBUTE_CALLS, ANY_ARGUMENTS},
    {FILTER_SPAWNS, 0, PRETEND, FILE_ATTRIBUTE_CALLS " setresuid setresgid setuid setgid", ANY_ARGUMENTS},
    // These could be aimed at what is not the process's own, yet libraries give up when they fail.
    {0, 0, PRETEND, "fchmod sched_setaffinity sched_setscheduler sched_setparam setpriority", ANY_ARGUMENTS},

    // Older Landlock lets a file that may be read be emptied by opening it with O_RDONLY | O_TRUNC.
    {0, 0, ALLOW, "open", 1, O_TRUNC, 0},
    {0, 0, ALLOW, "open", 1, O_ACCMODE, O_WRONLY},
    {0, 0, ALLOW, "open", 1, O_ACCMODE, O_RDWR},
    {0, 0, ALLOW, "openat", 2, O_TRUNC, 0},
    {0, 0, ALLOW, "openat", 2, O_ACCMODE, O_WRONLY},
    {0, 0, ALLOW, "openat", 2, O_ACCMODE, O_RDWR},

    {0, 0, ALLOW, "fallocate", IS(1, 0)}, // other modes get round the limit on a file's size

    // Not F_SETOWN or its kin, which send signals.
    {0, 0, ALLOW, "fcntl", 1, INT_BITS & ~7U, 0}, // F_DUPFD to F_SETLKW
    {0, 0, ALLOW, "fcntl", IS(1, F_DUPFD_CLOEXEC)},
    {0, 0, ALLOW, "fcntl", IS(1, F_ADD_SEALS)},
    {0, 0, ALLOW, "fcntl", IS(1, F_GET_SEALS)},
    {0, 0, ALLOW, "ioctl", IS(1, TCGETS)},
    {0, 0, ALLOW, "ioctl", IS(1, TIOCGWINSZ)},
    {0, 0, ALLOW, "ioctl", IS(1, FIONREAD)},
    {0, 0, ALLOW, "ioctl", IS(1, FIONBIO)},
    {0, 0, ALLOW, "prctl", IS(0, PR_SET_NAME)},
    {0, 0, ALLOW, "prctl", IS(0, PR_GET_NAME)},
    {0, 0, ALLOW, "prlimit64", IS(0, 0)},
    {0, 0, ALLOW, "kill tgkill tkill rt_sigqueueinfo rt_tgsigqueueinfo", IS(0, SELF)},

    {0, FILTER_SPAWNS, ALLOW, "clone", 0, CLONE_THREAD | NAMESPACES, CLONE_THREAD},
    {0, FILTER_SPAWNS, REFUSE, "clone", 0, CLONE_THREAD, 0},
    {0, FILTER_SPAWNS, REFUSE, "fork vfork", ANY_ARGUMENTS},
    {FILTER_SPAWNS, 0, ALLOW, "clone", 0, CLONE_PARENT | NAMESPACES, 0},
    {FILTER_SPAWNS, 0, ALLOW, "fork vfork", ANY_ARGUMENTS},

    // A datagram socket could send to a named one without connecting.
    {0, 0, ALLOW, "socketpair", 1, 0xf, SOCK_STREAM},
    {0, 0, ALLOW, "socketpair", 1, 0xf, SOCK_SEQPACKET},
    {0, FILTER_GPU, REFUSE, "socket", ANY_ARGUMENTS},
    {FILTER_GPU, 0, ALLOW, "bind listen setsockopt", ANY_ARGUMENTS},
    {FILTER_GPU, 0, ALLOW, "ioctl", IOCTL_FAMILY('F')}, // the driver
    {FILTER_GPU, 0, ALLOW, "ioctl", IOCTL_FAMILY(0)},   // unified memory
    {FILTER_GPU, 0, ALLOW, "ioctl", IOCTL_FAMILY(7)},
    {FILTER_GPU, 0, ALLOW, "ioctl", IOCTL_FAMILY('d')}, // NVLink and NVSwitch
    {FILTER_GPU, 0, ALLOW, "ioctl", IOCTL_FAMILY('G')}, // WSL

    {0, FILTER_DEBUGGER, REFUSE, "connect", ANY_ARGUMENTS},
    {FILTER_DEBUGGER, 0, ALLOW, "connect landlock_create_ruleset landlock_add_rule landlock_restrict_self",
     ANY_ARGUMENTS},
    {FILTER_DEBUGGER, 0, ALLOW, "prctl", IS(0, PR_SET_CHILD_SUBREAPER)},
    {FILTER_DEBUGGER, 0, ALLOW, "prctl", IS(0, PR_SET_SECCOMP)},
    {FILTER_DEBUGGED, 0, ALLOW, "accept accept4", ANY_ARGUMENTS},
    {FILTER_DEBUGGED, 0, ALLOW, "mknodat", 2, S_IFMT, S_IFIFO},
    {FILTER_DEBUGGED, 0, ALLOW, "kill", IS(1, 0)},
};

bool filter_available(void)
{
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) != 0 && errno == EFAULT;
}

static bool add_rule(struct arena *arena, scmp_filter_ctx context, const struct rule *rule)
{
    struct scmp_arg_cmp test = {rule->argument, SCMP_CMP_MASKED_EQ, rule->mask, rule->value};
    char *rest = arena_strdup(arena, rule->calls);
    for (const char *name; (name = strsep(&rest, " "));) {
        // Negative for a call that this architecture or this libseccomp lacks.
        int number = seccomp_syscall_resolve_name(name);
        if (number >= 0 && seccomp_rule_add_array(context, rule->action, number, rule->mask != 0, &test) != 0)
            return false;
    }
    return true;
}

// The GPU's driver does not start without a Unix socket, though it need not connect.
static bool add_gpu_sockets(scmp_filter_ctx context)
{
    static const int types[] = {SOCK_STREAM, SOCK_SEQPACKET};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct scmp_arg_cmp tests[] = {{0, SCMP_CMP_MASKED_EQ, INT_BITS, AF_UNIX},
                                       {1, SCMP_CMP_MASKED_EQ, 0xf, types[i]}};
        if (seccomp_rule_add_array(context, ALLOW, SCMP_SYS(socket), COUNT_OF(tests), tests) != 0)
            return false;
    }
    return true;
}

static bool build(struct arena *arena, scmp_filter_ctx context, unsigned kind, struct sock_fprog *filter)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if ((rules[i].only_for & ~kind) == 0 && (rules[i].not_for & kind) == 0 &&
            !add_rule(arena, context, &rules[i]))
            return false;
    if ((kind & FILTER_GPU) && !add_gpu_sockets(context))
        return false;
    AUTO_CLOSE int file = memfd_create("filter", MFD_CLOEXEC);
    struct bytes code;
    if (file < 0 || seccomp_export_bpf(context, file) != 0 || lseek(file, 0, SEEK_SET) != 0 ||
        !descriptor_read(arena, file, "the filter", MIB, &code, NULL))
        return false;
    filter->len = (unsigned short)(code.size / sizeof *filter->filter);
    filter->filter = memcpy(arena_alloc(arena, code.size), code.data, code.size);
    return true;
}

const struct sock_fprog *filter_get(const struct sandbox *sandbox, unsigned kind, struct error *error)
{
    struct sock_fprog *filter = &sandbox->state->filters[kind];
    if (filter->filter)
        return filter;
    scmp_filter_ctx context = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
    bool built = context && seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)) == 0 &&
                 build(sandbox->arena, context, kind, filter);
    seccomp_release(context);
    if (!built)
        error_machine(error, "cannot build the seccomp filter");
    return built ? filter : NULL;
}

void filter_set_self(const struct sock_fprog *filter, pid_t self)
{
    for (size_t i = 0; i < filter->len; i++)
        if (filter->filter[i].k == SELF)
            filter->filter[i].k = (uint32_t)self;
}
