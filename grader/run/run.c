// A program and a device to an observation.

#include "base/file.h"
#include "run/attempt.h"
#include "run/findings.h"

#include <math.h>

#define MOST_INSTRUCTIONS 0x1p62

static struct run_limits with_defaults(struct run_limits limits)
{
    if (!(limits.seconds > 0))
        limits.seconds = RUN_DEFAULT_SECONDS;
    if (limits.seconds > ATTEMPT_NEVER)
        limits.seconds = ATTEMPT_NEVER;
    if (!limits.instructions)
        limits.instructions = (uint64_t)ceil(limits.seconds * RUN_INSTRUCTIONS_PER_SECOND);
    if ((double)limits.instructions > MOST_INSTRUCTIONS)
        limits.instructions = (uint64_t)MOST_INSTRUCTIONS;
    if (limits.instruction_cap && limits.instruction_cap < limits.instructions)
        limits.instruction_cap = limits.instructions;
    if (!limits.output_bytes)
        limits.output_bytes = RUN_DEFAULT_OUTPUT_BYTES;
    // Offsets in the device's text have 32 bits.
    if (limits.output_bytes > 2 * GIB)
        limits.output_bytes = 2 * GIB;
    if (!limits.memory_bytes)
        limits.memory_bytes = RUN_DEFAULT_MEMORY_BYTES;
    if (!limits.device_memory_bytes)
        limits.device_memory_bytes = RUN_DEFAULT_DEVICE_MEMORY_BYTES;
    return limits;
}

// The executable is the student's, so addr2line is confined. Without it, places are only unknown.
// Gives a shortage if it is there and failed, since a finding's place decides whose fault it is.
static const char *resolve_places(const struct attempt *attempt)
{
    struct arena *arena = attempt->arena;
    struct places *places = report_reader_places(attempt->reader);
    struct process_request request = {.input = places_addresses(places), .limits.cpu_seconds = 20};
    struct process_result result = {.output = bytes_of("")};
    if (request.input.size && (request.folder = sandbox_folder(arena, attempt->sandbox, "lines", NULL))) {
        const char *copy = path_join(arena, request.folder, "program");
        const char *words[] = {"addr2line", "-a", "-f", "-i", "-e", copy};
        request.arguments = (struct strings){words, COUNT_OF(words)};
        request.readable = attempt->toolkit->folders;
        if (attempt->toolkit->path)
            strings_add(arena, &request.environment, arena_printf(arena, "PATH=%s", attempt->toolkit->path));
        if (file_create(copy, attempt->request->program->executable, 0400, NULL))
            process_run(arena, attempt->sandbox, &request, &result, NULL);
        folder_remove(request.folder);
    }
    places_resolve(places, attempt->request->program, result.output);
    bool was_hindered = request.input.size && !result.succeeded && !result.limit &&
                        (result.shortage || result.exit_code <= 0);
    return was_hindered && path_find_program(arena, "addr2line") ? "addr2line could not run to its end"
                                                                 : NULL;
}

static bool observe(struct attempt *attempt, struct ending ending, struct observation *observation,
                    struct error *error)
{
    bool shorten = ending.outcome == OUTCOME_OUTPUT_LIMIT;
    if (shorten) {
        transcript_shorten(&attempt->transcript, REPORT_SHORTENED_BYTES);
        if (attempt->errors.size > REPORT_SHORTENED_BYTES)
            buffer_resize(&attempt->errors, REPORT_SHORTENED_BYTES);
    }
    const char *shortage = resolve_places(attempt);
    if (!report_reader_finish(attempt->reader, shorten, observation, error))
        return false;
    findings_finish(attempt->arena, attempt->request->program, observation);
    transcript_finish(&attempt->transcript, attempt->arena, !attempt->device, observation);
    if (attempt->request->trace)
        attempt->request->trace->recorded = report_reader_state(attempt->reader)->trace;
    observation->stderr_text = buffer_take(&attempt->errors, attempt->arena);

