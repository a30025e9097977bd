#include "course/sample.h"

#include "base/file.h"
#include "base/text.h"
#include "course/variation.h"
#include "profile/profile.h"
#include "rubric/elements.h"

#include <float.h>
#include <limits.h>
#include <unistd.h>

// Other roundings take the executor's slow paths, so a larger run goes without them.
#define MOST_ROUNDED_INSTRUCTIONS 100000000
// Both devices fill fresh memory with this.
#define UNWRITTEN_BYTE 0xcd

static const char *build_advice(struct arena *arena, const struct sample *sample)
{
    const char *command = sample->assignment->project.command;
    return command ? arena_printf(arena,
                                  "\nThe build was `%s`. --build COMMAND gives another, and --program PATH "
                                  "says what it makes.",
                                  command)
                   : "";
}

static bool reject_build(struct arena *arena, const struct sample *sample, struct error *error)
{
    const struct diagnostic *diagnostic = sample->program.diagnostics;
    while (diagnostic->warning &&
           diagnostic + 1 < sample->program.diagnostics + sample->program.diagnostic_count)
        diagnostic++;
    const struct place *place = &diagnostic->place;
    const char *advice = build_advice(arena, sample);
    if (!*advice && !sample->assignment->folder && strstr(diagnostic->message, "undefined"))
        advice = "\nIf the program has more files, name them all after --from, or name their folder.";
    return error_usage(error, "the solution does not compile: %s%s%s",
                       place->file ? arena_printf(arena, "%s:%u: ", place->file, place->line) : "",
                       diagnostic->message, advice);
}

static bool compile(struct arena *arena, struct sample *sample, struct error *error)
{
    const struct machine *machine = sample->machine;
    const struct assignment *assignment = sample->assignment;
    const struct gpu *gpu = sample->request.gpu;
    struct compile_request request = {
        .submission = &assignment->solution,
        .provided = assignment->provided,
        .provided_count = assignment->provided_count,
        .project = assignment->project,
        .flags = sample->flags,
        .libraries = sample->libraries,
        .for_gpu = gpu != NULL,
        .architecture = gpu ? gpu->architecture : profile_find(machine->settings.profile)->architecture,
    };
    struct error failure;
    if (!compile_program(arena, machine->sandbox, &machine->toolkit, machine->cache, &request,
                         &sample->program, &failure))
        return error_machine(error, "%s%s", failure.message, build_advice(arena, sample));
    return sample->program.compiled || reject_build(arena, sample, error);
}

struct run_request sample_request(struct arena *arena, const struct sample *sample,
                                  const struct sampled_case *run)
{
    struct run_request request = sample->request;
    struct source_file *files = ARENA_ARRAY(arena, struct source_file, run->given->file_count);
    for (size_t i = 0; i < run->given->file_count; i++)
        files[i] = run->given->files[i].file;
    request.program = &sample->program;
    request.arguments = run->given->arguments;
    request.input = run->given->input.file.content;
    request.files = files;
    request.file_count = run->given->file_count;
    return request;
}

static bool observe(struct arena *arena, const struct sample *sample, const struct run_request *request,
                    struct observation *observation, struct error *error)
{
    return run_observe(arena, sample->machine->sandbox, &sample->machine->toolkit, request, observation,
                       error);
}

const struct observation *sample_try(struct arena *arena, const struct sample *sample,
                                     const struct run_request *request)
{
    struct observation *run = ARENA_NEW(arena, struct observation);
    return observe(arena, sample, request, run, NULL) && run->outcome == OUTCOME_EXITED ? run : NULL;
}

struct bytes sample_content(const struct observation *run, const char *kernel, uint32_t position)
{
    for (size_t i = 0; run && i < run->buffer_count; i++)
        if (run->buffers[i].argument == position && strcmp(run->buffers[i].kernel, kernel) == 0 &&
            !run->buffers[i].problem)
            return run->buffers[i].content;
    return bytes_of("");
}

const double *sample_metrics(const struct observation *run, const char *kernel)
{
    static const double none[METRIC_COUNT];
    for (size_t i = 0; i < run->metric_count; i++)
        if (strcmp(run->metrics[i].kernel, kernel) == 0)
            return run->metrics[i].values;
    return none;
}

const struct declared_array *sample_array(const struct sample *sample, const char *kernel, uint32_t position)
{
    const struct sampled_kernel *known = sample->kernels;
    while (strcmp(known->name, kernel) != 0)
        known++;
    const struct declared_array *array = known->arrays.pointers;
    while (array->position != position)
        array++;
    return array;
}

bool sample_is_unwritten(const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)bytes[i] != UNWRITTEN_BYTE)
            return false;
    return true;
}

