#include "grade/machine.h"

#include "base/install.h"
#include "base/pool.h"
#include "grade/gpu_queue.h"
#include "sandbox/sandbox.h"

#include <signal.h>

static bool open_sandbox(struct arena *arena, struct machine *machine, const char *cache_folder,
                         struct error *error)
{
    struct strings secrets = {0};
    strings_extend(arena, &secrets, machine->settings.secrets);
    const char *const always[] = {machine->settings.course, install_data_folder(arena), cache_folder};
    for (size_t i = 0; i < COUNT_OF(always); i++)
        if (always[i] && !strings_contain(secrets, always[i]))
            strings_add(arena, &secrets, always[i]);
    machine->sandbox = sandbox_open(arena, secrets, error);
    if (!machine->sandbox)
        return false;
    if (machine->settings.needs_confinement && !sandbox_has_boundary(machine->sandbox))
        return error_machine(error,
                             "this machine cannot keep submissions away from your files.\n%s\n"
                             "Pass --unconfined to grade them all the same.",
                             sandbox_why_no_boundary(machine->sandbox));
    return true;
}

static bool find_gpus(struct arena *arena, struct machine *machine, struct error *error)
{
    if (machine->settings.device == DEVICE_CPU) {
        machine->why_no_gpu = "--device cpu was given.";
        return true;
    }
    machine->gpu_count = gpu_find(arena, machine->sandbox, &machine->toolkit, GPU_FOR_PROGRAMS,
                                  &machine->gpus, &machine->why_no_gpu);
    machine->timers = machine->gpus;
    machine->timer_count = machine->gpu_count;
    const char *why_no_timer;
    if (machine->gpu_count == 0)
        machine->timer_count = gpu_find(arena, machine->sandbox, &machine->toolkit, GPU_FOR_TIMING,
                                        &machine->timers, &why_no_timer);
    if (machine->timer_count > 0)
        machine->gpu_queue = gpu_queue_open(arena, GPU_QUEUE_FOLDER);
    if (machine->gpu_count == 0 && machine->settings.device == DEVICE_GPU)
        return error_machine(error,
                             "--device gpu needs a working GPU, and there is none. %s\n"
                             "Leave the flag out to use the CPU device.",
                             machine->why_no_gpu);
    return true;
}

int machine_cores(const struct machine *machine)
{
    return machine->jobs ? machine->jobs : pool_cores();
}

bool machine_open(struct arena *arena, const struct settings *settings, struct machine *machine,
                  struct error *error)
{
    *machine = (struct machine){.settings = *settings, .gpu_queue = -1};
    // Past `ulimit -f`, a write should fail and say so.
    signal(SIGXFSZ, SIG_IGN);
    json_never_fail();
    const char *cache_folder = install_cache_folder(arena);
    if (cache_folder && !settings->no_cache)
        machine->cache = cache_open(arena, cache_folder);
    if (!toolkit_find(arena, machine->cache, settings->nvcc, &machine->toolkit, error))
        return false;
    return open_sandbox(arena, machine, cache_folder, error) && find_gpus(arena, machine, error);
}