    const struct process_result *program = process_result(attempt->program);
    bool ended_itself = ending.outcome == OUTCOME_EXITED || !attempt->was_stopped;
    observation->outcome = ending.outcome;
    observation->reason = ending.reason;
    observation->exit_code = ended_itself ? program->exit_code : -1;
    if (ending.outcome == OUTCOME_EXITED && program->signal)
        observation->exit_code = 128 + program->signal;
    observation->signal = ended_itself ? program->signal : 0;
    observation->seconds = attempt_own_seconds(attempt);
    observation->shortage = program->shortage ? program->shortage : shortage;
    observation->met_wall_clock =
        ending.may_be_load || attempt->deadline == DEADLINE_WALL || attempt->deadline == DEADLINE_SLOW;
    if (ending.outcome == OUTCOME_EXITED)
        observation->place = (struct place){0};
    return workspace_collect(attempt, observation, error);
}

static void release_attempt(void *object)
{
    struct attempt *attempt = object;
    transcript_free(&attempt->transcript);
    buffer_free(&attempt->errors);
    buffer_free(&attempt->device_errors);
}

static void free_arena(void *arena)
{
    arena_free(arena);
}

enum try_result {
    TRY_OBSERVED,
    TRY_FAILED,
    TRY_AGAIN_ALONE,
    TRY_AGAIN_WITH_ROOM,
};

static enum try_result try_once(struct attempt *attempt, struct observation *observation, struct error *error)
{
    arena_defer(attempt->arena, release_attempt, attempt);
    if (!workspace_prepare(attempt, error))
        return TRY_FAILED;
    attempt->reader = report_reader_new(attempt->arena, attempt->request, attempt->job);
    attempt_describe_program(attempt);
    if (!(attempt->request->gpu ? gpu_run_start(attempt, error) : cpu_run_start(attempt, error)))
        return TRY_FAILED;
    attempt_watch(attempt);
    if (report_reader_state(attempt->reader)->printf_full && !attempt->is_last && !attempt->prints_much)
        return TRY_AGAIN_WITH_ROOM;
    struct ending ending;
    bool reached = ending_find(attempt, &ending, error);
    if (ending.may_be_load && !attempt->is_last)
        return TRY_AGAIN_ALONE;
    if (!reached || !observe(attempt, ending, observation, error))
        return TRY_FAILED;
    folder_remove(attempt->job);
    bool sanitize = attempt->request->gpu && attempt->request->sanitizer && ending.outcome == OUTCOME_EXITED;
    return !sanitize || sanitizer_add_findings(attempt, observation, error) ? TRY_OBSERVED : TRY_FAILED;
}

// Each try has an arena of its own, so that one which is given up leaves nothing behind.
static enum try_result try_in_arena(struct arena *arena, struct attempt model,
                                    struct observation *observation, struct error *error)
{
    model.arena = arena_new();
    struct attempt *attempt = ARENA_NEW(model.arena, struct attempt);
    *attempt = model;
    enum try_result result = try_once(attempt, observation, error);
    if (result == TRY_OBSERVED)
        arena_defer(arena, free_arena, model.arena);
    else
        arena_free(model.arena);
    return result;
}

bool run_observe(struct arena *arena, const struct sandbox *sandbox, const struct toolkit *toolkit,
                 const struct run_request *request, struct observation *observation, struct error *error)
{
    struct bytes empty = bytes_of("");
    *observation = (struct observation){.outcome = OUTCOME_COMPILE_ERROR,
                                        .reason = "The program did not compile.",
                                        .exit_code = -1,
                                        .stdout_text = empty,
                                        .stderr_text = empty,
                                        .host_text = empty,
                                        .device_text = empty,
                                        .all_text = empty,
                                        .unflushed_text = empty,
                                        .harness_text = empty};
    enum try_result result = TRY_OBSERVED;
    if (request->program->compiled) {
        struct run_request filled = *request;
        filled.limits = with_defaults(request->limits);
        filled.findings |= request->trace != NULL;
        filled.metrics |= request->trace != NULL;
        // What has been relayed cannot be taken back.
        struct attempt model = {.sandbox = sandbox,
                                .toolkit = toolkit,
                                .request = &filled,
                                .is_last = request->relay_input || request->relay_output};
        result = try_in_arena(arena, model, observation, error);
        if (result == TRY_AGAIN_WITH_ROOM) {
            model.prints_much = true;
            result = try_in_arena(arena, model, observation, error);
        }
        if (result == TRY_AGAIN_ALONE) {
            model.is_last = true;
            sandbox_begin_alone(sandbox);
            result = try_in_arena(arena, model, observation, error);
            sandbox_end_alone(sandbox);
        }
    }
    observation->diagnostics = request->program->diagnostics;
    observation->diagnostic_count = request->program->diagnostic_count;
    return result == TRY_OBSERVED;
}
