#include "device/gpu/nodes.h"

#include "device/server/allocations.h"
#include "device/server/kernels.h"
#include "device/server/reporter.h"

#include <stdlib.h>

enum {
    DEVICE_L2_BYTES = 38,
    FUNCTION_MAX_DYNAMIC_SHARED = 8,
    FUNCTION_CARVEOUT = 9,
    NODE_COOPERATIVE = 2,
    SWEEP_THREADS = 256,
    SWEEP_BYTES_FOR_THREAD = 16,
    // The cache does not always drop its oldest line.
    SWEEP_TIMES_THE_CACHE = 5,
};

// CUDA_KERNEL_NODE_PARAMS_v2
struct kernel_parameters {
    void *function;
    uint32_t grid[3], block[3], shared_bytes;
    void **arguments, *unused[3];
};

// Half of CUDA_MEMCPY3D.
struct copy_half {
    size_t position[4];
    enum memory_type type;
    void *host;
    gpu_address device;
    void *unused[2];
    size_t pitch, rows;
};

struct copy_parameters {
    struct copy_half from, to;
    size_t width, height, depth;
};

// CUDA_MEMSET_NODE_PARAMS
struct memset_parameters {
    gpu_address to;
    size_t pitch;
    uint32_t value, element_size;
    size_t width, height;
};

