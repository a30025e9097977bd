// Runs a project's own command in the private copy, with our wrappers for its compilers:
//
//   ROOT/toolkit/   what the build takes for the CUDA Toolkit: links to the real one, and bin/nvcc, bin/g++,
//   ... ROOT/linker/    where the host's compiler looks first for its linker ROOT/links/     a record of each
//   link; see wrapper.sh

#include "base/file.h"
#include "base/pool.h"
#include "base/shell.h"
#include "compile/compilation.h"
#include "compile/patterns.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

static const unsigned char wrapper[] = {
#include "compile/wrapper.sh.inc"
    0};

static const char *in_root(const struct compilation *compilation, const char *name)
{
    return path_join(compilation->arena, compilation->root, name);
}

// The start of a path or a command in a script.
#define WORD_START "(?:(?<![^\\s=\"'(:;,@])|(?<=-[IL]))"
#define WORD_END "(?![\\w.+-])"

struct bytes project_respell(const struct compilation *compilation, struct bytes script)
{
    struct arena *arena = compilation->arena;
    const char *toolkit = in_root(compilation, "toolkit");
    int architecture = toolkit_architecture(compilation->toolkit, compilation->request->architecture);
    const char *const changes[][2] = {
        // /usr/local/cuda-11.8, /sw/CUDA/12.1.1
        {WORD_START "/(?:[\\w.+-]+/)+?(?i:cuda[-_]?(?:toolkit[-_]?)?)[\\d.]*(?:/\\d[\\w.-]*)?" WORD_END,
         toolkit},
        {WORD_START "/(?:[\\w.+-]+/)+nvcc" WORD_END, arena_printf(arena, "%s/bin/nvcc", toolkit)},
        {WORD_START
         "(?:/(?:[\\w.+-]+/)*bin/(g\\+\\+|gcc|c\\+\\+|cc)(?:-[\\d.]+)?|(g\\+\\+|gcc)-[\\d.]+)(?![\\w.+/-])",
         arena_printf(arena, "%s/bin/$1$2", toolkit)},
        // CMake would ask a GPU.
        {"(CUDA_ARCHITECTURES[\\s=]+\"?)native", arena_printf(arena, "${1}%d", architecture)},
    };
    for (size_t i = 0; i < COUNT_OF(changes); i++)
        script = patterns_replace_all(arena, changes[i][0], script, changes[i][1]);
    return script;
}

// The first link of a name stands.
static bool add_link(const struct compilation *compilation, const char *name, const char *target)
{
    const char *path = in_root(compilation, name);
    return folder_make(path_folder(compilation->arena, path), compilation->error) &&
           (symlink(target, path) == 0 || errno == EEXIST ||
            error_errno(compilation->error, "cannot make %s", path));
}

static bool link_members(const struct compilation *compilation, const char *name, const char *folder)
{
    struct arena *arena = compilation->arena;
    struct strings members;
    folder_list(arena, folder, &members, NULL);
    for (size_t i = 0; i < members.count; i++) {
        const char *member = members.items[i], *target = path_join(arena, folder, member);
        // The wheels have only the versioned names of libraries.
        const char *version = strstr(member, ".so.");
        if (!add_link(compilation, path_join(arena, name, member), target) ||
            (version &&
             !add_link(compilation, arena_printf(arena, "%s/%.*s.so", name, (int)(version - member), member),
                       target)))
            return false;
    }
    return true;
}

static const char *quoted_words(struct arena *arena, struct strings words)
{
    struct strings quoted = {0};
    for (size_t i = 0; i < words.count; i++)
        strings_add(arena, &quoted, shell_quote(arena, words.items[i]));
    return strings_join(arena, quoted, " ");
}

