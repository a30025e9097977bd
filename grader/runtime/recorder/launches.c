// Kernels as the program registers them, and every way to launch one.

#include "profile/profile.h"
#include "protocol/kernel_name.h"
#include "runtime/recorder/recorder.h"

#include <inttypes.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

// cudaLaunchConfig_t
struct launch_config {
    struct dim3 grid, block;
    size_t shared_bytes;
    void *stream, *attributes;
    unsigned attribute_count;
};

typedef int launch_function(const void *function, struct dim3 grid, struct dim3 block, void **arguments,
                            size_t shared_bytes, void *stream);
typedef int configured_function(const struct launch_config *config, const void *function, void **arguments);

// No driver or device, one that is busy, full or broken, or code that it cannot load.
static const int machine_errors[] = {2, 3, 34, 35, 46, 100, 209, 214, 218, 220, 221, 222, 802, 803, 804, 999};

static struct registered_kernel *latest_kernel;
static uint32_t launch_count;
static int64_t last_accepted = -1;
static bool has_told_of_machine;

static bool may_be_the_machines(int error)
{
    for (size_t i = 0; i < COUNT_OF(machine_errors); i++)
        if (machine_errors[i] == error)
            return true;
    return false;
}

void launches_hear(int error)
{
    if (!error)
        return;
    struct buffer json = {0};
    recorder_lock();
    // The driver does not say which kernel it was, so the latest is blamed.
    if (last_accepted >= 0 && cuda_error_is_fault(error)) {
        buffer_add_char(&json, '{');
        report_add_text(&json, "fault", report_error_name(error));
        buffer_printf(&json, "\"launch\":%" PRId64 "}", last_accepted);
        report_json(FRAME_LAUNCH_FAULT, &json);
        last_accepted = -1;
    } else if (!has_told_of_machine && may_be_the_machines(error)) {
        buffer_printf(&json, "{\"error\":\"%s\"}", report_error_name(error));
        report_json(FRAME_GPU_ERROR, &json);
        has_told_of_machine = true;
    }
    recorder_unlock();
}

struct registered_kernel *launches_find_kernel(const void *function)
{
    recorder_lock();
    struct registered_kernel *kernel = map_find_object(recorder.kernels, function);
    if (kernel && !kernel->name)
        kernel->name = kernel_name_of(recorder.arena, kernel->symbol);
    recorder_unlock();
    return kernel;
}

struct registered_kernel *launches_find_symbol(const char *symbol)
{
    for (const struct registered_kernel *kernel = latest_kernel; kernel; kernel = kernel->earlier)
        if (strcmp(kernel->symbol, symbol) == 0)
            return launches_find_kernel(kernel->function);
    return NULL;
}

bool launches_replace(const struct registered_kernel *kernel, struct dim3 *grid, struct dim3 *block)
{
    const struct orders *orders = &recorder.orders;
    if (!kernel || !orders->replace || !kernel_name_matches(kernel->name, orders->replace))
        return false;
    *grid = orders->grid.x ? orders->grid : *grid;
    *block = orders->block.x ? orders->block : *block;
    return true;
}

static struct launch_verdict check_shape(const struct intercepted_launch *request, size_t shared_bytes)
{
    uint32_t grid[] = {request->grid.x, request->grid.y, request->grid.z};
    uint32_t block[] = {request->block.x, request->block.y, request->block.z};
    return profile_check_launch(&(struct kernel_needs){0}, grid, block, shared_bytes);
}

static void add_refusal(struct buffer *json, const struct intercepted_launch *request, int error)
{
    struct launch_verdict verdict = check_shape(request, request->shared_bytes);
    const char *reason = cuda_error_is_fault(error) ? "an earlier kernel had faulted"
                         : verdict.problem != LAUNCH_ACCEPTED
                             ? verdict.reason
                             : REAL(const char *(int), "cudaGetErrorString")(error);
    report_add_text(json, "error", report_error_name(error));
    report_add_text(json, "refusal", reason);
}

void launches_record(const struct intercepted_launch *request, const struct registered_kernel *kernel,
                     bool replaced, int error)
{
    struct buffer json = {0};
    buffer_printf(&json, "{\"grid\":[%u,%u,%u],\"block\":[%u,%u,%u],", request->grid.x, request->grid.y,
                  request->grid.z, request->block.x, request->block.y, request->block.z);
    buffer_printf(&json, "\"shared_bytes\":%" PRIu64 ",\"stream\":%" PRIu64 ",\"replaced\":%s,",
                  request->shared_bytes > INT64_MAX ? INT64_MAX : request->shared_bytes,
                  streams_number(request->stream), replaced ? "true" : "false");
    report_add_text(&json, "kernel", kernel ? kernel->name : "(unknown)");
    if (error)
        add_refusal(&json, request, error);
    report_add_place(&json);
    launches_hear(error);
    recorder_lock();
    report_json(FRAME_LAUNCH, &json);
    if (!error) {
        last_accepted = launch_count;
        device_text_expect(threads_of(request->grid, request->block));
        streams_add_launch(request->stream, launch_count);
    }
    launch_count++;
    recorder_unlock();
}

struct launch_call {
    const char *name; // NULL for <<<>>>, which is no call of the program's
    bool per_thread;
    launch_function *plain;
    configured_function *configured;
    const struct launch_config *config;
};

