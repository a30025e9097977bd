// The flags and libraries of a compile: ours, the rubric's, and for `run` those that the sources call for.

#include "base/file.h"
#include "base/shell.h"
#include "compile/compilation.h"
#include "cxx/file_kind.h"
#include "cxx/functions.h"
#include "cxx/search_flags.h"

static const struct {
    const char *header, *library;
} libraries_by_header[] = {
    {"cublas_v2.h", "cublas"},    {"cublas.h", "cublas"},       {"cublasLt.h", "cublasLt"},
    {"cublasXt.h", "cublas"},     {"curand.h", "curand"},       {"cufft.h", "cufft"},
    {"cufftXt.h", "cufft"},       {"cusparse.h", "cusparse"},   {"cusparse_v2.h", "cusparse"},
    {"cusolverDn.h", "cusolver"}, {"cusolverSp.h", "cusolver"}, {"nvrtc.h", "nvrtc"},
    {"cudnn.h", "cudnn"},         {"nccl.h", "nccl"},           {"nvml.h", "nvidia-ml"},
    {"cuda.h", "cuda"},
};

static bool is_one_of(const char *flag, const char *const *names)
{
    for (; *names; names++) {
        size_t size = strlen(*names);
        bool is_prefix = (*names)[size - 1] == '*';
        if (is_prefix ? strncmp(flag, *names, size - 1) == 0 : strcmp(flag, *names) == 0)
            return true;
    }
    return false;
}

static bool chooses_architecture(const char *flag)
{
    static const char *const names[] = {"-arch*", "--gpu-architecture*", "-gencode*", "--generate-code*",
                                        "-code*", "--gpu-code*",         NULL};
    return is_one_of(flag, names);
}

static bool only_changes_code(const char *flag)
{
    static const char *const names[] = {"-O0",
                                        "-O1",
                                        "-O2",
                                        "-O3",
                                        "-std=*",
                                        "--std=*",
                                        "-lineinfo",
                                        "-g",
                                        "-use_fast_math",
                                        "--use_fast_math",
                                        "-fmad=*",
                                        "--fmad=*",
                                        "-maxrregcount=*",
                                        "--maxrregcount=*",
                                        "-w",
                                        NULL};
    return is_one_of(flag, names);
}

// A launch inside a kernel is dynamic parallelism, which nvcc compiles only with -rdc.
static bool launches_from_device(struct bytes source)
{
    struct arena *scratch = arena_new();
    struct function_definitions functions = functions_find(scratch, source);
    bool found = false;
    for (size_t i = 0; i < functions.count; i++) {
        struct lexemes body = functions.items[i].body;
        for (size_t at = 0; functions.items[i].is_kernel && at < body.count; at++)
            found |= lexer_is(body, at, "<<<") || (lexer_is(body, at, "<<") && lexer_is(body, at + 1, "<"));
    }
    arena_free(scratch);
    return found;
}

static void add_own_flag(struct compilation *compilation, const char *flag)
{
    strings_add(compilation->arena, &compilation->flags, flag);
    compilation->plain_flags &= only_changes_code(flag);
}

void compile_guess(struct arena *arena, const struct toolkit *toolkit, const struct submission *submission,
                   struct strings *libraries, struct strings *flags)
{
    struct sources sources;
    sources_prepare(arena, &(struct compile_request){.submission = submission}, &sources);
    for (size_t i = 0; i < COUNT_OF(libraries_by_header); i++) {
        const char *library = libraries_by_header[i].library;
        if (strings_contain(sources.included, libraries_by_header[i].header) &&
            !strings_contain(*libraries, library) &&
            (toolkit_owns_library(library) || toolkit_library(arena, toolkit, library)))
            strings_add(arena, libraries, library);
    }
    if (strings_contain(sources.included, "omp.h"))
        strings_add(arena, flags, "-Xcompiler=-fopenmp");
    for (size_t i = 0; i < sources.count; i++)
        if (!strings_contain(*flags, "-rdc=true") && file_is_source(sources.files[i].name) &&
            launches_from_device(sources.files[i].content))
            strings_add(arena, flags, "-rdc=true");
}

