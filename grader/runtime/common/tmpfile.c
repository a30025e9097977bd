// The C library's tmpfile always uses /tmp, which a confined program cannot write to.

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((visibility("default"))) FILE *tmpfile(void)
{
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.tmpfile-XXXXXX", folder ? folder : ".");
    int descriptor = mkstemp(path);
    if (descriptor < 0)
        return NULL;
    unlink(path);
    FILE *file = fdopen(descriptor, "w+b");
    if (!file)
        close(descriptor);
    return file;
}

__attribute__((visibility("default"))) FILE *tmpfile64(void)
{
    return tmpfile();
}