static struct bytes wrapper_script(const struct compilation *compilation, bool quickly)
{
    struct arena *arena = compilation->arena;
    const struct compile_request *request = compilation->request;
    struct strings nvcc_flags = {0}, host_flags = {0};
    strings_extend(arena, &nvcc_flags, compilation->flags);
    strings_add(arena, &nvcc_flags, "-no-compress");
    strings_add(arena, &nvcc_flags, arena_printf(arena, "-ccbin=%s/toolkit/bin/g++", compilation->root));
    const char *ours[] = {"-gdwarf-4", "-g1", "-fPIC", "-fno-lto", "-fno-optimize-sibling-calls"};
    strings_extend(arena, &host_flags, (struct strings){ours, COUNT_OF(ours)});
    for (size_t i = 0; i < request->define_count; i++)
        strings_add(arena, &host_flags,
                    arena_printf(arena, "-D%s=%s", request->defines[i].name,
                                 request->defines[i].value ? request->defines[i].value : "1"));
    // CMake gives whole paths, and a program that prints __FILE__ must print the same in every build. Before
    // CUDA 13 the host's compiler may be too old for this flag.
    if (compilation->toolkit->cudart_version >= 13000)
        strings_add(arena, &host_flags, arena_printf(arena, "-fmacro-prefix-map=%s/=", compilation->folder));
    // Parsing C++17's special maths functions is two fifths of a small compile.
    if (quickly)
        strings_add(arena, &host_flags, "-D_GLIBCXX_BITS_SPECFUN_H");
    const char *const settings[][2] = {
        {"root", compilation->root},
        {"nvcc", compilation->toolkit->nvcc},
        {"cc", compilation->toolkit->host_compiler},
        {"cxx", compilation->toolkit->host_cxx},
        {"nvcc_flags", quoted_words(arena, nvcc_flags)},
        {"host_flags", quoted_words(arena, host_flags)},
        {"program_name", request->project.program ? path_name(request->project.program) : ""},
        {"placeholder", compilation->is_prebuild ? PREBUILT_PLACEHOLDER : ""},
        {"pruner",
         quickly && !compilation->sources->moves_lines ? sandbox_own_program(compilation->sandbox) : ""},
        {"link_tag", PROJECT_LINK_TAG_HEX},
    };
    struct buffer script = {0};
    buffer_add_string(&script, "#!/bin/sh\n");
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        buffer_printf(&script, "%s=%s\n", settings[i][0], shell_quote(arena, settings[i][1]));
    buffer_add_string(&script, (const char *)wrapper);
    return buffer_take(&script, arena);
}

static bool make_toolkit(const struct compilation *compilation, bool quickly)
{
    static const char *const wrapped[] = {"toolkit/bin/nvcc", "toolkit/bin/g++", "toolkit/bin/gcc",
                                          "toolkit/bin/c++",  "toolkit/bin/cc",  "linker/collect2",
                                          "linker/ld"};
    struct arena *arena = compilation->arena;
    const struct toolkit *toolkit = compilation->toolkit;
    // Copies, since CMake looks through links.
    struct bytes script = wrapper_script(compilation, quickly);
    for (size_t i = 0; i < COUNT_OF(wrapped); i++)
        if (!file_create(in_root(compilation, wrapped[i]), script, 0755, compilation->error))
            return false;
    const char *tools = path_folder(arena, toolkit->nvcc), *top = path_folder(arena, tools);
    bool has_own_folder = strings_contain(toolkit->folders, top);
    return add_link(compilation, "toolkit/include", toolkit->include_folder) &&
           add_link(compilation, "toolkit/lib", "lib64") &&
           (path_is_under(toolkit->library_folder, "/usr/lib")
                ? add_link(compilation, "toolkit/lib64", toolkit->library_folder)
                : link_members(compilation, "toolkit/lib64", toolkit->library_folder)) &&
           (!has_own_folder ||
            (link_members(compilation, "toolkit/bin", tools) && link_members(compilation, "toolkit", top)));
}

// pip installs a Python script that starts the real tool, and a confined build cannot read all that it needs.
static const char *behind_launcher(struct arena *arena, const char *tool, const char *path)
{
    const char *pattern = arena_printf(arena, "%s/lib*/python*/*-packages/%s/data/bin/%s",
                                       path_folder(arena, path_folder(arena, path)), tool, tool);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return path;
    path = arena_strdup(arena, found.gl_pathv[0]);
    globfree(&found);
    return path;
}

