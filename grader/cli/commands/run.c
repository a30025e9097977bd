#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cxx/gather.h"
#include "profile/profile.h"
#include "report/run_report.h"
#include "run/second_look.h"
#include "sandbox/sandbox.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define INPUT_FILE_LIMIT (256 * MIB)
// A few seconds' worth: the GPU has already given the answer.
#define SECOND_LOOK_INSTRUCTIONS 200000000

struct job {
    struct arena *arena;
    struct machine machine;
    struct submission submission;
    struct compile_request compile;
    struct run_request run;
    struct strings notes;
};

static bool gather_sources(const struct invocation *invocation, struct submission *submission,
                           struct error *error)
{
    struct arena *arena = invocation->arena;
    const char *first = invocation->operands.items[0], *home = path_real(arena, path_folder(arena, first));
    struct path_rules rules = {.secrets = settings_secrets(arena, &invocation->settings), .climbs = true};
    for (size_t i = 1; i < invocation->operands.count; i++) {
        const char *operand = invocation->operands.items[i], *path = path_real(arena, operand);
        if (!path)
            return error_usage(error, "there is no file %s. The program's own arguments go after --",
                               operand);
        if (!home || !path_is_under(path, home))
            return error_usage(error, "%s must be in the folder of %s, or below it", operand, first);
        strings_add(arena, &rules.also, path + strlen(home) + (strcmp(home, "/") != 0));
    }
    return submission_from_path_with(arena, first, &rules, submission, error);
}

// The program has a folder of its own, so it gets copies of the files that the user named.
static bool gather_inputs(const struct invocation *invocation, struct run_request *run, struct error *error)
{
    struct arena *arena = invocation->arena;
    struct strings paths = flag_values(invocation, "--file"), names = {0};
    for (size_t i = 0; i < run->arguments.count; i++)
        if (path_inside(arena, run->arguments.items[i]) && file_exists(run->arguments.items[i]))
            strings_add(arena, &paths, run->arguments.items[i]);
    struct source_file *files = ARENA_ARRAY(arena, struct source_file, paths.count);
    for (size_t i = 0; i < paths.count; i++) {
        const char *name = path_inside(arena, paths.items[i]);
        name = name ? name : path_name(paths.items[i]);
        if (strings_contain(names, name))
            continue;
        files[names.count].name = name;
        if (!file_read(arena, paths.items[i], INPUT_FILE_LIMIT, &files[names.count].content, error))
            return false;
        strings_add(arena, &names, name);
    }
    run->files = files;
    run->file_count = names.count;
    return true;
}

static bool observe(struct job *job, const struct gpu *gpu, struct observation *observation,
                    struct error *error)
{
    const struct machine *machine = &job->machine;
    struct program *program = ARENA_NEW(job->arena, struct program);
    job->compile.for_gpu = gpu != NULL;
    job->compile.architecture =
        gpu ? gpu->architecture : profile_find(machine->settings.profile)->architecture;
    struct run_request run = job->run;
    run.program = program;
    run.gpu = gpu;
    run.cores = machine_cores(machine);
    return compile_program(job->arena, machine->sandbox, &machine->toolkit, machine->cache, &job->compile,
                           program, error) &&
           run_observe(job->arena, machine->sandbox, &machine->toolkit, &run, observation, error);
}

static bool went_wrong(const struct observation *observation)
{
    bool wrong = observation->outcome != OUTCOME_EXITED || observation->exit_code != 0;
    for (size_t i = 0; i < observation->finding_count; i++)
        wrong |= !observation->findings[i].advice;
    return wrong;
}

static bool launch_went_wrong(const struct observation *observation)
{
    for (size_t i = 0; i < observation->launch_count; i++)
        if (observation->launches[i].error || observation->launches[i].fault ||
            !observation->launches[i].flushed)
            return true;
    return false;
}

// In silence, and with the same input only if that is a file.
static void take_second_look(struct job *job, struct observation *observation)
{
    struct stat input;
    job->run.relay_input =
        fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode) && lseek(STDIN_FILENO, 0, SEEK_SET) == 0;
    job->run.relay_output = false;
    job->run.keep_files_in = NULL;
    if (!job->run.metrics)
        job->run.limits =
            (struct run_limits){.seconds = job->run.limits.seconds, .instructions = SECOND_LOOK_INSTRUCTIONS};
    struct observation inside;
    struct error error = {0};
    enum second_look look =
        observe(job, NULL, &inside, &error) ? second_look_compare(observation, &inside) : SECOND_LOOK_ASTRAY;
    if (look != SECOND_LOOK_ASTRAY) {
        observation->findings = inside.findings;
        observation->finding_count = inside.finding_count;
        observation->metrics = inside.metrics;
        observation->metric_count = inside.metric_count;
    }
    if (look != SECOND_LOOK_WHOLE)
        strings_add(job->arena, &job->notes,
                    "The CPU device could not follow this run to its end, so it may have missed mistakes.");
}

static bool failed_for_shortage(const struct observation *observation)
{
    return observation->shortage && (observation->outcome != OUTCOME_EXITED || observation->exit_code != 0);
}

static void add_notes(struct job *job, const struct observation *observation)
{
    struct arena *arena = job->arena;
    if (failed_for_shortage(observation))
        strings_add(arena, &job->notes,
                    arena_printf(arena, "This may be no fault of the program's. This machine is short: %s.",
                                 observation->shortage));
    if (observation->discarded.count)
        strings_add(
            arena, &job->notes,
            arena_printf(
                arena,
                "The program wrote %s in a folder of its own, which is now gone. To keep what it writes, add "
                "--keep-files DIR.",
                text_excerpt(arena, bytes_of(strings_join(arena, observation->discarded, ", ")), 200)));
}

