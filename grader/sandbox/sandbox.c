// Opening a sandbox: its folder, the janitor that removes it, and the search for a boundary that holds.

#include "base/buffer.h"
#include "base/file.h"
#include "base/install.h"
#include "base/text.h"
#include "sandbox/inside.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

// Exits with 0 only if it can use its own folder, and can neither read the canary nor write beside it. Any
// further arguments are secrets, and it prints the first that is open to it.
static const char canary_script[] = "echo > own && true < own || exit 1\n"
                                    "true < \"$1\" && exit 2\n"
                                    "true > \"$1.new\" && exit 2\n"
                                    "shift\n"
                                    "for secret do\n"
                                    "  test -e \"$secret/" MASK_SIGN "\" && continue\n"
                                    "  if cd \"$secret\" || test -f \"$secret\" -a -r \"$secret\"; then\n"
                                    "    printf %s \"$secret\"; exit 3\n"
                                    "  fi\n"
                                    "done\n"
                                    "exit 0\n";

// What a process must undo when its arena is freed. A forked worker inherits the arena but not the duty.
struct duty {
    pid_t owner, janitor;
    struct sandbox *sandbox;
};

const char *sandbox_folder(struct arena *arena, const struct sandbox *sandbox, const char *purpose,
                           struct error *error)
{
    return folder_temporary_in(arena, sandbox->root, purpose, error);
}

// Shared machines often mount /tmp so that no program can run from it.
static const char *make_root(struct arena *arena, struct error *error)
{
    const char *const places[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", getenv("XDG_RUNTIME_DIR"),
                                  getenv("HOME")};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *place = places[i] && folder_exists(places[i]) ? path_real(arena, places[i]) : NULL;
        struct statvfs mount;
        if (place && access(place, W_OK) == 0 && (statvfs(place, &mount) != 0 || !(mount.f_flag & ST_NOEXEC)))
            return folder_temporary_in(arena, place, "warpgrade-sandbox", error);
    }
    error_machine(
        error, "found no temporary folder that programs can be written to and run from; name one in TMPDIR");
    return NULL;
}

static void close_sandbox(void *object)
{
    const struct duty *duty = object;
    descriptor_close(&duty->sandbox->lifeline);
    descriptor_close(&duty->sandbox->turns);
    if (duty->owner != getpid())
        return;
    kill(duty->janitor, SIGKILL);
    while (waitpid(duty->janitor, NULL, 0) < 0 && errno == EINTR)
        continue;
}

// The janitor acts only if warpgrade dies: its pipe ends once the workers and the keepers have gone too.
static bool start_janitor(struct sandbox *sandbox, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_errno(error, "cannot make a pipe");
    pid_t janitor = fork();
    if (janitor == 0) {
        keeper_detach("wg-janitor");
        keeper_close_from(0, ends[0], -1);
        char nothing;
        if (read(ends[0], &nothing, 1) == 0)
            folder_remove(sandbox->root);
        _exit(0);
    }
    descriptor_close(&ends[0]);
    if (janitor < 0) {
        descriptor_close(&ends[1]);
        return error_errno(error, "cannot start a process");
    }
    sandbox->lifeline = ends[1];
    sandbox->turns = memfd_create("turns", MFD_CLOEXEC);
    struct duty *duty = ARENA_NEW(sandbox->arena, struct duty);
    *duty = (struct duty){.owner = getpid(), .janitor = janitor, .sandbox = sandbox};
    arena_defer(sandbox->arena, close_sandbox, duty);
    return true;
}

static bool prepare_landlock(struct sandbox *sandbox, struct error *error)
{
    (void)sandbox;
    return landlock_version() > 0 || error_machine(error, "this kernel lacks it, or has it turned off");
}

static bool prepare_bubblewrap(struct sandbox *sandbox, struct error *error)
{
    sandbox->bubblewrap = path_find_program(sandbox->arena, "bwrap");
    return sandbox->bubblewrap || error_machine(error, "not installed; install the package bubblewrap");
}

// A checkout is often in a home that other users cannot enter, so they get a copy of our programs.
static bool prepare_user(struct sandbox *sandbox, struct error *error)
{
    if (geteuid() != 0)
        return error_machine(error, "needs root");
    static const char *const names[] = {INSTALL_DEVICE, INSTALL_STANDIN, INSTALL_RECORDER};
    struct arena *arena = arena_new();
    const char *copy = path_join(sandbox->arena, sandbox->root, "lib");
    mode_t mask = umask(022);
    bool copied = folder_make(copy, error);
    for (size_t i = 0; i < COUNT_OF(names) && copied; i++) {
        struct bytes content;
        if (file_read(arena, path_join(arena, sandbox->library_folder, names[i]), GIB, &content, NULL))
            copied = file_create(path_join(arena, copy, names[i]), content, 0755, error);
    }
    struct bytes own;
    const char *own_copy = path_join(sandbox->arena, sandbox->root, "warpgrade");
    copied = copied && file_read(arena, sandbox->own_program, GIB, &own, error) &&
             file_create(own_copy, own, 0755, error);
    umask(mask);
    arena_free(arena);
    if (copied) {
        sandbox->library_folder = copy;
        sandbox->own_program = own_copy;
    }
    return copied &&
           (chmod(sandbox->root, 0711) == 0 || error_errno(error, "cannot open up %s", sandbox->root));
}

static const struct {
    const char *name, *label;
    bool (*prepare)(struct sandbox *sandbox, struct error *error);
} boundaries[] = {
    [BOUNDARY_LANDLOCK] = {"landlock", "Landlock", prepare_landlock},
    [BOUNDARY_BUBBLEWRAP] = {"bubblewrap", "bubblewrap", prepare_bubblewrap},
    [BOUNDARY_USER] = {"user", "A separate user", prepare_user},
    [BOUNDARY_NONE] = {"none", NULL, NULL},
};

