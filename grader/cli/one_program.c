#include "cli/one_program.h"

#include "base/file.h"
#include "compile/project.h"
#include "cxx/gather.h"
#include "profile/profile.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define INPUT_FILE_LIMIT (256 * MIB)

static bool gather_folder(const struct invocation *invocation, struct one_program *program,
                          struct error *error)
{
    struct project *project = &program->compile.project;
    if (invocation->operands.count > 1)
        return error_usage(error, "a folder is run alone. The program's own arguments go after --");
    if (!project_from_folder(program->arena, invocation->operands.items[0],
                             settings_secrets(program->arena, &invocation->settings), &program->submission,
                             project, error))
        return false;
    if (flag_given(invocation, "--build"))
        project->command = flag_value(invocation, "--build");
    project->program = flag_value(invocation, "--program");
    return project->command || !project->program ||
           error_usage(error,
                       "--program needs --build here, since the folder has no Makefile or CMakeLists.txt");
}

static bool gather_sources(const struct invocation *invocation, struct one_program *program,
                           struct error *error)
{
    if (folder_exists(invocation->operands.items[0]))
        return gather_folder(invocation, program, error);
    if (flag_given(invocation, "--build") || flag_given(invocation, "--program"))
        return error_usage(error, "--build and --program are for a folder, and %s is not one",
                           invocation->operands.items[0]);
    struct arena *arena = invocation->arena;
    const char *first = invocation->operands.items[0], *home = path_real(arena, path_folder(arena, first));
    struct path_rules rules = {.flags = &program->compile.flags,
                               .secrets = settings_secrets(arena, &invocation->settings),
                               .climbs = true};
    for (size_t i = 1; i < invocation->operands.count; i++) {
        const char *operand = invocation->operands.items[i], *path = path_real(arena, operand);
        if (!path)
            return error_usage(error, "there is no file %s. The program's own arguments go after --",
                               operand);
        if (!home || !path_is_under(path, home))
            return error_usage(error, "%s must be in the folder of %s, or below it", operand, first);
        strings_add(arena, &rules.also, path + strlen(home) + (strcmp(home, "/") != 0));
    }
    return submission_from_path_with(arena, first, &rules, &program->submission, error);
}

// The program has a folder of its own, so it gets copies of the files that the user named, and of a
// project's.
static bool gather_inputs(const struct invocation *invocation, struct one_program *program,
                          struct error *error)
{
    struct run_request *run = &program->run;
    size_t project_files = folder_exists(invocation->operands.items[0]) ? program->submission.file_count : 0;
    struct arena *arena = invocation->arena;
    struct strings paths = flag_values(invocation, "--file"), names = {0};
    for (size_t i = 0; i < run->arguments.count; i++)
        if (path_inside(arena, run->arguments.items[i]) && file_exists(run->arguments.items[i]))
            strings_add(arena, &paths, run->arguments.items[i]);
    struct source_file *files = ARENA_ARRAY(arena, struct source_file, paths.count + project_files);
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
    if (project_files)
        memcpy(files + names.count, program->submission.files, project_files * sizeof *files);
    run->files = files;
    run->file_count = names.count + project_files;
    return true;
}

// Gives 0 without the flag, and for the values that leave the choice to the machine.
static bool read_architecture(struct invocation *invocation, struct one_program *program, int *architecture,
                              struct error *error)
{
    const char *asked = flag_value(invocation, "-arch");
    *architecture = 0;
    if (!asked || strcmp(asked, "native") == 0 || starts_with(asked, "all"))
        return true;
    char *suffix = NULL;
    long number = starts_with(asked, "sm_") || starts_with(asked, "compute_")
                      ? strtol(strchr(asked, '_') + 1, &suffix, 10)
                      : 0;
    if (number < 10 || number > 999 || (*suffix && strcmp(suffix, "a") != 0 && strcmp(suffix, "f") != 0))
        return error_usage(error, "-arch takes an architecture such as sm_89, not '%s'", asked);
    *architecture = (int)number;
    if (*suffix)
        strings_add(program->arena, &program->compile.flags, arena_printf(program->arena, "-arch=%s", asked));
    if (!flag_given(invocation, "--profile"))
        invocation->settings.profile = gpu_profile_for(*architecture)->name;
    return true;
}

