#include "base/file.h"
#include "base/map.h"
#include "batch/adjust.h"

#define STORED "state/adjustments"

static json_t *to_json(const struct adjustment *adjustment)
{
    return json_pack("{s:o, s:o, s:o, s:i, s:f, s:b, s:o, s:o, s:i, s:b}", "person",
                     plan_person_to_json(&adjustment->person), "exercise", json_text(adjustment->exercise),
                     "check", json_text(adjustment->check), "kind", adjustment->kind, "points",
                     adjustment->points, "is_percentage", adjustment->is_percentage, "reason",
                     json_text(adjustment->reason), "file", json_text(adjustment->file), "line",
                     adjustment->line, "is_from_shard", adjustment->is_from_shard);
}

static struct adjustment from_json(struct arena *arena, const json_t *json)
{
    return (struct adjustment){
        .person = plan_person_from_json(arena, json_object_get(json, "person")),
        .exercise = json_get_text(arena, json, "exercise"),
        .check = json_get_text(arena, json, "check"),
        .kind = (enum adjustment_kind)json_get_integer(json, "kind"),
        .points = json_get_number(json, "points"),
        .is_percentage = json_get_bool(json, "is_percentage"),
        .reason = json_get_bytes(arena, json, "reason").data,
        .file = json_get_text(arena, json, "file"),
        .line = (uint32_t)json_get_integer(json, "line"),
        .is_from_shard = json_get_bool(json, "is_from_shard"),
    };
}

bool adjustments_load(struct arena *arena, const struct store *store, const struct class_plan *earlier,
                      struct adjustments *loaded, struct error *error)
{
    const char *path = store_path(arena, store, STORED);
    *loaded = (struct adjustments){0};
    if (earlier && earlier->is_of_first_release && (earlier->waiting.count || !file_exists(path))) {
        *loaded = earlier->waiting;
        return true;
    }
    if (!file_exists(path) && !file_exists(store_path(arena, store, STORE_PLAN)) &&
        !file_exists(store_path(arena, store, "grades.csv")))
        return true;
    struct bytes text;
    const json_t *list = store_read_sealed(arena, store, STORED, &text) ? json_parse(arena, text) : NULL;
    bool whole = json_is_array(list);
    for (size_t i = 0; whole && i < json_array_size(list); i++) {
        struct adjustment adjustment = from_json(arena, json_array_get(list, i));
        whole = adjustment.person.name && adjustment.exercise;
        if (whole)
            adjustments_add(arena, loaded, &adjustment);
    }
    return whole || error_usage(error,
                                "%s is missing or damaged, so any adjustments of earlier runs are dropped. "
                                "Give them again with --adjust",
                                path);
}

static struct plan_entry *entry_for(const struct class_plan *plan, const struct person_index *index,
                                    const struct adjustment *adjustment, size_t *student)
{
    for (size_t e = 0; e < plan->exercise_count; e++)
        if (strcmp(plan->exercises[e].name, adjustment->exercise) == 0 &&
            (!adjustment->check || adjustment_check(&plan->exercises[e], adjustment->check)) &&
            person_find(index, &adjustment->person, student) >= PERSON_BY_NAME)
            return &plan->students[*student].entries[e];
    return NULL;
}

void adjustments_attach(struct arena *arena, struct class_plan *plan, struct adjustments adjustments)
{
    struct arena *scratch = arena_new();
    const struct person_index *index =
        person_index_new(scratch, plan->people, adjustments.count ? plan->student_count : 0);
    struct map *givers = map_new(scratch); // for each entry, the name that its adjustments came under
    for (size_t i = 0; i < adjustments.count; i++) {
        struct adjustment adjustment = adjustments.items[i];
        size_t student;
        struct plan_entry *entry = entry_for(plan, index, &adjustment, &student);
        const char *giver = entry ? map_find_object(givers, entry) : NULL;
        if (!entry || (giver && strcmp(giver, adjustment.person.name) != 0)) {
            adjustments_add(arena, &plan->waiting, &adjustment);
        } else if (giver || entry->adjustments.count == 0) {
            map_set_object(givers, entry, (void *)adjustment.person.name);
            adjustment.person = plan->people[student];
            adjustments_add(arena, &entry->adjustments, &adjustment);
        }
    }
    arena_free(scratch);
}

struct adjustments adjustments_in_force(struct arena *arena, const struct class_plan *plan)
{
    struct adjustments all = {0};
    for (size_t i = 0; i < plan->student_count; i++)
        for (size_t e = 0; e < plan->exercise_count; e++)
            for (size_t at = 0; at < plan->students[i].entries[e].adjustments.count; at++)
                adjustments_add(arena, &all, &plan->students[i].entries[e].adjustments.items[at]);
    return all;
}

static void warn_of_waiting(struct arena *arena, struct class_plan *plan, const struct adjustment *adjustment)
{
    for (size_t e = 0; e < plan->exercise_count; e++) {
        if (strcmp(plan->exercises[e].name, adjustment->exercise) != 0)
            continue;
        bool lacks_check = adjustment->check && !adjustment_check(&plan->exercises[e], adjustment->check);
        plan_warn(arena, plan, "%s, %s: an adjustment is kept but not applied, since this run has %s.",
                  adjustment->person.name, adjustment->exercise,
                  lacks_check ? arena_printf(arena, "no check '%s'", adjustment->check)
                              : "no one student of that name");
        return;
    }
    plan_warn(arena, plan, "The adjustments for %s are kept for a run that grades it.", adjustment->exercise);
}

bool adjustments_save(struct arena *arena, const struct store *store, struct class_plan *plan,
                      struct error *error)
{
    struct arena *scratch = arena_new();
    struct adjustments all = adjustments_in_force(scratch, plan);
    json_t *list = json_array();
    for (size_t i = 0; i < all.count; i++)
        json_array_append_new(list, to_json(&all.items[i]));
    for (size_t i = 0; i < plan->waiting.count; i++) {
        json_array_append_new(list, to_json(&plan->waiting.items[i]));
        warn_of_waiting(arena, plan, &plan->waiting.items[i]);
    }
    bool saved = file_replace(store_path(scratch, store, STORED),
                              store_seal(scratch, STORED, json_format(scratch, list, false)), 0666, error);
    arena_free(scratch);
    return saved;
}
