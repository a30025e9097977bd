#include "grade/observer.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/install.h"
#include "grade/frozen.h"
#include "grade/gpu_queue.h"
#include "grade/run_cache.h"
#include "profile/profile.h"
#include "run/second_look.h"
#include "sandbox/sandbox.h"

struct compiled {
    const char *key;
    struct program *program;
    const char *problem;
};

struct wanted_run {
    const struct job *job;
    enum run_target target;
    struct compile_request compile;
    const char *compile_key;
    struct run_request run;
    bool is_solution;
    bool fresh; // neither from the cache nor for it
};

static const char *cache_key(struct observer *observer, const struct wanted_run *wanted)
{
    struct hash hash;
    hash_start(&hash);
    const char *const texts[] = {install_build_id(), wanted->compile_key, wanted->job->key,
                                 wanted->run.profile};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash_string(&hash, texts[i]);
    const struct machine *machine = observer->machine;
    hash_strings(&hash, sandbox_layers(machine->sandbox));
    for (size_t i = 0; i < machine->gpu_count; i++)
        if (i == 0 || strcmp(machine->gpus[i].name, machine->gpus[0].name) != 0)
            hash_string(&hash, machine->gpus[i].name);
    const uint64_t numbers[] = {wanted->target,
                                (uint64_t)(wanted->run.limits.seconds * 1e6),
                                wanted->run.limits.instructions,
                                wanted->run.limits.instruction_cap,
                                wanted->run.limits.memory_bytes,
                                wanted->run.limits.device_memory_bytes,
                                wanted->run.findings,
                                wanted->run.metrics,
                                wanted->run.buffer_count};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        hash_number(&hash, numbers[i]);
    for (size_t i = 0; i < wanted->run.buffer_count; i++) {
        hash_string(&hash, wanted->run.buffers[i].kernel);
        hash_number(&hash, wanted->run.buffers[i].argument);
        hash_string(&hash, wanted->run.buffers[i].result);
    }
    run_options_hash(&hash, &wanted->run.options);
    hash_strings(&hash, wanted->run.written_paths);
    return hash_finish(&hash, observer->arena);
}

// Code for the oldest of them runs on all.
static int oldest_architecture(const struct machine *machine)
{
    const struct gpu *gpus = machine->gpu_count ? machine->gpus : machine->timers;
    int oldest = gpus[0].architecture;
    for (size_t i = 1; i < (machine->gpu_count ? machine->gpu_count : machine->timer_count); i++)
        oldest = gpus[i].architecture < oldest ? gpus[i].architecture : oldest;
    return oldest;
}

double observer_seconds(const struct observer *observer, const struct job *job)
{
    double asked = observer->machine->settings.timeout;
    return asked > 0 ? asked : job->run->limits.seconds > 0 ? job->run->limits.seconds : RUN_DEFAULT_SECONDS;
}

static size_t capped(size_t own, size_t fallback, size_t most)
{
    own = own ? own : fallback;
    return most && most < own ? most : own;
}

static struct wanted_run want_run(struct observer *observer, const struct submission *submission,
                                  const struct job *job, enum run_target target)
{
    const struct rubric *rubric = observer->rubric;
    const struct run_spec *run = job->run;
    const char *profile = run->profile ? run->profile : observer->profile;
    struct wanted_run wanted = {.job = job, .target = target, .is_solution = submission == &rubric->solution};
    wanted.compile = (struct compile_request){
        .submission = submission,
        .provided = rubric->provided,
        .provided_count = rubric->provided_count,
        .harness = run->harness,
        .project = rubric->project,
        .solution = rubric->solution_path ? &rubric->solution : NULL,
        .flags = rubric->flags,
        .libraries = rubric->libraries,
        .defines = run->defines,
        .define_count = run->define_count,
        .constants = run->constants,
        .constant_count = run->constant_count,
        .for_gpu = target != TARGET_CPU,
        .architecture = target == TARGET_CPU ? profile_find(profile)->architecture
                                             : oldest_architecture(observer->machine),
        .jobs = observer->machine->jobs,
    };
    wanted.compile_key = compile_key(observer->arena, &observer->machine->toolkit, &wanted.compile);
    wanted.run = (struct run_request){
        .profile = profile,
        .limits = run->limits,
        .arguments = run->arguments,
        .input = run->input,
        .files = run->files,
        .file_count = run->file_count,
        .replace = run->replace,
        .options = run->options,
        .cores = machine_cores(observer->machine),
        .buffers = job->buffers,
        .buffer_count = job->buffer_count,
        .written_paths = job->written_paths,
        .metrics = job->metrics && target == TARGET_CPU,
        .sanitizer = target == TARGET_SANITIZER,
    };
    wanted.run.limits.seconds = observer_seconds(observer, job);
    size_t most = observer->machine->settings.most_memory;
    wanted.run.limits.memory_bytes = capped(run->limits.memory_bytes, RUN_DEFAULT_MEMORY_BYTES, most);
    wanted.run.limits.device_memory_bytes =
        capped(run->limits.device_memory_bytes, RUN_DEFAULT_DEVICE_MEMORY_BYTES, most);
    return wanted;
}