static enum exit_status report(struct job *job, const struct observation *observation, bool on_gpu,
                               bool as_json)
{
    const struct machine *machine = &job->machine;
    const struct profile *profile = profile_find(machine->settings.profile);
    struct result setting = {.file = job->submission.files[0].name,
                             .folder = job->submission.folder,
                             .device = on_gpu ? DEVICE_GPU : DEVICE_CPU,
                             .profile = on_gpu ? NULL : profile->name,
                             .device_name = on_gpu ? machine->gpus[0].name : profile->display_name,
                             .toolkit = machine->toolkit.version,
                             .confinement = sandbox_layers(machine->sandbox)};
    struct run_report report = {observation, &setting, job->notes, report_style_for(STDERR_FILENO)};
    struct buffer out = {0};
    (as_json ? run_report_json : run_report_text)(job->arena, &report, &out);
    fputs(buffer_take(&out, job->arena).data, as_json ? stdout : stderr);
    return observation->outcome == OUTCOME_UNSUPPORTED || failed_for_shortage(observation) ? EXIT_UNGRADED
           : went_wrong(observation)                                                       ? EXIT_FAILED
                                                                                           : EXIT_PASSED;
}

static bool read_flags(struct invocation *invocation, struct job *job, bool *as_json, struct error *error)
{
    struct settings *settings = &invocation->settings;
    long long instructions = 0;
    if (!flag_asks_for_json(invocation, as_json, error) ||
        !flag_number(invocation, "--instructions", 1, INT64_MAX, &instructions, error))
        return false;
    const char *schedule = flag_value(invocation, "--schedule");
    struct run_options options = {.seed = settings->seed_given ? settings->seed : 0};
    if (schedule && !schedule_parse(schedule, &options.schedule))
        return error_usage(error, "--schedule is forward, reversed or shuffled, not '%s'", schedule);
    if (schedule && settings->device == DEVICE_GPU)
        return error_usage(error, "--schedule needs the CPU device: a GPU chooses its own order");
    // Only the CPU device can stand for another GPU.
    if (settings->device == DEVICE_AUTO && (flag_given(invocation, "--profile") || schedule))
        settings->device = DEVICE_CPU;
    job->compile = (struct compile_request){.submission = &job->submission,
                                            .guess_libraries = true,
                                            .flags = flag_values(invocation, "--nvcc-flag")};
    job->run = (struct run_request){
        .profile = settings->profile,
        .limits = {.seconds = settings->timeout,
                   .instructions = (uint64_t)instructions,
                   .instruction_cap = settings->timeout || instructions ? 0 : RUN_INSTRUCTION_CAP},
        .options = options,
        .shows_progress = true,
        .lists_discarded = true,
        .arguments = invocation->passed_on,
        .findings = !flag_given(invocation, "--no-findings"),
        .metrics = flag_given(invocation, "--metrics"),
        .zeroed = true,
        .relay_input = true,
        .relay_output = !*as_json,
        .keep_files_in = flag_value(invocation, "--keep-files")};
    return true;
}

static enum exit_status run(struct invocation *invocation, struct error *error)
{
    struct job job = {.arena = invocation->arena};
    bool as_json;
    if (!read_flags(invocation, &job, &as_json, error) ||
        !gather_sources(invocation, &job.submission, error) || !gather_inputs(invocation, &job.run, error) ||
        !settings_open_machine(job.arena, &invocation->settings, &job.machine, error))
        return error->status;
    const struct gpu *gpu = job.machine.gpu_count ? job.machine.gpus : NULL;
    struct observation observation;
    if (!observe(&job, gpu, &observation, error))
        return error->status;
    bool wants_findings = job.run.findings && (invocation->settings.device == DEVICE_AUTO ||
                                               went_wrong(&observation) || launch_went_wrong(&observation));
    if (gpu && second_look_is_possible(&observation) && (wants_findings || job.run.metrics))
        take_second_look(&job, &observation);
    add_notes(&job, &observation);
    return report(&job, &observation, gpu != NULL, as_json);
}

static const struct flag flags[] = {
    {"--metrics", NULL, "show each kernel's occupancy, coalescing, bank conflicts and more", 0},
    {"--no-findings", NULL, "do not look for races and memory errors; it runs faster", 0},
    {"--format", "text|json", "with json, print one object that also holds the output", 0},
    {"--file", "FILE", "copy a file into the program's folder; may be repeated", 0},
    {"--keep-files", "DIR", "save the files that the program writes", 0},
    {"--nvcc-flag", "FLAG", "pass a flag to nvcc, such as -DN=64; may be repeated", 0},
    {"--instructions", "N", "the limit on warp instructions, on the CPU device", 0},
    {"--schedule", "ORDER", "run blocks and warps forward, reversed or shuffled, on the CPU device", 0},
    {"--seed", "N", "the seed of a shuffled order and of warpgrade_input; the default is 0", 0},
    {0},
};

const struct command command_run = {
    .name = "run",
    .order = 16,
    .summary = "compile and run a program, and explain what went wrong",
    .operands = "FILE... [-- ARGS]",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .passes_on = true,
    .description =
        "Compiles the files into one program and runs it, with no rubric. Its output is passed on unchanged, "
        "and findings go to stderr. It runs in a folder of its own, with copies of the files that its "
        "arguments name.\nExit status: 0 if it exits 0 with no finding, else 1; 3 if it could not be run.",
    .example = "warpgrade run saxpy.cu\nwarpgrade run --metrics transpose.cu -- 1024",
    .common_flags = FLAGS_COURSE | FLAGS_MACHINE,
    .flags = flags,
    .run = run,
};
