// Finds nvcc and asks it where everything else is, since the installer, the wheels, conda-forge and Debian
// each lay a toolkit out in their own way, often behind a wrapper script. The answer is cached.

#include "compile/toolkit.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/install.h"
#include "compile/cache.h"
#include "compile/dry_run.h"
#include "compile/patterns.h"
#include "model/codec_fields.h"
#include "sandbox/sandbox.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_PATH "/usr/local/bin:/usr/bin:/bin"

enum {
    OLDEST_CUDART = 12000,
    PROBE_SECONDS = 120,
};

static const char *runnable(const char *path)
{
    return path && file_exists(path) && access(path, X_OK) == 0 ? path : NULL;
}

static const char *nvcc_under(struct arena *arena, const char *folder)
{
    return folder && *folder ? runnable(path_join(arena, folder, "bin/nvcc")) : NULL;
}

// The user's choice, which may be a toolkit's folder, or else each nvcc in the usual places.
static struct strings search(struct arena *arena, const char *chosen)
{
    const char *home = getenv("HOME");
    const char *const usual[] = {
        path_find_program(arena, "nvcc"),
        nvcc_under(arena, getenv("CUDA_HOME")),
        nvcc_under(arena, getenv("CUDA_PATH")),
        nvcc_under(arena, path_join(arena, install_data_folder(arena), ".toolkit")),
        nvcc_under(arena, home ? path_join(arena, home, ".local/share/warpgrade/toolkit") : NULL),
        nvcc_under(arena, "/usr/local/cuda"),
        nvcc_under(arena, "/opt/cuda"),
    };
    struct strings found = {0};
    for (size_t i = 0; !chosen && i < COUNT_OF(usual); i++)
        if (usual[i])
            strings_add(arena, &found, usual[i]);
    if (chosen && folder_exists(chosen))
        chosen = nvcc_under(arena, chosen) ? nvcc_under(arena, chosen) : path_join(arena, chosen, "nvcc");
    if (chosen && (chosen = strchr(chosen, '/') ? runnable(chosen) : path_find_program(arena, chosen)))
        strings_add(arena, &found, chosen);
    return found;
}

// A link to the system's compiler, or a compiler cache's stand-in for it, may not work in the sandbox.
static const char *find_compiler(struct arena *arena, const char *name)
{
    const char *found = path_find_program(arena, name),
               *system = runnable(path_join(arena, "/usr/bin", name));
    const char *real = found ? path_real(arena, found) : NULL;
    bool is_another = real && !strstr(path_name(real), "ccache") &&
                      (!system || strcmp(real, path_real(arena, system)) != 0);
    return is_another ? found : system;
}

// gcc-13 for g++-13, and the other way round. NULL if it is not beside it.
static const char *partner(struct arena *arena, const char *compiler, bool for_cxx)
{
    static const char *const pairs[][2] = {{"clang", "clang++"}, {"gcc", "g++"}, {"cc", "c++"}};
    const char *name = path_name(compiler);
    if ((strstr(name, "++") != NULL) == for_cxx)
        return compiler;
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (strstr(name, pairs[i][!for_cxx]))
            return runnable(path_join(
                arena, path_folder(arena, compiler),
                patterns_replace_text(arena, bytes_of(name), pairs[i][!for_cxx], pairs[i][for_cxx]).data));
    return NULL;
}

// As for nvcc, NVCC_CCBIN is a compiler or its folder.
static bool find_host_compiler(struct arena *arena, struct toolkit *toolkit, struct error *error)
{
    const char *chosen = getenv("NVCC_CCBIN");
    toolkit->host_is_chosen = chosen && *chosen;
    if (!toolkit->host_is_chosen) {
        toolkit->host_compiler = find_compiler(arena, "gcc");
        toolkit->host_cxx = find_compiler(arena, "g++");
        return (toolkit->host_compiler && toolkit->host_cxx) ||
               error_machine(error, "nvcc needs gcc and g++, which were not found. Install the package g++.");
    }
    const char *path = folder_exists(chosen) ? path_join(arena, chosen, "g++")
                       : strchr(chosen, '/') ? chosen
                                             : find_compiler(arena, chosen);
    if (!runnable(path))
        return error_machine(error, "the host compiler %s, from NVCC_CCBIN or --host-compiler, was not found",
                             chosen);
    path = path_join(arena, path_real(arena, path_folder(arena, path)), path_name(path));
    toolkit->host_compiler = partner(arena, path, false);
    toolkit->host_cxx = partner(arena, path, true);
    return (toolkit->host_compiler && toolkit->host_cxx) ||
           error_machine(error, "the host compiler %s has no %s compiler beside it", path,
                         toolkit->host_cxx ? "C" : "C++");
}