// It has the machine to itself, but for the device, which needs more than as much again.
static size_t memory_for_one_program(void)
{
    size_t quarter = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) / 4;
    return MIN(MAX((quarter + GIB / 2) / GIB * GIB, RUN_DEFAULT_MEMORY_BYTES), 2 * RUN_DEFAULT_MEMORY_BYTES);
}

static bool read_run(struct invocation *invocation, struct run_request *run, struct error *error)
{
    struct settings *settings = &invocation->settings;
    long long instructions = 0;
    if (!flag_number(invocation, "--instructions", 1, INT64_MAX, &instructions, error))
        return false;
    *run = (struct run_request){
        .profile = settings->profile,
        .limits = {.seconds = settings->timeout,
                   .seconds_per_gib = settings->timeout ? 0 : RUN_SECONDS_PER_GIB,
                   .memory_bytes = memory_for_one_program(),
                   .instructions = (uint64_t)instructions,
                   .instruction_cap = settings->timeout || instructions ? 0 : RUN_INSTRUCTION_CAP},
        .options.seed = settings->seed_given ? settings->seed : 0,
        .arguments = invocation->passed_on,
        .zeroed = true,
        .shows_progress = true};
    const char *schedule = flag_value(invocation, "--schedule");
    if (schedule && !schedule_parse(schedule, &run->options.schedule))
        return error_usage(error, "--schedule is forward, reversed or shuffled, not '%s'", schedule);
    if (schedule && settings->device == DEVICE_GPU)
        return error_usage(error, "--schedule needs the CPU device: a GPU chooses its own order");
    // Only the CPU device can stand for another GPU.
    if (settings->device == DEVICE_AUTO && (schedule || flag_given(invocation, "--profile")))
        settings->device = DEVICE_CPU;
    return true;
}

static void choose_device(struct one_program *program, int architecture)
{
    const struct machine *machine = &program->machine;
    const struct gpu *gpus = program->is_timed ? machine->timers : machine->gpus;
    size_t count = program->is_timed ? machine->timer_count : machine->gpu_count;
    for (size_t i = 0; i < count && !program->gpu; i++)
        if (!architecture || machine->settings.device == DEVICE_GPU || gpus[i].architecture == architecture)
            program->gpu = &gpus[i];
    const struct profile *profile = profile_find(machine->settings.profile);
    int used = program->gpu ? program->gpu->architecture : profile->architecture;
    if (architecture && used != architecture)
        strings_add(program->arena, &program->notes,
                    arena_printf(program->arena, "This ran as sm_%d, not as the sm_%d that -arch names.",
                                 used, architecture));
}

bool one_program_open(struct invocation *invocation, struct one_program *program, struct error *error)
{
    *program = (struct one_program){.arena = invocation->arena,
                                    .is_timed = flag_given(invocation, "--time"),
                                    .compile = {.submission = &program->submission,
                                                .guess_libraries = true,
                                                .flags = flag_values(invocation, "--nvcc-flag")}};
    int architecture;
    if (!read_architecture(invocation, program, &architecture, error) ||
        !read_run(invocation, &program->run, error) || !gather_sources(invocation, program, error) ||
        !gather_inputs(invocation, program, error) ||
        !settings_open_machine(program->arena, &invocation->settings, &program->machine, error))
        return false;
    program->run.cores = machine_cores(&program->machine);
    choose_device(program, architecture);
    return true;
}

bool one_program_observe(struct one_program *program, const struct gpu *gpu, struct observation *observation,
                         struct error *error)
{
    const struct machine *machine = &program->machine;
    program->compiled = ARENA_NEW(program->arena, struct program);
    program->compile.for_gpu = gpu && !program->is_timed;
    program->compile.architecture =
        gpu ? gpu->architecture : profile_find(machine->settings.profile)->architecture;
    struct run_request run = program->run;
    run.program = program->compiled;
    *(program->is_timed ? &run.timed_on : &run.gpu) = gpu;
    return compile_program(program->arena, machine->sandbox, &machine->toolkit, machine->cache,
                           &program->compile, program->compiled, error) &&
           run_observe(program->arena, machine->sandbox, &machine->toolkit, &run, observation, error);
}
