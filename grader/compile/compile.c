// A compile is tried by short cuts first. If anything goes wrong there, plain nvcc gives the verdict, and
// before a refusal is held against the student, this machine has to show that it can compile at all.

#include "compile/compile.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/install.h"
#include "compile/cache.h"
#include "compile/products.h"
#include "compile/program_store.h"
#include "cxx/gather.h"

#include <stdlib.h>
#include <sys/statvfs.h>

#define LEAST_FREE_BYTES (16 * MIB)

enum way {
    WAY_QUICK,
    WAY_PLAIN,
    WAY_PLAIN_WITH_MACROS, // a harness may need the student's
};

// WARPGRADE_COMPILE=plain takes no short cut, and =quick forbids falling back, so that tests can compare
// them.
static bool way_is_forced(const char *way)
{
    const char *forced = getenv("WARPGRADE_COMPILE");
    return forced && strcmp(forced, way) == 0;
}

static void hash_files(struct hash *hash, const struct source_file *files, size_t count)
{
    hash_number(hash, count);
    for (size_t i = 0; i < count; i++) {
        hash_string(hash, files[i].name);
        hash_bytes(hash, files[i].content);
    }
}

char *compile_key(struct arena *arena, const struct toolkit *toolkit, const struct compile_request *request)
{
    struct hash hash;
    hash_start(&hash);
    hash_string(&hash, install_build_id());
    hash_string(&hash, getenv("WARPGRADE_COMPILE"));
    hash_string(&hash, toolkit->identity);
    hash_string(&hash, request->submission->refusal);
    hash_files(&hash, request->submission->files, request->submission->file_count);
    hash_files(&hash, request->provided, request->provided_count);
    hash_files(&hash, request->harness, request->harness != NULL);
    hash_strings(&hash, request->flags);
    hash_strings(&hash, request->libraries);
    definitions_hash(&hash, request->defines, request->define_count);
    definitions_hash(&hash, request->constants, request->constant_count);
    hash_number(&hash, request->guess_libraries);
    hash_number(&hash, request->for_gpu);
    hash_number(&hash, (uint64_t)toolkit_architecture(toolkit, request->architecture));
    return hash_finish(&hash, arena);
}

static void add_error(struct arena *arena, struct program *program, const char *message)
{
    ARENA_PUSH(arena, program->diagnostics, program->diagnostic_count)->message =
        arena_strdup(arena, message);
}

static enum step_end compile_plainly(struct compilation *compilation, struct bytes *refused_ptx)
{
    for (size_t unit = 0; unit < compilation->sources->units.count; unit++) {
        enum step_end end = compilation_run(compilation, compilation_unit_command(compilation, unit));
        if (end == STEP_REFUSED)
            products_read_ptx(compilation, compilation->arena, unit, refused_ptx);
        if (end != STEP_DONE)
            return end;
    }
    return STEP_DONE;
}

static enum step_end check_room(const struct compilation *compilation)
{
    struct statvfs disk;
    if (statvfs(compilation->root, &disk) != 0 || disk.f_blocks == 0 ||
        disk.f_bavail * disk.f_frsize >= LEAST_FREE_BYTES)
        return STEP_REFUSED;
    error_machine(compilation->error,
                  "there is no room to compile in %s. Free some, or set TMPDIR to another folder",
                  compilation->root);
    return STEP_BROKEN;
}

struct compile_outcome {
    enum step_end end;
    bool met_limit;
    const char *said; // the end of it, after a refusal
};

