// A compile is tried by short cuts first. If anything goes wrong there, plain nvcc gives the verdict, and
// before a refusal is held against the student, this machine has to show that it can compile at all.

#include "compile/compile.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/install.h"
#include "compile/cache.h"
#include "compile/patterns.h"
#include "compile/products.h"
#include "compile/program_store.h"
#include "cxx/file_kind.h"
#include "cxx/gather.h"

#include <stdlib.h>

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
    hash_string(&hash, request->project.command);
    hash_string(&hash, request->project.program);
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

static enum step_end make_objects(struct compilation *compilation, bool quickly)
{
    if (!compilation->request->project.command)
        return quickly ? compilation_compile_quickly(compilation) : compilation_compile_plainly(compilation);
    enum step_end end = project_run_command(compilation, quickly);
    return end == STEP_BROKEN || compilation->limit_met ? end
                                                        : project_find_inputs(compilation, end == STEP_DONE);
}

// For a failure in which no error could be made out: the end of what the tools said, less their chatter.
static const char *last_words(const struct compilation *compilation)
{
    static const char chatter[] =
        "(?m)^(?:ptxas info|    \\d+ bytes stack|-- |\\[ *\\d+%\\]|g?make\\S* (?:Entering|Leaving)).*\\n?";
    struct arena *arena = compilation->arena;
    const char *command = compilation->request->project.command;
    if (compilation->complaint)
        return compilation->complaint;
    struct bytes said = patterns_replace_all(arena, chatter, buffer_bytes(compilation->log), "");
    said = patterns_replace_all(arena, "/\\S+/(?:" SOURCES_FOLDER "|toolkit/bin)/|\\n+$", said, "");
    const char *end = said.data + (said.size < KIB ? 0 : said.size - KIB);
    end = end > said.data && strchr(end, '\n') ? strchr(end, '\n') + 1 : end;
    if (command)
        return arena_printf(arena, "`%s` failed:\n%s", command, end);
    return *end ? end : "nvcc failed, and gave no reason.";
}

struct compile_outcome {
    enum step_end end;
    bool met_limit;
    const char *said; // after a refusal
};

// `plan` is a compilation that is not open yet. Its arena gets the program. `prebuilt` may be NULL.
static struct compile_outcome try_way(const struct compilation *plan, enum way way,
                                      const struct prebuilt *prebuilt, struct program *program)
{
    struct arena *arena = plan->arena;
    struct compilation compilation = *plan;
    compilation.arena = arena_new();
    compilation.refused_ptx = bytes_of("");
    bool is_open = compilation_open(&compilation, way == WAY_PLAIN_WITH_MACROS) &&
                   (!prebuilt || prebuilt_restore(&compilation, prebuilt));
    enum step_end end = is_open ? make_objects(&compilation, way == WAY_QUICK) : STEP_BROKEN;
    struct strings unsupported = {0};
    if (end == STEP_DONE)
        end = compilation_link(&compilation, way == WAY_QUICK, &unsupported);
    if (end == STEP_DONE)
        end = products_collect(&compilation, arena, program);
    for (size_t i = 0; end == STEP_DONE && i < unsupported.count; i++)
        strings_add(arena, &program->unsupported, arena_strdup(arena, unsupported.items[i]));

    program->compiled = end == STEP_DONE;
    if (compilation.limit_met)
        add_error(arena, program, compilation.limit_met);
    diagnostics_read(arena, buffer_bytes(compilation.log), compilation.refused_ptx, program);
    struct compile_outcome outcome = {end, compilation.limit_met != NULL,
                                      end == STEP_REFUSED ? arena_strdup(arena, last_words(&compilation))
                                                          : NULL};
    arena_free(compilation.arena);
    return outcome;
}

// The same flags and libraries, on a source that is known to be right. Its success holds only for the moment,
// so it is never cached.
static bool check_machine(const struct compilation *plan)
{
    static const char text[] = "#include <stdio.h>\n__global__ void k() { printf(\"k\"); }\n"
                               "int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }\n";
    struct arena *arena = plan->arena;
    struct submission submission;
    submission_from_text(arena, "probe.cu", bytes_of(text), &submission);
    const struct compile_request *asked = plan->request;
    struct compile_request request = {.submission = &submission,
                                      .flags = asked->flags,
                                      .libraries = asked->libraries,
                                      .for_gpu = asked->for_gpu,
                                      .architecture = asked->architecture};
    // The flags may name the instructor's headers and libraries.
    struct source_file *provided = NULL;
    for (size_t i = 0; i < asked->provided_count; i++)
        if (!file_is_unit(asked->provided[i].name))
            *ARENA_PUSH(arena, provided, request.provided_count) = asked->provided[i];
    request.provided = provided;
    struct sources sources;
    sources_prepare(arena, &request, &sources);
    struct compilation probe = *plan;
    probe.request = &request;
    probe.sources = &sources;
    struct compile_outcome outcome = try_way(&probe, WAY_PLAIN, NULL, &(struct program){0});
    if (outcome.end != STEP_REFUSED)
        return outcome.end == STEP_DONE;
    return error_machine(
        plan->error, "%s cannot compile even a right program here%s:\n%s", plan->toolkit->nvcc,
        asked->flags.count || asked->libraries.count ? ", with this rubric's flags and libraries" : "",
        outcome.said);
}