static const struct compiled *compile_once(struct observer *observer, const struct wanted_run *wanted)
{
    for (size_t i = 0; i < observer->program_count; i++)
        if (strcmp(observer->programs[i].key, wanted->compile_key) == 0)
            return &observer->programs[i];
    const struct machine *machine = observer->machine;
    struct compiled *compiled = ARENA_PUSH(observer->arena, observer->programs, observer->program_count);
    *compiled =
        (struct compiled){.key = wanted->compile_key, .program = ARENA_NEW(observer->arena, struct program)};
    struct error error;
    if (!compile_program(observer->arena, machine->sandbox, &machine->toolkit, machine->cache,
                         &wanted->compile, compiled->program, &error))
        compiled->problem = arena_strdup(observer->arena, error.message);
    return compiled;
}

static bool run_on_target(struct arena *arena, const struct machine *machine, struct wanted_run *wanted,
                          struct observation *seen, struct error *error)
{
    bool on_gpu = wanted->target != TARGET_CPU;
    if (on_gpu)
        wanted->run.gpu = gpu_queue_enter(machine->gpu_queue, machine->gpus, machine->gpu_count);
    bool ran = run_observe(arena, machine->sandbox, &machine->toolkit, &wanted->run, seen, error);
    if (on_gpu)
        gpu_queue_leave(machine->gpu_queue);
    return ran;
}

static bool is_worth_caching(const struct wanted_run *wanted, const struct observation *seen)
{
    // On a GPU the time limit is itself a wall clock.
    bool is_settled =
        !seen->shortage && !seen->met_wall_clock && !(wanted->run.gpu && seen->outcome == OUTCOME_TIMEOUT);
    // The students' large results would push out the solution's, which all of them need.
    return is_settled && (wanted->is_solution || !run_cache_is_large(seen));
}

static struct observed_run run_now(struct observer *observer, struct wanted_run *wanted,
                                   const struct cache *cache, const char *key)
{
    struct arena *scratch = arena_new();
    struct observation seen;
    struct error error;
    struct observed_run observed = {0};
    if (!run_on_target(scratch, observer->machine, wanted, &seen, &error))
        observed.problem = arena_strdup(observer->arena, error.message);
    else if (!(observed.observation = run_cache_put(
                   observer->arena, is_worth_caching(wanted, &seen) ? cache : NULL, key, &seen)))
        observed.problem = "the record of the run is damaged. This is a bug in warpgrade";
    arena_free(scratch);
    return observed;
}

static struct observed_run observe(struct observer *observer, struct wanted_run wanted)
{
    const struct cache *cache = wanted.fresh ? NULL : observer->machine->cache;
    const char *key = cache_key(observer, &wanted);
    struct observed_run observed = {.observation =
                                        run_cache_get(observer->arena, observer->machine, cache, key)};
    if (observed.observation)
        return observed;
    // The compile has a lock of its own, and nobody holds two.
    const struct compiled *compiled = compile_once(observer, &wanted);
    if (compiled->problem)
        return (struct observed_run){.problem = compiled->problem};
    wanted.run.program = compiled->program;
    AUTO_CLOSE int lock = cache_lock(cache, key);
    observed.observation = run_cache_get(observer->arena, observer->machine, cache, key);
    return observed.observation ? observed : run_now(observer, &wanted, cache, key);
}

