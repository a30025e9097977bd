// A confined program can start no other. Drivers that ask nvidia-smi through popen are ready for a machine
// without that command, but not for a null stream, so they get what a shell gives when a command is missing.

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>

#define NOT_FOUND_STATUS W_EXITCODE(127, 0)

static ssize_t read_nothing(void *cookie, char *bytes, size_t size) // NOLINT(readability-non-const-parameter)
{
    (void)cookie, (void)bytes, (void)size;
    return 0;
}

static ssize_t discard(void *cookie, const char *bytes, size_t size)
{
    (void)cookie, (void)bytes;
    return (ssize_t)size;
}

// pclose hands this on.
static int close_with_status(void *cookie)
{
    (void)cookie;
    return NOT_FOUND_STATUS;
}

__attribute__((visibility("default"))) FILE *popen(const char *command, const char *mode)
{
    FILE *(*real)(const char *, const char *) =
        (FILE * (*)(const char *, const char *)) dlsym(RTLD_NEXT, "popen");
    FILE *stream = real(command, mode);
    if (stream || errno == EINVAL)
        return stream;
    return fopencookie(
        NULL, mode,
        (cookie_io_functions_t){.read = read_nothing, .write = discard, .close = close_with_status});
}