// It only reads, since written lines would have to leave the cache during the timed work.
static const char sweep_text[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                                 ".visible .entry sweep(.param .u64 memory) {\n"
                                 "  .reg .u64 address;\n"
                                 "  .reg .u32 block, size, thread, a, b, c, d;\n"
                                 "  ld.param.u64 address, [memory];\n"
                                 "  mov.u32 block, %ctaid.x;\n"
                                 "  mov.u32 size, %ntid.x;\n"
                                 "  mov.u32 thread, %tid.x;\n"
                                 "  mad.lo.u32 thread, block, size, thread;\n"
                                 "  mad.wide.u32 address, thread, 16, address;\n"
                                 "  ld.volatile.global.v4.u32 {a, b, c, d}, [address];\n"
                                 "  ret;\n"
                                 "}\n";

void cache_sweep_prepare(struct server *server, struct cache_sweep *sweep)
{
    void *module;
    int cache_bytes = 0;
    MUST(server, cuDeviceGetAttribute, &cache_bytes, DEVICE_L2_BYTES, server->gpu->device);
    size_t block_bytes = (size_t)SWEEP_THREADS * SWEEP_BYTES_FOR_THREAD;
    sweep->blocks = (uint32_t)(SWEEP_TIMES_THE_CACHE * (size_t)cache_bytes / block_bytes + 1);
    if (MUST(server, cuMemAlloc_v2, &sweep->memory, sweep->blocks * block_bytes) &&
        MUST(server, cuModuleLoadData, &module, sweep_text))
        MUST(server, cuModuleGetFunction, &sweep->function, module, "sweep");
}

void *node_for_cache_sweep(struct server *server, struct node_place place, struct cache_sweep *sweep)
{
    void *node = NULL, *arguments[] = {&sweep->memory};
    struct kernel_parameters parameters = {
        sweep->function, {sweep->blocks, 1, 1}, {SWEEP_THREADS, 1, 1}, 0, arguments, {0}};
    MUST(server, cuGraphAddKernelNode_v2, &node, place.graph, place.after, place.count, &parameters);
    return node;
}

// False if one of the pointers is to memory that kernels cannot reach here.
static bool translate_pointers(struct server *server, const struct buffer *parameters)
{
    for (size_t i = 0; i < numbers_count(parameters); i++) {
        uint64_t *word = &numbers_of(parameters)[i];
        const struct allocation *allocation = allocation_at(server, *word);
        if (allocation && allocation->kind == ALLOCATION_PINNED && !allocation->freed)
            return false;
        if (allocation && allocation->name)
            *word = placement_address(server, allocation, *word);
    }
    return true;
}

static void *add_kernel(struct server *server, struct node_place place, const struct work *work,
                        void **arguments)
{
    const struct launch_work *launch = &work->launch;
    const struct kernel_entry *kernel = launch->kernel;
    struct kernel_parameters parameters = {.function = modules_function(server, kernel),
                                           .shared_bytes = (uint32_t)launch->shared_bytes,
                                           .arguments = arguments};
    if (!parameters.function)
        return NULL;
    memcpy(parameters.grid, launch->grid, sizeof parameters.grid);
    memcpy(parameters.block, launch->block, sizeof parameters.block);
    if (kernel->needs.opted_in)
        TRY(server, cuFuncSetAttribute, parameters.function, FUNCTION_MAX_DYNAMIC_SHARED,
            kernel->needs.max_dynamic_shared_bytes);
    if (kernel->carveout >= 0)
        TRY(server, cuFuncSetAttribute, parameters.function, FUNCTION_CARVEOUT, kernel->carveout);
    void *node = NULL;
    int result =
        TRY(server, cuGraphAddKernelNode_v2, &node, place.graph, place.after, place.count, &parameters);
    if (!result && launch->cooperative)
        result = TRY(server, cuGraphKernelNodeSetAttribute, node, NODE_COOPERATIVE, &(int[16]){true});
    // The profile allowed it, so the card differs from the profile.
    if (result == cudaErrorInvalidValue || result == cudaErrorLaunchOutOfResources ||
        result == cudaErrorCooperativeLaunchTooLarge)
        reporter_unsupported(server, (struct code_location){.call = work->place},
                             arena_printf(server->arena, "this launch of %s, which the GPU refused with %s",
                                          kernel->name, cuda_error_name(result)));
    else if (driver_check(server, "cuGraphAddKernelNode", result))
        return node;
    return NULL;
}

void *node_for_launch(struct server *server, struct node_place place, const struct queued_op *op)
{
    const struct ptx_function *function = kernel_function(op->work.launch.kernel->kernel);
    struct buffer bytes = {0};
    buffer_add(&bytes, op->work.data.data, op->work.data.size);
    void *node = NULL, **arguments = server_allocate(function->parameter_count * sizeof *arguments);
    for (uint32_t i = 0; i < function->parameter_count; i++)
        arguments[i] = bytes.data + function->parameters[i].offset;
    if (translate_pointers(server, &bytes))
        node = add_kernel(server, place, &op->work, arguments);
    else
        reporter_unsupported(server, (struct code_location){.call = op->work.place},
                             "a kernel that is given pinned host memory");
    free(arguments);
    buffer_free(&bytes);
    return node;
}

// For the program's own memory, the other side's `bytes` hold the same rows.
static struct copy_half describe_half(struct server *server, const struct copy_work *copy,
                                      const struct copy_end *end, const struct allocation *allocation,
                                      bool on_host)
{
    struct copy_half half = {.type = on_host ? TYPE_HOST : TYPE_DEVICE};
    if (on_host)
        half.host = allocation->bytes + (end->address - allocation->base);
    else
        half.device = placement_address(server, allocation, end->address);
    half.pitch = copy->height > 1 || copy->depth > 1 ? end->pitch : 0;
    half.rows = copy->depth > 1 ? end->slice_pitch / end->pitch : copy->height;
    return half;
}

static struct copy_parameters describe_copy(struct server *server, const struct copy_work *copy,
                                            struct copy_memory memory)
{
    return (struct copy_parameters){
        memory.from ? describe_half(server, copy, &copy->from, memory.from, !gpu_holds(server, memory.from))
                    : describe_half(server, copy, &copy->to, memory.to, true),
        memory.to ? describe_half(server, copy, &copy->to, memory.to, !gpu_holds(server, memory.to))
                  : describe_half(server, copy, &copy->from, memory.from, true),
        copy->width, copy->height, copy->depth};
}

void *node_for_copy(struct server *server, struct node_place place, const struct copy_work *copy,
                    struct copy_memory memory)
{
    void *node = NULL;
    struct copy_parameters parameters = describe_copy(server, copy, memory);
    MUST(server, cuGraphAddMemcpyNode, &node, place.graph, place.after, place.count, &parameters,
         server->gpu->context);
    return node;
}

void copy_while_waiting(struct server *server, const struct copy_work *copy, struct copy_memory memory)
{
    struct copy_parameters parameters = describe_copy(server, copy, memory);
    MUST(server, cuMemcpy3DAsync_v2, &parameters, server->gpu->stream);
}

void *node_for_memset(struct server *server, struct node_place place, const struct copy_work *fill,
                      const struct allocation *to)
{
    void *node = NULL, *previous;
    for (uint64_t z = 0; z < fill->depth; z++) {
        struct memset_parameters parameters = {
            placement_address(server, to, fill->to.address + z * fill->to.slice_pitch),
            fill->height > 1 ? fill->to.pitch : fill->width,
            (uint32_t)(fill->value & ((UINT64_C(1) << 8 * fill->value_size) - 1)),
            fill->value_size,
            fill->width / fill->value_size,
            fill->height,
        };
        if (!MUST(server, cuGraphAddMemsetNode, &node, place.graph, place.after, place.count, &parameters,
                  server->gpu->context))
            return NULL;
        previous = node;
        place = (struct node_place){place.graph, &previous, 1};
    }
    return node;
}
