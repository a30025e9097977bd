#include "base/file.h"

#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

void descriptor_close(int *descriptor)
{
    int cause = errno;
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
    errno = cause;
}

bool descriptor_read(struct arena *arena, int descriptor, const char *name, size_t limit,
                     struct bytes *content, struct error *error)
{
    struct stat status;
    bool sized = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
    size_t step = sized ? (size_t)status.st_size + 1 : 16 * KIB;
    struct buffer buffer = {0};
    while (buffer.size <= limit && (!sized || (size_t)status.st_size <= limit)) {
        ssize_t got = read(descriptor, buffer_reserve(&buffer, step), step);
        if (got == 0) {
            *content = buffer_take(&buffer, arena);
            return true;
        }
        if (got < 0 && errno != EINTR) {
            error_errno(error, "cannot read %s", name);
            buffer_free(&buffer);
            return false;
        }
        buffer_resize(&buffer, buffer.size + (got > 0 ? (size_t)got : 0));
        step = sized && buffer.size == (size_t)status.st_size ? 1 : 16 * KIB;
    }
    buffer_free(&buffer);
    error_usage(error, "%s is larger than the limit of %zu KiB", name, limit / KIB);
    errno = EFBIG;
    return false;
}

bool descriptor_write(int descriptor, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = write(descriptor, (const char *)data + done, size - done);
        if (wrote < 0 && errno != EINTR)
            return false;
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    return true;
}

bool file_read(struct arena *arena, const char *path, size_t limit, struct bytes *content,
               struct error *error)
{
    AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (file < 0 && error_is_shortage(errno))
        return error_errno(error, "cannot read %s", path);
    if (file < 0)
        return error_usage(error, "cannot read %s: %s", path, strerror(errno));
    if (folder_exists(path))
        return error_usage(error, "%s is a folder, not a file", path);
    return descriptor_read(arena, file, path, limit, content, error);
}

int file_open_beneath(struct arena *arena, const char *folder, const char *name, struct error *error)
{
    char *rest = path_inside(arena, name);
    if (!rest || !*rest) {
        error_usage(error, "%s is not a path inside its folder", name);
        errno = EINVAL;
        return -1;
    }
    int at = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    while (at >= 0 && rest) {
        const char *part = strsep(&rest, "/");
        int flags = rest ? O_PATH | O_DIRECTORY : O_RDONLY | O_NONBLOCK | O_NOCTTY;
        int next = openat(at, part, flags | O_NOFOLLOW | O_CLOEXEC);
        descriptor_close(&at);
        at = next;
    }
    struct stat status;
    if (at < 0) {
        error_usage(error, "cannot read %s: %s", name, errno == ELOOP ? "it is a link" : strerror(errno));
    } else if (fstat(at, &status) != 0 || !S_ISREG(status.st_mode)) {
        descriptor_close(&at);
        error_usage(error, "%s is not a regular file", name);
        errno = EINVAL;
    }
    return at;
}

bool file_read_beneath(struct arena *arena, const char *folder, const char *name, size_t limit,
                       struct bytes *content, struct error *error)
{
    AUTO_CLOSE int file = file_open_beneath(arena, folder, name, error);
    return file >= 0 && descriptor_read(arena, file, name, limit, content, error);
}

// Not O_TMPFILE, which network file systems lack.
int file_nameless(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.nameless-XXXXXX", folder);
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}

static bool make_parents(const char *path, struct error *error)
{
    struct arena *arena = arena_new();
    bool made = folder_make(path_folder(arena, path), error);
    arena_free(arena);
    return made;
}

static bool write_new(const char *path, struct bytes content, mode_t mode, bool durable)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0)
        return false;
    bool written = descriptor_write(file, content.data, content.size) && (!durable || fdatasync(file) == 0);
    int cause = errno;
    if (close(file) == 0 && written)
        return true;
    cause = written ? errno : cause;
    unlink(path);
    errno = cause;
    return false;
}

bool file_create(const char *path, struct bytes content, mode_t mode, struct error *error)
{
    if (!make_parents(path, error))
        return false;
    return write_new(path, content, mode, false) || error_errno(error, "cannot write %s", path);
}

bool file_replace(const char *path, struct bytes content, mode_t mode, struct error *error)
{
    if (!make_parents(path, error))
        return false;
    unsigned long long unique = (unsigned long long)getpid();
    if (getrandom(&unique, sizeof unique, 0) < 0)
        return error_errno(error, "cannot write %s", path);
    char draft[PATH_MAX + 32];
    snprintf(draft, sizeof draft, "%.*s.draft-%016llx", (int)(path_name(path) - path), path, unique);
    if (!write_new(draft, content, mode, true))
        return error_errno(error, "cannot write %s", path);
    if (rename(draft, path) == 0)
        return true;
    error_errno(error, "cannot write %s", path);
    unlink(draft);
    return false;
}

bool file_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
}
