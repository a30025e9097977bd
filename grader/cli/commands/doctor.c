#include "base/file.h"
#include "base/install.h"
#include "base/text.h"
#include "cli/command.h"
#include "cxx/gather.h"
#include "profile/profile.h"
#include "report/prose.h"
#include "rubric/rubric.h"
#include "sandbox/sandbox.h"

#include <stdio.h>
#include <unistd.h>

struct examination {
    struct arena *arena;
    struct machine machine;
    const char *why_no_toolkit, *why_no_sandbox, *why_no_cpu_device;
    size_t exercises;
};

// A toolkit can be found and still not work, with a gcc that is too new for it, say. NULL if all is well.
static const char *try_device(struct arena *arena, const struct machine *machine, const struct gpu *gpu)
{
    static const char text[] = "#include <stdio.h>\n__global__ void k() { printf(\"%d\", threadIdx.x); }\n"
                               "int main() { k<<<1, 3>>>(); return cudaDeviceSynchronize(); }\n";
    struct submission submission;
    submission_from_text(arena, "doctor.cu", bytes_of(text), &submission);
    struct compile_request request = {
        .submission = &submission,
        .for_gpu = gpu != NULL,
        .architecture = gpu ? gpu->architecture : profile_find(machine->settings.profile)->architecture};
    struct program program;
    struct observation observation;
    struct run_request run = {.program = &program, .gpu = gpu, .profile = machine->settings.profile};
    struct error error = {0};
    if (!compile_program(arena, machine->sandbox, &machine->toolkit, NULL, &request, &program, &error) ||
        !run_observe(arena, machine->sandbox, &machine->toolkit, &run, &observation, &error))
        return arena_strdup(arena, error.message);
    if (!program.compiled)
        return arena_printf(arena, "a right program does not compile: %s", program.diagnostics[0].message);
    if (bytes_equal(observation.device_text, bytes_of("012")))
        return NULL;
    return arena_printf(arena, "a right program did not print what it should. %s",
                        observation.reason ? observation.reason : "");
}

static void examine(struct examination *exam, const struct settings *settings)
{
    struct arena *arena = exam->arena;
    struct machine *machine = &exam->machine;
    struct error error = {0};
    *machine = (struct machine){.settings = *settings};
    exam->exercises = rubric_names(arena, settings->course).count;
    machine->cache = settings->no_cache ? NULL : cache_open(arena, install_cache_folder(arena));
    if (!toolkit_find(arena, NULL, settings->nvcc, &machine->toolkit, &error))
        exam->why_no_toolkit = arena_strdup(arena, error.message);
    struct strings secrets = {0};
    strings_add(arena, &secrets, settings->course);
    if (!(machine->sandbox = sandbox_open(arena, secrets, &error)))
        exam->why_no_sandbox = arena_strdup(arena, error.message);
    if (exam->why_no_toolkit || exam->why_no_sandbox) {
        exam->why_no_cpu_device = machine->why_no_gpu = "Not tried.";
        return;
    }
    exam->why_no_cpu_device = try_device(arena, machine, NULL);
    machine->gpu_count = gpu_find(arena, machine->sandbox, &machine->toolkit, GPU_FOR_PROGRAMS,
                                  &machine->gpus, &machine->why_no_gpu);
    if (machine->gpu_count && (machine->why_no_gpu = try_device(arena, machine, machine->gpus)))
        machine->gpu_count = 0;
}

static void add_row(const struct prose *prose, enum ink ink, const char *label, const char *text)
{
    const char *mark = ink == INK_GOOD ? "ok" : ink == INK_BAD ? "FAIL" : "--";
    struct buffer lines = {0};
    struct prose inner = *prose;
    inner.out = &lines;
    inner.indent = 19;
    prose_lines(&inner, INK_PLAIN, text);
    prose_ink(prose, ink, arena_printf(prose->arena, "%-5s", mark));
    const char *indented = buffer_take(&lines, prose->arena).data;
    buffer_printf(prose->out, "%-14s%s", label, indented + strspn(indented, " "));
}

