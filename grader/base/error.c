#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void fill(struct error *error, enum exit_status status, const char *format, va_list arguments)
{
    if (!error)
        return;
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, arguments);
}

bool error_usage(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fill(error, EXIT_USAGE, format, arguments);
    va_end(arguments);
    return false;
}

bool error_machine(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fill(error, EXIT_UNGRADED, format, arguments);
    va_end(arguments);
    return false;
}

bool error_errno(struct error *error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    fill(error, EXIT_UNGRADED, format, arguments);
    va_end(arguments);
    if (error) {
        size_t used = strlen(error->message);
        snprintf(error->message + used, sizeof error->message - used, ": %s", strerror(cause));
    }
    errno = cause;
    return false;
}

bool error_is_shortage(int cause)
{
    return cause == EMFILE || cause == ENFILE || cause == ENOMEM || cause == ENOSPC || cause == EDQUOT ||
           cause == EIO;
}

void error_out_of_memory(void)
{
    fputs("warpgrade: out of memory\n", stderr);
    _exit(EXIT_UNGRADED);
}
