// The program's PTX, compiled by the driver, and the kernels and variables in it.
#include "device/gpu/driver.h"

#include "device/server/kernels.h"
#include "device/server/reporter.h"
#include "protocol/frame.h"

#define JIT_INPUT_PTX 1

// Files that were compiled with -rdc call each other's functions, and load only once they are linked.
static int link_together(struct server *server, struct strings texts, void **module)
{
    void *link, *image;
    size_t size;
    int result = TRY(server, cuLinkCreate_v2, 0, NULL, NULL, &link);
    for (size_t i = 0; !result && i < texts.count; i++)
        result = TRY(server, cuLinkAddData_v2, link, JIT_INPUT_PTX, texts.items[i],
                     strlen(texts.items[i]) + 1, "ptx", 0, NULL, NULL);
    result = result ? result : TRY(server, cuLinkComplete, link, &image, &size);
    return result ? result : TRY(server, cuModuleLoadData, module, image);
}

void modules_load(struct server *server, struct bytes frames)
{
    struct gpu_backend *gpu = server->gpu;
    struct strings texts = {0};
    for (struct frame frame; frame_next(&frames, &frame);)
        if (frame.kind == FRAME_PTX)
            strings_add(server->arena, &texts,
                        arena_strndup(server->arena, frame.payload.data, frame.payload.size));
    gpu->modules = ARENA_ARRAY(server->arena, void *, gpu->module_count = texts.count);
    int result = cudaSuccess;
    for (size_t i = 0; !result && i < texts.count; i++)
        result = TRY(server, cuModuleLoadData, &gpu->modules[i], texts.items[i]);
    if (result && link_together(server, texts, &gpu->modules[0]) == cudaSuccess) {
        for (size_t i = 1; i < texts.count; i++)
            gpu->modules[i] = gpu->modules[0];
        result = cudaSuccess;
    }
    if (server->setup.load_problem)
        reporter_unsupported(server, (struct code_location){0}, server->setup.load_problem);
    else if (result == cudaErrorUnsupportedPtxVersion)
        server_fail(server, "the GPU's driver is older than the toolkit, and cannot compile its PTX");
    else if (result == cudaErrorInvalidPtx)
        reporter_unsupported(server, (struct code_location){0},
                             "device code that needs a library, as dynamic parallelism does");
    else
        driver_check(server, "cuModuleLoadData", result);
}

// Several files may each have a private kernel or variable of one name. The executor knows which is meant.
void *modules_function(struct server *server, const struct kernel_entry *kernel)
{
    struct gpu_backend *gpu = server->gpu;
    const char *symbol = kernel_function(kernel->kernel)->name;
    void *function = map_find_object(gpu->functions, kernel);
    for (size_t i = 0; !function && i < gpu->module_count; i++)
        if (executor_find_kernel(server->executor, (int)i, symbol) == kernel->kernel &&
            TRY(server, cuModuleGetFunction, &function, gpu->modules[i], symbol) == cudaSuccess)
            map_set_object(gpu->functions, kernel, function);
    if (!function)
        server_fail(server, "the GPU's driver did not find the kernel %s", kernel->name);
    return function;
}

gpu_address modules_variable(struct server *server, const struct allocation *variable)
{
    gpu_address address;
    size_t size;
    for (size_t i = 0; i < server->gpu->module_count; i++)
        if (executor_find_variable(server->executor, (int)i, variable->name) == variable &&
            TRY(server, cuModuleGetGlobal_v2, &address, &size, server->gpu->modules[i], variable->name) ==
                cudaSuccess)
            return address;
    server_fail(server, "the GPU's driver did not find the variable %s", variable->name);
    return 0;
}
