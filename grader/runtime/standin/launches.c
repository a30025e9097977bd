// Launching kernels, and questions about them.
#include "runtime/standin/standin.h"

// A launch's arguments may themselves make launches.
#define MOST_NESTED 32

// As cudaLaunchAttributeID.
enum {
    ATTRIBUTE_COOPERATIVE = 2,
    ATTRIBUTE_CLUSTER = 4,
};

// cudaLaunchAttribute
struct launch_attribute {
    int32_t id, padding;
    uint32_t value[16];
};

// cudaLaunchConfig_t
struct launch_configuration {
    struct launch_shape shape;
    const struct launch_attribute *attributes;
    unsigned attribute_count;
};

// sizeof(cudaFuncAttributes)
#define FUNCTION_ATTRIBUTES_SIZE 144

static _Thread_local struct launch_shape pushed[MOST_NESTED];
static _Thread_local unsigned pushed_count;
// CUDA 12 turns <<<>>> into cudaLaunchKernel, which the program itself then has not called.
static _Thread_local bool just_popped;

static struct device_reply no_such_kernel(void)
{
    return (struct device_reply){.error = standin_cudart_version() >= 13000 ? cudaErrorInvalidResourceHandle
                                                                            : cudaErrorInvalidDeviceFunction};
}

static struct device_reply submit(struct caller caller, const void *function, struct launch_shape shape,
                                  void **arguments, struct launch_request request)
{
    const struct kernel_shape *kernel = modules_find_kernel(function);
    if (!kernel || (kernel->slots.size && !arguments))
        return kernel ? (struct device_reply){.error = cudaErrorInvalidValue} : no_such_kernel();
    request.kernel = kernel->handle;
    request.shared_bytes = shape.shared_bytes;
    memcpy(request.grid, &shape.grid, sizeof request.grid);
    memcpy(request.block, &shape.block, sizeof request.block);
    struct buffer tail = {0};
    buffer_add(&tail, &request, sizeof request);
    char *parameters = memset(buffer_reserve(&tail, kernel->parameter_bytes), 0, kernel->parameter_bytes);
    buffer_resize(&tail, sizeof request + kernel->parameter_bytes);
    const struct parameter_slot *slots = (const void *)kernel->slots.data;
    for (size_t i = 0; i < kernel->slots.size / sizeof *slots; i++) {
        memcpy(parameters + slots[i].offset, arguments[i], slots[i].size);
        // If the kernel faults on such a pointer, the device can then name the variable.
        if (slots[i].size == sizeof(void *))
            modules_is_placeholder(*(void **)arguments[i]);
    }
    struct device_reply answer = ASK(caller, .stream = shape.stream, .tail = buffer_bytes(&tail));
    buffer_free(&tail);
    return answer;
}

struct device_reply launches_submit(struct caller caller, const void *function, struct launch_shape shape,
                                    void **arguments)
{
    if (just_popped)
        caller.id = CALL_launch;
    just_popped = false;
    return submit(caller, function, shape, arguments,
                  (struct launch_request){.cooperative = caller.id == CALL_cudaLaunchCooperativeKernel});
}

static int launch_configured(struct caller caller, const struct launch_configuration *configuration,
                             const void *function, void **arguments)
{
    if (!configuration || (configuration->attribute_count && !configuration->attributes))
        return cudaErrorInvalidValue;
    struct launch_request request = {0};
    for (unsigned i = 0; i < configuration->attribute_count; i++) {
        const struct launch_attribute *attribute = &configuration->attributes[i];
        if (attribute->id == ATTRIBUTE_COOPERATIVE)
            request.cooperative = attribute->value[0];
        if (attribute->id == ATTRIBUTE_CLUSTER)
            request.cluster_blocks = attribute->value[0] * attribute->value[1] * attribute->value[2];
    }
    return submit(caller, function, configuration->shape, arguments, request).error;
}