enum proof {
    PROOF_FAILED,
    PROOF_SECRET_OPEN, // processes run behind the boundary, but it does not hide everything
    PROOF_HELD,
};

static enum proof prove(struct arena *arena, const struct sandbox *sandbox, struct error *error)
{
    struct process_request request = {.folder = sandbox_folder(arena, sandbox, "canary", error),
                                      .limits.wall_seconds = 60};
    const char *words[] = {"/bin/sh", "-c", canary_script, "sh", path_join(arena, sandbox->root, "canary")};
    strings_extend(arena, &request.arguments, (struct strings){words, COUNT_OF(words)});
    // The other boundaries hide a secret whatever its mode is.
    for (size_t i = 0; sandbox->boundary == BOUNDARY_USER && i < sandbox->grants.count; i++)
        if (sandbox->grants.items[i].access == ACCESS_NONE &&
            strcmp(sandbox->grants.items[i].path, sandbox->root) != 0)
            strings_add(arena, &request.arguments, sandbox->grants.items[i].path);
    struct process_result result;
    if (!request.folder || !process_run(arena, sandbox, &request, &result, error))
        return PROOF_FAILED;
    if (result.succeeded)
        return PROOF_HELD;
    if (result.exit_code == 3) {
        const char *secret = text_printable(arena, result.output);
        error_machine(error, "every user can read %s; close it with `chmod go= %s`", secret, secret);
        return PROOF_SECRET_OPEN;
    }
    struct bytes line = {0};
    if (result.exit_code == 2)
        error_machine(error, "it let a test reach a file outside");
    else if (bytes_next_line(&result.errors, &line))
        error_machine(error, "%s", text_excerpt(arena, line, 300));
    else
        error_machine(error, "its test %s", process_describe_end(arena, &request, &result));
    return PROOF_FAILED;
}

static bool find_boundary(struct sandbox *sandbox, struct error *error)
{
    const char *forced = getenv(SANDBOX_BOUNDARY_VARIABLE);
    bool known = !forced || !*forced || strcmp(forced, boundaries[BOUNDARY_NONE].name) == 0;
    struct buffer why = {0};
    if (forced && *forced)
        buffer_printf(&why, "%s is %s. ", SANDBOX_BOUNDARY_VARIABLE, forced);
    if (!sandbox->has_seccomp)
        buffer_add_string(&why, "This kernel lacks seccomp filters. ");
    for (sandbox->boundary = 0; sandbox->boundary < BOUNDARY_NONE; sandbox->boundary++) {
        if (forced && *forced && strcmp(forced, boundaries[sandbox->boundary].name) != 0)
            continue;
        known = true;
        struct error failure;
        struct arena *arena = arena_new();
        bool prepared = boundaries[sandbox->boundary].prepare(sandbox, &failure);
        enum proof proof = prepared ? prove(arena, sandbox, &failure) : PROOF_FAILED;
        arena_free(arena);
        sandbox->proved = proof == PROOF_HELD && sandbox->has_seccomp;
        if (proof != PROOF_HELD)
            buffer_printf(&why, "%s: %s. ", boundaries[sandbox->boundary].label, failure.message);
        if (proof != PROOF_FAILED)
            break;
    }
    if (why.size)
        buffer_resize(&why, why.size - 1);
    sandbox->why_not = buffer_take(&why, sandbox->arena).data;
    return known ||
           error_usage(error, "%s must be landlock, bubblewrap, user or none", SANDBOX_BOUNDARY_VARIABLE);
}

// If warpgrade was started without one of these, a pipe of ours would take its number and be relayed.
static void fill_standard_descriptors(void)
{
    int descriptor;
    while ((descriptor = open("/dev/null", O_RDWR)) >= 0 && descriptor <= STDERR_FILENO)
        continue;
    descriptor_close(&descriptor);
}

struct sandbox *sandbox_open(struct arena *arena, struct strings secrets, struct error *error)
{
    fill_standard_descriptors();
    struct sandbox *sandbox = ARENA_NEW(arena, struct sandbox);
    *sandbox = (struct sandbox){.arena = arena,
                                .has_seccomp = filter_available(),
                                .root = make_root(arena, error),
                                .library_folder = install_library_folder(arena),
                                .own_program = install_program(arena),
                                .grants = grants_standing(arena, secrets),
                                .state = ARENA_NEW(arena, struct sandbox_state)};
    if (!sandbox->root)
        return NULL;
    grants_add(arena, &sandbox->grants, sandbox->root, ACCESS_NONE);
    bool opened = start_janitor(sandbox, error) &&
                  file_create(path_join(arena, sandbox->root, "canary"), bytes_of("\n"), 0600, error) &&
                  find_boundary(sandbox, error);
    return opened ? sandbox : NULL;
}

bool sandbox_has_boundary(const struct sandbox *sandbox)
{
    return sandbox->proved;
}

const char *sandbox_why_no_boundary(const struct sandbox *sandbox)
{
    return sandbox->proved ? NULL : sandbox->why_not;
}

struct strings sandbox_layers(const struct sandbox *sandbox)
{
    struct strings layers = {0};
    if (sandbox->boundary != BOUNDARY_NONE)
        strings_add(sandbox->arena, &layers, boundaries[sandbox->boundary].name);
    if (sandbox->has_seccomp)
        strings_add(sandbox->arena, &layers, "seccomp");
    strings_add(sandbox->arena, &layers, "limits");
    return layers;
}

const char *sandbox_library_folder(const struct sandbox *sandbox)
{
    return sandbox->library_folder;
}

const char *sandbox_own_program(const struct sandbox *sandbox)
{
    return sandbox->own_program;
}
