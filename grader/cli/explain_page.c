#include "cli/explain_page.h"

#include "base/file.h"
#include "base/text.h"
#include "cli/one_program.h"
#include "cxx/file_kind.h"
#include "grade/grade.h"
#include "profile/profile.h"
#include "report/prose.h"

#include <poll.h>
#include <unistd.h>

#define INPUT_LIMIT (256 * MIB)

enum {
    INPUT_WAIT_MILLISECONDS = 500
};

static struct page_outcome failed(struct arena *arena, const struct error *error)
{
    return (struct page_outcome){
        false, error->status,
        arena_printf(arena, "warpgrade: %s\n", text_printable(arena, bytes_of(error->message)))};
}

static struct page_outcome not_compiled(struct arena *arena, const struct observation *seen,
                                        const char *folder)
{
    struct buffer text = {0};
    struct prose prose = {arena, &text, report_style_for(STDERR_FILENO), .folder = folder};
    prose_lines(&prose, INK_PLAIN, "It does not compile, so there is no run to show.");
    for (size_t i = 0; i < seen->diagnostic_count; i++)
        prose_diagnostic(&prose, &seen->diagnostics[i]);
    return (struct page_outcome){false, EXIT_FAILED, buffer_take(&text, arena).data};
}

// Only its text is kept in `arena`.
static struct page_outcome write_page(struct arena *arena, const struct invocation *invocation,
                                      const struct submission *submission, const char *profile,
                                      struct explain_request request)
{
    const char *name = source_path(submission->files[0].name), *path = flag_value(invocation, "--out");
    path = path ? path : arena_printf(arena, "%s.explain.html", path_stem(arena, name));
    if (file_is_source(path))
        return (struct page_outcome){
            false, EXIT_USAGE,
            "warpgrade: --out names a source file. Give the page a name that ends in .html\n"};
    request.title = prose_path(arena, submission->folder, submission->files[0].name);
    request.gpu = profile_find(profile)->display_name;
    request.choice =
        (struct explain_choice){flag_value(invocation, "--launch"), flag_value(invocation, "--block"),
                                flag_value(invocation, "--warp")};
    struct explained_run run;
    struct error error;
    if (!explain_run(arena, &request, &run, &error))
        return failed(arena, &error);
    if (run.seen.outcome == OUTCOME_COMPILE_ERROR)
        return not_compiled(arena, &run.seen, submission->folder);
    if (!file_replace(path, explain_page(arena, &run), 0666, &error))
        return failed(arena, &error);
    const char *subject = request.failure
                              ? arena_printf(arena, "the run that fails \"%s\"", request.failure->check->name)
                          : run.launch ? arena_printf(arena, "a launch of %s", run.launch->kernel)
                                       : "a run with no launch";
    return (struct page_outcome){
        true, EXIT_PASSED,
        text_printable(arena,
                       bytes_of(arena_printf(arena, "Wrote %s, which shows %s. Open it in a browser.\n", path,
                                             subject)))};
}

struct inspection {
    struct arena *arena;
    const struct invocation *invocation;
    const struct failed_run *failure;
    struct page_outcome outcome;
};

static bool run_answer(void *context, struct trace_request *trace, struct observation *seen,
                       const struct program **program, struct error *error)
{
    const struct failed_run *failure = ((struct inspection *)context)->failure;
    return observe_traced(failure->observer, failure->job, trace, seen, program, error);
}

static void inspect(void *context, struct arena *scratch, const struct failed_run *failure)
{
    (void)scratch;
    struct inspection *inspection = context;
    if (inspection->outcome.text || !check_runs_program(failure->check))
        return;
    inspection->failure = failure;
    const char *profile =
        failure->trial->run.profile ? failure->trial->run.profile : failure->observer->profile;
    inspection->outcome =
        write_page(inspection->arena, inspection->invocation, failure->observer->submission, profile,
                   (struct explain_request){.failure = failure, .context = inspection, .run = run_answer});
}

struct page_outcome explain_page_of_answer(struct arena *arena, const struct invocation *invocation,
                                           const struct machine *machine, const struct answer *answer)
{
    struct inspection inspection = {.arena = arena, .invocation = invocation};
    struct machine inspecting = *machine;
    inspecting.gpu_count = 0;
    inspecting.settings.device = DEVICE_CPU;
    inspecting.inspect_failure = inspect;
    inspecting.inspect_context = &inspection;
    struct result result;
    if (!answer->submission.refusal)
        grade_submission(arena, &inspecting, answer->rubric, &answer->submission, &result);
    return inspection.outcome;
}

static bool run_program(void *context, struct trace_request *trace, struct observation *seen,
                        const struct program **program, struct error *error)
{
    struct one_program *one = context;
    one->run.trace = trace;
    bool ran = one_program_observe(one, NULL, seen, error);
    *program = one->compiled;
    return ran;
}

// Both runs need the same input, so it is read first. A terminal, or a pipe that stays silent, gives none.
static bool read_input(struct arena *arena, struct bytes *input, struct error *error)
{
    struct pollfd waiting = {.fd = STDIN_FILENO, .events = POLLIN};
    return isatty(STDIN_FILENO) || poll(&waiting, 1, INPUT_WAIT_MILLISECONDS) != 1 ||
           !(waiting.revents & POLLIN) ||
           descriptor_read(arena, STDIN_FILENO, "the standard input", INPUT_LIMIT, input, error);
}

struct page_outcome explain_page_of_program(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct one_program *program = ARENA_NEW(arena, struct one_program);
    struct error error;
    invocation->settings.device = DEVICE_CPU;
    if (!one_program_open(invocation, program, &error) ||
        (!flag_given(invocation, "--watch") && !read_input(arena, &program->run.input, &error)))
        return failed(arena, &error);
    program->run.findings = program->run.metrics = true;
    return write_page(arena, invocation, &program->submission, program->run.profile,
                      (struct explain_request){.context = program, .run = run_program});
}