static char *stamp(struct arena *arena, const char *const *paths, size_t count)
{
    struct hash hash;
    hash_start(&hash);
    hash_string(&hash, install_build_id());
    for (size_t i = 0; i < count; i++) {
        struct stat status = {0};
        hash_string(&hash, paths[i]);
        hash_number(&hash, paths[i] && stat(paths[i], &status) == 0 ? (uint64_t)status.st_size : 0);
        hash_number(&hash, (uint64_t)status.st_mtime);
    }
    return hash_finish(&hash, arena);
}

static char *identity_of(struct arena *arena, const struct toolkit *toolkit)
{
    const char *const paths[] = {toolkit->nvcc, toolkit->host_compiler, toolkit->include_folder,
                                 toolkit->cudart, toolkit->tool_libraries};
    return stamp(arena, paths, COUNT_OF(paths));
}

static bool ask(struct arena *arena, const struct toolkit *toolkit, const char *tool,
                const char *const *words, struct bytes *answer, struct error *error)
{
    struct process_request request = {.merge_output = true, .limits.wall_seconds = PROBE_SECONDS};
    strings_add(arena, &request.arguments, tool);
    if (tool == toolkit->nvcc && toolkit->host_is_chosen)
        strings_add(arena, &request.arguments, arena_printf(arena, "-ccbin=%s", toolkit->host_cxx));
    for (; *words; words++)
        strings_add(arena, &request.arguments, *words);
    strings_add(arena, &request.environment, arena_printf(arena, "PATH=%s", toolkit->path));
    // Confined compiles do not see these either.
    const char *const unset[] = {"NVCC_PREPEND_FLAGS",
                                 "NVCC_APPEND_FLAGS",
                                 "NVCC_CCBIN",
                                 "INCLUDES",
                                 "LIBRARIES",
                                 toolkit->tool_libraries
                                     ? arena_printf(arena, "LD_LIBRARY_PATH=%s", toolkit->tool_libraries)
                                     : "LD_LIBRARY_PATH"};
    for (size_t i = 0; i < COUNT_OF(unset); i++)
        strings_add(arena, &request.environment, unset[i]);
    struct process_result result;
    if (!process_run_trusted(arena, &request, &result, error))
        return false;
    *answer = result.output;
    return result.succeeded || error_machine(error, "%s does not work: it %s.\n%.600s", tool,
                                             process_describe_end(arena, &request, &result),
                                             result.output.size ? result.output.data : "");
}

static int number_after(struct bytes text, const char *label)
{
    const char *found = memmem(text.data, text.size, label, strlen(label));
    return found ? (int)strtol(found + strlen(label), NULL, 10) : 0;
}

static const char *add_folder(struct arena *arena, struct toolkit *toolkit, const char *path)
{
    const char *real = *path ? path_real(arena, path) : NULL;
    if (real && !strings_contain(toolkit->folders, real))
        strings_add(arena, &toolkit->folders, real);
    return real;
}

// The folders that a variable's flags name, then the usual ones, which nvcc may leave unsaid.
static const char *folder_with(struct arena *arena, struct toolkit *toolkit, struct strings words,
                               const char *const *usual, const char *file)
{
    const char *found = NULL;
    for (size_t i = 0; i < words.count; i++) {
        bool is_flag = starts_with(words.items[i], "-I") || starts_with(words.items[i], "-L");
        const char *folder = add_folder(arena, toolkit, words.items[i] + (is_flag ? 2 : 0));
        if (!found && folder && file_exists(path_join(arena, folder, file)))
            found = folder;
    }
    for (; !found && *usual; usual++)
        if (file_exists(path_join(arena, *usual, file)))
            found = add_folder(arena, toolkit, *usual);
    return found;
}

static bool read_layout(struct arena *arena, const struct dry_run *dry_run, struct toolkit *toolkit,
                        struct error *error)
{
    const char *here = add_folder(arena, toolkit, dry_run_variable(dry_run, "_HERE_"));
    if (!here || !runnable(path_join(arena, here, "nvcc")))
        return error_machine(error, "%s does not answer as nvcc does", toolkit->nvcc);
    toolkit->nvcc = path_join(arena, here, "nvcc");
    const char *top = path_folder(arena, here);
    if (folder_exists(path_join(arena, top, "nvvm")))
        add_folder(arena, toolkit, top);
    add_folder(arena, toolkit, dry_run_variable(dry_run, "CICC_PATH"));
    add_folder(arena, toolkit, dry_run_variable(dry_run, "NVVMIR_LIBRARY_DIR"));

