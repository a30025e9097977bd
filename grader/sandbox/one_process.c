// Running one process to its end, and saying how that went.

#include "base/text.h"
#include "sandbox/inside.h"

#include <signal.h>

bool process_run(struct arena *arena, const struct sandbox *sandbox, const struct process_request *request,
                 struct process_result *result, struct error *error)
{
    struct process *process = process_start(arena, sandbox, request, error);
    if (!process)
        return false;
    process_wait_any(&process, 1);
    *result = *process_result(process);
    struct bytes rest = result->errors.size ? result->errors : result->output,
                 line = bytes_of("it was killed from outside");
    bytes_next_line(&rest, &line);
    return !result->lost || error_machine(error, "cannot run %s: %s", request->arguments.items[0],
                                          text_excerpt(arena, line, 300));
}

bool process_run_trusted(struct arena *arena, const struct process_request *request,
                         struct process_result *result, struct error *error)
{
    return process_run(arena, NULL, request, result, error);
}

const char *process_describe_size(struct arena *arena, size_t bytes)
{
    static const struct {
        size_t bytes;
        const char *name;
    } units[] = {{GIB, "GiB"}, {MIB, "MiB"}, {KIB, "KiB"}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (bytes && bytes % units[i].bytes == 0)
            return arena_printf(arena, "%zu %s", bytes / units[i].bytes, units[i].name);
    return arena_printf(arena, "%zu bytes", bytes);
}

const char *process_signal_name(struct arena *arena, int number)
{
#define NAMED(name) [name] = #name
    static const char *const names[] = {NAMED(SIGHUP),  NAMED(SIGINT),  NAMED(SIGQUIT), NAMED(SIGILL),
                                        NAMED(SIGTRAP), NAMED(SIGABRT), NAMED(SIGBUS),  NAMED(SIGFPE),
                                        NAMED(SIGKILL), NAMED(SIGSEGV), NAMED(SIGPIPE), NAMED(SIGALRM),
                                        NAMED(SIGTERM), NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGSYS)};
#undef NAMED
    bool named = number > 0 && (size_t)number < COUNT_OF(names) && names[number];
    return named ? names[number] : arena_printf(arena, "signal %d", number);
}

const char *process_describe_end(struct arena *arena, const struct process_request *request,
                                 const struct process_result *result)
{
    struct process_limits limits = setup_limits(request->limits, false);
    switch (result->limit) {
    case PROCESS_WALL_LIMIT:
        return arena_printf(arena, "ran past its limit of %g s", limits.wall_seconds);
    case PROCESS_CPU_LIMIT:
        return arena_printf(arena, "ran past its limit of %g s of processor time", limits.cpu_seconds);
    case PROCESS_MEMORY_LIMIT:
        return arena_printf(arena, "used more than its limit of %s of memory",
                            process_describe_size(arena, limits.memory_bytes));
    case PROCESS_OUTPUT_LIMIT:
        return arena_printf(arena, "printed more than its limit of %s",
                            process_describe_size(arena, limits.output_bytes));
    case PROCESS_FILE_LIMIT:
        return arena_printf(arena, "wrote too many files, or more than its limit of %s",
                            process_describe_size(arena, limits.file_bytes));
    case PROCESS_THREAD_LIMIT:
        return arena_printf(arena, "started more than its limit of %u threads", limits.threads);
    case PROCESS_IDLE_LIMIT:
        return arena_printf(arena, "sat idle for %g s", limits.idle_seconds);
    case PROCESS_WITHIN_LIMITS:
        break;
    }
    if (result->signal)
        return arena_printf(arena, "was ended by %s", process_signal_name(arena, result->signal));
    return arena_printf(arena, "exited with status %d", result->exit_code);
}
