// Starts the device's process and the program, joined by their channel.

#include "base/file.h"
#include "base/install.h"
#include "profile/profile.h"
#include "protocol/frame.h"
#include "run/attempt.h"

#include <sys/socket.h>

// The watchers keep several bytes of their own for each byte of device memory.
#define DEVICE_MEMORY_FACTOR 5

static void set_triple(json_t *object, const char *key, const uint32_t triple[3])
{
    if (triple[0] || triple[1] || triple[2])
        json_object_set_new(
            object, key,
            json_pack("[I, I, I]", (json_int_t)triple[0], (json_int_t)triple[1], (json_int_t)triple[2]));
}

static json_t *resources_to_json(const struct program *program)
{
    json_t *all = json_array();
    for (size_t i = 0; i < program->resource_count; i++) {
        const struct kernel_resources *kernel = &program->resources[i];
        json_t *json = json_pack("{s:o}", "symbol", json_text(kernel->symbol));
#define SET(field) json_object_set_new(json, #field, json_integer(kernel->field))
        SET(registers);
        SET(shared_bytes);
        SET(constant_bytes);
        SET(stack_bytes);
        SET(spill_store_bytes);
        SET(spill_load_bytes);
#undef SET
        json_array_append_new(all, json);
    }
    return all;
}

static json_t *buffer_to_json(const struct buffer_request *buffer)
{
    return json_pack("{s:o, s:I, s:o*}", "kernel", json_text(buffer->kernel), "argument",
                     (json_int_t)buffer->argument, "result",
                     buffer->result ? json_text(buffer->result) : NULL);
}

static json_t *inputs_to_json(const struct run_options *options)
{
    json_t *all = json_array();
    for (size_t i = 0; i < options->input_count; i++) {
        const struct secret_input *input = &options->inputs[i];
        json_array_append_new(
            all, json_pack("{s:o, s:I, s:i, s:i, s:i, s:f, s:f}", "kernel", json_text(input->kernel),
                           "argument", (json_int_t)input->argument, "number_class",
                           (int)input->type.number_class, "size", (int)input->type.size, "lanes",
                           (int)input->type.lanes, "least", input->least, "most", input->most));
    }
    return all;
}

static const char *profile_of_card(const struct gpu *gpu)
{
    for (const char *const *name = profile_names(); *name; name++)
        if (strcmp(profile_find(*name)->device_name, gpu->name) == 0)
            return *name;
    return gpu_profile_for(gpu->architecture)->name;
}

static json_t *setup_to_json(const struct attempt *attempt)
{
    const struct run_request *request = attempt->request;
    const struct program *program = request->program;
    json_t *setup = json_object(), *buffers = json_array(), *files = json_array();
    for (size_t i = 0; i < request->buffer_count; i++)
        json_array_append_new(buffers, buffer_to_json(&request->buffers[i]));
    for (size_t i = 0; i < program->source_count; i++)
        json_array_append_new(files, json_text(program->sources[i].name));
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"profile", json_text(request->timed_on ? profile_of_card(request->timed_on) : request->profile)},
        {"backend", json_text(request->timed_on ? "gpu" : "cpu")},
        {"cudart_version", json_integer(attempt->toolkit->cudart_version)},
        {"findings", json_boolean(request->findings)},
        {"metrics", json_boolean(request->metrics)},
        {"zeroed", json_boolean(request->zeroed)},
        {"instruction_limit", json_integer((json_int_t)request->limits.instructions)},
        {"instruction_cap", json_integer((json_int_t)request->limits.instruction_cap)},
        {"cores", json_integer(request->cores)},
        {"seed", json_integer(request->options.seed)},
        {"schedule", json_text(schedule_name(request->options.schedule))},
        {"kernels", json_text(kernel_mode_name(request->options.kernels))},
        {"inputs", inputs_to_json(&request->options)},
        {"output_limit", json_integer((json_int_t)request->limits.output_bytes)},
        {"memory_limit", json_integer((json_int_t)request->limits.device_memory_bytes)},
        {"launch_limit", json_integer(RUN_MOST_LAUNCHES)},
        {"buffers", buffers},
        {"files", files},
        {"resources", resources_to_json(program)},
        {"unsupported", json_strings(program->unsupported)},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        json_object_set_new(setup, fields[i].key, fields[i].value);
    if (request->trace)
        json_object_set_new(setup, "trace", trace_request_to_json(request->trace));
    if (request->replace.kernel) {
        json_t *replace = json_pack("{s:o}", "kernel", json_text(request->replace.kernel));
        set_triple(replace, "grid", request->replace.grid);
        set_triple(replace, "block", request->replace.block);
        json_object_set_new(setup, "replace", replace);
    }
    return setup;
}

static void grant_gpu(const struct attempt *attempt, struct process_request *device)
{
    struct arena *arena = attempt->arena;
    const char *cache = attempt->request->driver_cache;
    gpu_grant(arena, attempt->request->timed_on, (struct strings){0}, device);
    // The driver writes kernels' text there, and nobody reads it.
    device->limits.output_bytes = SIZE_MAX;
    if (!cache)
        return;
    strings_add(arena, &device->writable, cache);
    strings_add(arena, &device->environment, "CUDA_CACHE_DISABLE=0");
    strings_add(arena, &device->environment, arena_printf(arena, "CUDA_CACHE_PATH=%s", cache));
}

static struct process *start_device(struct attempt *attempt, int channel, struct error *error)
{
    struct arena *arena = attempt->arena;
    const struct run_request *request = attempt->request;
    struct process_request device = {
        .folder = sandbox_folder(arena, attempt->sandbox, "device", error),
        .limits = {.wall_seconds = ATTEMPT_NEVER,
                   .memory_bytes = DEVICE_MEMORY_FACTOR * request->limits.device_memory_bytes + GIB,
                   // Its shared memory is a sparse file.
                   .file_bytes = 2 * request->limits.device_memory_bytes + 64 * GIB},
        .has_report = true,
        .channel = channel,
        .receive = attempt_receive_from_device,
        .context = attempt,
    };
    if (!device.folder)
        return NULL;
    strings_add(arena, &device.arguments,
                path_join(arena, sandbox_library_folder(attempt->sandbox), INSTALL_DEVICE));
    if (request->timed_on)
        grant_gpu(attempt, &device);
    struct buffer setup = {0};
    frame_add(&setup, FRAME_SETUP, json_format_exactly(arena, setup_to_json(attempt)), (struct bytes){0});
    for (size_t i = 0; i < request->program->ptx_count; i++)
        frame_add(&setup, FRAME_PTX, request->program->ptx[i], (struct bytes){0});
    device.input = buffer_take(&setup, arena);
    return process_start(arena, attempt->sandbox, &device, error);
}

bool cpu_run_start(struct attempt *attempt, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_errno(error, "cannot make a channel to the CPU device");
    attempt->program_request.channel = ends[1];
    attempt->device = start_device(attempt, ends[0], error);
    if (attempt->device)
        attempt->program = process_start(attempt->arena, attempt->sandbox, &attempt->program_request, error);
    descriptor_close(&ends[0]);
    descriptor_close(&ends[1]);
    return attempt->program != NULL;
}