    struct strings includes = dry_run_variable_words(arena, dry_run, "INCLUDES");
    strings_extend(arena, &includes, dry_run_variable_words(arena, dry_run, "SYSTEM_INCLUDES"));
    const char *const headers[] = {path_join(arena, top, "include"), "/usr/include", NULL};
    const char *const libraries[] = {path_join(arena, top, "lib64"), path_join(arena, top, "lib"),
                                     "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", NULL};
    toolkit->include_folder = folder_with(arena, toolkit, includes, headers, "cuda_runtime.h");
    toolkit->library_folder = folder_with(arena, toolkit, dry_run_variable_words(arena, dry_run, "LIBRARIES"),
                                          libraries, "libcudart_static.a");
    for (const char *const *each = libraries; !toolkit->library_folder && *each; each++)
        if (file_exists(path_join(arena, *each, "libcudart.so")))
            toolkit->library_folder = add_folder(arena, toolkit, *each);
    if (!toolkit->include_folder || !toolkit->library_folder)
        return error_machine(error,
                             "the toolkit of %s lacks the CUDA runtime's %s. Install its package: "
                             "cuda-cudart-dev, or the wheel nvidia-cuda-runtime",
                             toolkit->nvcc, toolkit->include_folder ? "libraries" : "headers");
    toolkit->cudart = toolkit_library(arena, toolkit, "cudart");
    return true;
}

// A compiler from a module or from conda has folders of its own, and its programs need its own libstdc++.
static bool read_host_layout(struct arena *arena, struct toolkit *toolkit, struct error *error)
{
    static const char *const show_library[] = {"-print-file-name=libstdc++.so.6", NULL};
    const char *folder = path_folder(arena, path_real(arena, toolkit->host_compiler));
    add_folder(arena, toolkit, path_real(arena, toolkit->host_compiler));
    add_folder(arena, toolkit, path_real(arena, toolkit->host_cxx));
    if (folder_exists(path_join(arena, folder, "../lib/gcc")) ||
        folder_exists(path_join(arena, folder, "../libexec/gcc")) ||
        folder_exists(path_join(arena, folder, "../lib/clang")))
        add_folder(arena, toolkit, path_folder(arena, folder));
    for (char *rest = arena_strdup(arena, toolkit->tool_libraries), *part; (part = strsep(&rest, ":"));)
        if (starts_with(path_name(part), "lib"))
            add_folder(arena, toolkit, part);
    struct bytes answer;
    if (!ask(arena, toolkit, toolkit->host_cxx, show_library, &answer, error))
        return false;
    const char *library =
        *answer.data == '/' ? path_real(arena, arena_strndup(arena, answer.data, strcspn(answer.data, "\n")))
                            : NULL;
    bool is_systems = !library || starts_with(library, "/usr/lib") || starts_with(library, "/lib");
    toolkit->host_libraries = is_systems ? NULL : add_folder(arena, toolkit, path_folder(arena, library));
    return true;
}

static bool probe(struct arena *arena, struct toolkit *toolkit, struct error *error)
{
    static const char *const show_steps[] = {"-dryrun", "-c", "probe.cu", NULL};
    static const char *const list_architectures[] = {"--list-gpu-arch", NULL};
    struct bytes steps, listed;
    if (!ask(arena, toolkit, toolkit->nvcc, show_steps, &steps, error))
        return false;
    struct dry_run dry_run = dry_run_parse(arena, steps);
    if (!read_layout(arena, &dry_run, toolkit, error) || !read_host_layout(arena, toolkit, error))
        return false;
    int major = number_after(steps, "__CUDACC_VER_MAJOR__="),
        minor = number_after(steps, "__CUDACC_VER_MINOR__=");
    toolkit->version =
        arena_printf(arena, "%d.%d.%d", major, minor, number_after(steps, "__CUDACC_VER_BUILD__="));
    toolkit->cudart_version = 1000 * major + 10 * minor;
    if (toolkit->cudart_version < OLDEST_CUDART)
        return error_machine(error, "%s is CUDA %s, and warpgrade needs 12 or later. %s", toolkit->nvcc,
                             toolkit->version, toolkit_how_to_get(arena));
    if (!ask(arena, toolkit, toolkit->nvcc, list_architectures, &listed, error))
        return false;
    for (struct bytes line; bytes_next_line(&listed, &line);)
        if (number_after(line, "compute_"))
            strings_add(arena, &toolkit->architectures,
                        arena_printf(arena, "%d", number_after(line, "compute_")));
    toolkit->identity = identity_of(arena, toolkit);
    return toolkit->architectures.count ||
           error_machine(error, "%s lists no GPU architecture", toolkit->nvcc);
}

// What probing finds out.
#define OWNER struct toolkit
static const struct codec_field probed[] = {FIELD(nvcc, TEXT),
                                            FIELD(version, TEXT),
                                            FIELD(cudart_version, NUMBER),
                                            FIELD(include_folder, TEXT),
                                            FIELD(library_folder, TEXT),
                                            FIELD(cudart, OPTIONAL_TEXT),
                                            STRINGS(folders),
                                            STRINGS(architectures),
                                            FIELD(identity, TEXT),
                                            FIELD(host_libraries, OPTIONAL_TEXT),
                                            {0}};

