// What is learned from repeating a run with kernels that do nothing: whatever is right then, the host made.

#include "check/judgement.h"
#include "cxx/functions.h"
#include "grade/grader.h"

#include <signal.h>

enum {
    MOST_COMPARED_ARGUMENTS = 16
};

// A program's own assert of its result ends it now, which spoils no buffer.
const struct observation *idle_observation(struct arena *arena, const struct observed_run *idle)
{
    const struct observation *seen = idle->observation;
    if (!seen || seen->outcome != OUTCOME_CRASH || seen->signal != SIGABRT)
        return idle->problem ? NULL : seen;
    struct observation *ended = ARENA_NEW(arena, struct observation);
    *ended = *seen;
    ended->outcome = OUTCOME_EXITED;
    return ended;
}

enum idle_result {
    IDLE_FAILS,
    IDLE_PASSES,
    IDLE_TELLS_NOTHING, // it passes, but a right answer might too
};

static enum idle_result judge_idle(struct grader *grader, const struct row *row,
                                   const struct observation *idle)
{
    struct arena *arena = arena_new();
    struct evidence evidence = grader_evidence(grader, arena, row);
    evidence.seen = evidence.inside = idle;
    evidence.idle = true;
    if (row->trial->needs.solution)
        evidence.solution = observe_solution(&grader->observer, row->job, row->target)->observation;
    // The program's own test may end it early now, which says nothing of where its buffers came from.
    struct statuses any = {0};
    memset(any.accepts, true, sizeof any.accepts);
    evidence.statuses = row->trial->needs.device_made ? &any : evidence.statuses;
    struct judgement judgement = judge_trial(arena, &evidence);
    arena_free(arena);
    if (judgement.verdict != VERDICT_PASSED)
        return judgement.only_lacks_launch ? IDLE_PASSES : IDLE_FAILS;
    return judgement.may_be_cleared ? IDLE_TELLS_NOTHING : IDLE_PASSES;
}

// NULL, or how the machine may have kept the run from its result.
static const char *our_trouble(const struct observed_run *idle)
{
    if (!idle->observation)
        return idle->problem;
    return idle->observation->outcome != OUTCOME_EXITED ? idle->observation->shortage : NULL;
}

// One row that needs the kernels is enough: a right answer may settle a trivial size on the host.
struct judgement grader_require_device(struct grader *grader, struct arena *arena, const struct row *rows,
                                       size_t count)
{
    struct observer *observer = &grader->observer;
    bool came_from_host = false;
    for (size_t i = count; i-- > 0;) {
        const struct row *row = &rows[i];
        if (row_credit(row) == 0 || !(row->check->on_device || row->trial->needs.device_made))
            continue;
        const struct observed_run *idle =
            observe_submission(observer, plan_idle_job(observer->arena, row->job), row->target);
        if (our_trouble(idle))
            return grader_our_failure(arena, our_trouble(idle));
        enum idle_result result = judge_idle(grader, row, idle->observation);
        if (result == IDLE_FAILS)
            return JUDGEMENT_PASSED;
        if (result == IDLE_TELLS_NOTHING)
            continue;
        came_from_host |= row->check->on_device;
        if (came_from_host || (!observer->rubric->solution_path && !observer->rubric->frozen.size))
            continue;
        // The solution needs no kernel for an input array, say, or at a size with nothing to do. An older
        // handout cannot tell.
        idle = observe_solution(observer, row->job->idle, row->target);
        if (observer->rubric->solution_path && our_trouble(idle))
            return grader_our_failure(arena, our_trouble(idle));
        const struct observation *solution = idle_observation(arena, idle);
        came_from_host = solution && judge_idle(grader, row, solution) == IDLE_FAILS;
    }
    if (!came_from_host)
        return JUDGEMENT_PASSED;
    struct judgement judgement = judgement_failed(arena, "The result is right, but it does not come from the "
                                                         "GPU: it is the same when the kernels do nothing.");
    judgement.why.remedy = "Let a kernel work out the result. Host code should only prepare the inputs, "
                           "launch, and copy the result back.";
    judgement.diagnosed = true;
    return judgement;
}

// The idle run shows each of the kernel's other arrays as the host filled it.
static struct job *job_for_inputs(struct arena *arena, const struct row *row, size_t arguments)
{
    const struct buffer_request *result = row->trial->needs.buffer;
    const struct job *idle = plan_idle_job(arena, row->job);
    struct job *job = ARENA_NEW(arena, struct job);
    *job = (struct job){.run = idle->run, .key = idle->key};
    for (uint32_t i = 0; i < arguments && i < MOST_COMPARED_ARGUMENTS; i++)
        if (i != result->argument)
            *ARENA_PUSH(arena, job->buffers, job->buffer_count) =
                (struct buffer_request){result->kernel, .argument = i};
    return job;
}

void grader_blame_inputs(struct grader *grader, struct arena *arena, const struct row *row,
                         struct judgement *judgement)
{
    struct observer *observer = &grader->observer;
    const struct buffer_request *result = row->trial->needs.buffer;
    const struct run_spec *run = row->job->run;
    if (!result || result->result || !judgement->wrong_name || judgement->diagnosed ||
        !row->trial->needs.solution || !observer->rubric->solution_path || run->harness ||
        run->options.input_count)
        return;
    const struct submission *submission = observer->submission;
    struct strings names =
        functions_parameters(arena, submission->files, submission->file_count, result->kernel);
    if (names.count < 2)
        return;
    struct job *job = job_for_inputs(observer->arena, row, names.count);
    const struct observation *own = idle_observation(arena, observe_submission(observer, job, row->target));
    const struct observation *solution =
        idle_observation(arena, observe_solution(observer, job, row->target));
    for (size_t i = 0; own && solution && i < job->buffer_count; i++) {
        const struct captured_buffer *given = find_buffer(own, job->buffers[i]);
        const struct captured_buffer *meant = find_buffer(solution, job->buffers[i]);
        if (!given || !meant || given->problem || meant->problem || bytes_are_uniform(meant->content) ||
            given->content.size < meant->content.size || bytes_are_uniform(given->content) ||
            memcmp(given->content.data, meant->content.data, meant->content.size) == 0)
            continue;
        judgement->why.remedy = arena_printf(
            arena, "Fill it as the task or the starter does; the kernel itself may be right.\n%s",
            judgement->why.message);
        judgement->why.message = arena_printf(arena,
                                              "The program gives the kernel other values in %s than the "
                                              "solution does, so its results differ too.",
                                              names.items[job->buffers[i].argument]);
        judgement->mistake = "other inputs";
        judgement->diagnosed = true;
        return;
    }
}