static const char *lack_of_gpu(const struct observer *observer, enum run_target target)
{
    if (target == TARGET_CPU || observer->machine->gpu_count > 0)
        return NULL;
    return arena_printf(observer->arena,
                        "this exercise needs a GPU (its rubric says `device: gpu`), and there is none. %s",
                        observer->machine->why_no_gpu);
}

const char *observer_fault_of_solution(struct arena *arena, const struct observation *seen)
{
    if (seen->outcome == OUTCOME_EXITED)
        return NULL;
    if (seen->shortage)
        return arena_printf(arena, "this machine cannot run the instructor's solution: %s", seen->shortage);
    // Diagnostics would quote the solution, and students read this.
    if (seen->outcome == OUTCOME_COMPILE_ERROR)
        return "the instructor's solution does not compile for this run; `warpgrade verify` shows why";
    return arena_printf(
        arena, "the instructor's solution does not run to its end here (%s); `warpgrade verify` shows why",
        outcome_name(seen->outcome));
}

// A short --timeout is meant for the submission.
static void give_solution_time(const struct job *job, struct run_limits *limits)
{
    double own =
        job->run->limits.seconds > RUN_DEFAULT_SECONDS ? job->run->limits.seconds : RUN_DEFAULT_SECONDS;
    limits->seconds = limits->seconds > own ? limits->seconds : own;
}

struct observed_run *observe_solution(struct observer *observer, struct job *job, enum run_target target)
{
    target = target == TARGET_SANITIZER ? TARGET_GPU : target;
    struct observed_run *observed = &job->solution[target];
    const struct rubric *rubric = observer->rubric;
    if (observed->observation || observed->problem || (observed->problem = lack_of_gpu(observer, target)))
        return observed;
    if (!rubric->solution_path) {
        observed->problem = frozen_find(observer->arena, rubric->frozen, job->key, &observed->observation);
        return observed;
    }
    struct wanted_run wanted = want_run(observer, &rubric->solution, job, target);
    give_solution_time(job, &wanted.run.limits);
    wanted.run.limits.instruction_cap = wanted.run.limits.instructions ? 0 : RUN_INSTRUCTION_CAP;
    *observed = observe(observer, wanted);
    if (observed->observation)
        observed->problem = observer_fault_of_solution(observer->arena, observed->observation);
    return observed;
}

static struct observed_run refusal(struct arena *arena, const char *message)
{
    struct observation *seen = ARENA_NEW(arena, struct observation);
    *seen = (struct observation){.outcome = OUTCOME_COMPILE_ERROR, .reason = message};
    ARENA_PUSH(arena, seen->diagnostics, seen->diagnostic_count)->message = message;
    return (struct observed_run){.observation = seen};
}

// Earlier handouts hold only the count.
static uint64_t work_of(const struct observation *seen)
{
    return seen->work > seen->instructions ? seen->work : seen->instructions;
}

static bool met_floor(const struct observation *seen)
{
    return seen && (seen->outcome == OUTCOME_TIMEOUT || seen->outcome == OUTCOME_UNSUPPORTED) &&
           work_of(seen) >= OBSERVER_INSTRUCTION_FLOOR;
}

// Most answers need far less than the floor, and then the solution need not run.
static struct observed_run observe_within_multiple(struct observer *observer, struct job *job,
                                                   struct wanted_run wanted)
{
    struct run_limits *limits = &wanted.run.limits;
    limits->instructions = OBSERVER_INSTRUCTION_FLOOR;
    limits->instruction_cap = 2 * limits->instructions;
    struct observed_run observed = observe(observer, wanted);
    if (!met_floor(observed.observation))
        return observed;
    // Without the solution's count, the run's own default stands.
    const struct observed_run *solution = observe_solution(observer, job, TARGET_CPU);
    uint64_t allowed = solution->problem ? (uint64_t)(limits->seconds * RUN_INSTRUCTIONS_PER_SECOND)
                                         : OBSERVER_INSTRUCTION_MULTIPLE * work_of(solution->observation);
    if (allowed <= limits->instructions && observed.observation->outcome == OUTCOME_TIMEOUT)
        return observed;
    limits->instructions = allowed > limits->instructions ? allowed : limits->instructions;
    uint64_t cap = OBSERVER_CAP_MULTIPLE * limits->instructions;
    limits->instruction_cap = cap > OBSERVER_INSTRUCTION_CAP ? cap : OBSERVER_INSTRUCTION_CAP;
    return observe(observer, wanted);
}