const char *toolkit_how_to_get(struct arena *arena)
{
    return arena_printf(
        arena,
        "No GPU is needed: `%s/scripts/setup toolkit` fetches NVIDIA's compiler. Or install the "
        "CUDA Toolkit, 12 or 13, and put its nvcc on PATH or name it with --nvcc.",
        install_data_folder(arena));
}

static bool recall_or_probe(struct arena *arena, const struct cache *cache, struct toolkit *toolkit,
                            struct error *error)
{
    const char *key = stamp(
        arena, (const char *const[]){toolkit->nvcc, toolkit->host_compiler, toolkit->tool_libraries}, 3);
    struct bytes stored;
    struct toolkit loaded = *toolkit;
    if (cache_get(cache, arena, key, &stored) &&
        codec_read(arena, codec_schema(arena, probed), stored, probed, &loaded) &&
        strcmp(loaded.identity, identity_of(arena, &loaded)) == 0) {
        *toolkit = loaded;
        return true;
    }
    if (!probe(arena, toolkit, error))
        return false;
    struct buffer answer = {0};
    codec_write(&answer, probed, toolkit);
    cache_put(cache, key, buffer_take(&answer, arena));
    return true;
}

// A relative part of a search path would be looked for among the student's files. NULL if none is left.
static const char *absolute_folders(struct arena *arena, const char *path)
{
    struct strings folders = {0};
    for (char *rest = arena_strdup(arena, path), *part; (part = strsep(&rest, ":"));)
        if (*part == '/')
            strings_add(arena, &folders, part);
    return folders.count ? strings_join(arena, folders, ":") : NULL;
}

bool toolkit_find(struct arena *arena, const struct cache *cache, const char *nvcc, struct toolkit *toolkit,
                  struct error *error)
{
    const char *from_environment = getenv("WARPGRADE_NVCC");
    const char *chosen = nvcc ? nvcc : from_environment && *from_environment ? from_environment : NULL;
    struct strings found = search(arena, chosen);
    if (found.count == 0)
        return error_machine(error, "nvcc, the CUDA compiler, was not found%s%s. %s", chosen ? " at " : "",
                             chosen ? chosen : "", toolkit_how_to_get(arena));
    struct toolkit host = {0};
    if (!find_host_compiler(arena, &host, error))
        return false;
    const char *libraries = getenv("LD_LIBRARY_PATH");
    if (libraries && !starts_with(path_real(arena, host.host_compiler), "/usr/bin/"))
        host.tool_libraries = absolute_folders(arena, libraries);
    host.path = arena_printf(arena, "%s:" SYSTEM_PATH, path_folder(arena, host.host_compiler));
    host.quick_linker = runnable("/usr/bin/ld.gold") ? "gold" : runnable("/usr/bin/ld.lld") ? "lld" : NULL;
    // A distribution's old nvcc on PATH must not hide one that works.
    struct error first = {0};
    for (size_t i = 0; i < found.count; i++) {
        *toolkit = host;
        toolkit->nvcc = path_real(arena, found.items[i]);
        if (recall_or_probe(arena, cache, toolkit, i == 0 ? &first : NULL))
            return true;
    }
    return error_machine(error, "%s", first.message);
}

int toolkit_architecture(const struct toolkit *toolkit, int wanted)
{
    int best = 0, oldest = 0;
    for (size_t i = 0; i < toolkit->architectures.count; i++) {
        int offered = (int)strtol(toolkit->architectures.items[i], NULL, 10);
        best = offered <= wanted && offered > best ? offered : best;
        oldest = !oldest || offered < oldest ? offered : oldest;
    }
    return best ? best : oldest;
}

// The wheels have only the versioned names.
const char *toolkit_library(struct arena *arena, const struct toolkit *toolkit, const char *name)
{
    const char *shared = arena_printf(arena, "lib%s.so", name),
               *archive = arena_printf(arena, "lib%s.a", name);
    const char *const folders[] = {toolkit->library_folder,
                                   path_join(arena, toolkit->library_folder, "stubs")};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        struct strings names;
        folder_list(arena, folders[i], &names, NULL);
        for (size_t j = 0; j < names.count; j++)
            if (starts_with(names.items[j], shared))
                return path_join(arena, folders[i], names.items[j]);
        if (strings_contain(names, archive))
            return path_join(arena, folders[i], archive);
    }
    return NULL;
}

bool toolkit_owns_library(const char *name)
{
    static const char *const starts[] = {"cudart", "cudadevrt", "culibos",  "cublas", "curand",
                                         "cufft",  "cusparse",  "cusolver", "nvrtc"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(name, starts[i]))
            return true;
    return strcmp(name, "cuda") == 0;
}