// `plan` is a compilation that is not open yet. Its arena gets the program.
static struct compile_outcome try_way(const struct compilation *plan, enum way way, struct program *program)
{
    struct arena *arena = plan->arena;
    struct compilation compilation = *plan;
    struct bytes refused_ptx = bytes_of("");
    compilation.arena = arena_new();
    enum step_end end =
        compilation_open(&compilation, way == WAY_PLAIN_WITH_MACROS) ? STEP_DONE : STEP_BROKEN;
    if (end == STEP_DONE)
        end = way == WAY_QUICK ? compilation_compile_quickly(&compilation)
                               : compile_plainly(&compilation, &refused_ptx);
    struct strings unsupported = {0};
    if (end == STEP_DONE)
        end = compilation_link(&compilation, way == WAY_QUICK, &unsupported);
    if (end == STEP_DONE)
        end = products_collect(&compilation, arena, program);
    if (end == STEP_REFUSED && !compilation.limit_met)
        end = check_room(&compilation);
    for (size_t i = 0; end == STEP_DONE && i < unsupported.count; i++)
        strings_add(arena, &program->unsupported, arena_strdup(arena, unsupported.items[i]));

    program->compiled = end == STEP_DONE;
    struct bytes said = buffer_bytes(compilation.log);
    if (compilation.limit_met)
        add_error(arena, program, compilation.limit_met);
    diagnostics_read(arena, said, refused_ptx, program);
    size_t shown = said.size < KIB ? said.size : KIB;
    struct compile_outcome outcome = {end, compilation.limit_met != NULL,
                                      arena_strndup(arena, said.data + said.size - shown, shown)};
    arena_free(compilation.arena);
    return outcome;
}

// The same flags and libraries, on a source that is known to be right.
static bool check_machine(const struct compilation *plan)
{
    static const char text[] = "#include <stdio.h>\n__global__ void k() { printf(\"k\"); }\n"
                               "int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }\n";
    struct submission submission;
    submission_from_text(plan->arena, "probe.cu", bytes_of(text), &submission);
    const struct compile_request *asked = plan->request;
    struct compile_request request = {.submission = &submission,
                                      .flags = asked->flags,
                                      .libraries = asked->libraries,
                                      .for_gpu = asked->for_gpu,
                                      .architecture = asked->architecture};
    const char *key = compile_key(plan->arena, plan->toolkit, &request);
    struct bytes known;
    if (cache_get(plan->cache, plan->arena, key, &known))
        return true;
    struct sources sources;
    sources_prepare(plan->arena, &request, &sources);
    struct compilation probe = *plan;
    probe.request = &request;
    probe.sources = &sources;
    struct program program = {0};
    struct compile_outcome outcome = try_way(&probe, WAY_PLAIN, &program);
    if (outcome.end == STEP_DONE)
        cache_put(plan->cache, key, program_store(plan->arena, &program));
    if (outcome.end != STEP_REFUSED)
        return outcome.end == STEP_DONE;
    return error_machine(
        plan->error, "%s cannot compile even a right program here%s:\n%s", plan->toolkit->nvcc,
        asked->flags.count || asked->libraries.count ? ", with this rubric's flags and libraries" : "",
        outcome.said);
}

// Toolkits from wheels or conda-forge come in parts, and a missing part is not the student's doing.
static bool check_headers(const struct compilation *plan, const struct program *program)
{
    static const struct {
        const char *name;
        bool needs_library; // so an exercise that links none does not offer it
    } parts[] = {
        {"thrust/", false},
        {"cub/", false},
        {"cuda/", false},
        {"nv/", false},
        {"cooperative_groups.h", false},
        {"cuda.h", false},
        {"cuda_fp16.h", false},
        {"cuda_bf16.h", false},
        {"mma.h", false},
        {"curand_kernel.h", false},
        {"curand.h", false},
        {"cuda_profiler_api.h", false},
        {"nvtx3/", false},
        {"cublas_v2.h", true},
        {"cufft.h", true},
        {"cusparse.h", true},
        {"cusolverDn.h", true},
        {"nvrtc.h", true},
    };
    const char *message = program->diagnostic_count ? program->diagnostics[0].message : "";
    const char *folder = plan->toolkit->include_folder;
    bool links_libraries = plan->request->guess_libraries || plan->request->libraries.count;
    for (size_t i = 0; i < COUNT_OF(parts) && strstr(message, ": No such file"); i++) {
        const char *path = path_join(plan->arena, folder, parts[i].name);
        const char *moved = arena_printf(plan->arena, "%s/cccl/%s", folder, parts[i].name);
        if ((links_libraries || !parts[i].needs_library) && starts_with(message, parts[i].name) &&
            !file_exists(path) && !folder_exists(path) && !folder_exists(moved))
            return error_machine(plan->error,
                                 "the toolkit of %s lacks %s. Install that part of the CUDA Toolkit",
                                 plan->toolkit->nvcc, parts[i].name);
    }
    return true;
}