// A rubric's folders start where its provided files are, and the tools may start above that.
static void add_search_flag(struct compilation *compilation, const char *flag)
{
    struct arena *arena = compilation->arena;
    const struct compile_request *request = compilation->request;
    const char *start = request->project.command ? compilation->folder
                                                 : submission_beside_first(arena, request->submission, "");
    if (*start && flag[2] != '/' && shell_is_plain(start))
        add_own_flag(compilation, arena_printf(arena, "%.2s%s", flag, path_join(arena, start, flag + 2)));
    add_own_flag(compilation, flag);
}

// The device decides the architecture, unless the rubric wants the special features of a GPU, as in sm_90a.
static bool add_rubric_flags(struct compilation *compilation)
{
    struct strings flags = search_flags_normalise(compilation->arena, compilation->request->flags);
    bool has_architecture = false;
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];
        if (chooses_architecture(flag)) {
            if (!strchr(flag, '=') && i + 1 < flags.count)
                flag = arena_printf(compilation->arena, "%s=%s", flag, flags.items[++i]);
            if (!compilation->request->for_gpu || !ends_with(flag, "a"))
                continue;
            has_architecture = true;
        }
        if (starts_with(flag, "-l") && flag[2] && strcmp(flag, "-lineinfo") != 0)
            strings_add(compilation->arena, &compilation->libraries, flag + 2);
        else if ((starts_with(flag, "-I") || starts_with(flag, "-L")) && flag[2])
            add_search_flag(compilation, flag);
        else
            add_own_flag(compilation, flag);
    }
    return has_architecture;
}

void compilation_choose_flags(struct compilation *compilation)
{
    struct arena *arena = compilation->arena;
    const struct compile_request *request = compilation->request;
    compilation->plain_flags = true;
    strings_extend(arena, &compilation->libraries, request->libraries);
    struct strings guessed = {0};
    bool is_project = request->project.command;
    if (!is_project)
        strings_add(arena, &compilation->flags, "-I" COMPILATION_UP "include");
    if (!is_project && compilation->toolkit->host_is_chosen)
        strings_add(arena, &compilation->flags,
                    arena_printf(arena, "-ccbin=%s", compilation->toolkit->host_cxx));
    if (request->guess_libraries && !is_project)
        compile_guess(arena, compilation->toolkit, request->submission, &compilation->libraries, &guessed);
    for (size_t i = 0; i < guessed.count; i++)
        add_own_flag(compilation, guessed.items[i]);
    if (!add_rubric_flags(compilation))
        strings_add(arena, &compilation->flags,
                    arena_printf(arena, "-arch=sm_%d",
                                 toolkit_architecture(compilation->toolkit, request->architecture)));
    // With DWARF 5, addr2line puts a source's inline functions in nvcc's intermediate file. A function that
    // ends in a tail call leaves no frame, so its last launch would be placed in its caller.
    const char *ours[] = {"-lineinfo", "-Xptxas=-v",
                          "-Xcompiler=-gdwarf-4,-g1,-fPIE,-fno-optimize-sibling-calls",
                          "-Wno-deprecated-gpu-targets"};
    strings_extend(arena, &compilation->flags, (struct strings){ours, COUNT_OF(ours)});
    if (request->harness && !is_project)
        strings_add(arena, &compilation->flags, "-Dmain=" SOURCES_SET_ASIDE_MAIN);
    for (size_t i = 0; i < request->define_count; i++) {
        // nvcc splits a value at commas, and its shell takes one layer of escapes.
        struct buffer flag = {0};
        buffer_printf(&flag, "-D%s=", request->defines[i].name);
        for (const char *at = request->defines[i].value ? request->defines[i].value : "1"; *at; at++)
            buffer_printf(&flag, "%s%c", strchr(",\"", *at) ? "\\" : "", *at);
        add_own_flag(compilation, buffer_take(&flag, arena).data);
    }
}
