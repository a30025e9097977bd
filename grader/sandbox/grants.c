// Which paths a confined process may reach, whatever boundary enforces it.

#include "base/file.h"
#include "sandbox/inside.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

// Not all of /usr: courses and other people's files live in its share/, src/ and local/.
static const char *const system_paths[] = {
    "/bin",
    "/lib",
    "/lib64",
    "/usr/bin",
    "/usr/include",
    "/usr/lib",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/local/bin",
    "/usr/local/include",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/usr/local/libexec",
    "/usr/share/zoneinfo",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/sys/devices/system/cpu",
};

static const char *const system_devices[] = {"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"};
// Any user may write to these.
static const char *const public_folders[] = {"/tmp", "/var/tmp", "/dev/shm", "/run/lock"};
static const char *const gpu_paths[] = {"/sys", "/usr/local/nvidia", "/etc/nvidia", "/usr/share/nvidia"};
static const char *const gpu_devices[] = {"/dev/nvidia*", "/dev/nvidia-caps/*", "/dev/dxg"};

static void add(struct arena *arena, struct grants *grants, struct grant grant)
{
    *ARENA_PUSH(arena, grants->items, grants->count) = grant;
}

void grants_add(struct arena *arena, struct grants *grants, const char *path, enum path_access access)
{
    const char *real = path_real(arena, path);
    if (real)
        add(arena, grants, (struct grant){real, path, access});
}

// A secret such as the cache may be made after the sandbox is opened.
static const char *future_real_path(struct arena *arena, const char *path)
{
    const char *real = path_real(arena, path), *folder = path_folder(arena, path);
    if (real || strcmp(folder, path) == 0)
        return real ? real : path;
    return path_join(arena, future_real_path(arena, folder), path_name(path));
}

struct grants grants_standing(struct arena *arena, struct strings secrets)
{
    struct grants grants = {0};
    for (size_t i = 0; i < secrets.count; i++) {
        const char *path = future_real_path(arena, arena_strdup(arena, secrets.items[i]));
        add(arena, &grants, (struct grant){path, path, ACCESS_NONE});
    }
    for (size_t i = 0; i < COUNT_OF(system_paths); i++)
        grants_add(arena, &grants, system_paths[i], ACCESS_READ);
    for (size_t i = 0; i < COUNT_OF(system_devices); i++)
        grants_add(arena, &grants, system_devices[i], ACCESS_DEVICE);
    return grants;
}

// Those that only root may open are for reconfiguring the GPU.
static bool is_ordinary_device(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISCHR(status.st_mode) &&
           (status.st_mode & (S_IRGRP | S_IROTH) || !strstr(path, "-caps/"));
}

static void add_gpu(struct arena *arena, struct grants *grants)
{
    for (size_t i = 0; i < COUNT_OF(gpu_paths); i++)
        grants_add(arena, grants, gpu_paths[i], ACCESS_READ);
    for (size_t i = 0; i < COUNT_OF(gpu_devices); i++) {
        glob_t found;
        if (glob(gpu_devices[i], 0, NULL, &found) != 0)
            continue;
        for (size_t at = 0; at < found.gl_pathc; at++)
            if (is_ordinary_device(found.gl_pathv[at]))
                grants_add(arena, grants, arena_strdup(arena, found.gl_pathv[at]), ACCESS_DEVICE);
        globfree(&found);
    }
}

static int compare_grants(const void *left, const void *right)
{
    const struct grant *a = left, *b = right;
    int order = strcmp(a->path, b->path);
    return order ? order : (int)a->access - (int)b->access;
}

// Sorted, so that each folder comes before what is in it, and a secret before a grant of the same path.
struct grants grants_for(struct arena *arena, const struct sandbox *sandbox,
                         const struct process_request *request)
{
    struct grants grants = {0};
    for (size_t i = 0; i < sandbox->grants.count; i++)
        add(arena, &grants, sandbox->grants.items[i]);
    grants_add(arena, &grants, sandbox->library_folder, ACCESS_READ);
    for (size_t i = 0; i < request->readable.count; i++)
        grants_add(arena, &grants, request->readable.items[i], ACCESS_READ);
    for (size_t i = 0; i < request->writable.count; i++)
        grants_add(arena, &grants, request->writable.items[i], ACCESS_WRITE);
    grants_add(arena, &grants, request->folder, ACCESS_WRITE);
    for (size_t i = 0; sandbox->boundary == BOUNDARY_USER && i < COUNT_OF(public_folders); i++)
        grants_add(arena, &grants, public_folders[i], ACCESS_NONE);
    if (request->uses_gpu)
        add_gpu(arena, &grants);
    if (grants.items)
        qsort(grants.items, grants.count, sizeof *grants.items, compare_grants);
    return grants;
}

const struct grant *grants_covering(const struct grants *grants, size_t count, const char *path)
{
    while (count-- > 0)
        if (path_is_under(path, grants->items[count].path))
            return &grants->items[count];
    return NULL;
}