HOOK(unsigned, __cudaPushCallConfiguration,
     (struct dim3 grid, struct dim3 block, size_t shared, uint64_t stream))
{
    if (pushed_count == MOST_NESTED)
        return (unsigned)standin_remember(cudaErrorInvalidConfiguration);
    pushed[pushed_count++] = (struct launch_shape){grid, block, shared, stream};
    return cudaSuccess;
}

HOOK(int, __cudaPopCallConfiguration,
     (struct dim3 * grid, struct dim3 *block, size_t *shared, uint64_t *stream))
{
    if (pushed_count == 0)
        return standin_remember(cudaErrorMissingConfiguration);
    struct launch_shape shape = pushed[--pushed_count];
    *grid = shape.grid;
    *block = shape.block;
    *shared = shape.shared_bytes;
    *stream = shape.stream;
    just_popped = true;
    return cudaSuccess;
}

// A cudaKernel_t here is the host's function itself.
HOOK(int, __cudaGetKernel, (const void **kernel, const void *function))
{
    *kernel = function;
    return cudaSuccess;
}

HOOK(int, cudaGetKernel, (const void **kernel, const void *function))
{
    if (!kernel || !modules_find_kernel(function))
        return standin_remember(kernel ? cudaErrorInvalidDeviceFunction : cudaErrorInvalidValue);
    *kernel = function;
    return cudaSuccess;
}

static struct device_reply ask_about(struct caller caller, const void *function, uint64_t first,
                                     uint64_t second, struct buffer *reply_tail)
{
    const struct kernel_shape *kernel = modules_find_kernel(function);
    if (!kernel)
        return no_such_kernel();
    return ASK(caller, .arguments = {kernel->handle, first, second}, .reply_tail = reply_tail);
}

static int get_attributes(struct caller caller, void *attributes, const void *function)
{
    struct buffer reply = {0};
    int error = attributes ? ask_about(caller, function, 0, 0, &reply).error : cudaErrorInvalidValue;
    if (!error)
        memcpy(memset(attributes, 0, FUNCTION_ATTRIBUTES_SIZE), reply.data, reply.size);
    buffer_free(&reply);
    return error;
}

// clang-format off
#define LAUNCH_PARAMETERS \
    (const void *function, struct dim3 grid, struct dim3 block, void **arguments, size_t shared, uint64_t stream)
#define LAUNCH launches_submit(caller, function, (struct launch_shape){grid, block, shared, stream}, arguments).error

DEFINE_CALL(__cudaLaunchKernel, launch, 0, LAUNCH_PARAMETERS, LAUNCH)
DEFINE_CALL(__cudaLaunchKernel_ptsz, launch, STREAM_PER_THREAD, LAUNCH_PARAMETERS, LAUNCH)
ASYNC_CALL(cudaLaunchKernel, LAUNCH_PARAMETERS, LAUNCH)
ASYNC_CALL(cudaLaunchCooperativeKernel, LAUNCH_PARAMETERS, LAUNCH)
ASYNC_CALL(cudaLaunchKernelExC, (const struct launch_configuration *how, const void *function, void **arguments),
           launch_configured(caller, how, function, arguments))

CALL(cudaFuncGetAttributes, (void *attributes, const void *function), get_attributes(caller, attributes, function))
CALL(cudaFuncSetAttribute, (const void *function, int attribute, int value),
     ask_about(caller, function, attribute, value, NULL).error)
CALL(cudaFuncSetCacheConfig, (const void *function), ask_about(caller, function, 0, 0, NULL).error)
CALL(cudaFuncSetSharedMemConfig, (const void *function), ask_about(caller, function, 0, 0, NULL).error)
CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, const void *function, int threads, size_t shared),
     GIVE(blocks, 0, ask_about(caller, function, threads, shared, NULL)))
CALL(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
     (int *blocks, const void *function, int threads, size_t shared),
     GIVE(blocks, 0, ask_about(caller, function, threads, shared, NULL)))
CALL(cudaOccupancyAvailableDynamicSMemPerBlock, (size_t *shared, const void *function, int blocks, int threads),
     GIVE(shared, 0, ask_about(caller, function, blocks, threads, NULL)))
// clang-format on