// A cluster's cmake comes from a module.
static bool offer_build_tools(const struct compilation *compilation, struct process_request *process)
{
    static const char *const tools[] = {"make", "cmake", "ninja"};
    static const char *const needed[] = {"bin", "lib", "lib64", "share"};
    struct arena *arena = compilation->arena;
    process->readable = (struct strings){0};
    strings_extend(arena, &process->readable, compilation->toolkit->folders);
    strings_add(arena, &process->readable, sandbox_own_program(compilation->sandbox));
    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        const char *found = path_find_program(arena, tools[i]),
                   *real = found ? path_real(arena, found) : NULL;
        if (!real || path_is_under(real, "/usr/bin") || path_is_under(real, "/bin"))
            continue;
        real = behind_launcher(arena, tools[i], real);
        const char *prefix = path_folder(arena, path_folder(arena, real));
        if (!add_link(compilation, path_join(arena, "toolkit/bin", tools[i]), real))
            return false;
        // ~/.local/share, for one, holds much more than tools.
        const char *home = getenv("HOME");
        bool is_in_home = home && (strcmp(prefix, home) == 0 || ends_with(prefix, "/.local"));
        for (size_t k = 0; k < COUNT_OF(needed); k++)
            strings_add(arena, &process->readable, is_in_home ? real : path_join(arena, prefix, needed[k]));
    }
    return true;
}

// A bare -j would start every compiler at once.
static const char *command_line(const struct compilation *compilation)
{
    struct arena *arena = compilation->arena;
    int jobs = compilation->request->jobs > 0 ? compilation->request->jobs : pool_cores();
    struct bytes command = project_respell(compilation, bytes_of(compilation->request->project.command));
    return patterns_replace_all(
               arena, "(?<= )(?:-j|--parallel|--jobs)(?:[ =]*(?:\\d+|\"?\\$\\(nproc\\)\"?))?(?![^\\s;&)])",
               command,
               arena_printf(arena, "-j%d", jobs < COMPILE_MOST_PROCESSES ? jobs : COMPILE_MOST_PROCESSES))
        .data;
}

enum step_end project_run_command(struct compilation *compilation, bool quickly)
{
    struct arena *arena = compilation->arena;
    if (!shell_is_plain(compilation->root)) {
        error_machine(
            compilation->error,
            "make cannot work in %s. Set TMPDIR to a folder whose path has only letters, digits and slashes",
            compilation->root);
        return STEP_BROKEN;
    }
    struct strings shell = {0};
    strings_extend(arena, &shell,
                   (struct strings){(const char *[]){"/bin/sh", "-c", command_line(compilation)}, 3});
    struct process_request process = compilation_request(compilation, shell);
    if (!make_toolkit(compilation, quickly) || !offer_build_tools(compilation, &process) ||
        !folder_make(in_root(compilation, "tmp"), compilation->error))
        return STEP_BROKEN;
    const char *toolkit = in_root(compilation, "toolkit");
    const char *headers = arena_printf(arena, "%s/include:%s/include", compilation->root, toolkit);
    const char *const variables[][2] = {
        {"PATH", arena_printf(arena, "%s/bin:%s", toolkit, compilation->toolkit->path)},
        {"TMPDIR", in_root(compilation, "tmp")},
        {"COMPILER_PATH", in_root(compilation, "linker")},
        {"LIBRARY_PATH", arena_printf(arena, "%s/lib64:%s/lib64/stubs", toolkit, toolkit)},
        {"C_INCLUDE_PATH", headers},
        {"CPLUS_INCLUDE_PATH", headers},
        {"CUDA_HOME", toolkit},
        {"CUDA_PATH", toolkit},
        {"CUDA_ROOT", toolkit},
        // A target that fails, or needs a GPU, need not keep the program from being made.
        {"MAKEFLAGS", "k"},
        // CMake 4 refuses a project that asks for an older version.
        {"CMAKE_POLICY_VERSION_MINIMUM", "3.5"},
    };
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        compilation_set_variable(compilation, &process, variables[i][0], variables[i][1]);
    struct process_result result;
    if (!process_run(arena, compilation->sandbox, &process, &result, compilation->error))
        return STEP_BROKEN;
    enum step_end end = compilation_judge(compilation, &process, &result);
    const char *missing = end == STEP_REFUSED && result.exit_code == 127
                              ? patterns_substitute(arena, "\\b(make|cmake|ninja): (?:command )?not found",
                                                    result.output.data, "$1")
                              : NULL;
    if (!missing)
        return end;
    error_machine(compilation->error,
                  "this assignment is built with %s, which was not found. Install the package %s", missing,
                  strcmp(missing, "ninja") == 0 ? "ninja-build" : missing);
    return STEP_BROKEN;
}
