// Reads what warpgrade sent before the program started.
#include "device/server/setup.h"

#include "device/server/reporter.h"
#include "device/server/state.h"
#include "protocol/frame.h"

static uint64_t limit_of(const json_t *json, const char *key, uint64_t otherwise)
{
    int64_t value = json_get_integer(json, key);
    return value > 0 ? (uint64_t)value : otherwise;
}

static void read_dimensions(const json_t *list, uint32_t dimensions[3])
{
    for (size_t axis = 0; axis < 3; axis++)
        dimensions[axis] = (uint32_t)json_integer_value(json_array_get(list, axis));
}

static struct run_options read_options(struct arena *arena, const json_t *json)
{
    const json_t *list = json_object_get(json, "inputs");
    struct secret_input *inputs = ARENA_ARRAY(arena, struct secret_input, json_array_size(list));
    struct run_options options = {.inputs = inputs,
                                  .input_count = json_array_size(list),
                                  .seed = (uint32_t)json_get_integer(json, "seed")};
    for (size_t i = 0; i < options.input_count; i++) {
        const json_t *input = json_array_get(list, i);
        const char *kernel = json_get_text(arena, input, "kernel");
        inputs[i] = (struct secret_input){
            .kernel = kernel ? kernel : "*",
            .argument = (uint32_t)json_get_integer(input, "argument"),
            .type = {(enum number_class)json_get_integer(input, "number_class"),
                     (unsigned)json_get_integer(input, "size"), 1},
            .least = json_get_number(input, "least"),
            .most = json_get_number(input, "most"),
        };
    }
    schedule_parse(json_get_text(arena, json, "schedule"), &options.schedule);
    kernel_mode_parse(json_get_text(arena, json, "kernels"), &options.kernels);
    return options;
}

bool setup_read(struct server *server, struct bytes *frames, struct error *error)
{
    struct arena *arena = server->arena;
    struct frame frame;
    const json_t *json = NULL;
    if (frame_next(frames, &frame) && frame.kind == FRAME_SETUP)
        json = json_parse(arena, frame.payload);
    if (!json)
        return error_machine(error, "the CPU device could not read its setup");
    const char *profile = json_get_text(arena, json, "profile");
    const char *backend = json_get_text(arena, json, "backend");
    bool on_gpu = backend && strcmp(backend, "gpu") == 0;
    const json_t *replace = json_object_get(json, "replace");
    struct setup *setup = &server->setup;
    *setup = (struct setup){
        .profile = profile_find(profile),
        .cudart_version = (int)limit_of(json, "cudart_version", 13000),
        .on_gpu = on_gpu,
        .findings = !on_gpu && json_get_bool(json, "findings"),
        .metrics = !on_gpu && json_get_bool(json, "metrics"),
        .zeroed = json_get_bool(json, "zeroed"),
        .instruction_limit = limit_of(json, "instruction_limit", UINT64_MAX),
        .instruction_cap = limit_of(json, "instruction_cap", 0),
        .cores = (uint32_t)limit_of(json, "cores", 1),
        .options = read_options(arena, json),
        .buffers = json_object_get(json, "buffers"),
        .trace = json_object_get(json, "trace"),
        .output_limit = limit_of(json, "output_limit", UINT64_MAX),
        .memory_limit = limit_of(json, "memory_limit", 4 * GIB),
        .launch_limit = limit_of(json, "launch_limit", UINT32_MAX),
        .replace_kernel = json_get_text(arena, replace, "kernel"),
        .unsupported = json_get_strings(arena, json, "unsupported"),
        .resources = json_object_get(json, "resources"),
    };
    read_dimensions(json_object_get(replace, "grid"), setup->replace_grid);
    read_dimensions(json_object_get(replace, "block"), setup->replace_block);
    return setup->profile || error_machine(error, "the CPU device has no profile called %s", profile);
}

void setup_load_modules(struct server *server, struct bytes frames)
{
    struct frame frame;
    while (frame_next(&frames, &frame)) {
        struct ptx_error error = {{0}};
        // ptxas has accepted this text, so the lack is ours. It matters only if the program needs the module.
        if (frame.kind == FRAME_PTX &&
            !executor_load(server->executor, frame.payload.data, frame.payload.size, NULL, &error))
            server->setup.load_problem =
                arena_printf(server->arena, "this program's PTX (%s)", error.message);
    }
    if (!executor_place_variables(server->executor))
        reporter_stop(
            server, "memory-limit", (struct code_location){0},
            "The program's __device__ variables need more than the limit of %llu MiB of device memory.",
            (unsigned long long)(server->setup.memory_limit / MIB));
}
