#include "course/sample.h"

#include "base/file.h"
#include "base/text.h"
#include "cxx/syntax.h"
#include "profile/profile.h"

#include <unistd.h>

struct sampler {
    struct arena *arena;
    const struct machine *machine;
    const struct submission *solution;
    struct sample *sample;
    struct program program;
    struct run_request request;
    struct error *error;
};

static bool compile(struct sampler *sampler)
{
    const struct machine *machine = sampler->machine;
    const struct gpu *gpu = sampler->request.gpu;
    struct compile_request request = {
        .submission = sampler->solution,
        .flags = sampler->sample->flags,
        .libraries = sampler->sample->libraries,
        .for_gpu = gpu != NULL,
        .architecture = gpu ? gpu->architecture : profile_find(machine->settings.profile)->architecture,
    };
    if (!compile_program(sampler->arena, machine->sandbox, &machine->toolkit, machine->cache, &request,
                         &sampler->program, sampler->error))
        return false;
    for (size_t i = 0; !sampler->program.compiled && i < sampler->program.diagnostic_count; i++) {
        const struct diagnostic *diagnostic = &sampler->program.diagnostics[i];
        const struct place *place = &diagnostic->place;
        if (!diagnostic->warning)
            return error_usage(sampler->error, "the solution does not compile: %s%s",
                               place->file ? arena_printf(sampler->arena, "%s:%u: ", place->file, place->line)
                                           : "",
                               diagnostic->message);
    }
    return true;
}

static bool observe(struct sampler *sampler, struct observation *observation)
{
    const struct machine *machine = sampler->machine;
    return run_observe(sampler->arena, machine->sandbox, &machine->toolkit, &sampler->request, observation,
                       sampler->error);
}

static bool ended_well(struct sampler *sampler, const struct observation *run)
{
    if (run->outcome == OUTCOME_UNSUPPORTED)
        return error_machine(sampler->error, "the solution cannot run here: %s", run->reason);
    if (run->outcome != OUTCOME_EXITED)
        return error_usage(sampler->error, "the solution did not finish: %s `warpgrade run` says more.",
                           run->reason);
    if (run->exit_code != 0 && run->launch_count == 0)
        return error_usage(
            sampler->error,
            "the solution exits with status %d before any launch, saying \"%s\". If it needs "
            "inputs, give them with --stdin, with --input, or after --",
            run->exit_code,
            text_excerpt(sampler->arena, run->stderr_text.size ? run->stderr_text : run->stdout_text, 200));
    return true;
}

// A first run, which only finds the kernels and the files that the other two must look at.
static bool explore(struct sampler *sampler, struct observation *run)
{
    const struct machine *machine = sampler->machine;
    const char *folder = folder_temporary(sampler->arena, "new", sampler->error);
    sampler->request.keep_files_in = folder;
    sampler->request.gpu = machine->settings.device == DEVICE_GPU ? machine->gpus : NULL;
    if (!folder || !compile(sampler) || !observe(sampler, run))
        return false;
    if (run->outcome == OUTCOME_UNSUPPORTED && !sampler->request.gpu && machine->gpu_count) {
        sampler->sample->needs_gpu = true;
        sampler->request.gpu = machine->gpus;
        if (!compile(sampler) || !observe(sampler, run))
            return false;
    }
    sampler->request.keep_files_in = NULL;
    return ended_well(sampler, run) &&
           folder_list(sampler->arena, folder, &sampler->request.written_paths, sampler->error);
}

static void choose_buffers(struct sampler *sampler, const struct observation *run)
{
    struct arena *arena = sampler->arena;
    struct sample *sample = sampler->sample;
    struct strings latest_first = {0};
    for (size_t i = run->launch_count; i-- > 0;)
        if (!run->launches[i].error && !strings_contain(latest_first, run->launches[i].kernel))
            strings_add(arena, &latest_first, run->launches[i].kernel);
    struct buffer_request *buffers = NULL;
    for (size_t i = latest_first.count; i-- > 0;) {
        const char *name = latest_first.items[i];
        struct signature signature = signature_of(arena, sampler->solution, name);
        if (signature.found)
            *ARENA_PUSH(arena, sample->kernels, sample->kernel_count) =
                (struct sampled_kernel){name, signature};
        for (size_t a = 0; a < signature.output_count; a++)
            *ARENA_PUSH(arena, buffers, sampler->request.buffer_count) =
                (struct buffer_request){.kernel = name, .argument = signature.outputs[a].position};
    }
    sampler->request.buffers = buffers;
}

static bool mentions(struct arena *arena, const struct submission *solution, const char *words)
{
    for (size_t i = 0; i < solution->file_count; i++)
        if (syntax_mentions(lexer_scan(arena, text_decode(arena, solution->files[i].content), false), words))
            return true;
    return false;
}

bool sample_take(struct arena *arena, const struct machine *machine, const struct submission *solution,
                 const struct sample_inputs *inputs, struct sample *sample, struct error *error)
{
    *sample = (struct sample){.inputs = *inputs};
    sample->reads_clock =
        mentions(arena, solution,
                 "cudaEventElapsedTime chrono clock clock64 clock_gettime gettimeofday time "
                 "timespec_get omp_get_wtime");
    compile_guess(arena, &machine->toolkit, solution, &sample->libraries, &sample->flags);
    struct sampler sampler = {arena, machine, solution, sample, .error = error};
    sampler.request = (struct run_request){
        .program = &sampler.program,
        .profile = machine->settings.profile,
        .limits.seconds = machine->settings.timeout,
        .arguments = inputs->arguments,
        .input = inputs->input.content,
        .files = inputs->files,
        .file_count = inputs->file_count,
    };
    struct observation first;
    if (!explore(&sampler, &first))
        return false;
    choose_buffers(&sampler, &first);
    sampler.request.findings = !sampler.request.gpu;
    if (!observe(&sampler, &sample->runs[0]) || !ended_well(&sampler, &sample->runs[0]))
        return false;
    // time() counts whole seconds, and often seeds rand().
    if (sample->reads_clock)
        sleep(1);
    // Without a kernel, what it says of the GPU is the answer itself.
    if (sample->kernel_count)
        sampler.request.profile = strcmp(machine->settings.profile, "h100") == 0 ? PROFILE_DEFAULT : "h100";
    sampler.request.findings = false;
    return observe(&sampler, &sample->runs[1]) && ended_well(&sampler, &sample->runs[1]);
}