static bool blame_build(const struct compilation *plan, const char *what, const struct diagnostic *first)
{
    const char *place =
        first->place.file ? arena_printf(plan->arena, "%s:%u: ", first->place.file, first->place.line) : "";
    return error_machine(plan->error, "%s. %s%.1200s\nCheck %s in the rubric's `build`", what, place,
                         first->message,
                         plan->request->project.command ? "`command`, `program` and `provided`"
                                                        : "`provided`, `flags` and `libs`");
}

// `refused` is the student's program, which may be the solution's too.
static bool check_solution(const struct compilation *plan, const struct program *refused)
{
    struct compile_request request = *plan->request;
    request.submission = request.solution;
    struct program solution = *refused;
    if (strcmp(compile_key(plan->arena, plan->toolkit, &request), refused->key) != 0 &&
        !compile_program(plan->arena, plan->sandbox, plan->toolkit, plan->cache, &request, &solution,
                         plan->error))
        return false;
    return solution.compiled || blame_build(plan, "the solution does not build either", solution.diagnostics);
}

static const char *blamed_file(const struct program *program)
{
    return program->diagnostic_count ? program->diagnostics[0].place.file : NULL;
}

static bool blames_the_student(const struct sources *sources, const struct program *program)
{
    for (size_t i = 0; blamed_file(program) && i < sources->count; i++)
        if (strcmp(sources->files[i].name, blamed_file(program)) == 0)
            return !sources->is_provided[i];
    return false;
}

// Whether the student wrote a build script, or left out a file that the build needs.
static bool may_have_broken_build(const struct compilation *plan)
{
    struct strings paths = {0}, submitted = plan->request->project.submitted;
    bool may = false;
    for (size_t i = 0; i < plan->sources->count; i++) {
        strings_add(plan->arena, &paths, source_path(plan->sources->files[i].name));
        may |= !plan->sources->is_provided[i] && file_is_build_script(paths.items[i]);
    }
    for (size_t i = 0; i < submitted.count; i++)
        may |= file_is_source(submitted.items[i]) && !strpbrk(submitted.items[i], "*?") &&
               !strings_contain(paths, submitted.items[i]);
    return may;
}

// False, with an error, unless the refusal is the student's. `is_mute` is whether the tools named no error.
static bool check_blame(const struct compilation *plan, const struct program *program, bool is_mute)
{
    const struct compile_request *request = plan->request;
    bool in_header = blamed_file(program) && starts_with(program->diagnostics[0].message, "in ");
    if (!faults_check_headers(plan, program) ||
        ((!blamed_file(program) || in_header) && !check_machine(plan)))
        return false;
    if (request->solution && (request->project.command ||
                              (request->provided_count && !blames_the_student(plan->sources, program))))
        return check_solution(plan, program);
    return !request->project.command || !is_mute || may_have_broken_build(plan) ||
           blame_build(plan, "the assignment does not build", program->diagnostics);
}

// `lasting` is whether the same sources are sure to end the same way again.
static bool build(const struct compilation *plan, struct program *program, bool *lasting)
{
    const struct program blank = *program;
    const struct prebuilt *prebuilt;
    if (!prebuilt_get(plan, !way_is_forced("plain"), &prebuilt))
        return false;
    struct compile_outcome outcome = {.end = STEP_REFUSED};
    if (!way_is_forced("plain"))
        outcome = try_way(plan, WAY_QUICK, prebuilt, program);
    if (outcome.end == STEP_REFUSED && !outcome.met_limit && !way_is_forced("quick")) {
        *program = blank;
        outcome = try_way(plan, WAY_PLAIN, prebuilt, program);
    }
    // A tool that was killed from outside may name no error, and deserves another go, this time from nothing.
    bool is_mute = outcome.end == STEP_REFUSED && program->diagnostic_count == 0;
    bool in_harness = outcome.end == STEP_REFUSED && plan->sources->harness && blamed_file(program) &&
                      strcmp(blamed_file(program), plan->sources->harness) == 0;
    if (is_mute || in_harness) {
        struct program second = blank;
        struct compile_outcome again =
            try_way(plan, in_harness ? WAY_PLAIN_WITH_MACROS : WAY_PLAIN, is_mute ? NULL : prebuilt, &second);
        if (again.end != STEP_REFUSED) {
            *program = second;
            outcome = again;
        }
    }
    *lasting = outcome.end == STEP_DONE || (!is_mute && !outcome.met_limit);
    if (outcome.end != STEP_REFUSED)
        return outcome.end == STEP_DONE;
    if (is_mute)
        add_error(plan->arena, program, outcome.said);
    advice_on_replaced_files(plan->arena, plan->request->submission, plan->sources, program);
    return check_blame(plan, program, is_mute);
}

static void add_libraries(struct arena *arena, const struct sandbox *sandbox, const struct toolkit *toolkit,
                          bool for_gpu, struct program *program)
{
    strings_add(arena, &program->library_path, sandbox_library_folder(sandbox));
    if (for_gpu)
        strings_add(arena, &program->library_path, toolkit->library_folder);
    if (toolkit->host_libraries)
        strings_add(arena, &program->library_path, toolkit->host_libraries);
    struct strings names = {0};
    for (size_t i = program->source_count; i-- > 0;) {
        const char *name = path_name(program->sources[i].name);
        if (file_is_shared_library(name) && !strings_contain(names, name) &&
            !starts_with(name, "libwarpgrade")) {
            strings_add(arena, &names, name);
            *ARENA_PUSH(arena, program->libraries, program->library_count) =
                (struct source_file){name, program->sources[i].content};
        }
    }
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
    add_libraries(arena, sandbox, toolkit, request->for_gpu, program);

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
