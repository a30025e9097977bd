// A file boundary made of namespaces: the process sees an empty root with only its grants mounted in it.

#include "base/file.h"
#include "sandbox/inside.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const bind_options[] = {
    [ACCESS_READ] = "--ro-bind",
    [ACCESS_WRITE] = "--bind",
    [ACCESS_DEVICE] = "--dev-bind",
};

static const char *const descriptor_links[][2] = {
    {"/proc/self/fd", "/dev/fd"},
    {"/proc/self/fd/0", "/dev/stdin"},
    {"/proc/self/fd/1", "/dev/stdout"},
    {"/proc/self/fd/2", "/dev/stderr"},
};

struct command {
    struct arena *arena;
    struct strings words;
    struct strings masks, links;
};

static void add(struct command *command, const char *option, const char *first, const char *second)
{
    const char *words[] = {option, first, second};
    for (size_t i = 0; i < COUNT_OF(words) && words[i]; i++)
        strings_add(command->arena, &command->words, words[i]);
}

// What the first `count` grants make of a path.
static enum path_access access_to(const struct grants *grants, size_t count, const char *path)
{
    const struct grant *grant = grants_covering(grants, count, path);
    return grant ? grant->access : ACCESS_NONE;
}

static void add_mounts(struct command *command, const struct grants *grants)
{
    for (size_t i = 0; i < grants->count; i++) {
        const struct grant *grant = &grants->items[i];
        if (access_to(grants, i, grant->path) == grant->access)
            continue;
        if (grant->access != ACCESS_NONE) {
            add(command, bind_options[grant->access], grant->path, grant->path);
        } else if (folder_exists(grant->path)) {
            add(command, "--tmpfs", grant->path, NULL);
            strings_add(command->arena, &command->masks, grant->path);
        } else if (file_exists(grant->path)) {
            add(command, "--ro-bind", "/dev/null", grant->path);
        }
    }
}

static bool is_linked(const struct command *command, const char *path)
{
    for (size_t i = 0; i < command->links.count; i++)
        if (path_is_under(path, command->links.items[i]))
            return true;
    return false;
}

// Makes the first link on the way to each grant again, so that /lib and /usr/local/cuda lead where they did.
static void add_links(struct command *command, const struct grants *grants)
{
    for (size_t i = 0; i < grants->count; i++) {
        const char *spelled = grants->items[i].spelled;
        if (spelled[0] != '/' || strcmp(spelled, grants->items[i].path) == 0)
            continue;
        for (const char *end = spelled; *end;) {
            end = strchrnul(end + 1, '/');
            const char *start = arena_strndup(command->arena, spelled, (size_t)(end - spelled));
            const char *real = path_real(command->arena, start);
            if (!real || strcmp(real, start) == 0)
                continue;
            if (path_name(start)[0] != '.' && path_name(start)[0] != '\0' && !is_linked(command, start) &&
                access_to(grants, grants->count, start) == ACCESS_NONE) {
                add(command, "--symlink", real, start);
                strings_add(command->arena, &command->links, start);
            }
            break;
        }
    }
}

// bubblewrap itself is not confined, so it must not load a library that a submission's build has made.
static void pass_loader_variables(struct command *command, struct strings *environment)
{
    size_t kept = 0;
    for (size_t i = 0; i < environment->count; i++) {
        const char *entry = environment->items[i], *sign = strchr(entry, '=');
        if (starts_with(entry, "LD_"))
            add(command, "--setenv", arena_strndup(command->arena, entry, (size_t)(sign - entry)), sign + 1);
        else
            environment->items[kept++] = entry;
    }
    environment->items[environment->count = kept] = NULL;
}

struct strings bubblewrap_command(struct process_setup *setup)
{
    struct command command = {.arena = setup->arena};
    add(&command, setup->sandbox->bubblewrap, "--unshare-all", "--die-with-parent");
    add(&command, "--cap-drop", "ALL", NULL);
    add(&command, "--json-status-fd", arena_printf(setup->arena, "%d", SETUP_STATUS), NULL);
    pass_loader_variables(&command, &setup->environment);
    add_mounts(&command, &setup->grants);
    add_links(&command, &setup->grants);
    for (size_t i = 0; i < COUNT_OF(descriptor_links); i++)
        add(&command, "--symlink", descriptor_links[i][0], descriptor_links[i][1]);
    add(&command, "--proc", "/proc", NULL);
    // The GPU's driver names its threads through /proc. For root, others could reach the kernel's settings.
    if (!setup->request->uses_gpu)
        add(&command, "--remount-ro", "/proc", NULL);
    else
        add(&command, "--ro-bind", "/proc/sys", "/proc/sys");
    for (size_t i = 0; i < command.masks.count; i++)
        if (access_to(&setup->grants, setup->grants.count, command.masks.items[i]) == ACCESS_NONE)
            add(&command, "--remount-ro", command.masks.items[i], NULL);
    add(&command, "--remount-ro", "/", NULL);
    add(&command, "--chdir", path_real(setup->arena, setup->request->folder), NULL);
    if (setup->filter)
        add(&command, "--seccomp", arena_printf(setup->arena, "%d", SETUP_FILTER), NULL);
    add(&command, "--", setup->program, NULL);
    for (size_t i = 1; i < setup->arguments.count; i++)
        strings_add(setup->arena, &command.words, setup->arguments.items[i]);
    return command.words;
}

// Like a shell, bubblewrap reports a signal as 128 more than its number.
int bubblewrap_status(int status)
{
    static const int fatal[] = {SIGILL,  SIGTRAP, SIGABRT, SIGBUS,  SIGFPE, SIGKILL, SIGSEGV, SIGPIPE,
                                SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ, SIGSYS, SIGHUP,  SIGINT,  SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (WIFEXITED(status) && WEXITSTATUS(status) == 128 + fatal[i])
            return W_EXITCODE(0, fatal[i]);
    return status;
}

bool bubblewrap_got_through(int status_file)
{
    char text[1024] = "";
    return pread(status_file, text, sizeof text - 1, 0) > 0 && strstr(text, "exit-code");
}