struct observed_run *observe_submission(struct observer *observer, struct job *job, enum run_target target)
{
    struct observed_run *observed = &job->submission[target];
    if (!observed->observation && observer->submission->refusal)
        *observed = refusal(observer->arena, observer->submission->refusal);
    if (observed->observation || observed->problem || (observed->problem = lack_of_gpu(observer, target)))
        return observed;
    struct wanted_run wanted = want_run(observer, observer->submission, job, target);
    wanted.fresh = observer->machine->fresh_runs;
    wanted.run.findings =
        target == TARGET_SANITIZER ||
        (target == TARGET_CPU && (job->findings_count || !observer->machine->settings.no_findings));
    wanted.run.findings &= wanted.run.options.kernels != KERNELS_IDLE;
    if (wanted.run.options.kernels == KERNELS_RUN)
        wanted.run.options.kernels = observer->machine->kernel_mode;
    bool has_solution = observer->rubric->solution_path || observer->rubric->frozen.size;
    bool is_limit_ours = target == TARGET_CPU && !wanted.run.limits.instructions;
    if (is_limit_ours && !job->run->limits.seconds && !observer->machine->settings.timeout)
        wanted.run.limits.instruction_cap = OBSERVER_INSTRUCTION_CAP;
    *observed = is_limit_ours && has_solution ? observe_within_multiple(observer, job, wanted)
                                              : observe(observer, wanted);
    return observed;
}

const struct observation *observe_inside(struct observer *observer, struct job *job, enum run_target target)
{
    const struct machine *machine = observer->machine;
    const struct observation *on_gpu = job->submission[target].observation;
    if (machine->stop_at_failure || machine->settings.no_findings || !second_look_is_possible(on_gpu))
        return NULL;
    const struct observation *on_cpu = observe_submission(observer, job, TARGET_CPU)->observation;
    return on_cpu && second_look_compare(on_gpu, on_cpu) == SECOND_LOOK_WHOLE ? on_cpu : NULL;
}

bool observe_traced(struct observer *observer, const struct job *job, struct trace_request *trace,
                    struct observation *seen, const struct program **program, struct error *error)
{
    if (observer->submission->refusal)
        return error_usage(error, "%s", observer->submission->refusal);
    struct wanted_run wanted = want_run(observer, observer->submission, job, TARGET_CPU);
    const struct compiled *compiled = compile_once(observer, &wanted);
    if (compiled->problem)
        return error_machine(error, "%s", compiled->problem);
    wanted.run.program = *program = compiled->program;
    wanted.run.findings = wanted.run.metrics = true;
    wanted.run.trace = trace;
    // It should end where the graded run did.
    const struct observation *graded = job->submission[TARGET_CPU].observation;
    if (graded && !wanted.run.limits.instructions && work_of(graded))
        wanted.run.limits.instructions = work_of(graded) * (graded->outcome == OUTCOME_EXITED ? 2 : 1);
    return run_on_target(observer->arena, observer->machine, &wanted, seen, error);
}

const char *observer_prepare_timed(struct observer *observer, const struct job *job, bool of_solution,
                                   struct run_request *request)
{
    const struct submission *submission = of_solution ? &observer->rubric->solution : observer->submission;
    if (submission->refusal) {
        struct program *refused = ARENA_NEW(observer->arena, struct program);
        ARENA_PUSH(observer->arena, refused->diagnostics, refused->diagnostic_count)->message =
            submission->refusal;
        *request = (struct run_request){.program = refused};
        return NULL;
    }
    struct wanted_run wanted = want_run(observer, submission, job, TARGET_GPU);
    // It is linked to the stand-in, as for the CPU device.
    wanted.compile.for_gpu = false;
    wanted.compile_key = compile_key(observer->arena, &observer->machine->toolkit, &wanted.compile);
    const struct compiled *compiled = compile_once(observer, &wanted);
    *request = wanted.run;
    request->program = compiled->program;
    if (of_solution)
        give_solution_time(job, &request->limits);
    return compiled->problem;
}
