#include "base/text.h"
#include "cli/one_program.h"
#include "profile/profile.h"
#include "report/run_report.h"
#include "run/second_look.h"
#include "sandbox/sandbox.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// A few seconds' worth: the GPU has already given the answer.
#define SECOND_LOOK_INSTRUCTIONS 200000000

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
static void take_second_look(struct one_program *program, struct observation *observation)
{
    struct stat input;
    program->run.relay_input =
        fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode) && lseek(STDIN_FILENO, 0, SEEK_SET) == 0;
    program->run.relay_output = false;
    program->run.keep_files_in = NULL;
    if (!program->run.metrics)
        program->run.limits = (struct run_limits){.seconds = program->run.limits.seconds,
                                                  .instructions = SECOND_LOOK_INSTRUCTIONS};
    struct observation inside;
    struct error error = {0};
    enum second_look look = one_program_observe(program, NULL, &inside, &error)
                                ? second_look_compare(observation, &inside)
                                : SECOND_LOOK_ASTRAY;
    if (look != SECOND_LOOK_ASTRAY) {
        observation->findings = inside.findings;
        observation->finding_count = inside.finding_count;
        observation->metrics = inside.metrics;
        observation->metric_count = inside.metric_count;
    }
    if (look != SECOND_LOOK_WHOLE)
        strings_add(program->arena, &program->notes,
                    "The CPU device could not follow this run to its end, so it may have missed mistakes.");
}

static bool failed_for_shortage(const struct observation *observation)
{
    return observation->shortage && (observation->outcome != OUTCOME_EXITED || observation->exit_code != 0);
}

static void add_notes(struct one_program *program, const struct observation *observation)
{
    struct arena *arena = program->arena;
    if (failed_for_shortage(observation))
        strings_add(arena, &program->notes,
                    arena_printf(arena, "This may be no fault of the program's. This machine is short: %s.",
                                 observation->shortage));
    const struct profile *profile = profile_find(program->machine.settings.profile);
    if (observation->metric_count)
        strings_add(arena, &program->notes,
                    arena_printf(arena,
                                 "The estimates are for %s %s. The model was %schecked against a real one.",
                                 profile->article, profile->display_name,
                                 profile_estimate_is_checked(profile) ? "" : "not "));
    if (observation->discarded.count)
        strings_add(
            arena, &program->notes,
            arena_printf(
                arena,
                "The program wrote %s in a folder of its own, which is now gone. To keep what it writes, add "
                "--keep-files DIR.",
                text_excerpt(arena, bytes_of(strings_join(arena, observation->discarded, ", ")), 200)));
}

static enum exit_status report(struct one_program *program, const struct observation *observation,
                               bool as_json)
{
    bool on_gpu = program->gpu != NULL;
    const struct machine *machine = &program->machine;
    const struct profile *profile = profile_find(machine->settings.profile);
    struct result setting = {.file = program->submission.files[0].name,
                             .folder = program->submission.folder,
                             .device = on_gpu ? DEVICE_GPU : DEVICE_CPU,
                             .profile = on_gpu ? NULL : profile->name,
                             .device_name = on_gpu ? program->gpu->name : profile->display_name,
                             .toolkit = machine->toolkit.version,
                             .confinement = sandbox_layers(machine->sandbox)};
    struct run_report report = {observation, &setting, program->notes, report_style_for(STDERR_FILENO)};
    struct buffer out = {0};
    (as_json ? run_report_json : run_report_text)(program->arena, &report, &out);
    fputs(buffer_take(&out, program->arena).data, as_json ? stdout : stderr);
    return observation->outcome == OUTCOME_UNSUPPORTED || failed_for_shortage(observation) ? EXIT_UNGRADED
           : went_wrong(observation)                                                       ? EXIT_FAILED
                                                                                           : EXIT_PASSED;
}

static enum exit_status run(struct invocation *invocation, struct error *error)
{
    struct one_program program;
    bool as_json;
    if (!flag_asks_for_json(invocation, &as_json, error) || !one_program_open(invocation, &program, error))
        return error->status;
    program.run.findings = !flag_given(invocation, "--no-findings");
    program.run.metrics = flag_given(invocation, "--metrics");
    program.run.relay_input = program.run.lists_discarded = true;
    program.run.relay_output = !as_json;
    program.run.keep_files_in = flag_value(invocation, "--keep-files");
    const struct gpu *gpu = program.gpu;
    if (program.is_timed && !gpu) {
        error_machine(
            error,
            "--time measures on a GPU, and none is in use. %s\nWithout one, --metrics gives an estimate.",
            program.machine.timer_count ? "None has the architecture that -arch names."
                                        : program.machine.why_no_gpu);
        return error->status;
    }
    struct observation observation;
    if (!one_program_observe(&program, gpu, &observation, error))
        return error->status;
    bool wants_findings =
        program.run.findings && ((invocation->settings.device == DEVICE_AUTO && !program.is_timed) ||
                                 went_wrong(&observation) || launch_went_wrong(&observation));
    if (gpu && second_look_is_possible(&observation) && (wants_findings || program.run.metrics))
        take_second_look(&program, &observation);
    add_notes(&program, &observation);
    return report(&program, &observation, as_json);
}

static const struct flag flags[] = {
    {"--metrics", NULL, "estimate each kernel's time, and show its coalescing, conflicts and more", 0},
    {"--time", NULL, "measure each kernel's time on the GPU", 0},
    {"--no-findings", NULL, "do not look for races and memory errors; it runs faster", 0},
    {"--format", "text|json", "with json, print one object that also holds the output", 0},
    {"--keep-files", "DIR", "save the files that the program writes", 0},
    ONE_PROGRAM_FLAGS,
    {0},
};

const struct command command_run = {
    .name = "run",
    .order = 16,
    .summary = "compile and run a program, and explain what went wrong",
    .operands = "FILE...|FOLDER [-- ARGS]",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .passes_on = true,
    .description =
        "Compiles the files into one program and runs it, with no rubric. A file may be a notebook, and a "
        "folder is built with its own Makefile or CMakeLists.txt. The program's output is passed on "
        "unchanged, "
        "and findings go to stderr. It runs in a folder of its own, with copies of the files that its "
        "arguments name.\nExit status: 0 if it exits 0 with no finding, else 1; 3 if it could not be run.",
    .example = "warpgrade run saxpy.cu\nwarpgrade run --metrics transpose.cu -- 1024\nwarpgrade run lab3/ -- "
               "data/input.raw",
    .common_flags = FLAGS_COURSE | FLAGS_MACHINE,
    .flags = flags,
    .run = run,
};
