// Turns a request into a command line, an environment and the confinement that goes with them.

#include "base/file.h"
#include "sandbox/inside.h"

#include <unistd.h>

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

struct process_limits setup_limits(struct process_limits asked, bool trusted)
{
    struct process_limits limits = asked;
    limits.wall_seconds = asked.wall_seconds > 0 ? asked.wall_seconds : 600;
    limits.cpu_seconds = asked.cpu_seconds > 0 && !trusted ? asked.cpu_seconds : limits.wall_seconds;
    limits.memory_bytes = asked.memory_bytes ? asked.memory_bytes : 4 * GIB;
    limits.output_bytes = asked.output_bytes ? asked.output_bytes : 16 * MIB;
    limits.file_bytes = asked.file_bytes ? asked.file_bytes : GIB;
    limits.threads = asked.threads ? asked.threads : 1024;
    return limits;
}

// The entry that sets or removes the same variable as `entry` does.
static const char *find_entry(struct strings entries, const char *entry)
{
    size_t size = strcspn(entry, "=");
    for (size_t i = entries.count; i-- > 0;)
        if (strcspn(entries.items[i], "=") == size && strncmp(entries.items[i], entry, size) == 0)
            return entries.items[i];
    return NULL;
}

static struct strings environment_for(const struct process_setup *setup)
{
    struct arena *arena = setup->arena;
    struct strings asked = setup->request->environment, defaults = {0}, environment = {0};
    if (setup->sandbox) {
        strings_add(arena, &defaults, "PATH=" DEFAULT_PATH);
        strings_add(arena, &defaults, "LC_ALL=C");
        strings_add(arena, &defaults, arena_printf(arena, "HOME=%s", setup->request->folder));
        strings_add(arena, &defaults, arena_printf(arena, "TMPDIR=%s", setup->request->folder));
    } else {
        for (char **entry = environ; entry && *entry; entry++)
            strings_add(arena, &defaults, *entry);
    }
    for (size_t i = 0; i < defaults.count; i++)
        if (!find_entry(asked, defaults.items[i]))
            strings_add(arena, &environment, defaults.items[i]);
    for (size_t i = 0; i < asked.count; i++)
        if (strchr(asked.items[i], '=') && find_entry(asked, asked.items[i]) == asked.items[i])
            strings_add(arena, &environment, asked.items[i]);
    if (!environment.items)
        environment.items = ARENA_NEW(arena, const char *);
    return environment;
}

static const char *find_program(const struct process_setup *setup, const char *name)
{
    if (strchr(name, '/'))
        return name;
    const char *entry = find_entry(setup->environment, "PATH");
    return path_search(setup->arena, entry ? entry + strlen("PATH=") : DEFAULT_PATH, name);
}

static bool setup_confinement(struct process_setup *setup, struct error *error)
{
    const struct sandbox *sandbox = setup->sandbox;
    const struct process_request *request = setup->request;
    setup->grants = grants_for(setup->arena, sandbox, request);
    unsigned kind = (request->may_spawn ? FILTER_SPAWNS : 0) | (request->uses_gpu ? FILTER_GPU : 0) |
                    (request->is_debugger ? FILTER_DEBUGGER | FILTER_DEBUGGED : 0);
    if (sandbox->has_seccomp && !(setup->filter = filter_get(sandbox, kind, error)))
        return false;
    struct strings tops;
    if (request->is_debugger && sandbox->boundary == BOUNDARY_LANDLOCK) {
        if (!folder_list(setup->arena, "/", &tops, error))
            return false;
        strings_add(
            setup->arena, &setup->environment,
            arena_printf(setup->arena, NARROW_TOPS_VARIABLE "=%s", strings_join(setup->arena, tops, "/")));
    }
    if (sandbox->boundary == BOUNDARY_USER)
        return user_prepare(setup, error);
    if (sandbox->boundary == BOUNDARY_BUBBLEWRAP) {
        // bubblewrap would report this as if the program had failed.
        if (access(path_join(setup->arena, request->folder, setup->program), X_OK) != 0)
            return error_errno(error, "cannot start %s", setup->program);
        setup->arguments = bubblewrap_command(setup);
        setup->program = sandbox->bubblewrap;
    }
    return true;
}

bool setup_make(struct process_setup *setup, struct error *error)
{
    const struct process_request *request = setup->request;
    if (request->arguments.count == 0 || (setup->sandbox && !request->folder))
        return error_machine(error, "a process needs a program and a folder");
    for (size_t i = 0; i < request->arguments.count; i++)
        strings_add(setup->arena, &setup->arguments, request->arguments.items[i]);
    setup->environment = environment_for(setup);
    setup->program = find_program(setup, setup->arguments.items[0]);
    if (!setup->program)
        return error_machine(error, "cannot start %s: it is not installed, or not on PATH",
                             setup->arguments.items[0]);
    return !setup->sandbox || setup_confinement(setup, error);
}
