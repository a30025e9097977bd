// Which GPUs this machine has, and whether they work. The recorder's probe.c does the asking.

#include "base/file.h"
#include "base/install.h"
#include "base/text.h"
#include "profile/profile.h"
#include "protocol/report.h"
#include "run/attempt.h"

#include <stdlib.h>

const struct profile *gpu_profile_for(int architecture)
{
    const struct profile *best = profile_find(NULL);
    for (const char *const *name = profile_names(); *name; name++) {
        const struct profile *each = profile_find(*name);
        bool is_nearer = best->architecture < architecture
                             ? each->architecture > best->architecture
                             : each->architecture >= architecture && each->architecture < best->architecture;
        best = is_nearer ? each : best;
    }
    return best;
}

// Modules and containers often supply the driver through LD_LIBRARY_PATH, which confined processes lack.
static const char *driver_folder(struct arena *arena)
{
    char *rest = arena_strdup(arena, getenv("LD_LIBRARY_PATH"));
    for (const char *folder; (folder = strsep(&rest, ":"));)
        if (folder[0] == '/' && !strstr(folder, "/stubs") &&
            file_exists(path_join(arena, folder, "libcuda.so.1")))
            return folder;
    return NULL;
}

static void pass_variable(struct arena *arena, struct process_request *request, const char *name)
{
    const char *value = getenv(name);
    if (value)
        strings_add(arena, &request->environment, arena_printf(arena, "%s=%s", name, value));
}

void gpu_grant(struct arena *arena, const struct gpu *gpu, struct strings libraries,
               struct process_request *request)
{
    request->uses_gpu = true;
    struct strings path = {0};
    strings_extend(arena, &path, libraries);
    const char *driver = driver_folder(arena);
    if (driver) {
        strings_add(arena, &path, driver);
        strings_add(arena, &request->readable, driver);
    }
    strings_add(arena, &request->environment,
                arena_printf(arena, "LD_LIBRARY_PATH=%s", strings_join(arena, path, ":")));
    strings_add(arena, &request->environment, "CUDA_CACHE_DISABLE=1");
    pass_variable(arena, request, "CUDA_DEVICE_ORDER");
    if (gpu)
        strings_add(arena, &request->environment, arena_printf(arena, "CUDA_VISIBLE_DEVICES=%s", gpu->id));
    else
        pass_variable(arena, request, "CUDA_VISIBLE_DEVICES");
}

// Gives what the probe printed, or NULL.
static char *probe(struct arena *arena, const struct sandbox *sandbox, const struct toolkit *toolkit,
                   enum gpu_use use, const struct gpu *gpu, struct error *error)
{
    const char *library_folder = sandbox_library_folder(sandbox);
    struct process_request request = {.folder = sandbox_folder(arena, sandbox, "probe", error),
                                      .limits.wall_seconds = 120};
    struct process_result result;
    struct strings libraries = {0};
    strings_add(arena, &libraries, library_folder);
    gpu_grant(arena, gpu, libraries, &request);
    // The loader is named by the shell, so that bubblewrap itself does not get the preload.
    const char *words[] = {"/bin/sh", "-c", "LD_PRELOAD=" INSTALL_RECORDER " exec /bin/sh -c :"};
    request.arguments = (struct strings){words, COUNT_OF(words)};
    strings_add(arena, &request.environment,
                arena_printf(arena, PROTOCOL_ORDERS_VARIABLE "=probe %s",
                             use == GPU_FOR_TIMING ? "" : toolkit->cudart));
    strings_extend(arena, &request.readable, toolkit->folders);
    strings_add(arena, &request.environment, "CUDA_DEVICE_MAX_CONNECTIONS=1");
    if (!request.folder)
        return NULL;
    // After a boot the driver makes this file through a setuid helper, which no confined process can start.
    if (file_exists("/dev/nvidiactl") && !file_exists("/dev/nvidia-uvm"))
        process_run_trusted(arena, &request, &result, NULL);
    if (!process_run(arena, sandbox, &request, &result, error))
        return NULL;
    if (!result.succeeded || result.output.size == 0) {
        error_machine(error, "the test of the GPU %s %s", process_describe_end(arena, &request, &result),
                      text_excerpt(arena, result.errors, 300));
        return NULL;
    }
    return text_printable(arena, result.output);
}

