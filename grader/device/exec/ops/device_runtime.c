// The runtime calls that a kernel can make: see family.h.
#include "device/exec/family.h"
#include "device/exec/ops/call.h"
#include "device/watch/child_launch.h"
#include "profile/profile.h"
#include "protocol/cuda_errors.h"

enum {
    TAIL_STREAM = 3,   // cudaStreamTailLaunch
    ANY_HANDLE = 0x40, // of a stream or an event, since they change no order
};

static lane_mask lane_bit(const struct lane_call *invocation)
{
    return UINT32_C(1) << invocation->lane;
}

// Stores it where the first argument points.
static uint64_t give(const struct lane_call *invocation, uint64_t value, unsigned size)
{
    uint64_t addresses[WARP_LANES] = {0};
    unsigned char values[WARP_LANES * sizeof value] = {0};
    addresses[invocation->lane] = invocation->arguments[0];
    memcpy(values + invocation->lane * size, &value, size);
    warp_store(invocation->warp, invocation->op, PTX_GENERIC, addresses, size, lane_bit(invocation), values);
    return cudaSuccess;
}

static struct allocation *new_variable(const struct lane_call *invocation, const char *name, uint64_t size)
{
    const struct executor_config *config = &invocation->warp->launch->executor->config;
    struct allocation *allocation = memory_allocate(config->memory, ALLOCATION_VARIABLE, size ? size : 1);
    if (!allocation)
        warp_fault(invocation->warp, invocation->op, invocation->lane, FAULT_OUT_OF_RESOURCES);
    allocation->name = name;
    if (config->watch)
        watch_allocated(config->watch, allocation, true);
    return allocation;
}

// (function, grid, block, shared bytes)
static uint64_t get_parameter_buffer(struct lane_call *invocation)
{
    struct warp *warp = invocation->warp;
    struct executor *executor = warp->launch->executor;
    const struct ptx_function *function = executor_function_at(executor, invocation->arguments[0]);
    struct launch_config config = warp->launch->config;
    config.kernel =
        function ? executor_find_kernel(executor, (int)function->module->number, function->name) : NULL;
    if (!config.kernel)
        warp_fail(warp, invocation->op, invocation->lane, BAD_CALL, invocation->arguments[0],
                  FAULT_INVALID_PC);
    builtin_read_argument(invocation, 1, config.grid, sizeof config.grid);
    builtin_read_argument(invocation, 2, config.block, sizeof config.block);
    config.dynamic_shared_bytes = (uint32_t)invocation->arguments[3];
    config.cooperative = false;
    function = config.kernel->function;
    struct kernel_needs needs = {.static_shared_bytes = kernel_static_shared_bytes(config.kernel),
                                 .max_threads = function->max_threads};
    struct launch_verdict verdict =
        profile_check_launch(&needs, config.grid, config.block, config.dynamic_shared_bytes);
    if (verdict.problem != LAUNCH_ACCEPTED) {
        warp->refused |= lane_bit(invocation);
        if (warp->watch)
            watch_refused_child(warp->watch, warp->index * WARP_LANES + invocation->lane,
                                warp_site(warp, invocation->op), verdict.reason);
        return 0;
    }
    struct child *child = family_draft(warp, invocation->op, function->parameter_bytes);
    child->config = config;
    child->buffer = new_variable(invocation, "launch_parameters", function->parameter_bytes);
    return child->buffer->base;
}

// (buffer, stream)
static uint64_t launch_device(struct lane_call *invocation)
{
    struct child *child = family_find_draft(invocation->warp, invocation->arguments[0]);
    if (child)
        family_add(invocation->warp, child, invocation->arguments[1] == TAIL_STREAM);
    return child ? cudaSuccess : cudaErrorInvalidValue;
}

// (to, from, size, kind, stream)
static uint64_t copy_later(struct lane_call *invocation)
{
    if (!invocation->arguments[2])
        return cudaSuccess;
    struct child *child = family_draft(invocation->warp, invocation->op, 0);
    child->to = invocation->arguments[0];
    child->from = invocation->arguments[1];
    child->size = invocation->arguments[2];
    family_add(invocation->warp, child, invocation->arguments[4] == TAIL_STREAM);
    return cudaSuccess;
}

static uint64_t peek_at_last_error(struct lane_call *invocation)
{
    return invocation->warp->refused & lane_bit(invocation) ? cudaErrorInvalidConfiguration : cudaSuccess;
}

static uint64_t get_last_error(struct lane_call *invocation)
{
    uint64_t error = peek_at_last_error(invocation);
    invocation->warp->refused &= ~lane_bit(invocation);
    return error;
}

static uint64_t address_of_text(const struct lane_call *invocation, const char *text)
{
    struct executor *executor = invocation->warp->launch->executor;
    struct allocation *allocation = map_find_object(executor->texts, text);
    if (!allocation) {
        allocation = new_variable(invocation, "error_text", strlen(text) + 1);
        memcpy(allocation->bytes, text, allocation->size);
        map_set_object(executor->texts, text, allocation);
    }
    return allocation->base;
}

static uint64_t get_error_name(struct lane_call *invocation)
{
    return address_of_text(invocation, cuda_error_name((int)invocation->arguments[0]));
}

static uint64_t get_error_string(struct lane_call *invocation)
{
    return address_of_text(invocation, cuda_error_text((int)invocation->arguments[0]));
}

static uint64_t allocate(struct lane_call *invocation)
{
    struct lane_call plain = *invocation;
    plain.arguments[0] = invocation->arguments[1];
    uint64_t address = builtin_malloc(&plain);
    return address ? give(invocation, address, sizeof address) : cudaErrorMemoryAllocation;
}

static uint64_t create_handle(struct lane_call *invocation)
{
    return give(invocation, ANY_HANDLE, sizeof(uint64_t));
}

static uint64_t get_device(struct lane_call *invocation)
{
    return give(invocation, 0, sizeof(int));
}

static uint64_t get_device_count(struct lane_call *invocation)
{
    return give(invocation, 1, sizeof(int));
}

static uint64_t succeed(struct lane_call *invocation)
{
    (void)invocation;
    return cudaSuccess;
}

const struct builtin *device_runtime_find(const char *name)
{
    static const struct builtin CALLS[] = {
        {"GetParameterBufferV2", get_parameter_buffer, 0},
        {"LaunchDeviceV2 LaunchDeviceV2_ptsz", launch_device, 0},
        {"MemcpyAsync MemcpyAsync_ptsz", copy_later, 0},
        {"PeekAtLastError", peek_at_last_error, 0},
        {"GetLastError", get_last_error, 0},
        {"GetErrorName", get_error_name, 0},
        {"GetErrorString", get_error_string, 0},
        {"Malloc", allocate, 0},
        {"Free", builtin_free, 0},
        {"StreamCreateWithFlags EventCreateWithFlags", create_handle, 0},
        {"StreamDestroy EventDestroy EventRecord EventRecord_ptsz EventRecordWithFlags StreamWaitEvent "
         "StreamWaitEvent_ptsz",
         succeed, 0},
        {"GetDevice", get_device, 0},
        {"GetDeviceCount", get_device_count, 0},
    };
    for (size_t i = 0; i < COUNT_OF(CALLS); i++)
        if (ptx_word_position(name, CALLS[i].names) >= 0)
            return &CALLS[i];
    return NULL;
}