int sample_precision(const struct sample *sample)
{
    int least = INT_MAX;
    for (size_t i = 0; i < sample->buffer_count; i++)
        if (element_is_real(sample->buffers[i].array->element) &&
            element_precision(sample->buffers[i].array->element) < least)
            least = element_precision(sample->buffers[i].array->element);
    if (least < INT_MAX)
        return least;
    for (size_t i = 0; i < sample->program.ptx_count; i++)
        if (memmem(sample->program.ptx[i].data, sample->program.ptx[i].size, ".f32 \t", strlen(".f32 \t")))
            return FLT_MANT_DIG;
    return DBL_MANT_DIG;
}

static bool ended_well(struct arena *arena, const struct sampled_case *sampled, const struct observation *run,
                       struct error *error)
{
    const char *label = sampled->given->label,
               *subject = label ? arena_printf(arena, "with %s, the solution", label) : "the solution";
    if (run->outcome == OUTCOME_UNSUPPORTED)
        return error_machine(error, "%s cannot run here: %s", subject, run->reason);
    if (run->outcome != OUTCOME_EXITED)
        return error_usage(error, "%s did not finish: %s `warpgrade run` says more.", subject, run->reason);
    if (run->exit_code != 0 && run->launch_count == 0)
        return error_usage(
            error,
            "%s exits with status %d before any launch, saying \"%s\". If it needs "
            "inputs, give them with --stdin, with --input, or after --",
            subject, run->exit_code,
            text_excerpt(arena, run->stderr_text.size ? run->stderr_text : run->stdout_text, 200));
    return true;
}

// A first run, which only finds the kernels and the files that the others must look at.
static bool explore(struct arena *arena, struct sample *sample, const struct sampled_case *sampled,
                    struct observation *run, struct error *error)
{
    const struct machine *machine = sample->machine;
    const char *folder = folder_temporary(arena, "new", error);
    for (bool again = true; again;) {
        struct run_request request = sample_request(arena, sample, sampled);
        request.keep_files_in = folder;
        if (!folder || !compile(arena, sample, error) || !observe(arena, sample, &request, run, error))
            return false;
        again = run->outcome == OUTCOME_UNSUPPORTED && !sample->request.gpu && machine->gpu_count;
        sample->needs_gpu |= again;
        sample->request.gpu = again ? machine->gpus : sample->request.gpu;
    }
    return ended_well(arena, sampled, run, error) &&
           folder_list(arena, folder, &sample->request.written_paths, error);
}

// Behind a driver that shows the results, students may bring kernels of their own, whatever the starter
// suggests.
static bool is_required(struct arena *arena, const struct sample *sample, const struct launch *launch,
                        bool driver_shows_results)
{
    const struct submission *starter = &sample->assignment->starter;
    const char *plain = arena_strndup(arena, launch->kernel, strcspn(launch->kernel, "<")),
               *last = strrchr(plain, ':');
    return assignment_provides(sample->assignment, launch->place.file) ||
           (!driver_shows_results &&
            sources_mention(arena, starter->files, starter->file_count, last ? last + 1 : plain));
}

static bool shows_results(struct arena *arena, const struct sample *sample, const struct observation *run,
                          const struct observation *idle)
{
    if (!idle || idle->exit_code != run->exit_code)
        return true;
    // Timings are ignored whatever the kernels do.
    struct output_samples samples = {run->host_text, run->host_text, .reads_clock = sample->reads_clock};
    size_t timings = variation_between(arena, &samples).ignore.count;
    samples.second = idle->host_text;
    struct variation variation = variation_between(arena, &samples);
    return !variation.comparable || variation.ignore.count > timings;
}

static void choose_kernels(struct arena *arena, struct sample *sample, const struct sampled_case *sampled,
                           const struct observation *run)
{
    const struct assignment *assignment = sample->assignment;
    bool driver_shows_results = false;
    for (size_t i = 0; i < assignment->provided_count; i++)
        sample->has_driver |= source_defines_main(arena, &assignment->provided[i]);
    if (sample->has_driver) {
        struct run_request idle = sample_request(arena, sample, sampled);
        idle.options.kernels = KERNELS_IDLE;
        driver_shows_results = sample->request.written_paths.count ||
                               shows_results(arena, sample, run, sample_try(arena, sample, &idle));
    }
    struct strings latest_first = {0};
    for (size_t i = run->launch_count; i-- > 0;)
        if (!run->launches[i].error && !strings_contain(latest_first, run->launches[i].kernel) &&
            (i + 1 == run->launch_count ||
             strcmp(run->launches[i].kernel, run->launches[i + 1].kernel) != 0) &&
            is_required(arena, sample, &run->launches[i], driver_shows_results))
            strings_add(arena, &latest_first, run->launches[i].kernel);
    struct buffer_request *buffers = NULL;
    for (size_t i = latest_first.count; i-- > 0;) {
        const char *name = latest_first.items[i];
        struct kernel_arrays arrays = kernel_arrays_find(arena, &assignment->solution, name);
        if (arrays.found)
            *ARENA_PUSH(arena, sample->kernels, sample->kernel_count) = (struct sampled_kernel){name, arrays};
        for (size_t a = 0; a < arrays.pointer_count; a++)
            if (arrays.pointers[a].type)
                *ARENA_PUSH(arena, buffers, sample->request.buffer_count) =
                    (struct buffer_request){.kernel = name, .argument = arrays.pointers[a].position};
    }
    sample->request.buffers = buffers;
}

