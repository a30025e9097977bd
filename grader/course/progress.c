#include "course/progress.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/install.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#define PROGRESS_VERSION 1
#define PROGRESS_LIMIT (16 * MIB)

struct progress {
    const char *path;
    json_t *root, *exercises;
    bool damaged; // the file is unreadable, so this began empty
};

static const char *path_for(struct arena *arena, const char *course, struct error *error)
{
    const char *folder = install_state_folder(arena);
    if (!folder) {
        error_machine(error, "progress cannot be kept: set HOME or XDG_STATE_HOME");
        return NULL;
    }
    return arena_printf(arena, "%s/progress/%.16s.json", folder, hash_of(arena, bytes_of(course)));
}

static struct progress *load(struct arena *arena, const char *path, const char *course, struct error *error)
{
    struct progress *progress = ARENA_NEW(arena, struct progress);
    progress->path = path;
    if (file_exists(path)) {
        struct bytes text;
        if (!file_read(arena, path, PROGRESS_LIMIT, &text, error))
            return NULL;
        progress->root = json_parse(arena, text);
        int64_t version = json_get_integer(progress->root, "version");
        if (version > PROGRESS_VERSION) {
            error_machine(error, "%s was written by a newer warpgrade", path);
            return NULL;
        }
        progress->exercises = json_object_get(progress->root, "exercises");
        if (version == PROGRESS_VERSION && json_is_object(progress->exercises))
            return progress;
        progress->damaged = true;
    }
    progress->root = json_parse(arena, bytes_of("{}"));
    progress->exercises = json_object();
    json_object_set_new(progress->root, "version", json_integer(PROGRESS_VERSION));
    json_object_set_new(progress->root, "course", json_text(course));
    json_object_set_new(progress->root, "exercises", progress->exercises);
    return progress;
}

// The lock is a file of its own, since saving replaces the progress file. It is held until `*lock` is closed.
static struct progress *load_locked(struct arena *arena, const char *course, int *lock, struct error *error)
{
    const char *path = path_for(arena, course, error);
    if (!path || !folder_make(path_folder(arena, path), error))
        return NULL;
    *lock = open(arena_printf(arena, "%s.lock", path), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (*lock < 0) {
        error_errno(error, "cannot write %s", path);
        return NULL;
    }
    // Some network file systems have no locks; there a save is still whole, though it may undo another.
    while (flock(*lock, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return load(arena, path, course, error);
}

static bool save(struct arena *arena, const struct progress *progress, struct error *error)
{
    if (progress->damaged && rename(progress->path, arena_printf(arena, "%s.damaged", progress->path)) != 0)
        return error_errno(error, "cannot set the damaged %s aside", progress->path);
    struct bytes text = json_format(arena, json_incref(progress->root), true);
    return file_replace(progress->path, text, 0600, error);
}

// Says whether that changed anything.
static bool store(struct progress *progress, const char *exercise, const struct standing *standing)
{
    json_t *entry =
        json_pack("{sb sb so so sI}", "graded", standing->graded, "passed", standing->passed, "score",
                  json_quantity(standing->score), "max_score", json_quantity(standing->max_score),
                  "hints_shown", (json_int_t)standing->hints_shown);
    bool changed = !json_equal(entry, json_object_get(progress->exercises, exercise));
    json_object_set_new(progress->exercises, exercise, entry);
    return changed;
}

static bool store_in_hand(struct progress *progress, struct in_hand in_hand)
{
    json_t *entry =
        json_pack("{so so}", "exercise", json_text(in_hand.exercise), "path", json_text(in_hand.path));
    if (in_hand.is_graded)
        json_object_set_new(entry, "seed", json_integer(in_hand.seed));
    bool changed = !json_equal(entry, json_object_get(progress->root, "in_hand"));
    json_object_set_new(progress->root, "in_hand", entry);
    return changed;
}

struct in_hand progress_in_hand(struct arena *arena, const struct progress *progress)
{
    const json_t *entry = json_object_get(progress->root, "in_hand");
    return (struct in_hand){json_get_text(arena, entry, "exercise"), json_get_text(arena, entry, "path"),
                            json_object_get(entry, "seed") != NULL,
                            (uint32_t)json_get_integer(entry, "seed")};
}

bool progress_take_in_hand(struct arena *arena, const char *course, struct in_hand in_hand,
                           struct error *error)
{
    AUTO_CLOSE int lock = -1;
    struct progress *progress = load_locked(arena, course, &lock, error);
    return progress && (!store_in_hand(progress, in_hand) || save(arena, progress, error));
}

const struct progress *progress_read(struct arena *arena, const char *course, struct error *error)
{
    const char *path = path_for(arena, course, NULL);
    return load(arena, path ? path : "", course, error);
}

struct standing progress_standing(const struct progress *progress, const char *exercise)
{
    const json_t *entry = json_object_get(progress->exercises, exercise);
    int64_t hints_shown = json_get_integer(entry, "hints_shown");
    return (struct standing){
        .graded = json_get_bool(entry, "graded"),
        .passed = json_get_bool(entry, "passed"),
        .score = json_get_number(entry, "score"),
        .max_score = json_get_number(entry, "max_score"),
        .hints_shown = hints_shown > 0 ? (size_t)hints_shown : 0,
    };
}

static void apply(const struct result *result, struct standing *standing)
{
    bool passed = result->verdict == VERDICT_PASSED;
    // Scores out of different totals cannot be compared.
    bool better = result->score > standing->score || result->max_score != standing->max_score;
    if (passed || (!standing->passed && better)) {
        standing->score = result->score;
        standing->max_score = result->max_score;
    }
    standing->graded = true;
    standing->passed |= passed;
}

bool progress_record(const char *course, const struct result *result, const char *path, struct error *error)
{
    if (result->verdict == VERDICT_UNGRADED)
        return true;
    struct arena *arena = arena_new();
    AUTO_CLOSE int lock = -1;
    struct progress *progress = load_locked(arena, course, &lock, error);
    bool recorded = progress != NULL;
    if (progress) {
        struct standing standing = progress_standing(progress, result->exercise);
        apply(result, &standing);
        bool changed = store(progress, result->exercise, &standing);
        changed |=
            path && store_in_hand(progress, (struct in_hand){result->exercise, path, true, result->seed});
        recorded = !changed || save(arena, progress, error);
    }
    arena_free(arena);
    return recorded;
}

bool progress_take_hint(struct arena *arena, const char *course, const char *exercise, size_t hint_count,
                        size_t *shown_before, struct error *error)
{
    AUTO_CLOSE int lock = -1;
    struct progress *progress = load_locked(arena, course, &lock, error);
    if (!progress)
        return false;
    struct standing standing = progress_standing(progress, exercise);
    *shown_before = standing.hints_shown < hint_count ? standing.hints_shown : hint_count;
    standing.hints_shown = *shown_before + (*shown_before < hint_count);
    return !store(progress, exercise, &standing) || save(arena, progress, error);
}
