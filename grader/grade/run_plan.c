#include "grade/run_plan.h"

#include "base/hash.h"
#include "base/text.h"
#include "cxx/functions.h"

// Handouts name their runs by this, so a key of `run` that is added must count only when it is set.
static const char *key_of(struct arena *arena, const struct run_spec *run)
{
    struct hash hash;
    hash_start(&hash);
    hash_strings(&hash, run->arguments);
    hash_bytes(&hash, run->input);
    hash_number(&hash, run->file_count);
    for (size_t i = 0; i < run->file_count; i++) {
        hash_string(&hash, run->files[i].name);
        hash_bytes(&hash, run->files[i].content);
    }
    definitions_hash(&hash, run->defines, run->define_count);
    definitions_hash(&hash, run->constants, run->constant_count);
    hash_string(&hash, run->profile);
    hash_string(&hash, run->replace.kernel);
    for (int axis = 0; axis < 3; axis++) {
        hash_number(&hash, run->replace.grid[axis]);
        hash_number(&hash, run->replace.block[axis]);
    }
    hash_number(&hash, run->harness != NULL);
    hash_bytes(&hash, run->harness ? run->harness->content : bytes_of(""));
    const uint64_t limits[] = {(uint64_t)(run->limits.seconds * 1e6), run->limits.instructions,
                               run->limits.output_bytes, run->limits.memory_bytes,
                               run->limits.device_memory_bytes};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        hash_number(&hash, limits[i]);
    run_options_hash(&hash, &run->options);
    return hash_finish(&hash, arena);
}

static struct job *job_for(struct arena *arena, struct run_plan *plan, const struct run_spec *run)
{
    const char *key = key_of(arena, run);
    for (size_t i = 0; i < plan->job_count; i++)
        if (strcmp(plan->jobs[i]->key, key) == 0)
            return plan->jobs[i];
    struct job *job = ARENA_NEW(arena, struct job);
    *job = (struct job){.run = run, .key = key};
    return *ARENA_PUSH(arena, plan->jobs, plan->job_count) = job;
}

static void add_buffer(struct arena *arena, struct job *job, struct buffer_request request)
{
    for (size_t i = 0; i < job->buffer_count; i++)
        if (job->buffers[i].argument == request.argument &&
            strcmp(job->buffers[i].kernel, request.kernel) == 0 &&
            bytes_equal(bytes_of(job->buffers[i].result), bytes_of(request.result)))
            return;
    *ARENA_PUSH(arena, job->buffers, job->buffer_count) = request;
}

static void add_needs(struct arena *arena, struct job *job, const struct needs *needs)
{
    if (needs->buffer)
        add_buffer(arena, job, *needs->buffer);
    if (needs->written_path && !strings_contain(job->written_paths, needs->written_path))
        strings_add(arena, &job->written_paths, needs->written_path);
    job->needs_inside_view |= needs->inside_view;
    job->metrics |= needs->metrics;
    job->leaks_count |= needs->leaks;
    job->findings_count |= needs->findings;
    for (size_t status = 0; needs->statuses && status < COUNT_OF(job->statuses.accepts); status++)
        job->statuses.accepts[status] |= needs->statuses->accepts[status];
}

// The trial whose run is shared by those that need only a compile. May be NULL.
static const struct trial *shared_compile(const struct rubric *rubric)
{
    for (size_t i = 0; i < rubric->check_count; i++)
        if (check_runs_program(&rubric->checks[i]) && !rubric->checks[i].hidden)
            return rubric->checks[i].trials;
    return NULL;
}

// A file of kernels alone compiles too, given something to link it with.
static const struct run_spec *run_for_source(struct arena *arena, const struct rubric *rubric,
                                             const struct submission *submission, const struct run_spec *own)
{
    static const char text[] = "int main() {}\n";
    static const struct source_file empty_harness = {"harness.cu", {text, sizeof text - 1}};
    if (shared_compile(rubric))
        return &shared_compile(rubric)->run;
    if (own->harness || !submission ||
        functions_have_main(arena, submission->files, submission->file_count) ||
        functions_have_main(arena, rubric->provided, rubric->provided_count))
        return own;
    struct run_spec *run = ARENA_NEW(arena, struct run_spec);
    *run = *own;
    run->harness = &empty_harness;
    return run;
}

struct run_plan plan_jobs(struct arena *arena, const struct rubric *rubric,
                          const struct submission *submission, bool with_hidden)
{
    struct run_plan plan = {.job_of = ARENA_ARRAY(arena, struct job **, rubric->check_count)};
    for (size_t i = 0; i < rubric->check_count; i++) {
        const struct check *check = &rubric->checks[i];
        plan.job_of[i] = ARENA_ARRAY(arena, struct job *, check->trial_count);
        for (size_t k = 0; k < check->trial_count && (with_hidden || !check->hidden); k++) {
            const struct run_spec *run = &check->trials[k].run;
            if (!check_runs_program(check))
                run = run_for_source(arena, rubric, submission, run);
            plan.job_of[i][k] = job_for(arena, &plan, run);
            add_needs(arena, plan.job_of[i][k], &check->trials[k].needs);
            for (size_t r = 0; r < check->trials[k].result_check_count; r++)
                if (with_hidden || !check->trials[k].result_checks[r]->hidden)
                    add_needs(arena, plan.job_of[i][k], &check->trials[k].result_checks[r]->trials->needs);
        }
    }
    return plan;
}

struct job *plan_idle_job(struct arena *arena, struct job *job)
{
    if (job->idle)
        return job->idle;
    struct run_spec *run = ARENA_NEW(arena, struct run_spec);
    *run = *job->run;
    run->options.kernels = KERNELS_IDLE;
    job->idle = ARENA_NEW(arena, struct job);
    *job->idle = (struct job){.run = run,
                              .key = key_of(arena, run),
                              .buffers = job->buffers,
                              .buffer_count = job->buffer_count,
                              .written_paths = job->written_paths};
    return job->idle;
}

enum run_target plan_target(const struct machine *machine, const struct rubric *rubric,
                            const struct trial *trial)
{
    if (trial->needs.compile_only && shared_compile(rubric))
        return plan_target(machine, rubric, shared_compile(rubric));
    if (trial->needs.timed)
        return TARGET_GPU;
    if (trial->needs.inside_view || rubric->device == DEVICE_CPU)
        return TARGET_CPU;
    if (rubric->device == DEVICE_GPU)
        return trial->needs.findings ? TARGET_SANITIZER : TARGET_GPU;
    // Frozen results may depend on which GPU the program thinks it is on.
    bool frozen = trial->needs.solution && !rubric->solution_path;
    return machine->gpu_count > 0 && !frozen ? TARGET_GPU : TARGET_CPU;
}
