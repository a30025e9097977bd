// What a new process does to itself before it becomes untrusted code.

#include "base/file.h"
#include "sandbox/inside.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_OPEN_FILES = 1024
};

// An inherited soft limit gives way, and a hard one stands.
static bool set_limit(int resource, rlim_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return false;
    limit.rlim_cur = limit.rlim_max = most < limit.rlim_max ? most : limit.rlim_max;
    return setrlimit(resource, &limit) == 0;
}

// warpgrade measures time and memory itself, so that it can name the limit. These hold between its looks.
// Data counts what is reserved and never touched, such as threads' stacks, so it gets room to spare.
static bool set_limits(const struct process_limits *limits)
{
    return set_limit(RLIMIT_CPU, (rlim_t)limits->cpu_seconds + 3) &&
           set_limit(RLIMIT_DATA, 2 * limits->memory_bytes + limits->threads * STACK_BYTES + GIB) &&
           set_limit(RLIMIT_STACK, STACK_BYTES) && set_limit(RLIMIT_FSIZE, limits->file_bytes) &&
           set_limit(RLIMIT_NOFILE, MOST_OPEN_FILES) && set_limit(RLIMIT_CORE, 0) &&
           set_limit(RLIMIT_AS, RLIM_INFINITY) && set_limit(RLIMIT_NPROC, RLIM_INFINITY);
}

// Behind Landlock, root may keep its right to pass file modes: the toolkit may be in somebody's home.
static bool drop_capabilities(bool keep_file_access)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct held[2] = {0}, kept[2] = {0};
    if (syscall(SYS_capget, &header, held) != 0)
        return false;
    if (keep_file_access)
        kept[0].permitted = kept[0].effective = held[0].permitted & CAP_TO_MASK(CAP_DAC_OVERRIDE);
    return syscall(SYS_capset, &header, kept) == 0;
}

// When memory runs out, the kernel should pick this process rather than warpgrade.
static void offer_to_oom_killer(void)
{
    AUTO_CLOSE int file = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (file >= 0)
        descriptor_write(file, "1000", 4);
}

static bool pass_filter_to_bubblewrap(const struct sock_fprog *filter)
{
    filter_set_self(filter, BUBBLEWRAP_PID);
    return descriptor_write(SETUP_FILTER, filter->filter, filter->len * sizeof *filter->filter) &&
           lseek(SETUP_FILTER, 0, SEEK_SET) == 0;
}

bool confine_self(const struct process_setup *setup, struct error *error)
{
    enum boundary boundary = setup->sandbox->boundary;
    umask(077);
    offer_to_oom_killer();
    if (boundary == BOUNDARY_BUBBLEWRAP && setup->filter && !pass_filter_to_bubblewrap(setup->filter))
        return error_errno(error, "cannot write the seccomp filter");
    if (!set_limits(&setup->request->limits))
        return error_errno(error, "cannot set limits");
    // bubblewrap does the rest, and may need to be setuid for it.
    if (boundary == BOUNDARY_BUBBLEWRAP)
        return true;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return error_errno(error, "cannot give up privileges");
    if (boundary == BOUNDARY_LANDLOCK && !landlock_enter(setup, error))
        return false;
    if (boundary == BOUNDARY_USER && !(masks_apply(setup, error) && user_enter(setup, error)))
        return false;
    if (!drop_capabilities(boundary != BOUNDARY_USER))
        return error_errno(error, "cannot drop capabilities");
    // Again, since a change of user clears it.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!setup->filter)
        return true;
    filter_set_self(setup->filter, getpid());
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, setup->filter) == 0 ||
           error_errno(error, "cannot load the seccomp filter");
}