static int pass_on(const struct launch_call *call, const struct intercepted_launch *request)
{
    if (!call->config)
        return call->plain(request->function, request->grid, request->block, request->arguments,
                           request->shared_bytes, request->stream);
    struct launch_config config = *call->config;
    config.grid = request->grid;
    config.block = request->block;
    return call->configured(&config, request->function, request->arguments);
}

static int launch(struct launch_call call, struct intercepted_launch request)
{
    const struct registered_kernel *kernel = launches_find_kernel(request.function);
    bool replaced = launches_replace(kernel, &request.grid, &request.block);
    recorder_prepare(threads_of(request.grid, request.block));
    if (call.per_thread && !request.stream)
        request.stream = (void *)STREAM_PER_THREAD;
    // What is captured is dealt with when its graph is launched.
    bool captured = streams_is_capturing(request.stream);
    bool runs_now = !captured && check_shape(&request, 0).problem == LAUNCH_ACCEPTED;
    struct launch_buffer *buffers = runs_now ? arguments_find(kernel, request.arguments) : NULL;
    buffers_preserve_others(buffers);
    inputs_fill_arguments(buffers, request.stream);
    int error = runs_now && recorder.orders.idle ? CUDA_SUCCESS : pass_on(&call, &request);
    if (call.name)
        report_call(call.name, NULL, streams_number(request.stream), error);
    if (error || !captured)
        launches_record(&request, kernel, replaced, error);
    buffers_take(error ? NULL : buffers, request.stream);
    free(buffers);
    return error;
}

// CUDA 12 turns <<<>>> into this and then cudaLaunchKernel.
static _Thread_local bool follows_chevrons;

EXPORT int __cudaPopCallConfiguration(struct dim3 *grid, struct dim3 *block, size_t *shared_bytes,
                                      void *stream)
{
    int error =
        REAL(__cudaPopCallConfiguration, "__cudaPopCallConfiguration")(grid, block, shared_bytes, stream);
    follows_chevrons = error == CUDA_SUCCESS;
    return error;
}

#define LAUNCHER(symbol, spelled, is_per_thread)                                                            \
    EXPORT int symbol(const void *function, struct dim3 grid, struct dim3 block, void **arguments,          \
                      size_t shared_bytes, void *stream)                                                    \
    {                                                                                                       \
        struct launch_call call = {.name = follows_chevrons ? NULL : (spelled),                             \
                                   .per_thread = (is_per_thread),                                           \
                                   .plain = REAL(launch_function, #symbol)};                                \
        follows_chevrons = false;                                                                           \
        return launch(call,                                                                                 \
                      (struct intercepted_launch){function, grid, block, arguments, shared_bytes, stream}); \
    }

LAUNCHER(__cudaLaunchKernel, NULL, false)
LAUNCHER(__cudaLaunchKernel_ptsz, NULL, true)
LAUNCHER(cudaLaunchKernel, "cudaLaunchKernel", false)
LAUNCHER(cudaLaunchKernel_ptsz, "cudaLaunchKernel", true)
LAUNCHER(cudaLaunchCooperativeKernel, "cudaLaunchCooperativeKernel", false)
LAUNCHER(cudaLaunchCooperativeKernel_ptsz, "cudaLaunchCooperativeKernel", true)

#define CONFIGURED_LAUNCHER(symbol, is_per_thread)                                                    \
    EXPORT int symbol(const struct launch_config *config, const void *function, void **arguments)     \
    {                                                                                                 \
        configured_function *real = REAL(configured_function, #symbol);                               \
        if (!config)                                                                                  \
            return real(config, function, arguments);                                                 \
        return launch((struct launch_call){"cudaLaunchKernelExC", is_per_thread, NULL, real, config}, \
                      (struct intercepted_launch){function, config->grid, config->block, arguments,   \
                                                  config->shared_bytes, config->stream});             \
    }

CONFIGURED_LAUNCHER(cudaLaunchKernelExC, false)
CONFIGURED_LAUNCHER(cudaLaunchKernelExC_ptsz, true)

EXPORT void __cudaRegisterFunction(void *module, const void *function, char *device_function,
                                   const char *symbol, int thread_limit, void *thread, void *block,
                                   void *block_size, void *grid_size, void *warp_size)
{
    recorder_lock();
    struct registered_kernel *kernel = ARENA_NEW(recorder.arena, struct registered_kernel);
    *kernel = (struct registered_kernel){.function = function, .symbol = symbol, .earlier = latest_kernel};
    latest_kernel = kernel;
    map_set_object(recorder.kernels, function, kernel);
    recorder_unlock();
    REAL(__cudaRegisterFunction, "__cudaRegisterFunction")
    (module, function, device_function, symbol, thread_limit, thread, block, block_size, grid_size,
     warp_size);
}

// Even a failure leaves a handle, NULL, which the launch that follows is given.
static int learn_handle(int error, void **handle, const void *function)
{
    recorder_lock();
    struct registered_kernel *kernel = map_find_object(recorder.kernels, function);
    if (handle)
        map_set_object(recorder.kernels, *handle, kernel);
    recorder_unlock();
    launches_hear(error);
    return error;
}

EXPORT int __cudaGetKernel(void **handle, const void *function)
{
    return learn_handle(REAL(__cudaGetKernel, "__cudaGetKernel")(handle, function), handle, function);
}

EXPORT int cudaGetKernel(void **handle, const void *function)
{
    return learn_handle(REAL(cudaGetKernel, "cudaGetKernel")(handle, function), handle, function);
}
