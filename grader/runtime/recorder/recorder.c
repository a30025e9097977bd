// The recorder's start and end, and the way to the real libraries.

#include "runtime/recorder/recorder.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LIMIT_PRINTF_BUFFER = 1 // in both APIs
};

struct recorder recorder;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static bool context_is_ready, exit_is_arranged;

void recorder_lock(void)
{
    pthread_mutex_lock(&lock);
}

void recorder_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void *recorder_allocate(size_t size)
{
    void *bytes = calloc(1, size);
    if (!bytes)
        error_out_of_memory();
    return bytes;
}

void *recorder_find_next(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    if (!function) {
        dprintf(STDERR_FILENO, "This toolkit's runtime has no %s.\n", name);
        abort();
    }
    return function;
}

void *driver_find(const char *name)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    return library ? dlsym(library, name) : NULL;
}

// The size is fixed once a kernel that prints has run. With no other try to come, the first launch is the
// best guess at how much will be printed. A size that the driver refuses is halved.
static void raise_printf_buffer(double threads)
{
    size_t size = 0, wanted = recorder.orders.printf_buffer;
    while (!recorder.orders.can_retry && wanted < PROTOCOL_LARGEST_PRINTF_BUFFER &&
           (double)wanted <= threads * PROTOCOL_PRINTF_BYTES)
        wanted *= 2;
    if (REAL(int(size_t *, int), "cudaDeviceGetLimit")(&size, LIMIT_PRINTF_BUFFER) != CUDA_SUCCESS)
        return;
    for (; wanted > size; wanted /= 2)
        if (DRIVER("cuCtxSetLimit", LIMIT_PRINTF_BUFFER, wanted) == CUDA_SUCCESS)
            size = wanted;
    recorder.printf_buffer = size;
}

void recorder_prepare(double threads)
{
    recorder_lock();
    if (!exit_is_arranged)
        device_text_find_driver();
    if (!context_is_ready && recorder.orders.printf_buffer)
        raise_printf_buffer(threads);
    context_is_ready = true;
    // Handlers run latest first, so this one comes before the runtime shuts down.
    if (!exit_is_arranged)
        exit_is_arranged = atexit(buffers_report) == 0;
    recorder_unlock();
}

bool recorder_wait_quietly(void)
{
    int error = REAL(int(void), "cudaDeviceSynchronize")();
    launches_hear(error);
    return error == CUDA_SUCCESS;
}

void recorder_forget_context(void)
{
    recorder_lock();
    context_is_ready = false;
    recorder_unlock();
}

__attribute__((constructor)) static void start(void)
{
    recorder.arena = arena_new();
    recorder.kernels = map_new(recorder.arena);
    recorder.streams = map_new(recorder.arena);
    recorder.events = map_new(recorder.arena);
    recorder.graphs = map_new(recorder.arena);
    recorder.allocation_sizes = map_new(recorder.arena);
    orders_read(recorder.arena, &recorder.orders);
    if (recorder.orders.probe)
        probe_gpus();
    inputs_start();
    report_start();
    device_text_start();
}

__attribute__((destructor)) static void end(void)
{
    device_text_release(-1);
    inputs_report_unfilled();
    report_counts();
}
