#include "batch/merge.h"

#include "base/file.h"
#include "batch/adjust.h"

struct merger {
    struct arena *arena;
    struct class_plan *plan;
    struct store *shards;
    const struct store **homes; // for each student
    struct adjustments adjustments;
};

// A student's own shard has their adjustments.
static bool take_adjustments(struct merger *merger, const struct store *shard, struct class_plan *other,
                             struct error *error)
{
    struct arena *arena = merger->arena;
    struct adjustments held;
    if (!adjustments_load(arena, shard, other, &held, error))
        return false;
    other->waiting = (struct adjustments){0};
    adjustments_attach(arena, other, held);
    for (size_t i = 0; i < other->student_count; i++)
        for (size_t e = 0; merger->homes[i] != shard && e < other->exercise_count; e++)
            other->students[i].entries[e].adjustments.count = 0;
    held = adjustments_in_force(arena, other);
    for (size_t i = 0; shard == merger->shards && i < other->waiting.count; i++)
        adjustments_add(arena, &held, &other->waiting.items[i]);
    for (size_t i = 0; i < held.count; i++) {
        held.items[i].is_from_shard = true;
        adjustments_add(arena, &merger->adjustments, &held.items[i]);
    }
    return true;
}

static bool add_shard(struct merger *merger, const struct store *shard, struct error *error)
{
    struct class_plan *plan = merger->plan, other;
    if (!plan_load(merger->arena, shard, &other, error))
        return false;
    const char *difference = plan_difference(plan, &other);
    if (difference)
        return error_usage(
            error,
            "%s and %s are not shards of one batch: their %s differ. Give each shard the same "
            "download, course and flags%s",
            merger->shards->folder, shard->folder, difference,
            plan->seed != other.seed ? arena_printf(merger->arena, ", and --seed %u", plan->seed) : "");
    for (size_t i = 0; i < plan->student_count; i++) {
        if (other.students[i].covered && !merger->homes[i]) {
            merger->homes[i] = shard;
            plan->students[i].covered = true;
        }
    }
    return take_adjustments(merger, shard, &other, error);
}

// Those that were given to an earlier merge into this folder hold over the shards'.
static void keep_adjustments(struct merger *merger, const struct store *out)
{
    struct arena *arena = merger->arena;
    struct class_plan earlier, *plan = merger->plan;
    struct adjustments held, own = {0};
    struct error lost;
    bool is_shard = false;
    for (size_t i = 0; i < plan->student_count && !is_shard; i++)
        is_shard = (i == 0 || merger->homes[i] != merger->homes[i - 1]) &&
                   strcmp(path_real(arena, merger->homes[i]->folder), path_real(arena, out->folder)) == 0;
    if (!adjustments_load(arena, out, plan_load(arena, out, &earlier, NULL) ? &earlier : NULL, &held, &lost))
        plan_warn(arena, plan, "%s.", lost.message);
    for (size_t i = 0; i < held.count; i++)
        if (!held.items[i].is_from_shard && !is_shard)
            adjustments_add(arena, &own, &held.items[i]);
    for (size_t i = 0; is_shard && i < merger->adjustments.count; i++)
        merger->adjustments.items[i].is_from_shard = false;
    plan->waiting = (struct adjustments){0};
    adjustments_attach(arena, plan, own);
    adjustments_attach(arena, plan, merger->adjustments);
}

static bool is_complete(const struct merger *merger, struct error *error)
{
    const struct class_plan *plan = merger->plan;
    size_t lacking = 0, example = 0;
    for (size_t i = plan->student_count; i-- > 0;) {
        if (!merger->homes[i]) {
            lacking++;
            example = i;
        }
    }
    if (lacking)
        return error_usage(error, "a shard is missing: none of these folders has %s%s",
                           plan->people[example].name,
                           lacking > 1 ? arena_printf(merger->arena, " or %zu more of the %zu students",
                                                      lacking - 1, plan->student_count)
                                       : "");
    return true;
}

// With no `to`, only checks that it is all there.
static bool copy_records(const struct merger *merger, struct plan_jobs jobs, const struct store *to,
                         struct error *error)
{
    bool copied = true;
    for (const struct plan_job *job = jobs.items; copied && job < jobs.items + jobs.count; job++) {
        struct arena *arena = arena_new();
        const struct store *from = merger->homes[job->students[0]];
        const char *names[] = {store_submission_name(arena, job->submission),
                               store_record_name(arena, job->record)};
        if (!to && !store_load_record(arena, from, job->record, &(struct result){0}))
            copied = error_machine(error, "the shard in %s has not finished: %s has no result. Run it again",
                                   from->folder, merger->plan->people[job->students[0]].name);
        for (size_t i = 0; to && copied && i < COUNT_OF(names); i++)
            copied = store_copy(from, names[i], to, names[i], error);
        arena_free(arena);
    }
    return copied;
}

bool merge_shards(struct arena *arena, struct strings folders, const char *out, struct store *store,
                  struct class_plan *plan, struct error *error)
{
    struct store *shards = ARENA_ARRAY(arena, struct store, folders.count);
    for (size_t i = 0; i < folders.count; i++)
        if (!store_open(arena, folders.items[i], STORE_READ, &shards[i], error))
            return false;
    if (!plan_load(arena, shards, plan, error))
        return false;
    struct merger merger = {
        arena, plan, shards, ARENA_ARRAY(arena, const struct store *, plan->student_count), {0}};
    for (size_t i = 0; i < folders.count; i++)
        if (!add_shard(&merger, &shards[i], error))
            return false;
    if (!is_complete(&merger, error))
        return false;
    struct plan_jobs jobs = plan_list_jobs(arena, plan);
    if (!copy_records(&merger, jobs, NULL, error) || !store_open(arena, out, STORE_WRITE, store, error))
        return false;
    keep_adjustments(&merger, store);
    return copy_records(&merger, jobs, store, error) &&
           store_copy(merger.shards, STORE_FILES, store, STORE_FILES, error) &&
           store_set_seed(store, plan->seed, error);
}
