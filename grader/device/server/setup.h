#ifndef WARPGRADE_DEVICE_SERVER_SETUP_H
#define WARPGRADE_DEVICE_SERVER_SETUP_H

#include "base/buffer.h"
#include "base/json.h"
#include "model/run_options.h"
#include "profile/profile.h"

struct server;

struct setup {
    const struct profile *profile;
    int cudart_version;
    bool findings, metrics, zeroed;
    bool on_gpu; // the back end in device/gpu/ takes the executor's place
    uint32_t cores;
    uint64_t instruction_cap; // 0 if instruction_limit bounds the whole run
    uint64_t instruction_limit, output_limit, memory_limit, launch_limit;
    const char *replace_kernel;
    uint32_t replace_grid[3], replace_block[3];
    struct run_options options;
    const json_t *buffers, *trace;
    struct strings unsupported;
    const json_t *resources;
    const char *load_problem; // why some PTX could not be loaded, or NULL
};

bool setup_read(struct server *server, struct bytes *frames, struct error *error);
void setup_load_modules(struct server *server, struct bytes frames);

#endif
