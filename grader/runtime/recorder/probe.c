// Finds out which GPUs can run a kernel. warpgrade preloads the recorder into a trivial program for this, so
// that it never loads the driver itself. The answer is a line for the driver and one for each GPU:
//
//   driver VERSION | failed WHY
//   gpu ARCHITECTURE IDENTITY NAME | broken NAME: WHY

#include "runtime/recorder/recorder.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MOST_GPUS = 64,
    ATTRIBUTE_MAJOR = 75,
    ATTRIBUTE_MINOR = 76,
    CUDA_UNKNOWN = 999,
    ANSWER = 42,
};

static const char kernel_text[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                                  ".visible .entry probe(.param .u64 target) {\n"
                                  "  .reg .u64 address;\n"
                                  "  ld.param.u64 address, [target];\n"
                                  "  st.u32 [address], 42;\n"
                                  "  ret;\n"
                                  "}\n";

struct test {
    pthread_t thread;
    bool has_thread;
    int index, device;
    const char *problem;
};

static void *runtime;

static int run_kernel(int device)
{
    void *context, *module, *function;
    word target;
    void *arguments[] = {&target};
    uint32_t answer = 0;
    int status = DRIVER("cuDevicePrimaryCtxRetain", (word)&context, device);
    status = status ? status : DRIVER("cuCtxSetCurrent", (word)context);
    status = status ? status : DRIVER("cuMemAlloc_v2", (word)&target, sizeof answer);
    // Some drivers come without the compiler for PTX, which code built for the very GPU does not need.
    if (!status && DRIVER("cuModuleLoadData", (word)&module, kernel_text) == CUDA_SUCCESS) {
        status = DRIVER("cuModuleGetFunction", (word)&function, module, "probe");
        status = status
                     ? status
                     : DRIVER("cuLaunchKernel", (word)function, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
    } else {
        status = status ? status : DRIVER("cuMemsetD32_v2", target, ANSWER, (size_t)1);
    }
    status = status ? status : DRIVER("cuMemcpyDtoH_v2", (word)&answer, target, sizeof answer);
    return status || answer == ANSWER ? status : CUDA_UNKNOWN;
}

static const char *explain(int status)
{
    const char *text = NULL;
    DRIVER("cuGetErrorString", (word)status, &text);
    return text ? text : "an unknown error";
}

// The toolkit's runtime has demands of its own on the driver.
static const char *start_runtime(int index)
{
    int (*set_device)(int) = (int (*)(int))dlsym(runtime, "cudaSetDevice");
    const char *(*error_text)(int) = (const char *(*)(int))dlsym(runtime, "cudaGetErrorString");
    if (!set_device || !error_text)
        return "libcudart is not CUDA's runtime";
    int error = set_device(index);
    return error ? error_text(error) : NULL;
}

static void *run_test(void *object)
{
    struct test *test = object;
    int status = run_kernel(test->device);
    test->problem = status ? explain(status) : runtime ? start_runtime(test->index) : NULL;
    return NULL;
}

static void print_gpu(const struct test *test)
{
    char name[256] = "";
    int major = 0, minor = 0;
    DRIVER("cuDeviceGetName", (word)name, (int)sizeof name, test->device);
    DRIVER("cuDeviceGetAttribute", (word)&major, ATTRIBUTE_MAJOR, test->device);
    DRIVER("cuDeviceGetAttribute", (word)&minor, ATTRIBUTE_MINOR, test->device);
    uint64_t uuid[2] = {(uint64_t)test->index};
    DRIVER("cuDeviceGetUuid_v2", (word)uuid, test->device);
    if (test->problem)
        dprintf(STDOUT_FILENO, "broken %s: %s\n", name, test->problem);
    else
        dprintf(STDOUT_FILENO, "gpu %d %u %s\n", 10 * major + minor, (uint32_t)(uuid[0] ^ uuid[1]), name);
}

_Noreturn void probe_gpus(void)
{
    static struct test tests[MOST_GPUS];
    int version = 0, count = 0;
    const char *cudart = recorder.orders.probe; // empty if only the driver is needed
    if (!dlopen("libcuda.so.1", RTLD_LAZY) || (*cudart && !(runtime = dlopen(cudart, RTLD_LAZY)))) {
        dprintf(STDOUT_FILENO, "failed %s\n", dlerror());
        _exit(0);
    }
    int status = DRIVER("cuInit", 0);
    status = status ? status : DRIVER("cuDriverGetVersion", (word)&version);
    status = status ? status : DRIVER("cuDeviceGetCount", (word)&count);
    if (status) {
        dprintf(STDOUT_FILENO, "failed %s\n", explain(status));
        _exit(0);
    }
    dprintf(STDOUT_FILENO, "driver %d\n", version);
    count = count < MOST_GPUS ? count : MOST_GPUS;
    for (int i = 0; i < count; i++) {
        tests[i].index = i;
        DRIVER("cuDeviceGet", (word)&tests[i].device, i);
        tests[i].has_thread = pthread_create(&tests[i].thread, NULL, run_test, &tests[i]) == 0;
    }
    for (int i = 0; i < count; i++) {
        if (tests[i].has_thread)
            pthread_join(tests[i].thread, NULL);
        else
            run_test(&tests[i]);
        print_gpu(&tests[i]);
    }
    _exit(0);
}