static bool run_first(struct arena *arena, struct sample *sample, struct sampled_case *run,
                      struct error *error)
{
    struct run_request request = sample_request(arena, sample, run);
    request.findings = request.metrics = !request.gpu;
    if (!observe(arena, sample, &request, &run->first, error) || !ended_well(arena, run, &run->first, error))
        return false;
    if (!run->first.launch_count)
        return true;
    request.findings = request.metrics = false;
    for (enum rounding_way way = 0;
         !request.gpu && run->first.instructions < MOST_ROUNDED_INSTRUCTIONS && way < ROUNDING_COUNT; way++) {
        struct program rounded = rounding_apply(arena, &sample->program, way);
        struct run_request other = request;
        other.program = &rounded;
        run->rounded[way] = sample_try(arena, sample, &other);
    }
    request.options.kernels = KERNELS_IDLE;
    run->idle = sample_try(arena, sample, &request);
    return true;
}

static bool run_second(struct arena *arena, struct sample *sample, struct sampled_case *run,
                       struct error *error)
{
    struct run_request request = sample_request(arena, sample, run);
    // Without a kernel, what it says of the GPU is the answer itself.
    if (run->first.launch_count)
        request.profile = strcmp(request.profile, "h100") == 0 ? PROFILE_DEFAULT : "h100";
    request.options.schedule = request.gpu ? SCHEDULE_FORWARD : SCHEDULE_REVERSED;
    return observe(arena, sample, &request, &run->second, error) &&
           ended_well(arena, run, &run->second, error);
}

static bool mentions(struct arena *arena, const struct assignment *assignment, const char *words)
{
    return sources_mention(arena, assignment->solution.files, assignment->solution.file_count, words) ||
           sources_mention(arena, assignment->provided, assignment->provided_count, words);
}

static void read_sources(struct arena *arena, struct sample *sample)
{
    const struct assignment *assignment = sample->assignment;
    sample->reads_clock =
        mentions(arena, assignment,
                 "cudaEventElapsedTime chrono clock clock64 clock_gettime gettimeofday time "
                 "timespec_get omp_get_wtime rdtsc");
    sample->has_functions = sources_mention(
        arena, assignment->solution.files, assignment->solution.file_count,
        "exp expf __expf exp2 exp2f log logf __logf log2 log2f log10 log10f pow powf __powf sin sinf __sinf "
        "cos cosf "
        "__cosf sincos sincosf __sincosf tan tanf tanh tanhf erf erff atan atanf atan2 atan2f");
    strings_extend(arena, &sample->flags, assignment->flags);
    if (assignment->project.command)
        return;
    struct submission all = {0};
    for (size_t i = 0; i < assignment->solution.file_count + assignment->provided_count; i++)
        *ARENA_PUSH(arena, all.files, all.file_count) = *assignment_file(assignment, i);
    compile_guess(arena, &sample->machine->toolkit, &all, &sample->libraries, &sample->flags);
}

bool sample_take(struct arena *arena, const struct machine *machine, const struct assignment *assignment,
                 struct run_cases cases, struct sample *sample, struct error *error)
{
    *sample = (struct sample){
        .assignment = assignment,
        .cases = ARENA_ARRAY(arena, struct sampled_case, cases.count),
        .case_count = cases.count,
        .machine = machine,
        .request = {.profile = machine->settings.profile,
                    .limits.seconds = machine->settings.timeout,
                    .cores = machine_cores(machine)},
    };
    for (size_t i = 0; i < cases.count; i++)
        sample->cases[i].given = &cases.items[i];
    read_sources(arena, sample);
    sample->request.gpu = machine->settings.device == DEVICE_GPU ? machine->gpus : NULL;
    struct observation explored = {0};
    size_t tried = 0;
    // A trivial size may need no kernel.
    while (tried < cases.count && !explored.launch_count)
        if (!explore(arena, sample, &sample->cases[tried++], &explored, error))
            return false;
    choose_kernels(arena, sample, &sample->cases[tried - 1], &explored);
    sample->largest = sample->cases;
    for (struct sampled_case *run = sample->cases; run < sample->cases + cases.count; run++) {
        if (!run_first(arena, sample, run, error))
            return false;
        sample->largest =
            run->first.instructions > sample->largest->first.instructions ? run : sample->largest;
    }
    // time() counts whole seconds, and often seeds rand().
    if (sample->reads_clock)
        sleep(1);
    for (size_t i = 0; i < cases.count; i++)
        if (!run_second(arena, sample, &sample->cases[i], error))
            return false;
    sample_choose_buffers(arena, sample);
    sample_choose_inputs(arena, sample);
    sample_measure_buffers(sample);
    return true;
}
