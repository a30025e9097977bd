// The step between a debugger and its target. The target inherits the debugger's confinement, and this adds a
// second one that takes back what only the debugger needs.

#include "sandbox/inside.h"

#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static bool narrow(struct arena *arena, char **arguments, struct error *error)
{
    // Everything but /proc. The first domain hides the list of /, so its entries come from our starter.
    struct grants grants = {0};
    char *tops = arena_strdup(arena, getenv(NARROW_TOPS_VARIABLE));
    for (const char *top; (top = strsep(&tops, "/"));)
        if (*top && strcmp(top, "proc") != 0)
            grants_add(arena, &grants, arena_printf(arena, "/%s", top), ACCESS_ANY);
    struct sandbox sandbox = {.arena = arena, .state = ARENA_NEW(arena, struct sandbox_state)};
    struct process_setup setup = {.arena = arena,
                                  .request = &(struct process_request){.uses_gpu = true},
                                  .grants = grants,
                                  .is_nested = true};
    if (grants.count && !landlock_enter(&setup, error))
        return false;
    if (filter_available()) {
        const struct sock_fprog *filter = filter_get(&sandbox, FILTER_GPU | FILTER_DEBUGGED, error);
        if (!filter)
            return false;
        filter_set_self(filter, getpid());
        if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter) != 0)
            return error_errno(error, "cannot load the seccomp filter");
    }
    execv(arguments[0], arguments);
    return error_errno(error, "cannot start %s", arguments[0]);
}

void sandbox_narrow_if_asked(int count, char **arguments)
{
    if (count < 3 || strcmp(arguments[1], SANDBOX_NARROW_ARGUMENT) != 0)
        return;
    struct error error;
    narrow(arena_new(), arguments + 2, &error);
    fprintf(stderr, "%s\n", error.message);
    _exit(EXIT_UNGRADED);
}
