#ifndef WARPGRADE_BASE_ERROR_H
#define WARPGRADE_BASE_ERROR_H

// Failures of the user's request or of this machine. A student's failure is a verdict, never an error.

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum exit_status {
    EXIT_PASSED = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_UNGRADED = 3,
};

struct error {
    enum exit_status status;
    char message[2048];
};

// These fill `error`, which may be NULL, and return false so that a caller can return them.
bool error_usage(struct error *error, const char *format, ...) PRINTF_LIKE(2);
bool error_machine(struct error *error, const char *format, ...) PRINTF_LIKE(2);
// A machine error followed by errno's text.
bool error_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);

// Whether this errno tells of the machine, not of what was asked for.
bool error_is_shortage(int cause);

_Noreturn void error_out_of_memory(void);

#endif
