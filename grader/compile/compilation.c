#include "compile/compilation.h"

#include "base/file.h"

#include <errno.h>

static void free_log(void *log)
{
    buffer_free(log);
}

// Two names may clash, as a file and as a folder, and then the compiler says what is missing.
static bool write_source(const struct compilation *compilation, const char *name, struct bytes text)
{
    struct error problem = {0};
    const char *path = path_join(compilation->arena, compilation->folder, name);
    if (file_create(path, text, 0644, &problem) || errno == EEXIST || errno == ENOTDIR ||
        errno == ENAMETOOLONG)
        return true;
    return error_machine(compilation->error, "%s", problem.message);
}

bool compilation_open(struct compilation *compilation, bool keep_macros)
{
    struct arena *arena = compilation->arena;
    const struct sources *sources = compilation->sources;
    compilation->log = ARENA_NEW(arena, struct buffer);
    arena_defer(arena, free_log, compilation->log);
    if (!(compilation->root = sandbox_folder(arena, compilation->sandbox, "compile", compilation->error)))
        return false;
    compilation->folder = path_join(arena, compilation->root, SOURCES_FOLDER);
    // The instructor's files are last in the list, and must win a clash.
    for (size_t i = sources->count; i-- > 0;) {
        const char *name = sources->files[i].name, *safe_name = sources_safe_name(arena, name);
        struct bytes text = i == 0 && sources->harness ? sources_with_harness(arena, sources, keep_macros)
                                                       : sources->files[i].content;
        if (!write_source(compilation, strings_contain(sources->units, safe_name) ? safe_name : name, text))
            return false;
    }
    for (size_t unit = 0; unit < sources->units.count; unit++)
        if (!folder_make(arena_printf(arena, "%s/%zu", compilation->root, unit), compilation->error))
            return false;
    compilation_choose_flags(compilation);
    return true;
}

struct process_limits compilation_limits(const struct compilation *compilation)
{
    double seconds_left = COMPILE_CPU_SECONDS - compilation->cpu_seconds;
    return (struct process_limits){.cpu_seconds = seconds_left > 1 ? seconds_left : 1,
                                   .wall_seconds = COMPILE_WALL_SECONDS,
                                   .memory_bytes = COMPILE_MEMORY_BYTES,
                                   .file_bytes = COMPILE_FILE_BYTES,
                                   .output_bytes = 16 * MIB};
}

void compilation_set_variable(const struct compilation *compilation, struct process_request *request,
                              const char *name, const char *value)
{
    const char *setting = arena_printf(compilation->arena, "%s=%s", name, value);
    for (size_t i = 0; i < request->environment.count; i++)
        if (strncmp(request->environment.items[i], setting, strlen(name) + 1) == 0) {
            request->environment.items[i] = setting;
            return;
        }
    strings_add(compilation->arena, &request->environment, setting);
}

struct process_request compilation_request(const struct compilation *compilation, struct strings arguments)
{
    struct process_request request = {.arguments = arguments,
                                      .folder = compilation->folder,
                                      .readable = compilation->toolkit->folders,
                                      .may_spawn = true,
                                      .merge_output = true,
                                      .limits = compilation_limits(compilation)};
    strings_add(compilation->arena, &request.writable, compilation->root);
    compilation_set_variable(compilation, &request, "PATH", compilation->toolkit->path);
    compilation_set_variable(compilation, &request, "TMPDIR", COMPILATION_UP);
    compilation_set_variable(compilation, &request, "LC_ALL", "C");
    return request;
}

enum step_end compilation_judge(struct compilation *compilation, const struct process_request *request,
                                const struct process_result *result)
{
    compilation->cpu_seconds += result->cpu_seconds;
    buffer_add(compilation->log, result->output.data, result->output.size);
    if (result->succeeded)
        return STEP_DONE;
    const char *end = process_describe_end(compilation->arena, request, result);
    if (result->lost) {
        error_machine(compilation->error, "the compiler %s", end);
        return STEP_BROKEN;
    }
    if (result->limit == PROCESS_CPU_LIMIT)
        end = arena_printf(compilation->arena, "ran past its limit of %d s", COMPILE_CPU_SECONDS);
    if (result->limit != PROCESS_WITHIN_LIMITS)
        compilation->limit_met = arena_printf(compilation->arena, "The compiler %s.", end);
    return STEP_REFUSED;
}

enum step_end compilation_run(struct compilation *compilation, struct strings arguments)
{
    struct process_request request = compilation_request(compilation, arguments);
    struct process_result result;
    if (!process_run(compilation->arena, compilation->sandbox, &request, &result, compilation->error))
        return STEP_BROKEN;
    return compilation_judge(compilation, &request, &result);
}

bool compilation_read(const struct compilation *compilation, struct arena *arena, const char *name,
                      size_t limit, struct bytes *content)
{
    name += starts_with(name, COMPILATION_UP) ? strlen(COMPILATION_UP) : 0;
    return file_read_beneath(arena, compilation->root, name, limit, content, NULL);
}

const char *compilation_object(const struct compilation *compilation, size_t unit)
{
    return arena_printf(compilation->arena, COMPILATION_UP "%zu/unit.o", unit);
}

struct strings compilation_unit_command(const struct compilation *compilation, size_t unit)
{
    struct arena *arena = compilation->arena;
    struct strings command = {0};
    strings_add(arena, &command, compilation->toolkit->nvcc);
    strings_extend(arena, &command, compilation->flags);
    const char *rest[] = {"-c",
                          compilation->sources->units.items[unit],
                          "-o",
                          compilation_object(compilation, unit),
                          "--keep",
                          "--keep-dir",
                          arena_printf(arena, COMPILATION_UP "%zu", unit)};
    strings_extend(arena, &command, (struct strings){rest, COUNT_OF(rest)});
    return command;
}
