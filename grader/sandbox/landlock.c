// The kernel's own file boundary. Its constants are spelled out because older distributions' headers lack
// them.

#include "base/file.h"
#include "sandbox/inside.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

// The same on every architecture.
enum {
    CALL_CREATE_RULESET = 444,
    CALL_ADD_RULE = 445,
    CALL_RESTRICT_SELF = 446,
    ASK_FOR_VERSION = 1,
    RULE_PATH_BENEATH = 1,
};

enum right {
    EXECUTE = 1 << 0,
    WRITE_FILE = 1 << 1,
    READ_FILE = 1 << 2,
    READ_FOLDER = 1 << 3,
    REMOVE_FOLDER = 1 << 4,
    REMOVE_FILE = 1 << 5,
    MAKE_FOLDER = 1 << 7,
    MAKE_FILE = 1 << 8,
    MAKE_SOCKET = 1 << 9,
    MAKE_FIFO = 1 << 10,
    MAKE_LINK = 1 << 12,
    REFER = 1 << 13,
    TRUNCATE = 1 << 14,
    CONTROL_DEVICE = 1 << 15,

    FIRST_VERSION_RIGHTS = REFER - 1,
    FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | CONTROL_DEVICE,
    READING = EXECUTE | READ_FILE | READ_FOLDER,
};

static const uint64_t rights_of[] = {
    [ACCESS_READ] = READING,
    [ACCESS_WRITE] = READING | WRITE_FILE | REMOVE_FOLDER | REMOVE_FILE | MAKE_FOLDER | MAKE_FILE |
                     MAKE_SOCKET | MAKE_FIFO | MAKE_LINK | REFER | TRUNCATE,
    [ACCESS_ANY] = UINT64_MAX,
    [ACCESS_DEVICE] = READ_FILE | READ_FOLDER | WRITE_FILE | TRUNCATE | CONTROL_DEVICE,
};

// The rest of /proc would show warpgrade and the other runs.
static const struct {
    const char *path;
    enum path_access access;
    bool only_for_gpu;
} proc_paths[] = {
    {"/proc/self", ACCESS_READ, false},       {"/proc/cpuinfo", ACCESS_READ, false},
    {"/proc/meminfo", ACCESS_READ, false},    {"/proc/self/task", ACCESS_DEVICE, true},
    {"/proc/driver", ACCESS_READ, true},      {"/proc/devices", ACCESS_READ, true},
    {"/proc/modules", ACCESS_READ, true},     {"/proc/sys/vm", ACCESS_READ, true},
    {"/proc/filesystems", ACCESS_READ, true},
};

struct ruleset_attributes {
    uint64_t files, network, scopes;
};

struct __attribute__((packed)) path_rule {
    uint64_t rights;
    int32_t descriptor;
};

struct ruleset {
    const struct process_setup *setup;
    int descriptor;
    uint64_t handled;
};

int landlock_version(void)
{
    long version = syscall(CALL_CREATE_RULESET, NULL, 0, ASK_FOR_VERSION);
    return version < 0 ? 0 : (int)version;
}

// A path that is gone, or is a link, needs no rule.
static bool allow(const struct ruleset *ruleset, const char *path, enum path_access access, int flags)
{
    AUTO_CLOSE int handle = open(path, O_PATH | O_CLOEXEC | flags);
    struct stat status;
    if (handle < 0 || fstat(handle, &status) != 0 || S_ISLNK(status.st_mode))
        return true;
    uint64_t rights = rights_of[access] & ruleset->handled;
    struct path_rule rule = {S_ISDIR(status.st_mode) ? rights : rights & FILE_RIGHTS, handle};
    return syscall(CALL_ADD_RULE, ruleset->descriptor, RULE_PATH_BENEATH, &rule, 0) == 0;
}

static bool has_secret(const struct grants *grants, const char *path, bool exactly)
{
    for (size_t i = 0; i < grants->count; i++) {
        const struct grant *secret = &grants->items[i];
        if (secret->access == ACCESS_NONE && path_is_under(secret->path, path) &&
            (strcmp(secret->path, path) == 0) == exactly)
            return true;
    }
    return false;
}

// Landlock has no rule that denies, so a folder with a secret in it is allowed entry by entry.
static bool allow_around_secrets(const struct ruleset *ruleset, const char *path, enum path_access access)
{
    const struct process_setup *setup = ruleset->setup;
    if (!has_secret(&setup->grants, path, false))
        return allow(ruleset, path, access, O_NOFOLLOW);
    struct strings names;
    folder_list(setup->arena, path, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        const char *entry = path_join(setup->arena, path, names.items[i]);
        if (!has_secret(&setup->grants, entry, true) && !allow_around_secrets(ruleset, entry, access))
            return false;
    }
    return true;
}

static struct ruleset_attributes attributes_for(int version)
{
    return (struct ruleset_attributes){
        .files = FIRST_VERSION_RIGHTS | (version >= 2 ? REFER : 0) | (version >= 3 ? TRUNCATE : 0) |
                 (version >= 5 ? CONTROL_DEVICE : 0),
        .network = version >= 4 ? 3 : 0, // binding and connecting over TCP
        .scopes = version >= 6 ? 3 : 0,  // abstract sockets and signals
    };
}

bool landlock_enter(const struct process_setup *setup, struct error *error)
{
    struct ruleset_attributes attributes = attributes_for(landlock_version());
    if (setup->is_nested)
        attributes.scopes = 0;
    AUTO_CLOSE int descriptor = (int)syscall(CALL_CREATE_RULESET, &attributes, sizeof attributes, 0);
    if (descriptor < 0)
        return error_errno(error, "cannot make a Landlock rule set");
    struct ruleset ruleset = {setup, descriptor, attributes.files};
    for (size_t i = 0; i < setup->grants.count; i++) {
        const struct grant *grant = &setup->grants.items[i];
        if (grant->access != ACCESS_NONE && !allow_around_secrets(&ruleset, grant->path, grant->access))
            return error_errno(error, "Landlock refused a rule for %s", grant->path);
    }
    if (setup->request->is_debugger)
        allow(&ruleset, "/proc", ACCESS_DEVICE, 0);
    for (size_t i = 0; i < COUNT_OF(proc_paths); i++)
        if (setup->request->uses_gpu || !proc_paths[i].only_for_gpu)
            allow(&ruleset, proc_paths[i].path, proc_paths[i].access, 0);
    return syscall(CALL_RESTRICT_SELF, descriptor, 0) == 0 || error_errno(error, "cannot enter Landlock");
}
