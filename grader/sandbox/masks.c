// A separate user can read whatever everyone can. So where root may have mounts of its own, each secret is
// covered with an empty folder, and what a request names inside one is mounted back.

#include "base/file.h"
#include "sandbox/inside.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

// Some emulated kernels accept the call and do nothing, and then a mask would cover warpgrade's own view.
static bool take_own_mounts(void)
{
    struct stat before, after;
    return stat("/proc/self/ns/mnt", &before) == 0 && unshare(CLONE_NEWNS) == 0 &&
           stat("/proc/self/ns/mnt", &after) == 0 && after.st_ino != before.st_ino &&
           mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}

static bool cover(struct arena *arena, const char *path)
{
    if (!folder_exists(path))
        return !file_exists(path) || mount("/dev/null", path, NULL, MS_BIND, NULL) == 0;
    return mount("tmpfs", path, "tmpfs", MS_NOSUID, "mode=0755") == 0 &&
           mkdir(path_join(arena, path, MASK_SIGN), 0) == 0;
}

static bool mount_back(struct arena *arena, int handle, const char *path)
{
    struct stat status;
    return fstat(handle, &status) == 0 &&
           (S_ISDIR(status.st_mode) ? folder_make(path, NULL) : file_create(path, bytes_of(""), 0, NULL)) &&
           mount(arena_printf(arena, "/proc/self/fd/%d", handle), path, NULL, MS_BIND | MS_REC, NULL) == 0;
}

static bool is_covered(const struct grants *grants, size_t index)
{
    const struct grant *above = grants_covering(grants, index, grants->items[index].path);
    return above && above->access == ACCESS_NONE;
}

bool masks_apply(const struct process_setup *setup, struct error *error)
{
    const struct grants *grants = &setup->grants;
    if (!take_own_mounts())
        return true;
    int *handles = ARENA_ARRAY(setup->arena, int, grants->count);
    for (size_t i = 0; i < grants->count; i++)
        handles[i] = is_covered(grants, i) ? open(grants->items[i].path, O_PATH | O_CLOEXEC) : -1;
    mode_t mask = umask(022);
    for (size_t i = 0; i < grants->count; i++) {
        const struct grant *grant = &grants->items[i];
        bool is_secret = grant->access == ACCESS_NONE;
        if (is_secret == is_covered(grants, i))
            continue;
        if (is_secret ? !cover(setup->arena, grant->path)
                      : !mount_back(setup->arena, handles[i], grant->path))
            return error_errno(error, "cannot mount %s", grant->path);
    }
    umask(mask);
    // The working folder still lies in the old view, from which ".." would lead under the masks.
    return chdir(setup->request->folder) == 0 ||
           error_errno(error, "cannot enter %s", setup->request->folder);
}