static bool blames_a_line(const struct program *program)
{
    return program->diagnostic_count && program->diagnostics[0].place.file;
}

// `lasting` is whether the same sources are sure to end the same way again.
static bool build(const struct compilation *plan, struct program *program, bool *lasting)
{
    const struct program blank = *program;
    struct compile_outcome outcome = {.end = STEP_REFUSED, .said = ""};
    if (!way_is_forced("plain"))
        outcome = try_way(plan, WAY_QUICK, program);
    if (outcome.end == STEP_REFUSED && !outcome.met_limit && !way_is_forced("quick")) {
        *program = blank;
        outcome = try_way(plan, WAY_PLAIN, program);
    }
    // A tool that was killed from outside names no error, and deserves another go.
    bool is_mute = outcome.end == STEP_REFUSED && program->diagnostic_count == 0;
    bool in_harness = outcome.end == STEP_REFUSED && plan->sources->harness && blames_a_line(program) &&
                      strcmp(program->diagnostics[0].place.file, plan->sources->harness) == 0;
    if (is_mute || in_harness) {
        struct program second = blank;
        struct compile_outcome again = try_way(plan, in_harness ? WAY_PLAIN_WITH_MACROS : WAY_PLAIN, &second);
        if (again.end != STEP_REFUSED) {
            *program = second;
            outcome = again;
        }
    }
    if (outcome.end != STEP_REFUSED) {
        *lasting = true;
        return outcome.end == STEP_DONE;
    }
    bool blames_header = blames_a_line(program) && starts_with(program->diagnostics[0].message, "in ");
    if (!check_headers(plan, program) || ((!blames_a_line(program) || blames_header) && !check_machine(plan)))
        return false;
    *lasting = program->diagnostic_count > 0 && !outcome.met_limit;
    if (program->diagnostic_count == 0)
        add_error(plan->arena, program, *outcome.said ? outcome.said : "nvcc failed, and gave no reason.");
    return true;
}

bool compile_program(struct arena *arena, const struct sandbox *sandbox, const struct toolkit *toolkit,
                     const struct cache *cache, const struct compile_request *request,
                     struct program *program, struct error *error)
{
    struct sources sources;
    sources_prepare(arena, request, &sources);
    *program = (struct program){
        .sources = sources.files, .source_count = sources.count, .key = compile_key(arena, toolkit, request)};
    if (sources.refusal) {
        add_error(arena, program, sources.refusal);
        return true;
    }
    strings_add(arena, &program->library_path, sandbox_library_folder(sandbox));
    if (request->for_gpu)
        strings_add(arena, &program->library_path, toolkit->library_folder);

    AUTO_CLOSE int lock = cache_lock(cache, program->key);
    struct bytes stored;
    if (cache_get(cache, arena, program->key, &stored) && program_load(arena, stored, program))
        return true;
    struct compilation plan = {.arena = arena,
                               .sandbox = sandbox,
                               .toolkit = toolkit,
                               .cache = cache,
                               .request = request,
                               .sources = &sources,
                               .error = error};
    bool lasting = false;
    if (!build(&plan, program, &lasting))
        return false;
    if (lasting && cache) {
        struct arena *scratch = arena_new();
        cache_put(cache, program->key, program_store(scratch, program));
        arena_free(scratch);
    }
    return true;
}
