#include "compile/compilation.h"

#include "base/file.h"
#include "base/text.h"
#include "compile/products.h"
#include "cxx/file_kind.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static const unsigned char own_header[] = {
#include "compile/warpgrade.cuh.inc"
    0};

static void free_log(void *log)
{
    buffer_free(log);
}

bool compilation_names_clash(int cause)
{
    return cause == EEXIST || cause == ENOTDIR || cause == ENAMETOOLONG;
}

// After a clash the compiler says what is missing. Any file may be a script that the build runs.
static bool write_source(const struct compilation *compilation, const char *name, struct bytes text,
                         bool is_provided)
{
    static const struct timespec long_ago[] = {{COMPILATION_PROVIDED_TIME, 0},
                                               {COMPILATION_PROVIDED_TIME, 0}};
    struct error problem = {0};
    const char *path = path_join(compilation->arena, compilation->folder, name);
    if (!file_create(path, text, 0755, &problem))
        return compilation_names_clash(errno) || error_machine(compilation->error, "%s", problem.message);
    return !is_provided || utimensat(AT_FDCWD, path, long_ago, 0) == 0 ||
           error_errno(compilation->error, "cannot set the time of %s", path);
}

static struct bytes text_to_write(const struct compilation *compilation, size_t index, bool keep_macros)
{
    struct arena *arena = compilation->arena;
    const struct sources *sources = compilation->sources;
    struct source_file file = sources->files[index];
    bool is_project = compilation->request->project.command;
    if (is_project && file_is_build_script(source_path(file.name)))
        return project_respell(compilation, text_decode(arena, file.content));
    if (index > 0 || !sources->harness)
        return file.content;
    // A -D would reach CMake's trial programs too.
    struct bytes text = sources_with_harness(arena, sources, keep_macros);
    return is_project ? bytes_of(arena_printf(arena, "#define main " SOURCES_SET_ASIDE_MAIN "\n#line 1\n%s",
                                              text.data))
                      : text;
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
        const char *path = source_path(sources->files[i].name), *safe_name = sources_safe_name(arena, path);
        bool is_unit = (i == 0 || file_is_unit(path)) && strings_contain(sources->units, safe_name);
        if (!write_source(compilation, is_unit ? safe_name : path, text_to_write(compilation, i, keep_macros),
                          sources->is_provided[i]))
            return false;
    }
    if (!write_source(compilation, path_join(arena, compilation->root, "include/" SOURCES_OWN_HEADER),
                      bytes_of((const char *)own_header), true))
        return false;
    for (size_t unit = 0; unit < sources->units.count; unit++) {
        strings_add(arena, &compilation->link_inputs, compilation_object(compilation, unit));
        if (!folder_make(arena_printf(arena, "%s/%zu", compilation->root, unit), compilation->error))
            return false;
    }
    compilation_choose_flags(compilation);
    return true;
}

static double seconds_allowed(const struct compilation *compilation)
{
    size_t units = 0;
    for (size_t i = 1; i < compilation->sources->count; i++)
        units += file_is_unit(compilation->sources->files[i].name);
    return COMPILE_CPU_SECONDS + COMPILE_CPU_SECONDS_A_FILE * (double)units;
}

struct process_limits compilation_limits(const struct compilation *compilation)
{
    double seconds_left = seconds_allowed(compilation) - compilation->cpu_seconds;
    return (struct process_limits){.cpu_seconds = seconds_left > 1 ? seconds_left : 1,
                                   .wall_seconds = COMPILE_WALL_SECONDS,
                                   .idle_seconds = COMPILE_IDLE_SECONDS,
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
    if (compilation->toolkit->tool_libraries)
        compilation_set_variable(compilation, &request, "LD_LIBRARY_PATH",
                                 compilation->toolkit->tool_libraries);
    return request;
}

// As #include "/dev/stdout" does.
static bool may_wait_for_input(const struct sources *sources)
{
    for (size_t i = 0; i < sources->included.count; i++) {
        const char *name = sources->included.items[i];
        if ((*name == '/' || starts_with(name, "../")) && (strstr(name, "/dev/") || strstr(name, "/proc/")))
            return true;
    }
    return false;
}

// NULL unless the tool failed through this machine.
static const char *machine_fault(const struct compilation *compilation, const struct process_request *request,
                                 const struct process_result *result)
{
    struct arena *arena = compilation->arena;
    bool was_held_up = result->limit == PROCESS_WALL_LIMIT ||
                       (result->limit == PROCESS_IDLE_LIMIT && !may_wait_for_input(compilation->sources));
    if (result->shortage)
        return arena_printf(arena, "failed, and %s", result->shortage);
    if (result->lost || was_held_up || (result->signal && !result->limit))
        return process_describe_end(arena, request, result);
    const char *line = result->limit ? NULL : faults_find(arena, result->output);
    return line ? arena_printf(arena, "failed for a reason on this machine: %s", line) : NULL;
}

enum step_end compilation_judge(struct compilation *compilation, const struct process_request *request,
                                const struct process_result *result)
{
    struct arena *arena = compilation->arena;
    compilation->cpu_seconds += result->cpu_seconds;
    buffer_add(compilation->log, result->output.data, result->output.size);
    if (result->succeeded)
        return STEP_DONE;
    const char *fault = machine_fault(compilation, request, result);
    if (fault) {
        error_machine(compilation->error, "the compiler %s", fault);
        return STEP_BROKEN;
    }
    if (result->limit == PROCESS_CPU_LIMIT)
        compilation->limit_met =
            arena_printf(arena, "The compiler ran past its limit of %.0f s.", seconds_allowed(compilation));
    else if (result->limit == PROCESS_IDLE_LIMIT)
        compilation->limit_met = "The compiler was stopped, since it waited for input that never came. "
                                 "Remove the #include of a file in /dev or /proc.";
    else if (result->limit != PROCESS_WITHIN_LIMITS)
        compilation->limit_met =
            arena_printf(arena, "The compiler %s.", process_describe_end(arena, request, result));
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

enum step_end compilation_compile_plainly(struct compilation *compilation)
{
    for (size_t unit = compilation->first_unit; unit < compilation->sources->units.count; unit++) {
        enum step_end end = compilation_run(compilation, compilation_unit_command(compilation, unit));
        if (end == STEP_REFUSED)
            products_read_ptx(compilation, compilation->arena, unit, &compilation->refused_ptx);
        if (end != STEP_DONE)
            return end;
    }
    return STEP_DONE;
}
