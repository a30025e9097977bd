// The common flags to settings, and settings to a machine.

#include "base/file.h"
#include "base/install.h"
#include "cli/commands.h"
#include "profile/profile.h"
#include "sandbox/sandbox.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#define MOST_TIMEOUT_SECONDS 86400

static bool read_course(const struct command *command, struct invocation *invocation, struct error *error)
{
    const char *chosen = flag_value(invocation, "--course");
    const char *folder = chosen ? chosen : install_data_folder(invocation->arena);
    if (chosen && (command->common_flags & FLAGS_MAKES_COURSE) && !folder_make(chosen, error))
        return false;
    if (!folder_exists(folder))
        return error_usage(error, "--course: there is no folder %s", folder);
    invocation->settings.course = path_real(invocation->arena, folder);
    return true;
}

static bool read_device(struct invocation *invocation, struct error *error)
{
    const char *chosen = flag_value(invocation, "--device");
    for (enum device_kind kind = 0; chosen && kind < DEVICE_KIND_COUNT; kind++) {
        invocation->settings.device = kind;
        if (strcasecmp(chosen, device_kind_name(kind)) == 0)
            return true;
    }
    return !chosen || error_usage(error, "--device is auto, gpu or cpu, not '%s'", chosen);
}

static bool read_profile(struct invocation *invocation, struct error *error)
{
    const char *chosen = flag_value(invocation, "--profile");
    const struct profile *profile = profile_find(chosen);
    if (!profile) {
        struct strings names = {(const char **)profile_names(), profile_count()};
        return error_usage(error, "there is no profile '%s'; the profiles are %s", chosen,
                           strings_join(invocation->arena, names, ", "));
    }
    invocation->settings.profile = profile->name;
    return true;
}

static bool read_timeout(struct invocation *invocation, struct error *error)
{
    const char *chosen = flag_value(invocation, "--timeout");
    if (!chosen)
        return true;
    char *unit;
    double seconds = invocation->settings.timeout = strtod(chosen, &unit);
    if ((*unit && strcmp(unit, "s") != 0) || !(seconds > 0 && seconds <= MOST_TIMEOUT_SECONDS))
        return error_usage(error, "--timeout takes seconds, above 0 and at most %d, not '%s'",
                           MOST_TIMEOUT_SECONDS, chosen);
    return true;
}

static bool read_seed(struct invocation *invocation, struct error *error)
{
    uint32_t drawn;
    if (getrandom(&drawn, sizeof drawn, 0) != sizeof drawn)
        return error_errno(error, "cannot draw a seed");
    // Harnesses often read the seed into an int.
    long long seed = drawn & INT32_MAX;
    if (!flag_number(invocation, "--seed", 0, UINT32_MAX, &seed, error))
        return false;
    invocation->settings.seed = (uint32_t)seed;
    invocation->settings.seed_given = flag_given(invocation, "--seed");
    return true;
}

// A link's own name may tell the program behind it what to be.
static const char *absolute(struct arena *arena, const char *path)
{
    return path_real(arena, path)
               ? path_join(arena, path_real(arena, path_folder(arena, path)), path_name(path))
               : NULL;
}

// The toolkit is looked for as nvcc would, with this variable.
static bool read_host_compiler(const struct invocation *invocation, struct error *error)
{
    const char *chosen = flag_value(invocation, "--host-compiler");
    if (!chosen)
        return true;
    struct arena *arena = invocation->arena;
    const char *path = strchr(chosen, '/') ? absolute(arena, chosen) : path_find_program(arena, chosen);
    if (!path)
        return error_usage(error, "--host-compiler: there is no program %s", chosen);
    return setenv("NVCC_CCBIN", path, true) == 0 || error_errno(error, "cannot set NVCC_CCBIN");
}

bool settings_from_flags(const struct command *command, struct invocation *invocation, struct error *error)
{
    struct settings *settings = &invocation->settings;
    settings->nvcc = flag_value(invocation, "--nvcc");
    settings->no_cache = flag_given(invocation, "--no-cache");
    settings->needs_confinement =
        (command->common_flags & FLAGS_STRICT) && !flag_given(invocation, "--unconfined");
    return read_device(invocation, error) && read_profile(invocation, error) &&
           read_timeout(invocation, error) && read_host_compiler(invocation, error) &&
           read_seed(invocation, error) && read_course(command, invocation, error);
}

struct strings settings_secrets(struct arena *arena, const struct settings *settings)
{
    const char *const courses[] = {settings->course, install_data_folder(arena)};
    const char *const paths[] = {path_join(arena, courses[0], "solutions"),
                                 path_join(arena, courses[0], "rubrics"),
                                 path_join(arena, courses[1], "solutions"),
                                 path_join(arena, courses[1], "rubrics"), install_cache_folder(arena)};
    struct strings secrets = {0};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (paths[i] && path_real(arena, paths[i]))
            strings_add(arena, &secrets, path_real(arena, paths[i]));
    return secrets;
}

bool settings_open_machine(struct arena *arena, const struct settings *settings, struct machine *machine,
                           struct error *error)
{
    if (!machine_open(arena, settings, machine, error))
        return false;
    if (!sandbox_has_boundary(machine->sandbox))
        fprintf(stderr,
                "warpgrade: warning: programs run unconfined here, and can read your files. `warpgrade "
                "doctor` says why.\n");
    return true;
}
