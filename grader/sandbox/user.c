// The last file boundary, for root: each job's folder belongs to a user id of its own, and so do its
// processes.

#include "base/file.h"
#include "sandbox/inside.h"

#include <dirent.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEEPEST_HANDED_OVER = 64,
    // Far above what directory services and container engines hand out.
    WIDE_FIRST = 2000000000,
    WIDE_COUNT = 100000000,
    // Unused by convention, and within the 65536 ids of a rootless container.
    NARROW_FIRST = 60600,
    NARROW_COUNT = 4000,
};

// Only the folder itself is changed, and nothing has run in it yet.
static bool claim(const char *job, uid_t *user)
{
    unsigned draw = 0;
    if (getrandom(&draw, sizeof draw, 0) < 0)
        return false;
    *user = WIDE_FIRST + draw % WIDE_COUNT;
    if (lchown(job, *user, *user) == 0)
        return true;
    // Few ids: go by the process id, so that workers which run side by side differ.
    for (unsigned step = 0; step < NARROW_COUNT; step++) {
        *user = NARROW_FIRST + ((unsigned)getpid() + step * 997) % NARROW_COUNT;
        if (!getpwuid(*user))
            return lchown(job, *user, *user) == 0;
    }
    return false;
}

// Gives the user what warpgrade has put in a folder. It follows no link, and confined code can make no hard
// one.
static void hand_over(int parent, const char *name, uid_t user, int depth)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    bool is_folder = S_ISDIR(status.st_mode);
    if (status.st_uid == 0 && (is_folder || status.st_nlink == 1) &&
        fchownat(parent, name, user, user, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    if (!is_folder || depth == DEEPEST_HANDED_OVER)
        return;
    int descriptor = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder) {
        descriptor_close(&descriptor);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            hand_over(dirfd(folder), entry->d_name, user, depth + 1);
    closedir(folder);
}

// The sandbox_folder that holds `path`, or NULL.
static const char *job_of(const struct process_setup *setup, const char *path)
{
    const char *root = setup->sandbox->root;
    if (!path || !path_is_under(path, root) || strcmp(path, root) == 0 ||
        path_is_under(path, setup->sandbox->library_folder))
        return NULL;
    return arena_strndup(setup->arena, path, (size_t)(strchrnul(path + strlen(root) + 1, '/') - path));
}

bool user_prepare(struct process_setup *setup, struct error *error)
{
    const char *job = job_of(setup, path_real(setup->arena, setup->request->folder));
    struct stat status;
    if (!job || lstat(job, &status) != 0)
        return error_machine(error, "%s is not a folder of the sandbox", setup->request->folder);
    setup->user = status.st_uid;
    if (setup->user == 0 && !claim(job, &setup->user))
        return error_errno(error, "cannot give %s to a separate user", job);
    hand_over(AT_FDCWD, job, setup->user, 0);
    for (size_t i = 0; i < setup->grants.count; i++) {
        const char *other = job_of(setup, setup->grants.items[i].path);
        if (other && strcmp(other, job) != 0)
            hand_over(AT_FDCWD, other, setup->user, 0);
    }
    return true;
}

bool user_enter(const struct process_setup *setup, struct error *error)
{
    // A GPU's device files may be open only to a group.
    gid_t groups[16];
    size_t count = 0;
    for (size_t i = 0; i < setup->grants.count && count < COUNT_OF(groups); i++) {
        struct stat status;
        if (setup->grants.items[i].access == ACCESS_DEVICE &&
            stat(setup->grants.items[i].path, &status) == 0 && status.st_gid != 0 &&
            (status.st_mode & S_IWOTH) == 0)
            groups[count++] = status.st_gid;
    }
    // Programs open /dev/stdout by name. Where that cannot be arranged, they still have the descriptor.
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fchown(descriptor, setup->user, setup->user) != 0)
            break;
    uid_t user = setup->user;
    if (setgroups(count, groups) != 0 || setresgid(user, user, user) != 0 || setresuid(user, user, user) != 0)
        return error_errno(error, "cannot become user %u", user);
    return true;
}