static void add_text(const struct examination *exam, struct buffer *out)
{
    struct arena *arena = exam->arena;
    const struct machine *machine = &exam->machine;
    struct prose prose = {.arena = arena, .out = out, .style = report_style_for(STDOUT_FILENO)};
    add_row(&prose, INK_GOOD, "warpgrade",
            arena_printf(arena, WARPGRADE_VERSION ", %s", install_program(arena)));
    add_row(&prose, exam->why_no_toolkit ? INK_BAD : INK_GOOD, "nvcc",
            exam->why_no_toolkit ? exam->why_no_toolkit
                                 : arena_printf(arena, "%s, %s, with %s", machine->toolkit.version,
                                                machine->toolkit.nvcc, machine->toolkit.host_compiler));
    if (exam->why_no_sandbox)
        add_row(&prose, INK_BAD, "confinement", exam->why_no_sandbox);
    else if (sandbox_has_boundary(machine->sandbox))
        add_row(&prose, INK_GOOD, "confinement", strings_join(arena, sandbox_layers(machine->sandbox), ", "));
    else
        add_row(&prose, INK_WARNING, "confinement",
                arena_printf(arena, "%s, but no file boundary: batch and ci need --unconfined.\n%s",
                             strings_join(arena, sandbox_layers(machine->sandbox), ", "),
                             sandbox_why_no_boundary(machine->sandbox)));
    struct strings profiles = {(const char **)profile_names(), profile_count()};
    add_row(&prose, exam->why_no_cpu_device ? INK_BAD : INK_GOOD, "CPU device",
            exam->why_no_cpu_device
                ? exam->why_no_cpu_device
                : arena_printf(arena, "ran a kernel; profiles %s", strings_join(arena, profiles, ", ")));
    for (size_t i = 0; i < machine->gpu_count; i++)
        add_row(&prose, INK_GOOD, "GPU",
                arena_printf(arena, "%s, compute capability %d.%d", machine->gpus[i].name,
                             machine->gpus[i].architecture / 10, machine->gpus[i].architecture % 10));
    if (machine->gpu_count == 0)
        add_row(&prose, INK_FAINT, "GPU", machine->why_no_gpu);
    add_row(&prose, exam->exercises ? INK_GOOD : INK_WARNING, "course",
            arena_printf(arena, "%zu exercise%s in %s", exam->exercises, text_plural(exam->exercises),
                         machine->settings.course));
    add_row(&prose, machine->cache ? INK_GOOD : INK_WARNING, "cache",
            machine->cache
                ? install_cache_folder(arena)
                : "not in use. It needs a folder of your own under XDG_CACHE_HOME, or else ~/.cache.");
}

static void add_json(const struct examination *exam, bool ready, struct buffer *out)
{
    struct arena *arena = exam->arena;
    const struct machine *machine = &exam->machine;
    json_t *gpus = json_array();
    for (size_t i = 0; i < machine->gpu_count; i++)
        json_array_append_new(gpus, json_pack("{so si}", "name", json_text(machine->gpus[i].name),
                                              "architecture", machine->gpus[i].architecture));
    const char *why_no_boundary = exam->why_no_sandbox ? exam->why_no_sandbox
                                  : sandbox_has_boundary(machine->sandbox)
                                      ? NULL
                                      : sandbox_why_no_boundary(machine->sandbox);
    json_t *top = json_pack("{si ss sb}", "version", 1, "warpgrade", WARPGRADE_VERSION, "ready", ready);
    json_object_set_new(top, "nvcc", json_text(exam->why_no_toolkit ? NULL : machine->toolkit.nvcc));
    json_object_set_new(top, "toolkit", json_text(exam->why_no_toolkit ? NULL : machine->toolkit.version));
    json_object_set_new(top, "why_no_toolkit", json_text(exam->why_no_toolkit));
    json_object_set_new(top, "confinement",
                        machine->sandbox ? json_strings(sandbox_layers(machine->sandbox)) : json_array());
    json_object_set_new(top, "why_no_boundary", json_text(why_no_boundary));
    json_object_set_new(top, "why_no_cpu_device", json_text(exam->why_no_cpu_device));
    json_object_set_new(top, "gpus", gpus);
    json_object_set_new(top, "why_no_gpu", json_text(machine->gpu_count ? NULL : machine->why_no_gpu));
    json_object_set_new(top, "course", json_text(machine->settings.course));
    json_object_set_new(top, "exercises", json_integer((json_int_t)exam->exercises));
    json_object_set_new(top, "cache", json_text(machine->cache ? install_cache_folder(arena) : NULL));
    buffer_printf(out, "%s\n", json_format(arena, top, false).data);
}

static enum exit_status doctor(struct invocation *invocation, struct error *error)
{
    bool as_json;
    if (!flag_asks_for_json(invocation, &as_json, error))
        return EXIT_USAGE;
    struct examination exam = {.arena = invocation->arena};
    examine(&exam, &invocation->settings);
    bool ready =
        !exam.why_no_cpu_device && (invocation->settings.device != DEVICE_GPU || exam.machine.gpu_count);
    struct buffer out = {0};
    if (as_json) {
        add_json(&exam, ready, &out);
    } else {
        add_text(&exam, &out);
        buffer_add_string(&out, ready ? "\nReady to grade.\n" : "\nNot ready to grade.\n");
    }
    fputs(buffer_take(&out, exam.arena).data, stdout);
    return ready ? EXIT_PASSED : EXIT_UNGRADED;
}

const struct command command_doctor = {
    .name = "doctor",
    .order = 90,
    .summary = "say what this machine has, and how to mend what it lacks",
    .description =
        "Finds nvcc, the GPUs and the confinement that this machine offers, and runs a small kernel on each "
        "kind of device.\nExit status: 0 if it can grade, else 3.",
    .example = "warpgrade doctor",
    .common_flags = FLAGS_COURSE | FLAGS_MACHINE,
    .flags = (const struct flag[]){{"--format", "text|json", "what to print (default text)", 0}, {0}},
    .run = doctor,
};