// The driver numbers the GPUs that CUDA_VISIBLE_DEVICES lists from 0.
static const char *id_of(struct arena *arena, size_t index)
{
    char *rest = arena_strdup(arena, getenv("CUDA_VISIBLE_DEVICES"));
    for (size_t i = 0; i < index; i++)
        strsep(&rest, ",");
    return rest ? strsep(&rest, ",") : arena_printf(arena, "%zu", index);
}

static size_t read_answer(struct arena *arena, const struct toolkit *toolkit, char *answer, struct gpu **gpus,
                          const char **why_none)
{
    char *line = strsep(&answer, "\n");
    if (!starts_with(line, "driver ")) {
        *why_none = arena_printf(arena, "NVIDIA's driver does not start: %s. See whether nvidia-smi works.",
                                 line + (starts_with(line, "failed ") ? strlen("failed ") : 0));
        return 0;
    }
    long driver = strtol(line + strlen("driver "), NULL, 10);
    if (driver / 1000 < toolkit->cudart_version / 1000) {
        *why_none =
            arena_printf(arena,
                         "NVIDIA's driver runs code up to CUDA %ld, but nvcc is %s. Update the driver, or "
                         "name an older nvcc with --nvcc.",
                         driver / 1000, toolkit->version);
        return 0;
    }
    size_t count = 0;
    *why_none = "NVIDIA's driver sees no GPU.";
    for (size_t index = 0; (line = strsep(&answer, "\n")) && *line; index++) {
        char *name = line + strcspn(line, " ");
        int architecture = starts_with(line, "gpu ") ? (int)strtol(name, &name, 10) : 0;
        uint32_t identity = architecture ? (uint32_t)strtoul(name, &name, 10) : 0;
        name += strspn(name, " ");
        if (!architecture)
            *why_none = arena_printf(arena, "A test kernel failed on %s.", name);
        else if (toolkit_architecture(toolkit, architecture) > architecture)
            *why_none =
                arena_printf(arena,
                             "%s has compute capability %d.%d, which nvcc %s no longer compiles for. Name an "
                             "older nvcc with --nvcc.",
                             name, architecture / 10, architecture % 10, toolkit->version);
        else
            *ARENA_PUSH(arena, *gpus, count) =
                (struct gpu){name, architecture, id_of(arena, index), identity};
    }
    return count;
}

size_t gpu_find(struct arena *arena, const struct sandbox *sandbox, const struct toolkit *toolkit,
                enum gpu_use use, struct gpu **gpus, const char **why_none)
{
    *gpus = NULL;
    struct error error;
    char *answer;
    size_t count = 0;
    if (!driver_folder(arena) && !file_exists("/dev/nvidiactl") && !file_exists("/dev/dxg"))
        *why_none = "NVIDIA's driver is not loaded: there is no /dev/nvidiactl.";
    else if (!toolkit->cudart && use != GPU_FOR_TIMING)
        *why_none = arena_printf(arena, "%s has no libcudart.so, which a run on a GPU needs.",
                                 toolkit->library_folder);
    else if (!(answer = probe(arena, sandbox, toolkit, use, NULL, &error)))
        *why_none = arena_printf(arena, "No GPU could be tested: %s.", error.message);
    else if ((count = read_answer(arena, toolkit, answer, gpus, why_none)))
        *why_none = NULL;
    return count;
}

bool gpu_works(struct arena *arena, const struct sandbox *sandbox, const struct toolkit *toolkit,
               enum gpu_use use, const struct gpu *gpu, struct error *error)
{
    struct gpu *gpus = NULL;
    const char *why;
    char *answer = probe(arena, sandbox, toolkit, use, gpu, error);
    return answer && (read_answer(arena, toolkit, answer, &gpus, &why) > 0 ||
                      error_machine(error, "the GPU stopped working during the run. %s", why));
}
